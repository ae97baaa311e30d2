"""The features and learners of Kim et al. 2012, sections 2.2 and 2.3."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from medphrase_scoring.arrays import Array, Ids, places_of
from medphrase_scoring.phrases.contexts import TAG_BITS, TAG_PLACES
from medphrase_scoring.phrases.statistics import Evidence

BINS = 60_000
STRENGTHS = (1e-4, 3e-4, 1e-3)  # of regularisation: λ over the number of strings. The paper gives none
USUAL_STRENGTH = 3e-4
_ENDS = 4  # the tags at and beside both ends have their places; the inner ones share one
_TAG_COLUMNS = (_ENDS + 1) << TAG_BITS
ABSENT = -1


def basic_values(evidence: Evidence) -> dict[str, Array]:
    """Section 2.2.1: f1 to f11, and f2' to f11', which are divided by f1."""
    values = {"f1": evidence("own", "occurrences")} | {name: evidence("own", name) for name in ("f2", "f3", "f4", "f5")}
    values["f6"], values["f7"] = _association(evidence, "first_pair", "first", "second")
    values["f8"], values["f9"] = _association(evidence, "last_pair", "before_last", "last")
    values |= {"f10": evidence("first", "f10"), "f11": evidence("last", "f11")}
    return values | {f"{name}'": value / np.maximum(values["f1"], 1) for name, value in values.items() if name != "f1"}


def _association(evidence: Evidence, *parts: str) -> tuple[Array, Array]:
    """As in phrases/features.py, for many strings; 0 where that gives None."""
    pair, left, right = (evidence(part, "occurrences") for part in parts)
    is_pair, total = (evidence.strings.length > 1) & (pair * left * right > 0), evidence.total_words
    pair, left, right = (np.where(is_pair, count, 1) for count in (pair, left, right))
    neither = np.maximum(total - left - right + pair, 0)
    weight = np.log((pair + 0.5) * (neither + 0.5) / ((left - pair + 0.5) * (right - pair + 0.5)))
    return is_pair * weight, is_pair * np.log(pair * total / (left * right))


@dataclass(frozen=True)
class Bins:
    """Section 2.2.2: each value's range in the training strings, cut into equal parts."""

    count: int
    ranges: dict[str, tuple[float, float]]

    @classmethod
    def over(cls, values: dict[str, Array], count: int = BINS) -> "Bins":
        return cls(count, {name: (float(value.min()), float(value.max())) for name, value in values.items()})

    def columns(self, values: dict[str, Array], tags: Ids | None) -> Array:
        """For each string, the numbers of the binary features that it has."""
        columns = [] if tags is None else tag_columns(tags)
        for place, (name, (low, high)) in enumerate(self.ranges.items()):
            share = (values[name] - low) / ((high - low) or 1)
            bins = np.clip(share * self.count, 0, self.count - 1).astype(np.int64)
            columns.append(_TAG_COLUMNS + place * self.count + bins)
        return np.column_stack(columns)


def tag_columns(tags: Ids) -> list[Array]:
    """Section 2.2.3. An inner tag counts once, however many words have it."""
    fields = [(tags >> np.uint64(TAG_BITS * place)).astype(np.int64) % 2**TAG_BITS for place in range(TAG_PLACES)]
    ends = [(place << TAG_BITS) + tag for place, tag in enumerate(fields[:_ENDS])]
    inner = np.sort(fields[_ENDS:], axis=0)
    is_new = np.diff(inner, axis=0, prepend=0) > 0
    return [*ends, *np.where(is_new, (_ENDS << TAG_BITS) + inner, ABSENT)]


def huber(strength: float) -> Any:
    return _sgd("modified_huber", strength, 1)


def cost_sensitive_svm(strength: float, cost: float) -> Any:
    return _sgd("hinge", strength, cost)


def naive_bayes() -> Any:
    from sklearn.naive_bayes import BernoulliNB

    return BernoulliNB()


def _sgd(loss: str, strength: float, cost: float) -> Any:
    """Averaged stochastic gradient descent, after Zhang 2004, whom the paper follows."""
    from sklearn.linear_model import SGDClassifier

    steps = {"learning_rate": "constant", "eta0": 0.002, "average": True, "max_iter": 12, "tol": None}
    return SGDClassifier(loss, alpha=strength, class_weight={True: cost, False: 1}, random_state=0, **steps)


@dataclass(frozen=True)
class Linear:
    """A trained linear model over binary features, from any of the three learners."""

    bins: Bins
    columns: list[int]  # ascending
    weights: list[float]
    bias: float

    @classmethod
    def learn(cls, learner: Any, bins: Bins, columns: Array, is_known: Array) -> "Linear":
        from scipy.sparse import csr_matrix

        is_there = columns != ABSENT
        is_used = np.bincount(columns[is_there]) > 0
        places, bounds = (np.cumsum(is_used) - 1)[columns[is_there]], np.append(0, np.cumsum(is_there.sum(axis=1)))
        learner.fit(csr_matrix((np.ones(len(places)), places, bounds)), is_known)
        weights, bias = _log_odds(learner) if hasattr(learner, "feature_log_prob_") else _hyperplane(learner)
        return cls(bins, np.flatnonzero(is_used).tolist(), weights.round(6).tolist(), bias)

    def margins(self, columns: Array) -> Array:
        found, places = places_of(columns.ravel(), np.array(self.columns))
        weights = np.zeros(columns.size)
        weights[found] = np.array(self.weights)[places]
        margins: Array = weights.reshape(columns.shape).sum(axis=1) + self.bias
        return margins


def _hyperplane(learner: Any) -> tuple[Array, float]:
    return learner.coef_[0], float(learner.intercept_[0])


def _log_odds(bayes: Any) -> tuple[Array, float]:
    present = np.diff(bayes.feature_log_prob_, axis=0)[0]
    absent = np.diff(np.log1p(-np.exp(bayes.feature_log_prob_)), axis=0)[0]
    return present - absent, float(absent.sum() + np.diff(bayes.class_log_prior_)[0])


@dataclass(frozen=True)
class PaperModel:
    """Section 4: a Huber model for each set of known phrases, and the mean of their scores."""

    sets: list[Linear]

    @classmethod
    def learn(cls, sets: Iterable[tuple[Evidence, Ids, Array]]) -> "PaperModel":
        """Each set is its strings' evidence, their tags, and which are known."""
        models = []
        for evidence, tags, is_known in sets:
            bins = Bins.over(values := basic_values(evidence))
            models.append(Linear.learn(huber(USUAL_STRENGTH), bins, bins.columns(values, tags), is_known))
        return cls(models)

    def mean_margin(self, values: dict[str, Array], tags: Ids) -> Array:
        mean: Array = np.mean([model.margins(model.bins.columns(values, tags)) for model in self.sets], axis=0)
        return mean
