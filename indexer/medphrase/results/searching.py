"""Hits."""

from dataclasses import dataclass

from medphrase.records import Keyphrase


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
