"""Training keyphrase rankers on texts and their authors' keywords."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from medphrase_scoring.arrays import Array, chain
from medphrase_scoring.keyphrases.batch import AnalyzedBatch, Text
from medphrase_scoring.keyphrases.candidates import CandidatePhrases, find_phrases
from medphrase_scoring.keyphrases.features.corpus import Corpus
from medphrase_scoring.keyphrases.features.keyword_prior import KeywordCounts, KeywordPrior
from medphrase_scoring.keyphrases.features.table import CandidateFeatures, CandidateSummary, summarise_candidates
from medphrase_scoring.keyphrases.models import KeyphraseModel, Rankers, text_ids
from medphrase_scoring.keyphrases.rankers.default import DefaultRanker, first_pass_features, shortlist
from medphrase_scoring.keyphrases.rankers.network import LabelledRows, Network
from medphrase_scoring.keyphrases.rankers.sarkar_kea import NaiveBayes, kea_features, sarkar_features
from medphrase_scoring.keyphrases.words import stem_phrases

FOLDS = 10
MIN_TEXTS = 2 * FOLDS
ENOUGH_TEXTS = 300
_TEXTS_AT_ONCE = 200
_FIRST_PENALTY, _RERANKER_PENALTY = 0.01, 0.08
_FINE_TUNING_FACTOR = 5  # times the penalty, when a network is adapted to a few texts


@dataclass(frozen=True)
class Example:
    text: Text
    keywords: Sequence[str]
    corpus: Corpus = field(default_factory=Corpus)


@dataclass(frozen=True)
class _FoldBatch:
    """The features and labels of texts of one fold, which are all abstracts or all full texts."""

    fold: int
    is_full_text: bool
    is_new: bool  # to the keyword prior of the model that is adapted
    corpus: Corpus
    texts: int
    summary: CandidateSummary
    is_chosen: Array
    counts: KeywordCounts
    baselines: dict[str, LabelledRows]


def learn(examples: Sequence[Example], base: KeyphraseModel | None, advance: Callable[[int], object]) -> KeyphraseModel:
    """A model trained on the examples, or `base` fine-tuned for each kind of text that has `MIN_TEXTS` examples.

    With no base, the full texts' rankers start from the abstracts'. `advance` counts each text twice.
    """
    ids = text_ids([each.text for each in examples])
    grouped: dict[tuple[int, bool, bool, Corpus], list[Example]] = {}
    is_new = ~base.has_learned(ids) if base else np.ones(len(ids), bool)
    for kind in (False, True):
        rows = [row for row in np.argsort(ids, kind="stable").tolist() if bool(examples[row].text.body) == kind]
        for turn, row in enumerate(rows):
            grouped.setdefault((turn % FOLDS, kind, is_new[row], examples[row].corpus), []).append(examples[row])
    batches = []
    for key, members in grouped.items():
        batches.append(_FoldBatch(*key, len(members), *_featurise(members, key[-1])))
        advance(len(members))

    keyword_prior, held_out = _keyword_priors(base.keyword_prior if base else None, batches)

    def rankers(is_full_text: bool, start: Rankers | None) -> Rankers:
        texts = sum(bool(each.text.body) == is_full_text for each in examples)
        if texts >= MIN_TEXTS or not start:
            start = _learn_rankers([each for each in batches if each.is_full_text == is_full_text], held_out, start)
        advance(texts)
        return start

    abstracts = rankers(False, base.abstracts if base else None)
    learned = np.union1d(ids, np.frombuffer(base.learned_from if base else b"", "<u8")).astype("<u8").tobytes()
    return KeyphraseModel(keyword_prior, learned, abstracts, rankers(True, base.full_texts if base else abstracts))


def have_candidate_keywords(examples: Sequence[Example]) -> list[bool]:
    """Whether each example has a keyword among its candidates."""
    found = []
    for start in range(0, len(examples), _TEXTS_AT_ONCE):
        some = examples[start : start + _TEXTS_AT_ONCE]
        phrases, _ = find_phrases(AnalyzedBatch([each.text for each in some]))
        keywords = [(text, keyword) for text, each in enumerate(some) for keyword in each.keywords]
        wanted = chain(stem_phrases([keyword for _, keyword in keywords])[0], np.array([text for text, _ in keywords]))
        has_one = phrases.text[np.isin(chain(phrases.stem, phrases.text), wanted)]
        found += np.isin(np.arange(len(some)), has_one).tolist()
    return found


def _keyword_priors(
    earlier: KeywordPrior | None, batches: Sequence[_FoldBatch]
) -> tuple[KeywordPrior, list[KeywordPrior]]:
    """The prior from all folds, and one without each fold. Training uses the latter, to avoid leaking labels."""
    if earlier:
        total = KeywordCounts.sum([earlier.counts, *(each.counts for each in batches if each.is_new)])
    else:
        total = KeywordCounts.sum([each.counts for each in batches])
    without = (
        KeywordCounts.sum([total, *(-each.counts for each in batches if each.fold == fold)]) for fold in range(FOLDS)
    )
    return KeywordPrior.of(total), list(map(KeywordPrior.of, without))


def _featurise(
    examples: Sequence[Example], corpus: Corpus
) -> tuple[CandidateSummary, Array, KeywordCounts, dict[str, LabelledRows]]:
    batch = AnalyzedBatch([each.text for each in examples])
    stems, words, keyword_of_word = stem_phrases([keyword for each in examples for keyword in each.keywords])
    text = np.repeat(np.arange(len(examples)), [len(each.keywords) for each in examples])

    def are_chosen(phrases: CandidateFeatures | CandidatePhrases) -> Array:
        return np.isin(chain(phrases.stem, phrases.text), chain(stems, text))

    summary, candidates = summarise_candidates(batch).with_all_features()
    in_abstract = candidates.take(np.flatnonzero(candidates.values["count"] > 0))
    own_words, own_text = in_abstract.words.stem, in_abstract.text[in_abstract.words.of_row]
    word_is_chosen = np.isin(chain(own_words, own_text), chain(words, text[keyword_of_word]))
    is_chosen = are_chosen(in_abstract)
    counts = [
        *(KeywordCounts.of(kind, ids, in_abstract.text, is_chosen) for kind, ids in in_abstract.traits.items()),
        KeywordCounts.of("word", own_words, own_text, word_is_chosen),
        KeywordCounts.of("keyword", stems, text, np.ones(len(text), bool)),
    ]
    described = {"sarkar": sarkar_features(batch), "kea": kea_features(batch, corpus)}
    baselines = {name: (columns, are_chosen(phrases)) for name, (phrases, columns) in described.items()}
    return summary, are_chosen(candidates), KeywordCounts.sum(counts), baselines


def _learn_rankers(
    batches: Sequence[_FoldBatch], fold_priors: Sequence[KeywordPrior], start: Rankers | None
) -> Rankers:
    def network(name: str, parts: list[LabelledRows], hidden: list[int], penalty: float) -> Network:
        if not start:
            return Network.learn(parts, hidden, penalty)
        validation_rows = sum(
            len(labels) for each, (_, labels) in zip(batches, parts, strict=True) if each.fold < validation_folds
        )
        earlier: Network = getattr(start.default, name)
        return earlier.adapt(parts, validation_rows, _FINE_TUNING_FACTOR * penalty)

    batches = sorted(batches, key=lambda each: each.fold)
    validation_folds = 1 if sum(each.texts for each in batches) >= ENOUGH_TEXTS else 3
    own, held_out = _keyword_priors(start.default.adapted_prior, batches) if start else (None, [None] * FOLDS)
    cheap = [(first_pass_features(each.summary, fold_priors[each.fold]), each.is_chosen) for each in batches]
    first = network("first", cheap, [24], _FIRST_PENALTY)
    del cheap  # it has a row for every candidate
    shortlisted = []
    for each in batches:
        rows, _, columns = shortlist(first, each.summary, fold_priors[each.fold], held_out[each.fold], each.corpus)
        shortlisted.append((columns, each.is_chosen[rows]))
    default = DefaultRanker(first, network("reranker", shortlisted, [96, 32], _RERANKER_PENALTY), own)
    return Rankers(default, *(_bayes([each.baselines[name] for each in batches]) for name in ("sarkar", "kea")))


def _bayes(parts: list[LabelledRows]) -> NaiveBayes:
    columns = {name: np.concatenate([each[name] for each, _ in parts]) for name in parts[0][0]}
    return NaiveBayes.learn(columns, np.concatenate([labels for _, labels in parts]))
