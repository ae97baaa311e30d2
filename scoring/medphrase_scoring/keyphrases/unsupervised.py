"""Keyphrases without training: phrases that a citation stresses, that the library finds rare, and that stand whole."""

import re
import struct
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from medphrase_scoring.arrays import Array, Groups, Ids, chain, digest
from medphrase_scoring.keyphrases.edges import fit
from medphrase_scoring.phrases.candidates import Candidates
from medphrase_scoring.phrases.variants import variant_key

LookUp = Callable[[Ids], dict[str, Array]]
"""From sorted ids to the library's sums for each; zeros for a string that is too rare to be listed."""

Ranked = tuple[str, str, float]  # text, key, score

MAX_KEYPHRASES = 10
_SHORTLIST = 20
_BY_LENGTH = np.array([0, 0.5, 1, 1, 0.7, 0.35, 0.2])
_TITLE_WEIGHT = 2.5
_DEFINITION_WEIGHT = 2.5  # a phrase before `(ABC)`
_SHORT_FORM_WEIGHT = 0.35  # the `ABC`
_FRAGMENT_WEIGHT = 0.3
_UNLISTED_RARITY = 0.5
_HOPELESS = 0.02
_FILLER = 0.15  # as a share of the best merit
_HALF_SCORE = 0.5  # the merit that scores 0.5

_PLURAL = re.compile(r"(?<=[a-z]{2}[^sui])s\b")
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


@lru_cache(maxsize=1 << 17)
def _key_and_stem(word: str) -> tuple[str, str]:
    key = variant_key(word)
    return key, key[:-3] + "y" if key.endswith("ies") else _PLURAL.sub("", key)


@lru_cache(maxsize=1 << 17)
def _describe(word: str) -> bytes:
    stem, is_acronym = _key_and_stem(word)[1], sum(map(str.isupper, word)) > 1
    return struct.pack("<Qfff???", digest(stem.encode()), *fit(word), word == "(", word in "/^-–)]", is_acronym)


def rank(candidates: Candidates, look_up: LookUp, citations: int) -> list[list[Ranked]]:
    """Each document's keyphrases, best first, with scores from 0 to 1."""
    tokens = candidates.tokens
    rows, merit = _merits(candidates, look_up, citations)
    document = tokens.document[candidates.start[rows]]
    order = np.lexsort((rows, -merit, document))
    rows, merit, document = rows[order], merit[order], document[order]
    top = np.searchsorted(document, np.arange(tokens.documents))[document]
    kept = (np.arange(len(rows)) - top < _SHORTLIST) & (merit >= _FILLER * merit[top])

    start, end = candidates.start[rows[kept]], (candidates.start + candidates.length)[rows[kept]]
    score = np.maximum(np.round(merit / (merit + _HALF_SCORE), 4), 0.0001)[kept]
    columns = document[kept], start, end, tokens.start[start], tokens.end[end - 1], score
    keys, stems = (np.array(each, object)[tokens.word] for each in zip(*map(_key_and_stem, tokens.words), strict=True))
    chosen: list[list[Ranked]] = [[] for _ in range(tokens.documents)]
    taken: list[list[str]] = [[] for _ in range(tokens.documents)]
    for number, first, last, begin, finish, value in zip(*(each.tolist() for each in columns), strict=True):
        if len(chosen[number]) < MAX_KEYPHRASES:
            stem = f" {' '.join(stems[first:last])} "
            if not _repeats(stem, taken[number]):
                taken[number].append(stem)
                chosen[number].append((tokens.text[begin:finish], " ".join(keys[first:last]), value))
    return chosen


def _repeats(stem: str, better: list[str]) -> bool:
    """A part of a better phrase adds nothing, and nor does a longer form of a better phrase of several words."""
    return any(stem in other or (other in stem and other.count(" ") > 2) for other in better)


def _merits(candidates: Candidates, look_up: LookUp, citations: int) -> tuple[Array, Array]:
    """The row of the most readable occurrence of each phrase in each document, and the phrase's merit there."""
    tokens = candidates.tokens
    words = tokens.per_word(_describe, _WORD)
    shape = _shapes(candidates, words)
    rows = np.flatnonzero((shape > _HOPELESS) | tokens.in_title[candidates.start])
    start, end = candidates.start[rows], candidates.start[rows] + candidates.length[rows]

    stem_sums = np.append(np.uint64(0), np.cumsum(words["stem"]))
    phrases = Groups(chain(stem_sums[end] - stem_sums[start], tokens.document[start]))
    stress = phrases.sum(np.round(100 * _stress(candidates, words, start, end)).astype(np.int64)) / 100
    in_brackets = words["bracket"][start - 1] & words["acronym"][start] & (end == start + 1)
    best = rows[phrases.best_rows(candidates.in_plain_case[rows] * 2 + ~tokens.in_title[start])]

    document_start = np.searchsorted(tokens.document, np.arange(tokens.documents))
    first = start[phrases.first_rows()]
    earliness = 0.5 + 0.5 / (1 + (first - document_start[tokens.document[first]]) / 60)
    merit = stress**0.8 * earliness * shape[best] * _BY_LENGTH[candidates.length[best]]
    merit *= np.where(phrases.max(in_brackets), _SHORT_FORM_WEIGHT, 1)
    return best, merit * _in_library(candidates.id[best], look_up, citations)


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
    weight = np.where(sums["citations"] > 0, rarity * free_before**0.3 * free_after**0.5, _UNLISTED_RARITY * 0.57)
    return weight[strings.of_rows()]
