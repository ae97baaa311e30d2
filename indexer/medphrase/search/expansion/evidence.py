"""Whether a term belongs to a concept, by its place in the vocabulary and by the citations that it shares with it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from medphrase.engines.clauses import AnyOf, Clause, Values
from medphrase.query.ast import quoted
from medphrase.query.compile.headings import Entry
from medphrase.search.expansion.concepts import QueryConcept, is_heading
from medphrase.search.expansion.counts import HitCounter, Overlap, in_text
from medphrase.search.expansion.senses import Sense, heading_names, is_class, is_whole_heading, mention_clause
from medphrase.search.expansion.suggestions import Suggestion
from medphrase_scoring.phrases.variants import forms
from medphrase_scoring.text.folding import search_words
from medphrase_scoring.text.spelling import can_be_head

# The share of a term's citations that must have the concept. Chosen on concepts from outside the benchmark's reviews.
_KIND, _NARROWER, _UNPLACED, _NEIGHBOUR, _ABBREVIATION = 0.05, 0.2, 0.5, 0.6, 0.6
_NEVER = 2.0  # a share that no term has
_BRANDS = 3  # of a drug, that are accepted though no citation has them
_MIN_BOTH, _MANY = 2, 5  # citations
_MAX_NAMES = 1000  # of an exploded heading. More are slow to count within, and so broad a subject has common words
_KINDS_BELOW = ("B", "C", "E", "F03")  # in other branches, a narrower heading is often a part or an aspect
_MIN_LIFT = 2  # how many times chance that share must be
_ROOT = 7  # letters: `postmenopausal` has this much of `menopause`
_MIN_DEPTH = 3  # of a parent whose children are alike


class ConceptEvidence:
    """What the vocabulary and the library say about one concept."""

    def __init__(self, counter: HitCounter, concept: QueryConcept, senses: Sequence[Sense]) -> None:
        self._counter, self._concept, self._senses = counter, concept, senses
        self._entries = [each for sense in senses for each in sense.entries]
        self._named = mention_clause(counter, senses)
        whole = [
            sense
            for sense in senses
            if not sense.modifier and all(is_whole_heading(counter, each) for each in sense.entries)
        ]
        self._trees = {tree for sense in whole for each in sense.entries for tree in each.trees if tree}
        exploded = [counter.clause(quoted(name, "mh")) for sense in whole for name in heading_names(counter, sense)]
        actions = [each.name for sense in whole for each in sense.entries if each.may_be_action]
        exploded += [counter.clause(quoted(name, "pa")) for name in actions if counter.headings.has_actions]
        own = [counter.clause(term) for term in concept.terms if not term.is_bare and not is_heading(term)]
        small = [each for each in exploded if isinstance(each, Values) and len(each.values) <= _MAX_NAMES]
        self.about: Clause = counter.fitted(AnyOf((self._named, *own, *small)))

    def judged(self, suggestions: Sequence[Suggestion]) -> list[Suggestion]:
        """Mark the vocabulary's and the authors' doubtful terms that the library bears out."""
        counter, verdicts = self._counter, {}
        brands = _BRANDS if any(each.actions for each in self._entries) else 0
        entries = counter.headings.entries([each.headings[0].text for each in suggestions if each.kind == "narrower"])
        for kind, clause in (("narrower", self._named), ("related", self.about), ("abbreviation", self.about)):
            its = [each for each in suggestions if each.kind == kind and not each.belongs]
            for each, overlap in zip(its, counter.overlaps(clause, [in_text(one.text) for one in its]), strict=True):
                if kind == "abbreviation":
                    verdicts[each] = len(each.words.strip()) > 2 and overlap.share >= _ABBREVIATION
                elif kind == "narrower":
                    verdicts[each] = any(self._is_kind(one, overlap) for one in entries[each.headings[0].text])
                elif brands and not overlap.alone and each.text.isalpha():
                    verdicts[each], brands = True, brands - 1
                else:
                    verdicts[each] = overlap.share >= _UNPLACED and can_be_head(each.words.split()[-1])
        return [replace(each, belongs=True) if verdicts.get(each) else each for each in suggestions]

    def _is_kind(self, entry: Entry, overlap: Overlap) -> bool:
        """Whether a narrower heading is a kind of the concept. A complication is also filed in several other places."""
        below = [tree for tree in entry.trees if tree.startswith(tuple(self._trees))]
        if not any(tree.startswith(_KINDS_BELOW) for tree in below):
            return bool(overlap.both) and self._has_root(entry.name)
        if 2 * len(below) >= len(entry.trees):
            return overlap.both >= _MIN_BOTH and overlap.share >= _KIND
        return overlap.both >= _MANY and overlap.share >= _NARROWER

    def _has_root(self, text: str) -> bool:
        """Whether a text is one word that is made from one of the concept's names."""
        return len(words := search_words(text)) == 1 and any(root in forms(words[0])[1] for root in self._roots)

    def unambiguous(self, short_forms: Sequence[Suggestion]) -> list[Suggestion]:
        """The short forms that stand for the concept often enough to be worth it for a seed."""
        overlaps = self._counter.overlaps(self.about, [in_text(each.text) for each in short_forms])
        return [each for each, overlap in zip(short_forms, overlaps, strict=True) if overlap.share >= _NARROWER]

    def supported(self, suggestions: Sequence[Suggestion]) -> dict[Suggestion, Overlap]:
        """Of terms that only stand in some citations, those that seem to be a name or a kind of the concept."""
        counter = self._counter
        entries = counter.headings.entries([each.text for each in suggestions])
        least = {each: self._least_share(each.text, entries[each.text]) for each in suggestions}
        possible = [each for each in suggestions if least[each] < _NEVER]
        overlaps = counter.overlaps(self.about, [each.rough_clause(counter, self._concept) for each in possible])
        fewest = _MANY if counter.publication.concepts and not self._entries else _MIN_BOTH
        return {
            each: overlap
            for each, overlap in zip(possible, overlaps, strict=True)
            if not least[each] or (overlap.both >= fewest and overlap.share >= max(least[each], self._by_chance))
        }

    @cached_property
    def _by_chance(self) -> float:
        return min(_MIN_LIFT * self._counter.total(self.about) / max(self._counter.publication.citations, 1), 0.9)

    @cached_property
    def _roots(self) -> set[str]:
        """The starts of the concept's one-word names."""
        names = [text for sense in self._senses if not sense.modifier for text in (sense.wording, *sense.synonyms)]
        words = [forms(name)[1] for name in names]
        return {word[: max(_ROOT, len(word) - 3)] for word in words if " " not in word and len(word) >= _ROOT - 1}

    def _least_share(self, text: str, entries: Sequence[Entry]) -> float:
        """The share of its citations that a term needs, by its place in the vocabulary."""
        trees = {tree for each in entries for tree in each.trees}
        if below := [tree for tree in trees for own in self._trees if tree.startswith(f"{own}.")]:
            return 0 if any(tree.startswith((*_KINDS_BELOW, "D")) for tree in below) else _NARROWER
        if not trees and self._has_root(text):
            return _NARROWER
        if not any(tree for each in self._entries for tree in each.trees):
            return _UNPLACED  # there is nothing to compare its place with
        if any(map(is_class, self._entries)):
            is_drug = any(tree.startswith("D") for tree in trees) or any(each.actions for each in entries)
            has_action = any(each.actions for each in entries)  # MeSH then knows it, and not as a member
            return _UNPLACED if is_drug and not has_action and not any(map(is_class, entries)) else _NEVER
        parents = {tree.rpartition(".")[0] for tree in self._trees if tree.count(".") >= _MIN_DEPTH - 1}
        if any(tree.startswith("D") for tree in self._trees):  # a drug's neighbours are other drugs
            return _NEVER
        if trees & parents:  # Peptic Ulcer, for a stomach ulcer
            return _NARROWER
        return _NEIGHBOUR if any(tree.rpartition(".")[0] in parents for tree in trees) else _NEVER
