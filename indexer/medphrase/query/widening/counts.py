"""What a library says about changes to one query."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from medphrase.engines.base import Engine, Publication
from medphrase.engines.clauses import Clause, Everything
from medphrase.query.plan import Plan
from medphrase.query.tree import Node
from medphrase.query.widening.concepts import EVERYTHING, QueryConcept, widened

_DOUBT = 5  # citations: what is rarer than this says little


@dataclass(frozen=True)
class Counts:
    engine: Engine
    publication: Publication
    plan_of: Callable[[str], Plan]

    def clause(self, node: Node) -> Clause:
        """By way of its text, so that a count is what a user gets who runs that text."""
        return self.plan_of(str(node)).clause

    def total(self, clause: Clause) -> int:
        return self.engine.search(clause, {}, 0, 0).total

    def adds(self, tree: Node, concept: QueryConcept, clauses: Sequence[Clause]) -> list[int]:
        """A clause adds its hits among those that fail the query by this concept alone."""
        possible = self.engine.count_each(self.clause(widened(tree, {concept.place: [EVERYTHING]})), clauses)
        already = self.engine.count_each(self.clause(tree), clauses)
        return [more - fewer for more, fewer in zip(possible, already, strict=True)]

    def closeness(self, concept: QueryConcept, clauses: Sequence[Clause]) -> list[float]:
        """The share of each clause's hits that have the concept. It is low for common terms, and for very rare ones."""
        both = self.engine.count_each(self.clause(concept.node), clauses)
        alone = self.engine.count_each(Everything(), clauses)
        return [(part + 0.5) / (whole + _DOUBT) for part, whole in zip(both, alone, strict=True)]
