"""Facets and suggestions."""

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
    warnings: tuple[str, ...] = ()
