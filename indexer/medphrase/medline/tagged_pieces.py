"""Cutting the tagged export (`.nbib`, `.txt`) into pieces of whole records, and those into fields."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from medphrase.medline.stream import MAX_RECORD_BYTES, Damage
from medphrase.medline.tagged_records import Field, citation_from
from medphrase.medline.values import as_pmid, squeeze
from medphrase.records import Record

FIRST_LINE = re.compile(rb"\s*PMID\s?-")

_RECORD_START = re.compile(rb"(?<![^\r\n])(?:\xef\xbb\xbf)?PMID\s?-")
_FIELD = re.compile(r"\ufeff?([A-Z][A-Z0-9]{1,3})\s{0,3}-(?:\s(.*))?|\ufeff?(PMID)-(.*)")


@dataclass(frozen=True)
class TaggedPiece:
    body: bytes
    offset: int
    is_last: bool

    def records(self) -> list[Record]:
        records = list(self._split())
        if self.is_last and _is_cut_off([{tag for tag, _ in fields} for fields in records]):
            raise Damage("the file is cut off inside its last record", self.offset + len(self.body.rstrip()))
        return [citation_from(fields) for fields in records]

    def _split(self) -> Iterator[list[Field]]:
        fields: list[tuple[str, list[str]]] = []
        for number, text in enumerate(map(_decode, self.body.splitlines())):
            if match := _FIELD.fullmatch(text):
                tag, value = match[1] or match[3], match[2] or match[4] or ""
                if tag == "PMID":
                    if as_pmid(value) is None:
                        raise Damage(f"{value[:30]!r} is not a PMID", self.offset, number)
                    if fields:
                        yield _unwrapped(fields)
                    fields = []
                fields.append((tag, [value]))
            elif text[:1].isspace() and fields:
                fields[-1][1].append(text)
            elif text.strip("\ufeff\x1a \t"):
                raise Damage(f"{text[:30]!r} has neither a tag nor the indent of a wrapped line", self.offset, number)
        if fields:
            yield _unwrapped(fields)


def _decode(line: bytes) -> str:
    try:
        return line.decode()
    except UnicodeDecodeError:  # saved by a Windows editor
        return line.decode("cp1252", "replace")


def _unwrapped(fields: list[tuple[str, list[str]]]) -> list[Field]:
    return [(tag, squeeze(" ".join(lines))) for tag, lines in fields]


def _is_cut_off(tags: list[set[str]]) -> bool:
    """The format has no end mark, but NLM ends each article with `SO`. Other programs may write none at all."""
    if not tags or tags[-1] & {"SO", "BTI"}:
        return False
    articles = [record for record in tags[:-1] if "BTI" not in record]
    return len(tags[-1]) == 1 or (bool(articles) and all("SO" in record for record in articles))


def tagged_pieces(blocks: Iterator[bytes]) -> Iterator[TaggedPiece]:
    pending, offset = b"", 0
    for block in blocks:
        pending += block
        starts = [match.start() for match in _RECORD_START.finditer(pending)]
        if len(starts) > 2:  # a whole record stays behind, to compare the last one with
            body, pending = pending[: starts[-2]], pending[starts[-2] :]
            yield TaggedPiece(body, offset, is_last=False)
            offset += len(body)
        elif len(pending) > MAX_RECORD_BYTES:
            raise Damage(f"a record is longer than the limit of {MAX_RECORD_BYTES >> 20} MB", offset)
    yield TaggedPiece(pending, offset, is_last=True)
