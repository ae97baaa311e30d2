"""The embedded engine: two tantivy indexes inside the library folder."""

import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import msgspec
import tantivy

from medphrase.engines import embedded_documents as documents
from medphrase.engines.base import ROLES, Counted, Encoder, Entry, Page, Phrase, Publication, Role, commonest
from medphrase.engines.clauses import Clause
from medphrase.engines.embedded_queries import matching, ranked
from medphrase.errors import LibraryError
from medphrase.files import new_name, replace_atomically
from medphrase.records import IndexedCitation

_HEAP_PER_THREAD = 100_000_000
_EVERY_TERM = 2**31 - 1
_MAX_TIES = 20_000  # past this, equal hits keep tantivy's own order


class _Current(msgspec.Struct, frozen=True):
    build: str
    publication: Publication


class EmbeddedEngine:
    is_shared = False

    def __init__(self, library: Path, threads: int = 1) -> None:
        self._library = library
        self._folder = library / "engine"
        self._threads = threads
        self._opened: dict[Role, tuple[_Current, tantivy.Index]] = {}
        self._last_read: tuple[bytes, _Current | None] = (b"", None)

    def __str__(self) -> str:
        return f"the embedded engine in {self._library}"

    def publication(self) -> Publication | None:
        current = self._current()
        return current.publication if current else None

    def encoder(self) -> Encoder:
        return documents.encode

    def load(
        self, publication: Publication, citations: Iterable[Entry], phrases: Iterable[Entry], rebuild: bool
    ) -> None:
        current = self._current()
        build = new_name() if rebuild or not current else current.build
        try:
            for role, entries in zip(ROLES, (citations, phrases), strict=True):
                self._write(self._folder / build / role, role, entries, rebuild)
            replace_atomically(self._folder / "current.json", msgspec.json.encode(_Current(build, publication)))
        finally:
            self._remove_other_builds()

    def search(self, clause: Clause, rank_by: Sequence[str], offset: int, limit: int) -> Page:
        schema, searcher = self._searcher("citations")
        wanted = max(offset + limit, 1)  # a limit of 0 panics
        if rank_by:
            total, hits = _best(searcher, ranked(schema, clause, rank_by), wanted)
        else:
            result = searcher.search(matching(schema, clause), wanted, order_by_field="date_order")
            total, hits = result.count, [(0.0, address) for _, address in result.hits]  # type: ignore[attr-defined]
        page = [(score, searcher.doc(address)["source"][0]) for score, address in hits[offset : offset + limit]]
        return Page(total, [(score, msgspec.json.decode(source, type=IndexedCitation)) for score, source in page])

    def count_values(self, clause: Clause, limits: Mapping[str, int]) -> tuple[int, dict[str, Counted]]:
        schema, searcher = self._searcher("citations")
        query = matching(schema, clause)
        counted = {field: _commonest(searcher, query, field, limit) for field, limit in limits.items()}
        return _count(searcher, query), counted

    def phrases(self, field: Literal["text", "key"], values: Sequence[str]) -> list[Phrase]:
        schema, searcher = self._searcher("phrases")
        query = tantivy.Query.term_set_query(schema, field, list(values))
        hits = searcher.search(query, max(_count(searcher, query), 1)).hits
        return [msgspec.json.decode(searcher.doc(address)["source"][0], type=Phrase) for _, address in hits]

    def close(self) -> None:
        self._opened.clear()

    def _current(self) -> _Current | None:
        try:
            content = (self._folder / "current.json").read_bytes()
            if content != self._last_read[0]:
                self._last_read = content, msgspec.json.decode(content, type=_Current)
        except (FileNotFoundError, NotADirectoryError, msgspec.DecodeError):
            return None  # the next publication builds it again
        return self._last_read[1]

    def _searcher(self, role: Role) -> tuple[tantivy.Schema, tantivy.Searcher]:
        """Follows each publication, so that a long-lived reader needs no restart."""
        while True:
            current = self._current()
            if current is None:
                raise LibraryError(f"Nothing is published to {self}. Run `medphrase publish --server none`.")
            try:
                if role not in self._opened or self._opened[role][0] is not current:
                    with self._explained():
                        index = tantivy.Index.open(str(self._folder / current.build / role))
                        index.config_reader("manual")
                    self._opened[role] = current, index
            except LibraryError:
                if self._current() is current:  # not merely swapped just now
                    raise
            else:
                index = self._opened[role][1]
                return index.schema, index.searcher()

    def _write(self, path: Path, role: Role, entries: Iterable[Entry], rebuild: bool) -> None:
        path.mkdir(parents=True, exist_ok=True)
        with self._explained():
            index = tantivy.Index(documents.schema(role), str(path)) if rebuild else tantivy.Index.open(str(path))
            index.config_reader("manual")
            for name, analyser in documents.analysers().items():
                index.register_tokenizer(name, analyser)
            writer = index.writer(_HEAP_PER_THREAD * self._threads, self._threads)
            try:
                for identity, document in entries:
                    if not rebuild:
                        writer.delete_documents_by_term("id", identity)
                    if document:
                        writer.add_json(document.decode())
                writer.commit()
            finally:
                writer.wait_merging_threads()  # which also gives up tantivy's lock

    def _remove_other_builds(self) -> None:
        current = self._current()
        for path in self._folder.glob("*"):
            if re.fullmatch("[0-9a-f]{16}", path.name) and not (current and path.name == current.build):
                shutil.rmtree(path, ignore_errors=True)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """tantivy reports every fault as a ValueError."""
        try:
            yield
        except ValueError as error:
            raise LibraryError(
                f"Can't use {self}: {str(error)[:300]}. If the disk has room and the folder is open to you, "
                "run `medphrase publish --rebuild`."
            ) from error


def _count(searcher: tantivy.Searcher, query: tantivy.Query) -> int:
    return int(searcher.search(query, 1).count)  # type: ignore[attr-defined]


def _best(
    searcher: tantivy.Searcher, query: tantivy.Query, wanted: int
) -> tuple[int, list[tuple[float, tantivy.DocAddress]]]:
    """tantivy breaks ties by place in the index, which differs from build to build. So look past the last tie."""
    result = searcher.search(query, 2 * wanted)
    if len(result.hits) == 2 * wanted and result.hits[wanted - 1][0] == result.hits[-1][0]:
        result = searcher.search(query, wanted + _MAX_TIES)
    dates = searcher.fast_field_values("date_order", [address for _, address in result.hits])
    ordered = sorted(zip(result.hits, dates, strict=True), key=lambda pair: (pair[0][0], pair[1]), reverse=True)
    return result.count, [hit for hit, _ in ordered]  # type: ignore[attr-defined]


def _commonest(searcher: tantivy.Searcher, query: tantivy.Query, field: str, limit: int) -> Counted:
    """Counts are exact only if no segment is cut short. Ask for more values until the last tie is in."""
    size = 4 * limit
    while size:
        terms = {"field": documents.own_name(field), "size": size, "segment_size": _EVERY_TERM}
        buckets = searcher.aggregate(query, {"values": {"terms": terms}})["values"]["buckets"]
        if len(buckets) < size or size > _MAX_TIES or buckets[limit - 1]["doc_count"] > buckets[-1]["doc_count"]:
            return commonest(((bucket["key"], bucket["doc_count"]) for bucket in buckets), limit)
        size = min(10 * size, _MAX_TIES + 1)
    return []
