"""The part of a library that runs queries."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypedDict, Unpack

from medphrase.query import search
from medphrase.query.keys import keys_of
from medphrase.query.opened import Opened
from medphrase.query.plan import Plan, make_plan
from medphrase.results.searching import SearchResult


class Scope(TypedDict, total=False):
    """What may go with any query."""

    phrases: Sequence[str]  # keyphrases that a hit must have
    without_phrases: Sequence[str]
    theme: str | None  # the id of one of this query's themes
    strategy: str | None  # numbered lines, in place of the query


class Searching(Opened):
    def search(
        self, query: str = "", *, limit: int = 20, offset: int = 0, sort: str = "relevance", **scope: Unpack[Scope]
    ) -> SearchResult:
        """Hits, by "relevance" or "date"."""
        return search.search(self._engine, self._plan(query, **scope), limit, offset, sort)

    def _plan(self, query: str, **scope: Unpack[Scope]) -> Plan:
        required, excluded = scope.get("phrases", ()), scope.get("without_phrases", ())
        plan = make_plan(query, lambda texts: keys_of(self._engine, self._publication(), texts), required, excluded)
        return replace(plan, warnings=plan.warnings + self._check())
