"""The part of a library that runs queries."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypedDict, Unpack

from medphrase.query import search
from medphrase.query.feedback import expanded
from medphrase.query.keys import keys_of
from medphrase.query.opened import Opened
from medphrase.query.plan import Plan, make_plan
from medphrase.results.searching import SearchResult


class Prose(str):
    """A query that is plain text, to be ranked by any of its words."""


class Scope(TypedDict, total=False):
    """What may go with any query."""

    phrases: Sequence[str]  # keyphrases that a hit must have
    without_phrases: Sequence[str]
    theme: str | None  # the id of one of this query's themes
    strategy: str | None  # numbered lines, in place of the query


class Searching(Opened):
    def search(
        self,
        query: str = "",
        *,
        limit: int = 20,
        offset: int = 0,
        sort: str = "relevance",
        expand: bool = False,
        any: bool = False,
        **scope: Unpack[Scope],
    ) -> SearchResult:
        """Hits, by "relevance" or "date"."""
        plan = self._plan(Prose(query) if any else query, **scope)
        if expand:
            plan = expanded(self._engine, self._publication(), plan)
        return search.search(self._engine, plan, limit, offset, sort)

    def _plan(self, query: str, **scope: Unpack[Scope]) -> Plan:
        required, excluded = scope.get("phrases", ()), scope.get("without_phrases", ())
        plan = make_plan(
            query,
            lambda texts: keys_of(self._engine, self._publication(), texts),
            required,
            excluded,
            isinstance(query, Prose),
        )
        return replace(plan, warnings=plan.warnings + self._check())
