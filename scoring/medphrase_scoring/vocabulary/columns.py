"""Delimited text as Arrow tables, a block at a time."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
from pyarrow import csv

from medphrase_scoring.vocabulary.stream import FETCH_AGAIN, line_blocks
from medphrase_scoring.vocabulary.tables import fault


def read_columns(
    path: Path, names: Sequence[str], wanted: Sequence[str], delimiter: str, header: bool = False
) -> Iterator[pa.Table]:
    parse = csv.ParseOptions(delimiter=delimiter, quote_char=False)
    convert = csv.ConvertOptions(column_types=dict.fromkeys(wanted, pa.string()), include_columns=wanted)
    for first, block in line_blocks(path):
        rows = block.lstrip(b"\n")
        if header:
            rows, header = rows.partition(b"\n")[2], False
        if not rows:
            continue
        read = csv.ReadOptions(column_names=names, use_threads=False, block_size=len(rows) + 1)
        try:
            yield csv.read_csv(pa.BufferReader(rows), read, parse, convert)
        except pa.ArrowInvalid:
            numbered = enumerate(block.decode().split("\n"), first)
            line = next((number for number, row in numbered if row and row.count(delimiter) != len(names) - 1), first)
            raise fault(path, "the row is cut off, or has the wrong number of columns", FETCH_AGAIN, line) from None
