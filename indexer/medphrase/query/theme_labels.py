"""Naming themes: specific, well formed, distinct, and never the query itself."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import log

from medphrase.engines.base import Engine, Publication
from medphrase.engines.stems import stems
from medphrase.query import search
from medphrase.query.phrases import label_of, variants_by_key
from medphrase_scoring.text.folding import search_words
from medphrase_scoring.text.words import APOSTROPHES, normalise
from medphrase_scoring.themes.central import Central
from medphrase_scoring.themes.sketches import key_id

MOST_PHRASES = 6  # beside the label
_UNLISTED_QUALITY = 0.5
_ROOT = 9  # letters
_SEVERAL_WORDS = 1.5  # a phrase says more than a word does


@dataclass(frozen=True)
class Named:
    text: str
    merit: float
    precision: float
    words: frozenset[str]


def name_phrases(
    engine: Engine, publication: Publication, central: list[list[Central]], pmids: Sequence[str], asked: Collection[str]
) -> list[list[Named]]:
    """Each theme's phrases, best first. `asked` are the query's words."""
    examples = search.get(engine, sorted({pmids[each.example] for found in central for each in found}))
    wanted = {each.key_id for found in central for each in found}
    shown = {each.key: each.long_form or each.text for citation in examples for each in citation.keyphrases}
    keys = {key_id(key): key for key in shown if key_id(key) in wanted}
    groups = variants_by_key(engine, sorted(keys.values()))
    texts = {key: label_of(groups[key], publication) if key in groups else shown[key] for key in keys.values()}
    roots = {stem[:_ROOT] for stem in stems(list(asked))}
    news = {key: _beyond(roots, text) for key, text in texts.items()}
    citations = {each.text: each.citations for each in engine.phrases("text", sorted(set(news.values())))}

    def named(phrase: Central) -> Named:
        """A label is as specific as what it adds to the query: `uveal melanoma` is, and `human melanoma` is not."""
        variants = groups.get(key := keys[phrase.key_id], [])
        having = max(sum(each.citations for each in variants), citations.get(news[key], 0))
        # The added citations keep a small library from taking its own subjects for commonplaces.
        rarity = log((publication.citations + 5000) / (having + 50))
        quality = variants[0].quality if variants else _UNLISTED_QUALITY
        is_asked = not news[key] or not all(_beyond(roots, each.text) for each in variants)
        merit = phrase.merit * quality * rarity**2 * (_SEVERAL_WORDS if " " in texts[key] else 1)
        return Named(texts[key].rstrip(APOSTROPHES), 0 if is_asked else merit, phrase.precision, _words(texts[key]))

    return [
        sorted((named(each) for each in found if each.key_id in keys), key=lambda each: (-each.merit, each.text))
        for found in central
    ]


def choose_labels(phrases: list[list[Named]]) -> list[Named | None]:
    """The strongest claim goes first. A theme has none only if it has no keyphrase that another has not taken."""
    labels: list[Named | None] = [None] * len(phrases)
    claims = sorted(
        ((each, theme) for theme, found in enumerate(phrases) for each in found), key=lambda claim: -claim[0].merit
    )
    for may_overlap in (False, True):
        for phrase, theme in claims:
            taken = [each for each in labels if each]
            is_taken = any(each.words == phrase.words or (not may_overlap and _overlap(each, phrase)) for each in taken)
            if not labels[theme] and not is_taken and (phrase.merit or may_overlap):
                labels[theme] = phrase
    return labels


def further_phrases(phrases: list[Named], label: Named | None) -> list[str]:
    kept = [label] if label else []
    for phrase in phrases:
        if phrase.merit and not any(phrase.words <= each.words for each in kept):
            kept.append(phrase)
    return [each.text for each in kept if each is not label][:MOST_PHRASES]


def _beyond(roots: set[str], text: str) -> str:
    """The text without the query's words, or words with nearly their stems: `schizophrenic` for `schizophrenia`."""
    return " ".join(word for word in normalise(text).split() if not {stem[:_ROOT] for stem in _words(word)} <= roots)


@lru_cache(maxsize=1 << 14)
def _words(text: str) -> frozenset[str]:
    return frozenset(stems([word for word in search_words(text) if word != "s"]))


def _overlap(first: Named, second: Named) -> bool:
    return first.words <= second.words or second.words <= first.words
