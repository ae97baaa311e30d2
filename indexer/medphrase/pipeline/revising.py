"""Stage 2: what new events change."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from medphrase.pipeline.reading import FileRead
from medphrase.store.catalog import Catalog, current
from medphrase.store.layers import column
from medphrase_scoring.arrays import Array, places_of


@dataclass(frozen=True)
class Changes:
    winners: pa.Table  # the events that the catalog must keep
    part_use: Counter[int]  # how many more of each part's rows the catalog points to
    text_in: pa.Table  # citations to count
    text_out: pa.Table  # citations to subtract
    added: int
    revised: int
    deleted: int


def work_out_changes(catalog: Catalog, reads: Sequence[FileRead], generation: int) -> Changes:
    events = pa.concat_tables(read.events for read in reads)
    known = catalog.find(np.unique(column(events, "id")))
    merged = catalog.reduce(pa.concat_tables([known, events]))
    before, after = current(known), current(merged)
    is_new = column(merged, "generation") == generation
    winners = _in_their_old_places(merged.filter(is_new), before)
    part_use = _part_use(winners) + _part_use(merged.filter(~is_new))
    part_use.subtract(_part_use(known))
    stayed = int(_unchanged(after, before, "id").sum())
    # A citation that comes and goes in one call counts as added and as deleted.
    arrivals = np.concatenate([read.pmids for read in reads])
    passing = len(np.setdiff1d(arrivals, np.append(column(known, "id"), column(after, "id"))))
    return Changes(
        winners=winners,
        part_use=part_use,
        text_in=after.filter(~_unchanged(after, before, "text_digest")),
        text_out=before.filter(~_unchanged(before, after, "text_digest")),
        added=len(after) - stayed + passing,
        revised=stayed - int(_unchanged(after, before, "digest").sum()),
        deleted=len(before) - stayed + passing,
    )


def _in_their_old_places(winners: pa.Table, held: pa.Table) -> pa.Table:
    """A citation that comes again unchanged, as most do in a new baseline, is neither stored nor published again."""
    same = _unchanged(winners, held, "digest")
    places = np.searchsorted(column(held, "id"), column(winners, "id")[same])
    columns = {name: column(winners, name).copy() for name in winners.column_names}
    for name in ("part", "row", "generation"):
        columns[name][same] = column(held, name)[places]
    return pa.table(columns, winners.schema)


def _part_use(events: pa.Table) -> Counter[int]:
    parts, counts = np.unique(column(events, "part")[~column(events, "deleted")], return_counts=True)
    return Counter(dict(zip(parts.tolist(), counts.tolist(), strict=True)))


def _unchanged(citations: pa.Table, others: pa.Table, name: str) -> Array:
    """For each citation, whether its PMID has the same value in `others`."""
    same, places = places_of(column(citations, "id"), column(others, "id"))
    same[same] = column(citations, name)[same] == column(others, name)[places]
    return same
