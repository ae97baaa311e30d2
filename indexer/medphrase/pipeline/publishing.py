"""Stage 7: bringing an engine up to date with the library."""

from collections.abc import Iterable, Iterator
from itertools import repeat
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa

from medphrase.connection import publication_of
from medphrase.engines.base import Encoder, Engine, Entry, Layout, Publication, Role
from medphrase.errors import ServerError
from medphrase.files import new_name
from medphrase.pipeline.citation_documents import citation_document
from medphrase.pipeline.phrase_documents import phrase_documents
from medphrase.pipeline.workers import Workers
from medphrase.store import parts
from medphrase.store.catalog import Catalog, current
from medphrase.store.folder import Folder
from medphrase.store.layers import IdRange, column
from medphrase.store.manifest import Manifest
from medphrase.store.statistics import Counts, Phrases, Scores
from medphrase.store.vocabulary import Concepts

_ROWS_PER_TASK = 20_000


def check_ownership(engine: Engine, library_id: str | None) -> None:
    if engine.is_shared and (held := engine.publication()) and held.library != library_id:
        raise ServerError(
            f"{engine} holds another medphrase library. Choose another --index-name, "
            "or replace that library with `medphrase publish --replace`."
        )


def publish(
    folder: Folder, manifest: Manifest, engine: Engine, layout: Layout, rebuild: bool, workers: Workers
) -> None:
    """Send what has changed since the engine's last publication, or build anew beside it and swap."""
    held = engine.publication()
    wanted = publication_of(manifest, layout.over(held.layout) if held else layout)
    since = None if rebuild or held is None else _common_generation(held, wanted, manifest)
    if since is not None and held == wanted:
        return
    catalog, phrases = Catalog.of(folder, manifest), Phrases.of(folder, manifest)
    encode = engine.encoder()
    if since is None:
        whole_parts = [(catalog, part, entry.keyphrases, encode) for part, entry in manifest.parts.items()]
        citations = workers.run("Publishing citations", _citations_of_part, whole_parts)
    else:
        keyphrases = {part: entry.keyphrases for part, entry in manifest.parts.items()}
        ranges = catalog.since(since).ranges(parts.PART_ROWS)
        changed = [(catalog, id_range, since, keyphrases, encode) for id_range in ranges]
        citations = workers.run("Publishing citations", _changed_citations, changed)
        phrases = phrases.since(since)
    tables = phrases, Counts.of(folder, manifest), Scores.of(folder, manifest)
    calls = [(*tables, id_range, since, manifest.floor, encode) for id_range in phrases.ranges(_ROWS_PER_TASK)]
    files: dict[Role, Iterator[Path]] = {
        "citations": citations,
        "phrases": workers.run("Publishing phrases", _phrases, calls),
    }
    if since is None and wanted.concepts:  # they change only with the snapshot
        concepts = Concepts.of(folder, manifest)
        shares = [(concepts, id_range, encode) for id_range in concepts.ranges(_ROWS_PER_TASK)]
        files["concepts"] = workers.run("Publishing the vocabulary", _concepts, shares)
    engine.load(wanted, {role: _taken_over(paths) for role, paths in files.items()}, rebuild=since is None)


def _common_generation(held: Publication, wanted: Publication, manifest: Manifest) -> int | None:
    """Where the engine stands in the library's history, unless it needs a rebuild."""
    is_on_our_path = manifest.history[held.generation : held.generation + 1] == [held.change]
    is_built_alike = (held.projection, held.snapshot, held.layout.shards) == (
        wanted.projection,
        wanted.snapshot,
        wanted.layout.shards,
    )
    return held.generation if is_on_our_path and is_built_alike else None


def _handed_over(folder: Folder, role: Role, sources: dict[int, bytes], gone: list[int], encode: Encoder) -> Path:
    """Entries go through a file, which is several times quicker than the pipe from a worker."""
    documents = zip(sources, encode(role, list(sources), list(sources.values())), strict=True)
    path = folder.path / "scratch" / new_name()
    path.write_bytes(msgspec.msgpack.encode([*zip(gone, repeat(None)), *documents]))
    return path


def _taken_over(paths: Iterable[Path]) -> Iterator[Entry]:
    for path in paths:
        yield from msgspec.msgpack.decode(path.read_bytes(), type=list[Entry])
        path.unlink()


def _citations_of_part(catalog: Catalog, part: int, keyphrases: str, encode: Encoder) -> Path:
    citations = current(catalog.find(np.unique(parts.read_pmids(catalog.folder, part))))
    in_part = citations.filter(column(citations, "part") == np.uint64(part))
    sources = dict(_sources(catalog.folder, in_part, {part: keyphrases}))
    return _handed_over(catalog.folder, "citations", sources, [], encode)


def _changed_citations(
    catalog: Catalog, id_range: IdRange, since: int, keyphrases: dict[int, str], encode: Encoder
) -> Path:
    events = catalog.since(since).between(id_range)
    pmids = np.unique(column(events, "id")[column(events, "generation") > since])
    citations = current(catalog.find(pmids))
    gone = np.setdiff1d(pmids, column(citations, "id")).tolist()
    return _handed_over(
        catalog.folder, "citations", dict(_sources(catalog.folder, citations, keyphrases)), gone, encode
    )


def _sources(folder: Folder, citations: pa.Table, keyphrases: dict[int, str]) -> Iterator[tuple[int, bytes]]:
    for part, held in parts.by_part(citations):
        rows = column(held, "row")
        stored = parts.read_citations(folder, part, rows), *parts.read_keyphrases(folder, keyphrases[part], rows)
        for pmid, *pieces in zip(held["id"].to_pylist(), *stored, strict=True):
            yield pmid, citation_document(pmid, *pieces)


def _phrases(
    phrases: Phrases,
    counts: Counts,
    scores: Scores,
    id_range: IdRange,
    since: int | None,
    floor: int,
    encode: Encoder,
) -> Path:
    rows = phrases.between(id_range)
    if since is not None:
        rows = rows.filter(column(rows, "generation") > since)
    is_listed = column(rows, "citations") >= floor
    gone = [] if since is None else column(rows, "id")[~is_listed].view(np.int64).tolist()  # engines' ids are signed
    rows = rows.filter(is_listed)
    sources = phrase_documents(rows, counts, scores)
    return _handed_over(phrases.folder, "phrases", sources, gone, encode)


def _concepts(concepts: Concepts, id_range: IdRange, encode: Encoder) -> Path:
    rows = concepts.between(id_range).to_pylist()
    sources = {row.pop("id"): row for row in rows}
    encoded = {identity: msgspec.json.encode(source) for identity, source in sources.items()}
    return _handed_over(concepts.folder, "concepts", encoded, [], encode)
