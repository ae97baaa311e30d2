"""Running a clause in parts, if it is too large or too deep for one request to a server.

The hits of some parts are read, and their PMIDs take those parts' place. In a large library only the rarest terms are
read, since most words are rare and a few have nearly all the hits.
"""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache

from medphrase.batching import batched
from medphrase.engines.base import Engine, Publication
from medphrase.engines.clauses import MAX_CLAUSES, AllOf, AnyOf, Checked, Clause, Everything, Without, clause_count
from medphrase.errors import QueryError

FEW_CITATIONS = 200_000  # whose PMIDs are quickly read, and quickly sent with a request
MAX_READ = 2_000_000  # PMIDs, for one request
_MAX_DEPTH = 19  # servers refuse much deeper queries
_REMEMBERED = 8  # a page asks for the hits, the facets and the themes of one search


class Parts:
    """Fits clauses to a request, for one publication of a library, and remembers the last few."""

    def __init__(self, engine: Engine, publication: Publication) -> None:
        self._engine, self._publication = engine, publication
        self._remembered = lru_cache(_REMEMBERED)(lambda clause: self.reader().smallest(clause))

    def reader(self) -> "PartReader":
        return PartReader(self._engine, self._publication.citations)

    def fitted(self, clause: Clause) -> Clause:
        """A clause with the same hits that one request can hold."""
        return clause if fits(clause) else self._remembered(clause)


class PartReader:
    """Reads the hits of parts for one request, up to `MAX_READ` PMIDs in a large library."""

    def __init__(self, engine: Engine, citations: int) -> None:
        self._engine, self._citations = engine, citations
        self._counts: dict[Clause, int] = {}
        self._left = MAX_READ

    def smallest(self, clause: Clause) -> Clause:
        """As `fitted`, but only the hits' PMIDs if they are few. That leaves room for themes, and is quick to run."""
        fitted = self.fitted(clause)
        pmids = None if isinstance(fitted, Checked) else self._engine.pmids(fitted, FEW_CITATIONS)[1]
        return fitted if pmids is None else Checked(clause, tuple(pmids))

    def fitted(self, clause: Clause) -> Clause:
        if fits(clause):
            return clause
        if self._citations <= FEW_CITATIONS:
            return self._checked(clause)
        terms = list(dict.fromkeys(_terms(clause)))
        for batch in batched((each for each in terms if each not in self._counts), clause_count, MAX_CLAUSES):
            self._counts |= zip(batch, self._engine.count_each(Everything(), batch), strict=True)
        terms.sort(key=lambda term: self._counts[term] / clause_count(term))

        def is_enough(count: int) -> bool:
            return fits(_reduced(clause, set(terms[:count]), lambda part: Checked(part, ())))

        return _reduced(clause, set(terms[: bisect_left(range(len(terms)), True, key=is_enough)]), self._checked)

    def _checked(self, clause: Clause) -> Checked:
        return Checked(clause, tuple(sorted(self._hits(clause))))

    def _hits(self, clause: Clause) -> set[str]:
        if fits(clause) or not operands_of(clause):
            total, pmids = self._engine.pmids(clause, self._left)
            if pmids is None:
                raise QueryError(
                    f"the search is too large for one request, and its parts have over {MAX_READ:,} hits. "
                    "Use fewer terms or fewer fields, or nest them less deeply."
                )
            self._left -= total if self._citations > FEW_CITATIONS else 0
            return set(pmids)
        if isinstance(clause, Without):
            return self._hits(clause.kept) - self._hits(AnyOf(clause.dropped))
        batches = list(batched(operands_of(clause), clause_count, MAX_CLAUSES))
        parts = [_joined(clause, batch) for batch in batches] if len(batches) > 1 else operands_of(clause)
        hits = self._hits(parts[0])
        for part in parts[1:]:
            (hits.update if isinstance(clause, AnyOf) else hits.intersection_update)(self._hits(part))
        return hits


def fits(clause: Clause) -> bool:
    return clause_count(clause) <= MAX_CLAUSES and _depth(clause) <= _MAX_DEPTH


def _reduced(
    clause: Clause, rare: Collection[Clause], read: Callable[[Clause], Checked], levels: int = _MAX_DEPTH
) -> Clause:
    """The clause with PMIDs in place of the parts that have only rare terms, and of those that lie too deep."""

    def is_rare(part: Clause) -> bool:
        return all(term in rare for term in _terms(part))

    def reduced(parent: Clause, parts: Sequence[Clause]) -> tuple[Clause, ...]:
        kept = [_reduced(each, rare, read, levels - 1) for each in parts if not is_rare(each)]
        others = list(filter(is_rare, parts))
        return (*kept, read(_joined(parent, others))) if others else tuple(kept)

    if is_rare(clause) or (not levels and operands_of(clause)):
        return read(clause)
    match clause:
        case AllOf(clauses) | AnyOf(clauses):
            return _joined(clause, reduced(clause, clauses))
        case Without(kept, dropped):
            return Without(_reduced(kept, rare, read, levels - 1), reduced(AnyOf(dropped), dropped))
    return clause


def _joined(like: Clause, parts: Sequence[Clause]) -> Clause:
    return parts[0] if len(parts) == 1 else (AllOf if isinstance(like, AllOf) else AnyOf)(tuple(parts))


def operands_of(clause: Clause) -> Sequence[Clause]:
    if isinstance(clause, Without):
        return clause.kept, *clause.dropped
    return clause.clauses if isinstance(clause, AllOf | AnyOf) else ()


def _terms(clause: Clause) -> Iterator[Clause]:
    for each in operands_of(clause) or [clause]:
        yield from _terms(each) if operands_of(each) else [each]


def _depth(clause: Clause) -> int:
    return max((1 + _depth(each) for each in operands_of(clause)), default=0)
