"""Index MEDLINE with scored keyphrases, and search and browse it by phrase. Only the names in `__all__` are public."""

from medphrase.api import evaluate_quality, index, open, publish, read, train_quality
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
from medphrase.results import (
    Facets,
    Hit,
    ListedPhrase,
    PhraseReport,
    QualityEvaluation,
    SearchResult,
    Status,
    Summary,
    TrainedModel,
)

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
    "ListedPhrase",
    "MedphraseError",
    "PhraseReport",
    "QualityEvaluation",
    "QueryError",
    "SearchResult",
    "ServerError",
    "Status",
    "Summary",
    "TrainedModel",
    "UsageError",
    "evaluate_quality",
    "index",
    "open",
    "publish",
    "read",
    "train_quality",
]
