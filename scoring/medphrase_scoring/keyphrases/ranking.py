"""Keyphrase extraction, by any method. Start at `rank`."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from medphrase_scoring.arrays import Array, Groups, best_first, digest, probability, rows_in, take_or_zero
from medphrase_scoring.keyphrases.batch import AnalyzedBatch, Text
from medphrase_scoring.keyphrases.candidates import CandidatePhrases
from medphrase_scoring.keyphrases.features.corpus import Corpus
from medphrase_scoring.keyphrases.features.table import summarise_candidates
from medphrase_scoring.keyphrases.models import KeyphraseModel
from medphrase_scoring.keyphrases.rankers.sarkar_kea import kea_features, sarkar_features
from medphrase_scoring.phrases.statistics import english_counts
from medphrase_scoring.text.words import normalise

Method = Literal["default", "sarkar", "kea", "tf-idf"]

_MIN_PROBABILITY = 0.05  # a phrase with a lower probability is kept only if it is its text's best
_MIN_SCORE = 0.0001
_KEA_SPARES = 4  # times as many as are wanted, since some are dropped

_WORD = re.compile(r"\b[^\W\d_]{2,}(?:['’]S)?\b(?!-?\d)")  # not the COVID of COVID-19
_LONGEST_ACRONYM = 5
_OFTEN_CAPITALISED = 0.25


class ScoredPhrase(NamedTuple):
    text: str
    score: float
    start: int
    end: int
    long_form: str | None  # if it is a short form that its text defines


class Ranked(NamedTuple):
    keyphrases: list[ScoredPhrase]  # best first
    abbreviations: list[tuple[str, str]]  # short form, long form


class _TopRows(NamedTuple):
    """The chosen candidates, in text order and then best first."""

    text: Array
    span: Array
    stem: Array
    score: Array


def rank(texts: Sequence[Text], model: KeyphraseModel, corpus: Corpus, method: Method, top: int) -> list[Ranked]:
    """The `top` keyphrases of each text. A text's result does not depend on the other texts."""
    results: dict[int, Ranked] = {}
    for is_full_text in (False, True):
        if places := [place for place, text in enumerate(texts) if bool(text.body) == is_full_text]:
            batch = AnalyzedBatch([texts[place] for place in places])
            results.update(zip(places, rank_batch(batch, model, corpus, method, top), strict=True))
    return [results[place] for place in range(len(texts))]


def rank_batch(batch: AnalyzedBatch, model: KeyphraseModel, corpus: Corpus, method: Method, top: int) -> list[Ranked]:
    """Like `rank`, for a batch that holds only abstracts or only full texts."""
    return list(_results(batch, _choose(batch, model, corpus, method, top), method, top))


def with_keys(ranked: Sequence[Ranked], keys_of: Callable[[Sequence[str]], list[str]]) -> list[list[dict[str, Any]]]:
    """Each text's keyphrases with the keys of their variant groups, keeping the best phrase of each key.

    A short form takes the `key` of the long form that its text defines. `keys` holds its own key as well.
    """
    texts = list({text for chosen, _ in ranked for each in chosen for text in (each.text, each.long_form) if text})
    keys = dict(zip(texts, keys_of(texts), strict=True))
    results = []
    for chosen, _ in ranked:
        kept: dict[str, dict[str, Any]] = {}
        for text, score, _, _, long_form in chosen:
            key = keys[long_form or text]
            if key not in kept:
                kept[key] = fields = {"text": text, "key": key, "score": score, "keys": [key]}
                if long_form:
                    fields |= {"keys": list(dict.fromkeys((key, keys[text]))), "long_form": long_form}
        results.append(list(kept.values()))
    return results


def _choose(batch: AnalyzedBatch, model: KeyphraseModel, corpus: Corpus, method: Method, top: int) -> _TopRows:
    rankers = model.full_texts if batch.texts[0].body else model.abstracts
    if method == "default":
        overlap, probabilities = rankers.default(summarise_candidates(batch), model.keyword_prior, corpus)
        found, probabilities = overlap.candidates, overlap.discount(probabilities)
        rows = np.flatnonzero((probabilities >= _MIN_PROBABILITY) | overlap.are_best(probabilities))
        rows = rows[best_first(found.text[rows], top, probabilities[rows])]
        return _TopRows(found.text[rows], found.span[rows], found.stem[rows], probabilities[rows])
    if method == "sarkar":
        phrases, columns = sarkar_features(batch)
        return _best(phrases, top, probability(rankers.sarkar(columns)), columns["phrase_frequency"])
    phrases, columns = kea_features(batch, corpus)
    if method == "kea":
        return _best(phrases, top * _KEA_SPARES, probability(rankers.kea(columns)), columns["tf_idf"])
    return _best(phrases, top, columns["tf_idf"], columns["tf_idf"])


def _best(phrases: CandidatePhrases, top: int, scores: Array, tie_breaker: Array) -> _TopRows:
    rows = best_first(
        phrases.text, top, scores, tie_breaker, -phrases.first, phrases.best_span[1] - phrases.best_span[0]
    )
    return _TopRows(
        phrases.text[rows], phrases.batch.characters(*phrases.best_span)[rows], phrases.stem[rows], scores[rows]
    )


def _results(batch: AnalyzedBatch, chosen: _TopRows, method: Method, top: int) -> Iterator[Ranked]:
    whole, text_of_pair = batch.tokens.text, batch.defined_texts
    pairs = [(_with_plain_spaces(whole[a:b]), _with_plain_spaces(whole[c:d])) for a, b, c, d in batch.definitions]
    shorts = Groups(batch.in_text(batch.defined_stems[:, 0], text_of_pair))
    definition = take_or_zero(shorts.first_rows() + 1, rows_in(batch.in_text(chosen.stem, chosen.text), shorts.keys))
    long_forms = [None, *(long for _, long in pairs)]

    starts, ends = (chosen.span + batch.offsets[chosen.text, None]).T
    is_all_caps = ~batch.roles.has_lower_case[np.searchsorted(batch.tokens.start, starts)]
    texts = [_with_plain_spaces(whole[start:end]) for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
    for row in np.flatnonzero(is_all_caps).tolist():
        texts[row] = _restore_case(texts[row])
    scores = np.maximum(chosen.score.round(4), _MIN_SCORE).tolist()
    found = list(
        map(ScoredPhrase, texts, scores, *chosen.span.T.tolist(), [long_forms[each] for each in definition.tolist()])
    )

    numbers = np.arange(len(batch.texts) + 1)
    bounds = np.searchsorted(chosen.text, numbers).tolist()
    pair_bounds = np.searchsorted(text_of_pair, numbers).tolist()
    for number in range(len(batch.texts)):
        keyphrases = found[bounds[number] : bounds[number + 1]]
        yield Ranked(
            _without_subphrases(keyphrases)[:top] if method == "kea" else keyphrases,
            list(dict.fromkeys(pairs[pair_bounds[number] : pair_bounds[number + 1]])),
        )


def _with_plain_spaces(text: str) -> str:
    """A span may hold a no-break or thin space, or run over the end of a line."""
    return " ".join(text.split())


def _without_subphrases(keyphrases: list[ScoredPhrase]) -> list[ScoredPhrase]:
    """Kea drops a phrase that is part of a better one."""
    padded = [f" {each.text.lower()} " for each in keyphrases]
    return [
        each for place, each in enumerate(keyphrases) if not any(padded[place] in better for better in padded[:place])
    ]


def _restore_case(text: str) -> str:
    """A phrase from an all-capitals passage, with each word in its usual case."""
    return _WORD.sub(_in_its_usual_case, text)


def _in_its_usual_case(match: re.Match[str]) -> str:
    word, ids = match[0], np.array([digest(normalise(match[0]).encode())], np.uint64)
    is_english = english_counts(ids)[0] > 0
    if Corpus().context_rates(ids, ["capitalised"], np.zeros(1))["capitalised"][0] > _OFTEN_CAPITALISED:
        is_acronym = len(word) < _LONGEST_ACRONYM if is_english else len(word) <= _LONGEST_ACRONYM
        return word if is_acronym else word.capitalize()
    return word.lower() if is_english or len(word) > _LONGEST_ACRONYM else word
