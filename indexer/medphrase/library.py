"""An open library, with every public way to read it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, Literal, Self, Unpack, overload

from medphrase.citation import IndexedCitation, as_pmid
from medphrase.connection import Location, connect, publication_of
from medphrase.engines.base import Engine, Publication
from medphrase.engines.server.enriched import field_names
from medphrase.engines.server.queries import matching, ranked
from medphrase.errors import QueryError, UsageError
from medphrase.query.plan import Plan, Planner
from medphrase.query.request import Request, Scope, as_tuple
from medphrase.query.translate import translate
from medphrase.results.build import Status
from medphrase.results.search import (
    BinaryExport,
    Completion,
    Expansion,
    Export,
    Facets,
    ListedPhrase,
    PhraseReport,
    Ranking,
    SearchResult,
    Synonyms,
    Themes,
    Translation,
)
from medphrase.search import export, facets, feedback, hits, phrases, similar, synonyms
from medphrase.search.auto.completion import complete
from medphrase.search.auto.interpreter import Interpreter, with_hint
from medphrase.search.expansion.expand import Expander
from medphrase.search.expansion.seed_files import Seeds
from medphrase.search.expansion.suggestions import Choice
from medphrase.search.facets import Hidden, hidden_phrases
from medphrase.search.strategies.lines import counted_lines
from medphrase.search.strategies.report import prisma_report
from medphrase.search.strategies.seeds import with_seeds
from medphrase.search.themes.browser import ThemeBrowser
from medphrase.store.folder import Folder
from medphrase.store.formats import PROJECTION
from medphrase.store.manifest import Manifest

Names = str | Sequence[str] | None


class Library:
    """Made by `medphrase.open`. It follows later updates, and may be shared between threads."""

    def __init__(self, location: Location) -> None:
        if location.target.server is None and not location.folder.exists():
            raise location.folder.missing()
        self._folder = location.folder
        self._engine = engine = connect(location)
        self._was_checked = self._is_enriched = False
        # These remember what they have looked up, so each publication gets new ones.
        self._planner_for = lru_cache(1)(lambda publication: Planner(engine, publication))
        self._browser_for = lru_cache(1)(ThemeBrowser)
        self._interpreter_for = lru_cache(1)(Interpreter)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<medphrase.Library: {self._engine}>"

    def close(self) -> None:
        self._engine.close()

    @property
    def is_enriched(self) -> bool:
        """Whether this is an index of your own. Its results then have your documents' ids in place of PMIDs."""
        self._check()
        return self._is_enriched

    def search(
        self,
        query: str = "",
        *,
        limit: int = 20,
        offset: int = 0,
        sort: str = "relevance",
        expand: bool = False,
        any: bool = False,
        seeds: Seeds | None = None,
        report: bool = False,
        **scope: Unpack[Scope],
    ) -> SearchResult:
        """Hits, by "relevance" or "date". With `any`, the query is plain prose, and any of its words will do.

        `expand` ranks also by the words of the best hits. With `auto`, the query may also be an identifier, a
        reference, a title, an author or a question, and typos are corrected.

        `seeds` are citations that it should find: PMIDs or DOIs, a file's name, or a file's content as bytes. The
        result says where each missed one is lost. With `report`, it also has the search as a review reports it.
        """
        if seeds is not None or report:
            self._require_citations("search --report" if report else "search --seeds")
        plan, planner = self._ranked_plan(request := Request.of(query, scope, is_prose=any)), self._planner()
        expanded = self._with_feedback(plan) if expand else None
        found = hits.search(self._engine, plan, limit, offset, sort, expanded, counted_lines(planner, plan.lines))
        if seeds is not None:
            found = with_seeds(planner, expanded or plan, found, seeds)
        if report:
            found = replace(found, report=prisma_report(planner, request, plan, found))
        return self._interpreter().explained(found, request.query) if request.auto else with_hint(found, request)

    def rankings(
        self,
        queries: Mapping[str, str],
        *,
        limit: int = 20,
        expand: bool = False,
        any: bool = False,
        **scope: Unpack[Scope],
    ) -> Iterator[Ranking]:
        """The best PMIDs of many queries, given by their ids. All are checked at once, and run as they are read."""
        plans = {}
        for name, query in queries.items():
            try:
                plans[name] = self._ranked_plan(Request.of(query, scope, is_prose=any))
            except QueryError as error:
                raise QueryError(f"in query {name}, {error.reason}", error.position) from None
        return (
            hits.ranking(self._engine, name, self._with_feedback(plan) if expand else plan, limit)
            for name, plan in plans.items()
        )

    def similar(self, pmid: str | int, *, limit: int = 20, offset: int = 0) -> SearchResult:
        """Other citations, ranked by this one's words and keyphrases."""
        self._require_citations("similar")
        pmid = hits.checked_pmid(pmid)
        plan = similar.more_like(self._engine, self._publication(), self._plan(Request(f"{pmid}[pmid]")), pmid)
        return hits.search(self._engine, plan, limit, offset, "relevance")

    def get(self, pmids: str | int | Iterable[str | int]) -> list[IndexedCitation]:
        """Citations in the order given. Unknown PMIDs are left out."""
        self._require_citations("get")
        given = [pmids] if isinstance(pmids, str | int) else pmids
        return hits.get(self._engine, [pmid for each in given if (pmid := as_pmid(str(each)))])

    def facets(
        self,
        query: str | Mapping[str, Any] = "",
        *,
        limit: int = 20,
        order: str = "distinctive",
        hide: Hidden = None,
        **scope: Unpack[Scope],
    ) -> Facets:
        """The hits' keyphrases, headings, years, journals, publication types and authors, with exact counts.

        Phrases come in `order`: "distinctive" or "count". `hide` is phrases to leave out, or the `Path` of a file of
        them. Without it, MEDPHRASE_HIDE names that file, or else it is the library's hidden-phrases.txt.
        """
        plan, hidden = self._plan(request := Request.of(query, scope)), hidden_phrases(hide, self._folder.path)
        found = facets.facets(self._engine, self._publication(), plan, limit, order, hidden)
        return replace(found, interpretation=self._interpretation(request))

    def themes(
        self, query: str | Mapping[str, Any] = "", *, count: int | None = None, **scope: Unpack[Scope]
    ) -> Themes:
        """The hits, grouped by subject. With `theme`, that theme is split again.

        Every citation of a theme bears out its label, unless `count` asks for a partition into that many themes.
        """
        themes = self._theme_browser().themes(self._strict(request := Request.of(query, scope)), count)
        return replace(themes, interpretation=self._interpretation(request), warnings=themes.warnings + self._check())

    def expand(
        self,
        query: str = "",
        *,
        seeds: Seeds | None = None,
        accept: Sequence[str] = (),
        accept_kinds: Sequence[str] = (),
        sensitive: bool = False,
        keep_scope: bool = False,
        **scope: Unpack[Scope],
    ) -> Expansion:
        """Terms that would widen each concept of a query, and the query with those that are accepted.

        `seeds` are PMIDs known to be relevant, or a file of them. Without `accept` (suggestions' texts) and
        `accept_kinds`, the variants and synonyms are accepted. `sensitive` accepts all that a reviewer who must miss
        nothing would. With `keep_scope`, the phrases, filters and theme narrow the counts, but stay out of the query.
        """
        self._require_citations("expand")
        if (request := self._strict(Request.of(query, scope))).dsl is not None:
            raise UsageError("`expand` widens a query in PubMed's syntax. Leave out --dsl.")
        choice = Choice(as_tuple(accept), as_tuple(accept_kinds), sensitive)
        return Expander(self._planner(), self._plan, request, keep_scope).expand(seeds, choice)

    @overload
    def export(  # type: ignore[overload-overlap]
        self, query: str = "", *, format: Literal["parquet"], fields: Names = None, **scope: Unpack[Scope]
    ) -> BinaryExport: ...

    @overload
    def export(
        self, query: str = "", *, format: str = "jsonl", fields: Names = None, **scope: Unpack[Scope]
    ) -> Export: ...

    def export(
        self,
        query: str = "",
        *,
        format: str = "jsonl",
        fields: Names = None,
        **scope: Unpack[Scope],
    ) -> Export | BinaryExport:
        """Every hit, newest first, as "pmids", "csv", "ris", "nbib" or "jsonl", which yield text, or as "parquet"."""
        self._require_citations("export")
        plan, interpretation = self._plan(request := Request.of(query, scope)), self._interpretation(request)
        if format == "parquet":
            return replace(export.export_parquet(self._engine, plan, fields), interpretation=interpretation)
        return replace(export.export(self._engine, plan, format, fields), interpretation=interpretation)

    def translate(
        self, query: str = "", *, strategy: str | None = None, to: str | None = None, dialect: str = "auto"
    ) -> Translation:
        """As `medphrase.translate`, but untagged words and entry terms get the headings of this library's MeSH."""
        return translate(query, strategy, to, dialect, self._planner_for(self._publication()).compiler())

    def suggest(
        self,
        prefix: str,
        *,
        limit: int = 20,
        phrases: Sequence[str] = (),
        without_phrases: Sequence[str] = (),
        filters: Sequence[str] = (),
        without_filters: Sequence[str] = (),
    ) -> list[Completion]:
        """The text with its end completed by a phrase, an author or a journal, and the total of each with `auto`.

        The totals are within the phrases and filters.
        """
        scope = Scope(
            phrases=phrases, without_phrases=without_phrases, filters=filters, without_filters=without_filters
        )
        return complete(self._interpreter(), Request.of(prefix, scope), limit)

    def phrase(self, texts: str | Iterable[str]) -> list[PhraseReport]:
        """Quality, counts, variants and f1 to f11 for each string, in the order given."""
        publication = self._publication()
        folder = self._folder if self._own_manifest(publication) else None
        wanted = [texts] if isinstance(texts, str) else list(texts)
        return list(phrases.report(self._engine, publication, folder, wanted))

    def phrases(self, *, min_quality: float = 0, limit: int | None = 20) -> Iterator[ListedPhrase]:
        """The side index's phrases, best first. With `limit=None`, all of them."""
        self._check()
        return phrases.best_first(self._engine, min_quality, limit)

    def synonyms(self, *, limit: int | None = None, stop_words: bool = False) -> Synonyms:
        """Variant groups and concepts as rules for a `synonym_graph` filter: the commonest `limit`, or 100,000.

        `stop_words` keeps terms such as `vitamin A`, which are safe only if no stop filter comes before the synonyms.
        """
        return synonyms.synonyms(self._engine, self._publication(), limit, stop_words)

    def query_clause(self, query: str | Mapping[str, Any] = "", **scope: Unpack[Scope]) -> dict[str, Any]:
        """Query DSL that finds and scores the hits as `search` does, for your own request to the server."""
        plan, name = self._plan(Request.of(query, scope)), field_names(self._publication())
        return ranked(plan.clause, plan.rank_by, name) if plan.rank_by else matching(plan.clause, name)

    def facet_aggregation(self, facet: str = "phrases", *, limit: int = 20) -> dict[str, Any]:
        """One aggregation, to name in your own request. The keys of the phrases' buckets need `labels`."""
        terms = facets.aggregation(facet, limit)["terms"]
        return {"terms": terms | {"field": field_names(self._publication())(terms["field"])}}

    def labels(self, keys: str | Iterable[str]) -> dict[str, str]:
        """The text to show for each keyphrase key, in the order given. An unknown key stands for itself."""
        wanted = [keys] if isinstance(keys, str) else list(map(str, keys))
        found = phrases.labels_of(self._engine, self._publication(), wanted)
        return {key: found.get(key, key) for key in wanted}

    def status(self) -> Status:
        """What the library holds, with a warning if the engine is behind it."""
        published = self._engine.publication()
        manifest = self._own_manifest(published)
        state = publication_of(manifest) if manifest else published or self._publication()
        return Status(
            citations=state.citations,
            phrases=state.phrases,
            format=state.format,
            data_date=state.data_date,
            engine=str(self._engine),
            scoring=state.scoring,
            files=state.files,
            warnings=(*self._lag(published, manifest), *self._outdated(published)),
            enriched=tuple(state.enriched.names) if state.enriched else (),
        )

    def _strict(self, request: Request) -> Request:
        return self._interpreter().strict(request) if request.auto else request

    def _interpretation(self, request: Request) -> str:
        return self._interpreter().read(request.query).description if request.auto else ""

    def _ranked_plan(self, request: Request) -> Plan:
        plan = self._plan(request)
        return self._interpreter().ranked(plan, request.query) if request.auto else plan

    def _plan(self, request: Request) -> Plan:
        request = self._strict(request)
        plan = self._theme_browser().plan(request) if request.theme else self._planner().plan(request)
        outdated = () if request.dsl is None else self._outdated(self._publication())
        return replace(plan, warnings=plan.warnings + self._check() + outdated)

    def _with_feedback(self, plan: Plan) -> Plan:
        return feedback.with_feedback(self._engine, self._publication(), plan)

    def _planner(self) -> Planner:
        return self._planner_for(self._publication())

    def _interpreter(self) -> Interpreter:
        return self._interpreter_for(self._planner())

    def _theme_browser(self) -> ThemeBrowser:
        return self._browser_for(self._planner())

    def _publication(self) -> Publication:
        if published := self._engine.publication():
            return published
        raise self._engine.unpublished()

    def _check(self) -> tuple[str, ...]:
        """Make sure that the engine holds a library, and warn if it lags. Once all is well, it is not asked again."""
        if self._was_checked:
            return ()
        published = self._publication()
        warnings = self._lag(published, self._own_manifest(published))
        self._was_checked, self._is_enriched = not warnings, published.enriched is not None
        return warnings

    def _require_citations(self, command: str) -> None:
        if self.is_enriched:
            raise UsageError(
                f"`{command}` is for MEDLINE citations, and {self._engine} is an enriched index. "
                "Use `facets`, `themes`, `suggest` or `search` on it, or your own client."
            )

    def _folder_or_engine(self) -> Folder | Engine:
        """Where to look phrases up: the folder is quicker, if it is at hand."""
        return self._folder if self._own_manifest(self._engine.publication()) else self._engine

    def _own_manifest(self, published: Publication | None) -> Manifest | None:
        """The folder's manifest, unless the engine holds some other library."""
        manifest = self._folder.read_manifest() if self._folder.exists() else None
        return manifest if manifest and (published is None or published.library == manifest.library_id) else None

    def _outdated(self, published: Publication | None) -> tuple[str, ...]:
        """For `status`, and for a DSL query, which may name a newer field. A search with a newer tag is refused."""
        if published is None or published.projection >= PROJECTION:
            return ()
        lack = "which lacks some newer tags and fields"
        return (f"An earlier release published {self._engine}, {lack}. Run `medphrase publish`.",)

    def _lag(self, published: Publication | None, manifest: Manifest | None) -> tuple[str, ...]:
        command = "enrich" if published and published.enriched else "publish"
        if manifest is None:
            return ()
        if published and (published.change, published.snapshot) == (manifest.history[-1], manifest.snapshot.name):
            return ()
        return (
            f"The library has changes that {self._engine} lacks. Run `medphrase {command}`, unless a build is running.",
        )
