"""From a query's tree to what an engine runs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from medphrase.engines.clauses import AllOf, AnyOf, Clause, Everything, Values, Without, Words
from medphrase.errors import QueryError, UsageError
from medphrase.medline.values import as_pmid
from medphrase.query import tags
from medphrase.query.keys import Keys
from medphrase.query.syntax import QUOTES, parse
from medphrase.query.tree import Node, Term, combine
from medphrase_scoring.phrases.variants import forms
from medphrase_scoring.text.folding import search_words

_MAX_RANKING_WORDS = 64
MAX_CLAUSES = 1024 - 2 * _MAX_RANKING_WORDS  # a server's default limit, less what ranking adds
MAX_WORD_LENGTH = 250

_FALSE_PLURAL = re.compile(r"[A-Z]{1,4}S|[a-zA-Z]{1,2}s")  # the stem of `ALS` is the `al` of `et al.`
_POSSESSIVE = re.compile(r"(?<=\w)['’]s\W*$", re.IGNORECASE)


@dataclass(frozen=True)
class Plan:
    clause: Clause
    rank_by: dict[str, float]
    translation: str
    warnings: tuple[str, ...]
    tree: Node  # as written, with a strategy's lines put in; without phrase filters or mapping to MeSH
    is_prose: bool = False


def make_plan(
    query: str, keys: Keys, phrases: Sequence[str] = (), without_phrases: Sequence[str] = (), is_prose: bool = False
) -> Plan:
    written, warnings = parse(" OR ".join(dict.fromkeys(search_words(query))) if is_prose else query)
    tree = written
    for operator, texts in (("AND", phrases), ("NOT", without_phrases)):
        for text in [texts] if isinstance(texts, str) else texts:
            if not any(forms(text)):
                raise UsageError(f"The phrase {text!r} has no word in it. Choose one that `facets` shows.")
            tree = combine(operator, [tree, Term(" ".join(re.sub(f"[{QUOTES}*]", " ", text).split()), "kp", True)])
    texts = [term.text for term in _terms(tree) if term.tag == "kp"]
    clause = _Translator(dict(zip(texts, keys(texts) if texts else [], strict=True))).clause(tree)
    wanted = (term for term in _terms(tree, only_wanted=True) if term.tag != "pmid" and not _link_type(term))
    words = dict.fromkeys(word for term in wanted for word in _words(term))
    return Plan(
        clause, dict.fromkeys(list(words)[:_MAX_RANKING_WORDS], 1.0), str(tree), tuple(warnings), written, is_prose
    )


def _terms(node: Node, only_wanted: bool = False) -> Iterator[Term]:
    if isinstance(node, Term):
        yield node
    else:
        for operand in node.operands[:1] if only_wanted and node.operator == "NOT" else node.operands:
            yield from _terms(operand, only_wanted)


class _Translator:
    """Counts searches as it goes, so that a query is refused at the term that is one too many."""

    def __init__(self, keys: dict[str, str]) -> None:
        self._keys = keys
        self._searches = 0

    def clause(self, node: Node) -> Clause:
        if isinstance(node, Term):
            clause = _term_clause(node, self._keys)
            self._searches += len(clause.fields) if isinstance(clause, Words) else 1
            if self._searches > MAX_CLAUSES:
                raise QueryError(
                    f"the query passes the limit of {MAX_CLAUSES} searches of a field. Split it.", node.position
                )
            return clause
        if node.operator == "OR":
            return AnyOf(tuple(map(self.clause, _with_pmids_together(node.operands))))
        first, *others = map(self.clause, node.operands)
        return AllOf((first, *others)) if node.operator == "AND" else Without(first, tuple(others))


def _with_pmids_together(operands: Sequence[Node]) -> list[Node]:
    """`1[pmid] OR 2[pmid] OR ...` is one search, however long."""
    pmids, others = [], []
    for node in operands:
        if isinstance(node, Term) and node.tag == "pmid" and as_pmid(node.text):
            pmids.append(node)
        else:
            others.append(node)
    return [*others, replace(pmids[0], text=" ".join(term.text for term in pmids))] if pmids else others


def _term_clause(node: Term, keys: dict[str, str]) -> Clause:
    if _is_bare(node) and node.text == "*":
        return Everything()
    _refuse_the_unsupported(node)
    if node.is_bare and " " in node.text:
        return AllOf(tuple(_term_clause(Term(word), keys) for word in node.text.split() if search_words(word)))
    if kind := _link_type(node):
        return Values("links.type", (kind,))
    if node.tag == "kp":
        return Values("keyphrases.keys", (keys[node.text],))
    if node.tag == "pmid":
        return Values("pmid", tuple(_pmid(text, node) for text in re.findall(r"[^\s,;]+", node.text)))
    untagged = tags.UNTAGGED_QUOTED if node.is_quoted or _FALSE_PLURAL.fullmatch(node.text) else tags.UNTAGGED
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
    if not words:
        raise QueryError("there is no word to search for here. Remove this term.", term.position)
    if max(map(len, words)) > MAX_WORD_LENGTH:
        raise QueryError(f"a word may have up to {MAX_WORD_LENGTH} characters. Shorten it.", term.position)
