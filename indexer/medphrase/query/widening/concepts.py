"""The concepts of a query, and the query with some of them changed."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from medphrase.query.translation import is_filter
from medphrase.query.tree import Node, Operation, Term, combine
from medphrase_scoring.text.folding import search_words

Place = tuple[int, ...]  # which operand to take, from the root down
Additions = dict[Place, list[Node]]
EVERYTHING = Term("*")

_NARROW_TAGS = ("ti", "ab", "ot")
_SUBJECT_TAGS = ("", *_NARROW_TAGS, "tiab", "tw", "all", "mh", "majr", "nm", "kp")


@dataclass(frozen=True)
class QueryConcept:
    """One term, or the terms of one OR group."""

    terms: tuple[Term, ...]
    place: Place  # of the last term

    def __str__(self) -> str:
        return " OR ".join(term.text for term in self.terms)

    @property
    def node(self) -> Node:
        return combine("OR", self.terms)

    @property
    def text_tag(self) -> str:
        """Someone who searches only titles gets terms for titles."""
        first, *others = {term.kind for term in self.terms}
        return first if first in _NARROW_TAGS and not others else "tw" if "tw" in (first, *others) else "tiab"

    @property
    def heading_tag(self) -> str | None:
        if self.text_tag in _NARROW_TAGS:
            return None
        return "majr" if all(term.kind == "majr" for term in self.terms) else "mh"

    @property
    def wordings(self) -> list[str]:
        """Without subheadings and wildcards."""
        texts = (term.text.partition("/")[0] if is_heading(term) else term.text for term in self.terms)
        return [in_natural_order(text.replace("*", "")) for text in texts]


def in_natural_order(term: str) -> str:
    """`Leukemia, Myeloid, Acute` is `Acute Myeloid Leukemia`, but a list stays as it is."""
    return term if re.search(", (?:and|or) ", term) else " ".join(reversed(term.split(", ")))


def is_heading(term: Term) -> bool:
    return term.kind in ("mh", "majr")


def _is_subject(node: Node) -> bool:
    if not isinstance(node, Term) or node.kind not in _SUBJECT_TAGS:
        return False
    return not is_filter(node) and not all(map(str.isdigit, search_words(node.text)))


def _wanted(node: Operation) -> tuple[Node, ...]:
    return node.operands[:1] if node.operator == "NOT" else node.operands


def with_concepts_apart(node: Node, split: Callable[[Term], list[Term]]) -> Node:
    """`aspirin heart attack` becomes `aspirin AND (heart attack)`. The terms of an OR group stay whole."""
    if isinstance(node, Term):
        return combine("AND", split(node)) if node.is_bare and " " in node.text and _is_subject(node) else node
    wanted = [
        each if node.operator == "OR" and isinstance(each, Term) else with_concepts_apart(each, split)
        for each in _wanted(node)
    ]
    return combine(node.operator, [*wanted, *node.operands[len(wanted) :]])


def concepts_of(node: Node, place: Place = ()) -> Iterator[QueryConcept]:
    """What stands under NOT is none, since widening it would lose hits."""
    if isinstance(node, Term):
        yield from [QueryConcept((node,), place)] if _is_subject(node) else []
        return
    group = {at: each for at, each in enumerate(node.operands) if isinstance(each, Term) and _is_subject(each)}
    if node.operator == "OR" and group:
        yield QueryConcept(tuple(group.values()), (*place, max(group)))
    for at, operand in enumerate(_wanted(node)):
        if node.operator != "OR" or at not in group:
            yield from concepts_of(operand, (*place, at))


def widened(node: Node, additions: Additions, place: Place = ()) -> Node:
    """With further nodes ORed in at some places."""
    if isinstance(node, Term):
        return combine("OR", [node, *additions.get(place, ())])
    operands = [widened(operand, additions, (*place, at)) for at, operand in enumerate(node.operands)]
    return combine("OR", operands) if node.operator == "OR" else replace(node, operands=tuple(operands))
