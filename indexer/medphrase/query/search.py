"""Hits, and citations by PMID."""

from collections.abc import Sequence

from medphrase.engines.base import Engine, Page
from medphrase.engines.clauses import Values
from medphrase.errors import UsageError
from medphrase.medline.values import as_pmid
from medphrase.query.highlights import Highlighter
from medphrase.query.plan import Plan
from medphrase.records import IndexedCitation
from medphrase.results.searching import Hit, Line, SearchResult

WINDOW = 10_000
_PMIDS_PER_REQUEST = 1000


def page_of(engine: Engine, plan: Plan, limit: int, offset: int, sort: str) -> Page:
    if limit < 0 or offset < 0 or limit + offset > WINDOW:
        raise UsageError(f"Offset and limit must be 0 or more, and together at most {WINDOW:,}. Narrow the query.")
    if sort not in ("relevance", "date"):
        raise UsageError(f"Hits are sorted by 'relevance' or 'date', not by {sort!r}.")
    return engine.search(plan.clause, plan.rank_by if sort == "relevance" else {}, offset, limit)


def search(engine: Engine, plan: Plan, limit: int, offset: int, sort: str) -> SearchResult:
    page, highlights = page_of(engine, plan, limit, offset, sort), Highlighter(plan.clause, plan.rank_by)
    hits = tuple(
        Hit(
            pmid=citation.pmid,
            title=citation.title,
            score=round(score, 4),
            year=citation.year,
            journal=citation.journal or citation.book_title,
            authors=citation.authors,
            keyphrases=citation.keyphrases,
            highlights=highlights(citation),
            retracted=citation.retracted,
        )
        for score, citation in page.hits
    )
    lines = tuple(Line(step.number, step.query, engine.search(step.clause, {}, 0, 0).total) for step in plan.steps)
    return SearchResult(total=page.total, translation=plan.translation, hits=hits, lines=lines, warnings=plan.warnings)


def get(engine: Engine, pmids: Sequence[str]) -> list[IndexedCitation]:
    wanted = [pmid for pmid in map(as_pmid, pmids) if pmid]
    found: dict[str, IndexedCitation] = {}
    for start in range(0, len(wanted), _PMIDS_PER_REQUEST):
        batch = tuple(wanted[start : start + _PMIDS_PER_REQUEST])
        found |= {
            citation.pmid: citation for _, citation in engine.search(Values("pmid", batch), {}, 0, len(batch)).hits
        }
    return [found[pmid] for pmid in wanted if pmid in found]
