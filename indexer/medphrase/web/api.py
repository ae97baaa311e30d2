"""The routes under /api/. Each runs a reading command, whose docstring is its description in OpenAPI."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, get_type_hints

import msgspec
from fastapi import APIRouter, Request, Response

import medphrase
from medphrase import (
    Completion,
    Expansion,
    Extraction,
    Facets,
    IndexedCitation,
    LibraryError,
    ListedPhrase,
    MedphraseError,
    PhraseReport,
    Ranking,
    SearchResult,
    Status,
    Synonyms,
    Themes,
    Translation,
    UsageError,
    parse_queries,
)
from medphrase.web import parameters
from medphrase.web.parameters import FORM, JSON, Parameters, parse
from medphrase.web.responses import (
    FORMATS,
    LINES,
    Download,
    Problem,
    attachment,
    json_response,
    phrase_list,
    streaming_response,
)
from medphrase.web.service import Service, service_of
from medphrase.web.thread_pools import PoolName

DESCRIPTION = (
    "The reading commands of `medphrase`, with the JSON that they print. A command's positional arguments are `q`, and "
    "its options keep their long names. For a long query, POST the same parameters as JSON or as a form. A server "
    "that has a token needs `Authorization: Bearer TOKEN`."
)
MAX_QUERIES = 100
_ONLY_BY_POST = ("documents",)
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "The request is wrong, too large or not allowed"},
    503: {"model": Problem, "description": "The library is not available, or the server is busy"},
}


def get(service: Service, params: parameters.GetParameters) -> list[IndexedCitation]:
    """Citations by PMID, in the order given."""
    return service.library.get(params.q)


def search(service: Service, params: parameters.SearchParameters) -> SearchResult | list[Ranking]:
    """The hits of a query."""
    options: dict[str, Any] = params.model_dump(include={"limit", "expand", "any", *params.scope})
    if params.queries is None:
        options |= params.model_dump(include={"offset", "sort", "report"})
        return service.library.search(params.query, seeds=_as_file(params.seeds), **options)
    if params.query or params.offset or params.sort != "relevance" or params.seeds or params.report:
        raise UsageError("`queries` ranks from the first hit. Leave out `q`, `offset`, `sort`, `seeds` and `report`.")
    if len(queries := parse_queries(params.queries)) > MAX_QUERIES:
        raise UsageError(f"`queries` may have up to {MAX_QUERIES} lines. Send it in parts.")
    return list(service.library.rankings(queries, **options))


def _as_file(seeds: list[str]) -> bytes | None:
    """The content of a file of seeds. A string would name a file."""
    return "\n".join(seeds).strip().encode() or None


def similar(service: Service, params: parameters.SimilarParameters) -> SearchResult:
    """The citations most like one in the library."""
    return service.library.similar(params.q, limit=params.limit, offset=params.offset)


def facets(service: Service, params: parameters.FacetsParameters) -> Facets:
    """The keyphrases, headings, years, journals, types and authors of a query's hits, with exact counts."""
    lines = [line.strip() for text in params.hide for line in text.splitlines()]
    hide = [line for line in lines if line and not line.startswith("#")] if params.hide else None
    return service.library.facets(params.query, limit=params.limit, order=params.order, hide=hide, **params.scope)


def themes(service: Service, params: parameters.ThemesParameters) -> Themes:
    """A query's hits, grouped by subject. With `theme`, that theme is split again.

    A POST with `documents` groups those, and needs no library.
    """
    if params.documents is not None:
        if any(value for name, value in params.scope.items() if name not in ("auto", "dialect")):
            raise UsageError("`documents` can't be narrowed. Send only those that you want grouped.")
        return medphrase.themes(
            params.documents, params.query, count=params.count, title=params.title, text=params.text
        )
    if params.title or params.text:
        raise UsageError("`title` and `text` name fields of `documents`. Send those too.")
    return service.library.themes(params.query, count=params.count, **params.scope)


def suggest(service: Service, params: parameters.SuggestParameters) -> list[Completion]:
    """The text with its end completed by a phrase, an author or a journal. A count is that text's total with `auto`."""
    return service.library.suggest(params.query, limit=params.limit, **params.scope)


def expand(service: Service, params: parameters.ExpandParameters) -> Expansion:
    """Terms that would widen each concept of a query, and the wider query."""
    options = params.model_dump(include={"accept", "sensitive", "keep_scope"}) | params.scope
    return service.library.expand(
        params.query, seeds=_as_file(params.seeds), accept_kinds=params.accept_kind, **options
    )


def translate(service: Service, params: parameters.TranslateParameters) -> Translation:
    """A query or a strategy in PubMed's syntax or Ovid's, with a warning for each loss."""
    write = service.library.translate if service.has_library else medphrase.translate
    return write(" ".join(params.q), strategy=params.strategy, to=params.to, dialect=params.dialect)


def phrase(service: Service, params: parameters.PhraseParameters) -> list[PhraseReport]:
    """Each string's quality, counts, variants and features."""
    return service.library.phrase(params.q)


def phrases(service: Service, params: parameters.PhrasesParameters) -> Download:
    """The library's phrases, best first."""
    listed = service.library.phrases(min_quality=params.min_quality, limit=None if params.all else params.limit)
    return phrase_list(listed, params.format)


def synonyms(service: Service, params: parameters.SynonymsParameters) -> Download:
    """Variant groups and concepts, as rules for a server's `synonym_graph` filter."""
    result = service.library.synonyms(limit=params.limit, stop_words=params.stop_words)
    if params.format == "solr":
        return Download([f"{rule}\n" for rule in result.rules], "text/plain")
    return Download([msgspec.json.encode(result)], JSON)


def export(service: Service, params: parameters.ExportParameters) -> Download:
    """Every hit of a query, newest first, as a file."""
    pieces = service.library.export(params.query, format=params.format, fields=params.fields, **params.scope)
    return attachment(pieces, params.query, params.format)


def status(service: Service, params: parameters.Parameters) -> Status:
    """What the library holds."""
    return service.library.status()


def extract(service: Service, params: parameters.ExtractParameters) -> Download:
    """A text's keyphrases and abbreviations. Several texts give a line of JSON each, whose `id` counts from 1."""
    lines = [msgspec.json.encode(each).decode() + "\n" for each in service.extract(params.q, params.top, params.method)]
    return Download(lines, LINES if len(lines) > 1 else "application/json")


@dataclass(frozen=True)
class Health:
    status: str


def health(service: Service, params: parameters.Parameters) -> Health:
    """200 while the library can be searched, and 503 while it can't. It needs no token."""
    try:
        if service.has_library:
            service.checked_status()
    except MedphraseError:
        raise LibraryError("The library can't be searched. Try a search to see why.") from None
    return Health("ok")


@dataclass(frozen=True)
class Command:
    """A route of the API, which takes its name, parameters and result type from the function `run`."""

    run: Callable[[Service, Any], object]
    example: str  # a query string, for the API's page
    pool: PoolName | None = None  # None lets the parameters decide
    json_type: Any = None  # of a download
    media_types: tuple[str, ...] = ()  # of a download, besides JSON


COMMANDS = (
    Command(search, "q=hearing+loss&filter=years:2015-2030&limit=3"),
    Command(facets, "q=hearing+loss&without-phrase=mice&limit=5"),
    Command(themes, "q=hearing+loss", "heavy"),
    Command(suggest, "q=cochlear+im&limit=5"),
    Command(expand, "q=deafness", "heavy"),
    Command(translate, "q=deaf*[tiab]+AND+review[pt]&to=ovid", "long"),
    Command(get, "q={pmid}"),
    Command(similar, "q={pmid}&limit=3"),
    Command(phrase, "q=hearing+loss", "long"),
    Command(phrases, "min-quality=0.5&limit=5", "quick", list[ListedPhrase], ("text/csv",)),
    Command(synonyms, "limit=5", "heavy", Synonyms, ("text/plain",)),
    Command(export, "q={pmid}&format=ris", "long", None, tuple(media_type for _, media_type in FORMATS.values())),
    Command(extract, "q=Cochlear+implants+restore+hearing.", "heavy", Extraction, (LINES,)),
    Command(status, ""),
    Command(health, ""),
)


def router() -> APIRouter:
    routes = APIRouter(prefix="/api", responses=_PROBLEMS)
    for command in COMMANDS:
        _add_route(routes, command)
    return routes


def _add_route(routes: APIRouter, command: Command) -> None:
    name, hints = command.run.__name__, get_type_hints(command.run)
    kind: type[Parameters] = hints["params"]

    async def answer(request: Request) -> Response:
        service = service_of(request)
        with (
            service.upload() if kind.max_json_bytes > parameters.MAX_BYTES and _may_be_large(request) else nullcontext()
        ):
            return await run(service, await parse(request, kind), request)

    async def run(service: Service, params: Parameters, request: Request) -> Response:
        def work() -> Response | Download:
            result = command.run(service, params)
            return result if isinstance(result, Download) else json_response(result)

        result = await service.pools[command.pool or params.pool].run(work, request)
        return streaming_response(request, result) if isinstance(result, Download) else result

    schema = kind.model_json_schema()
    body = {"content": {JSON: {"schema": schema}, FORM: {"schema": schema}}}
    forms: dict[str, dict[str, Any]] = {"GET": {"parameters": _query_parameters(schema)}, "POST": {"requestBody": body}}
    for method in forms if kind.model_fields else ["GET"]:
        routes.add_api_route(
            f"/{name}",
            answer,
            methods=[method],
            operation_id=name if method == "GET" else f"{name}_by_post",
            summary=name,
            description=command.run.__doc__,
            openapi_extra=forms[method],
            **_response_description(command, hints["return"]),
        )


def _may_be_large(request: Request) -> bool:
    return (
        "transfer-encoding" in request.headers or int(request.headers.get("content-length", 0)) > parameters.MAX_BYTES
    )


def _query_parameters(schema: dict[str, Any]) -> list[dict[str, Any]]:
    """OpenAPI's list of parameters for a model's schema. A query string has no null, so optional types lose theirs."""
    return [
        {
            "name": name,
            "in": "query",
            "required": name in schema.get("required", ()),
            "description": field["description"],
            "schema": field.get("anyOf", [field])[0],
        }
        for name, field in schema["properties"].items()
        if name not in _ONLY_BY_POST
    ]


def _response_description(command: Command, result: Any) -> dict[str, Any]:
    if result is not Download:
        return {"response_model": result}
    content = {media_type: {"schema": {"type": "string"}} for media_type in command.media_types}
    rows = {"response_model": command.json_type} if command.json_type else {"response_class": Response}
    return {"responses": {200: {"content": content}}, **rows}
