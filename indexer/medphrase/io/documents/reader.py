"""Reading the documents in a file of any format, which is told by content."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from medphrase.citation import Deletion
from medphrase.errors import InputError
from medphrase.io.documents.document import Document, from_citation, from_reference, from_text
from medphrase.io.documents.jats import JATS_ROOTS, jats_documents
from medphrase.io.documents.json_records import JSON_OPENING, json_documents, json_records
from medphrase.io.documents.pdf import pdf_document
from medphrase.io.limits import MAX_DOCUMENT_BYTES, DocumentError, check_length, read_all
from medphrase.io.medline.reader import medline_pieces
from medphrase.io.medline.xml_pieces import root_tag
from medphrase.io.references.formats import ID_LIST, ReferenceFormat, export_of
from medphrase.io.references.reference import Reference
from medphrase.io.streams import as_utf8, decode_text, is_binary, named, opened, text_lines

_FORMATS = "Give plain text, JSON Lines, JATS, PDF, MEDLINE, RIS or CSV"
_SAVE_AS = "Save it as plain text or PDF"
_HTML_ROOTS = ("html", "head", "body", "meta", "div", "p", "h1")
_PDF_OPENING = re.compile(rb"\s*%PDF-")
_OTHER_OPENINGS = (
    (rb"(?s)PK\x03\x04.*?(?:xl/(?:work|_rels)|opendocument\.spreadsheet)", "a workbook", "Save the table as CSV"),
    (rb"(?s)PK\x03\x04.*?(?:word/|\[Content_Types\]|opendocument)", "a Word or other office document", _SAVE_AS),
    (rb"\xd0\xcf\x11\xe0", "a Word, Excel or other office document", f"{_SAVE_AS}, or a table as CSV"),
    (rb"\{\\rtf", "an RTF document", _SAVE_AS),
    (rb"%!PS", "PostScript", _SAVE_AS),
    (
        rb"PK\x03\x04|(?s:.{257})ustar[\0 ]|BZh[0-9]|\xfd7zXZ|\x28\xb5\x2f\xfd|\x1f\x8b",
        "an archive",
        "Unpack it and give the files inside",
    ),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF(?s:.{4})WEBP", "an image", "Get its text with OCR first"),
)


def read_documents(source: Path | BinaryIO, name: str, on_error: Callable[[InputError], object]) -> Iterator[Document]:
    """The documents of a file. Errors go to `on_error`. Reading goes on after a bad record, but not a bad file."""
    for each in _documents_or_errors(source, name):
        if isinstance(each, Document):
            yield each
        else:
            on_error(each)


def read_json_records(source: Path | BinaryIO, name: str) -> Iterator[dict[str, Any]]:
    with opened(source, name) as raw:
        blocks = as_utf8(raw)
        if not JSON_OPENING.match(head := next(blocks, b"")):
            raise DocumentError("this is not JSON, so its fields can't be chosen", "Name no fields")
        yield from json_records(head, blocks)


def _documents_or_errors(source: Path | BinaryIO, name: str) -> Iterator[Document | InputError]:
    if isinstance(source, Path) and source.is_dir():
        yield InputError(f"{name}: this is a folder. Give the files inside it.")
        return
    try:
        with opened(source, name) as blocks:
            for each in _documents(blocks, name):
                yield named(each, name) if isinstance(each, DocumentError) else each
    except InputError as error:
        yield error


def _documents(blocks: Iterator[bytes], name: str) -> Iterator[Document | DocumentError]:
    head = next(blocks, b"")
    for opening, found, advice in _OTHER_OPENINGS:
        if re.match(opening, head):
            raise DocumentError(f"this is {found}", advice)
    if _PDF_OPENING.match(head):
        yield pdf_document(chain([head], blocks), name)
    else:
        yield from _textual_documents(as_utf8(chain([head], blocks)), name)


def _textual_documents(blocks: Iterator[bytes], name: str) -> Iterator[Document | DocumentError]:
    head = next(blocks, b"")
    root = root_tag(head)
    tag = root[1].decode().rpartition(":")[2] if root else ""
    if pieces := medline_pieces(head, blocks):
        records = (record for piece in pieces for record in piece.records())
        for number, citation in enumerate((each for each in records if not isinstance(each, Deletion)), 1):
            document = from_citation(citation)  # in PMC's export, an article may have no PMID
            yield document if document.id else replace(document, id=citation.doi or f"{name}:{number}")
    elif root and tag in JATS_ROOTS:
        yield from jats_documents(root, blocks, name)
    elif tag.lower() in _HTML_ROOTS or re.match(rb"(?i)\s*<!doctype html", head):
        raise DocumentError("this is an HTML page", _SAVE_AS)
    elif export := export_of(head):
        yield from _reference_documents(export, chain([head], blocks), name)
    elif root:
        raise DocumentError(f"this is XML with the root <{tag[:40]}>", _FORMATS)
    elif re.match(rb"\s*<(?:\?xml|!DOCTYPE)", head):
        raise DocumentError("this is XML that is broken before its first element", "Download the file again")
    elif is_binary(head):
        raise DocumentError("this is binary data", _FORMATS)
    elif JSON_OPENING.match(head):
        yield from json_documents(head, blocks, name)
    else:
        yield text_document(chain([head], blocks), name)


def _reference_documents(
    export: ReferenceFormat, blocks: Iterator[bytes], name: str
) -> Iterator[Document | DocumentError]:
    if export is ID_LIST:
        raise DocumentError(f"this is {export.name}, with no text", "Get the citations with `medphrase fetch --pmids`")
    if export.read is None:
        raise DocumentError(f"this is {export.name}", export.advice)
    references = export.read(text_lines(blocks))
    if (first := next(references, None)) is None:
        raise DocumentError(f"this is {export.name} with no records", "Export the references again")
    yield from (_reference_document(each, name) for each in chain([first], references))


def _reference_document(reference: Reference, name: str) -> Document | DocumentError:
    place = reference.place
    if reference.unread:
        return DocumentError(
            f"the text in the column {reference.unread[:40]!r} would not be read",
            'Name that column "Abstract", or remove it',
            place,
        )
    try:
        check_length(len(reference.title) + len(reference.abstract), place)
    except DocumentError as error:
        return error
    document = from_reference(reference, f"{name}:{place.removeprefix('line ')}")
    if reference.warning:
        return replace(document, reader_warnings=(f"{name}, {place}: {reference.warning}. Check it.",))
    return document


def text_document(blocks: Iterator[bytes], name: str) -> Document:
    text = decode_text(read_all(blocks, MAX_DOCUMENT_BYTES, "the text"))
    if not text.strip():
        raise DocumentError("this is empty", "Give a file with text in it")
    check_length(len(text))
    return from_text(name, text)
