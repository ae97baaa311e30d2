"""Spherical k-means, for a given number of themes."""

import numpy as np
from scipy import sparse

from medphrase_scoring.arrays import Array
from medphrase_scoring.themes.tfidf import MIN_CITATIONS, lsa, unit

UNASSIGNED = -1
_DIMENSIONS = 14
_STARTS, _STEPS, _LAST_STEPS = 30, 25, 4
_START_SAMPLE = 1000  # citations
_MIN_COSINE = 0.03  # a citation that is no nearer than this to any theme keeps its seed, which may be UNASSIGNED


def cluster(table: sparse.csr_array, count: int) -> Array:
    """Each citation's cluster. The rows must be in a random order that depends on nothing but the citations."""
    points = lsa(table, max(_DIMENSIONS, count + 6))
    sample = points[:_START_SAMPLE]
    tried, fits = _lloyd(sample, _kmeans_plus_plus(sample, min(count, len(points)), _STARTS))
    (centroids,), _ = _lloyd(points, tried[[fits.argmax()]])
    return grow(table, (points @ centroids.T).argmax(axis=1), _LAST_STEPS)


def grow(table: sparse.csr_array, seeds: Array, steps: int, bonus: Array | None = None) -> Array:
    """Steps of k-means from the citations that have a theme. `bonus` is added to each one's cosine to each theme."""
    theme = seeds
    if table.shape[0] < MIN_CITATIONS:  # too few to correct each other
        return np.where(seeds == UNASSIGNED, similarities(table, seeds).argmax(axis=1), seeds)
    for _ in range(steps):
        cosines = similarities(table, theme)
        nearest = (cosines if bonus is None else cosines + bonus[:, : cosines.shape[1]]).argmax(axis=1)
        theme = np.where(cosines.max(axis=1) > _MIN_COSINE, nearest, seeds)
    return theme


def similarities(table: sparse.csr_array, theme: Array) -> Array:
    """Each citation's cosine to the other citations of each theme."""
    members = (theme[:, None] == np.arange(max(theme.max(), 0) + 1)).astype(np.float32)
    sums = table.T @ members
    products, own = table @ sums, members * (np.diff(table.indptr) > 0)[:, None]
    cosines: Array = (products - own) / np.sqrt(np.maximum((sums**2).sum(axis=0) - own * (2 * products - 1), 1e-3))
    return cosines


def _kmeans_plus_plus(points: Array, count: int, starts: int) -> Array:
    """k-means++ (Arthur and Vassilvitskii 2007), for all the starts at once."""
    random, distance, chosen = np.random.default_rng(0), np.full((starts, len(points)), 2.0), []
    for _ in range(count):
        chances = np.cumsum(np.maximum(distance, 1e-6) ** 2, axis=1)
        chosen.append(points[(chances < random.random((starts, 1)) * chances[:, -1:]).sum(axis=1)])
        distance = np.minimum(distance, 1 - chosen[-1] @ points.T)
    return np.stack(chosen, axis=1)


def _lloyd(points: Array, centroids: Array) -> tuple[Array, Array]:
    """Each start's centroids, and how well they fit."""
    fits = np.zeros(len(centroids))
    for _ in range(_STEPS):
        cosines = (centroids.reshape(-1, points.shape[1]) @ points.T).reshape(*centroids.shape[:2], -1)
        best = cosines.max(axis=1, keepdims=True)
        sums = (cosines == best).reshape(-1, len(points)).astype(np.float32) @ points
        centroids = unit(sums).reshape(centroids.shape)
        previous, fits = fits, best.mean(axis=(1, 2))
        if (fits - previous).max() < 1e-4:
            break
    return centroids, fits
