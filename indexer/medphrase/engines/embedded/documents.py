"""Documents as tantivy's writer takes them: with the copying, folding and stemming that a server does itself."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import chain
from operator import attrgetter
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from medphrase.engines.base import Role
from medphrase.engines.clauses import MAX_GAP
from medphrase.engines.embedded.schema import (
    KEYWORD_FIELDS,
    NUMBER_FIELDS,
    SIDE_FIELDS,
    SPACER,
    STEMMED_TITLE,
    day_fields,
    parts_of,
    tantivy_name,
    text_fields,
)
from medphrase.engines.mappings import citation_fields, definition
from medphrase.engines.stems import stems
from medphrase.stored_citation import EXACT_TERMS
from medphrase_scoring.text.folding import fold

_CITATIONS_AT_ONCE = 100  # so that they stay in the processor's cache from one field to the next
_MAX_KEYWORD_LENGTH = 2000
_NEAR_FIELDS = ("keywords", "title_abstract", "contributors.affiliations")  # that can have several values
_ONLY_SEARCHED = ("tails", "openings", "long_form", "citations_order", "defined_order")
_BETWEEN = "\x1f"  # two values of a field, until they are folded. No XML has it
_WORD_BYTES = bytes(code if code > 127 or chr(code).isalnum() else ord(" ") for code in range(256))


def encode(role: Role, ids: Sequence[int], sources: Sequence[bytes]) -> list[bytes]:
    columns = {"id": ids} | (_citation_columns(sources) if role == "citations" else _side_columns(role, sources))
    return list(map(msgspec.json.encode, map(_struct(tuple(columns)), *columns.values())))


@cache
def _struct(paths: tuple[str, ...]) -> Any:
    """A class with just these fields, which is several times quicker to decode and encode than a dict."""
    inner: dict[str, list[str]] = {}
    for name, _, rest in (path.partition(".") for path in paths):
        subpaths = inner.setdefault(name, [])
        if rest:
            subpaths.append(rest)
    fields = [(name, list[_struct(tuple(rest))] if rest else Any, None) for name, rest in inner.items()]  # type: ignore[misc]
    return msgspec.defstruct("Document", fields, omit_defaults=True, gc=False)


def _side_columns(role: Role, sources: Sequence[bytes]) -> dict[str, Sequence[Any]]:
    stored = _struct(tuple(name for name in definition(role)["mappings"]["properties"] if name not in _ONLY_SEARCHED))
    searched = list(map(msgspec.json.Decoder(_struct(SIDE_FIELDS[role])).decode, sources))
    columns: dict[str, Sequence[Any]] = {name: list(map(attrgetter(name), searched)) for name in SIDE_FIELDS[role]}
    return columns | {"source": list(map(msgspec.json.encode, map(msgspec.json.Decoder(stored).decode, sources)))}


def _citation_columns(sources: Sequence[bytes]) -> dict[str, Sequence[Any]]:
    """The values to index, computed a field at a time, which is quicker than a citation at a time."""
    columns = defaultdict[str, list[Any]](list)
    for start in range(0, len(sources), _CITATIONS_AT_ONCE):
        for name, values in _unstemmed_columns(sources[start : start + _CITATIONS_AT_ONCE]).items():
            columns[name] += values
    stemmed = [tantivy_name(field) for field, analyser in text_fields().items() if analyser == "stemmed"]
    return {name: _stemmed(values) if name in stemmed else values for name, values in columns.items()}


def _unstemmed_columns(sources: Sequence[bytes]) -> dict[str, Sequence[Any]]:
    copied, text_paths = (*NUMBER_FIELDS, EXACT_TERMS), sorted(set().union(*map(_paths_into, text_fields())))
    kind = _struct((*copied, "phrases", *day_fields(), *KEYWORD_FIELDS, *text_paths))
    citations = list(map(msgspec.json.Decoder(kind).decode, sources))
    values = {path: _values(citations, path) for path in {*KEYWORD_FIELDS, *text_paths}}
    plain = {path: [fold(_BETWEEN.join(row)).lower() if row else "" for row in values[path]] for path in text_paths}

    columns: dict[str, Sequence[Any]] = {name: list(map(attrgetter(name), citations)) for name in copied}
    columns["phrases"] = [msgspec.json.encode(each.phrases or []) for each in citations]
    for name in day_fields():
        columns[name] = [day and int(day.replace("-", "")) for day in map(attrgetter(name), citations)]
    for path in KEYWORD_FIELDS:
        columns[tantivy_name(path)] = [
            [each for each in row if len(each) <= _MAX_KEYWORD_LENGTH] for row in values[path]
        ]
    for field, analyser in text_fields().items():
        rows = zip(*map(plain.get, _paths_into(field)), strict=True)
        gap = f" {SPACER} " + f"{SPACER} " * MAX_GAP * (field in _NEAR_FIELDS)
        texts = [_BETWEEN.join(filter(None, row)).replace(_BETWEEN, gap) for row in rows]
        columns[tantivy_name(field)] = texts if analyser == "stemmed" else [text or None for text in texts]
    return columns


@cache
def _paths_into(field: str) -> list[str]:
    if field == STEMMED_TITLE:
        return ["title"]
    return [
        path
        for path, mapping in citation_fields().items()
        if field in (path, *mapping.get("copy_to", ()))
        if path not in parts_of(field) and "private" not in mapping.get("meta", ())
    ]


def _values(citations: list[Any], path: str) -> list[list[str]]:
    """Each citation's distinct values."""
    first, *further = map(attrgetter, path.split("."))
    rows = [each if type(each) is list else [str(each)] if each else [] for each in map(first, citations)]
    for step in further:
        rows = [row and list(filter(None, map(step, row))) for row in rows]
        rows = [list(chain(*row)) if row and type(row[0]) is list else row for row in rows]
    return [list(dict.fromkeys(row)) if len(row) > 1 else row for row in rows]


def _stemmed(texts: list[str]) -> list[str]:
    """Stem a whole batch at once, so that each distinct word is stemmed once."""
    split = pc.ascii_split_whitespace(
        pa.array([text.encode().translate(_WORD_BYTES) for text in texts], pa.large_string())
    )
    words = split.values.dictionary_encode()
    distinct = pa.array(stems(words.dictionary.to_pylist()), pa.large_string())
    stemmed = pa.ListArray.from_arrays(split.offsets, distinct.take(words.indices))
    return list(pc.binary_join(stemmed, pa.scalar(" ", pa.large_string())).to_pylist())
