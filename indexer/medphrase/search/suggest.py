"""The phrases of the side index that complete a prefix."""

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from medphrase.engines.base import OPENING_LENGTH, Engine, Phrase, Publication
from medphrase.engines.clauses import AnyOf, Clause, Pattern, Values, Words
from medphrase.results.search import Completion
from medphrase.search.phrases import label_of, variants_by_key
from medphrase_scoring.text.abbreviations.forms import long_form_start, short_form
from medphrase_scoring.text.folding import search_words

_TYPO_LENGTHS = range(4, 61)  # with fewer characters, one typo matches nearly anything
_ABBREVIATION, _COMPLETION = range(2)  # kinds of match, the surest first
_MAX_READ = 10_000  # a server's window

PLAIN = "[a-z0-9 ]"  # a character of folded text. Patterns with it compile many times faster than with `.`

_MAX_LETTERS, _MAX_UNMARKED = 10, 6
_READ, _CHECKED = 30, 10
_MINOR_SENSE = 1 / 20  # of the main one's citations. Below that, words mostly meet by chance
_TEXT = ("title", "abstract")


class _Match(NamedTuple):
    kind: int
    citations: int
    key: str


def completing_phrases(engine: Engine, publication: Publication, prefix: str, limit: int) -> list[Completion]:
    """The labels of the phrases that a prefix starts at any word, or abbreviates. The commonest come first."""
    typed = " ".join(search_words(prefix))
    kind = _ABBREVIATION if looks_abbreviated(prefix.strip()) else _COMPLETION
    matches = _matches(engine, _completing(typed, is_whole=prefix[-1].isspace()), limit) if typed else []
    matches += [_Match(kind, count, each.key) for each, count in long_forms(engine, prefix.strip())]
    return _labels(engine, publication, matches, typed, limit)


def phrases_despite_a_typo(engine: Engine, publication: Publication, prefix: str, limit: int) -> list[Completion]:
    typed = " ".join(search_words(prefix))
    if len(typed) not in _TYPO_LENGTHS or (looks_abbreviated(prefix.strip()) and long_forms(engine, prefix.strip())):
        return []  # `COPD` is no typo for `cord`
    clause = AnyOf(tuple(Pattern("tails", f"{each}{PLAIN}*") for each in _typos(typed)))
    return _labels(engine, publication, _matches(engine, clause, limit), typed, limit)


def _matches(engine: Engine, clause: Clause, limit: int) -> list[_Match]:
    return [_Match(_COMPLETION, each.citations, each.key) for each in _commonest(engine, clause, limit)]


def _labels(
    engine: Engine, publication: Publication, matches: list[_Match], typed: str, limit: int
) -> list[Completion]:
    """One label for each variant group."""
    best: dict[str, _Match] = {}
    for match in sorted(matches, key=lambda each: (each.kind, -each.citations)):
        best.setdefault(match.key, match)
    keys = list(best)[:limit]
    groups = variants_by_key(engine, keys)
    rows = [_row(best[key], groups[key], publication, typed) for key in keys if key in groups]
    return [row for _, row in sorted(rows, key=itemgetter(0))]


def _row(
    match: _Match, variants: list[Phrase], publication: Publication, typed: str
) -> tuple[tuple[int, int], Completion]:
    """A label with its citations, after its sort key. A common phrase does not lead by way of a rare variant."""
    label = label_of(variants, publication)
    count = next(each.citations for each in variants if each.written == label)
    is_shown_as_typed = f" {typed}" in " ".join(["", *search_words(label)])
    return (match.kind, -count if is_shown_as_typed else -min(count, match.citations)), Completion(label, count)


def _completing(typed: str, is_whole: bool) -> Clause:
    if is_whole:
        return Pattern("tails", f"{typed}( .*)?")
    return Values("openings", (typed,)) if len(typed) <= OPENING_LENGTH else Pattern("tails", f"{typed}.*")


def _commonest(engine: Engine, clause: Clause, groups: int) -> list[Phrase]:
    """The commonest matching phrases: enough to make this many variant groups."""
    size = groups + groups // 2 + 1
    while True:
        found = engine.find("phrases", clause, Phrase, size, "citations_order")
        if len(found) < size or size == _MAX_READ or len({each.key for each in found}) >= groups:
            return found
        size = min(4 * size, _MAX_READ)


def _typos(typed: str) -> Iterator[str]:
    """A pattern for each place: its character is wrong or extra, is swapped with the next, or follows a missed one."""
    for at in range(len(typed) - 1):
        this, following = typed[at], typed[at + 1]
        yield f"{typed[:at]}({PLAIN}?{following}|{following}{this}|{PLAIN}{this}{following}){typed[at + 2 :]}"
    yield typed[:-1]


def looks_abbreviated(text: str) -> bool:
    """Whether a text looks like an abbreviation. `CAR` and `mRNA` do, but `car` and `Car` may start a word."""
    return text[1:] != text[1:].lower() or not text.isascii()


def long_forms(engine: Engine, text: str) -> list[tuple[Phrase, int]]:
    """The phrases that the text may abbreviate, each with the number of citations that write the two side by side."""
    is_marked = looks_abbreviated(text)
    short, words = short_form(text if is_marked else text.upper()), search_words(text)
    if not short or " " in text or not 2 <= len(short.letters) <= (_MAX_LETTERS if is_marked else _MAX_UNMARKED):
        return []
    in_order = "".join(f"{letter}{PLAIN}*" for letter in search_words(" ".join(short.letters)))
    holding = engine.find("phrases", Pattern("long_form", in_order), Phrase, _READ, "defined_order")
    others = (each for each in holding if not each.text.startswith(text.lower()))  # those are plain completions
    likely = [each for each in others if long_form_start(short, each.written) == 0][:_CHECKED]
    counts = engine.count_each(Words(_TEXT, tuple(words)), [_side_by_side(words, each) for each in likely])
    return [pair for pair in zip(likely, counts, strict=True) if pair[1] > _MINOR_SENSE * max(counts)]


def _side_by_side(short: Sequence[str], long: Phrase) -> Clause:
    """The clause for `long form (LF)` and `LF (long form)`."""
    words = search_words(long.text)
    return AnyOf((Words(_TEXT, (*words, *short)), Words(_TEXT, (*short, *words))))
