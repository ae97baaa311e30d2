"""A document's tags and abbreviations as bytes, so that a later stage need not find them again.

A packed annotation holds the number of definitions, their places in the document, and then a byte for each token.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from medphrase_scoring.arrays import Array
from medphrase_scoring.text.abbreviations.definitions import Definition
from medphrase_scoring.text.tagger.tagger import Tagged
from medphrase_scoring.text.tagger.tags import TAGS
from medphrase_scoring.text.tokens import Tokens

_NUMBER = np.dtype("<u4")
_DEFINITION_BYTES = len(Definition._fields) * _NUMBER.itemsize
# A token's state. One that opens a sentence can't continue a chunk, so five states and a tag fit in a byte.
_OUTSIDE, _OPENS, _FIRST_OUTSIDE, _FIRST_OPENS, _CONTINUES = range(5)


def pack(tokens: Tokens, tagged: Tagged, definitions: Sequence[Definition]) -> list[bytes]:
    """The packed annotation of each document, which is the same in any batch."""
    continues = tagged.in_chunk & ~tagged.opens_chunk
    state = tagged.opens_chunk + tagged.opens_sentence * np.uint8(_FIRST_OUTSIDE) + continues * np.uint8(_CONTINUES)
    codes = (state * len(TAGS) + tagged.tag).tobytes()

    bounds, offsets = _bounds(tokens)
    places = np.array(definitions, np.intp).reshape(-1, len(Definition._fields))
    firsts = np.searchsorted(places[:, 0], offsets)
    own_places = (places - np.repeat(offsets[:-1], np.diff(firsts))[:, None]).astype(_NUMBER)
    return [
        (last - first).to_bytes(_NUMBER.itemsize, "little") + own_places[first:last].tobytes() + codes[start:end]
        for (first, last), (start, end) in zip(pairwise(firsts.tolist()), pairwise(bounds.tolist()), strict=True)
    ]


def unpack(tokens: Tokens, blobs: Sequence[bytes]) -> tuple[Tagged, list[Definition]]:
    """The tags and definitions that `pack` stored. Raises ValueError if they don't fit these tokens."""
    bounds, offsets = _bounds(tokens)
    counts = [int.from_bytes(blob[: _NUMBER.itemsize], "little") for blob in blobs]
    cuts = [_NUMBER.itemsize + count * _DEFINITION_BYTES for count in counts]
    codes = [blob[cut:] for blob, cut in zip(blobs, cuts, strict=True)]
    if list(map(len, codes)) != np.diff(bounds).tolist():
        raise ValueError("The annotations are of other documents.")

    state, tags = np.divmod(np.frombuffer(b"".join([b"\0", *codes]), np.uint8), len(TAGS))
    opens_chunk = (state == _OPENS) | (state == _FIRST_OPENS)
    opens_sentence = (state == _FIRST_OUTSIDE) | (state == _FIRST_OPENS)
    tagged = Tagged(tags, opens_chunk | (state == _CONTINUES), opens_chunk, opens_sentence)

    own_places = b"".join(blob[_NUMBER.itemsize : cut] for blob, cut in zip(blobs, cuts, strict=True))
    shifts = np.repeat(offsets[:-1], counts)[:, None]
    places = np.frombuffer(own_places, _NUMBER).reshape(-1, len(Definition._fields)) + shifts
    return tagged, list(map(Definition._make, places.tolist()))


def _bounds(tokens: Tokens) -> tuple[Array, Array]:
    """Each document's first token and first character, and then the ends of the last."""
    return tokens.bounds, tokens.end[tokens.bounds - 1]
