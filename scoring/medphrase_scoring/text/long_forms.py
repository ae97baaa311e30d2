"""Which of the words before a bracket a short form stands for."""

import re

from medphrase_scoring.text.alignment import FUNCTION_WORDS, align
from medphrase_scoring.text.words import HYPHENS

# The highest cost that is believed, for each character of the short form. Ordinary words match by chance more often.
LIMIT, LIMIT_FOR_WORDS = 8, 4
MAX_EXTRA_WORDS = 5

_GREEK_NAMES = re.compile("alpha|beta|gamma|delta|kappa")
_GREEK_INITIALS = dict(zip("αβγδεκλμω", "abgdeklmo", strict=True))
_GREEK = re.compile(f"[{''.join(_GREEK_INITIALS)}]")
_NOT_ALNUM = re.compile(r"[\W_]+")
_BRACKET = re.compile(r"[()\[\]]")
_ASIDE = re.compile(r"[(\[](?<= .)(?![^)\]]*[a-z]{4})[^()\[\]]+[)\]](?=[ ,-])")
_OPENS_WITH_ASIDE = re.compile(r"[(\[][^()\[\]]*[)\]](?:,? |$)")
_CLAUSE_WORDS = frozenset("is are was were has have had been that which who we than but when whereas while".split())  # noqa: SIM905
_LOCANTS = re.compile(rf"(?:\W*+(?:\d\w{{0,3}}|[^\W\d]|alpha|beta|gamma|delta|cis|trans|tert)\b)*\W*[{HYPHENS}]", re.I)


def initials_start(short: str, window: str) -> int | None:
    """A short cut for the commonest case: plain words, one for each letter. `window` may hold other sentences."""
    letters = short.removesuffix("s")
    if not letters.isupper():
        return None
    words = window.replace("-", " ").rsplit(" ", len(letters))[1:]
    if "".join([word[:1] for word in words]).upper() != letters or len(words) != len(letters):
        return None
    if words[0].lower() in FUNCTION_WORDS or not "".join(words).isalpha():
        return None
    start = len(window) - len(" ".join(words))
    return start if window[start - 1] == " " and _is_name(short, window[start:]) else None


def long_form_start(short: str, window: str) -> int | None:
    """Where the long form starts in `window`, if there is one. It runs to the end."""
    letters = _letters(short)
    words = _lower(_without_asides(window)).rsplit(" ", len(letters) + MAX_EXTRA_WORDS)
    near = " ".join(words[-len(letters) - MAX_EXTRA_WORDS :])
    if (start := align(letters, near, _limit(short, len(letters)))) is None:
        return None
    start = _whole_name(window, start + len(window) - len(near))
    long = window[start:]
    return start if _is_name(short, long) and _balanced(long) and not _OPENS_WITH_ASIDE.match(long) else None


def _is_name(short: str, long: str) -> bool:
    words = long.split()
    return len(long) > len(short) + 1 and short not in words and _CLAUSE_WORDS.isdisjoint(words)


def _without_asides(window: str) -> str:
    """In `bone marrow (BM) stem cells (BMSC)` the letters come from the words, not from the earlier short form."""
    return _ASIDE.sub(lambda aside: "_" * len(aside[0]), window)


def _lower(text: str) -> str:
    """Of the same length, so that places stay true. A Greek letter becomes its name's initial."""
    if text.isascii():
        return text.lower()
    return _GREEK.sub(lambda letter: _GREEK_INITIALS[letter[0]], text.replace("İ", "I").lower())


def _letters(short: str) -> str:
    if len(short) > 2 and short[-1] == "s" and short[-2].isupper():  # often written after a singular, too
        short = short[:-1]
    if short.isupper() and short.isalnum():
        return _lower(short)
    return _NOT_ALNUM.sub("", _GREEK_NAMES.sub(lambda name: name[0][0], _lower(short)))


def _limit(short: str, letters: int) -> int:
    if letters == 1:
        return 0
    is_word = short.islower() or (letters > 3 and short[1:].islower())
    return letters * (LIMIT_FOR_WORDS if is_word else LIMIT)


def _whole_name(window: str, start: int) -> int:
    """Take in the front of a chemical's name: the `2,6-` of 2,6-diaminopurine, DAP."""
    if not start or window[start - 1] == " ":
        return start
    word = window.rfind(" ", 0, start) + 1
    if _LOCANTS.fullmatch(window, word, start) or not _balanced(window[start:]):
        return word if _balanced(window[word:]) else word + 1
    return start


def _balanced(text: str) -> bool:
    depth = 0
    for bracket in _BRACKET.findall(text):
        depth += 1 if bracket in "([" else -1
        if depth < 0:
            return False
    return not depth
