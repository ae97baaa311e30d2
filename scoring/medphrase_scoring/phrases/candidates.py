"""Candidate strings: those of Kim et al. 2012 (section 2.1), plus single words and linked phrases.

The paper takes every run of words with no stop word or punctuation in it. Here two runs may also be joined by a link
such as `of`, `and` or `of the`, and by the slash of a name such as `PI3K/Akt`.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medphrase_scoring.arrays import Array, Ids, chain, digest_bytes, spans
from medphrase_scoring.text.names import JOINERS, joins
from medphrase_scoring.text.stop_words import AFTER_LATIN_IN, LETTERS, LINKS, NAMES
from medphrase_scoring.text.tokens import BREAK, Tokens, tokenise
from medphrase_scoring.text.words import is_content, normalise

_OTHER, _CONTENT, _LATIN, _NAME, _LETTER, _LINK, _IN, _THE, _BREAK, _JOINER = range(10)
_KINDS = dict.fromkeys(LINKS, _LINK) | dict.fromkeys(AFTER_LATIN_IN, _LATIN) | {"in": _IN, "the": _THE, BREAK: _BREAK}
_KINDS |= dict.fromkeys(JOINERS, _JOINER)
_WRITTEN_KINDS = dict.fromkeys(NAMES, _NAME) | dict.fromkeys(LETTERS, _LETTER)
_STOPS = {BREAK, ".", "?", "!", ":"}
_RANKS = ("sp", "spp", "subsp", "ssp", "var", "gen", "fam", "ord", "comb", "nom", "stat", "Sp", "Gen")

_WORD = np.dtype([("id", "<u8"), ("form", "<u8"), ("kind", "u1"), ("lower", "?"), ("capital", "?"), ("stop", "?")])
_pack = struct.Struct("8s8sB???").pack

MAX_WORDS = 6
MAX_TOKENS = 8  # with joiners


@dataclass(frozen=True)
class Roles:
    """The part that each token can play in a candidate."""

    id: Ids  # of the normalised word
    form: Ids  # of the word as written
    is_content: Array
    can_open: Array
    is_link: Array
    is_joiner: Array  # the slash of `PI3K/Akt`
    extends_link: Array  # the `the` of `cancer of the breast`
    is_capitalised: Array
    has_lower_case: Array  # its passage is not all in capitals
    in_plain_case: Array  # neither in a title nor at the start of a sentence, where capitals mean little


@lru_cache(maxsize=1 << 18)
def _describe(word: str) -> bytes:
    normal = normalise(word)
    identity = digest_bytes(normal.encode())
    form = identity if word == normal else digest_bytes(word.encode())
    kind = _WRITTEN_KINDS.get(word) or _KINDS.get(normal) or (_CONTENT if is_content(normal) else _OTHER)
    return _pack(identity, form, kind, word != word.upper(), word[:1].isupper(), word in _STOPS)


def find_roles(tokens: Tokens) -> Roles:
    words = tokens.per_word(_describe, _WORD)
    kind, passage = words["kind"], np.cumsum(words["kind"] == _BREAK)
    has_lower_case = (np.bincount(passage, words["lower"]) > 0)[passage]
    content = (kind == _CONTENT) | (kind == _LATIN) | (kind == _NAME) & has_lower_case
    content |= (kind == _LETTER) & np.roll(content, 1) & has_lower_case
    content[_novelty_notes(tokens)] = False
    is_joiner = _joiners(tokens, kind, content | (kind == _LETTER))
    content |= np.roll(is_joiner, 1) | np.roll(is_joiner, -1)  # I/R injury
    is_link = (kind == _LINK) | (kind == _IN)
    return Roles(
        id=words["id"],
        form=words["form"],
        is_content=content,
        can_open=content | (kind == _IN) & (np.roll(kind, -1) == _LATIN),
        is_link=is_link,
        is_joiner=is_joiner,
        extends_link=(kind == _THE) & np.roll(is_link, 1),
        is_capitalised=words["capital"],
        has_lower_case=has_lower_case,
        in_plain_case=~(tokens.in_title | np.roll(words["stop"], 1)),
    )


def _novelty_notes(tokens: Tokens) -> Array:
    """The words of `sp. nov.`, `gen. n.` and `n. sp.`, which follow a new taxon's name and are no part of it."""
    rank, is_stop = np.flatnonzero(tokens.are(*_RANKS)), tokens.are(".")
    is_new = tokens.are("nov", "Nov", "n", "et")
    others = rank + 1 + is_stop[rank + 1], rank - 1 - is_stop[rank - 1]
    return np.concatenate([words[is_new[other]] for other in others for words in (rank, other)])


def _joiners(tokens: Tokens, kind: Array, is_word: Array) -> Array:
    at = np.flatnonzero(kind == _JOINER)
    at = at[is_word[at - 1] & is_word[at + 1] & (tokens.start[at + 1] - tokens.end[at - 1] == 1)]
    words = ([tokens.words[word] for word in tokens.word[at + offset].tolist()] for offset in (-1, 0, 1))
    is_joiner = np.zeros(len(kind), bool)
    is_joiner[at] = list(map(joins, *words))
    return is_joiner


@dataclass(frozen=True)
class CandidateOccurrences:
    """One row for each occurrence of a candidate string, ordered by length, then by place."""

    tokens: Tokens
    roles: Roles
    start: Array  # the first token
    length: Array
    id: Ids  # of the normalised string
    form: Ids  # of the string as written
    is_linked: Array
    prefix: Array  # the row of w1..wn-1, less a link at its end. Where that is no candidate, its own row
    suffix: Array  # likewise, of w2..wn

    def texts(self, rows: Array) -> pa.Array:
        """As written, with one space between words and none around a joiner."""
        lengths = self.length[rows]
        bare, is_joiner = pa.array(self.tokens.words, pa.string()), self.roles.is_joiner
        spellings = pa.concat_arrays([pc.binary_join_element_wise(bare, "", " "), bare])
        spelling = self.tokens.word + len(bare) * (is_joiner | np.roll(is_joiner, -1))
        words = spellings.take(spelling[spans(self.start[rows], lengths)])
        # The words already lie end to end, so each text needs only its offset.
        _, offsets, letters = words.buffers()
        starts = np.frombuffer(offsets, np.int32)[np.append(0, np.cumsum(lengths))]
        return pc.ascii_rtrim(pa.StringArray.from_buffers(len(rows), pa.py_buffer(starts), letters), " ")


def find_candidates(tokens: Tokens) -> CandidateOccurrences:
    roles = find_roles(tokens)
    start = np.flatnonzero(roles.can_open)
    ids, forms, linked = roles.id[start], roles.form[start], roles.is_link[start]
    goes_on = roles.is_content | roles.is_joiner | roles.extends_link
    joiners = np.cumsum(roles.is_joiner, dtype=np.int32)
    levels = []
    for length in range(1, MAX_TOKENS + 1):
        whole = np.flatnonzero(roles.is_content[start + (length - 1)])
        levels.append([start[whole], np.full(len(whole), length), ids[whole], forms[whole], linked[whole]])
        following = start + length
        can_grow = goes_on[following] | roles.is_link[following] & ~linked
        if length >= MAX_WORDS:
            can_grow &= has_room(joiners, start, following)
        grows = np.flatnonzero(can_grow)
        start, following = start[grows], following[grows]
        ids, forms = chain(ids[grows], roles.id[following]), chain(forms[grows], roles.form[following])
        linked = linked[grows] | roles.is_link[following]
    start, lengths, ids, forms, linked = map(np.concatenate, zip(*levels, strict=True))
    linked |= joiners[start + lengths - 1] > joiners[start]
    return CandidateOccurrences(tokens, roles, start, lengths, ids, forms, linked, *_parts(roles, start, lengths))


def has_room(joiners: Array, start: Array, last: Array) -> Array:
    """Whether spans are within `MAX_WORDS`. `joiners` is their running count, since they are no words."""
    fits: Array = last - start - (joiners[last] - joiners[start]) < MAX_WORDS
    return fits


def _parts(roles: Roles, start: Array, length: Array) -> tuple[Array, Array]:
    """The rows of each occurrence's prefix and suffix."""
    own, size = np.arange(len(start), dtype=np.int32), len(roles.id)
    place = length * size + start
    row_at = np.full((MAX_TOKENS + 1) * size, -1, np.int32)
    row_at[place] = own

    def row(places: Array) -> Array:
        found = row_at.take(places, mode="clip")  # nothing has a length of 0 or less
        return np.where(found < 0, own, found)

    is_link, extends_link = (roles.is_link | roles.is_joiner).view(np.int8), roles.extends_link.view(np.int8)
    to_next = (1 + np.roll(is_link, -1) + np.roll(extends_link, -2))[start]
    to_previous = (1 + np.roll(is_link, 1) + 2 * np.roll(extends_link, 1))[start + length - 1]
    return row(place - to_previous * np.intp(size)), row(place - to_next * np.intp(size - 1))


def split_phrases(texts: Sequence[str]) -> list[list[str]]:
    """Each text's normalised words, cut at spaces. No case is needed to tell that `v(d)j` is one."""
    return [normalise(text).split() for text in texts]


def are_candidates(texts: Sequence[str]) -> Array:
    """For each text, whether the whole of it is a candidate."""
    found = find_candidates(tokens := _tokenise_each(texts))
    sizes = np.bincount(tokens.document[1:], minlength=len(texts)) - 1
    document = tokens.document[found.start]
    return np.isin(np.arange(len(texts)), document[found.length == sizes[document]])


def _tokenise_each(texts: Sequence[str]) -> Tokens:
    """The space keeps the apostrophe of `Graves'` in its word, as it is in running text."""
    return tokenise([[text.replace(BREAK, ".") + " "] for text in texts])
