"""Choosing labels from the evidence that citations give for each phrase, and giving the labels their citations.

`evidence` has a row for each phrase and a column for each citation. A value is a sum of MENTION, KEYPHRASE and TITLE.
The constants were tuned by reading the labels of the `tune` queries of benchmarks/theme_labels.py.
"""

import numpy as np
from scipy import sparse

from medphrase_scoring.arrays import Array
from medphrase_scoring.themes.clustering import UNASSIGNED, grow
from medphrase_scoring.themes.tfidf import unit

MENTION, KEYPHRASE, TITLE = 1, 2, 4
MAX_LABEL_PHRASES = 3  # in a label
MAX_LABELS = 24  # unless more are asked for
Label = list[int]  # rows of `evidence`

_STRENGTH = np.array([0, 0.35, 0.85, 0.85, 1, 1, 1, 1], np.float32)  # by evidence: the strongest kind counts
_EVIDENCE_BONUS = 0.1  # as a cosine
_MAX_CHOSEN = 48  # phrases
_MIN_GAIN = 0.001  # per citation
_OVERLAP_COST = 0.12  # of a citation that already supports another phrase
_SAME_SUBJECT, _NEAR_SUBJECT = 0.66, 0.54  # the similarity that joins two phrases: always, and when themes run out
_FURTHER_SHARE, _FURTHER_F1 = 0.15, 0.06  # what a further phrase must add to a label's citations, or to its F1


def assign(evidence: Array) -> Array:
    """Each citation's row: the one with the strongest evidence, and of equals the first. Or UNASSIGNED."""
    if not len(evidence):
        return np.full(evidence.shape[1], UNASSIGNED)
    return np.where(evidence.any(axis=0), _STRENGTH[evidence].argmax(axis=0), UNASSIGNED)


def partition(evidence: Array, vectors: sparse.csr_array) -> Array:
    """As `assign`, and then the other citations go to the theme that they resemble.

    It takes one step of k-means and favours the evidence, so that an update moves few citations between themes.
    """
    return grow(vectors, assign(evidence), steps=1, bonus=_EVIDENCE_BONUS * _STRENGTH[evidence].T)


def phrase_weights(evidence: Array, informativeness: Array, points: Array) -> Array:
    """How good a label each phrase is for its own citations, from 0 to 1. `points` are the citations' unit vectors."""
    size = evidence.shape[1]
    supporting, featuring, titled, both = (
        (evidence >= least).sum(axis=1) for least in (MENTION, KEYPHRASE, TITLE, TITLE + KEYPHRASE)
    )
    weights: Array = informativeness
    for measure, enough, power in (
        ((featuring + 0.5) / (supporting + 1), 1, 0.5),  # papers are about it, and don't merely mention it
        ((titled + 0.2) / (featuring + 0.5), 0.4, 0.55),  # authors use these very words, and not only narrower ones
        ((both + 1) / (titled + 1), 0.3, 1.3),  # it stands alone, as `SARS-CoV` doesn't in `SARS-CoV-2`
        (_coherence(evidence, points), 0.35, 0.3),
        (size / np.maximum(supporting, 1), 1 / (0.35 + size**-0.5), 2),  # it narrows the hits
    ):
        weights = weights * np.minimum(1, measure / enough) ** power
    return weights


def _coherence(evidence: Array, points: Array) -> Array:
    """The mean cosine of two citations of each phrase, smoothed."""
    shares = _STRENGTH[evidence] ** 2
    own = (shares**2).sum(axis=1)
    cosines, pairs = ((shares @ points) ** 2).sum(axis=1) - own, shares.sum(axis=1) ** 2 - own
    coherence: Array = np.maximum(cosines + 0.1, 0.01) / (pairs + 0.5)
    return coherence


def choose_labels(evidence: Array, weights: Array, overlapping: Array, points: Array) -> list[Label]:
    """Labels first, as in Carrot2's Lingo. The rarest comes first, so that it wins ties in `assign`.

    `overlapping` says of two phrases whether one includes the other. Only one of them is used.
    """
    wanted = min(MAX_LABELS, 2 + round(2.4 * evidence.shape[1] ** (1 / 3)))
    similarity, min_size = _similarity(evidence, points), _min_size(evidence.shape[1])
    labels: list[Label] = []
    for phrase in _cover(_STRENGTH[evidence] * weights[:, None].astype(np.float32), overlapping):
        nearness = [similarity[label, phrase].min() if len(label) < MAX_LABEL_PHRASES else 0 for label in labels]
        if max(nearness, default=0) >= (_SAME_SUBJECT if len(labels) < wanted else _NEAR_SUBJECT):
            nearest = labels[int(np.argmax(nearness))]
            supporting = evidence[nearest].any(axis=0)
            if np.count_nonzero(evidence[phrase][~supporting]) >= max(min_size, _FURTHER_SHARE * supporting.sum()):
                nearest.append(phrase)
        elif len(labels) < wanted:
            labels.append([phrase])
    return sorted(labels, key=lambda label: evidence[label].any(axis=0).sum())


def large_enough(evidence: Array) -> Array:
    """Which rows keep enough citations to be a theme, once the others have taken theirs."""
    theme = assign(evidence)
    return np.bincount(theme[theme != UNASSIGNED], minlength=len(evidence)) >= _min_size(evidence.shape[1])


def _min_size(size: int) -> int:
    """How many citations make a theme."""
    return 1 if size <= 5 else 2 if size < 100 else 3


def _cover(value: Array, overlapping: Array) -> list[int]:
    """Greedy facility location: take the phrase that adds most to the best value that each citation has so far."""
    size, supports, cost = value.shape[1], (value > 0).astype(np.float32), _OVERLAP_COST * value.max(axis=1)
    best, is_free = np.zeros(size, np.float32), np.ones(len(value), bool)
    chosen: list[int] = []
    while is_free.any() and len(chosen) < _MAX_CHOSEN:
        added = np.maximum(value - best, 0)
        gain = added.sum(axis=1) - cost * (supports @ (best > 0))
        gain[~is_free | (np.count_nonzero(added, axis=1) < _min_size(size))] = 0
        if gain.max() <= _MIN_GAIN * size:
            break
        chosen.append(phrase := int(gain.argmax()))
        best, is_free = np.maximum(best, value[phrase]), is_free & ~overlapping[phrase]
    return chosen


def _similarity(evidence: Array, points: Array) -> Array:
    """Of each two phrases. It is high if their citations are alike and overlap, or if they are mostly the same."""
    centroids, supports = unit(_STRENGTH[evidence] ** 2 @ points), unit((evidence > 0).astype(np.float32))
    overlap = supports @ supports.T
    similarity: Array = np.maximum(centroids @ centroids.T * np.minimum(1, 0.5 + 2 * overlap), overlap + 0.15)
    return similarity


def label_clusters(evidence: Array, weights: Array, overlapping: Array, theme: Array) -> list[Label]:
    """Labels for given clusters. Phrases are handed out greedily, by what they add to a label's F1 for its cluster."""
    members = theme == np.arange(theme.max() + 1)[:, None]
    strength, is_free = _STRENGTH[evidence], np.ones(len(evidence), bool)
    labels: list[Label] = [[] for _ in members]

    def gains(cluster: int) -> Array:
        label, own = labels[cluster], members[cluster].astype(np.float32)
        so_far = strength[label].max(axis=0, initial=0)
        widened = np.vstack([np.maximum(strength, so_far), so_far])
        f1 = 2 * (widened @ own) / np.maximum(widened.sum(axis=1) + own.sum(), 1)
        gain: Array = f1[:-1] - f1[-1]
        least = 0 if not label else _FURTHER_F1 if len(label) < MAX_LABEL_PHRASES else 1
        # Every cluster gets one phrase before any gets a second.
        return np.where(gain > least, gain * np.sqrt(weights) + (not label), 0)

    table = np.array([gains(cluster) for cluster in range(len(members))]).reshape(len(members), len(evidence))
    while (table * is_free).max(initial=0) > 0:
        cluster, phrase = map(int, np.unravel_index((table * is_free).argmax(), table.shape))
        labels[cluster].append(phrase)
        is_free &= ~overlapping[phrase]
        table[cluster] = gains(cluster)
    return sorted(filter(None, labels), key=lambda label: evidence[label].any(axis=0).sum())
