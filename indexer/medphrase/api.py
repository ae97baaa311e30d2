"""The public functions. Heavy libraries are imported only by the calls that need them."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from medphrase.connection import locate
from medphrase.engines.base import Layout
from medphrase.errors import UsageError
from medphrase.query.library import Library
from medphrase.records import Citation, Deletion
from medphrase.results import Status, Summary

StrPath = str | os.PathLike[str]


def open(library: Any = None, *, server: Any = None, index_name: str | None = None) -> Library:
    """Open a library by its folder, a server's URL, or your own `elasticsearch.Elasticsearch`.

    What is not given comes from the environment, and then from what the library remembers.
    """
    is_folder = (
        library is None or isinstance(library, os.PathLike) or (isinstance(library, str) and "://" not in library)
    )
    if not is_folder and server is not None:
        raise UsageError("Give the server once: as the first argument, or as `server` beside a library's folder.")
    return Library(locate(library, server, index_name) if is_folder else locate(None, library, index_name))


def index(
    paths: StrPath | Iterable[StrPath],
    library: StrPath | None = None,
    *,
    server: Any = None,
    index_name: str | None = None,
    workers: int | None = None,
    rescore: bool = False,
    progress: bool = True,
) -> Summary:
    """Create or update a library from files and folders, and bring its engine up to date.

    If a file is bad or the server fails, the rest is kept and `IncompleteIndexing` is raised.
    """
    from medphrase.pipeline import build
    from medphrase.pipeline.workers import Workers

    _require_at_least(1, workers=workers)
    names = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if "" in names:  # as from a shell variable that is not set
        raise UsageError("A path is empty. For the current folder, write `.`")
    given = [Path(name).expanduser() for name in names]
    return build.index(given, locate(library, server, index_name), rescore, Workers(workers, progress))


def publish(
    library: StrPath | None = None,
    *,
    server: Any = None,
    index_name: str | None = None,
    shards: int | None = None,
    replicas: int | None = None,
    rebuild: bool = False,
    replace: bool = False,
    workers: int | None = None,
    progress: bool = True,
) -> Status:
    """Put a library on a server, or with `server="none"` on the embedded engine. The library remembers the place."""
    from medphrase.pipeline import build
    from medphrase.pipeline.workers import Workers

    _require_at_least(1, workers=workers, shards=shards)
    _require_at_least(0, replicas=replicas)
    place = locate(library, server, index_name)
    if place.target.server is None and (shards, replicas) != (None, None):
        raise UsageError("Shards and replicas are a server's. Give --server too.")
    build.publish_library(place, Layout(shards, replicas), rebuild, replace, Workers(workers, progress))
    with Library(place) as published:
        return published.status()


def read(path: StrPath) -> Iterator[Citation | Deletion]:
    """A file's citations and deletions, streamed in their order. At damage, `InputError` is raised."""
    from medphrase.medline import reader

    return reader.read(Path(path).expanduser())


def _require_at_least(least: int, **values: int | None) -> None:
    for name, value in values.items():
        if value is not None and value < least:
            raise UsageError(f"{name.capitalize()} must be {least} or more, not {value}.")
