"""The side index's documents."""

from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from medphrase.engines.base import OPENING_LENGTH, SuggestedPhrase, count_order, quality_order
from medphrase.store.layers import column
from medphrase.store.statistics import Counts, Scores, aligned
from medphrase_scoring.phrases.features import SUMS, WORD_TALLIES
from medphrase_scoring.text.folding import search_words
from medphrase_scoring.text.words import normalise

WELL_FORMED = 0.5  # the quality from which a phrase is suggested


def phrase_documents(rows: pa.Table, counts: Counts, scores: Scores) -> dict[int, bytes]:
    """Of rows of `Phrases`, by their ids in an engine."""
    ids = column(rows, "id")
    scored = scores.find(ids)
    arrays = [
        ids,
        column(scored, "quality"),
        aligned(counts.sums.find(ids), ids, ["defined"])["defined"],
        *(column(rows, name) for name in SUMS),
        *aligned(counts.tallies.find(ids), ids, WORD_TALLIES).values(),
    ]
    columns = rows["text"].to_pylist(), scored["key"].to_pylist(), *(array.tolist() for array in arrays)
    return dict(zip(ids.view(np.int64).tolist(), map(_document, *columns), strict=True))


def _document(
    text: str, key: str, identity: int, quality: float, defined: int, occurrences: int, citations: int, *features: int
) -> bytes:
    words = text.count(" ") + 1
    orders = count_order(citations, words, identity), count_order(defined, words, identity) if defined else None
    found_by = _found_by(search_words(text), *orders) if quality >= WELL_FORMED else {}
    numbers: tuple[Any, ...] = quality, quality_order(quality, identity), words, occurrences, citations, *features
    return msgspec.json.encode(SuggestedPhrase(normalise(text), text, key, *numbers, **found_by))


def _found_by(words: list[str], citations_order: int, defined_order: int | None) -> dict[str, Any]:
    tails = [" ".join(words[start:]) for start in range(len(words))]
    openings = dict.fromkeys(tail[: end + 1] for tail in tails for end in range(OPENING_LENGTH))
    fields = {"tails": tails, "openings": list(openings), "citations_order": citations_order}
    return fields | {"long_form": " ".join(words), "defined_order": defined_order} if defined_order else fields
