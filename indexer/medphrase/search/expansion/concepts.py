"""The concepts of a query, and the query with some of them widened.

A query is a strategy of one line. Each of its terms gets a number of its own, in place of its position, so that an
addition names the same term in its line and in the whole search.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

from medphrase.query.ast import Node, Operation, OvidWords, Term, combine, map_terms, quoted, referenced_line, terms
from medphrase.query.dialects import OVID, Dialect
from medphrase.query.ovid.terms import phrase_term
from medphrase.query.pubmed import codes
from medphrase.query.pubmed.filters import is_filter
from medphrase_scoring.text.folding import plain_name, search_words

Additions = dict[int, list[Node]]  # by the number of the term that they follow
EVERYTHING = Term("*")

_CHECK_TAGS = (  # NLM gives these to every citation that they fit, whatever its subject
    *("humans", "human", "animals", "animal", "female", "male", "mice", "rats", "infant newborn", "infant"),
    *("child preschool", "child", "adolescent", "young adult", "adult", "middle aged", "aged", "aged 80 over"),
    *("newborn", "infants", "children", "adolescents", "adolescence", "adults", "middle age", "elderly"),
)
_NARROW_TAGS = ("ti", "ab", "ot")
_SUBJECT_TAGS = ("", *_NARROW_TAGS, "tiab", "tw", "all", "mh", "majr", "nm", "pa", "kp", "topic")
_OVID_TEXT = {"ti", "ab", "tw", "kf", "kw", "ot", "mp", "af"}


@dataclass(frozen=True)
class QueryConcept:
    """One term, or the terms of one OR group."""

    terms: tuple[Term, ...]
    mentions: tuple[tuple[int, ...], ...]  # the terms' numbers, wherever the query has this concept
    dialect: Dialect

    def __str__(self) -> str:
        return " OR ".join(dict.fromkeys(term.text for term in self.terms))

    def expanded_by(self, nodes: list[Node], after: int = -1) -> Additions:
        return {numbers[after]: nodes for numbers in self.mentions}

    @property
    def node(self) -> Node:
        return combine("OR", self.terms)

    @property
    def text_tag(self) -> str:
        """The tag for added words. Someone who searches only titles gets terms for titles."""
        first, *others = {term.kind for term in self.terms}
        return first if first in _NARROW_TAGS and not others else "tw" if "tw" in (first, *others) else "tiab"

    @property
    def heading_tag(self) -> str | None:
        if self.text_tag in _NARROW_TAGS:
            return None
        return "majr" if all(term.kind == "majr" for term in self.terms) else "mh"

    @property
    def wordings(self) -> list[str]:
        return list(filter(None, map(wording_of, self.terms)))

    def words(self, text: str, is_stem: bool = False) -> Node:
        """A search for a text in the concept's fields, in its syntax."""
        term = quoted(text.removesuffix("*"), self.text_tag)
        if self.dialect is not OVID:
            return Term(f"{term.text}*", term.tag, not term.text.isalpha()) if is_stem else term
        used = Counter(each.fields for each in self.terms if isinstance(each, OvidWords) and each.tag == term.tag)
        plain = term.text if re.fullmatch(r"[\w' -]+", term.text) else " ".join(search_words(term.text))
        fields = max(used, key=used.__getitem__, default=("ti", "ab", "kf"))
        text_fields = [code for code in fields if code in _OVID_TEXT]
        return phrase_term(f"{plain}*" if is_stem else plain, text_fields, 0, lambda _: None)


def wording_of(term: Term) -> str:
    """A term's text in natural order, without wildcards. It is empty for words that need only be near each other."""
    if isinstance(term, OvidWords):
        if not isinstance(term.span, tuple):
            return ""
        return re.sub(r'[*$][0-9]*|[?#"]', "", term.text)
    return uninverted(term.text.replace("*", ""))


def is_truncated(term: Term) -> bool:
    return bool(re.search(r"[*$?#]" if isinstance(term, OvidWords) else r"\*", term.text))


def uninverted(term: str) -> str:
    """A MeSH term in natural order: `Leukemia, Myeloid, Acute` is `Acute Myeloid Leukemia`. A list stays as it is."""
    return term if re.search(", (?:and|or) ", term) else " ".join(reversed(term.split(", ")))


def is_heading(term: Term) -> bool:
    return term.kind in ("mh", "majr")


def _has_subheading(term: Term) -> bool:
    return "/" in term.text and bool(codes.subheading(plain_name(term.text.rpartition("/")[2])))


def _is_subject(node: Node) -> bool:
    if not isinstance(node, Term) or node.kind not in _SUBJECT_TAGS:
        return False
    if isinstance(node, OvidWords) and _OVID_TEXT.isdisjoint(node.fields):
        return False
    if is_heading(node) and (plain_name(node.text) in map(plain_name, _CHECK_TAGS) or _has_subheading(node)):
        return False  # these are limits, which their words would undo
    return not is_filter(node) and not all(map(str.isdigit, search_words(node.text)))


def _wanted(node: Operation) -> tuple[Node, ...]:
    return node.operands[:1] if node.operator == "NOT" else node.operands


def split_concepts(node: Node, split: Callable[[Term], list[Term]]) -> Node:
    """Split untagged terms into concepts: `aspirin heart attack` becomes `aspirin AND (heart attack)`."""
    if isinstance(node, Term):
        return combine("AND", split(node)) if node.is_bare and " " in node.text and _is_subject(node) else node
    wanted = [
        each if node.operator == "OR" and isinstance(each, Term) else split_concepts(each, split)
        for each in _wanted(node)
    ]
    return combine(node.operator, [*wanted, *node.operands[len(wanted) :]])


def numbered(lines: Mapping[int, Node]) -> dict[int, Node]:
    numbers = count()
    return {
        line: map_terms(tree, lambda term: replace(term, position=next(numbers), word_positions=()))
        for line, tree in lines.items()
    }


def whole_search(lines: Mapping[int, Node]) -> Node:
    """The last line, with the lines that it names put in."""
    whole: dict[int | None, Node] = {}
    for line, tree in lines.items():
        whole[line] = map_terms(tree, lambda term: whole.get(referenced_line(term), term))
    return whole[max(lines)]


def concepts_of(tree: Node, dialect: Dialect) -> list[QueryConcept]:
    """The concepts of a numbered tree. A line may be used twice, so terms go together only if they always do."""
    excluded = {term.position for term in _excluded(tree)}
    places: dict[int, list[int]] = defaultdict(list)
    by_number: dict[int, Term] = {}
    for place, group in enumerate(_groups(tree)):
        for term in group:
            if term.position not in excluded:
                places[term.position].append(place)
                by_number[term.position] = term
    together: dict[frozenset[int], list[int]] = defaultdict(list)
    for number, its_places in places.items():
        together[frozenset(its_places)].append(number)
    mentions: dict[tuple[Term, ...], list[tuple[int, ...]]] = defaultdict(list)
    for numbers in together.values():
        mentions[tuple(by_number[number] for number in numbers)].append(tuple(numbers))
    return [QueryConcept(group, tuple(its), dialect) for group, its in mentions.items()]


def _groups(node: Node) -> Iterator[Sequence[Term]]:
    if isinstance(node, Term):
        yield from [[node]] if _is_subject(node) else []
        return
    rest = _wanted(node)
    if node.operator == "OR":
        if any(isinstance(each, Term) and each.kind == "pt" for each in rest):
            return  # a filter for a kind of study, which has been validated as it stands
        yield [each for each in rest if isinstance(each, Term) and _is_subject(each)]
        rest = tuple(each for each in rest if isinstance(each, Operation))
    for operand in rest:
        yield from _groups(operand)


def _excluded(node: Node) -> Iterator[Term]:
    """The terms under NOT. Widening them would lose hits."""
    if isinstance(node, Operation):
        wanted = _wanted(node)
        for operand in wanted:
            yield from _excluded(operand)
        for operand in node.operands[len(wanted) :]:
            yield from terms(operand)


def expanded(node: Node, additions: Additions) -> Node:
    """A numbered tree with further nodes ORed in after some terms."""
    return map_terms(node, lambda term: combine("OR", [term, *additions.get(term.position, ())]))
