"""The TF-IDF matrix of some citations' theme vectors, and its latent semantic analysis (LSA)."""

import numpy as np
from scipy import sparse

from medphrase_scoring.arrays import Array
from medphrase_scoring.themes.tree import broader, subject_weights
from medphrase_scoring.themes.vectors import SUBJECT, WORD, ThemeVectors

MIN_CITATIONS = 24  # for IDF and for steps of k-means
_NEARLY_ALL = 0.9
_BROADER = 0.6  # what a mention of a subject counts for each one above it
_POWER_FOR_WORDS, _POWER_FOR_SUBJECTS = 0.4, 0.7  # of their IDF among the hits
_OVERSAMPLES, _POWER_ITERATIONS = 10, 4


def tfidf_matrix(vectors: ThemeVectors) -> sparse.csr_array:
    """Half words, and half subjects. Through the broader ones, two drugs of one class are alike."""
    citation, records, weights = vectors.of_kind(SUBJECT)
    above, of = broader(records)
    mentions = np.expm1(weights)
    subjects = _table(
        len(vectors),
        np.append(citation, citation[of]),
        np.append(records, above),
        np.append(mentions, _BROADER * mentions[of]),
    )
    subjects.data = np.log1p(subjects.data) * subject_weights()[subjects.indices]
    return _unit_rows(sparse.hstack([word_matrix(vectors), _tfidf(subjects, _POWER_FOR_SUBJECTS)], format="csr"))


def word_matrix(vectors: ThemeVectors) -> sparse.csr_array:
    citation, ids, weights = vectors.of_kind(WORD)
    words = _table(len(vectors), citation, np.unique(ids, return_inverse=True)[1], weights)
    return _tfidf(words, _POWER_FOR_WORDS)


def _table(rows: int, row: Array, column: Array, values: Array) -> sparse.csr_array:
    return sparse.csr_array((values, (row, column)), (rows, int(column.max(initial=0)) + 1), np.float32)


def _tfidf(table: sparse.csr_array, power: float) -> sparse.csr_array:
    """Unit rows. Terms of only one citation, or of nearly all, are dropped. Very few citations get no IDF."""
    if table.shape[0] < MIN_CITATIONS:
        return _unit_rows(table)
    df = np.bincount(table.indices, minlength=table.shape[1])
    kept = np.flatnonzero((df > 1) & (df < _NEARLY_ALL * table.shape[0]))
    shared = table[:, kept]
    shared.data *= (np.log(_NEARLY_ALL * table.shape[0] / df[kept]) ** power)[shared.indices]
    return _unit_rows(shared)


def _unit_rows(table: sparse.csr_array) -> sparse.csr_array:
    row = np.repeat(np.arange(table.shape[0]), np.diff(table.indptr))
    table.data /= np.sqrt(np.bincount(row, table.data**2))[row]
    return table


def unit(rows: Array) -> Array:
    scaled: Array = rows / (np.linalg.norm(rows, axis=1, keepdims=True) + np.float32(1e-9))
    return scaled


def lsa(table: sparse.csr_array, dimensions: int) -> Array:
    """Latent semantic analysis about the mean, by subspace iteration (Halko, Martinsson and Tropp 2011)."""
    transposed = table.T.tocsr()

    def times_gram(basis: Array) -> Array:
        result: Array = table @ (transposed @ (basis - basis.mean(axis=0)))
        result -= result.mean(axis=0)
        return result

    basis = np.random.default_rng(0).standard_normal((table.shape[0], dimensions + _OVERSAMPLES), np.float32)
    for _ in range(_POWER_ITERATIONS):
        basis = np.linalg.qr(times_gram(basis))[0]
    eigenvalues, eigenvectors = np.linalg.eigh(basis.T @ times_gram(basis))
    return unit(basis @ eigenvectors[:, -dimensions:] * np.sqrt(np.maximum(eigenvalues[-dimensions:], 0)))
