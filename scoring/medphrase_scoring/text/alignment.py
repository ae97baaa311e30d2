"""The cheapest way to find a short form's characters, in order, in the words of a long form.

Schwartz and Hearst 2003 take the first match from the right. Sohn et al. 2008 try rules in order of reliability.
Here each departure from plain initials has a cost, and the cheapest match wins.
"""

import re
from heapq import heappop, heappush

FUNCTION_WORDS = frozenset("a an and as at by de for from in into of on or per plus s the to with".split())  # noqa: SIM905

# The cost of a character that is not the first of its word
NEXT = 2  # straight after the one before: calcium, Ca
INSIDE = 6  # further on: electrocardiogram, ECG
# The cost of a word that gives characters, but not its first
NO_INITIAL = 10  # oxygen extraction, OX
NO_INITIAL_AT_START = 14  # apolipoprotein, LP
# The cost of a word that gives none
SKIP = 11  # healthy female controls, HC
SKIP_JOINED = 7  # Kelch-like protein, KP
SKIP_LOCANT = 3  # glucose-6-phosphate, GP
SKIP_FUNCTION = 2  # quality of life, QL
SKIP_LAST = 4  # added after the last character: normal control group, NC

_WORD = re.compile(r"([^\W\d_]+|\d+)")
_NUMERALS = (
    "one two three four five six seven eight nine",
    "first second third fourth fifth sixth seventh eighth ninth",
    "i ii iii iv v vi vii viii ix",
)
_DIGITS = {word: str(number) for words in _NUMERALS for number, word in enumerate(words.split(), 1)}


def align(letters: str, window: str, limit: int) -> int | None:
    """Where the long form starts in `window`, if it costs `limit` or less. Both strings are in lower case."""
    pieces = _WORD.split(window)  # gap, word, gap, ...
    count, seen = len(letters), set()
    # Dijkstra's search, from the right: the cost so far, the characters left to place, and how far back the last word is.
    queue = [(0, count, -1)]
    while queue:
        cost, left, place = heappop(queue)
        if cost > limit:
            break
        if not left:
            return len(window) - len("".join(pieces[-place - 1 :]))
        if place + 2 == len(pieces) or (left, place) in seen:
            continue
        seen.add((left, place))
        place += 2
        before, word, after = pieces[-place - 2], pieces[-place - 1], pieces[-place]
        joined = before[-1:] not in " " or after[:1] not in " "
        if word in FUNCTION_WORDS and left < count:
            skip = SKIP_FUNCTION
        else:
            skip = SKIP if not joined else SKIP_LOCANT if len(word) < 3 or word.isdigit() else SKIP_JOINED
        heappush(queue, (cost + skip + (SKIP_LAST if left == count else 0), left, place))
        if _DIGITS.get(word) == letters[left - 1]:
            word = letters[left - 1]
        end = len(word)
        for first in range(left - 1, -1, -1):  # the word gives letters[first:left]
            if word[0] == letters[first] and (first or joined or word not in FUNCTION_WORDS):
                inner = _inner_cost(letters[first + 1 : left], word) if first + 1 < left else 0
                heappush(queue, (cost + inner, first, place))
            end = word.rfind(letters[first], 1, end)
            if end < 0:
                break
            if first or 1 < end < len(word) - 4:
                penalty = NO_INITIAL if first else NO_INITIAL_AT_START
                heappush(queue, (cost + INSIDE * (left - first) + penalty, first, place))
    return None


def _inner_cost(letters: str, word: str) -> int:
    cost, at = 0, 1
    for letter in letters:
        found = word.find(letter, at)
        cost += NEXT if found == at else INSIDE
        at = found + 1
    return cost
