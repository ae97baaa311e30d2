"""Rescoring the best hits of BM25, by their keyphrases and by how close the query's words stand.

docs/guides/searching.md describes the features. `benchmarks/search_box.py fit` gives their weights.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from operator import mul
from typing import NamedTuple

from medphrase.citation import IndexedCitation
from medphrase.engines.stems import stems
from medphrase.query.compile.words import content_words
from medphrase.search.auto.words import short_forms
from medphrase_scoring.text.folding import search_words
from medphrase_scoring.text.stop_words import NAMES, STOP_WORDS

_PREFIX = 5  # letters that forms of a word share though their stems differ: `embryonal`, `embryonic`
_MAX_CHARACTERS = 5000  # of an abstract
_WEIGHT_DECAY = 4  # how fast a hit's weight in the feedback falls with its score
_SENTENCE_END = re.compile(r"[.?!] |\n")
_STOP_WORDS = STOP_WORDS - {name.lower() for name in NAMES}


class Features(NamedTuple):
    """Each is a weighted sum of the IDF of the query's words, as BM25 is."""

    key_terms: float  # words that it has, each by how often the best hits have that word in a keyphrase
    passage: float  # words in its best two sentences in a row
    phrases: float  # neighbours that form a phrase, and stand side by side in it
    keyphrases: float  # words of its keyphrases that the query has whole, by their scores
    related_forms: float  # words that it has only in another form
    feedback: float  # its other keyphrases that the other best hits share


WEIGHTS = Features(key_terms=2.85, passage=0.65, phrases=0.15, keyphrases=0.39, related_forms=0.57, feedback=0.5)


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    return "" if word in _STOP_WORDS else stems([word])[0]


def _stems(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(_stem, search_words(text))))


_phrase_stems = lru_cache(maxsize=1 << 15)(_stems)


class _Analysed:
    """A hit as stems."""

    def __init__(self, citation: IndexedCitation, asked_short_forms: Sequence[str]) -> None:
        texts = [citation.title, *_SENTENCE_END.split(citation.abstract[:_MAX_CHARACTERS]), *citation.keywords]
        self.sentences = list(map(_stems, texts))
        written = " ".join(texts) if asked_short_forms else ""
        lookalikes = {_stem(each.lower()) for each in asked_short_forms if each.removesuffix("s") not in written}
        self.stems = set(chain(*self.sentences)) - lookalikes  # a cat is no `CAT`
        self.keyphrases = [
            (_phrase_stems(text), each.score)
            for each in citation.keyphrases
            for text in (each.text, each.long_form)
            if text
        ]
        self.key_scores = _best_scores(self.keyphrases)


def _best_scores(keyphrases: Iterable[tuple[tuple[str, ...], float]]) -> dict[str, float]:
    """Each stem's highest score."""
    return {stem: score for phrase, score in sorted(keyphrases, key=lambda each: each[1]) for stem in phrase}


def features(
    text: str, idf_of_words: Mapping[str, float], hits: Sequence[tuple[float, IndexedCitation]]
) -> list[Features]:
    idf = {stem: weight for word, weight in idf_of_words.items() if (stem := _stem(word))}
    asked, capitals = set(idf), short_forms(text) if not text.isupper() or len(text.split()) == 1 else []
    analysed = [_Analysed(citation, capitals) for _, citation in hits]
    importance = {
        stem: sum(each.key_scores.get(stem, 0) for each in analysed)
        / (1 + sum(stem in each.stems for each in analysed))
        for stem in asked
    }
    in_keyphrases = {pair for each in analysed for phrase, _ in each.keyphrases for pair in pairwise(phrase)}
    neighbours = pairwise(filter(None, map(_stem, content_words(text))))
    pairs = {pair for pair in neighbours if pair in in_keyphrases and asked.issuperset(pair)}
    hit_weights = [math.exp(_WEIGHT_DECAY * (score / (hits[0][0] or 1) - 1)) for score, _ in hits]
    shared: defaultdict[str, float] = defaultdict(float)
    for hit_weight, each in zip(hit_weights, analysed, strict=True):
        for stem, score in each.key_scores.items():
            shared[stem] += hit_weight * score

    def total(found: Iterable[str]) -> float:
        return math.fsum(idf[stem] for stem in found)

    # Engines' BM25 differ by a constant factor, so the features take their unit from the scores.
    unit = math.fsum(score for score, _ in hits) / (math.fsum(total(asked & each.stems) for each in analysed) or 1)

    def of(hit: _Analysed, hit_weight: float) -> Features:
        found = asked & hit.stems
        in_sentences = [found.intersection(each) for each in hit.sentences]
        close = (
            pairs.intersection(pairwise(each)) for each, has in zip(hit.sentences, in_sentences, strict=True) if has
        )
        whole = _best_scores(each for each in hit.keyphrases if found.issuperset(each[0]))
        missing = [stem for stem in asked - found if len(stem) >= _PREFIX]
        prefixes = {stem[:_PREFIX] for stem in hit.stems} if missing else ()
        others = (
            score * (shared[stem] - hit_weight * score) for stem, score in hit.key_scores.items() if stem not in asked
        )
        return Features(
            key_terms=math.fsum(idf[stem] * importance[stem] for stem in found),
            passage=max(total(one | other) for one, other in pairwise(in_sentences)),
            phrases=math.fsum(min(idf[first], idf[second]) for first, second in set().union(*close)),
            keyphrases=math.fsum(idf[stem] * score for stem, score in whole.items()),
            related_forms=total(stem for stem in missing if stem[:_PREFIX] in prefixes),
            feedback=total(asked) * math.fsum(others) / sum(hit_weights),
        )

    return [Features(*(unit * value for value in each)) for each in map(of, analysed, hit_weights)]


def bonuses(text: str, idf: Mapping[str, float], hits: Sequence[tuple[float, IndexedCitation]]) -> list[float]:
    """What to add to each hit's score. No bonus is negative, so these hits stay ahead of the rest."""
    return [math.fsum(map(mul, WEIGHTS, each)) for each in features(text, idf, hits)]
