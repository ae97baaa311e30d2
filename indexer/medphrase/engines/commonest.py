"""A field's commonest values with exact counts, from engines whose own counts may fall short.

Each shard or segment reports only its commonest values, down to some depth, and says how much that may have missed.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from medphrase.engines.base import Counted

DEPTHS = (500, 100_000)
_SPARE = 150  # values asked for beyond those wanted, to show that none further down can overtake them


@dataclass(frozen=True)
class Ask:
    size: int
    depth: int
    only: list[str] | None = None


@dataclass(frozen=True)
class Answer:
    counted: Counted
    doubt: int  # the most that any count can lack


Aggregate = Callable[[Mapping[str, Ask]], tuple[int, dict[str, Answer]]]
"""The total of hits, and an answer for each field."""


def answer_in(result: Mapping[str, Any]) -> Answer:
    """From a terms aggregation, which has one shape on both engines."""
    counted = [(str(bucket["key"]), bucket["doc_count"]) for bucket in result["buckets"]]
    return Answer(counted, result["doc_count_error_upper_bound"])


def in_order(counted: Counted) -> Counted:
    return sorted(counted, key=lambda row: (-row[1], row[0]))


def count_exactly(
    aggregate: Aggregate, limits: Mapping[str, int], few_hits: bool = False
) -> tuple[int, dict[str, Counted]]:
    """Among few hits, going to the full depth at once costs less than a second pass."""
    depth = DEPTHS[few_hits]
    asks = {field: Ask(limit + _SPARE, depth + limit + _SPARE) for field, limit in limits.items() if limit}
    total, answers = aggregate(asks)
    unsure = [field for field in asks if depth < DEPTHS[1] and _may_miss_a_value(answers[field], limits[field])]
    answers |= aggregate({field: Ask(asks[field].size, DEPTHS[1]) for field in unsure})[1] if unsure else {}
    recounts = {field: _recount(answer, limits[field]) for field, answer in answers.items() if answer.doubt}
    answers |= aggregate(recounts)[1] if recounts else {}
    return total, {field: in_order(answers[field].counted)[:limit] if limit else [] for field, limit in limits.items()}


def _recount(answer: Answer, limit: int) -> Ask:
    """Of the values that could have a place among the first `limit`."""
    least = answer.counted[:limit][-1][1] - answer.doubt
    values = [value for value, count in answer.counted if count >= least]
    return Ask(len(values), len(values) + 1, only=values)


def _may_miss_a_value(answer: Answer, limit: int) -> bool:
    """Whether a value that was left out could have a place among the first `limit`."""
    counts = [count for _, count in answer.counted]
    return bool(answer.doubt) and counts[-1] + answer.doubt >= counts[:limit][-1]
