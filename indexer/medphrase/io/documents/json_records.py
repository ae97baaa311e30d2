"""JSON Lines, and the same records in an array or printed over several lines or in a service's reply."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, dropwhile
from typing import Any, NamedTuple

from medphrase.io.documents.document import Document, Passage, from_markup, from_text
from medphrase.io.documents.markup import without_markup
from medphrase.io.limits import (
    MAX_JSON_BYTES,
    MAX_RECORD_PARTS,
    DocumentError,
    check_length,
    read_all,
)
from medphrase.io.references.reference import Reference, field_name, is_prose, reference_from
from medphrase.io.streams import decode_text, text_lines

# Kibana's console puts comments above a reply, and a chat puts a code fence round it.
_REMARK = r"(?:#|//|```)[^\r\n]*+"
_OUTER_REMARKS = re.compile(rf"\A(?:\s*+{_REMARK})++|```\s*+\Z")
# By the second line too, in case the first is a bad one. `[Goitre in children].` is a title.
JSON_OPENING = re.compile(
    rf"""\s*+(?:{_REMARK}\s++)*+(?:\{{\s*+(?:["'}}]|\w+\s*:)|\[\s*+(?:[{{\]]|"[^"]*"\s*[,\]]))"""
    r'|\s*+[^\r\n]++\s++\{"'.encode()
)

_EXPECTED = 'Write each record as {"id": "1", "title": "...", "abstract": "...", "body": "..."}'
_RENAME = 'Name that key "abstract" or "body", or remove it'
_ABSTRACT_KEYS = ("abstract", "abstracttext", "abstractnote")
_FIELD_KEYS = (("title", "articletitle"), _ABSTRACT_KEYS, ("body",), ("text",))
_TEXT_KEYS = set(chain(*_FIELD_KEYS))
# Of Europe PMC, Crossref, Elasticsearch and others.
_WRAPPERS = ("resultList", "result", "message", "items", "responses", "hits", "results", "data", "documents", "records")
_IN_LINES = "Write it as JSON Lines, one record on each line"
_VALUE_START = re.compile(r"[^\s,]")
_SURROGATE = re.compile("[\ud800-\udfff]")
# Raw tabs in a string, and the NaN that pandas writes for a missing value, leave no doubt about what was meant.
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


def json_documents(head: bytes, blocks: Iterator[bytes], name: str) -> Iterator[Document | DocumentError]:
    for each in _numbered_records(head, blocks):
        if isinstance(each, DocumentError):
            yield each
        else:
            yield record_document(each.record, f"{name}:{each.number}", each.place)


def json_records(head: bytes, blocks: Iterator[bytes]) -> Iterator[dict[str, Any]]:
    """The records as they are, for a caller that chooses their fields."""
    for each in _numbered_records(head, blocks):
        if isinstance(each, DocumentError):
            raise each
        if not isinstance(each.record, dict):
            raise DocumentError("the record is not an object", _EXPECTED, each.place)
        yield each.record


def json_references(head: bytes, blocks: Iterator[bytes]) -> Iterator[Reference]:
    for each in _numbered_records(head, blocks):
        if isinstance(each, DocumentError):
            raise each
        fields = _flat(each.record).items() if isinstance(each.record, dict) else ()
        yield reference_from(
            ((key, str(value)) for key, value in fields if isinstance(value, str | int | float)), each.place
        )


class _Numbered(NamedTuple):
    record: Any
    number: str
    place: str


def _numbered_records(head: bytes, blocks: Iterator[bytes]) -> Iterator[_Numbered | DocumentError]:
    blocks = chain([head], blocks)
    is_empty = True
    for each in _in_lines(blocks) if _is_in_lines(head) else _in_one_text(blocks):
        is_empty = False
        yield each
    if is_empty:
        raise DocumentError("the JSON holds no records", "Check the search that it came from")


def _in_lines(blocks: Iterator[bytes]) -> Iterator[_Numbered | DocumentError]:
    for number, line in text_lines(blocks):
        if (line := line.strip()) and not re.match(_REMARK, line):
            try:
                value = _DECODER.decode(line)
                records = list(_unwrapped(value))
            except (ValueError, RecursionError) as error:
                yield _not_json(error, number)
                continue
            for at, record in enumerate(records, 1):
                if record is value:
                    yield _Numbered(record, str(number), f"line {number}")
                else:
                    yield _Numbered(record, f"{number}.{at}", f"line {number}, record {at}")


def _in_one_text(blocks: Iterator[bytes]) -> Iterator[_Numbered]:
    text = decode_text(read_all(blocks, MAX_JSON_BYTES, "the JSON", _IN_LINES))
    text = _OUTER_REMARKS.sub(lambda remarks: "\n" * remarks[0].count("\n"), text)
    if text.count("{") + text.count("[") > MAX_RECORD_PARTS:  # all are held at once
        raise DocumentError(f"the JSON has more than the limit of {MAX_RECORD_PARTS:,} objects and arrays", _IN_LINES)
    for number, record in enumerate((record for value in _records(text) for record in _unwrapped(value)), 1):
        yield _Numbered(record, str(number), f"record {number}")


def _unwrapped(value: Any, depth: int = 3) -> Iterator[Any]:
    """The records in a service's whole reply, or else the value itself."""
    if depth and isinstance(value, dict) and not any(field_name(key) in _TEXT_KEYS for key in value):
        for inner in map(value.get, _WRAPPERS):
            items = inner if isinstance(inner, list) else [inner]
            if all(isinstance(item, dict) for item in items):
                for item in items:
                    yield from _unwrapped(item, depth - 1)
                return
    yield value


def _is_in_lines(head: bytes) -> bool:
    lines = filter(None, map(bytes.strip, head.splitlines()))
    first, second, *_ = [*dropwhile(re.compile(_REMARK.encode()).match, lines), b"", b""]
    if first.startswith(b"["):
        return first.endswith(b"]") and second.startswith(b"{")
    return not (first.startswith(b"{") and not first.endswith(b"}") and second.startswith((b'"', b"}")))


def _records(text: str) -> Iterator[Any]:
    place = 0
    while start := _VALUE_START.search(text, place):
        try:
            value, place = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise _not_json(error, getattr(error, "lineno", text.count("\n", 0, start.start()) + 1)) from None
        yield from value if isinstance(value, list) else [value]


def _not_json(error: Exception, line: int) -> DocumentError:
    if isinstance(error, json.JSONDecodeError):
        reason = f"{error.msg.lower().removesuffix(' at')} at column {error.colno}"
    else:
        reason = "it is nested too deeply, or has too long a number"
    return DocumentError(f"the JSON is broken ({reason})", _EXPECTED, f"line {line}")


def record_document(record: Any, fallback_id: str, place: str) -> Document | DocumentError:
    """The document of one JSON record or one hit of a search engine. `place` is for the error, as in `line 3`."""
    if not isinstance(record, dict):
        return DocumentError("the record is not an object", _EXPECTED, place)
    given = _flat(record)
    record = {field_name(key) if key != "_id" else key: value for key, value in given.items()}
    try:
        title, abstract, body, text = [_first(record, keys, _string, place) for keys in _FIELD_KEYS]
        check_length(len(title) + len(abstract) + len(body) + len(text), place)
        id = _first(record, ("id", "pmid", "_id", "doi"), _id, place) or fallback_id
    except DocumentError as error:
        return error
    reader_warnings: tuple[str, ...] = ()
    if key := _unread_key(given, len(abstract) + len(body) + len(text)):
        if not (abstract or body or text):
            return DocumentError(f"the text under the key {key[:40]!r} would not be read", _RENAME, place)
        reader_warnings = (f"{id}: the text under the key {key[:40]!r} was not read. {_RENAME}.",)
    document = (
        _titled(id, title, text) if text and not abstract and not body else from_markup(id, title, abstract, body)
    )
    return replace(document, keywords=_keywords(record), reader_warnings=reader_warnings)


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """A search engine's hit has its fields under `_source`, or in lists under `fields`. Crossref lists titles."""
    source, fields = record.get("_source"), record.get("fields")
    if "_id" in record and isinstance(fields, dict):
        single = {key: each[0] if isinstance(each, list) and len(each) == 1 else each for key, each in fields.items()}
        source = single | (source if isinstance(source, dict) else record)
    if isinstance(source, dict):
        record = source | ({"id": record["_id"]} if "_id" in record else {})
    if isinstance(titles := record.get("title"), list):
        return record | {"title": next(iter(titles), None)}
    return record


def _first(
    record: dict[str, Any], keys: Iterable[str], read: Callable[[dict[str, Any], str, str], str], place: str
) -> str:
    return next((value for key in keys if key in record and (value := read(record, key, place))), "")


def _unread_key(value: Any, longer_than: int, name: str = "", depth: int = 4) -> str:
    """The key of prose that is longer than all the text that is read."""
    if isinstance(value, str):
        return name if len(value) > longer_than and is_prose(name, value) else ""
    if not depth or not isinstance(value, dict | list):
        return ""
    if isinstance(value, list):
        items = [(name, item) for item in value[:20]]
    else:
        items = [(f"{name}.{key}" if name else key, item) for key, item in value.items()]
    return next(filter(None, (_unread_key(item, longer_than, key, depth - 1) for key, item in items)), "")


def _string(record: dict[str, Any], key: str, place: str) -> str:
    value = record.get(key)
    if value is None:
        return ""
    if key in _TEXT_KEYS and isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "\n\n".join(value)  # paragraphs
    if not isinstance(value, str):
        raise DocumentError(f'"{key}" is not a string', "Give a string or null", place)
    try:
        value.encode()
    except UnicodeEncodeError:  # half of a surrogate pair can't be printed, and its stand-in keeps the offsets
        return _SURROGATE.sub("\ufffd", value)
    return value


def _id(record: dict[str, Any], key: str, place: str) -> str:
    value = record.get(key)
    if type(value) in (int, float):
        return str(value).removesuffix(".0")  # a column with gaps leaves pandas as floats
    return _string(record, key, place)


def _keywords(record: dict[str, Any]) -> tuple[str, ...]:
    value = record.get("keyphrases") or record.get("keywords")
    items = value.split(";") if isinstance(value, str) else value if isinstance(value, list) else []
    return tuple([item.strip() for item in items if isinstance(item, str) and item.strip()])


def _titled(id: str, title: str, text: str) -> Document:
    """A title that is given outranks the text's first line."""
    (title, title_origins), (text, text_origins) = without_markup(title), without_markup(text)
    origins = {name: found for name, found in (("title", title_origins), ("text", text_origins)) if found}
    document = replace(from_text(id, text), origins=origins)
    if not title:
        return document
    first_line = [document.title] if document.title.end else []
    return replace(
        document,
        fields={"title": title, **document.fields},
        title=Passage("title", 0, len(title)),
        abstract=first_line + document.abstract,
    )
