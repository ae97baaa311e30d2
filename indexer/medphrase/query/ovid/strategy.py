"""The lines of an Ovid strategy, as Ovid exports them and as papers print them: with or without numbers and counts."""

import re
from itertools import pairwise

from medphrase.errors import UsageError
from medphrase.query.ovid.tables import without_table
from medphrase.query.ovid.tokens import DASH, FIELDS, NOTE, SEARCH
from medphrase.query.pubmed.strategy import MAX_LINES, RepeatedNumberError, StrategyError, check_strategy
from medphrase.query.pubmed.tokens import QUOTES

_MAX_WRAPPED = 20_000

_NUMBERED = re.compile(r"(?:#\s?)?([0-9]{1,3})(?:[.):](?![a-z]{2}(?:,[a-z]{2})*\.?$)|\s|$)\s*(.*)")
_STARTS_WITH_OPERATOR = re.compile(
    r"(?:and|or|not|adj[0-9]*)(?=[\s(]|$)(?!\s*/|\s+[0-9]+\s*[-–,])|use \w+$", re.IGNORECASE
)
_GOES_ON = re.compile(r"\)|\[(?![^\]]*\]\w)|\.[a-z]{2}\b", re.IGNORECASE)
_ENDS_OPEN = re.compile(
    r"(?:(?<![^\s)])(?:and|or|not|adj[0-9]*)|(?<!/)(?<!/ )\bexp|[0-9] to|[,=]|[0-9] ?-)$", re.IGNORECASE
)
_ENDS_WHOLE = re.compile(
    rf"(?:{FIELDS} | /(?:[a-z]{{2}}(?:,\s?[a-z]{{2}})*)? | \] | (?:\b(?:and|or|not|from)\s|/|[-–,])\#?[0-9]+\)*)$",
    re.VERBOSE | re.IGNORECASE,
)
_NUMBER = r"[0-9]{1,9}(?:[,. ][0-9]{3}){0,3}"
_IN_COLUMN = re.compile(rf"\t\s*{_NUMBER}(?:\t.*)?$")
_HITS = rf"(?:n ?= ?)?{_NUMBER}(?: (?:hits|results|records))?"
_IN_BRACKETS = re.compile(rf"\s\({_HITS}\)$", re.IGNORECASE)
_AFTER_SPACE = re.compile(rf"\s(?:[=:]\s)?{_HITS}$", re.IGNORECASE)
_HEADER = re.compile(
    r"(?:database|ovid|medline|search (?:strateg|history|date)|searche[sd]\b|date\b|appendix|#\s*(?:search|quer))",
    re.IGNORECASE,
)
_BULLET = re.compile(rf"^(?:[•·▪◦]|{DASH}\s)\s*")
_SET = r"\b(?i:line|search|set|step|s) ?"
_NUMBER_STYLES = (
    re.compile(rf"{_SET}#?([0-9]{{1,3}})[.):]?\s+"),
    re.compile(r"[(\[]([0-9]{1,3})[)\]]\s*"),
    re.compile(rf"#?([0-9]{{1,3}})(?: ?{DASH}\s| =\s|#)\s*"),
)
_SET_NAME = re.compile(rf"{_SET}(?=#?[0-9])")
_ONLY_SETS = re.compile(rf"(?:{_SET}|[0-9#()., \t]|(?i:and|or|not))++")
_COMMENT = re.compile(r'\s//[^"]*$')
_OTHER_DATABASE = re.compile(r"(?i)\b(?:embase|(?:apa )?psycinfo|emcare|amed|ebm reviews)\b")
_RULE = re.compile(r"[-*=_\s]*|```.*|//.*")


def read_lines(strategy: str) -> tuple[dict[int, str], list[str]]:
    """Each line's query by its number, in order, and warnings."""
    check_strategy(strategy)
    cells: list[str] = []
    rows = [row.strip() for row in without_table(strategy, cells.append).replace("\xa0", " ").splitlines()]
    rows = [row[:-200] + _COMMENT.sub("", row[-200:]) for row in rows if not _RULE.fullmatch(row)]
    rows = _plainly_numbered([part for row in rows for part in _run_on(row)])
    first = _first_numbered(rows)
    lines, left_out = _unnumbered(rows) if first is None else _numbered(rows, first)
    queries = _without_counts(dict(sorted(lines.items())))
    # Ovid lets a comment be a line of its own.
    left_out += [queries.pop(number) for number in list(queries) if re.fullmatch(NOTE, queries[number])]
    if not queries or len(lines) > MAX_LINES:
        raise UsageError(f"A strategy needs 1 to {MAX_LINES} lines, such as `1 exp Asthma/`.")
    return queries, list(dict.fromkeys(map(_left_out, [*left_out, *cells])))


def _left_out(row: str) -> str:
    warning = f"`{row[:80]}` is not a line of the search, and was left out."
    if (other := _OTHER_DATABASE.search(row)) and "medline" not in row.lower():
        return f"{warning} If the search is for {other[0]}, its headings are not MeSH's. Use the one for MEDLINE."
    return warning


def _plainly_numbered(rows: list[str]) -> list[str]:
    """The rows with `1.` for the other ways to number them: `Line 1:`, `(1)`, `1 -`, and `1exp Asthma/`."""
    rows = [_BULLET.sub("", row) for row in rows]
    for style in _NUMBER_STYLES:
        marks = [style.match(row) for row in rows]
        numbers = [int(mark[1]) for mark in marks if mark]
        others = sum(bool(SEARCH.search(row)) for row, mark in zip(rows, marks, strict=True) if not mark)
        if numbers[:2] == [1, 2] and len(numbers) > 2 * others:
            rows = [f"{mark[1]}. {row[mark.end() :]}" if mark else row for row, mark in zip(rows, marks, strict=True)]
            return [_SET_NAME.sub("", row) if _ONLY_SETS.fullmatch(row) else row for row in rows]
    # Text that is copied from a web page can lose the space after each number.
    first = next((place for place, row in enumerate(rows) if re.match(r'1(?:[^\W\d]|[(*"])', row)), len(rows))
    glued = list(enumerate(rows[first:], 1))
    if len(glued) > 2 and all(row.startswith(str(number)) for number, row in glued):
        return rows[:first] + [f"{number}. {row.removeprefix(str(number))}" for number, row in glued]
    return rows


def _run_on(row: str) -> list[str]:
    """Split a row that holds several lines, as in `1. exp Asthma/ 2. wheez$.tw. 3. 1 or 2`."""
    if not (first := re.match(r"(#?)([0-9]{1,3})([.)]\s| )", row)):
        return [row]
    before, after, starts = first[1], re.escape(first[3].strip()), [0]
    for match in re.finditer(rf"(?<=\s){before}([0-9]{{1,3}}){after}\s+(?=\S)", row):
        if int(match[1]) != int(first[2]) + len(starts) or _is_open(line := row[starts[-1] : match.start()].strip()):
            continue
        # Without a dot, the number may be a word of a phrase, a count, or a line that is named.
        if after or (_is_whole(line) and SEARCH.search(line) and not _continues(line, row[match.end() :])):
            starts.append(match.start())
    return [row[start:end].strip(" ;") for start, end in pairwise([*starts, len(row)])]


def _split_number(row: str) -> tuple[int, str] | None:
    """A row's number and its query. `1 or 2` has no number of its own."""
    match = _NUMBERED.fullmatch(row)
    return (int(match[1]), match[2]) if match and not _STARTS_WITH_OPERATOR.match(match[2]) else None


def _first_numbered(rows: list[str]) -> int | None:
    """Which row is the first numbered line. None if the lines have no numbers, though some may start with one."""
    numbers = {place: found[0] for place, row in enumerate(rows) if (found := _split_number(row))}
    if not numbers or any(SEARCH.search(row) and not _HEADER.match(row) for row in rows[: min(numbers)]):
        return None
    first, *others = numbers
    unnumbered = [row for place, row in enumerate(rows) if place > first and place not in numbers]
    has_next = any(abs(numbers[place] - numbers[first]) == 1 for place in others)
    is_marked = not re.match("[0-9]+(?: |\\.[0-9])", rows[first])  # by a dot, a tab or the like
    is_start = numbers[first] == 1 and (has_next or _is_open(rows[first]))
    are_all = (has_next or numbers[first] == 1) and not any(map(SEARCH.search, unnumbered))
    return first if is_marked or is_start or are_all else None


def _numbered(rows: list[str], first: int) -> tuple[dict[int, str], list[str]]:
    """The lines, with their wrapped rows joined, and the rows that are only headings."""
    lines: dict[int, str] = {}
    number, left_out = 0, rows[:first]
    for row, following in pairwise([*rows[first:], ""]):
        query, found = _without_count(lines.get(number, ""), _IN_COLUMN, _IN_BRACKETS), _split_number(row)
        is_next = bool(found and abs(found[0] - number) == 1 and found[0] not in lines)
        if lines and re.fullmatch(_NUMBER, row) and not _is_open(query) and not (is_next and _is_query(following)):
            lines[number] += f"\t{row}"  # a table's cells, each on a row of its own
        elif found and (is_next or not lines or (not _is_open(query) and SEARCH.search(found[1]))):
            if found[0] in lines:
                advice = "Number each line once, and leave out the searches of other databases"
                raise RepeatedNumberError(f"an earlier line has this number too. {advice}.", 0, found[0])
            number, lines[found[0]] = found
        elif _continues(query, row) or not _is_whole(lines[number]):
            lines[number] = _joined(lines[number], row, number)
        elif SEARCH.search(row) or found:
            reason = f"`{row[:40]}` follows without the next number. Number it, or put `//` before a comment."
            raise StrategyError(reason, len(query), number)
        else:
            left_out.append(row)
        if len(lines) > MAX_LINES:
            break
    return lines, left_out


def _unnumbered(rows: list[str]) -> tuple[dict[int, str], list[str]]:
    lines: dict[int, str] = {}
    left_out = []
    for row in rows:
        is_heading = (not lines and _HEADER.match(row)) or re.fullmatch(r"[A-Z][\w ]*:", row)
        if is_heading and not SEARCH.search(row):
            left_out.append(row)
        elif lines and _continues(lines[len(lines)], row):
            lines[len(lines)] = _joined(lines[len(lines)], row, len(lines))
        else:
            lines[len(lines) + 1] = row
        if len(lines) > MAX_LINES:
            break
    return lines, left_out


def _joined(query: str, row: str, number: int) -> str:
    if len(query) > _MAX_WRAPPED:
        reason = (
            f"this line runs on over rows for more than {_MAX_WRAPPED:,} characters. Check its brackets and quotes."
        )
        raise StrategyError(reason, 0, number)
    return f"{query} {row}".strip()


def _is_query(row: str) -> bool:
    return bool(row) and not re.fullmatch(_NUMBER, row)


def _is_whole(row: str) -> bool:
    """Whether nothing but an operator or a note could follow on the line."""
    query = _without_count(row, _IN_COLUMN, _IN_BRACKETS, _AFTER_SPACE)
    return query != row or query.lower().startswith("limit ") or bool(_ENDS_WHOLE.search(query[-80:]))


def _continues(query: str, row: str) -> bool:
    return _is_open(query) or bool(_GOES_ON.match(row) or _STARTS_WITH_OPERATOR.match(row))


def _is_open(query: str) -> bool:
    if not query or sum(map(query.count, QUOTES)) % 2:
        return True
    unquoted = re.sub(f"[{QUOTES}][^{QUOTES}]*[{QUOTES}]", "_", query)
    is_unclosed = unquoted.count("(") > unquoted.count(")") or unquoted.count("[") > unquoted.count("]")
    return is_unclosed or bool(_ENDS_OPEN.search(query[-10:]))


def _without_counts(lines: dict[int, str]) -> dict[int, str]:
    """The lines without their numbers of hits. Where only a few lines end in a number, it may be a term or a line."""
    bare = {number: _without_count(query, _IN_COLUMN, _IN_BRACKETS, _AFTER_SPACE) for number, query in lines.items()}
    counted = [bare[number] for number in lines if bare[number] != lines[number]]
    if 2 * len(counted) > len(lines) and any(_ENDS_WHOLE.search(query[-80:]) for query in counted):
        return bare
    return {
        number: _without_count(query, _IN_COLUMN, *([_IN_BRACKETS] if _is_whole(bare[number]) else []))
        for number, query in lines.items()
    }


def _without_count(query: str, *kinds: re.Pattern[str]) -> str:
    for kind in kinds:
        start = max(len(query) - 80, 0)
        while count := kind.search(query, start):
            if not _is_open(before := query[: count.start()].rstrip()):
                return before
            start = count.start() + 1
    return query
