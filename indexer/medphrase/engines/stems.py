"""The stems that a server's `stemmed` analyser gives.

Porter's original algorithm is frozen, while its successor differs between versions of Lucene and tantivy, which would
give different hits. The mapping lists the words that it would wrongly merge, such as `organ` and `organization`.
"""

import string
from functools import cache

import Stemmer

from medphrase.engines import mappings

_MAX_REMEMBERED = 300_000
_SEPARATORS = {code: " " for code in range(128) if chr(code) not in string.ascii_letters + string.digits}


@cache
def _exceptions() -> dict[str, str]:
    rules = mappings.definition("citations")["settings"]["analysis"]["filter"]["kept_apart"]["rules"]
    return {word: stem for words, stem in (rule.split(" => ") for rule in rules) for word in words.split(", ")}


class _Stems(dict[str, str]):
    def __missing__(self, word: str) -> str:
        if len(self) > _MAX_REMEMBERED:
            self.clear()
        # A new stemmer each time, since one is not safe to share between threads.
        stem = self[word] = _exceptions().get(word) or str(Stemmer.Stemmer("porter", 0).stemWord(word))
        return stem


stem = _Stems().__getitem__
"""The stem of a search word."""


def stems(folded_text: str) -> str:
    return " ".join(map(stem, folded_text.translate(_SEPARATORS).lower().split()))
