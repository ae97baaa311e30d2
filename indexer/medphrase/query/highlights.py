"""Where a query's words stand in a citation. Worked out here, so that it is the same on every engine."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from medphrase.engines.stems import stems
from medphrase.records import Citation
from medphrase.results.searching import Highlight
from medphrase_scoring.text.folding import search_words

_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f\u00ad])+")
_SENTENCE_END = re.compile(r"(?<=[.?!]) (?=[A-Z])|\n")


@lru_cache(maxsize=1 << 16)
def _stems(word: str) -> frozenset[str]:
    return frozenset(stems(search_words(word)))


def highlights(citation: Citation, words: Sequence[str]) -> Iterator[Highlight]:
    """The title, and the abstract's sentence with the most of the words; each only if it has any."""
    if not words:
        return
    wanted = frozenset().union(*map(_stems, words))

    def marked(field: str, text: str) -> Highlight:
        return Highlight(
            field, text, tuple(match.span() for match in _WORD.finditer(text) if _stems(match[0]) & wanted)
        )

    def variety(highlight: Highlight) -> int:
        return len({_stems(highlight.text[start:end]) for start, end in highlight.spans})

    sentences = (marked("abstract", sentence) for sentence in _SENTENCE_END.split(citation.abstract))
    yield from (each for each in (marked("title", citation.title), max(sentences, key=variety)) if each.spans)
