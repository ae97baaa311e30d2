"""What a result set is about, with exact counts."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import log, sqrt
from pathlib import Path
from typing import Any

from medphrase.deadlines import check_deadline
from medphrase.engines.base import Counted, Engine, Publication, TermsRequest
from medphrase.engines.clauses import AllOf, Clause, Range
from medphrase.engines.stems import stems
from medphrase.engines.top_values import FIRST_DEPTH, MAX_DEPTH, in_order, only
from medphrase.errors import UsageError
from medphrase.io.text_files import read_text
from medphrase.query.compile.filters import FIELDS
from medphrase.query.compile.headings import keys_of
from medphrase.query.plan import Plan
from medphrase.results.search import FacetRow, Facets, PhraseRow
from medphrase.search.phrases import KEYS, VariantGroup, labels_from_hits, listed_groups
from medphrase.stored_citation import SAMPLE_KEY, SAMPLE_KEY_LIMIT
from medphrase_scoring.text.abbreviations.forms import long_form_start, short_form
from medphrase_scoring.text.folding import search_words
from medphrase_scoring.text.stop_words import STOP_WORDS

MAX_FACET_ROWS = 5000
ORDERS = ("count", "distinctive")
_ALL_YEARS = 500
_SHARD_SIZE = 2000  # well past a server's default, with which counts over several shards fall short
_MIN_POOL = 60  # of the commonest phrases, from which the distinctive ones are chosen
_SAMPLED = "With so many hits, a sample of them chose the rows. Every count is exact."

MANY_HITS = 500_000
SAMPLE = 100_000
_FEW_VALUES = ("year", "publication_types")  # so they are cheap to count whole
_MAX_SPARE = 100  # candidates beyond the rows that are wanted

_UNSCORED = 0.5  # the quality of a phrase that is too rare for the side index
_MOST_HITS = 1 / 3  # as a share that has a keyphrase, which is well under the share that mentions it
_FOR_SHORT_FORMS = 1 / 2  # of a short form's count, that its long form needs to stand for it

Hidden = str | Iterable[str] | os.PathLike[str] | None
"""Phrases, or the path of a file of them. None stands for MEDPHRASE_HIDE's file, or else the library's."""

_HIDDEN_FILE = "hidden-phrases.txt"
_MAX_HIDDEN = 5000
_MAX_HIDDEN_LENGTH = 1000


@dataclass(frozen=True)
class FacetCounts:
    total: int
    values: dict[str, Counted]
    is_sampled: bool = False  # in the choice of values. Counts are always exact


def facets(
    engine: Engine, publication: Publication, plan: Plan, limit: int, order: str, hidden: Sequence[str]
) -> Facets:
    _check_limit(limit)
    if order not in ORDERS:
        raise UsageError(f"Phrases are ordered by 'count' or as 'distinctive', not by {order!r}.")
    query_key, *hidden_keys = keys_of(engine, publication, [" ".join(plan.rank_by), *hidden])
    pool = limit if order == "count" else limit and max(_MIN_POOL, 2 * limit)
    limits = dict.fromkeys(FIELDS.values(), limit) | {KEYS: pool and pool + len(hidden_keys), "year": _ALL_YEARS}
    found = count_facets(engine, plan.clause, limits, publication.citations)

    unwanted = set(hidden_keys)
    counted = [row for row in found.values[KEYS] if row[0] not in unwanted][:pool]
    groups = listed_groups(engine, publication, [key for key, _ in counted])
    if order == "distinctive":
        sizes = found.total, publication.citations
        counted = most_distinctive(counted, groups, *sizes, list(plan.rank_by), query_key)[:limit]
    labels = {key: group.label for key, group in groups.items()}
    labels |= labels_from_hits(engine, plan.clause, [key for key, _ in counted if key not in groups])
    return Facets(
        total=found.total,
        translation=plan.translation,
        phrases=tuple(PhraseRow(labels.get(key, key), key, count) for key, count in counted),
        mesh=_rows(found, "mesh"),
        years=tuple(sorted(_rows(found, "years"), key=lambda row: -int(row.text))),
        journals=_rows(found, "journals"),
        publication_types=_rows(found, "publication_types"),
        authors=_rows(found, "authors"),
        warnings=(*plan.warnings, _SAMPLED) if found.is_sampled else plan.warnings,
    )


def aggregation(facet: str, limit: int) -> dict[str, Any]:
    _check_limit(limit, least=1)
    if facet not in FIELDS:
        raise UsageError(f"There is no facet {facet!r}. Choose one of {', '.join(FIELDS)}.")
    return {"terms": {"field": FIELDS[facet], "size": limit, "shard_size": _SHARD_SIZE + 2 * limit}}


def _rows(found: FacetCounts, facet: str) -> tuple[FacetRow, ...]:
    return tuple(FacetRow(text, count) for text, count in found.values[FIELDS[facet]] if text)


def _check_limit(limit: int, least: int = 0) -> None:
    if not least <= limit <= MAX_FACET_ROWS:
        raise UsageError(f"A facet may have from {least} to {MAX_FACET_ROWS:,} rows. Change the limit.")


def count_facets(engine: Engine, clause: Clause, limits: Mapping[str, int], citations: int) -> FacetCounts:
    """Count each field's commonest values.

    Among very many hits, a table of all their values would not fit in memory. So one pass over a sample chooses the
    candidates, and one over all the hits counts those.
    """
    total = engine.count_values(clause, {})[0] if citations > MANY_HITS else None
    if total is None or total <= MANY_HITS:
        return FacetCounts(*engine.count_values(clause, limits, total))
    sample = AllOf((clause, Range(SAMPLE_KEY, 0, SAMPLE_KEY_LIMIT * SAMPLE // total)))
    sizes = {field: limit + _MAX_SPARE for field, limit in limits.items() if limit and field not in _FEW_VALUES}
    sampled = engine.aggregate(sample, {field: TermsRequest(size, size + FIRST_DEPTH) for field, size in sizes.items()})
    requests = {field: _candidates(each.counted, limits[field]) for field, each in sampled.items() if each.counted}
    requests |= {field: TermsRequest(MAX_FACET_ROWS, MAX_DEPTH) for field in _FEW_VALUES if limits.get(field)}
    counted = {field: in_order(each.counted) for field, each in engine.aggregate(clause, requests).items()}
    return FacetCounts(total, {field: counted.get(field, [])[:limit] for field, limit in limits.items()}, True)


def _candidates(sampled: Counted, limit: int) -> TermsRequest:
    """A request for the sample's first values, and those within three standard errors of the last of them."""
    last = sampled[:limit][-1][1]
    return only([value for value, count in sampled if count >= last - 3 * sqrt(last + count)])


def most_distinctive(
    counted: Counted,
    groups: Mapping[str, VariantGroup],
    hits: int,
    citations: int,
    query_words: Sequence[str],
    query_key: str,
) -> Counted:
    """Order keyphrases by how much they say of the hits. Those that repeat the query or another row come last."""
    known = {key: groups.get(key) or VariantGroup(key, count, _UNSCORED) for key, count in counted}
    rows = [(known[key].label, count) for key, count in counted]
    asked = _stems(query_words)

    def sort_key(row: tuple[str, int]) -> tuple[bool, float, str]:
        check_deadline()
        key, count = row
        label, words = known[key].label, _stems(search_words(known[key].label))
        # For `alzheimer`, that is `Alzheimer's disease`. For `insulin`, it is not `insulin resistance`.
        is_the_query = key == query_key or words <= asked or (bool(words & asked) and count > _MOST_HITS * hits)
        return is_the_query or _abbreviates(label, count, rows), -_weight(known[key], count, hits, citations), key

    return sorted(counted, key=sort_key)


def _weight(group: VariantGroup, count: int, hits: int, citations: int) -> float:
    """TF-IDF, times quality, times how much commoner it is as the hits' keyphrase than in the library's text."""
    having = min(max(group.citations, count), citations)
    lift = count / hits * citations / having
    return count * log((citations + 1) / having) * group.quality * log(1 + lift)


def _stems(words: Sequence[str]) -> set[str]:
    return set(stems([word for word in words if word != "s" and word not in STOP_WORDS]))


def _abbreviates(label: str, count: int, rows: Sequence[tuple[str, int]]) -> bool:
    short = None if " " in label or label.islower() else short_form(label)
    if not short or not short.is_marked:
        return False
    long_forms = (
        text for text, its_count in rows if its_count >= _FOR_SHORT_FORMS * count and len(text) > 2 * len(label)
    )
    return any(
        text[0].lower() == short.letters[0] and label not in text and long_form_start(short, text) == 0
        for text in long_forms
    )


def hidden_phrases(hide: Hidden, library: Path) -> list[str]:
    if hide is None:
        kept = library / _HIDDEN_FILE
        hide = Path(named) if (named := os.environ.get("MEDPHRASE_HIDE")) else kept if kept.is_file() else ()
    if isinstance(hide, os.PathLike):
        phrases, source = _phrases_in(read_text(Path(hide).expanduser(), os.fspath(hide))), f"{hide}: "
    else:
        phrases, source = [hide] if isinstance(hide, str) else list(hide), ""
    if len(phrases) > _MAX_HIDDEN:
        raise UsageError(f"{source}Up to {_MAX_HIDDEN:,} phrases can be hidden. Shorten the list.")
    if long := next((phrase for phrase in phrases if len(phrase) > _MAX_HIDDEN_LENGTH), None):
        limit = f"the limit of {_MAX_HIDDEN_LENGTH:,} characters"
        raise UsageError(f"{source}{long[:40]!r}... is longer than {limit}. Give one phrase on each line.")
    return phrases


def _phrases_in(text: str) -> list[str]:
    """The phrases of a text that has one on each line, without blank lines and comments."""
    return [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]
