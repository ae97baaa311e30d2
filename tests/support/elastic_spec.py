"""Checks requests against Elastic's own specification, for want of an Elasticsearch server to send them to."""

import json
import shutil
import subprocess
import tarfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from support import Unavailable, cached
from support.elastic_types import Problem, Types, full_name, instance_of, mismatch, nearest_miss, spellings

PACKAGE = "@elastic/request-converter"
VERSIONS = ("8.19.1", "9.5.0")


class Specification:
    """The REST API of one version of Elasticsearch."""

    def __init__(self, version: str, schema: dict):
        self.version = version
        self._types = Types(schema["types"])
        self._routes = defaultdict(list)
        for endpoint in schema["endpoints"]:
            for url in endpoint["urls"]:
                template = _segments(url["path"])
                for method in url["methods"]:
                    self._routes[method, len(template)].append((template, endpoint))

    def __repr__(self) -> str:
        return f"Elasticsearch {self.version}"

    def problems(self, method: str, target: str, body: dict | bytes | None = None) -> list[str]:
        """What is wrong with a request. `target` is its path and query string; a body of bytes is JSON or NDJSON."""
        url = urlsplit(target)
        endpoint = self._endpoint(method, url.path)
        if endpoint is None:
            return [f"no endpoint for {method} {url.path}"]
        request = self._types.definitions[full_name(endpoint["request"])]
        return [str(problem) for problem in (*self._query(url.query, request), *self._body(body, request, endpoint))]

    def _endpoint(self, method: str, path: str) -> dict | None:
        segments = _segments(path)
        routes = [route for route in self._routes[method, len(segments)] if all(map(_fits, segments, route[0]))]
        return min(routes, key=lambda route: "".join(route[0]).count("{"))[1] if routes else None

    def _query(self, query: str, request: dict) -> Iterator[Problem]:
        common = self._types.definitions["_spec_utils.CommonQueryParameters"]["properties"]
        types = {name: member["type"] for member in common + request["query"] for name in spellings(member)}
        for name, text in parse_qsl(query, keep_blank_values=True):
            where = (f"?{name}",)
            if name not in types:
                yield Problem(where, "unknown parameter")
            else:
                yield from nearest_miss(self._types.problems(value, types[name], where) for value in _readings(text))

    def _body(self, body: dict | bytes | None, request: dict, endpoint: dict) -> Iterator[Problem]:
        where = ("body",)
        if body in (None, b""):
            if endpoint["requestBodyRequired"]:
                yield Problem(where, "required but missing")
        elif request["body"]["kind"] == "no_body":
            yield Problem(where, f"{endpoint['name']} takes none")
        elif endpoint["name"] == "bulk":
            yield from self._bulk(body)
        else:
            expected = request["body"].get("value") or instance_of(full_name(request["name"]))
            yield from self._json(body if isinstance(body, bytes) else json.dumps(body), expected, where)

    def _bulk(self, body: dict | bytes) -> Iterator[Problem]:
        if not isinstance(body, bytes) or not body.endswith(b"\n"):
            yield Problem(("body",), "expected lines of JSON, each ending in a newline")
            return
        lines = enumerate(body.splitlines(), start=1)
        for number, action in lines:
            where = (f"line {number}",)
            if problems := list(self._json(action, instance_of("_global.bulk.OperationContainer"), where)):
                yield from problems
                return  # from here on, there is no telling actions from documents
            if "delete" not in json.loads(action):
                _, document = next(lines, (None, b""))
                yield from self._json(document, instance_of("_types.Metadata"), (*where, "document"))  # any object

    def _json(self, text: str | bytes, expected: dict, where: tuple) -> Iterator[Problem]:
        try:
            value = json.loads(text, parse_constant=_refuse)
        except ValueError:
            yield mismatch(where, "JSON", text)
        else:
            yield from self._types.problems(value, expected, where)


@cache
def specifications() -> list[Specification]:
    """One for each major version that we support. Raises `Unavailable` if they can't be fetched."""
    folders = {version: cached(f"elastic-spec-{version}", partial(_fetch, version)) for version in VERSIONS}
    return [
        Specification(version, json.loads((folder / "schema.json").read_bytes())) for version, folder in folders.items()
    ]


def _fetch(version: str, folder: Path) -> None:
    package = f"{PACKAGE}@{version}"
    if not shutil.which("npm"):
        raise Unavailable(f"fetching {package} needs npm on PATH")
    folder.mkdir()
    result = subprocess.run(["npm", "pack", "--fetch-retries=0", package], cwd=folder, capture_output=True, text=True)
    if result.returncode:
        raise Unavailable(f"could not fetch {package}: {result.stderr.strip()[:500]}")
    with tarfile.open(next(folder.glob("*.tgz"))) as archive:
        (folder / "schema.json").write_bytes(archive.extractfile("package/dist/schema.json").read())


def _refuse(constant: str):
    raise ValueError(f"Python writes {constant}, but JSON has no such number")


def _segments(path: str) -> list[str]:
    return path.removeprefix("/").split("/")


def _fits(segment: str, template: str) -> bool:
    if template == "{index}" and segment.startswith("_"):  # or `/_serch` would pass for an index
        return segment == "_all"
    return bool(segment) if template.startswith("{") else segment == template


def _readings(text: str) -> Iterator:
    """What a query parameter's text may stand for. A bare `?pretty` is true."""
    yield text or True
    yield text.split(",")
    with suppress(ValueError):
        yield json.loads(text)
