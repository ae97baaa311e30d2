"""Stage 2, count: phrase statistics, out of core.

Each batch of citations spills its counts to a file sorted by id. Then each range of ids is added up on its own.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medphrase.batching import batched
from medphrase.pipeline.analyser import analyse, fingerprint
from medphrase.pipeline.compaction import add_layer, merge_layers
from medphrase.pipeline.executors.workers import Workers
from medphrase.store import parts
from medphrase.store.catalog import Catalog
from medphrase.store.folder import Folder
from medphrase.store.formats import FORMAT
from medphrase.store.layers import IdRange, Spill, column
from medphrase.store.manifest import Layer, Manifest, Segment
from medphrase.store.statistics import MIN_DF_BY_SIZE, PhraseTable, SumTable, TallyTable, aligned
from medphrase_scoring.arrays import Array, Groups, narrowest, places_of
from medphrase_scoring.phrases.counts import ALL_SUMS, TALLIES
from medphrase_scoring.phrases.features import SUMS

RANGE_ROWS = 400_000
_CITATIONS_PER_WAVE = 500_000  # of a recount
_MIN_RANGE_ROWS = 100_000  # fewer are not worth a task
_SURFACE_COLUMNS = ["id", "form", "text", "votes", "tags"]

_Batch = list[tuple[int, Array]]  # parts, and rows in each


@dataclass(frozen=True)
class _RangeTotals:
    sums: list[Segment]
    tallies: list[Segment]
    phrases: list[Segment]
    words: int
    phrases_by_min_df: dict[int, int]


def count_phrases(folder: Folder, manifest: Manifest, added: pa.Table, removed: pa.Table, workers: Workers) -> None:
    """Add the text of some citations, given as rows of the catalog, and subtract that of others."""
    signed = ((added, 1), (removed, -1))
    batches = [(folder, batch, sign) for citations, sign in signed for batch in _batches(citations)]
    spilled = [segment for segments in workers.run("Counting phrases", _count, batches) for segment in segments]
    spill = Spill(folder, [Layer(manifest.generation, spilled)])

    sums, phrases = SumTable.of(folder, manifest), PhraseTable.of(folder, manifest)
    state = manifest.min_df, manifest.generation
    rows_each = min(RANGE_ROWS, max(spill.rows // workers.count + 1, _MIN_RANGE_ROWS))
    ranges = [each for each in spill.ranges(rows_each) if spill.within(each).rows]
    calls = [(spill, each, sums.within(each), phrases.within(each), *state) for each in ranges]
    totals = list(workers.run("Adding up counts", _add_up, calls))

    # Every range changes the tallies of the common words, so those are added up once more.
    tallies = TallyTable(
        folder, [Layer(manifest.generation, [segment for total in totals for segment in total.tallies])]
    )
    add_layer(folder, manifest, TallyTable, merge_layers(tallies, workers), workers)
    add_layer(folder, manifest, SumTable, [segment for total in totals for segment in total.sums], workers)
    add_layer(folder, manifest, PhraseTable, [segment for total in totals for segment in total.phrases], workers)
    by_min_df = Counter(manifest.phrases_by_min_df)
    for total in totals:
        manifest.total_words += total.words
        by_min_df.update(total.phrases_by_min_df)
    manifest.phrases_by_min_df = dict(by_min_df)


def recount(folder: Folder, manifest: Manifest, workers: Workers) -> None:
    """Replace all counts with those that this release's analyser gives for the stored citations. Commits nothing."""
    for table in (SumTable, TallyTable, PhraseTable):
        manifest.tables.pop(table.name, None)
    manifest.citations, manifest.total_words, manifest.phrases_by_min_df = 0, 0, {}
    manifest.medphrase_format, manifest.analyser = FORMAT, fingerprint()
    parts.remove_annotations(folder)
    catalog = Catalog.of(folder, manifest)
    for wave in batched(manifest.parts, lambda part: manifest.parts[part].live, _CITATIONS_PER_WAVE):
        citations = pa.concat_tables(parts.citations_in(catalog, part) for part in wave)
        manifest.begin_change()
        manifest.citations += len(citations)
        count_phrases(folder, manifest, citations, citations[:0], workers)
        folder.clear_scratch()


def _batches(citations: pa.Table) -> Iterator[_Batch]:
    selections = ((part, column(rows, "row")) for part, rows in parts.by_part(citations))
    return batched(selections, lambda selection: len(selection[1]), parts.PART_ROWS)


def analyse_batch(folder: Folder, batch: _Batch) -> tuple[pa.Table, list[bytes]]:
    return analyse([passages for part, rows in batch for passages in parts.read_passages(folder, part, rows)])


def _count(folder: Folder, batch: _Batch, sign: int) -> list[Segment]:
    counts, annotations = analyse_batch(folder, batch)
    if sign > 0:
        remaining = iter(annotations)
        for part, rows in batch:
            parts.write_annotations(folder, part, rows, list(islice(remaining, len(rows))))
    else:
        for name in (*ALL_SUMS, "votes"):
            counts = counts.set_column(counts.schema.get_field_index(name), name, pc.negate(counts[name]))
    return Spill(folder).write(counts)


def _add_up(
    spill: Spill, id_range: IdRange, sums: SumTable, phrases: PhraseTable, min_df: int, generation: int
) -> _RangeTotals:
    rows = spill.gather(id_range)
    strings = Groups(column(rows, "id"))
    ids, first_rows = strings.keys, strings.first_rows()
    # No context holds more often than its string occurs, so narrow sums will do.
    narrow = narrowest(strings.sum(np.abs(column(rows, "occurrences")))).dtype
    change = {name: strings.sum(column(rows, name), np.int64 if name in SUMS else narrow) for name in ALL_SUMS}
    before = aligned(sums.find(ids, SUMS), ids, SUMS)
    after = {name: before[name] + change[name] for name in SUMS}

    is_word = column(rows, "first_word")[first_rows] == ids
    is_listed = np.maximum(before["citations"], after["citations"]) >= min_df
    written = rows.select(_SURFACE_COLUMNS).take(np.flatnonzero(is_listed[strings.of_rows()]))
    texts = _surface_forms(written, phrases.find(ids[is_listed], _SURFACE_COLUMNS))
    listed = {"id": ids[is_listed], **texts, "generation": np.full(is_listed.sum(), generation)}
    return _RangeTotals(
        sums=sums.write(pa.table({"id": ids, **change})),
        tallies=TallyTable(spill.folder).write(_tally(rows, first_rows, before["occurrences"], after["occurrences"])),
        phrases=phrases.write(pa.table(listed | {name: after[name][is_listed] for name in SUMS}, PhraseTable.schema)),
        words=int(change["occurrences"][is_word].sum()),
        phrases_by_min_df={
            level: int((after["citations"] >= level).sum() - (before["citations"] >= level).sum())
            for level in MIN_DF_BY_SIZE.values()
        },
    )


def _tally(rows: pa.Table, first_rows: Array, before: Array, after: Array) -> pa.Table:
    """The changes to the tallies of these strings' first and last words, prefixes and suffixes."""
    # f10 and f11 move by one for each of the paper's strings that is seen for the first time, or for the last.
    new_types = (np.sign(after) - np.sign(before)) * ~column(rows, "is_linked")[first_rows]
    repeats = after * (after - 1) - before * (before - 1)
    changes = {
        "f10": ("first_word", new_types),
        "f11": ("last_word", new_types),
        "left_repeats": ("suffix", repeats),
        "right_repeats": ("prefix", repeats),
    }
    ids, moved = column(rows, "id")[first_rows], {}
    for name, (part, change) in changes.items():
        part_ids = column(rows, part)[first_rows]
        counts = np.flatnonzero((change != 0) & (part_ids != ids))  # a single word is its own part
        strings = Groups(part_ids[counts])
        moved[name] = strings.keys, strings.sum(change[counts])
    tables = [
        pa.table({"id": keys} | dict.fromkeys(TALLIES, np.zeros_like(sums)) | {name: sums})
        for name, (keys, sums) in moved.items()
    ]
    return TallyTable.reduce(pa.concat_tables(tables))


def _surface_forms(rows: pa.Table, known: pa.Table) -> dict[str, pa.Array | Array]:
    """Each string's commonest surface form, in order of id. A stored form stays until another gets more votes."""
    forms = Groups(column(rows, "form"))
    first_rows, votes = forms.first_rows(), forms.sum(column(rows, "votes"))
    ids = column(rows, "id")[first_rows]
    best = Groups(ids).best_rows(2 * votes + (forms.keys == ids))  # lower case wins a tie
    texts, votes = rows["text"].take(first_rows[best]).cast(pa.large_string()), votes[best]

    is_known, positions = places_of(ids[best], column(known, "id"))
    tags = Groups(column(rows, "id")).max(column(rows, "tags"))
    tags[is_known] = np.maximum(tags[is_known], column(known, "tags")[positions])
    choice = np.arange(len(best))
    choice[is_known] = np.where(
        column(known, "votes")[positions] >= votes[is_known], len(best) + positions, choice[is_known]
    )
    return {
        "text": pa.chunked_array(texts.chunks + known["text"].chunks, pa.large_string()).take(choice),
        "votes": np.append(votes, column(known, "votes"))[choice],
        "tags": tags,
    }
