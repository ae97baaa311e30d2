"""Keyphrases without training: phrases that a citation stresses, that the library finds rare, and that stand whole."""

import struct
from collections.abc import Callable
from functools import lru_cache
from itertools import combinations, pairwise

import numpy as np

from medphrase_scoring.arrays import Array, Groups, Ids, chain, places_of
from medphrase_scoring.keyphrases.edges import fit
from medphrase_scoring.phrases.candidates import MAX_WORDS, Candidates
from medphrase_scoring.phrases.variants import forms

LookUp = Callable[[Ids], dict[str, Array]]
"""From sorted ids to the library's sums for each; zeros for a string that is too rare to be listed."""

Ranked = tuple[str, float]  # text, score
_Identify = Callable[[Array, Array], Ids]  # from spans of tokens to ids that a document's near-duplicates share

MAX_KEYPHRASES = 10
_SHORTLIST = 20
_BY_LENGTH = np.array([0, 0.7, 1, 1, 0.7, 0.35, 0.2])
_TITLE_WEIGHT = 2.0
_DEFINITION_WEIGHT = 2.5  # a phrase before `(ABC)`
_SHORT_FORM_WEIGHT = 0.35  # the `ABC`
_FRAGMENT_WEIGHT = 0.45
_UNLISTED = 0.36  # a phrase that hardly any other citation has
_IN_PASSING = 0.6  # a phrase that occurs once, outside the title
_STRESS_POWER = 0.9
_PART_OF_BETTER = 0.4  # a part of a better phrase needs this share of its merit
_HOPELESS = 0.02
_FILLER = 0.1  # as a share of the best merit
_HALF_SCORE = 0.5  # the merit that scores 0.5

_WORD = np.dtype(
    [
        ("stem", "<u8"),
        ("opens", "<f4"),
        ("inside", "<f4"),
        ("closes", "<f4"),
        ("bracket", "?"),
        ("glue", "?"),
        ("acronym", "?"),
    ]
)


@lru_cache(maxsize=1 << 18)
def _describe(word: str) -> bytes:
    # Stems add up, so that `T-cells` and `T cell` come to the same.
    stem = sum(map(hash, forms(word)[1].split())) % 2**64
    is_acronym = not word[1:].islower() and sum(map(str.isupper, word)) > 1
    return struct.pack("<Qfff???", stem, *fit(word), word == "(", word in "/^-–)]", is_acronym)


def rank(candidates: Candidates, look_up: LookUp, citations: int) -> list[list[Ranked]]:
    """Each document's keyphrases, best first, with scores from 0 to 1."""
    tokens = candidates.tokens
    words = tokens.per_word(_describe, _WORD)
    stem_sums = np.append(np.uint64(0), np.cumsum(words["stem"]))

    def identify(start: Array, end: Array) -> Ids:
        return chain(stem_sums[end] - stem_sums[start], tokens.document[start])

    rows, merit = _merits(candidates, words, identify)
    has_a_chance = _near_the_best(tokens.document[candidates.start[rows]], merit, _FILLER / 3)
    rows, merit = rows[has_a_chance], merit[has_a_chance]
    merit *= _in_library(candidates.id[rows], look_up, citations)
    start, end = candidates.start[rows], candidates.start[rows] + candidates.length[rows]
    document = tokens.document[start]

    best = _shortlist(document, merit, rows)
    best = best[~_repeats(start[best], end[best], merit[best], identify)]
    best = best[_places(document[best]) < MAX_KEYPHRASES]
    scores = np.maximum(np.round(merit[best] / (merit[best] + _HALF_SCORE), 4), 0.0001)
    spans = zip(tokens.start[start[best]].tolist(), tokens.end[end[best] - 1].tolist(), strict=True)
    texts = [tokens.text[begin:finish] for begin, finish in spans]
    chosen = list(zip(texts, scores.tolist(), strict=True))
    bounds = np.searchsorted(document[best], np.arange(tokens.documents + 1)).tolist()
    return [chosen[first:last] for first, last in pairwise(bounds)]


def _places(document: Array) -> Array:
    """Each row's place among those of its document."""
    places: Array = np.arange(len(document)) - np.searchsorted(document, document)
    return places


def _near_the_best(document: Array, merit: Array, share: float) -> Array:
    highest = np.zeros(document.max(initial=0) + 1)
    np.maximum.at(highest, document, merit)
    return np.flatnonzero(merit >= share * highest[document])


def _shortlist(document: Array, merit: Array, tie_breaker: Array) -> Array:
    """Each document's best rows, in order."""
    good = _near_the_best(document, merit, _FILLER)
    ordered = good[np.lexsort((tie_breaker[good], -merit[good], document[good]))]
    shortlist: Array = ordered[_places(document[ordered]) < _SHORTLIST]
    return shortlist


def _repeats(start: Array, end: Array, merit: Array, identify: _Identify) -> Array:
    """Of phrases in order of merit: longer forms of a better phrase of several words, and parts of a better phrase."""
    phrases = Groups(identify(start, end))
    row_of = phrases.first_rows()
    wholes, parts = [], []
    for begin, finish in combinations(range(MAX_WORDS + 1), 2):
        whole = np.flatnonzero(end - start >= max(finish, finish - begin + 1))
        found, places = places_of(identify(start[whole] + begin, start[whole] + finish), phrases.keys)
        wholes.append(whole[found])
        parts.append(row_of[places])
    whole, part = np.concatenate(wholes), np.concatenate(parts)
    repeats = np.zeros(len(start), bool)
    is_multiword = end[part] - start[part] > 1
    repeats[part[(whole < part) & (is_multiword | (merit[part] < _PART_OF_BETTER * merit[whole]))]] = True
    repeats[whole[(part < whole) & is_multiword & ~repeats[part]]] = True
    return repeats


def _merits(candidates: Candidates, words: dict[str, Array], identify: _Identify) -> tuple[Array, Array]:
    """The row of the most readable occurrence of each phrase in each document, and the phrase's merit there."""
    tokens = candidates.tokens
    shape = _shapes(candidates, words)
    rows = np.flatnonzero((shape > _HOPELESS) | (shape > 0) & tokens.in_title[candidates.start])
    start, end = candidates.start[rows], candidates.start[rows] + candidates.length[rows]

    phrases = Groups(identify(start, end))
    stress = phrases.sum(np.round(100 * _stress(candidates, words, start, end)).astype(np.int64)) / 100
    in_brackets = words["bracket"][start - 1] & words["acronym"][start] & (end == start + 1)
    best = rows[phrases.best_rows(candidates.roles.in_plain_case[start] * 2 + ~tokens.in_title[start])]

    document_start = np.searchsorted(tokens.document[1:], np.arange(tokens.documents)) + 1
    first = start[phrases.first_rows()]
    earliness = 0.5 + 0.5 / (1 + (first - document_start[tokens.document[first]]) / 60)
    merit = (
        stress**_STRESS_POWER
        * np.where(stress > 1, 1, _IN_PASSING)
        * earliness
        * shape[best]
        * _BY_LENGTH[candidates.length[best]]
    )
    return best, merit * np.where(phrases.max(in_brackets), _SHORT_FORM_WEIGHT, 1)


def _shapes(candidates: Candidates, words: dict[str, Array]) -> Array:
    """How much each occurrence looks like a noun phrase."""
    start, length = candidates.start, candidates.length
    shape: Array = words["opens"][start].astype(float) * words["closes"][start + length - 1]
    for offset in range(1, int(length.max(initial=0)) - 1):
        longer = slice(np.searchsorted(length, offset + 2), None)
        shape[longer] *= words["inside"][start[longer] + offset]
    is_letter = (length == 1) & (candidates.tokens.end[start] - candidates.tokens.start[start] == 1)
    shape[is_letter] *= _HOPELESS
    return shape


def _stress(candidates: Candidates, words: dict[str, Array], start: Array, end: Array) -> Array:
    """What each occurrence counts for: more in the title or a definition, less inside a longer noun phrase."""
    tokens = candidates.tokens
    is_glued = words["glue"][start - 1] & (tokens.end[start - 1] == tokens.start[start])  # the `c mice` of BALB/c
    cut_before = (words["opens"][start - 1] > 0.5) | is_glued
    cut_after = words["closes"][end] > 0.5
    is_defined = words["bracket"][end] & words["acronym"].take(end + 1, mode="clip") & (end > start + 1)
    stress: Array = (
        np.where(cut_before, _FRAGMENT_WEIGHT, 1)
        * np.where(cut_after, _FRAGMENT_WEIGHT, 1)
        * np.where(is_defined, _DEFINITION_WEIGHT, 1)
        * np.where(tokens.in_title[start], _TITLE_WEIGHT, 1)
    )
    return stress


def _in_library(ids: Ids, look_up: LookUp, citations: int) -> Array:
    """Rarity, times how often the string stands free at each end. All are rates, so that size matters little."""
    strings = Groups(ids)
    sums = look_up(strings.keys)
    size = citations + 20
    rarity = np.log(size / np.clip(sums["citations"], max(size / 2000, 1), size - 1)) / np.log(min(size, 2000))
    free_before, free_after = (
        (sums["occurrences"] - sums[name] + 1) / (sums["occurrences"] + 2) for name in ("f4", "f5")
    )
    weight = np.where(sums["citations"] > 0, rarity * free_before**0.3 * free_after**0.5, _UNLISTED)
    return weight[strings.of_rows()]
