"""The tables of phrase statistics."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from medphrase.store.folder import Folder
from medphrase.store.layers import LayeredTable, column
from medphrase.store.manifest import Manifest, Segment
from medphrase_scoring.arrays import Array, Groups, Ids, places_of
from medphrase_scoring.phrases.candidates import phrase_id
from medphrase_scoring.phrases.features import SUMS, WORD_TALLIES, Counts, Words

# From so many citations in a library, a phrase needs so many to be in the side index.
FLOORS = {0: 1, 250: 2, 10_000: 3, 100_000: 4, 1_000_000: 6, 10_000_000: 10}


def floor_for(citations: int) -> int:
    return max(floor for size, floor in FLOORS.items() if citations >= size)


def aligned(rows: pa.Table, ids: Ids, names: Iterable[str]) -> dict[str, Array]:
    """Columns of `rows` with one value for each of `ids`: 0 where there is no row."""
    found, places = places_of(ids, column(rows, "id"))
    values = {name: np.zeros(len(ids), np.int64) for name in names}
    for name, array in values.items():
        array[found] = column(rows, name)[places]
    return values


class _Additive(LayeredTable):
    """Layers hold signed changes, and a string's value is their sum."""

    @staticmethod
    def reduce(rows: pa.Table) -> pa.Table:
        strings = Groups(column(rows, "id"))
        sums = {name: strings.sum(column(rows, name)) for name in rows.column_names[1:]}
        return pa.table({"id": strings.keys, **sums})

    def write(self, rows: pa.Table) -> list[Segment]:
        # Rows of zeros are left out. Nearly all others are of rare strings, and take a byte for each count.
        names = rows.column_names[1:]
        largest = np.max([np.abs(column(rows, name)) for name in names], axis=0)
        narrow = pa.schema({"id": pa.uint64()} | dict.fromkeys(names, pa.int8()))
        small, large = rows.filter((largest > 0) & (largest < 128)), rows.filter(largest >= 128)
        return super().write(small.cast(narrow)) + super().write(large)


class Sums(_Additive):
    """Every candidate string, those seen once too."""

    name = "sums"
    schema = pa.schema({"id": pa.uint64()} | dict.fromkeys(SUMS, pa.int64()))


class Tallies(_Additive):
    """For each word, how many distinct strings it begins and ends."""

    name = "tallies"
    schema = pa.schema({"id": pa.uint64()} | dict.fromkeys(WORD_TALLIES, pa.int64()))


class Phrases(LayeredTable):
    """The strings that have reached the floor, with their text and totals: small enough to stay in the page cache.

    The newest row stands. One that has fallen under the floor stays, so that engines learn to drop it.
    """

    name = "phrases"
    schema = pa.schema(
        {"id": pa.uint64(), "text": pa.large_string(), "votes": pa.int64(), "generation": pa.int32()}
        | dict.fromkeys(SUMS, pa.int64())
    )

    @staticmethod
    def reduce(rows: pa.Table) -> pa.Table:
        return rows.take(Groups(column(rows, "id")).best_rows(column(rows, "generation")))


def exact_counts(folder: Folder, manifest: Manifest, strings: Iterable[Words]) -> dict[Words, Counts]:
    by_id = dict(sorted((phrase_id(words), words) for words in strings))
    ids = np.array(list(by_id), np.uint64)
    values = aligned(Sums.of(folder, manifest).find(ids), ids, SUMS)
    values |= aligned(Tallies.of(folder, manifest).find(ids), ids, WORD_TALLIES)
    return {
        words: Counts(**{name: int(array[place]) for name, array in values.items()})
        for place, words in enumerate(by_id.values())
    }
