"""Clauses as query DSL, in the part of it that Elasticsearch 8 and 9 and OpenSearch 2 and 3 share."""

from collections.abc import Mapping
from typing import Any

from medphrase.engines.base import RANKING_FIELDS
from medphrase.engines.clauses import AllOf, AnyOf, Clause, Everything, Pattern, Range, Values, Without, Words


def matching(clause: Clause) -> dict[str, Any]:
    match clause:
        case Everything():
            return {"match_all": {}}
        case Words(fields, words):
            return {"multi_match": {"query": " ".join(words), "type": "phrase", "fields": list(fields)}}
        case Values(field, values):
            return {"terms": {field: list(values)}}
        case Pattern(field, pattern):
            return {"regexp": {field: {"value": pattern, "flags": "NONE"}}}
        case Range(field, low, high):
            return {"range": {field: {"gte": low, "lte": high}}}
        case AllOf(clauses):
            return {"bool": {"filter": list(map(matching, clauses))}}
        case AnyOf(clauses):
            return {"bool": {"should": list(map(matching, clauses)), "minimum_should_match": 1}}
        case Without(kept, dropped):
            return {"bool": {"filter": [matching(kept)], "must_not": list(map(matching, dropped))}}


def ranked(clause: Clause, words: Mapping[str, float]) -> dict[str, Any]:
    scoring = [
        {"match": {field: {"query": word, "boost": weight * boost}}}
        for field, weight in RANKING_FIELDS.items()
        for word, boost in words.items()
    ]
    return {"bool": {"filter": [matching(clause)], "should": scoring}}
