"""Spelling correction from the library's own words.

The engine finds citations with a word that is one or two edits away, if it can among those that have the text's other
words. The commonest such word there is the correction.
"""

import math
import re
from collections.abc import Iterator, Sequence

from rapidfuzz import process
from rapidfuzz.distance import OSA

from medphrase.citation import Citation, IndexedCitation
from medphrase.engines.base import SPELLING_FIELDS
from medphrase.engines.clauses import AllOf, Clause, Everything, Words
from medphrase.query.compile.words import content_words
from medphrase.query.plan import Planner
from medphrase.search.auto.counts import Counts, anywhere
from medphrase_scoring.text.folding import search_words
from medphrase_scoring.text.spelling import american

Corrections = dict[str, str]  # by the word as it was typed

MAX_CORRECTIONS = 4
_LENGTHS = range(4, 41)
_FOR_TWO_EDITS = 7  # letters
_SAMPLE = 20
_MAX_CONTEXT = 8
_RARE = 1 / 200_000  # of the citations
_COMMONER = 50  # times, that a correction must be, if the library has the word as it was typed
_WORD = re.compile(r"(?<![\w*\[])[^\W\d_]+(?![\w*\]])")


def corrected(text: str, corrections: Corrections) -> str:
    return _WORD.sub(lambda word: corrections.get(word[0], word[0]), text)


class Speller:
    def __init__(self, planner: Planner, counts: Counts) -> None:
        self._engine, self._headings, self._counts = planner.engine, planner.headings, counts
        self.few = max(2, round(_RARE * counts.citations))  # so many citations may share a misspelling

    def corrections(self, text: str, also_rare: bool = True) -> tuple[Corrections, Corrections]:
        """Corrections of the words that the library lacks, and of those that it has only as rare misspellings."""
        counts = self._counts.of_words(list(dict.fromkeys(content_words(text))))
        context = sorted((word for word in counts if counts[word] > self.few), key=counts.__getitem__)[:_MAX_CONTEXT]
        typed = {written: "".join(search_words(written)) for written in _WORD.findall(text) if _may_be_a_typo(written)}
        suspects = [each for each in typed if counts.get(typed[each], math.inf) <= (self.few if also_rare else 0)]
        suspects = sorted(suspects, key=lambda each: counts[typed[each]])[: 3 * MAX_CORRECTIONS]
        named = self._headings.entries(suspects)
        unknown: Corrections = {}
        rare: Corrections = {}
        for written in [each for each in suspects if not (named[each] or _is_english(typed[each]))][:MAX_CORRECTIONS]:
            word = typed[written]
            if counts[word]:
                better = self._for_rare(word, counts[word])
            else:
                better = self._for_unknown(word, [*context, *(each for each in counts if 0 < counts[each] <= self.few)])
            if better:
                (rare if counts[word] else unknown)[written] = better.capitalize() if written.istitle() else better
        return unknown, rare

    def _for_unknown(self, word: str, others: Sequence[str]) -> str | None:
        within = AllOf(tuple(map(anywhere, others[: 2 * _MAX_CONTEXT]))) if others else Everything()
        if self._counts.estimated([within])[0]:
            for edits in (1, 2) if len(word) >= _FOR_TWO_EDITS else (1,):
                if best := self._commonest(within, [*self._similar(within, word, edits), *_splits(word)]):
                    return best[0]
        # The other words support no correction, and the word may be real: `tegmental` is no typo for `segmental`.
        close = [each for each in self._similar(Everything(), word, 1) if each[0] == word[0]] if others else []
        best = self._commonest(Everything(), close)
        return best[0] if best else None

    def _for_rare(self, word: str, count: int) -> str | None:
        best = self._commonest(Everything(), self._similar(Everything(), word, 1))
        is_likely = best and best[1] >= _COMMONER * count and american(best[0]) != american(word)
        return best[0] if best and is_likely and not self._is_a_name(word) else None

    def _similar(self, within: Clause, word: str, edits: int) -> list[str]:
        found = self._engine.with_similar_word(within, word, edits, _SAMPLE)
        words = sorted({each for citation in found for each in search_words(" ".join(_texts(citation)))} - {word})
        near = process.extract(word, words, scorer=OSA.distance, processor=None, score_cutoff=edits, limit=_SAMPLE)
        return [each for each, _, _ in near if each.isalpha()]

    def _commonest(self, within: Clause, texts: Sequence[str]) -> tuple[str, int] | None:
        counts = self._counts.estimated([AllOf((within, Words(SPELLING_FIELDS, tuple(t.split())))) for t in texts])
        return max(((text, n) for text, n in zip(texts, counts, strict=True) if n), key=lambda p: p[1], default=None)

    def _is_a_name(self, word: str) -> bool:
        """Whether a rare word is meant: it is a substance or an author, or most of its citations seem to mean it."""
        if self._counts.exact([Words(("indexing", "names"), (word,))])[0]:
            return True
        hits = self._engine.search(Words(SPELLING_FIELDS, (word,)), {}, 0, _SAMPLE).hits
        meant = sum(_is_meant(word, citation) for _, citation in hits)
        return meant > 0 and 2 * meant >= len(hits)  # there are no hits if the library has only its stem


def _is_meant(word: str, citation: IndexedCitation) -> bool:
    """Whether a citation has the word twice, with a gene's capitals, or in one of its best keyphrases."""
    uses = re.findall(rf"\b{word}\b", " ".join(_texts(citation)), re.IGNORECASE)
    is_key = any(word in search_words(each.text) for each in citation.keyphrases[:3])
    return is_key or len(uses) != 1 or not uses[0][1:].islower()


def _may_be_a_typo(written: str) -> bool:
    """`BRCA` and `mTORC` are one letter from other genes. Only a long word in capitals may be a typo."""
    is_a_word = written[1:].islower() or (written.isupper() and len(written) >= _FOR_TWO_EDITS)
    return is_a_word and len(written) in _LENGTHS


def _is_english(word: str) -> bool:
    """Whether a dictionary has the word. It is then no typo, though a small library may lack it."""
    from medphrase_scoring.phrases.statistics import english_counts  # which needs NumPy
    from medphrase_scoring.phrases.strings import Strings

    return american(word) == word and bool(english_counts(Strings([word]).word_ids)[0])


def _splits(word: str) -> list[str]:
    return [f"{word[:cut]} {word[cut:]}" for cut in range(3, len(word) - 2)]


def _texts(citation: Citation) -> Iterator[str]:
    yield from (citation.title, citation.abstract, citation.vernacular_title, citation.journal)
    yield from (*citation.keywords, *citation.authors, *(each.text for each in citation.other_abstracts))
    yield from (each.name for each in citation.mesh)
    yield from (each.name for each in citation.substances)
