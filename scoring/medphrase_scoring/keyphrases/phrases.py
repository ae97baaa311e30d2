"""The distinct phrases of each text, gathered from their occurrences."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from medphrase_scoring.arrays import Array, Ids, rows_in, run_starts, spans
from medphrase_scoring.keyphrases.reading import Reading
from medphrase_scoring.text.tagging.tags import NOUNS, among


@dataclass(frozen=True)
class Phrases:
    """One row for each stem id in each text, text by text. A phrase's occurrences stand together."""

    reading: Reading
    stem: Ids
    count: Array
    start: Array  # of each occurrence, in tokens
    end: Array

    @classmethod
    def of(cls, reading: Reading, start: Array, end: Array) -> "Phrases":
        stems = reading.stems.of_spans(start, end)
        keys = reading.in_text(stems, reading.tokens.document[start])
        order = np.argsort(keys)
        bounds = np.flatnonzero(run_starts(keys[order]))
        return cls(reading, stems[order[bounds]], np.diff(bounds, append=len(keys)), start[order], end[order])

    def __len__(self) -> int:
        return len(self.count)

    def take(self, rows: Array) -> "Phrases":
        kept = spans(self._bounds[rows], self.count[rows])
        return Phrases(self.reading, self.stem[rows], self.count[rows], self.start[kept], self.end[kept])

    def find(self, stems: Ids, text: Array) -> Array:
        """Rows; -1 where the text has no such phrase."""
        return rows_in(self.reading.in_text(stems, text), self._keys)

    def total(self, holds: Array) -> Array:
        so_far = np.cumsum(holds, dtype=np.int32)[self._bounds + self.count - 1]
        totals: Array = np.diff(so_far, prepend=np.int32(0))
        return totals

    def any(self, holds: Array) -> Array:
        return self.total(holds) > 0

    def min(self, values: Array) -> Array:
        return np.minimum.reduceat(values, self._bounds)

    def max(self, values: Array) -> Array:
        return np.maximum.reduceat(values, self._bounds)

    @cached_property
    def of_occurrence(self) -> Array:
        return np.repeat(np.arange(len(self)), self.count)

    @cached_property
    def first(self) -> Array:
        return self.min(self.start)

    @cached_property
    def text(self) -> Array:
        text: Array = self.reading.tokens.document[self.first]
        return text

    @cached_property
    def shown(self) -> tuple[Array, Array]:
        """The span that reads best: it ends in a noun, its capitals are its own, and so on. Of those, the first."""
        reading, start, end = self.reading, self.start, self.end
        roles, size = reading.roles, len(reading.tokens.word)
        is_miscased = roles.is_capitalised & ~roles.in_plain_case | ~roles.is_not_shouted
        faults = 8 * ~among(reading.tagged.tag, NOUNS)[end - 1] + 4 * is_miscased[start]
        faults += 2 * reading.tokens.in_title[start] + roles.is_content[end]
        best = self.min((faults * size + start) * size + end)
        return best // size % size, best % size

    @cached_property
    def _bounds(self) -> Array:
        bounds: Array = np.cumsum(self.count) - self.count
        return bounds

    @cached_property
    def _keys(self) -> Ids:
        return self.reading.in_text(self.stem, self.text)


def word_counts(reading: Reading, counts: Array) -> Array:
    """For each content word, the sum of `counts` over the tokens of its text that have its stem."""
    words, content = reading.same_words
    sums = np.zeros(len(counts), np.int64)
    sums[content] = np.bincount(words, counts[content])[words]
    return sums
