"""How common a word is in general English."""

import io
from functools import cache

import numpy as np

from medphrase_scoring.arrays import Array, Ids, Table
from medphrase_scoring.models import shipped


@cache
def _table() -> Table:
    with np.load(io.BytesIO(shipped("english.npz"))) as arrays:
        return Table(arrays["id"], count=2 ** (arrays["log_count"] / 7))


def english_counts(words: Ids) -> Array:
    """In SymSpell's dictionary, to within a few percent; 0 for a word that it lacks."""
    return _table()(words, "count")[0]
