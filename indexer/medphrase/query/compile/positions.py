"""Proximity that an engine can't run: the engine finds the candidates, and their words' positions are checked here.

tantivy runs only a pair of single words. A server runs all shapes, but limits the size of a query, and the number of
words that a wildcard in it may stand for.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

from medphrase.citation import Citation
from medphrase.deadlines import check_deadline
from medphrase.engines.base import Engine, Publication
from medphrase.engines.clauses import (
    MAX_CLAUSES,
    MAX_GAP,
    AllOf,
    AnyOf,
    Checked,
    Clause,
    Near,
    Pattern,
    Range,
    TooComplex,
    Words,
    clause_count,
)
from medphrase.engines.mappings import citation_fields
from medphrase.engines.proximity import Proximity, Span, intervals, is_wild, longest
from medphrase.errors import LibraryError, QueryError, ServerError
from medphrase.stored_citation import EXACT_TERMS, SAMPLE_KEY, SAMPLE_KEY_LIMIT
from medphrase_scoring.text.folding import search_words

MAX_CANDIDATES = 200_000  # for all the terms of one request
ORIGINAL_TITLE = "vernacular_title"  # which is indexed only as a part of `title_abstract`

_MAX_TERMS = MAX_CLAUSES // 3  # that one proximity may take of a query
_SHORT_PATTERN = 80  # which every engine takes
_PAGE = 2000
_REMEMBERED = 256
_REFUSAL = re.compile(
    "too_many_(?:nested_)?clauses|maxClauseCount|max expansions|too many (?:terms|disjunctions)|exceeds size limit"
    "|too_complex_to_determinize|length of regex"
    r"|\[max_expansions\]|\[regexp\]",  # these two from Elasticsearch before 8.16
    re.IGNORECASE,
)
_NOT_ENGLISH = Pattern(EXACT_TERMS, "la:([^e].*|e[^n].*)")


class Positions:
    """Checks positions for one publication of a library, and remembers the answers."""

    def __init__(self, engine: Engine, publication: Publication) -> None:
        self._engine = engine
        self._is_enriched = publication.enriched is not None
        self.runs = lru_cache(16 * _REMEMBERED)(self._runs)
        self.candidates = lru_cache(_REMEMBERED)(self._candidates)
        self.checked = lru_cache(_REMEMBERED)(self._checked)

    def _runs(self, clause: Words | Near | Pattern) -> bool:
        """Whether the engine runs the clause itself. That depends on the library's words, so it is tried."""
        if isinstance(clause, Pattern):
            return len(clause.pattern) < _SHORT_PATTERN or self._count(clause) is not None
        if ORIGINAL_TITLE in clause.fields or clause_count(clause) > _MAX_TERMS:
            return False
        is_simple = isinstance(clause, Words) and not (len(clause.words) > 1 and any(map(is_wild, clause.words)))
        return is_simple or self._count(clause) is not None

    def _candidates(self, clause: Words | Near) -> tuple[Clause, int]:
        """The citations that may match, and their number."""
        span, fields = clause.span, clause.fields
        if ORIGINAL_TITLE in fields:
            wider: Clause = AllOf((_NOT_ENGLISH, _with_words(("title_abstract",), [span])))
            return wider, self._engine.search(wider, {}, 0, 0).total
        with_words = _with_words(fields, [span])
        for wider in (AllOf((with_words, *_windows(fields, span))), with_words):
            if (count := self._count(wider)) is not None:
                return wider, count
        return with_words, MAX_CANDIDATES + 1

    def _count(self, clause: Clause) -> int | None:
        """The number of hits, or None if the clause is too much for the engine."""
        try:
            return self._engine.search(clause, {}, 0, 0).total
        except TooComplex:
            return None
        except (LibraryError, ServerError) as error:
            if not _REFUSAL.search(str(error)):
                raise
            return None

    def _checked(self, clause: Words | Near, candidates: Clause, count: int) -> Checked:
        span = clause.span
        found = (
            citation.pmid
            for citation in self._read(candidates, count, 0, SAMPLE_KEY_LIMIT)
            if any(intervals(span, search_words(text)) for text in self._texts(citation, clause.fields))
        )
        return Checked(clause, tuple(found))

    def _read(self, clause: Clause, count: int, low: int, high: int) -> Iterator[Citation]:
        """The hits, of which there are about `count` with a sample key from `low` up to `high`."""
        parts = count // _PAGE + 1
        for part in range(parts if count else 0):
            start, end = (low + (high - low) * each // parts for each in (part, part + 1))
            page = self._engine.search(AllOf((clause, Range(SAMPLE_KEY, start, end - 1))), {}, 0, 2 * _PAGE)
            if page.total > len(page.hits):
                yield from self._read(clause, page.total, start, end)
            else:
                yield from (citation for _, citation in page.hits)

    def _texts(self, citation: Citation, fields: tuple[str, ...]) -> list[str]:
        """The values that the engine has indexed in these fields."""
        check_deadline()
        if self._is_enriched:
            return [citation.title, *(() if fields == ("title",) else citation.abstract.split("\n"))]
        return [text for path in _sources(fields) for text in _values(citation, path)]


class PositionBudget:
    """Makes the clauses of one request runnable. It checks up to `MAX_CANDIDATES` citations in all."""

    def __init__(self, positions: Positions) -> None:
        self._positions = positions
        self._left = MAX_CANDIDATES

    def runnable(self, clause: Clause, position: int) -> Clause:
        """The clause of one term, with `Checked` in place of what the engine refuses."""
        if isinstance(clause, AnyOf):
            return AnyOf(tuple(self.runnable(each, position) for each in clause.clauses))
        if not isinstance(clause, Words | Near | Pattern) or self._positions.runs(clause):
            return clause
        if isinstance(clause, Pattern):
            raise QueryError("this name is too long to be searched by its words. Shorten it.", position)
        parts = [replace(clause, fields=(field,)) for field in clause.fields]
        easy = [
            part for part in parts if parts[1:] and clause_count(clause) <= _MAX_TERMS and self._positions.runs(part)
        ]
        hard = replace(clause, fields=tuple(part.fields[0] for part in parts if part not in easy) or clause.fields)
        candidates, count = self._positions.candidates(hard)
        self._left -= count
        if self._left < 0:
            raise QueryError(
                f"with this term, the words' positions must be checked in over {MAX_CANDIDATES:,} citations. "
                "Put more letters before its wildcards, use fewer or rarer words in it, or use AND.",
                position,
            )
        return AnyOf((*easy, self._positions.checked(hard, candidates, count)))


def _with_words(fields: tuple[str, ...], spans: list[Span]) -> Clause:
    """The citations that have all the words of one of the spans, anywhere in the fields."""
    return AnyOf(
        tuple(
            AllOf(tuple(_with_words(fields, list(operand)) for operand in span.operands))
            if isinstance(span, Proximity)
            else AllOf(tuple(Words(fields, (word,)) for word in span))
            for span in spans
        )
    )


def _windows(fields: tuple[str, ...], span: Span) -> Iterator[Near]:
    """What every match also has: a word of its first operand near a word of its last. This spares most candidates."""
    if isinstance(span, Proximity) and longest(span) - 2 <= MAX_GAP:
        first, *_, last = (tuple({(word,): None for each in side for word in _anchors(each)}) for side in span.operands)
        yield Near(fields, replace(span, operands=(first, last), gap=longest(span) - 2))


def _anchors(span: Span) -> list[str]:
    """Some words, one of which is in every match."""
    if isinstance(span, Proximity):
        return [word for each in span.operands[0] for word in _anchors(each)]
    return [max(span, key=len)]


@cache
def _sources(fields: tuple[str, ...]) -> list[str]:
    """The paths of a citation that are indexed in some fields."""
    return [
        path
        for path, mapping in citation_fields().items()
        if {path, *mapping.get("copy_to", ())}.intersection(fields) and "private" not in mapping.get("meta", ())
    ]


def _values(value: Any, path: str) -> Iterator[str]:
    if isinstance(value, tuple):
        for each in value:
            yield from _values(each, path)
    elif path:
        name, _, rest = path.partition(".")
        yield from _values(getattr(value, name), rest)
    elif value:
        yield str(value)
