"""Stage 1: files become Parquet parts, and events for the catalog."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
import pyarrow as pa

from medphrase.errors import InputError
from medphrase.medline.reader import DamagedFile, read_share
from medphrase.pipeline.sources import Source
from medphrase.pipeline.workers import Workers
from medphrase.records import Deletion, Record
from medphrase.store import parts
from medphrase.store.catalog import Catalog, last_of_each
from medphrase.store.folder import Folder
from medphrase.store.layers import column
from medphrase.store.manifest import UNKNOWN_EDITION
from medphrase_scoring.arrays import Array, digest

_SMALLEST_SHARE = 1 << 20
_EVENT = np.dtype(
    [
        *[("id", "u8"), ("version", "i4"), ("date", "i4"), ("deleted", "?"), ("digest", "u8"), ("text_digest", "u8")],
        *[("part", "u8"), ("row", "i4"), ("piece", "i8"), ("place", "i4")],
    ]
)


@dataclass(frozen=True)
class FileRead:
    source: Source
    events: pa.Table  # catalog rows: the file's last word on each version of each PMID
    parts: dict[int, int]  # the rows in each
    pmids: Array  # of every citation, superseded ones too
    deletions: int
    last_revised: str | None
    error: str | None


@dataclass(frozen=True)
class _Share:
    source: Source
    weight: float
    events: Array
    parts: dict[int, int]
    error: InputError | None


def read_files(
    folder: Folder, sources: Sequence[Source], generation: int, workers: Workers, advance: Callable[[float], object]
) -> Iterator[FileRead]:
    """Large files are shared among workers, so that even one fills every core."""
    share_weight = max(sum(source.weight for source in sources) // (2 * workers.count), _SMALLEST_SHARE)
    calls = [
        (folder, source, share, shares)
        for source in sorted(sources, key=lambda source: -source.weight)
        for shares in [min(-(-source.weight // share_weight), workers.count)]
        for share in range(shares)
    ]
    shares_of = defaultdict(list)
    for result in workers.run(None, _read_share, calls):
        shares_of[result.source].append(result)
        advance(result.weight)
    return (_whole_file(source, shares_of[source], generation) for source in sources)


def _read_share(folder: Folder, source: Source, share: int, shares: int) -> _Share:
    batches, part_rows, error = [np.zeros(0, _EVENT)], {}, None
    events: list[tuple[int, ...]] = []
    pmids: list[int] = []
    citations: list[bytes] = []

    def store() -> None:
        batches.append(np.array(events, _EVENT))
        if citations:
            batches[-1]["part"] = part = parts.write_citations(folder, pmids, citations)
            part_rows[part] = len(citations)
        del events[:], pmids[:], citations[:]

    try:
        for piece, records in read_share(source.path, share, shares):
            for place, record in enumerate(records):
                encoded = msgspec.json.encode(record)
                events.append((*_describe(record, encoded), 0, len(citations), piece, place))
                if not isinstance(record, Deletion):
                    pmids.append(int(record.pmid))
                    citations.append(encoded)
                    if len(citations) == parts.PART_ROWS:
                        store()
    except InputError as failure:
        error = failure
    store()
    return _Share(source, source.weight / shares, np.concatenate(batches), part_rows, error)


def _describe(record: Record, encoded: bytes) -> tuple[int, ...]:
    if isinstance(record, Deletion):
        return int(record.pmid), record.version, 0, True, 0, 0
    text = "\0".join((record.title, record.abstract, *record.abstract_labels)).encode()
    date = int((record.date_revised or "0").replace("-", ""))
    return int(record.pmid), record.version, date, False, digest(encoded), digest(text)


def _whole_file(source: Source, shares: list[_Share], generation: int) -> FileRead:
    events = np.concatenate([share.events for share in shares])
    message = None
    if errors := [share.error for share in shares if share.error]:
        whole_pieces = min(error.whole_pieces if isinstance(error, DamagedFile) else 0 for error in errors)
        events = events[events["piece"] < whole_pieces]
        outcome = "Only the whole documents before the cut were applied" if len(events) else "Nothing of it was applied"
        message = f"{min(map(str, errors))} {outcome}."
    newest = int(events["date"].max(initial=0))
    events["date"][events["deleted"]] = newest or _end_of_year(source.edition)
    constants = {"edition": source.edition, "generation": generation}
    rows = pa.table(
        {
            name: np.full(len(events), constants[name]) if name in constants else events[name]
            for name in Catalog.schema.names
        },
        Catalog.schema,
    )
    last_words = last_of_each(rows, [column(rows, "id"), column(rows, "version")], [events["piece"], events["place"]])
    return FileRead(
        source,
        last_words,
        {part: rows for share in shares for part, rows in share.parts.items()},
        events["id"][~events["deleted"]],
        int(events["deleted"].sum()),
        f"{newest // 10000:04}-{newest // 100 % 100:02}-{newest % 100:02}" if newest else None,
        message,
    )


def _end_of_year(edition: int) -> int:
    """The date of deletions in a file that has no date. If it has no year either, they always hold."""
    year = 9999 if edition == UNKNOWN_EDITION else 2000 + edition // 100_000
    return year * 10000 + 1231
