"""Reading the PMIDs and DOIs of a file of any format, which is told by content."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from io import BytesIO
from itertools import chain
from pathlib import Path

from medphrase.citation import Deletion, as_pmid
from medphrase.errors import InputError, UsageError
from medphrase.io.documents.json_records import JSON_OPENING, json_references
from medphrase.io.limits import DocumentError
from medphrase.io.medline.reader import medline_pieces
from medphrase.io.references.formats import ID_LIST, export_of
from medphrase.io.references.id_lists import ADVICE, listed_references
from medphrase.io.references.reference import Reference, doi_in
from medphrase.io.streams import as_utf8, is_binary, opened, text_lines
from medphrase.io.text_files import small_text

_PASTED = "The pasted list"
_OTHER_OPENINGS = (
    (rb"PK\x03\x04|\xd0\xcf\x11\xe0", "a workbook, an office document or an archive", "Save the table as CSV"),
    (rb"%PDF|\{\\rtf|\x1f\x8b", "not plain text", ADVICE),
)


@dataclass
class ReferenceIds:
    """Distinct ids, in the order given."""

    pmids: dict[str, str] = field(default_factory=dict)  # each with the DOI of its record, or ""
    dois: dict[str, str] = field(default_factory=dict)  # of the records with no PMID, in lower case, each as written
    warnings: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.pmids) + len(self.dois)


def read_ids(given: str | os.PathLike[str] | bytes | Iterable[str | int], most: int | None = None) -> ReferenceIds:
    """The ids of a file, or those given. A string is a file's name, and bytes are its content. It stops at `most`."""
    is_file = isinstance(given, str | os.PathLike | bytes)
    if isinstance(given, bytes):
        references, given = _of_file(BytesIO(given), _PASTED), _PASTED
    elif isinstance(given, str | os.PathLike):
        references = _of_file(path := Path(given).expanduser(), str(path))
    else:
        references = map(_of_id, given)
    ids, unnamed = ReferenceIds(), []
    for each in references:
        if each.warning:
            ids.warnings.append(f"{given}, {each.place}: {each.warning}. Check it.")
        if each.pmids:
            ids.pmids |= dict.fromkeys(each.pmids, each.doi if len(each.pmids) == 1 else "")
        elif each.doi:
            ids.dois.setdefault(each.doi.lower(), each.doi)
        else:
            unnamed.append(f"{each.place} ({each.title[:60]!r})" if each.title else each.place)
        if most and len(ids) >= most:
            break
    if is_file and not ids:
        raise InputError(f"{given} holds no PMID or DOI. {ADVICE}.")
    if unnamed:
        ids.warnings.append(f"{given}: these have no usable PMID or DOI, and were left out: {'; '.join(unnamed)}.")
    return ids


def _of_id(given: str | int) -> Reference:
    pmid, doi = as_pmid(str(given)), doi_in(str(given))
    if not pmid and not doi:
        raise UsageError(f"{str(given)[:40]!r} is not a PMID or a DOI. Give a PMID's digits only.")
    return Reference("", (pmid,) if pmid else (), doi)


def _of_file(file: Path | BytesIO, name: str) -> Iterator[Reference]:
    with opened(file, name) as raw:
        blocks = as_utf8(raw)
        head = next(blocks, b"")
        if pieces := medline_pieces(head, blocks):
            citations = (each for piece in pieces for each in piece.records() if not isinstance(each, Deletion))
            for number, each in enumerate(citations, 1):
                yield Reference(f"record {number}", (each.pmid,) if each.pmid else (), each.doi or "", each.title)
        else:
            yield from _references(head, blocks)


def _references(head: bytes, blocks: Iterator[bytes]) -> Iterator[Reference]:
    for opening, found, advice in _OTHER_OPENINGS:
        if re.match(opening, head):
            raise DocumentError(f"this is {found}", advice)
    if is_binary(head):
        raise DocumentError("this is not plain text", ADVICE)
    export = export_of(head)
    if export is not ID_LIST and JSON_OPENING.match(head):
        return json_references(head, blocks)
    if export is None or export is ID_LIST:
        return listed_references(enumerate(small_text(chain([head], blocks)).split("\n"), 1))
    if export.read is None:
        raise DocumentError(f"this is {export.name}", export.advice)
    return export.read(text_lines(chain([head], blocks)))
