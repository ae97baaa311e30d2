"""What the default ranker knows of a phrase beyond its own text."""

from collections.abc import Iterator

import numpy as np

from medphrase_scoring.arrays import Array, probability
from medphrase_scoring.keyphrases.candidates import Candidates
from medphrase_scoring.keyphrases.choices import Choices
from medphrase_scoring.keyphrases.corpus import Corpus
from medphrase_scoring.keyphrases.network import Columns
from medphrase_scoring.keyphrases.rivals import Rivals
from medphrase_scoring.keyphrases.vectors import describe_meaning
from medphrase_scoring.text.english import english_counts

_FIRST_TRAITS = ("stressed", "last_word", "first_word", "tags")
_FIRST_VALUES = (
    *("count", "in_title", "sense_count", "sense_in_title", "whole_count", "whole_in_title", "first_in_abstract"),
    *("nominal", "opening", "closing", "cut_off", "capitalised", "before_of", "left_habit", "right_habit"),
    *("is_short_form", "is_long_form", "depth", "words", "letters", "acronym", "words_in_title", "least_word_count"),
)
_USUAL_RATE, _WEIGHT_OF_USUAL = 0.04, 3
_HABITS = {
    "own": ("whole", "defined", "capitalised", "after_article", "before_of", "plural", "cut_off"),
    "first_word": ("whole", "opening", "capitalised"),
    "last_word": ("whole", "closing", "defined", "before_of"),
}


def first_look(candidates: Candidates, choices: Choices) -> Columns:
    lifts = {f"{name}.lift": _lift(*choices(name, candidates.traits[name])) for name in _FIRST_TRAITS}
    return {name: each for name, each in candidates.values.items() if name in _FIRST_VALUES or "body" in name} | lifts


def closer_look(rivals: Rivals, log_odds: Array, choices: Choices, own: Choices | None, corpus: Corpus) -> Columns:
    """Of each text's best at first look, which gave them these `log_odds`."""
    candidates = rivals.candidates
    return (
        candidates.values
        | dict(_chosen(candidates, choices))
        | {f"own_choices.{name}": each for name, each in (_chosen(candidates, own) if own else ())}
        | dict(_common(candidates, corpus))
        | dict(rivals.describe(log_odds))
        | dict(describe_meaning(candidates.words, candidates.text, probability(log_odds)))
    )


def _lift(seen: Array, chosen: Array) -> Array:
    """How many times as often as usual authors choose such a phrase."""
    lift: Array = (chosen / _USUAL_RATE + _WEIGHT_OF_USUAL) / (seen + _WEIGHT_OF_USUAL)
    return lift


def _chosen(candidates: Candidates, choices: Choices) -> Iterator[tuple[str, Array]]:
    for name, ids in candidates.traits.items():
        seen, chosen = choices(name, ids)
        yield f"{name}.lift", _lift(seen, chosen)
        if name in ("phrase", "last_word", "record"):
            yield f"{name}.seen", seen
    yield "keyword", choices("keyword", candidates.stem)[1]
    yield "sense.lift", _lift(*choices("phrase", candidates.sense))
    is_word = candidates.words != 0
    lifts = np.zeros(is_word.shape)
    lifts[is_word] = _lift(*choices("word", candidates.words[is_word]))
    yield "word.best", lifts.max(axis=1)
    yield "word.worst", lifts.min(axis=1, where=is_word, initial=np.inf)
    yield "word.mean", lifts.sum(axis=1) / is_word.sum(axis=1)


def _common(candidates: Candidates, corpus: Corpus) -> Iterator[tuple[str, Array]]:
    values, strings = candidates.values, dict(zip(_HABITS, candidates.strings.T, strict=True))
    rates = {name: each.reshape(len(strings), -1) for name, each in corpus.rates(candidates.strings.T.ravel()).items()}
    for place, (part, ids) in enumerate(strings.items()):
        in_title = values["in_title"] if part == "own" else values["words_in_title"] > 0.4
        yield from ((f"{part}.{name}", each[place]) for name, each in rates.items())
        yield from ((f"{part}.{name}", each) for name, each in corpus.habits(ids, _HABITS[part], in_title).items())
        if part != "own":
            yield f"{part}.english", english_counts(ids) / 10_000
    citations = np.maximum(rates["citations"], 1)
    yield "tf_idf", values["count"] * corpus.idf(rates["citations"][0])
    yield "cohesion", 10 * citations[0] / citations[1:].min(axis=0)
