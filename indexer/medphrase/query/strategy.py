"""A strategy's lines, compiled. Each line is compiled once, however many later lines use it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from medphrase.engines.clauses import AllOf, AnyOf, Clause, Without, clause_count
from medphrase.errors import QueryError
from medphrase.query.ast import Node, Term, combine, depth, referenced_line, terms
from medphrase.query.compile.compiler import MAX_SEARCHES, Compiler
from medphrase.query.dialects import Dialect
from medphrase.query.pubmed.parser import MAX_DEPTH, MAX_REFERENCED_TERMS
from medphrase.query.pubmed.strategy import in_line

MAX_REPEATED_SEARCHES = 50_000  # of a field, if a line counts anew wherever it is named


@dataclass(frozen=True, eq=False)
class Subquery:
    """A line's query, or an operand in it. The terms that one OR joins stay together, as one subquery."""

    node: Node  # as written, with a `line_reference` for an earlier line
    whole: Node  # with the earlier lines put in
    searched: Node  # and mapped to MeSH
    clause: Clause  # which may be too large for one request
    searches: int  # its `clause_count`
    operator: str = ""
    operands: tuple["Subquery", ...] = ()

    @property
    def line(self) -> int | None:
        """The earlier line that it stands for."""
        return referenced_line(self.node)

    @cached_property
    def references(self) -> list[int]:
        return _references(self.node)


@dataclass(frozen=True)
class StrategyLine:
    number: int
    query: str
    root: Subquery

    @property
    def clause(self) -> Clause:
        return self.root.clause

    @property
    def is_limit(self) -> bool:
        """Whether it is Ovid's `limit 5 to ...`."""
        return bool(re.match(r"(?i)limit\s+#?[0-9]+\s+to\b", self.query))


def compile_lines(strategy: str, dialect: Dialect, compiler: Compiler) -> tuple[tuple[StrategyLine, ...], list[str]]:
    """The lines in order, and warnings. The last line is the search."""
    queries, warnings = dialect.read_lines(strategy)
    trees, more = dialect.line_trees(queries, compiler.known_names)
    builder = SubqueryBuilder(compiler)
    for number, tree in trees.items():
        with in_line(number):
            builder.lines[number] = builder.subquery(tree)
    lines = tuple(StrategyLine(number, queries[number], root) for number, root in builder.lines.items())
    if unused := sorted(queries.keys() - {line.number for line in used_lines(lines)}):
        listing = ", ".join(f"#{number}" for number in unused)
        more.append(f"The search is #{lines[-1].number}, the last line, which makes no use of {listing}.")
    return lines, warnings + more


def used_lines(lines: Sequence[StrategyLine]) -> list[StrategyLine]:
    """The last line, and those that it uses, even through others."""
    used = {line.number for line in lines[-1:]}
    for line in reversed(lines):
        if line.number in used:
            used.update(line.root.references)
    return [line for line in lines if line.number in used]


class SubqueryBuilder:
    """Compiles the lines of one strategy, and refuses the line that passes a limit."""

    def __init__(self, compiler: Compiler) -> None:
        self._compiler = compiler
        self._searches = 0
        self.lines: dict[int, Subquery] = {}

    def subquery(self, node: Node) -> Subquery:
        if (number := referenced_line(node)) is not None:
            line = self.lines[number]
            return Subquery(node, line.whole, line.searched, line.clause, line.searches)
        if isinstance(node, Term) or (node.operator == "OR" and not _references(node)):
            return self._compiled(node)
        operands = tuple(map(self.subquery, _grouped(node.operands) if node.operator == "OR" else node.operands))
        _check_size(operands)
        whole = combine(node.operator, [each.whole for each in operands])
        if depth(whole) > MAX_DEPTH:
            reason = f"with the lines named here, operators nest over {MAX_DEPTH} deep. Combine more lines at once."
            raise QueryError(reason, _start(node))
        searched = combine(node.operator, [each.searched for each in operands])
        clause = _combined(node.operator, [each.clause for each in operands])
        return Subquery(node, whole, searched, clause, sum(each.searches for each in operands), node.operator, operands)

    def _compiled(self, node: Node) -> Subquery:
        searched, clause = self._compiler.compile(node)
        self._searches += (searches := clause_count(clause))
        if self._searches > MAX_SEARCHES:
            reason = f"here the strategy passes the limit of {MAX_SEARCHES:,} searches of a field. Split it."
            raise QueryError(reason, _start(node))
        return Subquery(node, node, searched, clause, searches)


def _references(node: Node) -> list[int]:
    return [number for term in terms(node) if (number := referenced_line(term)) is not None]


def _start(node: Node) -> int:
    return next(terms(node)).position


def _grouped(operands: Sequence[Node]) -> Iterator[Node]:
    """The operands of an OR, with each run of those that name no line as one."""
    for has_references, group in groupby(operands, lambda each: bool(_references(each))):
        run = list(group)
        yield from run if has_references else [combine("OR", run)]


def _check_size(operands: Sequence[Subquery]) -> None:
    """A line that names another twice doubles the search, so a few such lines would make it endless."""
    size = searches = 0
    for each in (operand for operand in operands if operand.references):
        size, searches = size + sum(1 for _ in terms(each.whole)), searches + each.searches
        if size > MAX_REFERENCED_TERMS or searches > MAX_REPEATED_SEARCHES:
            limits = f"{MAX_REFERENCED_TERMS:,} terms or {MAX_REPEATED_SEARCHES:,} searches of a field"
            raise QueryError(f"the lines named here pass {limits}. Name fewer.", _start(each.node))


def _combined(operator: str, clauses: Sequence[Clause]) -> Clause:
    """As `combine` does for trees, this keeps a chain of one operator flat."""
    first, *others = clauses
    if operator == "NOT":
        kept, dropped = (first.kept, first.dropped) if isinstance(first, Without) else (first, ())
        return Without(kept, (*dropped, *others))
    kind = AllOf if operator == "AND" else AnyOf
    return kind(tuple(part for each in clauses for part in (each.clauses if isinstance(each, kind) else [each])))
