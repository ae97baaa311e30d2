"""Where a text defines its abbreviations: `long form (LF)`, `LF (long form)` and `(long form, LF)`.

Every pattern here has a bounded reach, so the time is linear in the length of the text.
"""

import re
from typing import NamedTuple

from medphrase_scoring.text.long_forms import initials_start, long_form_start
from medphrase_scoring.text.words import APOSTROPHES, HYPHENS

MAX_SHORT_LENGTH = 16
MAX_LONG_LENGTH = 160


class Definition(NamedTuple):
    short_start: int
    short_end: int
    long_start: int
    long_end: int


_SPACES = " \u00a0\u2009\u202f"
_QUOTES = "\"“”‘’'"
_NESTED = r"[(\[](?:[^()\[\]\0\n]{1,40}+|[(\[][^()\[\]\0\n]{0,40}+[)\]]){0,5}+[)\]]"
_ITEM = rf"((?:[^()\[\]\0\n;,=<>%±]{{1,100}}+|,(?! )|{_NESTED}){{1,12}}+)"
# A bracket's first item, and its second if that is one word and the last. Looking ahead finds inner brackets too.
_BRACKET = re.compile(rf"[(\[](?= ?{_ITEM}(?:[;,] ([^\s()\[\]\0]{{2,12}}+)[)\]]|[)\];,]))")
_IN_SHORT = rf"[\w/+.,&()\[\]:*{APOSTROPHES}{re.escape(HYPHENS)}]"
_SHORT = re.compile(rf"(?=.*?[^\W\d_])[\w\[]{_IN_SHORT}*+(?: {_IN_SHORT}++){{0,2}}")
_NOT_SHORT = re.compile(
    r"(?i:figs?|figures?|tables?|refs?|see|and|or|in|eg|ie|e\.g|i\.e|vs|n|p|group)[. ]"
    r"|(?:[IVX]{2,4}(?<!IV)|[ivx]+|[a-z])$|[\d.,-]+ |[a-z]{3,} [a-z\dIVX]+$"
)
_PASSAGE_OR_CLAUSE = re.compile(r"[\0\n\r;:?!=.](?:(?<=[\0\n\r])| (?<!\. )| (?![a-z])(?<!\b[A-Z]\. )(?<!\bSt\. ))")
_BEFORE_WORD = re.compile(r"[\s\0(\[]")


def find_definitions(text: str) -> list[Definition]:
    """In the order of their short forms. Nothing crosses a NUL or a line end, or depends on what lies beyond one."""
    found = []
    for bracket in _BRACKET.finditer(text):
        if definition := _long_first(text, bracket) or _both_inside(bracket) or _short_first(text, bracket):
            found.append(definition)
    return sorted(found)


def _long_first(text: str, bracket: re.Match[str]) -> Definition | None:
    short, at, end = bracket[1].rstrip(), bracket.start(1), bracket.start()
    if not end or not _is_short(short):
        return None
    if text[end - 1] in _SPACES:
        end -= 1
    elif not _lacks_only_a_space(text, bracket):
        return None
    start = max(0, end - MAX_LONG_LENGTH)
    if (offset := initials_start(short, text[start:end])) is not None:
        return Definition(at, at + len(short), start + offset, end)
    window = _clause_before(text, end)
    start = end - len(window)
    window = window.rstrip(_SPACES + _QUOTES)
    offset = long_form_start(short, window)
    return None if offset is None else Definition(at, at + len(short), start + offset, start + len(window))


def _both_inside(bracket: re.Match[str]) -> Definition | None:
    long, short = bracket.groups()
    if short and _is_marked_short(short) and long_form_start(short, long) == 0:
        return Definition(*bracket.span(2), *bracket.span(1))
    return None


def _short_first(text: str, bracket: re.Match[str]) -> Definition | None:
    long, at, end = bracket[1].rstrip(), bracket.start(1), bracket.start() - 1
    if len(long) < 6 or end < 2 or text[end] not in _SPACES:
        return None
    short = _BEFORE_WORD.split(text[max(0, end - MAX_SHORT_LENGTH - 1) : end])[-1]
    if _is_marked_short(short) and long_form_start(short, long) == 0:
        return Definition(end - len(short), end, at, at + len(long))
    return None


def _is_short(short: str) -> bool:
    return len(short) <= MAX_SHORT_LENGTH and bool(_SHORT.fullmatch(short)) and not _NOT_SHORT.match(short)


def _is_marked_short(short: str) -> bool:
    """Where no bracket sets a short form apart, a capital after its first character must."""
    return short[1:] != short[1:].lower() and short[-1] not in ".,:)]" and _is_short(short)


def _lacks_only_a_space(text: str, bracket: re.Match[str]) -> bool:
    """`heart rate(HR)` is a definition, but `poly(ADP)ribose` and `Ca(OH)2` are not."""
    before, after = text[max(0, bracket.start() - 4) : bracket.start()], text[bracket.end(1) + 1 : bracket.end(1) + 2]
    return (
        len(before) == 4
        and before.isalpha()
        and before.islower()
        and sum(map(str.isupper, bracket[1])) > 1
        and not after.isalnum()
    )


def _clause_before(text: str, end: int) -> str:
    if end <= MAX_LONG_LENGTH:
        return _PASSAGE_OR_CLAUSE.split(text[:end])[-1]
    clauses = _PASSAGE_OR_CLAUSE.split(text[end - MAX_LONG_LENGTH - 1 : end])
    return clauses[-1] if len(clauses) > 1 else clauses[0].partition(" ")[2]  # its first word may be cut
