"""Hits and counts from tantivy, in a server's order. Its own order of ties differs from build to build."""

from collections.abc import Mapping
from typing import TypeVar

import msgspec
from tantivy import DocAddress, Query, Searcher

from medphrase.engines.commonest import Answer, Ask, in_order
from medphrase.engines.embedded_schema import own_name

Stored = TypeVar("Stored")
Hits = tuple[int, list[tuple[float, DocAddress]]]  # the total, and the first so many with their scores

_MAX_TIES = 20_000  # past this, ties keep tantivy's order


def count(searcher: Searcher, query: Query) -> int:
    return int(searcher.search(query, 1).count)  # type: ignore[attr-defined]


def stored(searcher: Searcher, address: DocAddress, kind: type[Stored]) -> Stored:
    return msgspec.json.decode(searcher.doc(address).get_first("source") or b"", type=kind)


def newest(searcher: Searcher, query: Query, wanted: int) -> Hits:
    result = searcher.search(query, wanted, order_by_field="date_order")
    return result.count, [(0.0, address) for _, address in result.hits]  # type: ignore[attr-defined]


def best(searcher: Searcher, query: Query, wanted: int) -> Hits:
    result = searcher.search(query, 2 * wanted)
    if len(result.hits) == 2 * wanted and result.hits[wanted - 1][0] == result.hits[-1][0]:
        result = searcher.search(query, wanted + _MAX_TIES)
    dates = searcher.fast_field_values("date_order", [address for _, address in result.hits])
    ordered = sorted(zip(result.hits, dates, strict=True), key=lambda pair: (pair[0][0], pair[1]), reverse=True)
    return result.count, [hit for hit, _ in ordered]  # type: ignore[attr-defined]


def aggregate(searcher: Searcher, query: Query, asks: Mapping[str, Ask]) -> tuple[int, dict[str, Answer]]:
    return count(searcher, query), {field: _answer(searcher, query, field, ask) for field, ask in asks.items()}


def _answer(searcher: Searcher, query: Query, field: str, ask: Ask) -> Answer:
    size = max(ask.size, min(ask.depth, _MAX_TIES))
    terms = {"field": own_name(field), "size": size, "segment_size": max(ask.depth, size)}
    terms |= {"include": ask.only} if ask.only else {}
    result = searcher.aggregate(query, {"found": {"terms": terms}})["found"]
    counted = in_order([(bucket["key"], bucket["doc_count"]) for bucket in result["buckets"]])
    is_cut_in_a_tie = len(counted) == size and counted[-1][1] == counted[ask.size - 1][1]
    return Answer(counted[: ask.size], max(result["doc_count_error_upper_bound"], is_cut_in_a_tie))
