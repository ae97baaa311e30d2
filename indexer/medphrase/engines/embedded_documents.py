"""tantivy's schema and documents, derived from the servers' mapping so that both search the same text."""

from functools import cache
from typing import Any

import msgspec
import tantivy

from medphrase.engines import mappings
from medphrase.engines.base import Role
from medphrase_scoring.text.folding import fold

KEYWORD_FIELDS = ("keyphrases.key", "mesh.name", "journal", "year", "links.type")
_MAX_WORD_BYTES = 4000  # the mapping's 1,000 characters, at most
_MAX_KEYWORD_LENGTH = 2000


class _PhraseTerms(msgspec.Struct):
    text: str
    key: str


_phrase_decoder = msgspec.json.Decoder(_PhraseTerms)


def own_name(field: str) -> str:
    """tantivy reads a dot as a path into JSON."""
    return field.replace(".", "_")


@cache
def _citation_fields() -> dict[str, dict[str, Any]]:
    return mappings.fields(mappings.definition("citations")["mappings"]["properties"])


@cache
def text_fields() -> dict[str, str]:
    """The analyser of each."""
    return {path: mapping["analyzer"] for path, mapping in _citation_fields().items() if mapping.get("type") == "text"}


@cache
def analysers() -> dict[str, tantivy.TextAnalyzer]:
    """Folding is done beforehand, since tantivy has no table of ours."""
    plain = (
        tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()),
        tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()),
    )
    exact, stemmed = (
        each.filter(tantivy.Filter.remove_long(_MAX_WORD_BYTES)).filter(tantivy.Filter.lowercase()) for each in plain
    )
    return {"plain": exact.build(), "stemmed": stemmed.filter(tantivy.Filter.stemmer("english")).build()}


def schema(role: Role) -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("id", indexed=True)  # signed: deleting by an unsigned term does nothing
    builder.add_bytes_field("source", stored=True)
    if role == "phrases":
        for field in _PhraseTerms.__struct_fields__:
            builder.add_text_field(field, tokenizer_name="raw", index_option="basic")
        return builder.build()
    builder.add_integer_field("date_order", fast=True)
    for field, analyser in text_fields().items():
        builder.add_text_field(own_name(field), tokenizer_name=analyser)
    for field in KEYWORD_FIELDS:
        builder.add_text_field(own_name(field), fast=True, tokenizer_name="raw", index_option="basic")
    return builder.build()


@cache
def _routes() -> list[tuple[str, list[str], list[str], str | None]]:
    """For each path that is searched: its first step, the rest, the text fields it feeds, and its keyword field."""
    routes = []
    for path, mapping in _citation_fields().items():
        targets = [own_name(field) for field in (path, *mapping.get("copy_to", ())) if field in text_fields()]
        if (targets and "private" not in mapping.get("meta", ())) or path in KEYWORD_FIELDS:
            outer, *inner = path.split(".")
            routes.append((outer, inner, targets, own_name(path) if path in KEYWORD_FIELDS else None))
    return routes


def encode(role: Role, source: bytes) -> bytes:
    """The JSON that tantivy's writer takes, but for the id."""
    if role == "phrases":
        terms = _phrase_decoder.decode(source)
        return msgspec.json.encode({"source": source, "text": terms.text, "key": terms.key})
    citation = msgspec.json.decode(source)
    document: dict[str, Any] = {"source": source, "date_order": citation["date_order"]}
    for outer, inner, targets, keyword in _routes():
        if not (found := citation[outer]):
            continue
        values: list[Any] = found if isinstance(found, list) else [str(found)]
        for name in inner:
            values = _inner_values(values, name)
        if keyword:
            document[keyword] = [value for value in set(values) if len(value) <= _MAX_KEYWORD_LENGTH]
        folded = list(map(fold, values)) if targets else ()
        for target in targets:
            document.setdefault(target, []).extend(folded)
    return msgspec.json.encode(document)


def _inner_values(objects: list[dict[str, Any]], name: str) -> list[Any]:
    values = [value for item in objects if (value := item[name])]
    return [text for value in values for text in value] if values and isinstance(values[0], list) else values
