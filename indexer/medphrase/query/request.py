"""What a user asks for: a query with all that narrows it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from medphrase.errors import UsageError


class Prose(str):
    """A query that is plain text, to be ranked by any of its words."""


class Scope(TypedDict, total=False):
    """The keyword arguments that may go with any query."""

    phrases: Sequence[str]  # keyphrases that a hit must have
    without_phrases: Sequence[str]
    filters: Sequence[str]  # other facets' rows that a hit must have: `mesh:Humans`, `years:2000-2010`
    without_filters: Sequence[str]
    auto: bool  # read the query as a search box would: it may be a title, a reference, an author or a question
    theme: str | None  # the id of one of this query's themes
    strategy: str | None  # numbered lines, in place of the query
    dialect: str  # the syntax of the query or the strategy: "pubmed", "ovid", or "auto" to tell it from the text
    dsl: Mapping[str, Any] | None  # a query in the server's own language, which a hit must match


@dataclass(frozen=True)
class Request:
    query: str = ""
    is_prose: bool = False
    strategy: str | None = None
    dsl: Mapping[str, Any] | None = None
    phrases: tuple[str, ...] = ()
    without_phrases: tuple[str, ...] = ()
    filters: tuple[str, ...] = ()
    without_filters: tuple[str, ...] = ()
    theme: str | None = None
    auto: bool = False  # only if there is a text to interpret
    dialect: str = "auto"

    @classmethod
    def of(cls, query: str | Mapping[str, Any], scope: Scope, is_prose: bool = False) -> "Request":
        """Make a request from the arguments of a public method."""
        if unknown := scope.keys() - Scope.__annotations__:  # `**scope` takes any name, even a misspelt one
            raise TypeError(f"Unexpected argument {min(unknown)!r}. A query takes {', '.join(Scope.__annotations__)}.")
        query, dsl = ("", query) if isinstance(query, Mapping) else (query, scope.get("dsl"))
        if not isinstance(query, str):
            raise UsageError(
                f"A query is text, not {type(query).__name__}. To group documents, call `medphrase.themes(documents)`."
            )
        is_prose = is_prose or isinstance(query, Prose)
        if scope.get("strategy") is not None and (query.strip() or is_prose):
            raise UsageError("A strategy stands for the query. Give one or the other, and no --any with a strategy.")
        if scope.get("theme") and not query.strip() and dsl is None and scope.get("strategy") is None:
            raise UsageError("A theme belongs to a query. Give the query that it was found with too.")
        return cls(
            query=query,
            is_prose=is_prose,
            strategy=scope.get("strategy"),
            dsl=dsl,
            phrases=as_tuple(scope.get("phrases", ())),
            without_phrases=as_tuple(scope.get("without_phrases", ())),
            filters=as_tuple(scope.get("filters", ())),
            without_filters=as_tuple(scope.get("without_filters", ())),
            theme=scope.get("theme"),
            auto=bool(scope.get("auto") and query.strip() and not is_prose and scope.get("dialect", "auto") == "auto"),
            dialect=scope.get("dialect", "auto"),
        )


def as_tuple(texts: Sequence[str]) -> tuple[str, ...]:
    """The texts as a tuple. A caller may give one text in place of a list."""
    return (texts,) if isinstance(texts, str) else tuple(texts)
