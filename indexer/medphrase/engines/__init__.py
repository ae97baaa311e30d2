"""One narrow interface over an embedded engine (tantivy) and a server (Elasticsearch or OpenSearch)."""
