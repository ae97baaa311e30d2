"""Where a text defines its abbreviations: `long form (LF)` and `LF (long form)`."""

import re
from typing import NamedTuple

from medphrase_scoring.text.alignment import align


class Definition(NamedTuple):
    short_start: int
    short_end: int
    long_start: int
    long_end: int


_SHORT = re.compile(r" [(\[]([^\W_][\w/'+.-]{1,11})(?:[)\]]|[;,] )")
_STOP = re.compile(r"(?s:.*)(?:[\0\n;]|\. | \(|\) )")


def find_definitions(text: str) -> list[Definition]:
    found = []
    for match in _SHORT.finditer(text):
        short, end = match[1], match.start()
        if short.lower() == short:
            continue
        start = max(0, end - 150)
        if stop := _STOP.match(text, start, end):
            start = stop.end()
        window = text[start:end].replace("İ", "I").lower()
        letters = "".join(filter(str.isalnum, short.lower()))
        if (best := align(letters, window, 7 * len(letters))) and end - start - best[0] > len(short) + 1:
            found.append(Definition(*match.span(1), start + best[0], end))
    return found
