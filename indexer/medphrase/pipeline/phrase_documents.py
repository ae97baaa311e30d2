"""The side index's documents."""

import msgspec
import numpy as np
import pyarrow as pa

from medphrase.engines.base import Phrase, quality_order
from medphrase.store.layers import column
from medphrase.store.statistics import Scores, Tallies, aligned
from medphrase_scoring.phrases.features import SUMS, WORD_TALLIES
from medphrase_scoring.text.words import normalise


def phrase_documents(rows: pa.Table, tallies: Tallies, scores: Scores) -> dict[int, bytes]:
    """Of rows of `Phrases`, by their ids in an engine."""
    ids = column(rows, "id")
    numbers = [*(column(rows, name) for name in SUMS), *aligned(tallies.find(ids), ids, WORD_TALLIES).values()]
    scored = scores.find(ids)
    columns = ids.tolist(), rows["text"].to_pylist(), scored["key"].to_pylist(), scored["quality"].to_pylist()
    listed = (
        Phrase(normalise(text), text, key, quality, quality_order(quality, identity), text.count(" ") + 1, *counts)
        for identity, text, key, quality, *counts in zip(*columns, *(array.tolist() for array in numbers), strict=True)
    )
    return dict(zip(ids.view(np.int64).tolist(), map(msgspec.json.encode, listed), strict=True))
