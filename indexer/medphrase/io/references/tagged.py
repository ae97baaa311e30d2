"""Exports with a tag before each field: RIS and Ovid's.

rispy is not used. It loses a record that lacks its `ER` without a word, and gives no line numbers.
"""

import re
from collections.abc import Iterable, Iterator

from medphrase.io.limits import DocumentError, record_excess
from medphrase.io.references.reference import Reference, reference_from

RIS_OPENING = re.compile(r"(?:.{0,300}\n){0,30}?[ \t]*TY\s{1,2}[-–—] ?\w[\w ]*+\s++[A-Z]\w\s{1,2}[-–—]")
OVID_OPENING = re.compile(r"(?m)^(?:<[0-9]+\.? ?>\s+[A-Z]{2}\s{1,2}[-–—] |VN\s{1,2}[-–—] Ovid Technologies)")

_FIELD = re.compile(r"\s*([A-Z][A-Z0-9]\s{1,2}|PMID)[-–—](?:\s(.*)|$)")  # a word processor lengthens dashes
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[mK]")  # as `grep --color` leaves them
_OVID_NUMBER = re.compile(r"<[0-9]+\.? ?>\s*")
_ONCE_IN_A_RECORD = ("TY", "VN", "UI")
_NO_END = "the record has no `ER` line, so it may be cut off"

_Fields = list[tuple[str, list[str]]]


def ris_references(lines: Iterable[tuple[int, str]]) -> Iterator[Reference]:
    return _references(lines, is_ris=True)


def ovid_references(lines: Iterable[tuple[int, str]]) -> Iterator[Reference]:
    return _references(lines, is_ris=False)


def _references(lines: Iterable[tuple[int, str]], is_ris: bool) -> Iterator[Reference]:
    for start, fields in _records(lines, is_ris):
        joined = [(tag, ("\n" if is_ris else " ").join(map(str.strip, parts))) for tag, parts in fields]
        yield reference_from(joined, f"line {start}", _NO_END if is_ris and fields[-1][0] != "ER" else "")


def _records(lines: Iterable[tuple[int, str]], is_ris: bool) -> Iterator[tuple[int, _Fields]]:
    """Each record's first line and its fields. Exports have headers, numbers and links between their records."""
    fields: _Fields = []
    tags: set[str] = set()
    start = size = 0
    is_in_field = False
    for number, written in lines:
        line = _COLOUR_CODE.sub("", written)
        match = _FIELD.fullmatch(line)
        tag = match[1].strip() if match else ""
        has_ended = "ER" in tags if is_ris else _OVID_NUMBER.fullmatch(line)
        if fields and (has_ended or (tag in tags and tag in _ONCE_IN_A_RECORD)):
            yield start, fields
            fields, tags, is_in_field = [], set(), False
        if match:
            if not fields:
                start, size = number, 0
            fields.append((tag, [match[2] or ""]))
            tags.add(tag)
            is_in_field = True
        elif is_in_field and (is_ris or line.strip()):
            fields[-1][1].append(line)
        else:
            is_in_field = False
        if fields and (reason := record_excess(size := size + len(line), number - start, "lines")):
            raise DocumentError(reason, "Export the file again", f"line {start}")
    if fields:
        yield start, fields
