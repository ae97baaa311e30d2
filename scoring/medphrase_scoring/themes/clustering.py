"""Spherical k-means, and the choice of k."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from medphrase_scoring.arrays import Array
from medphrase_scoring.themes.space import FEW, main_directions, unit

UNASSIGNED = -1
MOST_THEMES = 12  # unless more are asked for
_DIMENSIONS = 14
_STARTS, _STARTS_TO_CHOOSE, _STEPS, _LAST_STEPS = 30, 3, 25, 4
_TO_START_FROM = 1000  # citations
_ALIKE = 0.3  # the cosine that joins two of a few citations
_UNLIKE = 0.03  # a citation that is no nearer than this to any theme has none


@dataclass(frozen=True)
class Clusters:
    theme: Array  # each citation's, numbered from the largest; or UNASSIGNED
    typicality: Array


def cluster(table: sparse.csr_array, count: int | None) -> Clusters:
    """The rows must be in a random order that depends on nothing but the citations."""
    size = table.shape[0]
    if size < FEW and not count:
        theme = _few(table)
    else:
        points = main_directions(table, max(_DIMENSIONS, (count or 0) + 6))
        count = min(count or _best_count(points[:_TO_START_FROM]), size)
        centres = _best_of(points[:_TO_START_FROM], count, _STARTS)
        theme = (points @ _settle(points, centres[None])[0][0].T).argmax(axis=1)
        for _ in range(_LAST_STEPS * (size >= FEW)):
            theme = _likeness(table, theme).argmax(axis=1)
    typicality = _likeness(table, theme)[np.arange(size), theme]
    has_one = (typicality > _UNLIKE) | (size < FEW) | (table.nnz == 0)  # with nothing to part them, all are one theme
    sizes = np.bincount(theme[has_one], minlength=theme.max() + 1)
    return Clusters(np.where(has_one, np.argsort(np.argsort(-sizes, kind="stable"))[theme], UNASSIGNED), typicality)


def _few(table: sparse.csr_array) -> Array:
    from scipy.sparse.csgraph import connected_components

    theme: Array = connected_components(table @ table.T > _ALIKE, directed=False)[1]
    return theme


def _likeness(table: sparse.csr_array, theme: Array) -> Array:
    """Each citation's cosine to the others of each theme, in the full space, where rare words count too."""
    members = np.eye(theme.max() + 1, dtype=np.float32)[theme]
    sums = table.T @ members
    products, own = table @ sums, members * (np.diff(table.indptr) > 0)[:, None]
    likeness: Array = (products - own) / np.sqrt(np.maximum((sums**2).sum(axis=0) - own * (2 * products - 1), 1e-3))
    return likeness


def _best_count(points: Array) -> int:
    """By the silhouette, measured to centres. A theme with over half of the hits narrows little, so it costs."""

    def silhouette(count: int) -> float:
        cosines = points @ _best_of(points, count, _STARTS_TO_CHOOSE).T
        nearest, second = (1 - np.sort(cosines, axis=1)[:, :-3:-1]).T
        excess = max(np.bincount(cosines.argmax(axis=1)).max() / len(points) - 0.5, 0)
        return float(np.mean(1 - nearest / np.maximum(second, 1e-6)) * (1 - excess))

    return max(range(2, min(MOST_THEMES, round((len(points) / 2) ** 0.5)) + 1), key=silhouette)


def _best_of(points: Array, count: int, starts: int) -> Array:
    centres, fits = _settle(points, _spread_out(points, count, starts))
    best: Array = centres[fits.argmax()]
    return best


def _spread_out(points: Array, count: int, starts: int) -> Array:
    """k-means++ (Arthur and Vassilvitskii 2007), for all the starts at once."""
    random, distance, chosen = np.random.default_rng(0), np.full((starts, len(points)), 2.0), []
    for _ in range(count):
        chances = np.cumsum(np.maximum(distance, 1e-6) ** 2, axis=1)
        chosen.append(points[(chances < random.random((starts, 1)) * chances[:, -1:]).sum(axis=1)])
        distance = np.minimum(distance, 1 - chosen[-1] @ points.T)
    return np.stack(chosen, axis=1)


def _settle(points: Array, centres: Array) -> tuple[Array, Array]:
    """Each start's centres, and how well they fit."""
    fits = np.zeros(len(centres))
    for _ in range(_STEPS):
        cosines = (centres.reshape(-1, points.shape[1]) @ points.T).reshape(*centres.shape[:2], -1)
        best = cosines.max(axis=1, keepdims=True)
        sums = (cosines == best).reshape(-1, len(points)).astype(np.float32) @ points
        centres, gain, fits = unit(sums).reshape(centres.shape), best.mean(axis=(1, 2)) - fits, best.mean(axis=(1, 2))
        if gain.max() < 1e-4:
            break
    return centres, fits
