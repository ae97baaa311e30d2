"""Suggestions: terms that could join a concept, which of them are shown, and which are accepted."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

from medphrase.engines.clauses import AnyOf, Clause, Words
from medphrase.errors import UsageError
from medphrase.query.ast import Node, OvidWords, Term, combine
from medphrase.query.compile.ovid_terms import words_clause
from medphrase.query.pubmed import tags
from medphrase.search.expansion.concepts import QueryConcept, is_truncated, wording_of
from medphrase.search.expansion.counts import HitCounter, indexed_with
from medphrase_scoring.text.folding import search_words

KINDS = ("seed", "heading", "truncation", "variant", "synonym", "abbreviation", "narrower", "related", "member")
MAX_SUGGESTIONS = 20  # besides the members of a class and the terms for seeds

_MAX_TEXT = 150


@dataclass(frozen=True)
class Suggestion:
    text: str
    kind: str
    headings: tuple[Term, ...] = ()  # searched for beside the words or, for the kind `heading`, in their place
    belongs: bool = False  # whether there is enough evidence for `sensitive` to accept it
    source: int = -1  # which of the concept's terms it comes from
    forms: tuple[str, ...] = ()  # the library's words that a truncation finds
    adds: int = 0
    examples: tuple[str, ...] = ()  # a few of the PMIDs that it adds
    finds: tuple[str, ...] = ()  # the seeds that it was chosen for

    @cached_property
    def words(self) -> str:
        return spaced(self.text + "*" if self.kind == "truncation" else self.text.rstrip("*"))

    @property
    def names(self) -> set[str]:
        """The texts by which it can be accepted."""
        return {self.words, *(spaced(each.text) for each in self.headings if self.kind != "heading")}

    @property
    def is_safe(self) -> bool:
        """Whether it means the same as its concept."""
        return self.kind in ("variant", "synonym")

    @property
    def shown_kind(self) -> str:
        return "seed" if self.finds else self.kind

    def node(self, concept: QueryConcept) -> Node:
        words = [] if self.kind == "heading" else [concept.words(self.text, self.kind == "truncation")]
        return combine("OR", [*words, *(self.headings if concept.heading_tag else ())])

    def rough_clause(self, counter: HitCounter, concept: QueryConcept) -> Clause:
        """A clause that leaves out a heading's narrower ones, and so needs no look-up."""
        if self.kind in ("heading", "truncation"):
            return counter.clause(self.node(concept))
        term = concept.words(self.text)
        words: Clause = Words(tags.TEXT_TAGS[concept.text_tag], tuple(self.words.split()))
        if isinstance(term, OvidWords):
            words = words_clause(term)
        if not (self.headings and concept.heading_tag):
            return words
        return AnyOf((words, indexed_with(*(each.text for each in self.headings))))


Suggestions = dict[QueryConcept, list[Suggestion]]


def spaced(text: str) -> str:
    """Its search words between spaces, so that `in` finds whole words. After a stem and `*` there is no space."""
    return f" {' '.join(search_words(text))}{'' if text.rstrip().endswith('*') else ' '}"


def distinct(suggestions: Iterable[Suggestion], taken: Iterable[str] = ()) -> list[Suggestion]:
    """One suggestion for each wording, the first. Those that are taken, empty or too long are left out."""
    firsts: dict[str, Suggestion] = {}
    for suggestion in suggestions:
        firsts.setdefault(suggestion.words, suggestion)
    unwanted = {spaced(""), *taken}
    return [
        suggestion
        for words, suggestion in firsts.items()
        if words not in unwanted and len(suggestion.text) <= _MAX_TEXT
    ]


def _own_words(concept: QueryConcept) -> list[str]:
    """The texts that the concept already searches in the fields of its suggestions."""
    covering = ("", "all", "tw", "tiab", concept.text_tag)
    return [
        spaced(f"{wording_of(term)}*" if is_truncated(term) else wording_of(term))
        for term in concept.terms
        if term.kind in covering and not term.option and wording_of(term)
    ]


def without_redundant(suggestions: Sequence[Suggestion], concept: QueryConcept) -> list[Suggestion]:
    """Drop suggestions that add nothing: `acute myocardial infarction` beside `myocardial infarction`."""
    own = _own_words(concept)

    def covers(one: Suggestion, other: Suggestion) -> bool:
        is_as_sure = one.is_safe or (one.kind == other.kind and one.belongs >= other.belongs)
        return one.words in other.words and one is not other and is_as_sure and one.kind != "heading"

    def is_covered(suggestion: Suggestion) -> bool:
        if suggestion.finds or suggestion.kind in ("narrower", "heading"):
            return False
        if suggestion.kind == "truncation":
            return any(covers(each, suggestion) for each in suggestions if each.kind == "truncation")
        is_own = not suggestion.adds and any(words in suggestion.words for words in own)
        return is_own or (not suggestion.headings and any(covers(each, suggestion) for each in suggestions))

    return [suggestion for suggestion in suggestions if not is_covered(suggestion)]


def shortlist(suggestions: Sequence[Suggestion]) -> list[Suggestion]:
    """The suggestions to show: sure terms that add hits, and then each kind in turn.

    Members and terms for seeds are all shown, and take no other's place.
    """
    exempt = [each for each in suggestions if each.kind == "member" or each.finds]
    seen: Counter[str] = Counter()
    turns = {}
    for each in sorted(suggestions, key=lambda each: 0 if each.kind == "related" else -each.adds):
        if each.kind not in ("member", "seed"):
            seen[each.kind] += 1
            is_sure = each.kind in ("heading", "truncation") or (each.is_safe and each.adds)
            turns[each] = not is_sure, not (each.belongs and each.adds), seen[each.kind]
    chosen = sorted(turns, key=turns.__getitem__)[:MAX_SUGGESTIONS]
    return sorted(dict.fromkeys([*chosen, *exempt]), key=lambda each: KINDS.index(each.shown_kind))


@dataclass(frozen=True)
class Choice:
    """Which suggestions to accept. If none is named, they are the variants and synonyms."""

    texts: Sequence[str] = ()
    kinds: Sequence[str] = ()
    is_sensitive: bool = False

    def __post_init__(self) -> None:
        if unknown := set(self.kinds).difference(KINDS, ["none"]):
            raise UsageError(f"{min(unknown)!r} is no kind of suggestion. Choose from {', '.join(KINDS)} or none.")

    def among(self, suggestions: Suggestions) -> Suggestions:
        known = {words: each.text for its in suggestions.values() for each in its for words in each.names}
        for text in self.texts:
            if spaced(text) not in known:
                near = [repr(known[words]) for words in get_close_matches(spaced(text[:200]), known)]
                advice = f"Did you mean {' or '.join(near)}?" if near else "Run `expand` without --accept to see them."
                raise UsageError(f"{text[:80]!r} is not one of this query's suggestions. {advice}")
        wanted = set(map(spaced, self.texts))
        kinds = set(self.kinds if self.texts or self.kinds or self.is_sensitive else ("variant", "synonym"))
        accepted = {}
        for concept, its in suggestions.items():
            preset = set(_sensitive_choice(its, concept) if self.is_sensitive else ())
            accepted[concept] = [
                each for each in its if {each.kind, each.shown_kind} & kinds or wanted & each.names or each in preset
            ]
        return accepted


def _sensitive_choice(suggestions: Sequence[Suggestion], concept: QueryConcept) -> list[Suggestion]:
    """The suggestions that belong to their concept, but for the narrower terms that another term already finds."""
    wanted = [each for each in suggestions if each.is_safe or each.belongs or each.finds]
    wider = [each.words for each in wanted if each.is_safe or each.kind == "truncation"] + _own_words(concept)
    return [
        each
        for each in wanted
        if each.kind not in ("narrower", "related") or each.finds or not any(words in each.words for words in wider)
    ]


def to_write(accepted: Sequence[Suggestion]) -> list[Suggestion]:
    """The accepted suggestions, without the words that an accepted truncation finds."""
    stems = [each.words for each in accepted if each.kind == "truncation"]
    return [
        each
        for each in accepted
        if each.headings or each.kind == "truncation" or not any(stem in each.words for stem in stems)
    ]
