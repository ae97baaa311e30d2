"""An expanded search's hits, led by those that answer the query best as it stands."""

from dataclasses import replace

from medphrase.engines.base import Engine
from medphrase.engines.clauses import Values, Without
from medphrase.query.feedback import ExpandedPlan
from medphrase.query.search import search
from medphrase.results.searching import SearchResult


def leaders_first(engine: Engine, plan: ExpandedPlan, limit: int, offset: int) -> SearchResult:
    leading, shown = Values("pmid", plan.leaders), plan.leaders[offset : offset + limit]
    others = replace(plan, clause=Without(plan.clause, (leading,)))
    rest = search(engine, others, max(limit - len(shown), 1), max(offset - len(plan.leaders), 0), "relevance")
    found = {
        hit.pmid: hit for hit in search(engine, replace(plan, clause=leading), len(plan.leaders), 0, "relevance").hits
    }
    # Scores fall down the list, since programs that read a run sort by them.
    top = (rest.hits[0].score if rest.hits else 0) + len(plan.leaders) - offset
    first = [replace(found[pmid], score=round(top - rank, 4)) for rank, pmid in enumerate(shown) if pmid in found]
    return replace(rest, total=rest.total + len(found), hits=(*first, *rest.hits)[:limit])
