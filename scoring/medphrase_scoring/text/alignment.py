"""The cheapest way to find a short form's characters, in order, in the words of a long form.

Schwartz and Hearst 2003 take the first match from the right. Sohn et al. 2008 try rules in order of reliability.
Here each departure from plain initials has a cost, and the cheapest match wins.
"""

import re
from heapq import heappop, heappush

FUNCTION_WORDS = frozenset("a an and as at by de for from in into of on or per plus the to with".split())  # noqa: SIM905

# The cost of a character that is not the first of its word
NEXT = 2  # straight after the one before: calcium, Ca
INSIDE = 6  # further on: electrocardiogram, ECG
# The cost of a word that gives characters, but not its first
NO_INITIAL = 10  # oxygen extraction, OX
NO_INITIAL_AT_START = 14  # preoperative risk score, ORS
FUNCTION_AT_START = 17  # too much for two characters: in vitro fertilization, IVF
# The cost of a word that gives none
SKIP = 11  # healthy female controls, HC
SKIP_JOINED = 7  # Kelch-like protein, KP
SKIP_LOCANT = 3  # glucose-6-phosphate, GP
SKIP_FUNCTION = 2  # quality of life, QL
SKIP_LAST = 4  # added after the last character: normal control group, NC

_WORD = re.compile(r"([^\W\d_]++(?:['’]s\b)?|\d++)")
_NUMERALS = (
    "one two three four five six seven eight nine",
    "first second third fourth fifth sixth seventh eighth ninth",
    "i ii iii iv v vi vii viii ix",
)
_DIGITS = {word: str(number) for words in _NUMERALS for number, word in enumerate(words.split(), 1)}


def align(letters: str, window: str, limit: int) -> int | None:
    """Where the long form starts in `window`, if it costs `limit` or less. Both strings are in lower case."""
    pieces = _WORD.split(window)  # gap, word, gap, ..., gap
    count, last, seen = len(letters), len(pieces), set()
    # Dijkstra's search, from the right: the cost so far, the characters left to place, and the pieces passed.
    queue = [(0, count, 0)]
    while queue:
        cost, left, passed = heappop(queue)
        if cost > limit:
            break
        if not left:
            return len(window) - len("".join(pieces[last - passed :]))
        if passed + 1 == last or (left, passed) in seen:
            continue
        seen.add((left, passed))
        passed += 2
        before, word, after = pieces[last - passed - 1 : last - passed + 2]
        joined = before[-1:] not in " " or after[:1] not in " "
        if word in FUNCTION_WORDS and left < count:
            skip = SKIP_FUNCTION
        else:
            skip = SKIP if not joined else SKIP_LOCANT if len(word) < 3 or word.isdigit() else SKIP_JOINED
        if (total := cost + skip + (SKIP_LAST if left == count else 0)) <= limit:
            heappush(queue, (total, left, passed))
        if word in _DIGITS and _DIGITS[word] == letters[left - 1]:
            word = _DIGITS[word]
        end = len(word)
        for first in range(left - 1, -1, -1):  # the word gives letters[first:left]
            if word[0] == letters[first]:
                extra = _inner_cost(letters[first + 1 : left], word) if first + 1 < left else 0
                if not first and not joined and word in FUNCTION_WORDS:
                    extra += FUNCTION_AT_START
                heappush(queue, (cost + extra, first, passed))
            end = word.rfind(letters[first], 1, end)
            if end < 0:
                break
            if first or 1 < end < len(word) - 4:  # a name starts inside a word only between a prefix and a stem
                extra = INSIDE * (left - first) + (NO_INITIAL if first else NO_INITIAL_AT_START)
                heappush(queue, (cost + extra, first, passed))
    return None


def _inner_cost(letters: str, word: str) -> int:
    cost, at = 0, 1
    for letter in letters:
        found = word.find(letter, at)
        cost += NEXT if found == at else INSIDE
        at = found + 1
    return cost
