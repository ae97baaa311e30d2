"""The Boolean tree that both engines run. Fields have their names in mappings/citations.json."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Everything:
    pass


@dataclass(frozen=True)
class Words:
    """Search words that follow each other, within one value of any of the fields."""

    fields: tuple[str, ...]
    words: tuple[str, ...]


@dataclass(frozen=True)
class Values:
    """A keyword field holds one of the values."""

    field: str
    values: tuple[str, ...]


@dataclass(frozen=True)
class Pattern:
    """A keyword field holds a value that a regular expression matches whole. See `literal`."""

    field: str
    pattern: str  # in what Lucene's and Rust's syntaxes share: . * + ? | ( ) [ ]


@dataclass(frozen=True)
class Range:
    """A number field holds a value from `low` to `high`, both included."""

    field: str
    low: int
    high: int


@dataclass(frozen=True)
class AllOf:
    clauses: tuple["Clause", ...]


@dataclass(frozen=True)
class AnyOf:
    clauses: tuple["Clause", ...]


@dataclass(frozen=True)
class Without:
    kept: "Clause"
    dropped: tuple["Clause", ...]


Clause = Everything | Words | Values | Pattern | Range | AllOf | AnyOf | Without


def literal(text: str) -> str:
    """Text as part of a `Pattern`."""
    return re.sub(r'[.*+?|()\[\]{}\\^$#&~]|(["@<>])', lambda mark: f"[{mark[0]}]" if mark[1] else f"\\{mark[0]}", text)
