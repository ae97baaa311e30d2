"""The parameters of each API route, and how they are parsed from a request.

An alias is the option's name on the command line. No parameter names a file, and the API refuses an unknown one.
"""

import asyncio
import re
from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Literal, TypeVar, get_origin
from urllib.parse import parse_qsl

import msgspec
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from medphrase import MAX_COMPLETIONS, MAX_FACET_ROWS, MAX_HITS, MAX_THEMES, ExportFormat, UsageError
from medphrase.web import dsl_guard
from medphrase.web.thread_pools import PoolName

DEFAULT_TOP = 10
MAX_ITEMS = 1000
MAX_TEXT = 200_000
_MAX_PHRASES = 100
_MAX_FIELDS = 20
_MAX_SYNONYMS = 100_000
_LONG_QUERY = 1000  # characters
_MANY_ROWS = 200
MAX_BYTES = 1_000_000  # of an address, and of a body
MAX_DOCUMENTS, MAX_DOCUMENTS_BYTES = 10_000, 50_000_000  # for `themes`
BODY_SECONDS = 30
FORM, JSON = "application/x-www-form-urlencoded", "application/json"
_MAX_PARAMETERS = 5000
_MAX_JSON_VALUES = 3_000_000  # each becomes an object in memory

Dialect = Annotated[
    Literal["auto", "pubmed", "ovid"],
    Field(description="The syntax of `q` or `strategy`. `auto` tells it from the text."),
]
Seeds = Annotated[
    list[str], Field(description="Citations that it should find, as text: PMIDs, DOIs, or an export such as RIS.")
]
Strategy = Annotated[str | None, Field(description="The text of numbered lines, in place of `q`.")]


class Parameters(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        alias_generator=lambda name: name.replace("_", "-"),
        model_title_generator=lambda model: model.__name__.removesuffix("Parameters"),
    )
    max_json_bytes: ClassVar[int] = MAX_BYTES

    @property
    def pool(self) -> PoolName:
        """The thread pool for this request, by its likely cost."""
        rows = getattr(self, "limit", 0) + getattr(self, "offset", 0) + len(getattr(self, "q", ""))
        return "long" if rows > _MANY_ROWS else "quick"


class FilterParameters(Parameters):
    q: list[str] = Field(default=[], description="The query; `*` is everything. Several are joined by spaces.")
    phrases: list[str] = Field(default=[], alias="phrase", max_length=_MAX_PHRASES, description="Require a keyphrase.")
    without_phrases: list[str] = Field(
        default=[], alias="without-phrase", max_length=_MAX_PHRASES, description="Exclude one."
    )
    filters: list[str] = Field(
        default=[],
        alias="filter",
        description="Require a row of another facet, such as `mesh:Humans` or `years:2000-2010`.",
    )
    without_filters: list[str] = Field(default=[], alias="without-filter", description="Exclude one.")

    @property
    def query(self) -> str:
        return " ".join(self.q)

    @property
    def scope(self) -> dict[str, Any]:
        """The keyword arguments that go with the query in each call of the library."""
        return self.model_dump(include=set(QueryParameters.model_fields) - {"q"})


class QueryParameters(FilterParameters):
    theme: str | None = Field(default=None, description="Keep to one of the query's themes, by its id.")
    strategy: Strategy = None
    auto: bool = Field(False, description="Read `q` as a search box would: a title, a reference, a question, a typo.")
    dialect: Dialect = "auto"

    @property
    def pool(self) -> PoolName:
        if self.theme or self.strategy or len(self.query) > _LONG_QUERY:  # a theme may have to be found again
            return "long"
        return super().pool


class DslParameters(QueryParameters):
    """Those of the API's commands. The pages take no DSL."""

    dsl: str | dict[str, Any] | None = Field(
        default=None,
        description="A query in the search server's own language, as JSON. It may have no script and no lookup.",
    )

    @field_validator("dsl")
    @classmethod
    def _checked(cls, dsl: str | dict[str, Any]) -> dict[str, Any]:
        try:
            query = msgspec.json.decode(dsl, type=dict[str, Any]) if isinstance(dsl, str) else dsl
        except (msgspec.DecodeError, RecursionError) as error:
            raise ValueError(f"It is not a JSON object: {error}") from None
        dsl_guard.check(query)
        return query

    @property
    def scope(self) -> dict[str, Any]:
        return super().scope | ({} if self.dsl is None else {"dsl": self.dsl})

    @property
    def pool(self) -> PoolName:
        return super().pool if self.dsl is None else "long"


class GetParameters(Parameters):
    q: list[str] = Field(max_length=MAX_ITEMS, description="PMIDs, also between commas. Unknown ones are left out.")

    @field_validator("q")
    @classmethod
    def _pmids(cls, texts: list[str]) -> list[str]:
        if len(pmids := pasted_pmids(texts)) > MAX_ITEMS:
            raise ValueError(f"It may have up to {MAX_ITEMS:,} PMIDs")
        if wrong := next((each for each in pmids if not (each.isascii() and each.isdigit())), None):
            raise ValueError(f"{wrong[:40]!r} is not a PMID. Give numbers, as in 33417889,33417890")
        return pmids


class SearchParameters(DslParameters):
    limit: int = Field(20, ge=0, le=MAX_HITS, description="How many hits.")
    offset: int = Field(0, ge=0, le=MAX_HITS, description="Skip this many hits.")
    sort: Literal["relevance", "date"] = Field("relevance", description="The order of hits.")
    expand: bool = Field(False, description="Rank also by the words of the best hits.")
    any: bool = Field(False, description="Take `q` as plain prose, and rank by any of its words.")
    queries: str | None = Field(default=None, description="The text of `id<TAB>query` lines. Gives a ranking for each.")
    seeds: Seeds = []
    report: bool = Field(False, description="Also give the search as a review reports it.")

    @property
    def pool(self) -> PoolName:
        if self.queries:
            return "heavy"
        return "long" if self.expand or self.seeds else super().pool


class SimilarParameters(Parameters):
    q: str = Field(description="A PMID.")
    limit: int = Field(20, ge=0, le=MAX_HITS, description="How many hits.")
    offset: int = Field(0, ge=0, le=MAX_HITS, description="Skip this many hits.")


class FacetsParameters(DslParameters):
    limit: int = Field(20, ge=0, le=MAX_FACET_ROWS, description="How many rows in each facet.")
    order: Literal["distinctive", "count"] = Field("distinctive", description="Of the phrases.")
    hide: list[str] = Field(default=[], description="Phrases to leave out, in place of the library's own list.")


class ThemesParameters(DslParameters):
    max_json_bytes = MAX_DOCUMENTS_BYTES

    count: int | None = Field(default=None, ge=1, le=MAX_THEMES, description="How many themes. Chosen unless given.")
    documents: list[Any] | None = Field(
        default=None,
        max_length=MAX_DOCUMENTS,
        description="Group these, and not the library's hits: strings, objects with `id`, `title` and `abstract` or "
        "`text`, or a search engine's hits. Only in a JSON body. No label restates `q`.",
    )
    title: str | None = Field(default=None, description="The field of `documents` that holds a title.")
    text: list[str] = Field(default=[], max_length=_MAX_FIELDS, description="The fields that hold their text.")


class SuggestParameters(FilterParameters):
    q: list[str] = Field(description="All that has been typed.")
    limit: int = Field(20, ge=0, le=MAX_COMPLETIONS, description="How many rows.")


class ExpandParameters(QueryParameters):
    seeds: Seeds = []
    accept: list[str] = Field(default=[], max_length=MAX_ITEMS, description="Use this suggestion.")
    accept_kind: list[str] = Field(default=[], description="Use all of a kind. Without either, variant and synonym.")
    sensitive: bool = Field(False, description="Use all that a reviewer who must miss nothing would.")
    keep_scope: bool = Field(
        False, description="Count within the filters and the theme, but leave them out of the query."
    )


class TranslateParameters(Parameters):
    q: list[str] = Field(default=[], description="The query. Several are joined by spaces.")
    strategy: Strategy = None
    to: Literal["pubmed", "ovid"] | None = Field(default=None, description="What to write. By default, the other one.")
    dialect: Dialect = "auto"


class PhraseParameters(Parameters):
    q: list[str] = Field(max_length=MAX_ITEMS, description="Strings to look up.")


class PhrasesParameters(Parameters):
    min_quality: float = Field(0, ge=0, le=1, description="Leave out phrases that score less.")
    limit: int = Field(20, ge=0, description="How many phrases.")
    all: bool = Field(False, description="No limit.")
    format: Literal["json", "csv"] = Field("json", description="What to write.")


class SynonymsParameters(Parameters):
    limit: int = Field(_MAX_SYNONYMS, ge=0, le=_MAX_SYNONYMS, description="The most rules, commonest first.")
    stop_words: bool = Field(False, description="Keep terms such as `vitamin A`, for an analyser with no stop filter.")
    format: Literal["json", "solr"] = Field("json", description="`solr` gives a rule on each line.")


class ExportParameters(DslParameters):
    format: ExportFormat = Field("jsonl", description="What to write.")
    fields: str | None = Field(default=None, description="For csv, jsonl and parquet: which fields, between commas.")


class ExtractParameters(Parameters):
    q: list[str] = Field(
        max_length=MAX_ITEMS, description=f"The text of each document: {MAX_TEXT:,} characters in all."
    )
    top: int = Field(DEFAULT_TOP, ge=1, description="At most this many keyphrases.")
    method: Literal["default", "sarkar", "kea"] = Field("default", description="How to choose them.")


def pasted_pmids(texts: list[str]) -> list[str]:
    """The PMIDs in pasted text. Always a list, since the library would take a string for a file's name."""
    return re.findall(r"[^\s,;]+", re.sub(r"(?i)\bpmids?:?|\[pmid\]|\bOR\b", " ", " ".join(texts)))


Model = TypeVar("Model", bound=Parameters)


async def parse(request: Request, kind: type[Model], ignores_unknown: bool = False) -> Model:
    """The parameters in a request's path, query string and body. A bad one raises `UsageError`."""
    pairs = [*request.path_params.items(), *_parse_form(request.scope["query_string"])]
    media_type = request.headers.get("content-type", FORM).partition(";")[0].strip().lower()
    max_bytes = kind.max_json_bytes if media_type == JSON else MAX_BYTES
    if request.method == "POST" and (body := await _read_body(request, max_bytes)):
        if media_type not in (FORM, JSON):
            raise HTTPException(415, f"Send a body as {JSON} or {FORM}.")
        pairs += _parse_json(body, "documents" in kind.model_fields) if media_type == JSON else _parse_form(body)
    try:
        return kind.model_validate(_group_by_name(pairs, kind, ignores_unknown))
    except ValidationError as error:
        first = error.errors()[0]
        reason = "It is needed" if first["type"] == "missing" else first["msg"].replace(" after validation", "")
        reason = reason.removeprefix("Value error, ").rstrip(".")
        raise UsageError(f"Check the parameter `{first['loc'][0]}`. {reason}.") from None


async def _read_body(request: Request, max_bytes: int) -> bytes:
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for piece in request.stream():
                body += piece
                if len(body) > max_bytes:
                    raise HTTPException(413, f"A request may have up to {max_bytes:,} bytes here. Send less.")
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, f"The request did not arrive within {BODY_SECONDS} seconds. Send it again.") from None
    return bytes(body)


def _parse_form(encoded: bytes) -> list[tuple[str, Any]]:
    try:
        return parse_qsl(encoded.decode(), keep_blank_values=True, errors="strict", max_num_fields=_MAX_PARAMETERS)
    except UnicodeError:
        raise UsageError("The parameters are not UTF-8. Encode them so.") from None
    except ValueError:
        raise UsageError(f"There may be up to {_MAX_PARAMETERS:,} parameters. Send fewer.") from None


def _parse_json(body: bytes, takes_documents: bool) -> list[tuple[str, Any]]:
    if len(body) > MAX_BYTES and body.count(b"{") + body.count(b"[") + body.count(b",") > _MAX_JSON_VALUES:
        raise HTTPException(413, f"A body may have up to {_MAX_JSON_VALUES:,} values. Send only the fields to read.")
    try:
        kind: Any = dict[str, Any] | list[Any] if takes_documents else dict[str, Any]
        values = msgspec.json.decode(body, type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise UsageError(f"The body is not a JSON object of parameters: {error}.") from None
    match values:  # the documents may be the whole body, also as a search engine's reply
        case list(documents) | {"hits": {"hits": documents}} if takes_documents:
            return [("documents", documents)]
    return [
        (name, each)
        for name, value in values.items()
        for each in (value if isinstance(value, list) and name != "documents" else [value])
    ]


def _group_by_name(pairs: Iterable[tuple[str, Any]], kind: type[Parameters], ignores_unknown: bool) -> dict[str, Any]:
    types = {str(field.alias): field.annotation for field in kind.model_fields.values()}
    values: dict[str, Any] = {}
    for written, value in pairs:
        if (name := written.replace("_", "-")) not in types:
            if ignores_unknown:
                continue
            raise UsageError(f"There is no parameter {written[:40]!r} here. It takes {', '.join(types) or 'none'}.")
        if value is None:
            continue
        if get_origin(types[name]) is list:
            values.setdefault(name, []).append(value)
        elif name in values:
            raise UsageError(f"The parameter `{name}` is given more than once. Give it one value.")
        else:
            values[name] = True if types[name] is bool and value == "" else value  # a bare flag, as in `&any`
    return values
