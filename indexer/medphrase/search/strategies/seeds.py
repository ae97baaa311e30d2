"""Which known citations each line finds, and where the search loses the others."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from textwrap import shorten
from typing import NamedTuple

from medphrase.citation import IndexedCitation
from medphrase.engines.clauses import AllOf, AnyOf, Clause, Without
from medphrase.query.compile.parts import fits, operands_of
from medphrase.query.plan import Plan, Planner
from medphrase.query.strategy import StrategyLine, Subquery, used_lines
from medphrase.results.search import LostSeed, SearchResult, SeededLine, SeedReport
from medphrase.search.expansion.seed_files import Seeds, SeedSet, read_seeds

_SHOWN = 80  # characters of an operand
_MAX_LOSSES = 8  # that are told for one seed
_OPERATIONS: dict[str, Callable[..., set[str]]] = {"AND": set.intersection, "OR": set.union, "NOT": set.difference}
_OPERATORS: dict[type, str] = {AllOf: "AND", AnyOf: "OR", Without: "NOT"}


class _Loss(NamedTuple):
    lines: tuple[int, ...]
    reason: str


def with_seeds(planner: Planner, plan: Plan, result: SearchResult, given: Seeds) -> SearchResult:
    trace = _SeedTrace(planner, plan, seeds := read_seeds(planner.engine, given))
    return replace(
        result,
        lines=tuple(SeededLine(each.line, each.query, each.total, trace.found_by(each.line)) for each in result.lines),
        seeds=trace.report(),
        lost_seeds=trace.lost(),
        warnings=(*result.warnings, *seeds.warnings),
    )


class _SeedTrace:
    """Follows the seeds through a plan's lines. A query counts as one line, without a number."""

    def __init__(self, planner: Planner, plan: Plan, seeds: SeedSet) -> None:
        self._engine, self._seeds = planner.engine, seeds
        self._shown = cache(lambda operand: f"`{shorten(plan.dialect.write(operand.node), _SHOWN, placeholder=' …')}`")
        self._held = [each.pmid for each in seeds.citations]
        lines = planner.lines_of(plan)
        self._lines, self._used = {line.number: line for line in lines}, used_lines(lines)
        leaves = [leaf for line in lines for leaf in _leaves(line.root)]
        self._found, *matches = self._matches([plan.clause, *(leaf.clause for leaf in leaves)])
        self._hits = dict(zip(leaves, matches, strict=True))
        self._near: dict[Subquery, set[str]] = {}
        for line in lines:
            self._follow(line.root)

    def found_by(self, line: int) -> tuple[str, ...]:
        return tuple(filter(self._hits[self._lines[line].root].__contains__, self._held))

    def report(self) -> SeedReport:
        return self._seeds.report(self._found)

    def lost(self) -> tuple[LostSeed, ...]:
        return tuple(self._lost(each) for each in self._seeds.citations if each.pmid not in self._found)

    def _lost(self, seed: IndexedCitation) -> LostSeed:
        by_line: dict[int, list[_Loss]] = {}
        for line in self._used:
            by_line[line.number] = list(islice(self._losses(seed.pmid, line.root, line, by_line), _MAX_LOSSES))
        last = self._used[-1]
        if seed.pmid in self._hits[last.root]:
            losses = [_Loss((), "The search finds it, but the chosen phrases, filters or theme leave it out.")]
        else:
            losses = by_line[last.number] or [_Loss((last.number,), f"No term of {_name(last)} finds it.")]
        lines = tuple(dict.fromkeys(number for each in losses for number in each.lines if number))
        reasons = list(dict.fromkeys(each.reason for each in losses))
        if lacks := [name for name, has in (("MeSH headings", seed.mesh), ("abstract", seed.abstract)) if not has]:
            reasons.append(f"The citation has no {' and no '.join(lacks)}.")
        return LostSeed(seed.pmid, seed.title, lines[0] if lines else None, lines, tuple(reasons))

    def _losses(
        self, pmid: str, subquery: Subquery, line: StrategyLine, earlier: Mapping[int, list[_Loss]]
    ) -> Iterator[_Loss]:
        """Each AND operand, NOT and limit that keeps a seed out. A list of synonyms has none."""
        if pmid in self._hits[subquery]:
            return
        if subquery.line is not None:
            yield from earlier[subquery.line]
        elif subquery.operator == "OR":  # if it joins whole searches, those that come near are to blame
            near = [each for each in subquery.operands if pmid in self._near[each]]
            if len(near) > 1:
                yield _Loss((), f"Line {line.number} joins several searches with OR. Mending one of them is enough.")
            for each in near:
                yield from self._losses(pmid, each, line, earlier)
        elif subquery.operator:
            required = subquery.operands if subquery.operator == "AND" else subquery.operands[:1]
            for each in required:
                if pmid not in self._hits[each]:
                    yield from list(self._losses(pmid, each, line, earlier)) or [self._lacking(each, line)]
            excluded = subquery.operands[len(required) :]
            yield from (self._removal(each, line) for each in excluded if pmid in self._hits[each])

    def _lacking(self, operand: Subquery, line: StrategyLine) -> _Loss:
        numbers, name = operand.references, _name(line)
        if operand.line is not None:
            return _Loss((operand.line,), f"Line {operand.line} does not find it, and {name} requires that line.")
        if numbers and all(each.line is not None for each in operand.operands):
            listed = ", ".join(map(str, numbers))
            return _Loss(tuple(numbers), f"None of lines {listed} finds it, and {name} requires one of them.")
        if line.is_limit:
            return _Loss((line.number,), f"The limit in {name} removes it: it does not match {self._shown(operand)}.")
        return _Loss((line.number,), f"It does not match {self._shown(operand)}, which {name} requires.")

    def _removal(self, operand: Subquery, line: StrategyLine) -> _Loss:
        cause = f"it matches {self._shown(operand)}" if operand.line is None else f"line {operand.line} finds it"
        return _Loss((line.number,), f"The NOT in {_name(line)} removes it, because {cause}.")

    def _follow(self, subquery: Subquery) -> None:
        """Record the seeds that it finds, and those that come near: one of the lines that it requires finds them."""
        for each in subquery.operands:
            self._follow(each)
        self._near[subquery] = set()
        if subquery.line is not None:
            root = self._lines[subquery.line].root
            self._hits[subquery], self._near[subquery] = self._hits[root], self._near[root]
        elif operands := subquery.operands:
            self._hits[subquery] = _OPERATIONS[subquery.operator](*(self._hits[each] for each in operands))
            if subquery.references:
                for each in operands[:1] if subquery.operator == "NOT" else operands:
                    self._near[subquery] |= self._near[each] | self._hits[each]

    def _matches(self, clauses: Sequence[Clause]) -> list[set[str]]:
        """The seeds that match each clause. One that is too large for a request is taken apart."""
        small = [each for each in clauses if fits(each) or not operands_of(each)]
        found = iter(self._engine.match_each(self._held, small) if self._held else [[]] * len(small))
        return [
            set(next(found))
            if fits(each) or not operands_of(each)
            else _OPERATIONS[_OPERATORS[type(each)]](*self._matches(operands_of(each)))
            for each in clauses
        ]


def _leaves(subquery: Subquery) -> Iterator[Subquery]:
    if not subquery.operands and subquery.line is None:
        yield subquery
    for each in subquery.operands:
        yield from _leaves(each)


def _name(line: StrategyLine) -> str:
    return f"line {line.number}" if line.query else "the query"
