"""Reading a library: search, facets and phrases."""
