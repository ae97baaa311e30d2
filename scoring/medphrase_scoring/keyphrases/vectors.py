"""Word vectors, which let a ranker judge a word that no author has chosen by the words that are like it."""

import io
from collections.abc import Iterator
from functools import cache

import numpy as np

from medphrase_scoring.arrays import Array, Ids, Table
from medphrase_scoring.models import shipped

SCALE = 127  # they are stored as bytes
_OF_TEXT = 16  # dimensions


@cache
def _tables() -> tuple[Table, Array, Array]:
    """Row 0 is for an unknown word. `topic` comes from the texts that a word is in, and `kind` from its neighbours."""
    with np.load(io.BytesIO(shipped("vectors.npz"))) as arrays:
        topic, kind = (arrays[name].astype(np.float32) / SCALE for name in ("topic", "kind"))
        return Table(arrays["id"]), topic * arrays["idf"][:, None].astype(np.float32), kind


def describe_meaning(words: Ids, text: Array, weights: Array) -> Iterator[tuple[str, Array]]:
    """Of phrases, text by text. `words` has a row of stem ids for each, and `weights` says how much each matters."""
    (table, topics, kinds), is_word = _tables(), words != 0
    rows = np.zeros(words.shape, np.intp)
    rows[is_word] = np.maximum(table.rows(words[is_word]), 0)
    last = rows[np.arange(len(rows)), words.shape[1] - 1 - np.argmax(is_word[:, ::-1], axis=1)]
    topic = topics[rows[:, 0]]
    for column in rows.T[1:]:
        topic[np.flatnonzero(column)] += topics[column[column > 0]]
    topic = _unit(topic)
    weighted = topic * weights[:, None].astype(np.float32)
    _, starts, of_rows = np.unique(text, return_index=True, return_inverse=True)
    whole = np.add.reduceat(weighted, starts)
    yield "centrality", (_unit(whole[of_rows] - weighted) * topic).sum(axis=1)
    yield "known_words", (rows > 0).sum(axis=1) / is_word.sum(axis=1)
    for name, vectors in (
        ("topic", topic),
        ("text_topic", _unit(whole)[of_rows, :_OF_TEXT]),
        ("last_word.kind", kinds[last]),
    ):
        yield from ((f"{name}.{number}", column) for number, column in enumerate(vectors.T.copy()))


def _unit(vectors: Array) -> Array:
    unit: Array = vectors / (np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None] + 1e-3)
    return unit
