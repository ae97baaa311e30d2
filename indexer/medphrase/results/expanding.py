"""A widened query."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ExpansionTerm:
    text: str
    concept: str  # the part of the query that it widens
    kind: str  # variant, synonym, abbreviation, narrower, related or seed
    adds: int  # hits, when it alone is accepted
    syntax: str  # as it goes into the query
    accepted: bool
    finds: tuple[str, ...] = ()  # the missed seeds that it is proposed for


@dataclass(frozen=True)
class SeedReport:
    """What the original query does with each seed."""

    found: tuple[str, ...] = ()
    missed: tuple[str, ...] = ()
    not_in_library: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Expansion:
    query: str  # with the accepted suggestions, in PubMed's syntax
    total: int  # of the original query
    expanded_total: int
    suggestions: tuple[ExpansionTerm, ...]
    seeds: SeedReport
    warnings: tuple[str, ...] = ()
