"""Gathering each concept's suggestions from all sources, and counting what each adds."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from medphrase.citation import IndexedCitation
from medphrase.engines.clauses import AllOf, Clause
from medphrase.query.ast import Node
from medphrase.search.expansion.concepts import EVERYTHING, Additions, QueryConcept, expanded, is_truncated
from medphrase.search.expansion.counts import HitCounter, in_text
from medphrase.search.expansion.evidence import ConceptEvidence
from medphrase.search.expansion.senses import Mapper, Sense
from medphrase.search.expansion.sources.hits import abbreviations, related_terms
from medphrase.search.expansion.sources.members import MAX_DRUGS, members
from medphrase.search.expansion.sources.seeds import cover
from medphrase.search.expansion.sources.truncation import truncation
from medphrase.search.expansion.sources.vocabulary import listed_terms
from medphrase.search.expansion.suggestions import (
    KINDS,
    Suggestion,
    Suggestions,
    distinct,
    shortlist,
    spaced,
    without_redundant,
)
from medphrase_scoring.phrases.variants import forms
from medphrase_scoring.text.folding import search_words
from medphrase_scoring.text.spelling import singular

_HITS = 50
_MAX_TERMS, _MAX_MAPPED = 40, 8  # of an OR group: those that get suggestions, and those that may be inexact
_MAX_CLASSES = 3
_MAX_TRUNCATED = 5


class Suggester:
    """Makes the suggestions for one numbered tree. Only the hits of `source` lend their phrases."""

    def __init__(self, counter: HitCounter, mapper: Mapper, tree: Node, source: Clause) -> None:
        self._counter, self._mapper, self._tree, self._source = counter, mapper, tree, source
        self.warnings: list[str] = []
        self.uncovered: dict[QueryConcept, list[str]] = {}  # the seeds that no term of a concept finds
        self.shut_out: list[str] = []  # the seeds that no wider concept could find

    def suggest(self, concepts: Sequence[QueryConcept], seeds: Sequence[IndexedCitation]) -> Suggestions:
        """No text is offered twice, so that accepting one means one thing."""
        counter, tree, pmids = self._counter, self._tree, [seed.pmid for seed in seeds]
        senses = {concept: self._senses(concept) for concept in concepts}
        listed = {concept: listed_terms(counter, concept, senses[concept]) for concept in concepts}
        reserved = {
            concept: {*map(spaced, concept.wordings), *(each.words for each in listed[concept] if each.is_safe)}
            for concept in concepts
        }

        seeds_in = cache(lambda clause: counter.matched(clause, pmids))

        def matched(additions: Additions) -> set[str]:
            return seeds_in(counter.clause(expanded(tree, additions))) if pmids else set()

        # Each concept in turn must let the seeds through, given the terms for earlier ones, and if later ones did too.
        opened = {place: nodes for each in concepts for place, nodes in each.expanded_by([EVERYTHING]).items()}
        reachable = matched(opened)
        self.shut_out = [pmid for pmid in pmids if pmid not in reachable]
        suggestions: Suggestions = {}
        added: Additions = {}
        for concept in concepts:
            others = {words for other in concepts if other != concept for words in reserved[other]} - reserved[concept]
            taken = others | {suggestion.words for its in suggestions.values() for suggestion in its}
            evidence = ConceptEvidence(counter, concept, senses[concept])
            known = self._collect(concept, senses[concept], evidence, listed[concept], taken)
            reach = counter.within_reach(tree, concept, {})
            failing_pmids = matched(opened) - matched(opened | concept.expanded_by([]))
            # Of searches that OR joins, any will do. So the seeds that lack only this concept are tried here too.
            failing_pmids |= matched(added | concept.expanded_by([EVERYTHING])) - matched(added)
            chosen = []
            if failing := [seed for seed in seeds if seed.pmid in failing_pmids]:
                chosen = cover(counter, concept, evidence, reach=reach, failing=failing, known=known, taken=taken)
                found = {pmid for each in chosen for pmid in each.finds}
                self.uncovered[concept] = [seed.pmid for seed in failing if seed.pmid not in found]
            added |= concept.expanded_by([suggestion.node(concept) for suggestion in chosen])
            opened |= added
            offered = {each.words: each for each in (*known, *chosen)}
            suggestions[concept] = self._best(concept, reach, list(offered.values()))
        return suggestions

    def _senses(self, concept: QueryConcept) -> list[Sense]:
        terms = concept.terms[:_MAX_TERMS]
        return [*map(self._mapper.sense, terms[:_MAX_MAPPED]), *map(self._mapper.listed_sense, terms[_MAX_MAPPED:])]

    def _collect(
        self,
        concept: QueryConcept,
        senses: Sequence[Sense],
        evidence: ConceptEvidence,
        listed: list[Suggestion],
        taken: set[str],
    ) -> list[Suggestion]:
        counter = self._counter
        rank_by = dict.fromkeys([word for text in concept.wordings for word in search_words(text)][:32], 1.0)
        lending = counter.fitted(AllOf((counter.clause(concept.node), self._source)))
        hits = [citation for _, citation in counter.engine.search(lending, rank_by, 0, _HITS).hits]
        defined = abbreviations(hits, concept.wordings, [each.text for each in listed if each.is_safe or each.belongs])
        drugs = self._members(concept, senses)
        safe = sorted((each for each in listed if each.is_safe), key=lambda each: KINDS.index(each.kind))
        rest = sorted([*listed, *defined], key=lambda each: KINDS.index(each.kind))
        first = evidence.judged(distinct([*safe, *drugs, *rest], taken))
        first += distinct(self._truncations(senses, evidence, first), taken)
        related = related_terms(evidence, concept, hits, taken | {each.words for each in first})
        sure = {forms(each.text)[1] for each in first if each.belongs}  # `Alzheimer's disease` for Alzheimer Disease
        return first + [replace(each, belongs=forms(each.text)[1] in sure) for each in related]

    def _members(self, concept: QueryConcept, senses: Sequence[Sense]) -> list[Suggestion]:
        found: list[Suggestion] = []
        classes = 0
        firsts = {(sense.entries, sense.modifier, sense.entries or sense.wording): sense for sense in senses[::-1]}
        for sense in reversed(firsts.values()):
            drugs, left_out = members(self._counter, concept, sense, senses.index(sense))
            found += drugs
            if drugs and sense.modifier:
                self.warnings.append(
                    f"MeSH does not say which drugs are `{sense.wording}`. The whole class is offered, and those that "
                    "this library's authors call so come first. Check the others."
                )
            if left_out:
                self.warnings.append(
                    f"`{sense.wording}` has {left_out:,} more drugs than the {MAX_DRUGS} that are offered. "
                    "Name a narrower class to see them."
                )
            classes += bool(drugs)
            if classes == _MAX_CLASSES:
                break
        return found

    def _truncations(
        self, senses: Sequence[Sense], evidence: ConceptEvidence, known: Sequence[Suggestion]
    ) -> list[Suggestion]:
        """The truncations of the concept's own terms, and of its sure terms that the library writes most."""
        sure = [
            each
            for each in known
            if each.is_safe
            or (each.belongs and (each.kind == "related" or (each.kind == "narrower" and " " not in each.text)))
        ]
        uses = dict(zip(sure, self._counter.totals([in_text(each.text) for each in sure]), strict=True))
        texts = [(sense.wording, source) for source, sense in enumerate(senses) if not is_truncated(sense.term)]
        texts += [(each.text, each.source) for each in sorted(sure, key=lambda each: -uses[each]) if uses[each]]
        covered = [spaced(f"{sense.wording}*") for sense in senses if is_truncated(sense.term) and sense.wording]
        found, tried = [], set()
        for text, source in texts:
            spelling = tuple(map(singular, search_words(text)))
            if spelling in tried or any(stem in spaced(text) for stem in covered):
                continue
            tried.add(spelling)
            if suggestion := truncation(self._counter, text, evidence.about, source):
                found.append(suggestion)
                covered.append(suggestion.words)
            if len(tried) == _MAX_TRUNCATED:
                break
        return found

    def _best(self, concept: QueryConcept, reach: Clause, suggestions: list[Suggestion]) -> list[Suggestion]:
        counter = self._counter

        def counted(suggestions: list[Suggestion], clauses: list[Clause]) -> list[Suggestion]:
            pairs = zip(suggestions, counter.gains(reach, clauses), strict=True)
            return [replace(each, adds=gain.hits, examples=gain.sample) for each, gain in pairs]

        rough = counted(suggestions, [each.rough_clause(counter, concept) for each in suggestions])
        useful = [each for each in rough if each.adds or each.belongs or each.shown_kind != "related"]
        short = shortlist(without_redundant(useful, concept))
        headed = [each for each in short if each.headings and each.kind != "heading"]
        headed = [each for each in headed if each.kind != "member" or each.adds]
        exact = dict(zip(headed, counted(headed, [counter.clause(each.node(concept)) for each in headed]), strict=True))
        return [exact.get(each, each) for each in short]
