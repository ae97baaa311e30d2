"""tantivy's schema and documents, derived from the servers' mapping so that both search the same text."""

from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Any

import msgspec
import tantivy

from medphrase.engines import mappings
from medphrase.engines.base import Role
from medphrase.engines.stems import stems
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
    """Text is folded and stemmed beforehand, since tantivy has neither our table nor Porter's algorithm."""
    not_too_long = tantivy.Filter.remove_long(_MAX_WORD_BYTES)
    plain = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()).filter(tantivy.Filter.lowercase())
    stemmed = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace())
    return {"plain": plain.filter(not_too_long).build(), "stemmed": stemmed.filter(not_too_long).build()}


def terms(analyser: str, text: str) -> list[str]:
    """What a field with this analyser holds for this text."""
    return analysers()[analyser].analyze(stems(fold(text)) if analyser == "stemmed" else fold(text))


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


@dataclass(frozen=True)
class _Route:
    """A path into a citation's JSON, and the fields that its values go to."""

    path: list[str]
    plain_fields: list[str]
    stemmed_fields: list[str]
    keyword_field: str | None


@cache
def _routes() -> list[_Route]:
    routes = []
    for path, mapping in _citation_fields().items():
        targets = [field for field in (path, *mapping.get("copy_to", ())) if field in text_fields()]
        if (targets and "private" not in mapping.get("meta", ())) or path in KEYWORD_FIELDS:
            keyword = own_name(path) if path in KEYWORD_FIELDS else None
            plain, stemmed = (
                [own_name(each) for each in targets if text_fields()[each] == name] for name in analysers()
            )
            routes.append(_Route(path.split("."), plain, stemmed, keyword))
    return routes


def encode(role: Role, identity: int, source: bytes) -> bytes:
    """The JSON that tantivy's writer takes."""
    if role == "phrases":
        phrase = _phrase_decoder.decode(source)
        return msgspec.json.encode({"id": identity, "source": source, "text": phrase.text, "key": phrase.key})
    citation, is_ascii = msgspec.json.decode(source), source.isascii()
    document: dict[str, Any] = {"id": identity, "source": source, "date_order": citation["date_order"]}
    for route in _routes():
        if not (found := citation.get(route.path[0])):
            continue
        values: list[Any] = found if isinstance(found, list) else [str(found)]
        for name in route.path[1:]:
            values = [item[name] for item in values if name in item]
            values = list(chain.from_iterable(values)) if values and isinstance(values[0], list) else values
        if route.keyword_field:
            document[route.keyword_field] = [value for value in set(values) if len(value) <= _MAX_KEYWORD_LENGTH]
        if not is_ascii and (route.plain_fields or route.stemmed_fields):
            values = [value if value.isascii() else fold(value) for value in values]
        for field in route.plain_fields:  # not ranked, so a repeated affiliation adds nothing
            document[field] = [*document.get(field, ()), *dict.fromkeys(values)]
        stemmed = list(map(stems, values)) if route.stemmed_fields else []
        for field in route.stemmed_fields:
            document[field] = [*document.get(field, ()), *stemmed]
    return msgspec.json.encode(document)
