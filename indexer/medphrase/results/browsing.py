"""Facets, completions and exports."""

from collections.abc import Iterator
from dataclasses import dataclass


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
    publication_types: tuple[FacetRow, ...]
    authors: tuple[FacetRow, ...]
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Completion:
    text: str
    count: int  # of citations whose text has it


@dataclass(frozen=True, kw_only=True)
class Export:
    """Iterate over it, once, for the text: any header, then a piece for each hit."""

    total: int
    translation: str
    pieces: Iterator[str]
    warnings: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[str]:
        return self.pieces
