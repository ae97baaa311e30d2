"""Documents as tantivy's writer takes them: with the copying, folding and stemming that a server does itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from medphrase.engines.base import Role
from medphrase.engines.clauses import MAX_GAP
from medphrase.engines.embedded_schema import (
    KEYWORD_FIELDS,
    SPACER,
    own_name,
    parts_of,
    side_fields,
    text_fields,
)
from medphrase.engines.mappings import citation_fields, date_fields
from medphrase.engines.stems import stems
from medphrase_scoring.text.folding import fold

_MAX_KEYWORD_LENGTH = 2000
_NEAR_FIELDS = ("keywords", "title_abstract", "contributors_affiliations")  # that can have several values
_SPACING = f"{SPACER} " * MAX_GAP  # tantivy itself leaves only one place between values
_WORD_BYTES = bytes(code if code > 127 or chr(code).isalnum() else ord(" ") for code in range(256)).lower()


@dataclass(frozen=True)
class _Route:
    """A path into a citation's JSON, and the fields that its values go to."""

    first_step: str
    further_steps: list[str]
    plain_fields: list[str]
    stemmed_fields: list[str]
    keyword_field: str | None


def encode(role: Role, ids: Sequence[int], sources: Sequence[bytes]) -> list[bytes]:
    documents: list[dict[str, Any]] = [{"id": id, "source": source} for id, source in zip(ids, sources, strict=True)]
    if role != "citations":
        for document in documents:
            fields = msgspec.json.decode(document["source"])
            document |= {name: fields[name] for name in side_fields(role) if name in fields}
    else:
        for document in documents:
            _add_citation(document, msgspec.json.decode(document["source"]))
        for field in {field for route in _routes() for field in route.stemmed_fields}:
            _stem_field(documents, field)
    return list(map(msgspec.json.encode, documents))


@cache
def _routes() -> list[_Route]:
    routes = []
    for path, mapping in citation_fields().items():
        targets = [field for field in (path, *mapping.get("copy_to", ())) if field in text_fields()]
        targets = [field for field in targets if path not in parts_of(field)]
        if (targets and "private" not in mapping.get("meta", ())) or path in KEYWORD_FIELDS:
            first, *further = path.split(".")
            plain = [own_name(field) for field in targets if text_fields()[field] == "plain"]
            stemmed = [own_name(field) for field in targets if text_fields()[field] == "stemmed"]
            routes.append(_Route(first, further, plain, stemmed, own_name(path) if path in KEYWORD_FIELDS else None))
    return routes


def _add_citation(document: dict[str, Any], citation: dict[str, Any]) -> None:
    document |= {name: citation[name] for name in ("date_order", "lot", "facts", "sketch") if name in citation}
    document |= {name: int(day.replace("-", "")) for name in date_fields() if (day := citation.get(name))}
    document["source"] = document["source"].rpartition(b',"facts":')[0] + b"}"  # the rest has fields of its own
    for route in _routes():
        if not (found := citation.get(route.first_step)):
            continue
        values: list[Any] = found if isinstance(found, list) else [str(found)]
        for name in route.further_steps:
            values = [item[name] for item in values if name in item]
            values = list(chain.from_iterable(values)) if values and isinstance(values[0], list) else values
        values = list(dict.fromkeys(values)) if len(values) > 1 else values  # such as a shared affiliation
        if route.keyword_field:
            document[route.keyword_field] = [value for value in values if len(value) <= _MAX_KEYWORD_LENGTH]
        if text_targets := route.plain_fields + route.stemmed_fields:
            folded = values if all(map(str.isascii, values)) else list(map(fold, values))
            for field in text_targets:
                document[field] = document[field] + folded if field in document else folded
    for field in _NEAR_FIELDS:
        if len(texts := document.get(field, ())) > 1:
            document[field] = [texts[0], *(_SPACING + text for text in texts[1:])]


def _stem_field(documents: list[dict[str, Any]], field: str) -> None:
    """A whole batch at once, so that each distinct word is stemmed once."""
    texts = [text.encode().translate(_WORD_BYTES) for document in documents for text in document.get(field, ())]
    split = pc.ascii_split_whitespace(pa.array(texts, pa.large_string()))
    words = split.values.dictionary_encode()
    distinct = pa.array(stems(list(map(str.lower, words.dictionary.to_pylist()))), pa.large_string())
    stemmed = pa.ListArray.from_arrays(split.offsets, distinct.take(words.indices))
    joined = iter(pc.binary_join(stemmed, pa.scalar(" ", pa.large_string())).to_pylist())
    for document in documents:
        document[field] = list(islice(joined, len(document.get(field, ()))))
