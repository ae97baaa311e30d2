"""The Boolean tree that both engines run. Fields have their names in mappings/citations.json."""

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
class AllOf:
    clauses: tuple["Clause", ...]


@dataclass(frozen=True)
class AnyOf:
    clauses: tuple["Clause", ...]


@dataclass(frozen=True)
class Without:
    kept: "Clause"
    dropped: tuple["Clause", ...]


Clause = Everything | Words | Values | AllOf | AnyOf | Without
