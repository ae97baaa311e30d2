"""How the phrases of one text stand to each other."""

from collections.abc import Iterator

import numpy as np

from medphrase_scoring.arrays import Array, Groups, places_within, probability
from medphrase_scoring.keyphrases.candidates import Candidates

_NO_RIVAL = -10.0
_CROWDED = 0.7  # of a phrase's chance is left for each better one, beyond the first, that holds it or that it holds
_SURE = 0.15  # the chance that a phrase needs, for each sign that it is a fragment


class Rivals:
    """Of candidates that are in order, best first. `inside[row, n]` says that they are so to their text's n-th."""

    def __init__(self, candidates: Candidates) -> None:
        self.candidates, self.place = candidates, places_within(candidates.text)
        own, text = np.arange(len(self.place))[:, None], candidates.text
        self.others = np.minimum(own - self.place[:, None] + np.arange(self.place.max(initial=0) + 1), len(own) - 1)
        self.are_others = (text[self.others] == text[:, None]) & (self.others != own)
        self.are_others[:, 1:] &= self.others[:, 1:] != self.others[:, :-1]
        bits = _word_bits(candidates)
        shared = bits[self.others] & bits[:, None]
        self.overlaps = self.are_others & (shared != 0)
        self.inside = self.overlaps & (shared == bits[:, None])
        self.around = self.overlaps & (shared == bits[self.others])
        self.same = self.are_others & (candidates.sense[self.others] == candidates.sense[:, None])

    def describe(self, log_odds: Array) -> Iterator[tuple[str, Array]]:
        theirs, text, count = log_odds[self.others], self.candidates.text, self.candidates.values["count"]
        yield "earlier", log_odds
        yield "place", self.place
        yield "behind_best", theirs[:, 0] - log_odds
        yield "expected", np.bincount(text, probability(log_odds))[text]
        for name in ("overlaps", "inside", "around", "same"):
            best = np.where(getattr(self, name), theirs, _NO_RIVAL).max(axis=1, initial=_NO_RIVAL)
            yield f"{name}.best", best
            yield f"{name}.lead", log_odds - best
        yield "inside.share", (self.inside * count[self.others]).max(axis=1, initial=0) / np.maximum(count, 1)

    def discount(self, chances: Array) -> Array:
        """So that one thing is said once. A short form and its long form are one phrase, as are `X of Y` and `Y X`."""
        theirs, own = chances[self.others], chances[:, None]
        is_better = (theirs > own) | (theirs == own) & (self.place[self.others] < self.place[:, None])
        is_repeat = (is_better & (self.same | self.inside & self.around)).any(axis=1)
        has_a_better = (is_better & self.are_others).any(axis=1)
        is_better &= ~is_repeat[self.others]
        values = self.candidates.values
        count = values["count"] + values.get("body_count", 0)
        only_within = (is_better & self.inside & (count[self.others] >= count[:, None])).any(axis=1)
        is_unfinished = (values["nominal"] == 0) | (values["closing"] == 0) | (values["cut_off"] == 1)
        needed = _SURE * (only_within + has_a_better * is_unfinished.astype(int))
        related = (is_better & (self.inside | self.around)).sum(axis=1)
        left: Array = chances * _CROWDED ** np.maximum(related - 1, 0) * ~(is_repeat | (chances < needed))
        return left


def _word_bits(candidates: Candidates) -> Array:
    """Each phrase's set of words, as bits. A text's words are numbered, and two share a bit only past 64 of them."""
    rows, places = np.nonzero(candidates.words)
    text = candidates.text[rows].astype(np.uint64)
    numbers = Groups(text << np.uint64(40) | candidates.words[rows, places] >> np.uint64(24)).of_rows()
    bits = np.zeros(candidates.words.shape, np.uint64)
    bits[rows, places] = np.uint64(1) << (numbers % 64).astype(np.uint64)
    sets: Array = np.bitwise_or.reduce(bits, axis=1)
    return sets
