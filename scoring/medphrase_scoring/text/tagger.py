"""Part-of-speech tags and base noun phrases, by a cascade of linear classifiers.

Each stage looks at more than the one before it, but only at the tokens which that one left in doubt.
"""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from medphrase_scoring.arrays import Array
from medphrase_scoring.models import shipped
from medphrase_scoring.text.sentences import sentence_starts
from medphrase_scoring.text.tagging.features import TEMPLATES
from medphrase_scoring.text.tagging.layout import Layout
from medphrase_scoring.text.tagging.lexicon import Lexicon
from medphrase_scoring.text.tagging.linear import Choice, Classifier, Columns
from medphrase_scoring.text.tokens import Tokens

TAGS: tuple[str, ...] = (
    "", "NN", "NNS", "NNP", "NNPS", "JJ", "JJR", "JJS", "VB", "VBD", "VBG", "VBN", "VBP", "VBZ", "MD", "RB", "RBR",
    "RBS", "RP", "IN", "TO", "CC", "CD", "DT", "PDT", "PRP", "PRP$", "WDT", "WP", "WP$", "WRB", "EX", "FW", "LS", "POS",
    "UH", "$", "SYM", "HYPH", ",", ".", ":", "(", ")", "``", "''",
)  # fmt: skip

OUTSIDE, OPENS, CONTINUES = range(3)
UNIT = 16
"""The score that makes a label e times as likely."""

Stages = Callable[[str, Columns, Array], Choice]
"""Runs the stage of that name on some rows. Training puts its own in place of the model's."""

# A token whose margin is this wide or wider goes no further.
_SURE = {"word": 6 * UNIT, "context": 5 * UNIT, "chunk": 4 * UNIT}
_MARGIN_GRADES = np.array([1, 2, 4, 6]) * UNIT


@dataclass(frozen=True)
class Tagged:
    tag: NDArray[np.uint8]  # each token's index in TAGS
    in_chunk: NDArray[np.bool_]  # inside a base noun phrase, its determiner included
    opens_chunk: NDArray[np.bool_]
    opens_sentence: NDArray[np.bool_]


@dataclass(frozen=True)
class Model:
    lexicon: Lexicon
    classifiers: Mapping[str, Classifier]

    @classmethod
    def read(cls, data: bytes) -> "Model":
        with np.load(io.BytesIO(data)) as arrays:
            classifiers = {name: Classifier(templates, arrays[name]) for name, templates in TEMPLATES.items()}
            return cls(Lexicon(arrays["words"], arrays["classes"]), classifiers)

    def run(self, stage: str, columns: Columns, at: Array) -> Choice:
        return self.classifiers[stage].choose(columns, at)

    def tag(self, tokens: Tokens) -> Tagged:
        opens_sentence = sentence_starts(tokens)
        layout = Layout(tokens, opens_sentence, self.lexicon)
        add_tags(layout, self.run)
        add_chunks(layout, self.run)
        tags, chunk = (layout.columns[name].take(layout.row) for name in ("tag", "chunk"))
        in_chunk = chunk != OUTSIDE
        opens_chunk = in_chunk & ((chunk == OPENS) | opens_sentence | ~np.roll(in_chunk, 1))
        return Tagged(tags, in_chunk, opens_chunk, opens_sentence)


def tag(tokens: Tokens) -> Tagged:
    """Tag a batch. A passage's tags depend on nothing outside it."""
    return shipped_model().tag(tokens)


@cache
def shipped_model() -> Model:
    return Model.read(shipped("tagger.npz"))


def add_tags(layout: Layout, run: Stages) -> None:
    columns = layout.columns
    choice = run("word", layout.forms, np.arange(len(layout.forms["word"])))
    grade = np.searchsorted(_MARGIN_GRADES, choice.margin, "right")
    rival = np.where(grade < len(_MARGIN_GRADES), choice.second, 0)
    guess = ((grade * len(TAGS) + rival) * len(TAGS) + choice.best).astype(np.uint16)
    columns["guess"], columns["tag"] = (values.take(layout.form) * layout.filled for values in (guess, choice.best))

    at = np.flatnonzero((choice.margin < _SURE["word"]).take(layout.form) & layout.filled)
    choice = run("context", columns, at)
    columns["second"] = np.zeros_like(columns["tag"])
    columns["tag"][at], columns["second"][at] = choice.best, choice.second

    at = at[choice.margin < _SURE["context"]]
    _add_landmarks(columns)
    columns["tag"][at] = run("sentence", columns, at).best


def add_chunks(layout: Layout, run: Stages) -> None:
    columns = layout.columns
    at = np.flatnonzero(layout.filled)
    choice = run("chunk", columns, at)
    columns["chunk"] = np.zeros_like(columns["tag"])
    columns["chunk"][at] = choice.best
    at = at[choice.margin < _SURE["chunk"]]
    columns["chunk"][at] = run("edge", columns, at).best


def _add_landmarks(columns: dict[str, Array]) -> None:
    """The nearest word of some kinds on each side: they tell `cells treated with X grew` from `we treated cells`."""
    tags, word = columns["tag"], columns["word"]
    finite = {"VBD", "VBP", "VBZ", "MD"}
    for name, kinds, fact in (
        ("finite", finite, tags),
        ("verb", finite | {"VB", "VBG", "VBN"}, tags),
        ("link", finite | {"IN", "TO", "CC", "WDT", "WP", "WRB", ",", ":", "(", ")"}, word),
        ("non_adverb", set(TAGS) - {"RB"}, word),
    ):
        is_landmark = np.array([tag in kinds or not tag for tag in TAGS]).take(tags)  # so is a sentence's edge
        places = np.flatnonzero(is_landmark)
        facts, gaps = fact.take(places), np.diff(places)
        columns[f"{name}_before"] = np.append(facts[:1], np.repeat(facts[:-1], gaps))
        columns[f"{name}_after"] = np.append(np.repeat(facts[1:], gaps), facts[-1:])
