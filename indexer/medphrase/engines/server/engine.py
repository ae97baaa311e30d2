"""The server engine: Elasticsearch 8 or 9, or OpenSearch 2 or 3, through stock queries."""

from base64 import b64decode
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Literal

import msgspec

from medphrase.batching import batched
from medphrase.citation import MAX_PMID_DIGITS, IndexedCitation
from medphrase.engines.base import (
    SPELLING_FIELDS,
    Concept,
    Counted,
    Document,
    Draft,
    Encoder,
    Page,
    Phrase,
    Publication,
    Role,
    Step,
    TermsRequest,
    TermsResult,
)
from medphrase.engines.clauses import MAX_CLAUSES, AllOf, Clause, Range, Values, clause_count
from medphrase.engines.server import enriched
from medphrase.engines.server.client import WHILE_READING, Client, PartialAnswer, Refused, shortfall
from medphrase.engines.server.indexes import Indexes
from medphrase.engines.server.queries import matching, ranked, with_more_expansions
from medphrase.engines.server.templates import store_templates
from medphrase.engines.top_values import count_exactly, terms_result
from medphrase.errors import ServerError
from medphrase.stored_citation import SAMPLE_KEY, THEME_VECTOR, pmid_in

SCAN_PAGE = _WINDOW = 10_000
_MONTH = 100 * 10**MAX_PMID_DIGITS  # in `date_order`
_LAST_ORDER = 10 ** (8 + MAX_PMID_DIGITS)
_VALUES_PER_LOOK_UP = 200
_COUNTS_PER_REQUEST = 50
_LARGE_INDEX = 500_000  # citations. Below it, global ordinals are too quickly built to be worth a count of the hits
_FEW_HITS = 0.001  # as a share of the citations. See benchmarks/global_ordinals.py


def _unchanged(role: Role, ids: Sequence[int], sources: Sequence[bytes]) -> Sequence[bytes]:
    return sources


class ServerEngine:
    is_shared = True
    reads_the_library = False

    def __init__(self, client: Client, name: str, is_enriched: bool = False) -> None:
        self._client = client
        self._indexes = Indexes(client, name, "phrases" if is_enriched else "citations")
        self._published: Publication | None = None  # as last read. It tells a reader whether the index is enriched

    def __str__(self) -> str:
        return f"{self._indexes.name} on {self._client.url}"

    def publication(self) -> Publication | None:
        self._published = published = self._indexes.publication()
        return published

    def unpublished(self) -> ServerError:
        return ServerError(f"There is no {self}. Run `medphrase publish`, or check --index-name.")

    def encoder(self) -> Encoder:
        return _unchanged

    def load(self, publication: Publication, steps: Sequence[Step], rebuild: bool) -> None:
        load = self._indexes.rebuild if rebuild else self._indexes.update
        load(publication, steps)
        if not publication.enriched:
            store_templates(self._client, warn=rebuild)

    def draft(self, library: str) -> Draft | None:
        return self._indexes.draft(library)

    def size(self, role: Role) -> int:
        return int(self._search(role, {"size": 0, "track_total_hits": True})["hits"]["total"]["value"])

    def is_sparse(self) -> bool:
        return False  # a server merges deletions away by itself

    def check(self) -> None:
        self.size("citations")  # a server takes a damaged shard out of service, which fails the search

    def search(self, clause: Clause, rank_by: Mapping[str, float], offset: int, limit: int) -> Page:
        by_date = self._highest("date_order")
        query = ranked(clause, rank_by, self._name) if rank_by else self._matching(clause)
        sort = ["_score", by_date] if rank_by else [by_date]
        body = {"query": query, "sort": sort, "from": offset, "size": limit, "track_total_hits": True}
        found = self._search("citations", body)["hits"]
        hits = [(hit["_score"] or 0.0, self._citation(hit)) for hit in found["hits"]]
        return Page(found["total"]["value"], hits)

    def best_matches(self, within: Clause, clauses: Sequence[Clause], limit: int) -> list[IndexedCitation]:
        return self._top(within, list(map(self._matching, clauses)), ["_score", self._highest("date_order")], limit)

    def with_similar_word(self, within: Clause, word: str, edits: int, limit: int) -> list[IndexedCitation]:
        rule = {"value": word, "fuzziness": edits, "rewrite": "constant_score"}
        fuzzy = [{"fuzzy": {field: rule}} for field in dict.fromkeys(map(self._name, SPELLING_FIELDS))]
        return self._top(within, fuzzy, [self._highest(SAMPLE_KEY)], limit)

    def scan(self, clause: Clause) -> Iterator[str]:
        """Each page is a new search, so it is confined to a few months, whose citations lead the search."""
        for months in self._months(clause):
            query = self._matching(AllOf((clause, months)))
            body = {"query": query, "sort": [self._highest("date_order")], "size": SCAN_PAGE}
            body |= {"stored_fields": "_none_", "track_total_hits": False}
            while True:
                hits = self._search("citations", body)["hits"]["hits"]
                yield from (pmid_in(hit["sort"][0]) for hit in hits)
                if len(hits) < SCAN_PAGE:
                    break
                body = body | {"search_after": hits[-1]["sort"]}

    def count_values(
        self, clause: Clause, limits: Mapping[str, int], total: int | None = None
    ) -> tuple[int, dict[str, Counted]]:
        # A server builds global ordinals anew after each refresh, at a cost that grows with the index. `map` has none.
        citations = self._published.citations if self._published and limits else 0
        are_few = citations > _LARGE_INDEX and (total or self._aggregate(clause, {})[0]) <= citations * _FEW_HITS
        return count_exactly(partial(self._aggregate, clause, hint="map" if are_few else None), limits)

    def aggregate(self, clause: Clause, requests: Mapping[str, TermsRequest]) -> dict[str, TermsResult]:
        return self._aggregate(clause, requests)[1]

    def phrases(self, field: Literal["text", "key"], values: Sequence[str]) -> list[Phrase]:
        return msgspec.convert(self._with_values("phrases", field, values), list[Phrase])

    def count_each(self, within: Clause, clauses: Sequence[Clause]) -> list[int]:
        counts = []
        for start in range(0, len(clauses), _COUNTS_PER_REQUEST):
            filters = {"filters": {"filters": list(map(self._matching, clauses[start : start + _COUNTS_PER_REQUEST]))}}
            reply = self._search("citations", {"query": self._matching(within), "size": 0, "aggs": {"each": filters}})
            counts += [bucket["doc_count"] for bucket in reply["aggregations"]["each"]["buckets"]]
        return counts

    def match_each(self, pmids: Sequence[str], clauses: Sequence[Clause]) -> list[list[str]]:
        found: list[list[str]] = [[] for _ in clauses]
        pmid = self._name("pmid")
        for batch in batched(enumerate(clauses), lambda each: clause_count(each[1]), MAX_CLAUSES):
            named = [{"bool": {"filter": [self._matching(clause)], "_name": str(at)}} for at, clause in batch]
            query = {"bool": {"filter": [self._matching(Values("pmid", tuple(pmids)))], "should": named}}
            body = {"query": query, "size": len(pmids), "sort": ["_doc"], "stored_fields": "_none_"}
            for hit in self._search("citations", body | {"docvalue_fields": [{"field": pmid}]})["hits"]["hits"]:
                for name in hit.get("matched_queries", ()):
                    found[int(name)].append(hit["fields"][pmid][0])
        return found

    def pmids(self, clause: Clause, limit: int) -> tuple[int, list[str] | None]:
        body = {"query": self._matching(clause), "sort": [self._name("pmid")], "stored_fields": "_none_"}
        page = self._search("citations", body | {"size": min(limit, _WINDOW), "track_total_hits": True})["hits"]
        if (total := page["total"]["value"]) > limit:
            return total, None
        found = [hit["sort"][0] for hit in page["hits"]]
        while page["hits"] and len(found) < total:
            rest = {"size": _WINDOW, "search_after": found[-1:], "track_total_hits": False}
            page = self._search("citations", body | rest)["hits"]
            found += [hit["sort"][0] for hit in page["hits"]]
        return len(found), found

    def theme_vectors(self, clause: Clause, limit: int) -> tuple[int, dict[str, bytes]]:
        vector, pmid = self._name(THEME_VECTOR), self._name("pmid")
        body = {"query": self._matching(clause), "sort": [{self._name(SAMPLE_KEY): {"order": "desc"}}], "size": limit}
        only_vectors = {"stored_fields": "_none_", "docvalue_fields": [{"field": vector}, {"field": pmid}]}
        found = self._search("citations", body | only_vectors | {"track_total_hits": True})["hits"]
        values = (hit["fields"] for hit in found["hits"])
        return found["total"]["value"], {each[pmid][0]: b64decode(each[vector][0] + "==") for each in values}

    def find(
        self, role: Role, clause: Clause, kind: type[Document], limit: int, by: str | None = None
    ) -> list[Document]:
        is_enriched = bool(role == "citations" and self._published and self._published.enriched)
        name = self._name if is_enriched else str
        sort = {"sort": [{name(by): {"order": "desc"}}]} if by else {}
        sources = self._sources(role, {"query": matching(clause, name), "size": limit} | sort)
        return [msgspec.convert(source[enriched.OBJECT] if is_enriched else source, kind) for source in sources]

    def concepts(self, forms: Sequence[str]) -> list[Concept]:
        return msgspec.convert(self._with_values("concepts", "forms", forms), list[Concept])

    def close(self) -> None:
        self._client.close()

    def _name(self, field: str) -> str:
        return enriched.field_names(self._published)(field)

    def _matching(self, clause: Clause) -> dict[str, Any]:
        return matching(clause, self._name)

    def _highest(self, field: str) -> dict[str, Any]:
        return {self._name(field): {"order": "desc"}}

    def _months(self, clause: Clause) -> Iterator[Range]:
        """Ranges of `date_order`, newest first and with no gaps, that each have a page of hits or else one month."""
        histogram = {"histogram": {"field": self._name("date_order"), "interval": _MONTH, "min_doc_count": 1}}
        reply = self._search("citations", {"query": self._matching(clause), "size": 0, "aggs": {"months": histogram}})
        months, high = reversed(reply["aggregations"]["months"]["buckets"]), _LAST_ORDER
        for batch in list(batched(months, lambda month: month["doc_count"], SCAN_PAGE - 1))[:-1]:
            low = int(batch[-1]["key"])
            yield Range("date_order", low, high)
            high = low - 1
        yield Range("date_order", 0, high)

    def _top(self, within: Clause, any_of: list[dict[str, Any]], sort: list[Any], limit: int) -> list[IndexedCitation]:
        query = {"bool": {"filter": [self._matching(within)], "should": any_of, "minimum_should_match": 1}}
        body = {"query": query, "sort": sort, "size": limit, "track_total_hits": False}
        return list(map(self._citation, self._search("citations", body)["hits"]["hits"]))

    def _citation(self, hit: Mapping[str, Any]) -> IndexedCitation:
        if self._published and self._published.enriched:
            return enriched.as_hit(hit, self._published.enriched)
        return msgspec.convert(hit["_source"], IndexedCitation)

    def _with_values(self, role: Role, field: str, values: Sequence[str]) -> list[Any]:
        found = []
        for start in range(0, len(values), _VALUES_PER_LOOK_UP):
            query = {"terms": {field: list(values[start : start + _VALUES_PER_LOOK_UP])}}
            found += self._sources(role, {"query": query, "size": _WINDOW})
        return found

    def _sources(self, role: Role, body: dict[str, Any]) -> list[Any]:
        return [hit["_source"] for hit in self._search(role, body)["hits"]["hits"]]

    def _aggregate(
        self, clause: Clause, requests: Mapping[str, TermsRequest], hint: str | None = None
    ) -> tuple[int, dict[str, TermsResult]]:
        aggregations = {field: _terms(self._name(field), each, hint) for field, each in requests.items()}
        body = {"query": self._matching(clause), "size": 0, "track_total_hits": True, "aggs": aggregations}
        reply = self._search("citations", body)
        results = {field: reply["aggregations"][field] for field in requests}
        return reply["hits"]["total"]["value"], {
            field: terms_result(result.get("only", result)) for field, result in results.items()
        }

    def _search(self, role: Role, body: dict[str, Any]) -> Any:
        try:
            return self._whole_answer(role, body)
        except ServerError as error:
            if "too many terms (limit 128)" not in str(error):
                raise
            return self._whole_answer(role, with_more_expansions(body))

    def _whole_answer(self, role: Role, body: dict[str, Any]) -> Any:
        """Run a search, and repeat it if it lost shards: a rebuild's swap deletes the index under running searches."""

        def attempt() -> Any:
            reply = self._client.request("POST", f"/{self._indexes.alias(role)}/_search", body)
            if reason := shortfall(reply):
                message = f"The answer from {self} is incomplete: {reason} Try again."
                raise PartialAnswer(message, bool(reply.get("timed_out")))
            return reply

        try:
            return WHILE_READING.call(attempt, on=ServerError, when=_may_be_a_swap)
        except Refused as refusal:
            if refusal.kind == "index_not_found_exception":
                raise self.unpublished() from None
            raise


def _may_be_a_swap(error: ServerError) -> bool:
    if isinstance(error, PartialAnswer):
        return not (error.timed_out or "too many" in str(error))
    return isinstance(error, Refused) and error.status == 404


def _terms(field: str, request: TermsRequest, hint: str | None) -> dict[str, Any]:
    options = {"size": request.size, "shard_size": request.depth, "include": request.only, "execution_hint": hint}
    terms = {"terms": {"field": field} | {name: value for name, value in options.items() if value}}
    # Most hits have none of the wanted values, and the filter skips those without reading their own.
    return {"filter": {"terms": {field: request.only}}, "aggs": {"only": terms}} if request.only else terms
