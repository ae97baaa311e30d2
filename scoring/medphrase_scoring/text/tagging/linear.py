"""A linear classifier over hashed features, in integers, so that every machine gives the same answer."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from zlib import crc32

import numpy as np

from medphrase_scoring.arrays import Array

Columns = Mapping[str, Array]
"""Facts by name, as unsigned integers of at most 32 bits, with a row for each item."""

Templates = tuple[str, ...]
"""Each names the facts that make one feature: `tag-1 word` is the previous row's tag with this row's word."""

_MULTIPLIER = np.uint32(0x9E3779B1)
_BLOCK = 8192  # rows scored at a time, so that their sums stay in the processor's cache
_LABEL_BITS = 6


@dataclass(frozen=True)
class Choice:
    best: Array
    second: Array
    margin: Array  # of the best label's score over the second's


@dataclass(frozen=True)
class Classifier:
    templates: Templates
    weights: Array  # int8: a column for each label, and a power of two of rows

    def choose(self, columns: Columns, at: Array) -> Choice:
        """Label the rows `at`. The later label wins a tie."""
        labels = self.weights.shape[1]
        best, second = np.empty((2, len(at)), np.int32)
        for start in range(0, len(at), _BLOCK):
            block = slice(start, start + _BLOCK)
            scores = np.zeros((len(at[block]), labels), np.int16)
            for slot in slots(self.templates, columns, at[block], len(self.weights)):
                scores += self.weights.take(slot, axis=0)
            # With the label in the low bits, a maximum gives both the score and whose it is.
            ranked = scores.T.astype(np.int32, order="C") << _LABEL_BITS | np.arange(labels, dtype=np.int32)[:, None]
            best[block] = ranked.max(axis=0)
            ranked[best[block] % 2**_LABEL_BITS, np.arange(len(scores))] = np.iinfo(np.int32).min
            second[block] = ranked.max(axis=0)
        label, runner_up = ((ranks & 2**_LABEL_BITS - 1).astype(np.uint8) for ranks in (best, second))
        return Choice(label, runner_up, (best >> _LABEL_BITS) - (second >> _LABEL_BITS))


def slots(templates: Templates, columns: Columns, at: Array, size: int) -> Iterator[Array]:
    """For each template, the row of weights that each item's feature hashes to."""
    facts: dict[tuple[str, int], Array] = {}
    for template in templates:
        hashes = np.full(len(at), crc32(template.encode()), np.uint32)
        for fact in _parse(template):
            if fact not in facts:
                facts[fact] = columns[fact[0]].take(at + fact[1]).astype(np.uint32, copy=False)
            hashes ^= facts[fact]
            hashes *= _MULTIPLIER
        yield hashes >> (33 - size.bit_length())


@cache
def _parse(template: str) -> list[tuple[str, int]]:
    return [(fact[:-2], int(fact[-2:])) if fact[-2] in "+-" else (fact, 0) for fact in template.split()]
