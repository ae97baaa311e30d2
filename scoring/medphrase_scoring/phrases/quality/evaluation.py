"""The experiments of Kim et al. 2012, section 3: mean average precision (MAP) over three folds."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from medphrase_scoring.arrays import Array, Groups, Ids, chain, places_of
from medphrase_scoring.phrases.quality import default, paper
from medphrase_scoring.phrases.quality.default import DefaultModel
from medphrase_scoring.phrases.quality.paper import Bins, Linear
from medphrase_scoring.phrases.quality.training_sets import TrainingSet
from medphrase_scoring.phrases.statistics import Evidence, Statistics
from medphrase_scoring.phrases.strings import Strings

FOLDS = 3
BIN_COUNTS = (10, 100, 1_000, 10_000, 30_000, paper.BINS, 100_000)
COSTS = (1, 2, 4, 8, 16, 32)
USUAL_COST = 8

Rows = Array | slice
Trial = Callable[[], float]
RunAll = Callable[[str, list[Trial]], Iterable[float]]
"""Runs trials, under a label, and gives their results in order."""


@dataclass(frozen=True)
class Examples:
    """A training set's labels, with the features for each learner."""

    is_known: Array
    sample_weight: Array
    tags: Ids
    values: dict[str, Array]  # the paper's
    c_value: Array
    features: dict[str, Array]  # the default's

    @classmethod
    def of(cls, training_set: TrainingSet, statistics: Statistics) -> "Examples":
        evidence = Evidence(training_set.texts, statistics)
        values = paper.basic_values(evidence)
        return cls(
            training_set.is_known,
            training_set.sample_weight,
            training_set.tags,
            values,
            c_values(evidence.strings, values["f1"]),
            default.describe(evidence),
        )


Scorer = Callable[[Examples, Rows], Array]
Learner = Callable[[Examples, Rows], Scorer]


def average_precision(is_known: Array, scores: Array, sample_weight: Array | None = None) -> float:
    from sklearn.metrics import average_precision_score

    return float(average_precision_score(is_known, scores, sample_weight=sample_weight))


def folds(is_known: Array) -> list[Array]:
    """Stratified folds, as masks. A training set is already in random order."""
    turn = np.where(is_known, np.cumsum(is_known), np.cumsum(~is_known)) % FOLDS
    return [turn == fold for fold in range(FOLDS)]


def cross_validate(learn: Learner, examples: Examples) -> float:
    def held_out(rows: Array) -> float:
        scores = learn(examples, ~rows)(examples, rows)
        return average_precision(examples.is_known[rows], scores, examples.sample_weight[rows])

    return float(np.mean(list(map(held_out, folds(examples.is_known)))))


def transfer(learn: Learner, source: Examples, target: Examples) -> float:
    return average_precision(target.is_known, learn(source, slice(None))(target, slice(None)))


def boosted_trees(training: Examples, rows: Rows) -> Scorer:
    model = DefaultModel.learn(_pick(training.features, rows), training.is_known[rows], training.sample_weight[rows])
    return lambda examples, rows: model.log_odds(_pick(examples.features, rows))


def linear(
    learner: Callable[[], Any],
    bin_count: int = paper.BINS,
    values: Callable[[Examples], dict[str, Array]] = lambda examples: examples.values,
    with_tags: bool = True,
) -> Learner:
    def learn(training: Examples, rows: Rows) -> Scorer:
        bins = Bins.over(_pick(values(training), rows), bin_count)

        def columns(examples: Examples, rows: Rows) -> Array:
            return bins.columns(_pick(values(examples), rows), examples.tags[rows] if with_tags else None)

        model = Linear.learn(learner(), bins, columns(training, rows), training.is_known[rows])
        return lambda examples, rows: model.margins(columns(examples, rows))

    return learn


usual_huber = linear(partial(paper.huber, paper.USUAL_STRENGTH))


def _pick(values: dict[str, Array], rows: Rows) -> dict[str, Array]:
    return {name: value[rows] for name, value in values.items()}


class Experiments:
    """The paper's experiments on one set. Each linear learner gets the regularisation strength with the best MAP."""

    def __init__(self, examples: Examples, run_all: RunAll, bin_counts: Iterable[int]) -> None:
        self.examples, self._run_all = examples, run_all
        sweep = self._tuned("Bin sweep", {count: partial(self._huber, bin_count=count) for count in bin_counts})
        self.by_bins = {count: result for count, (result, _) in sweep.items()}
        self.strength = sweep[paper.BINS][1]

    def learners(self) -> dict[str, float]:
        def c_value(strength: float) -> Learner:
            return self._huber(strength, values=lambda examples: {"c_value": examples.c_value})

        results = self._each("Other learners", {"default": boosted_trees, "naive_bayes": linear(paper.naive_bayes)})
        return results | {
            "huber": self.by_bins[paper.BINS],
            "huber_best_bins": max(self.by_bins.values()),
            "c_value": self._tuned("C-value", {0: c_value})[0][0],
        }

    def by_cost(self, costs: Iterable[int]) -> dict[int, float]:
        def svm(cost: int, strength: float) -> Learner:
            return linear(partial(paper.cost_sensitive_svm, strength, cost))

        sweep = self._tuned("Cost sweep", {cost: partial(svm, cost) for cost in costs})
        return {cost: result for cost, (result, _) in sweep.items()}

    def without_each(self) -> dict[str, float]:
        """The ablation of Table 3. A count is removed together with its quotient by f1."""

        def without(name: str) -> Learner:
            kept = {key: value for key, value in self.examples.values.items() if key.rstrip("'") != name}
            return self._huber(self.strength, values=lambda _: kept, with_tags=name != "tags")

        names = [name for name in self.examples.values if "'" not in name]
        return self._each("Removing features", {name: without(name) for name in (*names, "tags")})

    def learned_from(self, source: Examples) -> dict[str, float]:
        learners = {"default": boosted_trees, "huber": self._huber(self.strength)}
        trials: list[Trial] = [partial(transfer, learn, source, self.examples) for learn in learners.values()]
        return dict(zip(learners, self._run_all("One set's model on the other", trials), strict=True))

    @staticmethod
    def _huber(strength: float, **options: Any) -> Learner:
        return linear(partial(paper.huber, strength), **options)

    def _each(self, label: str, learners: Mapping[Any, Learner]) -> dict[Any, float]:
        trials: list[Trial] = [partial(cross_validate, learn, self.examples) for learn in learners.values()]
        return dict(zip(learners, self._run_all(label, trials), strict=True))

    def _tuned(self, label: str, learners: Mapping[int, Callable[[float], Learner]]) -> dict[int, tuple[float, float]]:
        """Each one's best MAP, and the strength that gave it."""
        grid = {(name, strength): make(strength) for name, make in learners.items() for strength in paper.STRENGTHS}
        results = self._each(label, grid)
        return {name: max((results[name, strength], strength) for strength in paper.STRENGTHS) for name in learners}


def c_values(strings: Strings, occurrences: Array) -> Array:
    """The C-value (Frantzi and Ananiadou 1998), which is the paper's baseline.

    It is log2 of a string's length, times its frequency less the mean frequency of the other strings that contain it.
    """
    order = np.argsort(strings.id)
    wholes, parts = [np.zeros(0, np.intp)], [np.zeros(0, np.intp)]
    for begin, end in combinations(range(int(strings.length.max(initial=0)) + 1), 2):
        whole = np.flatnonzero(strings.length >= max(end, end - begin + 1))
        ids = strings.span_ids(strings.first[whole] + begin, strings.first[whole] + end)
        found, places = places_of(ids, strings.id[order])
        wholes.append(whole[found])
        parts.append(order[places])
    whole, part = np.concatenate(wholes), np.concatenate(parts)
    once = Groups(chain(strings.id[whole], part)).first_rows()
    containers = np.bincount(part[once], minlength=len(order))
    nested = np.bincount(part[once], occurrences[whole[once]], len(order)) / np.maximum(containers, 1)
    values: Array = np.log2(strings.length) * (occurrences - nested)
    return values
