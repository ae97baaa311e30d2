"""From a query's tree to what an engine runs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from medphrase.engines.clauses import AllOf, AnyOf, Clause, Everything, Values, Without, Words
from medphrase.errors import QueryError, UsageError
from medphrase.medline.values import as_pmid
from medphrase.query import tags
from medphrase.query.syntax import parse
from medphrase.query.tree import Node, Operation, Term, combine
from medphrase_scoring.phrases.variants import variant_key
from medphrase_scoring.text.folding import search_words

_MAX_RANKING_WORDS = 24
MAX_CLAUSES = 1024 - 2 * _MAX_RANKING_WORDS  # a server's default limit, less what ranking adds
MAX_WORD_LENGTH = 250

_POSSESSIVE = re.compile(r"(?<=\w)['’]s\W*$", re.IGNORECASE)


@dataclass(frozen=True)
class Plan:
    clause: Clause
    rank_by: tuple[str, ...]
    translation: str
    warnings: tuple[str, ...]


def make_plan(query: str, phrases: Sequence[str] = (), without_phrases: Sequence[str] = ()) -> Plan:
    tree, warnings = parse(query)
    for operator, texts in (("AND", phrases), ("NOT", without_phrases)):
        for text in [texts] if isinstance(texts, str) else texts:
            if not variant_key(text):
                raise UsageError(f"The phrase {text!r} has no word in it. Choose one that `facets` shows.")
            tree = combine(operator, tree, Term(" ".join(re.sub('["“”*]', " ", text).split()), "kp", True))
    clauses = 0
    for term in _terms(tree, with_excluded=True):
        clause = _clause(term)
        clauses += len(clause.fields) if isinstance(clause, Words) else 1
        if clauses > MAX_CLAUSES:
            raise QueryError(
                f"the query passes the limit of {MAX_CLAUSES} searches of a field. Split it.", term.position
            )
    wanted = (term for term in _terms(tree, with_excluded=False) if term.tag != "pmid" and not _link_type(term))
    words = dict.fromkeys(word for term in wanted for word in _words(term))
    return Plan(_clause(tree), tuple(words)[:_MAX_RANKING_WORDS], str(tree), tuple(warnings))


def _terms(node: Node, with_excluded: bool) -> Iterator[Term]:
    if isinstance(node, Term):
        yield node
    else:
        for operand in node.operands if with_excluded or node.operator != "NOT" else node.operands[:1]:
            yield from _terms(operand, with_excluded)


def _clause(node: Node) -> Clause:
    if isinstance(node, Operation):
        first, *others = map(_clause, node.operands)
        if node.operator == "NOT":
            return Without(first, tuple(others))
        return (AllOf if node.operator == "AND" else AnyOf)((first, *others))
    if _is_bare(node) and node.text == "*":
        return Everything()
    _refuse_the_unsupported(node)
    if kind := _link_type(node):
        return Values("links.type", (kind,))
    if node.tag == "kp":
        return Values("keyphrases.key", (variant_key(node.text),))
    if node.tag == "pmid":
        return Values("pmid", tuple(_pmid(text, node) for text in re.findall(r"[^\s,;]+", node.text)))
    untagged = tags.UNTAGGED_QUOTED if node.is_quoted else tags.UNTAGGED
    return Words(tags.TEXT_TAGS[node.tag] if node.tag else untagged, _words(node))


def _is_bare(term: Term) -> bool:
    return not term.tag and not term.is_quoted


def _words(term: Term) -> tuple[str, ...]:
    """A bare `Alzheimer's` also finds `Alzheimer`."""
    return tuple(search_words(_POSSESSIVE.sub("", term.text) if _is_bare(term) else term.text))


def _link_type(term: Term) -> str | None:
    return tags.LINK_FILTERS.get(term.text.lower()) if _is_bare(term) else None


def _pmid(text: str, term: Term) -> str:
    if not (pmid := as_pmid(text)):
        raise QueryError(f"{text[:40]!r} is not a PMID. Give its digits only.", term.position)
    return pmid


def _refuse_the_unsupported(term: Term) -> None:
    words = search_words(term.text)
    if "*" in term.text:
        place = term.position + term.is_quoted + term.text.index("*")
        raise QueryError("`*` inside a term is not supported. Join the word's forms with OR.", place)
    if _is_bare(term) and re.fullmatch("#[0-9]+|hasabstract", term.text.lower()):
        raise QueryError(
            f"{term.text} is not supported. Remove it, or quote it to search for it as text.", term.position
        )
    if not words:
        raise QueryError("there is no word to search for here. Remove this term.", term.position)
    if max(map(len, words)) > MAX_WORD_LENGTH:
        raise QueryError(f"a word may have up to {MAX_WORD_LENGTH} characters. Shorten it.", term.position)
