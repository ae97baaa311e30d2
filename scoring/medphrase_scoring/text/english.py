"""How common a word is in general English."""

import io
from functools import cache

import numpy as np

from medphrase_scoring.arrays import Array, Ids, places_of
from medphrase_scoring.models import shipped


@cache
def _table() -> tuple[Ids, Array]:
    with np.load(io.BytesIO(shipped("english.npz"))) as arrays:
        return arrays["id"], arrays["log_count"]


def english_counts(words: Ids) -> Array:
    """In SymSpell's dictionary, to within a few percent; 0 for a word that it lacks."""
    ids, log_counts = _table()
    found, places = places_of(words, ids)
    counts = np.zeros(len(words))
    counts[found] = 2 ** (log_counts[places] / 7)
    return counts
