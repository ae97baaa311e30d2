"""Finding a mistake in a strategy's text as it was pasted.

An error counts from the start of a line's query, from which numbers, counts, comments and row breaks were removed. So
the query's tokens are aligned with those of the text.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import islice

from rapidfuzz.distance import Indel

from medphrase.errors import UsageError
from medphrase.query.dialects import Dialect
from medphrase.query.pubmed.strategy import RepeatedNumberError, StrategyError

_TOKEN = re.compile(r"\w+|\S")
_ROW_END = re.compile("\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_COMMENT = re.compile(r"(?<!\S)(?://|# (?=[^\W\d])).*")
_BEFORE_NUMBER = r"(?:^[ \t\xa0\ufeff|(\[\"]*+(?:search|line|set|step|query)?[ #]{0,2}|(?<=\s)(?=[0-9]+\.\s))"
_AFTER_NUMBER = r"(?:\.0)?\b(?!\s+(?:and|or|not)\s)[.):\]]?(?:\"?[,;]|\s*+\|)?\s*+"
_MAX_PLACES = 10  # with a line's number, that are compared with its query
_MAX_ROWS_SKIPPED = 20  # of titles and comments, before a line that has no number
_MAX_GROWTH, _SPARE = 10, 100  # times its tokens, and more, that a line may have with all that was left out of it


@contextmanager
def located(strategy: str, dialect: Dialect) -> Iterator[None]:
    """Add to a `StrategyError` its place in the text."""
    try:
        yield
    except StrategyError as error:
        queries: dict[int, str] = {}
        with suppress(UsageError):
            queries = dialect.read_lines(strategy)[0]
        text = _TypedText(strategy)
        offset = text.in_query(error, queries) if error.line in queries else text.in_layout(error)
        rows = _ROW_END.split(strategy[:offset].lstrip("\ufeff"))
        place = f"See row {len(rows):,}, column {len(rows[-1]) + 1:,} of the text."
        found = StrategyError(f"{error.reason} {place}", error.position, error.line)
        found.offset = offset
        raise found from None


class _TypedText:
    def __init__(self, text: str) -> None:
        self._text = _ROW_END.sub(lambda end: "\n".rjust(len(end[0])), text)
        self._text = _COMMENT.sub(lambda comment: " " * len(comment[0]), self._text)
        self._tokens = list(_TOKEN.finditer(self._text))
        self._starts = [token.start() for token in self._tokens]
        self._words = [token[0].lower() for token in self._tokens]
        self._rows = [self._token_at(row.start()) for row in re.finditer(r"(?m)^.*\S", self._text)]

    def in_query(self, error: StrategyError, queries: Mapping[int, str]) -> int:
        """The offset of a mistake in a line that was read."""
        tokens = list(_TOKEN.finditer(queries[error.line]))
        starts = [self._token_at(each.end()) for each in self._numbers(error.line)]
        if not all(self._numbers(number) for number in list(queries)[:2]) or not starts:
            starts = [*self._starts_without_numbers(error.line, queries), *starts]
        if not (places := self._closest(queries[error.line], starts)):
            return self.in_layout(error)
        wanted = bisect_right([token.start() for token in tokens], error.position) - 1
        if wanted not in places:  # it was put in, as are the `#` and the `2` when `or/1-3` is written out
            return self._starts[places[min((each for each in places if each > wanted), default=max(places))]]
        found = self._tokens[places[wanted]]
        return min(found.start() + error.position - tokens[wanted].start(), found.end())

    def in_layout(self, error: StrategyError) -> int:
        """The offset of a mistake that kept the lines from being read."""
        numbers = self._numbers(error.line)
        if isinstance(error, RepeatedNumberError) and numbers[1:]:
            return numbers[1].start("number")
        start = numbers[0].end() if numbers else sum(len(row) + 1 for row in self._text.split("\n")[: error.line - 1])
        start = min(start + error.position, len(self._text))  # what was left out only moves the mistake further on
        quoted = re.match("[^`]{0,40}`([^`]+)`", error.reason)
        return max(start, self._text.find(quoted[1], start)) if quoted else start

    def _token_at(self, offset: int) -> int:
        return bisect_left(self._starts, offset)

    def _numbers(self, number: int) -> list[re.Match[str]]:
        """The places where a line with this number may start."""
        pattern = rf"{_BEFORE_NUMBER}(?P<number>0{{0,2}}{number}){_AFTER_NUMBER}"
        return list(islice(re.finditer(pattern, self._text, re.IGNORECASE | re.MULTILINE), _MAX_PLACES))

    def _starts_without_numbers(self, number: int, queries: Mapping[int, str]) -> list[int]:
        """The rows at which a line may start: the first few after the earlier lines."""
        starts = self._rows[:_MAX_ROWS_SKIPPED]
        for earlier in (each for each in queries if each < number):
            if places := self._closest(queries[earlier], starts):
                row = bisect_right(self._rows, max(places.values()))
                starts = self._rows[row : row + _MAX_ROWS_SKIPPED]
        return starts

    def _closest(self, query: str, starts: list[int]) -> dict[int, int]:
        """For each of a query's tokens, the same token in the text, from the start at which they differ least."""
        words = [word.lower() for word in _TOKEN.findall(query)]
        for start in starts:
            if self._words[start : start + len(words)] == words:
                return {place: start + place for place in range(len(words))}
        if not (spans := [(start, self._end(words, start)) for start in starts]):
            return {}
        start, end = min(spans, key=lambda span: Indel.normalized_distance(words, self._words[slice(*span)]))
        blocks = Indel.editops(words, self._words[start:end]).as_matching_blocks()
        return {block.a + step: start + block.b + step for block in blocks for step in range(block.size)}

    def _end(self, words: list[str], start: int) -> int:
        """The first end of a row by which the text has a query's words and numbers, or else the first row's end.

        The second is for a query that was rewritten, as `or/1-3` is. Brackets and `#` may be put into any query.
        """
        rows = [*self._rows[bisect_right(self._rows, start) :], len(self._words)]
        text = iter(enumerate(self._words[start : start + _MAX_GROWTH * len(words) + _SPARE], start))
        last: int | None = start
        for word in filter(str.isalnum, words):
            last = next((place for place, each in text if each == word), None)
        return rows[0 if last is None else min(bisect_right(rows, last), len(rows) - 1)]
