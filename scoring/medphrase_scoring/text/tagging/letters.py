"""The tagger's facts about how words are spelled, as 32-bit hashes, for many words at once."""

from collections.abc import Sequence

import numpy as np

from medphrase_scoring.arrays import Array, run_starts
from medphrase_scoring.text.words import normalise

CASELESS, LOWER, CAPITALISED, UPPER, MIXED = range(5)

_BASE = 0x9E3779B97F4A7C15  # odd, so it has an inverse modulo 2**64
_SPACE, _HYPHEN, _ZERO, _LETTER = map(ord, " -0a")


def case_of(word: str) -> int:
    if word.islower():
        return LOWER
    if word.isupper() and word != "A":
        return UPPER
    if word.istitle() or (word[0].isupper() and word[1:].islower()):
        return CAPITALISED
    return CASELESS if word.lower() == word else MIXED


def spell(words: Sequence[str]) -> dict[str, Array]:
    """Columns with a row for each word. None depends on case, or tells one digit from another."""
    codes = np.frombuffer(" ".join([*map(normalise, words), ""]).encode("utf-32-le"), np.uint32).copy()
    codes[(codes >= _ZERO) & (codes <= ord("9"))] = _ZERO
    text = _Text(codes)
    start, end = text.start, text.end
    hyphens = np.append(-1, np.flatnonzero(codes == _HYPHEN))
    last_part = np.maximum(start, hyphens[np.searchsorted(hyphens, end) - 1] + 1)
    first_part_end = np.minimum(end, np.append(hyphens, len(codes))[np.searchsorted(hyphens, start)])
    outline = np.where(np.strings.isalpha(codes.view("<U1")), _LETTER, codes)
    shapes = _Text(outline[run_starts(outline) | (codes == _SPACE)])  # il-2r: a-0a
    return {
        "word": text.hash(start, end),
        "first_part": text.hash(start, first_part_end),
        "last_part": text.hash(last_part, end),
        "shape": shapes.hash(np.maximum(shapes.start, shapes.end - 5), shapes.end),
        "length": np.minimum(end - start, 8).astype(np.uint32),
        **{f"prefix{size}": text.hash(start, np.minimum(start + size, end)) for size in (2, 3, 4)},
        **{f"suffix{size}": text.hash(np.maximum(end - size, start), end) for size in (1, 2, 3, 4, 5)},
    }


class _Text:
    """Words that each end with a space. Running sums give any piece's polynomial hash (Karp and Rabin, 1987)."""

    def __init__(self, codes: Array) -> None:
        self.end = np.flatnonzero(codes == _SPACE)
        self.start = np.append(0, self.end + 1)[:-1]
        self._powers = np.cumprod(np.full(len(codes), _BASE, np.uint64))
        inverses = np.cumprod(np.full(len(codes), pow(_BASE, -1, 2**64), np.uint64))
        self._sums = np.append(np.uint64(0), np.cumsum((codes.astype(np.uint64) + 1) * inverses))

    def hash(self, start: Array, end: Array) -> Array:
        hashes: Array = ((self._sums[end] - self._sums[start]) * self._powers[end] >> 32).astype(np.uint32)
        return hashes
