"""Which of the words at the end of a window a short form stands for."""

import re

from medphrase_scoring.text.alignment import FUNCTION_WORDS, align
from medphrase_scoring.text.short_forms import ShortForm, lower
from medphrase_scoring.text.words import HYPHENS

MAX_EXTRA_WORDS = 5  # beyond one for each character, as in Schwartz and Hearst 2003
LIMIT_WITHOUT_NUMBER = 2

_CLAUSE_WORDS = frozenset("is are was were has have had been that which who we than but when whereas while".split())  # noqa: SIM905
_NEVER_LAST = FUNCTION_WORDS - {"a", "plus"}
_BRACKET = re.compile(r"[()\[\]]")
_ASIDE = re.compile(r"[(\[](?<= .)(?![^)\]]*[a-z]{4})[^()\[\]]+[)\]](?![^ ,-])")
_OPENS_WITH_ASIDE = re.compile(r"[(\[][^()\[\]]*[)\]](?:,? |$)")
_LOCANTS = re.compile(rf"(?i:\W*+(?:\d\w{{0,3}}|[^\W\d]|alpha|beta|gamma|delta|cis|trans|tert)\b)*+\W*[{HYPHENS}]")


def initials_start(short: ShortForm, window: str) -> int | None:
    """A short cut for the commonest case: plain words, one for each letter. `window` may hold other sentences."""
    words = window.replace("-", " ").rsplit(" ", len(short.letters))[1:]
    if "".join([word[:1] for word in words]).lower() != short.letters:
        return None
    if words[0].lower() in FUNCTION_WORDS or not "".join(words).isalpha():
        return None
    start = len(window) - len(" ".join(words))
    return start if window[start - 1] == " " and _is_name(short.text, window[start:]) else None


def long_form_start(short: ShortForm, window: str) -> int | None:
    """Where the long form starts in `window`, which is part of one clause. It runs to the end."""
    reach = len(short.letters) + MAX_EXTRA_WORDS
    near = " ".join(window.rsplit(" ", reach)[-reach:])
    if has_brackets := "(" in near or ")" in near or "[" in near or "]" in near:
        # In `bone marrow (BM) stem cells (BMSC)` the letters come from the words, not from the earlier short form.
        near = " ".join(_ASIDE.sub(_blank, window).rsplit(" ", reach)[-reach:])
    near = lower(near)
    if near.endswith("_") or not _in_order(short.letters, near):
        return None
    start = align(short.letters, near, short.limit)
    if start is None and short.unnumbered:
        start = align(short.unnumbered, near, len(short.unnumbered) * LIMIT_WITHOUT_NUMBER)
    if start is None:
        return None
    start = _whole_name(window, start + len(window) - len(near))
    long = window[start:]
    if has_brackets and (not _balanced(long) or _OPENS_WITH_ASIDE.match(long)):
        return None
    return start if _is_name(short.text, long) else None


def _in_order(letters: str, window: str) -> bool:
    """A quick test that most hopeless cases fail. Digits may be spelt out."""
    at = 0
    for letter in letters:
        if letter > "9":
            at = window.find(letter, at) + 1
            if not at:
                return False
    return True


def _is_name(short: str, long: str) -> bool:
    if len(long) <= len(short) + 1 or long[-1] in HYPHENS:
        return False
    if (at := long.find(short)) >= 0 and not (short[1:] == short[1:].lower() and long[at + len(short) :][:1].islower()):
        return False  # it repeats the short form, unless that is the front of a word: Gly, Glycine
    words = long.split()
    return bool(words) and words[-1] not in _NEVER_LAST and _CLAUSE_WORDS.isdisjoint(words)


def _blank(aside: re.Match[str]) -> str:
    return "_" * len(aside[0])


def _whole_name(window: str, start: int) -> int:
    """Take in the front of a chemical's name: the `2,6-` of 2,6-diaminopurine, DAP."""
    if not start or window[start - 1] == " ":
        return start
    word = window.rfind(" ", 0, start) + 1
    if _LOCANTS.fullmatch(window, word, start) or not _balanced(window[start:]):
        return word + (window[word] in "\"“‘'" or (window[word] in "([" and not _balanced(window[word:])))
    return start


def _balanced(text: str) -> bool:
    depth = 0
    for bracket in _BRACKET.findall(text):
        depth += 1 if bracket in "([" else -1
        if depth < 0:
            return False
    return not depth
