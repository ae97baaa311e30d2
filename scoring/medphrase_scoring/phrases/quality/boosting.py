"""Gradient-boosted trees (Friedman 2001). scikit-learn trains them.

They are stored and evaluated as plain lists, so that a model file is no pickle and outlives scikit-learn's versions.
"""

from collections import defaultdict
from typing import Any

import numpy as np

from medphrase_scoring.arrays import Array, run_starts

MAX_LEAVES = 32
_ROWS_AT_ONCE = 1024  # so that the masks stay in the processor's cache

Tree = float | list[Any]
"""A leaf's value, or [feature, threshold, the tree for values up to it, the tree for values above]."""

_BINS = 64
_SHARE_OF_FEATURES = 0.4
_L2 = 10


class Forest:
    """Sums the trees for many rows, as in QuickScorer (Lucchese et al. 2015).

    Each test that a row fails rules some leaves out, and the row ends in the first leaf that is left. One look-up for
    each feature settles that for all the trees at once.
    """

    def __init__(self, trees: list[Tree], features: int) -> None:
        """Raises ValueError or TypeError for trees that are not well formed."""
        self._leaves = np.zeros((len(trees), MAX_LEAVES))
        tests: dict[int, list[tuple[float, int, int]]] = defaultdict(list)

        def walk(tree: Tree, number: int, first_leaf: int) -> int:
            if first_leaf == MAX_LEAVES:
                raise ValueError(f"a tree has over {MAX_LEAVES} leaves")
            if not isinstance(tree, list):
                self._leaves[number, first_leaf] = float(tree)
                return first_leaf + 1
            feature, threshold, low, high = tree
            middle = walk(low, number, first_leaf)
            tests[range(features).index(feature)].append((float(threshold), number, 2**middle - 2**first_leaf))
            return walk(high, number, middle)

        for number, tree in enumerate(trees):
            walk(tree, number, 0)
        self._masks = {feature: self._leaves_left(sorted(found)) for feature, found in tests.items()}

    def _leaves_left(self, tests: list[tuple[float, int, int]]) -> tuple[Array, Array]:
        """The thresholds, and each tree's possible leaves for a value that is above the first so many of them."""
        thresholds, trees, ruled_out = zip(*tests, strict=True)
        masks = np.zeros((len(tests) + 1, len(self._leaves)), np.uint32)
        masks[np.arange(len(tests)) + 1, trees] = ruled_out
        return np.array(thresholds), np.bitwise_and.accumulate(~masks)

    def __call__(self, values: Array) -> Array:
        sums = np.zeros(len(values))
        offsets = np.arange(len(self._leaves)) * MAX_LEAVES - 1
        for start in range(0, len(values), _ROWS_AT_ONCE):
            rows = values[start : start + _ROWS_AT_ONCE]
            possible = np.full((len(rows), len(self._leaves)), 2**MAX_LEAVES - 1, np.uint32)
            for feature, (thresholds, masks) in self._masks.items():
                possible &= masks.take(np.searchsorted(thresholds, rows[:, feature]), axis=0)
            first_possible = np.bitwise_count(possible ^ (possible - np.uint32(1)))  # counted from 1
            sums[start : start + len(rows)] = self._leaves.take(offsets + first_possible).sum(axis=1)
        return sums


def learn_trees(values: Array, labels: Array, weights: Array, trees: int, leaves: int, rate: float) -> list[Tree]:
    """Trees whose sum is the log odds of a positive label."""
    from sklearn.ensemble import HistGradientBoostingClassifier
    from threadpoolctl import threadpool_limits

    # scikit-learn's own bins, by weighted quantiles, would nearly double the time.
    cuts = list(map(_cuts, values.T))
    bins = np.array([each.searchsorted(column) for each, column in zip(cuts, values.T, strict=True)], float).T
    model = HistGradientBoostingClassifier(
        learning_rate=rate,
        max_iter=trees,
        max_leaf_nodes=leaves,
        max_bins=_BINS,
        max_features=_SHARE_OF_FEATURES,
        l2_regularization=_L2,
        early_stopping=False,
        random_state=0,
    )
    with threadpool_limits(1):  # the same sums, and so the same trees, on any number of cores
        model.fit(bins, labels, weights)
    prior = float(np.log(weights[labels].sum() / weights[~labels].sum()))
    return [prior, *(_nested(tree.nodes, 0, cuts) for (tree,) in model._predictors)]  # they have no public name


def _cuts(column: Array) -> Array:
    """Each bin's highest value."""
    ordered = np.sort(column)
    if len(distinct := ordered[run_starts(ordered)]) <= _BINS:
        return distinct
    return np.unique(ordered[np.arange(1, _BINS + 1) * (len(ordered) - 1) // _BINS])


def _nested(nodes: Array, number: int, cuts: list[Array]) -> Tree:
    node = nodes[number]
    if node["is_leaf"]:
        return round(float(node["value"]), 6)
    feature = int(node["feature_idx"])
    threshold = float(cuts[feature][int(node["num_threshold"])])
    return [feature, threshold, _nested(nodes, node["left"], cuts), _nested(nodes, node["right"], cuts)]
