"""Where a text defines its abbreviations: `long form (LF)`, `LF (long form)` and `(long form, LF)`.

Every pattern here has a bounded reach, so the time is linear in the length of the text.
"""

import re
from typing import NamedTuple

from medphrase_scoring.text.long_forms import initials_start, long_form_start
from medphrase_scoring.text.short_forms import MAX_SHORT_LENGTH, short_form

MAX_LONG_LENGTH = 160
MIN_BRACKETED_LONG_LENGTH = 6

_SPACES = " \u00a0\u2009\u202f"
_AFTER_LONG = _SPACES + "\"“”‘’',:"
_NESTED = r"[(\[](?:[^()\[\]\0\n\r]{1,40}+|[(\[][^()\[\]\0\n\r]{0,40}+[)\]]){0,5}+[)\]]"
_ITEM = rf"(?![\d .,-]{{0,20}}+[)\];])((?:[^()\[\]\0\n\r;,=<>%±]{{1,100}}+|,(?! )|{_NESTED}){{1,12}}+)"
# A bracket's first item, and its second if that is one word and the last. Looking ahead finds inner brackets too.
_ITEMS = rf"(?= ?{_ITEM}(?:[;,] ([^\s()\[\]\0]{{2,12}}+)[)\]]|[)\];,]))"
_BRACKETS = re.compile(rf"\({_ITEMS}"), re.compile(rf"\[{_ITEMS}")  # a search for one character is much faster
_SENTENCE_END = r"(?![a-z])(?<!\b[A-Z]\. )(?<!\bSt\. )"  # not E. coli, St. Louis
_CLAUSE_END = re.compile(rf"[\0\n\r;:?!=.](?:(?<=[\0\n\r])| (?<!\. )| {_SENTENCE_END})")
_FIGURE = re.compile(r"[,;] [-−]?\d{1,9}\.\d")
_BEFORE_WORD = re.compile(r"[\s\0(\[]")


class Definition(NamedTuple):
    short_start: int
    short_end: int
    long_start: int
    long_end: int


def find_definitions(text: str) -> list[Definition]:
    """In the order of their short forms. Nothing crosses a NUL or a line end, or depends on what lies beyond one."""
    return sorted(
        definition
        for brackets in _BRACKETS
        for bracket in brackets.finditer(text)
        if (definition := _long_first(text, bracket) or _both_inside(bracket) or _short_first(text, bracket))
    )


def _long_first(text: str, bracket: re.Match[str]) -> Definition | None:
    end, item = bracket.start(), bracket[1].rstrip()
    if not end or len(item) > MAX_SHORT_LENGTH or not (short := short_form(item)):
        return None
    if text[end - 1] in _SPACES:
        end -= 1
    elif not (short.is_marked and _lacks_only_a_space(text, bracket)):
        return None
    window = text[max(0, end - MAX_LONG_LENGTH) : end]
    offset = initials_start(short, window)
    if offset is None:
        clause = _last_clause(window)
        window = clause.rstrip(_AFTER_LONG)
        if _FIGURE.match(text, bracket.end(1)):  # likely a statistic's name: hip fracture (HR, 1.3)
            short = short._replace(limit=short.limit // 2)
        end -= len(clause) - len(window)
        if (offset := long_form_start(short, window)) is None:
            return None
    return Definition(bracket.start(1), bracket.start(1) + len(item), end - len(window) + offset, end)


def _both_inside(bracket: re.Match[str]) -> Definition | None:
    if bracket[2] and _stands_for(bracket[2], bracket[1].rstrip()):
        return Definition(*bracket.span(2), bracket.start(1), bracket.start(1) + len(bracket[1].rstrip()))
    return None


def _short_first(text: str, bracket: re.Match[str]) -> Definition | None:
    end, long = bracket.start() - 1, bracket[1].rstrip()
    if len(long) < MIN_BRACKETED_LONG_LENGTH or end < 2 or text[end] not in _SPACES:
        return None
    before = text[max(0, end - MAX_SHORT_LENGTH - 1) : end].rpartition(" ")[2]
    if before[1:].islower():  # most brackets end here
        return None
    short = _BEFORE_WORD.split(before)[-1]
    if _stands_for(short, long):
        return Definition(end - len(short), end, bracket.start(1), bracket.start(1) + len(long))
    return None


def _stands_for(word: str, long: str) -> bool:
    """Whether a word that no bracket sets apart is the short form of the whole of `long`."""
    short = short_form(word)
    return short is not None and short.is_marked and len(long) <= MAX_LONG_LENGTH and long_form_start(short, long) == 0


def _lacks_only_a_space(text: str, bracket: re.Match[str]) -> bool:
    """`heart rate(HR)` is a definition, but `poly(ADP)ribose` and `Ca(OH)2` are not."""
    before, after = text[max(0, bracket.start() - 4) : bracket.start()], text[bracket.end(1) + 1 : bracket.end(1) + 2]
    return len(before) == 4 and before.isalpha() and before.islower() and not after.isalnum()


def _last_clause(window: str) -> str:
    clause = _CLAUSE_END.split(window)[-1]
    return clause.partition(" ")[2] if len(clause) == MAX_LONG_LENGTH else clause  # its first word may be cut
