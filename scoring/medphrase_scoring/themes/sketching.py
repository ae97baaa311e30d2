"""Making sketches: each citation's telling words, the MeSH terms in its text, and its keyphrases."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from medphrase_scoring.arrays import Array, Groups, best_first, chain, spans
from medphrase_scoring.keyphrases.glossary import term_records
from medphrase_scoring.keyphrases.models import shipped_model
from medphrase_scoring.keyphrases.ranking import Ranked
from medphrase_scoring.keyphrases.reading import Reading
from medphrase_scoring.themes.sketches import ENTRY, KEYPHRASE, STEPS, SUBJECT, WORD, key_id

_MOST_WORDS, _MOST_SUBJECTS = 32, 24
_LONGEST_TERM = 5
# What a mention counts for, beside the 1 of any mention
_IN_TITLE, _IN_A_SURE_KEYPHRASE = 4, 10
_POWER_OF_CHOICE = 0.35  # a word counts for more if authors often have it in their keywords
_KEYPHRASE_SCALE = 6

Entries = tuple[Array, Array, Array]  # text, id, weight


def sketch(reading: Reading, ranked: Sequence[Ranked], keyed: Sequence[Sequence[dict[str, Any]]]) -> list[bytes]:
    """The entries of each text's sketch."""
    stress = _stress(reading, ranked)
    kinds = {WORD: _words(reading, stress), SUBJECT: _subjects(reading, stress), KEYPHRASE: _keyphrases(keyed)}
    text, ids, weights = (np.concatenate(each) for each in zip(*kinds.values(), strict=True))
    entries = np.empty(len(text), ENTRY)
    entries["id"] = ids * 4 + np.repeat(list(kinds), [len(each[0]) for each in kinds.values()])
    entries["weight"] = np.clip(np.round(weights * STEPS), 1, 255)
    order = np.argsort(text, kind="stable")
    bounds, packed = np.searchsorted(text[order], np.arange(len(ranked) + 1)) * ENTRY.itemsize, entries[order].tobytes()
    return [packed[start:end] for start, end in pairwise(bounds.tolist())]


def _stress(reading: Reading, ranked: Sequence[Ranked]) -> Array:
    """For each token, in hundredths so that sums are exact."""
    tokens, offsets = reading.tokens, reading.offsets.tolist()
    found = [
        (offset + each.start, offset + each.end, round(100 * each.score))
        for offset, (chosen, _) in zip(offsets, ranked, strict=True)
        for each in chosen
    ]
    start, end, score = np.array(found, np.intp).reshape(-1, 3).T
    start, end = np.searchsorted(tokens.start, start), np.searchsorted(tokens.start, end)
    chosen = np.bincount(spans(start, end - start), np.repeat(score, end - start), len(tokens.word)).astype(np.int64)
    stress: Array = 100 + 100 * _IN_TITLE * tokens.in_title + _IN_A_SURE_KEYPHRASE * chosen
    return stress


def _words(reading: Reading, stress: Array) -> Entries:
    tokens = np.flatnonzero(reading.roles.is_content & (reading.shapes["letters"] > 1))
    text, stems, weights = _added_up(reading, tokens, reading.stems.word[tokens], stress[tokens])
    seen, chosen = shipped_model().choices("word", stems)
    weights *= ((chosen + 0.6) / (seen + 3)) ** _POWER_OF_CHOICE
    best = best_first(text, _MOST_WORDS, (weights * 1000).astype(np.int16))
    return text[best], (chain(stems[best], stems[best]) >> np.uint64(34)).astype(np.int64), weights[best]


def _subjects(reading: Reading, stress: Array) -> Entries:
    """Of terms within terms, the longest counts."""
    start = growing = np.flatnonzero(reading.roles.is_content)
    records, ends = np.zeros((2, len(stress)), np.int64)
    for length in range(1, _LONGEST_TERM + 1):
        growing = growing[reading.stems.word[growing + length - 1] != 0]
        found = term_records(reading.stems.of_spans(growing, growing + length))
        records[growing[found > 0]], ends[growing[found > 0]] = found[found > 0], growing[found > 0] + length
    start = start[ends[start] > np.maximum.accumulate(ends)[start - 1]]
    mean_stress = reading.total(stress, start, ends[start]) // (ends[start] - start)
    text, records, weights = _added_up(reading, start, records[start].astype(np.uint64), mean_stress)
    best = best_first(text, _MOST_SUBJECTS, weights)
    return text[best], records[best].astype(np.int64), weights[best]


def _added_up(reading: Reading, tokens: Array, ids: Array, stress: Array) -> Entries:
    same = Groups(reading.in_text(ids, reading.tokens.document[tokens]))
    first = same.first_rows()
    return reading.tokens.document[tokens[first]], ids[first], np.log1p(same.sum(stress) / 100)


def _keyphrases(keyed: Sequence[Sequence[dict[str, Any]]]) -> Entries:
    rows = [(text, key_id(each["key"]), each["score"]) for text, chosen in enumerate(keyed) for each in chosen]
    text, ids, scores = np.array(rows).reshape(-1, 3).T
    return text.astype(np.intp), ids.astype(np.int64), scores * _KEYPHRASE_SCALE
