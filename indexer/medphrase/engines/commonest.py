"""A field's commonest values with exact counts, from engines whose own counts may fall short.

Each shard or segment reports only its commonest values, down to some depth, and says how much that may have missed.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from medphrase.engines.base import Counted

DEPTHS = (2_000, 100_000)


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


def in_order(counted: Counted) -> Counted:
    return sorted(counted, key=lambda row: (-row[1], row[0]))


def count_exactly(aggregate: Aggregate, limits: Mapping[str, int]) -> tuple[int, dict[str, Counted]]:
    asks = {field: Ask(2 * limit + 1, DEPTHS[0] + 2 * limit) for field, limit in limits.items()}
    total, answers = aggregate(asks)
    deeper = {
        field: Ask(asks[field].size, DEPTHS[1]) for field in asks if _may_miss_a_value(answers[field], limits[field])
    }
    answers |= aggregate(deeper)[1] if deeper else {}
    recounts = {
        field: Ask(len(answer.counted), len(answer.counted) + 1, only=[value for value, _ in answer.counted])
        for field, answer in answers.items()
        if answer.doubt and limits[field]
    }
    answers |= aggregate(recounts)[1] if recounts else {}
    return total, {field: in_order(answer.counted)[: limits[field]] for field, answer in answers.items()}


def _may_miss_a_value(answer: Answer, limit: int) -> bool:
    """Whether a value that was left out could have a place among the first `limit`."""
    counts = [count for _, count in answer.counted]
    return bool(limit and answer.doubt) and counts[-1] + answer.doubt >= counts[:limit][-1]
