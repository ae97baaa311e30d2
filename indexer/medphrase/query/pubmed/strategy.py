"""A strategy's numbered lines, as people save them."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise

from medphrase.errors import QueryError, UsageError
from medphrase.query.pubmed import history, tables
from medphrase.query.pubmed.other_systems import refuse_other_systems
from medphrase.query.pubmed.parser import MAX_LENGTH as MAX_QUERY_LENGTH
from medphrase.query.pubmed.tokens import QUOTES, UNDECODED

MAX_LINES = 500
MAX_LENGTH = 1_000_000
MAX_ROWS = 20_000  # a line may wrap over several

_NUMBERED = re.compile(
    r"(?:(?:#\s?|(?i:search|line|set|step|query)\s?#?|[(\[](?=[0-9]+[)\]]\s))([0-9]{1,3})"
    rf"(?:[.):\]]|\s|$|(?=[(#{QUOTES}]|[^\W\d]{{2}}))"
    r"|([0-9]{1,3})(?:[.):](?![0-9])|[#\-‐-―]\s| *\t|( )))\s*(?:[=\-‐-―] )?(.*)"
)
_BULLET = re.compile(r"^[•·▪◦]\s*")
_LETTERED = re.compile(r"(?:[0-9]{1,2}[a-h][.):\t]|[A-H][.):\t]\s*(?![a-z]+$|[a-z]+ ))\s*(?=.*(?:\[|\b(?:AND|OR)\b))")
_TITLE_WORD = re.compile(r"(?i)^(?:appendix|table|supplement|pubmed\b|medline\b)|\bsearch (?:strateg|terms|string)")
_LIMIT = re.compile(r"(?i)limit(?:ed)?(?: #?([0-9]{1,3}))? to\b:?")
_LINE_WORD = re.compile(r"(?i)^combined?:?|\b(?:search|line|set|step)s?(?= ?#?[0-9])|(?<=[0-9])#(?![0-9])|\.$")
_COMMENT = re.compile(r"(?:^|\s)(?://|```|#(?!\s?[0-9])).*")
_HITS = r"[0-9]+(?:[,. \xa0\u202f][0-9]{3})*"
_HITS_WORD = r"(?i:(?:total )?(?:results?|hits|references|records|items(?: found)?|citations|articles)|total)"
_COUNTS = (
    rf" *\t\s*{_HITS}",
    rf"\s+(?:\((?:[nN] ?= ?)?{_HITS}\)|\[{_HITS}\]|(?:[nN] ?)?= ?{_HITS})",
    rf"\s+{_HITS}(?=\s+[0-9]+:)",  # before the time of day, which a history has too
    rf"(?:\s+|(?<=[)\]]))[(\[]?{_HITS_WORD} ?[:=] ?{_HITS}[)\]]?",
    rf"(?<=[)\]0-9])[\s\-‐-―]+[(\[]?{_HITS} {_HITS_WORD}[)\]]?",
)
_COUNT = re.compile(rf"(?<=\S)(?:{'|'.join(_COUNTS)})(?:\s+[0-9]{{1,2}}:[0-9]{{2}}:[0-9]{{2}})?$")  # at a line's end
_LAST_NUMBER = re.compile(r"(?<=\S)(?<!AND|NOT|and|not)(?<!OR|or|to|\s[-:])(?<!#)\s+[0-9]+(?:,[0-9]{3})*$")
_SEARCH = re.compile(r"(?:Add\s+)?Search(?:\s*:\s*|\s+(?![Ee]ngines?\b)|(?=\())")
_GOES_ON = re.compile(r"(?:AND|OR|NOT|and|or|not)\b|[)\[]")
_ENDS_OPEN = re.compile(r"\b(?:AND|OR|NOT|and|or|not)$")
_ONLY_NUMBERS = re.compile(r"(?:[\s()]|#?\s?[0-9]{1,3}(?![0-9])|AND|OR|NOT)++", re.IGNORECASE)
_RANGES = r"#?[0-9]{1,3}(?: ?[-‐-―] ?#?[0-9]{1,3})?(?:, ?#?[0-9]{1,3}(?: ?[-‐-―] ?#?[0-9]{1,3})?){0,500}"
_COMBINED = re.compile(rf"(or|and) ?[/ ] ?({_RANGES})|({_RANGES}) ?[/ ] ?(or|and)", re.IGNORECASE)
_AND_AT_BREAK = re.compile(r"\nAND\b|\bAND\n")
_LONE_OPERATOR = re.compile(r"\n(AND|OR|NOT)\n", re.IGNORECASE)


class StrategyError(QueryError):
    """A mistake in one line of a strategy. `position` counts from the start of the line's query."""

    def __init__(self, reason: str, position: int, line: int) -> None:
        super().__init__(reason, position)
        self.args = reason, position, line
        self.line = line

    def __str__(self) -> str:
        return f"In line {self.line} of the strategy, at character {self.position + 1} of its query: {self.reason}"


class RepeatedNumberError(StrategyError):
    pass


@contextmanager
def in_line(number: int) -> Iterator[None]:
    try:
        yield
    except QueryError as error:
        raise StrategyError(error.reason, error.position, number) from None


def check_strategy(strategy: str) -> None:
    if len(strategy) > MAX_LENGTH or len(strategy.splitlines()) > MAX_ROWS:
        raise UsageError(f"A strategy may have up to {MAX_LENGTH:,} characters, on {MAX_ROWS:,} rows. Split it.")
    if unreadable := UNDECODED.search(strategy):
        row = strategy.count("\n", 0, unreadable.start()) + 1
        raise UsageError(f"Row {row} of the strategy is not valid text. Save it as UTF-8.")


def read_lines(strategy: str) -> tuple[dict[int, str], list[str]]:
    """Each line's query by its number, in order, and warnings."""
    check_strategy(strategy)
    warnings: list[str] = []
    rows = [_without_comment(row).rstrip() for row in tables.as_rows(strategy.lstrip("\ufeff"), warnings.append)]
    rows = [_BULLET.sub("", row) for row in rows]
    if len(lettered := [row for row in rows if _LETTERED.match(row)]) > 1:
        raise UsageError(f"The strategy has letters for numbers, as in `{lettered[0][:40]}`. Number its lines 1, 2, 3.")
    first = next((place for place, row in enumerate(rows) if _is_first(row)), None)
    warnings += [
        f"`{row.strip()[:80]}` comes before the first numbered line, and was left out."
        for row in rows[: first or 0]
        if row
    ]
    if first is None and (cinahl := next((row for row in rows if re.match(r"S[0-9]{1,3}[.\t ]", row)), None)):
        with in_line(rows.index(cinahl) + 1):
            refuse_other_systems("\n".join(filter(None, rows[rows.index(cinahl) :][:4]))[:MAX_QUERY_LENGTH])
    lines = _unnumbered(rows, warnings.append) if first is None else _numbered(rows[first:], warnings.append)
    if not 0 < len(lines) <= MAX_LINES:
        raise UsageError(f"A strategy needs 1 to {MAX_LINES} lines, such as `#1 asthma[tiab]`.")
    lines = {number: _with_blocks(number, lines[number], warnings.append) for number in sorted(lines)}
    for number, query in lines.items():  # first, since a line in another language can also have any other fault
        with in_line(number):
            refuse_other_systems(query[:MAX_QUERY_LENGTH])
    lines = _without_labels(_without_counts(lines, warnings.append), warnings.append)
    return {number: _with_references(query) for number, query in _with_limits(lines).items()}, warnings


def _without_comment(row: str) -> str:
    comment = _COMMENT.search(row)
    return row[: comment.start()] if comment and not _quotes(row[: comment.start()]) % 2 else row


def _split_number(row: str) -> tuple[int, bool, str] | None:
    """Split a row into its number, whether only a space marks it as one, and its query."""
    match = _NUMBERED.fullmatch(row.strip().replace("\xa0", " "))
    if not match or re.match(
        r"(?i)\s*(?:AND|OR)\b(?!/|[ #0-9]*[-‐-―])|\s*NOT\s*[#(0-9]|\s*\)", match[4]
    ):  # as in `#1 OR #2`
        return None
    return int(match[1] or match[2]), bool(match[3]), match[4].strip()


def _is_first(row: str) -> bool:
    """Whether a row is a strategy's first numbered line. `5 fluorouracil` alone is a query."""
    found = _split_number(row)
    return bool(found and (found[0] == 1 or not found[1]))


def _numbered(rows: list[str], warn: Callable[[str], None]) -> dict[int, str]:
    """Each line's rows. A number that only a space marks is trusted less, unless the first line's was so too."""
    lines: dict[int, str] = {}
    number, are_plain = 0, False
    for before, row in zip(["", *rows], rows, strict=False):
        found = _split_number(row)
        if (
            found
            and lines
            and abs(found[0] - number) != 1
            and (_is_open(lines[number]) or (found[1] and not are_plain))
        ):
            found = None  # a wrapped line can start with `#2` or `19`
        if found and found[0] in lines and _is_open(lines[number]):
            found = None
        if not found and row and _is_combination(row) and not _continues(lines[number], row):
            found = max(lines) + 1, False, row.strip()
        if found:
            if found[0] in lines:
                raise RepeatedNumberError("an earlier line has this number too. Number each line once.", 0, found[0])
            number, are_plain = found[0], are_plain if lines else found[1]
            lines[number] = _without_count(found[2])
            if len(lines) > MAX_LINES:
                break
        elif row and _is_title_of(lines[number], row):
            warn(f"`{lines[number][:80]}` was taken for the title of line {number}, and left out.")
            lines[number] = _without_count(row.strip())
        elif row:
            is_whole = not before or (lines[number].endswith(("]", ")", *"0123456789")) and not row[0].isspace())
            is_counted = _without_count(f"{lines[number][-1:]}\n{row.strip()}") == lines[number][-1:]
            if (is_whole or row.endswith(":")) and not (
                _continues(lines[number], row) or row[0].isdigit() or is_counted
            ):
                if not _is_title(row):
                    reason = f"`{row.strip()[:40]}` follows without a number. Number it, or put `//` before a comment."
                    raise StrategyError(reason, len(lines[number]), number)
                warn(f"`{row.strip()[:80]}` has no number, and was left out as a title.")
            else:
                lines[number] = _without_count(f"{lines[number]}\n{row.strip()}".strip())
    return lines


def _unnumbered(rows: list[str], warn: Callable[[str], None]) -> dict[int, str]:
    lines: dict[int, str] = {}
    may_wrap = not any(_is_combination(row) or "#" in row for row in rows)  # else each row counts as a line
    is_one_of_several = sum(map(bool, rows)) > 1
    for row in filter(None, rows):
        if lines and _continues(lines[len(lines)], row):
            lines[len(lines)] = _without_count(f"{lines[len(lines)]}\n{row.strip()}")
        elif lines and may_wrap and tables.SYNTAX.search(last := lines[len(lines)]) and last[-1].isalpha():
            warn(f"`{row.strip()[:40]}` was taken to continue the row above. If it does not, number the lines.")
            lines[len(lines)] = _without_count(f"{last}\n{row.strip()}")
        elif _is_title(row) and (row.endswith(":") or (not lines and is_one_of_several and _TITLE_WORD.search(row))):
            warn(f"`{row.strip()[:80]}` was left out as a title.")
        else:
            lines[len(lines) + 1] = _without_count(row.strip())
    return lines


def _is_title(text: str) -> bool:
    return text.strip()[:1].isupper() and not tables.SYNTAX.search(text)


def _is_title_of(line: str, row: str) -> bool:
    """Whether a line so far only names the query in the next row, and is not its start, wrapped."""
    is_query = tables.SYNTAX.search(row) and (row[0] in f"(#{QUOTES}" or ":" in line or len(row) > len(line) + 20)
    return (
        bool(is_query) and "\n" not in line and _is_title(line) and not (_continues(line, row) or _SEARCH.match(line))
    )


def _is_combination(row: str) -> bool:
    """Whether a row without a number combines lines, as the `1 AND 2` under a table does."""
    query = _without_count(row.strip())
    query = query[history.label_length(query, lambda _: None) :]
    if not re.search(r"(?i)\b(?:and|or|not)\b", query):
        return False
    return bool(_ONLY_NUMBERS.fullmatch(query) or re.match(r"\(*#\s?[0-9]", query))


def _continues(query: str, row: str) -> bool:
    return bool(_GOES_ON.match(row.strip()) or history.NOTE.match(row.strip().lstrip("("))) or _is_open(query)


def _is_open(query: str) -> bool:
    if not query or _ENDS_OPEN.search(query[-4:]) or len(query) > MAX_QUERY_LENGTH:  # which the parser refuses
        return True
    is_unclosed = query.count("(") > query.count(")") or query.count("[") > query.count("]")
    in_phrase = _quotes(query) % 2 and _quotes(query.rpartition("]")[2]) % 2  # a tag ends a phrase that lacks a mark
    return bool(is_unclosed or in_phrase)


def _quotes(text: str) -> int:
    return sum(map(text.count, QUOTES))


def _without_count(query: str) -> str:
    count = _COUNT.search(query, max(len(query) - 60, 0))
    return query[: count.start()] if count and not _is_open(query[: count.start()]) else query


def _without_counts(lines: dict[int, str], warn: Callable[[str], None]) -> dict[int, str]:
    """The lines without a last number that only a space sets off, if all of them have one, as a pasted table has."""
    counts = [_LAST_NUMBER.search(query, max(len(query) - 20, 0)) for query in lines.values()]
    if len(lines) < 2 or not all(counts):
        return lines
    warn("The number at the end of each line was taken for its count, and left out.")
    return {number: lines[number][: count.start()] for number, count in zip(lines, counts, strict=True) if count}


def _without_labels(lines: dict[int, str], warn: Callable[[str], None]) -> dict[int, str]:
    """The lines without the `Search` of PubMed's history, or a name such as `Population:`."""
    starts = {number: _SEARCH.match(query) for number, query in lines.items()}
    queries = {}
    for number, query in lines.items():
        if (start := starts[number]) and ":" not in start[0] and not all(starts.values()):
            warn(f"`Search` at the start of line {number} was left out. To search for the word, quote it.")
        queries[number] = query[start.end() if start else history.label_length(query, warn) :]
    return queries


def _with_limits(lines: dict[int, str]) -> dict[int, str]:
    """The lines with `limit 3 to English` as `#3 Limits: English`. Filters alone limit the line before."""
    queries = dict(lines)
    for before, number in pairwise(lines):
        if limit := _LIMIT.match(lines[number]):
            queries[number] = f"#{limit[1] or before} Limits:{lines[number][limit.end() :]}"
        elif history.NOTE.match(lines[number]):
            queries[number] = f"#{before} {lines[number]}"
    return queries


def _with_blocks(number: int, rows: str, warn: Callable[[str], None]) -> str:
    """A line's rows as one query. An operator on a row of its own joins the whole blocks above and below it."""
    parts = [part.replace("\n", " ") for part in _LONE_OPERATOR.split(rows)]
    if any(map(_is_open, parts[::2])) or any(part.count("(") < part.count(")") for part in parts):
        return " ".join(parts)
    if len(parts) == 1 and (split := _AND_AT_BREAK.search(rows)) and "OR" in _outer_operators(rows[split.end() :]):
        warn(f"Line {number} has AND and OR without brackets, so they apply from left to right, and not row by row.")
    for place in range(2, len(parts), 2):
        if _outer_operators(parts[place]) - {parts[place - 1].upper()} - {"NOT"} or (
            parts[place - 1].upper() == "NOT" and _outer_operators(parts[place])
        ):
            warn(f"In line {number}, the block after a lone {parts[place - 1]} was put in brackets.")
            parts[place] = f"({parts[place]})"
    return " ".join(parts)


def _outer_operators(query: str) -> set[str]:
    found, nesting = set(), 0
    for mark in re.findall(r"[()]|\b(?:AND|OR|NOT|or)\b", query):
        nesting += (mark == "(") - (mark == ")")
        if nesting < 0:  # the text began inside brackets
            return set()
        if mark.isalpha() and not nesting:
            found.add(mark.upper())
    return found


def _with_references(query: str) -> str:
    """The query with `#` before the numbers that can only mean lines, as in `1 or 2` and `or/1-5`."""
    if combined := _COMBINED.fullmatch(query):
        spans = [list(map(int, re.findall("[0-9]+", span))) for span in (combined[2] or combined[3]).split(",")]
        numbers = dict.fromkeys(number for span in spans for number in range(min(span), max(span) + 1))
        return f" {(combined[1] or combined[4]).upper()} ".join(f"#{number}" for number in numbers)
    numbers_only = " ".join(_LINE_WORD.sub("", query).upper().split())
    return re.sub(r"(?:#\s?)?([0-9]+)", r"#\1", numbers_only) if _ONLY_NUMBERS.fullmatch(numbers_only) else query
