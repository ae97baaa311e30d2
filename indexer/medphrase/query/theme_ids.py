"""A theme's id says how to find it again among its query's themes, so nothing needs to be stored.

`3-k6p1-a1b2c3` is the third of six themes, found with the first of the required phrases. The last part is a digest
of its citations. A theme within a theme has its parent's id, and then `_` and its own.
"""

import re
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from medphrase.errors import UsageError

MAX_DEPTH = 8
_STEP = re.compile(r"([1-9]\d?)-(?:(?:k(\d\d?))?(?:p(\d\d?\d?))?(?:w(\d\d?\d?))?-)?([0-9a-f]{6})", re.ASCII)


class Step(NamedTuple):
    number: int  # from 1
    asked: int  # the count of themes; 0 if it was chosen
    phrases: int  # how many filters were in force. Later ones narrow the theme, and don't change it
    without_phrases: int
    digest: str

    def __str__(self) -> str:
        settings = "".join(f"{letter}{value}" for letter, value in zip("kpw", self[1:4], strict=True) if value)
        return "-".join(filter(None, [str(self.number), settings, self.digest]))


def digest_of(pmids: Sequence[str]) -> str:
    return f"{zlib.crc32(' '.join(sorted(pmids)).encode()) >> 8:06x}"


def steps_of(theme: str) -> list[Step]:
    matches = [_STEP.fullmatch(each) for each in theme.strip().split("_", MAX_DEPTH - 1)]
    if not all(matches):
        raise UsageError(f"{theme[:80]!r} is not a theme's id. Give one that `themes` shows for this query.")
    return [
        Step(int(each[1]), int(each[2] or 0), int(each[3] or 0), int(each[4] or 0), each[5]) for each in matches if each
    ]
