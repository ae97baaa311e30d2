"""What the API returns. The command line serialises the same objects."""

from dataclasses import dataclass

from medphrase.records import Keyphrase


@dataclass(frozen=True, kw_only=True)
class Summary:
    """What one `index` call did. Each record is counted once, under one of the first four."""

    added: int
    revised: int
    deleted: int
    skipped: int  # superseded, already held, or the deletion of a citation that is not held
    files_applied: int
    files_already_loaded: int
    citations: int
    phrases: int
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class FileStatus:
    name: str
    citations: int
    deletions: int


@dataclass(frozen=True, kw_only=True)
class Status:
    citations: int
    phrases: int  # in the side index
    format: int
    data_date: str | None  # the latest DateRevised
    engine: str
    files: tuple[FileStatus, ...]
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Highlight:
    field: str
    text: str  # plain text
    spans: tuple[tuple[int, int], ...]  # where in `text` the query's words start and end


@dataclass(frozen=True, kw_only=True)
class Hit:
    pmid: str
    title: str
    score: float
    year: int | None
    journal: str
    authors: tuple[str, ...]
    keyphrases: tuple[Keyphrase, ...]
    highlights: tuple[Highlight, ...]
    retracted: bool


@dataclass(frozen=True, kw_only=True)
class SearchResult:
    total: int
    translation: str
    hits: tuple[Hit, ...]
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class FacetRow:
    text: str
    count: int


@dataclass(frozen=True)
class PhraseRow:
    text: str
    key: str
    count: int


@dataclass(frozen=True, kw_only=True)
class Facets:
    total: int
    translation: str
    phrases: tuple[PhraseRow, ...]
    mesh: tuple[FacetRow, ...]
    years: tuple[FacetRow, ...]
    journals: tuple[FacetRow, ...]
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Variant:
    text: str
    quality: float | None


@dataclass(frozen=True, kw_only=True)
class PhraseReport:
    """Counts and features are None where they are unknown; `warnings` then says why."""

    text: str
    key: str
    quality: float | None
    occurrences: int | None
    citations: int | None
    label: str
    variants: tuple[Variant, ...]
    features: dict[str, float | None]
    warnings: tuple[str, ...] = ()
