"""Index MEDLINE with scored keyphrases, and search and browse it by phrase. Only the names in `__all__` are public."""

from medphrase.api import index, open, publish, read
from medphrase.errors import (
    IncompleteIndexing,
    InputError,
    LibraryError,
    MedphraseError,
    QueryError,
    ServerError,
    UsageError,
)
from medphrase.query.library import Library
from medphrase.records import Citation, Deletion, IndexedCitation, Keyphrase
from medphrase.results import Facets, Hit, PhraseReport, SearchResult, Status, Summary

__all__ = [
    "Citation",
    "Deletion",
    "Facets",
    "Hit",
    "IncompleteIndexing",
    "IndexedCitation",
    "InputError",
    "Keyphrase",
    "Library",
    "LibraryError",
    "MedphraseError",
    "PhraseReport",
    "QueryError",
    "SearchResult",
    "ServerError",
    "Status",
    "Summary",
    "UsageError",
    "index",
    "open",
    "publish",
    "read",
]
