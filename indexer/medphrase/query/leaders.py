"""An expanded search's hits, led by those that answer the query best as it stands."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Unpack

from medphrase.engines.base import Engine, Page
from medphrase.engines.clauses import AllOf, AnyOf, Everything, Values, Without
from medphrase.query.feedback import ExpandedPlan, expanded
from medphrase.query.search import WINDOW, get, page_of, search
from medphrase.query.searching import Prose, Scope, Searching
from medphrase.results.searching import Ranking, SearchResult


def leaders_first(engine: Engine, plan: ExpandedPlan, limit: int, offset: int) -> Page:
    leaders = get(engine, plan.leaders)
    shown = leaders[offset : offset + limit]
    others = replace(plan, clause=Without(plan.clause, (Values("pmid", plan.leaders),)))
    rest = page_of(engine, others, max(limit - len(shown), 1), max(offset - len(leaders), 0), "relevance")
    # Scores fall down the list, since programs that read a run sort by them.
    top = (rest.hits[0][0] if rest.hits else 0.0) + len(leaders) - offset
    first = [(top - rank, citation) for rank, citation in enumerate(shown)]
    return Page(rest.total + len(leaders), [*first, *rest.hits][:limit])


class Leading(Searching):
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
        """Hits, by "relevance" or "date". With `any`, the query is plain prose, and any of its words will do.

        `expand` ranks also by the words of the best hits.
        """
        if not (expand and sort == "relevance" and limit > 0 and 0 <= offset <= WINDOW - limit):
            return super().search(query, limit=limit, offset=offset, sort=sort, expand=expand, any=any, **scope)
        plan = self._plan(Prose(query) if any else query, **scope)
        page = leaders_first(self._engine, expanded(self._engine, self._publication(), plan), limit, offset)
        scores = {citation.pmid: round(score, 4) for score, citation in page.hits}
        clause = AllOf((Values("pmid", tuple(scores)), AnyOf((plan.clause, Everything()))))  # marks only what was asked
        result = search(self._engine, replace(plan, clause=clause), limit, 0, sort)
        found = {hit.pmid: hit for hit in result.hits}
        hits = tuple(replace(found[pmid], score=score) for pmid, score in scores.items() if pmid in found)
        return replace(result, total=page.total, hits=hits)

    def rankings(
        self,
        queries: Mapping[str, str],
        *,
        limit: int = 20,
        expand: bool = False,
        any: bool = False,
        **scope: Unpack[Scope],
    ) -> Iterator[Ranking]:
        """The best PMIDs of many queries, given by their ids. All are checked before the first is run."""
        is_led = expand and 0 < limit <= WINDOW
        for ranking in super().rankings(queries, limit=0 if is_led else limit, any=any, **scope):
            if is_led:
                plan = self._plan(Prose(queries[ranking.id]) if any else queries[ranking.id], **scope)
                page = leaders_first(self._engine, expanded(self._engine, self._publication(), plan), limit, 0)
                yield replace(ranking, hits=tuple((citation.pmid, round(score, 4)) for score, citation in page.hits))
            else:
                yield ranking
