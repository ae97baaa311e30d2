"""tantivy's schema, derived from the servers' mapping so that both search the same text."""

from collections.abc import Sequence
from functools import cache

import tantivy

from medphrase.engines import mappings
from medphrase.engines.base import Role
from medphrase.engines.mappings import citation_fields, date_fields
from medphrase.engines.stems import stems

KEYWORD_FIELDS = ("keyphrases.keys", "mesh.name", "journal", "year", "links.type", "publication_types", "authors")
SPACER = "þ"  # a word that takes a place and is not indexed. No folded text has it
_MAX_WORD_BYTES = 4000  # the mapping's 1,000 characters, at most


def own_name(field: str) -> str:
    """tantivy reads a dot as a path into JSON."""
    return field.replace(".", "_")


@cache
def text_fields() -> dict[str, str]:
    """The analyser of each."""
    return {path: mapping["analyzer"] for path, mapping in citation_fields().items() if mapping.get("type") == "text"}


@cache
def parts_of(field: str) -> list[str]:
    """Text fields that a server copies into this one. With no limit on clauses here, they are searched in place."""
    alike = (path for path, analyser in text_fields().items() if analyser == text_fields()[field])
    return [path for path in alike if field in citation_fields()[path].get("copy_to", ())]


@cache
def side_fields(role: Role) -> dict[str, str]:
    """The type of each keyword and long field that a side index can be searched by."""
    fields = mappings.definition(role)["mappings"]["properties"].items()
    return {name: each["type"] for name, each in fields if each["type"] in ("keyword", "long") and "index" not in each}


def analysers() -> dict[str, tantivy.TextAnalyzer]:
    """Text is folded and stemmed beforehand, since tantivy has neither our table nor Porter's algorithm."""
    not_too_long = tantivy.Filter.remove_long(_MAX_WORD_BYTES)
    plain = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()).filter(tantivy.Filter.lowercase())
    plain = plain.filter(tantivy.Filter.custom_stopword([SPACER]))
    stemmed = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace())
    return {"plain": plain.filter(not_too_long).build(), "stemmed": stemmed.filter(not_too_long).build()}


def terms(analyser: str, words: Sequence[str]) -> list[str]:
    """What a field with this analyser holds for these search words."""
    return stems(words) if analyser == "stemmed" else list(words)


def schema(role: Role) -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("id", indexed=True)  # signed: deleting by an unsigned term does nothing
    builder.add_bytes_field("source", stored=True)
    if role != "citations":
        for field, kind in side_fields(role).items():
            if kind == "long":
                builder.add_integer_field(field, fast=True)
            else:
                builder.add_text_field(field, tokenizer_name="raw", index_option="basic")
        return builder.build()
    builder.add_bytes_field("sketch", stored=True)
    for field in ("date_order", "lot", *date_fields()):
        builder.add_integer_field(field, fast=True)
    for field, analyser in text_fields().items():
        builder.add_text_field(own_name(field), tokenizer_name=analyser)
    builder.add_text_field("facts", tokenizer_name="raw", index_option="basic")
    for field in KEYWORD_FIELDS:
        builder.add_text_field(own_name(field), fast=True, tokenizer_name="raw", index_option="basic")
    return builder.build()
