"""The part of a library that counts, completes and exports."""

from typing import Unpack

from medphrase.query import facets
from medphrase.query.searching import Scope, Searching
from medphrase.results.browsing import Facets


class Browsing(Searching):
    def facets(self, query: str = "", *, limit: int = 20, **scope: Unpack[Scope]) -> Facets:
        """The commonest keyphrases, headings and journals among the hits, and all of their years."""
        plan = self._plan(query, **scope)
        return facets.facets(self._engine, self._publication(), plan, limit)
