"""Making theme vectors: each citation's most important words, the MeSH terms in its text, and its keyphrases."""

from collections.abc import Sequence
from itertools import pairwise
from operator import attrgetter
from typing import Any

import numpy as np

from medphrase_scoring.arrays import Array, Groups, best_first, chain, spans
from medphrase_scoring.keyphrases.batch import AnalyzedBatch
from medphrase_scoring.keyphrases.features.glossary import find_terms
from medphrase_scoring.keyphrases.models import shipped_model
from medphrase_scoring.keyphrases.ranking import Ranked
from medphrase_scoring.themes.vectors import ENTRY, KEYPHRASE, STEPS, SUBJECT, WORD, key_id

_MOST_WORDS, _MOST_SUBJECTS = 32, 24
_LONGEST_TERM = 5
# Added to a token's weight of 1. The second is multiplied by the keyphrase's score.
_IN_TITLE, _IN_KEYPHRASE = 4, 10
_KEYPHRASENESS_POWER = 0.35  # a word counts for more if authors often have it in their keywords
_KEYPHRASE_SCALE = 6

Entries = tuple[Array, Array, Array]  # text, id, weight


def vectorize(batch: AnalyzedBatch, ranked: Sequence[Ranked], keyed: Sequence[Sequence[dict[str, Any]]]) -> list[bytes]:
    """The entries of each text's theme vector."""
    token_weights = _token_weights(batch, ranked)
    kinds = {
        WORD: _words(batch, token_weights),
        SUBJECT: _subjects(batch, token_weights),
        KEYPHRASE: _keyphrases(keyed),
    }
    text, ids, weights = (np.concatenate(each) for each in zip(*kinds.values(), strict=True))
    entries = np.empty(len(text), ENTRY)
    entries["id"] = ids * 4 + np.repeat(list(kinds), [len(each[0]) for each in kinds.values()])
    entries["weight"] = np.clip(np.round(weights * STEPS), 1, 255)
    order = np.argsort(text, kind="stable")
    bounds, packed = np.searchsorted(text[order], np.arange(len(ranked) + 1)) * ENTRY.itemsize, entries[order].tobytes()
    return [packed[start:end] for start, end in pairwise(bounds.tolist())]


def _token_weights(batch: AnalyzedBatch, ranked: Sequence[Ranked]) -> Array:
    """Each token's weight, in hundredths so that sums are exact."""
    tokens, found = batch.tokens, [each for chosen, _ in ranked for each in chosen]
    offsets = np.repeat(batch.offsets, [len(chosen) for chosen, _ in ranked])
    start, end, score = (np.fromiter(map(attrgetter(name), found), float) for name in ("start", "end", "score"))
    start, end = (np.searchsorted(tokens.start, offsets + each.astype(np.intp)) for each in (start, end))
    score = np.round(100 * score)
    chosen = np.bincount(spans(start, end - start), np.repeat(score, end - start), len(tokens.word)).astype(np.int64)
    token_weights: Array = 100 + 100 * _IN_TITLE * tokens.in_title + _IN_KEYPHRASE * chosen
    return token_weights


def _words(batch: AnalyzedBatch, token_weights: Array) -> Entries:
    numbers, tokens = batch.same_words
    sums = np.bincount(numbers, token_weights[tokens] * (batch.shapes["letters"][tokens] > 1))
    one_of = np.empty(len(sums), np.intp)
    one_of[numbers] = tokens
    tokens, weights = one_of.compress(sums), np.log1p(sums.compress(sums) / 100)
    text, stems = batch.tokens.document[tokens], batch.stems.word[tokens]
    seen, chosen = shipped_model().keyword_prior("word", stems)
    weights *= ((chosen + 0.6) / (seen + 3)) ** _KEYPHRASENESS_POWER
    best = best_first(text, _MOST_WORDS, (weights * 1000).astype(np.int16))
    return text[best], (chain(stems[best], stems[best]) >> np.uint64(34)).astype(np.int64), weights[best]


def _subjects(batch: AnalyzedBatch, token_weights: Array) -> Entries:
    """Of terms within terms, the longest counts."""
    start = growing = np.flatnonzero(batch.roles.is_content)
    records, ends = np.zeros((2, len(token_weights)), np.int32)
    has_stem = batch.stems.word != 0
    for length in range(1, _LONGEST_TERM + 1):
        growing = growing.compress(has_stem.take(growing + (length - 1)))
        found = find_terms(batch.stems.of_spans(growing, growing + length), "record")[0]
        terms = np.flatnonzero(found)
        records[growing[terms]], ends[growing[terms]] = found[terms], growing[terms] + length
    start = start[ends[start] > np.maximum.accumulate(ends)[start - 1]]
    mean_weight = batch.total(token_weights, start, ends[start]) // (ends[start] - start)
    same = Groups(batch.in_text(records[start].astype(np.uint64), batch.tokens.document[start]))
    first, weights = start[same.first_rows()], np.log1p(same.sum(mean_weight) / 100)
    best = best_first(batch.tokens.document[first], _MOST_SUBJECTS, weights)
    return batch.tokens.document[first[best]], records[first[best]], weights[best]


def _keyphrases(keyed: Sequence[Sequence[dict[str, Any]]]) -> Entries:
    found = [each for chosen in keyed for each in chosen]
    text = np.repeat(np.arange(len(keyed)), list(map(len, keyed)))
    ids = np.array([key_id(each["key"]) for each in found], np.int64)
    return text, ids, np.array([each["score"] for each in found]) * _KEYPHRASE_SCALE
