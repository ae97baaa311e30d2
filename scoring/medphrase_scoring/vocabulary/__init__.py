"""Known terms, read from MeSH, UMLS or a plain list."""
