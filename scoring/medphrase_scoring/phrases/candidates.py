"""The paper's candidate strings (section 2.1): every run of words with no stop word or punctuation in it.

Single words are found too, since f6 to f9 need their totals.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from medphrase_scoring.arrays import Array, Ids, chain, digest
from medphrase_scoring.text.tokens import BREAK, Tokens, tokenise
from medphrase_scoring.text.words import is_content, normalise

MAX_WORDS = 6

_WORD = np.dtype([("id", "<u8"), ("form", "<u8"), ("content", "?"), ("opens_sentence", "?")])


@lru_cache(maxsize=1 << 18)
def _describe(word: str) -> bytes:
    normal = normalise(word)
    identity = digest(normal.encode())
    form = identity if word == normal else digest(word.encode())
    return struct.pack("<QQ??", identity, form, is_content(normal), word in (BREAK, ".", "?", "!", ":"))


@dataclass(frozen=True)
class Candidates:
    """One row for each occurrence of a candidate string, ordered by length, then by place."""

    tokens: Tokens
    word_id: Ids  # for each token
    is_content: Array  # for each token
    start: Array  # the first token
    length: Array
    id: Ids  # of the normalised string
    form: Ids  # of the string as written
    prefix: Array  # the row of w1..wn-1. That of w2..wn is the next one. For a single word, its own row
    in_plain_case: Array  # neither in a title nor at the start of a sentence, where capitals mean little


def find_candidates(tokens: Tokens) -> Candidates:
    words = tokens.per_word(_describe, _WORD)
    start = np.flatnonzero(words["content"])
    levels = [(start, words["id"][start], words["form"][start], np.arange(len(start)))]
    rows_before = 0
    for length in range(2, MAX_WORDS + 1):
        start, ids, forms, _ = levels[-1]
        grows = np.flatnonzero(words["content"][start + length - 1])
        last = start[grows] + length - 1
        longer = chain(ids[grows], words["id"][last]), chain(forms[grows], words["form"][last])
        levels.append((start[grows], *longer, rows_before + grows))
        rows_before += len(start)
    start, ids, forms, prefix = map(np.concatenate, zip(*levels, strict=True))
    lengths = np.repeat(np.arange(1, MAX_WORDS + 1), [len(level[0]) for level in levels])
    in_plain_case = ~(tokens.in_title[start] | words["opens_sentence"][start - 1])
    return Candidates(tokens, words["id"], words["content"], start, lengths, ids, forms, prefix, in_plain_case)


def split_phrases(texts: Sequence[str]) -> list[list[str] | None]:
    """Each text's normalised words, or None where the text as a whole is not a candidate."""
    tokens = tokenise([[text.replace(BREAK, ".")] for text in texts])
    split: list[list[str]] = [[] for _ in texts]
    for word, document in zip(tokens.word.tolist(), tokens.document.tolist(), strict=True):
        if tokens.words[word] != BREAK:
            split[document].append(normalise(tokens.words[word]))
    return [words if 0 < len(words) <= MAX_WORDS and all(map(is_content, words)) else None for words in split]


def phrase_id(words: Sequence[str]) -> int:
    """The id that `find_candidates` gives to these normalised words."""
    identity, *rest = (np.array([digest(word.encode())], np.uint64) for word in words)
    for word in rest:
        identity = chain(identity, word)
    return int(identity[0])
