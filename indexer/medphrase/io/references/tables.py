"""CSV and TSV, with a reference in each row."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from medphrase.io.limits import MAX_RECORD_BYTES, DocumentError
from medphrase.io.references import reference
from medphrase.io.references.reference import Reference, field_name, reference_from

if TYPE_CHECKING:
    from _csv import Reader

_DELIMITERS = ",\t;|"
_SAMPLE_ROWS = 40
_MAX_TITLE_ROWS = 20
_MAX_TITLE_LENGTH = 200
_ID_COLUMNS = {*reference.PMID, *reference.DOI} - {"do", "di", "pm"}
_KNOWN_COLUMNS = {*_ID_COLUMNS, *reference.TITLE, *reference.ABSTRACT, "accessionnumber", "ui", "url"}
_SHIFTED = "the row's cells do not match the header's, perhaps because of a stray separator or quotation mark"
_OPEN_QUOTE = "a quotation mark is not closed, so the file may be cut off"


class Header(NamedTuple):
    row: int
    delimiter: str


def find_header(head: str) -> Header | None:
    """The first row that names a known column. A few short rows, such as a title, may be above it."""
    for delimiter in filter(head.__contains__, _DELIMITERS):
        rows = _sample(head, delimiter)
        for number, row in enumerate(rows[:_MAX_TITLE_ROWS]):
            names = set(map(field_name, row))
            if len(row) > 1 and names & _KNOWN_COLUMNS and not any(map(str.isdecimal, names)):
                widths = [len(each) for each in rows[number + 1 :] if any(each)]
                is_regular = 2 * widths.count(len(row)) > len(widths)
                # A line of prose may start with `title, abstract, and`.
                is_unspaced = delimiter + " " not in head.split("\n", number + 1)[number]
                if names & _ID_COLUMNS or is_regular or (is_unspaced and len(names & _KNOWN_COLUMNS) > 1):
                    return Header(number, delimiter)
            if sum(map(len, row)) > _MAX_TITLE_LENGTH:
                break
    return None


def is_table(head: str) -> bool:
    """Whether nearly all rows have the same number of cells. In prose, a space follows each separator."""
    for delimiter in ",\t;":
        widths = Counter(len(row) for row in _sample(head, delimiter) if any(row))
        width, rows = max(widths.items(), key=lambda item: item[1], default=(0, 0))
        unspaced = len(re.findall(rf"(?<=[^\n]){delimiter}(?![ \n])", head))
        if width > 1 and rows > 1 and rows >= 0.75 * widths.total() and unspaced >= rows * (width - 1):
            return True
    return False


def table_references(lines: Iterable[tuple[int, str]], header: Header) -> Iterator[Reference]:
    ended = False

    def texts() -> Iterator[str]:
        nonlocal ended
        yield from (text for _, text in lines)
        ended = True

    rows = _rows(texts(), header.delimiter)
    try:
        names = next(islice(rows, header.row, None))
        last_line = rows.line_num
        for row in rows:
            first_line, last_line = last_line + 1, rows.line_num
            is_shifted = any(row[len(names) :]) or (len(row) < len(names) and last_line > first_line)
            if any(map(str.strip, row)) and row not in (names, ["```"]):  # joined exports repeat their header
                warning = _OPEN_QUOTE if ended else _SHIFTED if is_shifted else ""
                yield reference_from(zip(names, row, strict=False), f"line {first_line}", warning)
    except csv.Error as error:
        raise DocumentError(str(error), "Save or export the file again", f"line {rows.line_num}") from None


def _sample(head: str, delimiter: str) -> list[list[str]]:
    return list(islice(_rows(head.split("\n"), delimiter), _SAMPLE_ROWS))


def _rows(lines: Iterable[str], delimiter: str) -> "Reader":
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))  # a list of authors can pass the default
    return csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
