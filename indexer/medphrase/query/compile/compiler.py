"""From a query's tree to a clause."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from medphrase.citation import as_pmid
from medphrase.deadlines import check_deadline
from medphrase.engines.clauses import (
    AllOf,
    AnyOf,
    Clause,
    Everything,
    Values,
    Without,
    clause_count,
)
from medphrase.errors import QueryError
from medphrase.query.ast import Node, Operation, OvidHeading, OvidWords, Term, combine, map_terms, moved, terms
from medphrase.query.compile import tagged, untagged
from medphrase.query.compile.dates import date_clause
from medphrase.query.compile.headings import Entry, Headings, Keys
from medphrase.query.compile.names import author_clause, name_clause, subset_clause
from medphrase.query.compile.ovid_terms import heading_clause, words_clause
from medphrase.query.compile.positions import PositionBudget, Positions
from medphrase.query.compile.topics import Topics, with_evidence
from medphrase.query.compile.words import text_clause, words_of
from medphrase.query.pubmed import filters, tags
from medphrase.query.pubmed.parser import parse

MAX_SEARCHES = 10_000  # of a field. The largest of 106 published strategies has about an eighth of that
_MAX_NAMES_COUNTED = 200


class Compiler:
    """Compiles the trees of one request. It refuses a query at the term that passes the limit on clauses."""

    def __init__(self, keys: Keys, headings: Headings, topics: Topics, positions: Positions) -> None:
        self._keys = keys
        self._headings = headings
        self._topics = topics
        self._positions = PositionBudget(positions)
        self._key_of: dict[str, str] = {}
        self._clauses: dict[Term, Clause] = {}
        self._searches = 0
        self.warnings: dict[str, None] = {}
        self.written: dict[Node, Clause] = {}  # the terms as they were written, to tell which of them find nothing

    def compile(self, tree: Node) -> tuple[Node, Clause]:
        """Return the tree after mapping to MeSH, and its clause."""
        written = list(dict.fromkeys(terms(tree)))[:MAX_SEARCHES]
        self._look_up(written)
        self._searches = 0
        searched = self.mapped(tree)
        clause = self._clause(searched)
        for term in written:
            if term not in self.written and term.tag != "pmid":
                self.written |= self._parts(term)
        return searched, clause

    def known_names(self, candidates: Sequence[Term]) -> set[Term]:
        """The terms that are a name with `and`, `or` or `not` in it, by the vocabulary or by the citations."""
        headings = {term: self._headings.split(term.text)[0] if term.tag else term.text for term in candidates}
        entries = self._headings.entries(list(headings.values()))
        known = {term for term, text in headings.items() if _has_same_operators(text, entries[text])}
        others = [term for term in candidates if term.tag and term not in known][:_MAX_NAMES_COUNTED]
        return known | {term for term in others if self._is_on_citations(term)}

    def _is_on_citations(self, term: Term) -> bool:
        if term.kind in tagged.MESH_TAGS and self._headings.entries([term.text])[term.text]:
            return False  # `lung and cancer[mh]`, since names are compared without their `and`
        try:
            return bool(self._headings.count(self._term(term)))
        except QueryError:
            return False

    def _parts(self, term: Term) -> dict[Node, Clause]:
        """The clause of a term or, for bare words, that of each word or MeSH term among them."""
        node = self.mapped(term)
        if not (term.is_bare and isinstance(node, Operation) and node.operator == "AND"):
            return {term: self._uncounted(node)}
        return {
            Term(" ".join(each.text for each in terms(part) if each.is_bare) or str(part)): self._uncounted(part)
            for part in node.operands
        }

    def _uncounted(self, node: Node) -> Clause:
        searches, self._searches = self._searches, 0
        clause = self._clause(node)
        self._searches = searches
        return clause

    def _look_up(self, found: list[Term]) -> None:
        """Look all the terms up in the vocabulary at once, which spares a request for each."""
        phrases = [text for term in found if term.is_bare for text in untagged.phrases_in(term).values()]
        self._headings.entries(phrases + [term.text for term in found if term.kind in tagged.MESH_TAGS])
        if texts := [term.text for term in found if term.tag == "kp" and term.text not in self._key_of]:
            self._key_of |= zip(texts, self._keys(texts), strict=True)

    def mapped(self, node: Node) -> Node:
        """The tree with its terms mapped to MeSH."""
        return map_terms(node, self._mapped_term)

    def _mapped_term(self, term: Term) -> Node:
        if isinstance(term, OvidWords):
            return term
        if term.is_bare:
            return untagged.mapped(term, self._headings, self._warn)
        if term.tag in (None, "all", "tw") and untagged.has_subheading(term.text, self._headings, self._warn):
            return combine("OR", [self._mapped_term(replace(term, tag="mh")), term])
        return tagged.mapped(term, self._headings, self._warn)

    def _warn(self, warning: str) -> None:
        self.warnings[warning] = None

    def _clause(self, node: Node) -> Clause:
        if isinstance(node, Term):
            return self._count_and_compile(node)
        if node.operator != "OR":
            first, *others = map(self._clause, node.operands)
            return AllOf((first, *others)) if node.operator == "AND" else Without(first, tuple(others))
        # Any number of PMIDs, or of headings, is one search.
        values: dict[str, list[tuple[str, ...]]] = {}
        clauses = []
        for operand in dict.fromkeys(node.operands):
            if isinstance(operand, Term) and isinstance(clause := self._term(operand), Values):
                if clause.field not in values:
                    self._count_and_compile(operand)
                values.setdefault(clause.field, []).append(clause.values)
            else:
                clauses.append(self._clause(operand))
        clauses += [Values(field, tuple(dict.fromkeys(chain(*lists)))) for field, lists in values.items()]
        return AnyOf(tuple(clauses)) if len(clauses) > 1 else clauses[0]

    def _count_and_compile(self, term: Term) -> Clause:
        clause = self._term(term)
        self._searches += clause_count(clause)
        if self._searches > MAX_SEARCHES:
            raise QueryError(
                f"the query passes the limit of {MAX_SEARCHES:,} searches of a field. Split it.", term.position
            )
        return clause

    def _term(self, term: Term) -> Clause:
        check_deadline()
        if term not in self._clauses:
            self._clauses[term] = self._positions.runnable(self._new_term(term), term.position)
        return self._clauses[term]

    def _new_term(self, term: Term) -> Clause:
        if isinstance(term, OvidWords):
            return words_clause(term)
        if isinstance(term, OvidHeading) and term.kind in ("mh", "majr"):
            return heading_clause(term, self._term)
        if term.is_bare and term.text == "*":
            return Everything()
        if filters.is_filter(term) or term.tag == "sb":
            if search := filters.search_for(filters.filter_name(term.text)):
                return self._uncounted(moved(parse(search)[0], term.position))
            return subset_clause(term, self._headings, self._warn)
        if not term.tag or term.kind in tags.TEXT_TAGS:
            return text_clause(term)
        if term.kind in tags.DATE_TAGS:
            return date_clause(term)
        if term.kind in tags.AUTHOR_TAGS:
            return author_clause(term)
        if term.tag not in ("kp", "topic", "pmid"):
            return name_clause(term, self._headings, self._warn)
        if any("*" in word for word in words_of(term)):
            raise QueryError(f"[{term.tag}] takes no wildcard. Write the term out.", term.position)
        if term.tag == "topic":
            return with_evidence(self._topics([term.text]))
        if term.tag == "kp":
            return Values("keyphrases.keys", (self._key_of.get(term.text) or self._keys([term.text])[0],))
        return Values("pmid", tuple(_pmid(text, term) for text in re.findall(r"[^\s,;]+", term.text)))


def _has_same_operators(text: str, entries: Sequence[Entry]) -> bool:
    """Whether a term of these concepts has the text's `and`, `or` and `not`, which a look-up may pass over."""
    operators = {"and", "or", "not"}.intersection(text.lower().split())
    return any(operators <= set(term.lower().replace("&", "and").split()) for each in entries for term in each.terms)


def _pmid(text: str, term: Term) -> str:
    if not (pmid := as_pmid(text)):
        raise QueryError(f"{text[:40]!r} is not a PMID. Give its digits only.", term.position)
    return pmid
