"""Counting hits: those that a term would add to a query, and those that it shares with a concept."""

from collections.abc import Sequence
from functools import cache
from heapq import nsmallest
from itertools import compress
from typing import NamedTuple

from medphrase.batching import batched
from medphrase.engines.clauses import AllOf, AnyOf, Clause, Everything, Values, Without, Words, clause_count
from medphrase.query.ast import Node
from medphrase.query.plan import Planner
from medphrase.query.pubmed.tags import TEXT_TAGS
from medphrase.search.expansion.concepts import EVERYTHING, Additions, QueryConcept, expanded
from medphrase.stored_citation import EXACT_TERMS
from medphrase_scoring.text.folding import plain_name, search_words

NOTHING = Values("pmid", ())

_BATCH = 150  # clauses in one request, beside the query
_SAMPLE = 5000
_EXAMPLES = 3


class Overlap(NamedTuple):
    """A term's citations, and how many of them also have a concept."""

    both: int
    alone: int

    @property
    def share(self) -> float:
        """Smoothed, so that one citation of one says little."""
        return self.both / (self.alone + 1)


class Gain(NamedTuple):
    """The hits that a term adds."""

    hits: int
    sample: tuple[str, ...]  # a few of their PMIDs, at random


def in_text(text: str) -> Clause:
    """The clause for a text in titles, abstracts and keywords."""
    words = tuple(search_words(text))
    return Words(TEXT_TAGS["tiab"], words) if words else NOTHING


def indexed_with(*names: str) -> Clause:
    """The clause for exactly these headings or substances. Unlike a query's term, it needs no look-up."""
    return Values(EXACT_TERMS, tuple(f"{tag}:{plain_name(name)}" for name in names for tag in ("mh", "nm")))


class HitCounter:
    """Counts the hits of variations of a query. What a term adds is counted within `scope`."""

    def __init__(self, planner: Planner, scope: Clause) -> None:
        self.scope, self.fitted = scope, planner.parts.fitted
        self.engine, self.publication = planner.engine, planner.publication
        self.headings, self.topics, self.keys = planner.headings, planner.topics, planner.keys
        self.compiler = planner.compiler()
        self._compiled = cache(lambda node: self.fitted(self.compiler.compile(node)[1]))
        self._totals: dict[Clause, int] = {}

    def clause(self, node: Node) -> Clause:
        return self._compiled(node)

    def total(self, clause: Clause) -> int:
        return self.engine.search(self.fitted(clause), {}, 0, 0).total

    def totals(self, clauses: Sequence[Clause]) -> list[int]:
        """The hits of each small clause in the whole library."""
        if new := [each for each in dict.fromkeys(clauses) if each not in self._totals]:
            self._totals |= zip(new, self.engine.count_each(Everything(), new), strict=True)
        return [self._totals[each] for each in clauses]

    def counts(self, within: Clause, clauses: Sequence[Clause]) -> list[int]:
        """The hits of each clause within another. That may be slow to run, so those with no hits are spared."""
        totals = self.totals(clauses)
        counts = iter(self.engine.count_each(self.fitted(within), list(compress(clauses, totals))))
        return [total and next(counts) for total in totals]

    def gains(self, reach: Clause, clauses: Sequence[Clause]) -> list[Gain]:
        """What each clause finds in `reach`. That may be slow to run, so its PMIDs are read once, if they are few."""
        gains = dict.fromkeys(clauses, Gain(0, ()))
        for batch in batched(compress(gains, self.totals(list(gains))), clause_count, _BATCH):
            total, sample = self.engine.theme_vectors(self.fitted(AllOf((AnyOf(tuple(batch)), reach))), _SAMPLE)
            matches = self.engine.match_each(list(sample), batch) if sample else [[] for _ in batch]
            counts = list(map(len, matches)) if len(sample) == total else self.counts(reach, batch)
            order = {pmid: place for place, pmid in enumerate(sample)}
            for clause, count, found in zip(batch, counts, matches, strict=True):
                gains[clause] = Gain(count, tuple(nsmallest(_EXAMPLES, found, key=order.__getitem__)))
        return [gains[each] for each in clauses]

    def overlaps(self, concept: Clause, clauses: Sequence[Clause]) -> list[Overlap]:
        return list(map(Overlap, self.counts(concept, clauses), self.totals(clauses)))

    def within_reach(self, tree: Node, concept: QueryConcept, accepted: Additions) -> Clause:
        """The citations that fail the query by this concept alone."""
        possible = self.clause(expanded(tree, accepted | concept.expanded_by([EVERYTHING])))
        return self.fitted(AllOf((Without(possible, (self.clause(expanded(tree, accepted)),)), self.scope)))

    def matched(self, clause: Clause, pmids: Sequence[str]) -> set[str]:
        return set(self.engine.match_each(pmids, [self.fitted(clause)])[0]) if pmids else set()
