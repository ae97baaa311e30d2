"""Which record stands for each PMID, by NLM's rules, whatever order the files were loaded in.

An event is a citation or a deletion of one version of a PMID. Among NLM's numbered files the later edition wins. Among
other files, and between the two kinds, the later date does: a citation's is its DateRevised, and a deletion's is the
latest DateRevised in its file. The catalog keeps the best event of each kind, deletions too, so that a late file
changes nothing that it should not.
"""

import numpy as np
import pyarrow as pa

from medphrase.store.layers import LayeredTable, column
from medphrase.store.manifest import UNKNOWN_EDITION
from medphrase_scoring.arrays import Array, run_ends


class Catalog(LayeredTable):
    name = "catalog"
    schema = pa.schema(
        {
            "id": pa.uint64(),  # the PMID
            "version": pa.int32(),
            "edition": pa.int32(),
            "date": pa.int32(),  # YYYYMMDD, or 0
            "deleted": pa.bool_(),
            "digest": pa.uint64(),  # of the whole citation
            "text_digest": pa.uint64(),  # of the text that gives phrases
            "part": pa.uint64(),
            "row": pa.int32(),
            "generation": pa.int32(),
        }
    )

    @staticmethod
    def reduce(rows: pa.Table) -> pa.Table:
        merit = [column(rows, name) for name in ("edition", "date", "deleted", "digest")]
        return last_of_each(rows, [*_version(rows), _is_numbered(rows)], [*merit, -column(rows, "generation")])


def current(events: pa.Table) -> pa.Table:
    """From reduced events, each PMID's citation: the highest version that is not deleted."""
    merit = [column(events, "date"), column(events, "deleted"), _is_numbered(events)]
    versions = last_of_each(events, _version(events), merit)
    alive = versions.filter(~column(versions, "deleted"))
    return alive.filter(run_ends(column(alive, "id")))


def last_of_each(rows: pa.Table, keys: list[Array], merit: list[Array]) -> pa.Table:
    """For each distinct key, in order, the row of highest merit."""
    order = np.lexsort([*keys, *merit][::-1])
    return rows.take(order[run_ends(*(key[order] for key in keys))])


def _version(rows: pa.Table) -> list[Array]:
    return [column(rows, "id"), column(rows, "version")]


def _is_numbered(rows: pa.Table) -> Array:
    is_numbered: Array = column(rows, "edition") != UNKNOWN_EDITION
    return is_numbered
