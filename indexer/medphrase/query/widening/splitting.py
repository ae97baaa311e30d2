"""Which of some bare words belong together."""

from medphrase.engines.clauses import Without
from medphrase.query.tree import Term, combine
from medphrase.query.widening.counts import Counts
from medphrase_scoring.phrases.variants import forms
from medphrase_scoring.text.stop_words import LINKS
from medphrase_scoring.text.words import normalise

_LONGEST = 6
_MIN_QUALITY = 0.7
_IDLE = LINKS | {"an", "are", "as", "by", "from", "is", "on", "the"}


def split(counts: Counts, term: Term) -> list[Term]:
    """Into the vocabulary's terms, then the library's phrases, then words; unless that would change its hits."""
    words = term.text.split()
    spans = [(start, start + size) for size in range(_LONGEST, 1, -1) for start in range(len(words) - size + 1)]
    texts = {span: " ".join(words[slice(*span)]) for span in spans}
    asked = sorted({form for text in texts.values() for form in forms(text)})
    concepts = counts.engine.concepts(asked) if counts.publication.concepts else []
    known = {form for concept in concepts for form in concept.forms}
    listed = counts.engine.phrases("text", [normalise(text) for text in texts.values()])
    good = {phrase.text for phrase in listed if phrase.quality >= _MIN_QUALITY}
    terms = [span for span, text in texts.items() if known.intersection(forms(text))]
    phrases = [span for span, text in texts.items() if normalise(text) in good]
    singles = [(at, at + 1) for at, word in enumerate(words) if word not in _IDLE and any(forms(word))]
    for candidates in (terms + phrases + singles, terms + singles):
        parts = [Term(" ".join(words[start:end])) for start, end in _disjoint(candidates)]
        if parts and _are_alike(counts, term, parts):
            return parts
    return [term]


def _disjoint(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    chosen: list[tuple[int, int]] = []
    for start, end in spans:
        if all(end <= first or last <= start for first, last in chosen):
            chosen.append((start, end))
    return sorted(chosen)


def _are_alike(counts: Counts, term: Term, parts: list[Term]) -> bool:
    whole, apart = counts.clause(term), counts.clause(combine("AND", parts))
    return not counts.total(Without(whole, (apart,))) and not counts.total(Without(apart, (whole,)))
