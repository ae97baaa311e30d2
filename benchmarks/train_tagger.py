"""Train the tagger and the chunker, and write the shipped model.

    python benchmarks/train_tagger.py DATA_FOLDER [MODEL_FILE]

The folder holds tagging/, medline/bulk/ and vocabulary/english-word-counts.txt.gz. Only train splits are learned from.
"""

import sys
from pathlib import Path

import numpy as np

import hashed_regression
import tagged_corpora
import treebank
import word_classes
from medphrase_scoring import models
from medphrase_scoring.arrays import Array
from medphrase_scoring.text.sentences import sentence_starts
from medphrase_scoring.text.tagger import TAGS, Model, add_chunks, add_tags
from medphrase_scoring.text.tagging.features import TEMPLATES
from medphrase_scoring.text.tagging.layout import Layout
from medphrase_scoring.text.tagging.lexicon import Lexicon
from medphrase_scoring.text.tagging.linear import Choice, Classifier, Columns, slots
from tagged_corpora import UNKNOWN

SHIPPED = Path(models.__file__).with_name("tagger.npz")
FOLDS = 4
SETTINGS = {
    "word": dict(shape=(2**16, len(TAGS)), epochs=2, rate=0.2, dropout=0.1, floor=2),
    "context": dict(shape=(2**16, len(TAGS)), epochs=3, rate=0.1, dropout=0.1, floor=2),
    "sentence": dict(shape=(2**17, len(TAGS)), epochs=6, rate=0.06, dropout=0.2, floor=2),
    "chunk": dict(shape=(2**16, 3), epochs=3, rate=0.2, dropout=0.0, floor=1),
    "edge": dict(shape=(2**17, 3), epochs=6, rate=0.06, dropout=0.2, floor=1),
}
LAST_STAGES = ("sentence", "edge")


class Teacher:
    """Trains each stage as the cascade reaches it.

    It answers for each fold with weights learned from the other folds, so that the next stage learns from the kind of
    mistakes that are made on new text.
    """

    def __init__(self, layout: Layout, labels: Array, fold: Array) -> None:
        self.classifiers: dict[str, Classifier] = {}
        self._labels, self._fold = np.full(len(layout.form), UNKNOWN), np.zeros(len(layout.form), int)
        self._labels[layout.row], self._fold[layout.row] = labels, fold
        self._layout = layout
        # Each row becomes a form of its own, since a word's guess differs from fold to fold.
        layout.forms, layout.form = layout.columns, np.arange(len(layout.form))

    def __call__(self, stage: str, columns: Columns, at: Array) -> Choice:
        templates, settings = TEMPLATES[stage], SETTINGS[stage]
        features = np.column_stack(list(slots(templates, columns, at, settings["shape"][0])))
        labels, fold = self._labels[at], self._fold[at]

        def learn(chosen: Array) -> Classifier:
            chosen = chosen & (labels != UNKNOWN)
            return Classifier(templates, hashed_regression.fit(features[chosen], labels[chosen], **settings))

        self.classifiers[stage] = learn(np.ones(len(at), bool))
        choice = self.classifiers[stage].choose(columns, at)
        for number in range(0 if stage in LAST_STAGES else FOLDS):
            held = fold == number
            unseen = learn(~held).choose(columns, at[held])
            choice.best[held], choice.second[held], choice.margin[held] = unseen.best, unseen.second, unseen.margin
        print(f"{stage}: {len(at):,} tokens, {np.mean((choice.best == labels)[labels != UNKNOWN]):.2%} right")
        return choice


def train_tags(corpus: tagged_corpora.Corpus, lexicon: Lexicon) -> dict[str, Classifier]:
    layout = Layout(corpus.tokens, sentence_starts(corpus.tokens), lexicon)
    teacher = Teacher(layout, tagged_corpora.training_tags(corpus), corpus.tokens.document // 100 % FOLDS)
    add_tags(layout, teacher)
    return teacher.classifiers


def train_chunks(corpus: tagged_corpora.Corpus, chunks: Array, tagger: Model) -> dict[str, Classifier]:
    layout = Layout(corpus.tokens, sentence_starts(corpus.tokens), tagger.lexicon)
    add_tags(layout, tagger.run)
    teacher = Teacher(layout, chunks, corpus.tokens.document // 100 % FOLDS)
    add_chunks(layout, teacher)
    return teacher.classifiers


def write(path: Path, lexicon: Lexicon, classifiers: dict[str, Classifier]) -> None:
    weights = {stage: classifier.weights for stage, classifier in classifiers.items()}
    draft = path.with_suffix(".draft.npz")
    np.savez_compressed(draft, words=lexicon.words, classes=lexicon.classes, **weights)
    draft.replace(path)


def main(folder: Path, path: Path = SHIPPED) -> None:
    passages = [passage for name in ("genia", "craft") for passage in tagged_corpora.read(folder, name, "train")]
    documents = word_classes.untagged(folder) + [["", tagged_corpora.text_of(passage)] for passage in passages]
    lexicon = word_classes.learn(documents, word_classes.english(folder))
    classifiers = train_tags(tagged_corpora.align(passages), lexicon)
    classifiers |= train_chunks(*treebank.align(treebank.read(folder)["train"]), Model(lexicon, classifiers))
    write(path, lexicon, classifiers)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
