"""An open library."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Self

from medphrase.connection import Place, connect, publication_of
from medphrase.engines.base import Publication
from medphrase.query import facets, phrases, search
from medphrase.query.keys import keys_of
from medphrase.query.plan import Plan, make_plan
from medphrase.records import IndexedCitation
from medphrase.results import Facets, ListedPhrase, PhraseReport, SearchResult, Status
from medphrase.store.manifest import Manifest


class Library:
    """Made by `medphrase.open`. It follows later updates, and may be shared between threads."""

    def __init__(self, place: Place) -> None:
        if place.target.server is None and not place.folder.exists():
            raise place.folder.missing()
        self._folder = place.folder
        self._engine = connect(place)
        self._was_checked = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<medphrase.Library: {self._engine}>"

    def close(self) -> None:
        self._engine.close()

    def status(self) -> Status:
        """What the library holds, with a warning if the engine is behind it."""
        held = self._engine.publication()
        manifest = self._own_manifest(held)
        state = publication_of(manifest) if manifest else held or self._publication()
        return Status(
            citations=state.citations,
            phrases=state.phrases,
            format=state.format,
            data_date=state.data_date,
            engine=str(self._engine),
            scoring=state.scoring,
            files=state.files,
            warnings=self._lag(held, manifest),
        )

    def get(self, pmids: str | int | Iterable[str | int]) -> list[IndexedCitation]:
        """In the order given. Unknown PMIDs are left out."""
        self._check()
        return search.get(self._engine, [str(pmids)] if isinstance(pmids, str | int) else list(map(str, pmids)))

    def search(
        self,
        query: str,
        *,
        phrases: Sequence[str] = (),
        without_phrases: Sequence[str] = (),
        limit: int = 20,
        offset: int = 0,
        sort: str = "relevance",
    ) -> SearchResult:
        """Hits that have every keyphrase in `phrases` and none in `without_phrases`, by "relevance" or "date"."""
        return search.search(self._engine, self._plan(query, phrases, without_phrases), limit, offset, sort)

    def facets(
        self, query: str, *, phrases: Sequence[str] = (), without_phrases: Sequence[str] = (), limit: int = 20
    ) -> Facets:
        """The commonest keyphrases, headings and journals among the hits, and all of their years."""
        plan = self._plan(query, phrases, without_phrases)
        return facets.facets(self._engine, self._publication(), plan, limit)

    def phrase(self, texts: str | Iterable[str]) -> list[PhraseReport]:
        """Quality, counts, variants and f1 to f11 for each string, in the order given."""
        held = self._publication()
        folder = self._folder if self._own_manifest(held) else None
        return list(phrases.report(self._engine, held, folder, [texts] if isinstance(texts, str) else list(texts)))

    def phrases(self, *, min_quality: float = 0, limit: int | None = 20) -> Iterator[ListedPhrase]:
        """The side index's phrases, best first. With `limit=None`, all of them."""
        self._check()
        return phrases.best_first(self._engine, min_quality, limit)

    def _plan(self, query: str, required: Sequence[str], excluded: Sequence[str]) -> Plan:
        plan = make_plan(query, lambda texts: keys_of(self._engine, self._publication(), texts), required, excluded)
        return replace(plan, warnings=plan.warnings + self._check())

    def _check(self) -> tuple[str, ...]:
        """Make sure that the engine holds a library, and warn if it lags. Once all is well, it is not asked again."""
        if self._was_checked:
            return ()
        held = self._publication()
        warnings = self._lag(held, self._own_manifest(held))
        self._was_checked = not warnings
        return warnings

    def _publication(self) -> Publication:
        if held := self._engine.publication():
            return held
        raise self._engine.unpublished()

    def _own_manifest(self, held: Publication | None) -> Manifest | None:
        """The folder's manifest, unless the engine holds some other library."""
        manifest = self._folder.read_manifest() if self._folder.exists() else None
        return manifest if manifest and (held is None or held.library == manifest.library_id) else None

    def _lag(self, held: Publication | None, manifest: Manifest | None) -> tuple[str, ...]:
        if manifest is None or (
            held and (held.change, held.snapshot) == (manifest.history[-1], manifest.snapshot.name)
        ):
            return ()
        return (
            f"The library has changes that {self._engine} lacks. Run `medphrase publish`, unless `index` is running.",
        )
