"""A batch of documents as arrays of integer token ids.

A token is a word or one punctuation mark. Names stay whole: `SARS-CoV-2`, `Crohn's`, `CD4+`, `1,25-dihydroxyvitamin`,
and those of `names`. Only a name such as `poly(ethylene glycol)` has a space in it.
"""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from medphrase_scoring.arrays import Array
from medphrase_scoring.text.names import CLOSERS, MAX_RUN, OPENERS, SPACED, name_marks
from medphrase_scoring.text.words import APOSTROPHES, HYPHENS, INVISIBLE

Document = Sequence[str]
"""A title, then passages. No phrase crosses from one into the next."""

BREAK = "\0"
"""The token on both sides of every passage."""

_SPACE, _MARK, _OPENER, _CLOSER, _INFIX, _STAR, _SLASH, _HYPHEN, _APOSTROPHE, _POINT, _PLUS, _LETTER, _DIGIT = range(13)
_MARKS = (
    dict.fromkeys(HYPHENS, _HYPHEN) | dict.fromkeys(APOSTROPHES, _APOSTROPHE) | dict.fromkeys(".,·", _POINT)
    | dict.fromkeys("+⁺", _PLUS) | dict.fromkeys(OPENERS, _OPENER) | dict.fromkeys(CLOSERS, _CLOSER)
    | dict.fromkeys(":@", _INFIX) | dict.fromkeys("*∗″‴⁻", _STAR) | {"/": _SLASH}
)  # fmt: skip
_UTF8_STEPS = [0x80, 0x800, 0x10000]  # from each of these, a character takes another byte


@dataclass(frozen=True)
class Tokens:
    text: str
    words: list[str]  # each distinct token, as written
    word: Array  # each token's index in `words`
    start: Array  # each token's place in `text`
    end: Array
    document: Array
    in_title: Array
    documents: int

    def are(self, *words: str) -> Array:
        """Which tokens are one of these words, as written."""
        is_wanted = np.zeros(len(self.words), bool)
        is_wanted[[self._numbers[word] for word in words if word in self._numbers]] = True
        return is_wanted.take(self.word)

    @cached_property
    def bounds(self) -> Array:
        """Each document's first token, and then the end of the last document."""
        return np.searchsorted(self.document[1:], np.arange(self.documents + 1)) + 1

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    def per_word(self, describe: Callable[[str], bytes], dtype: np.dtype[np.void]) -> dict[str, Array]:
        """Each token's attributes, worked out once for each distinct word. `describe` packs one record of `dtype`."""
        records = np.frombuffer(b"".join(map(describe, self.words)), dtype)
        return {name: records[name].copy().take(self.word) for name in dtype.names or ()}


def tokenise(documents: Sequence[Document]) -> Tokens:
    texts = [BREAK.join(passages) + BREAK for passages in documents]
    text = BREAK + "".join(texts)
    codes = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)
    wide = np.flatnonzero(codes >= _UTF8_STEPS[0])
    kinds = _kinds_of(codes, wide)
    kinds[_name_marks(text, codes, kinds)] = _LETTER
    in_word = _word_characters(codes, kinds)
    continues = np.append(False, in_word[:-1] & in_word[1:])
    visible = kinds != _SPACE
    start = np.flatnonzero(visible & ~continues)
    end = np.flatnonzero(visible & ~np.roll(continues, -1)) + 1

    lengths = np.array([len(text) for text in texts], np.intp)
    offsets = 1 + np.cumsum(lengths) - lengths
    title_ends = offsets + np.array([len(passages[0]) if passages else 0 for passages in documents], np.intp)
    sizes = np.diff(np.searchsorted(start, offsets), append=len(start))
    document = np.append(0, np.repeat(np.arange(len(documents)), sizes))
    in_title = start < np.append(0, np.repeat(title_ends, sizes))
    words = _intern(text, _in_bytes(np.column_stack((start, end)).ravel(), codes, wide))
    return Tokens(text, *words, start, end, document, in_title, len(documents))


def _kind(character: str) -> int:
    if character.isalnum():
        return _DIGIT if character.isdigit() else _LETTER
    if character in INVISIBLE or unicodedata.category(character) == "Mn":
        return _LETTER
    return _SPACE if character.isspace() else _MARKS.get(character, _MARK)


_ASCII_KINDS = bytes(_kind(chr(code)) for code in range(256))


def _kinds_of(codes: Array, wide: Array) -> Array:
    """`wide` has the places of the few characters beyond ASCII."""
    kinds = np.frombuffer(bytearray(codes.astype(np.uint8).data).translate(_ASCII_KINDS), np.uint8)
    distinct, which = np.unique(codes[wide], return_inverse=True)
    kinds[wide] = np.array([_kind(chr(code)) for code in distinct.tolist()], np.uint8)[which]
    return kinds


def _name_marks(text: str, codes: Array, kinds: Array) -> list[int]:
    """The places of the marks that `names` keeps in a word. Only the few runs that may have any are shown to it."""
    at = np.flatnonzero((kinds > _MARK) & (kinds < _PLUS))
    kind, before, after = kinds[at], kinds[at - 1], kinds[at + 1]
    in_doubt = at[_MAY_BELONG[kind, before, after]].tolist()
    is_gap = (kinds == _SPACE) | (codes == 0)
    for match in (match for pattern in SPACED for match in pattern.finditer(text)):
        is_gap[match.start() : match.end()] = False
        in_doubt.append(match.start())
    gaps = np.flatnonzero(is_gap)
    runs = np.unique(gaps.searchsorted(in_doubt))
    bounds = zip((gaps[runs - 1] + 1).tolist(), gaps[runs].tolist(), strict=True)
    return [start + place for start, end in bounds if end - start <= MAX_RUN for place in name_marks(text[start:end])]


def _may_belong(kind: Array, before: Array, after: Array) -> Array:
    """Whether a mark between these neighbours can be one of `names`. It spares the common marks of prose."""
    is_inner = (before > _MARK) & (after >= _LETTER)
    may: Array = np.select(
        [kind == _OPENER, kind == _CLOSER, kind == _SLASH, kind == _HYPHEN, kind == _APOSTROPHE, kind == _POINT],
        [
            before > _OPENER,
            (after >= _LETTER) | (after == _HYPHEN) | (after == _OPENER),
            (after == _HYPHEN) | (after == _PLUS),
            (before >= _LETTER) & (after < _LETTER),
            (before > _MARK) & ((before != _LETTER) | (after != _LETTER)),
            is_inner & ((before != _DIGIT) | (after != _DIGIT)),
        ],
        is_inner | (kind == _STAR),
    )
    return may


_MAY_BELONG = _may_belong(*np.indices((_DIGIT + 1,) * 3))


def _word_characters(codes: Array, kinds: Array) -> Array:
    """Letters, digits, and the marks that belong to a word where they stand."""
    in_word: Array = kinds >= _LETTER
    at = np.flatnonzero((kinds >= _HYPHEN) & ~in_word)
    kind, before, after = kinds[at], kinds[at - 1], kinds[at + 1]
    decimal = (kind == _POINT) & (before == _DIGIT) & (after == _DIGIT)  # 2.5, 1,25
    possessive = (before == _LETTER) & (after == _LETTER) | (codes[at - 1] == ord("s")) & (after == _SPACE)  # Graves'
    prime = (before == _DIGIT) & (after == _HYPHEN)  # 5'-nucleotidase
    in_word[at] = decimal | (kind == _APOSTROPHE) & (possessive | prime)
    pluses, hyphens = at[kind == _PLUS], at[kind == _HYPHEN]
    for _ in range(2):  # CD4+, Ca++
        in_word[pluses] = in_word[pluses - 1]
    in_word[hyphens] = in_word[hyphens - 1] & (kinds[hyphens + 1] >= _LETTER)
    return in_word


def _in_bytes(places: Array, codes: Array, wide: Array) -> Array:
    """Where these sorted places are in UTF-8."""
    extra = np.append(0, np.cumsum(np.searchsorted(_UTF8_STEPS, codes[wide], "right")))
    moved: Array = places + np.repeat(extra, np.diff(places.searchsorted(wide, "right"), prepend=0, append=len(places)))
    return moved


def _intern(text: str, bounds: Array) -> tuple[list[str], Array]:
    """Number the distinct tokens without making a Python string for each token."""
    pieces = len(bounds) - 1  # token, gap, token, ...: the gaps are marked null
    is_token = b"\x55" * (pieces // 8 + 1)
    buffers = [pa.py_buffer(each) for each in (is_token, bounds, text.encode(errors="replace"))]
    encoded = pa.Array.from_buffers(pa.large_string(), pieces, buffers).dictionary_encode()
    numbers = np.frombuffer(encoded.indices.buffers()[1], np.int32, pieces)[::2]
    return encoded.dictionary.to_numpy(zero_copy_only=False).tolist(), numbers.astype(np.intp)
