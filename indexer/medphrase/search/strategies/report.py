"""A search as a review reports it, by the items of PRISMA-S (Rethlefsen and others, 2021)."""

import json
import re
from collections.abc import Iterator, Sequence
from datetime import date
from importlib.metadata import version
from textwrap import shorten

from medphrase.engines.base import Publication
from medphrase.query.ast import Term, terms
from medphrase.query.plan import Plan, Planner
from medphrase.query.pubmed import tags
from medphrase.query.pubmed.filters import is_filter
from medphrase.query.request import Request
from medphrase.query.strategy import StrategyLine, Subquery
from medphrase.results.search import Line, SearchResult
from medphrase_scoring.text.folding import plain_name

_ALL_OF_MEDLINE = 30_000_000  # citations. NLM's baseline passed this in 2020
_MESH_YEAR = re.compile(r"(?i)(?:mesh|desc|supp|mtrees|\b[cd])[ _-]?((?:19|20)[0-9]{2})")
_LIMIT_TAGS = ("la", "pt", "sb", "pl", *tags.DATE_TAGS)
_CHECK_TAGS = (  # as `plain_name` writes them
    *("humans", "human", "animals", "animal", "male", "female", "infant", "infant newborn", "child preschool", "child"),
    *("adolescent", "young adult", "adult", "middle aged", "aged", "aged 80 over"),
)
_MAX_FILES = 3
_SHOWN = 200  # characters of a limit


def prisma_report(planner: Planner, request: Request, plan: Plan, result: SearchResult) -> str:
    """Plain text, with a paragraph on each row and tabs between the table's cells, as word processors want it."""
    publication, lines = planner.publication, planner.lines_of(plan)
    system, today = "Ovid" if plan.dialect.name == "ovid" else "PubMed", _day(date.today())
    program = f"medphrase {version('medphrase')}"
    data_date = _day(date.fromisoformat(publication.data_date)) if publication.data_date else "not recorded"
    share = "a local copy" if publication.citations >= _ALL_OF_MEDLINE else "a partial local copy"
    currency = f"data as of {data_date}" if publication.data_date else "date of the data unknown"
    facts = {
        "Database": f"MEDLINE/PubMed records of the U.S. National Library of Medicine (NLM), {share}",
        "Platform": f"{program}, with {system}'s syntax. The search was not run on PubMed or Ovid, whose counts differ",
        "Records in the copy": f"{publication.citations:,}, from {_files(publication)}",
        "Data date (latest revision of a record)": data_date,
        "MeSH": _mesh(publication.scoring.vocabularies),
        "Date of the search": today,
        "Records retrieved": f"{result.total:,}",
    }
    rows = result.lines or [
        Line(1, result.translation if request.auto or request.is_prose else request.query, result.total)
    ]
    sections = {
        "Methods": [
            f"On {today} we searched {share} of MEDLINE/PubMed ({publication.citations:,} records; {currency}) with "
            f"{program}, using {system}'s syntax. The search retrieved {_records(result.total)}."
        ],
        "Source": [f"{name}: {value}." for name, value in facts.items()],
        "Search strategy": [
            "Line\tSearch\tRecords",
            *(f"{row.line}\t{' '.join(row.query.split())}\t{row.total:,}" for row in rows),
        ],
        "Limits and restrictions": [*_limits(plan, lines), *_narrowings(request, plan)]
        or ["The program found no limit by date, language, publication type, species, sex or age, and no NOT."],
        "Validation": list(_validation(result)),
        "Notes on how the search was read": [*plan.warnings, *dict.fromkeys(_renamed_headings(planner, plan))],
    }
    return "\n\n".join("\n".join([title, *texts]) for title, texts in sections.items() if texts) + "\n"


def _renamed_headings(planner: Planner, plan: Plan) -> Iterator[str]:
    compiler = planner.compiler()
    for term in terms(plan.narrowed):
        if term.kind in ("mh", "majr"):
            written, *searched = (each.text.partition("/")[0] for each in (term, *terms(compiler.mapped(term))))
            if plain_name(written) not in map(plain_name, searched):
                yield f"`{written}` was searched under its name in MeSH, `{searched[0]}`."


def _day(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def _records(count: int) -> str:
    return "1 record" if count == 1 else f"{count:,} records"


def _files(publication: Publication) -> str:
    names = [each.name for each in publication.files]
    if 0 < len(names) <= _MAX_FILES:
        return ", ".join(names)
    numbered = sorted(name for name in names if re.match("(?:pubmed|medline)[0-9]{2}n[0-9]{4}", name))
    is_a_series = names and len(numbered) == len(names)
    return f"{len(names):,} files" + (f" ({numbered[0]} to {numbered[-1]})" if is_a_series else "")


def _mesh(vocabularies: Sequence[str]) -> str:
    """A library records only its vocabularies' file names, in which NLM gives the year."""
    if not vocabularies:
        return "no MeSH file was loaded, so headings were searched without their narrower headings and entry terms"
    years = sorted({found[1] for name in vocabularies if (found := _MESH_YEAR.search(name))})
    return f"{' and '.join(years) or 'year not recorded'} (from {', '.join(vocabularies)})"


def _limits(plan: Plan, lines: Sequence[StrategyLine]) -> list[str]:
    """The limits and exclusions that the last line has, even through others. Those within another are not named."""
    wanted = {lines[-1].number}

    def found_in(subquery: Subquery) -> Iterator[str]:
        if subquery.line is not None:
            wanted.add(subquery.line)
        for place, each in enumerate(subquery.operands):
            if subquery.operator == "NOT" and place:
                yield f"excludes {named(each)}"
            elif subquery.operator == "AND" and all(map(_is_limit, terms(each.whole))):
                yield f"is limited to {named(each)}"
            else:
                yield from found_in(each)

    def named(operand: Subquery) -> str:
        text = shorten(plan.dialect.write(operand.whole), _SHOWN, placeholder=" …")
        return text if operand.line is None else f"line {operand.line} ({text})"

    rows = []
    for line in reversed(lines):
        found = list(found_in(line.root)) if line.number in wanted else []
        if line.is_limit and line.number in wanted:
            rows.append(f"Line {line.number} is a limit: {line.query}")
        elif found:
            rows.append(f"Line {line.number or 1} {', and '.join(found)}")
    return rows[::-1]


def _is_limit(term: Term) -> bool:
    is_check_tag = term.kind in ("mh", "majr") and plain_name(term.text) in _CHECK_TAGS
    return is_check_tag or term.kind in _LIMIT_TAGS or is_filter(term)


def _narrowings(request: Request, plan: Plan) -> Iterator[str]:
    """What narrows the result beside the lines."""
    narrowings = {
        "limited to records with these keyphrases": request.phrases,
        "limited by these filters": request.filters,
        "limited to this theme": plan.theme_labels[-1:],
        "limited by this query in the server's language": [] if request.dsl is None else [json.dumps(request.dsl)],
        "cleared of records with these keyphrases": request.without_phrases,
        "cleared of records that match these filters": request.without_filters,
    }
    for name, values in narrowings.items():
        if values:
            yield f"The result was {name}: {'; '.join(values)}."


def _validation(result: SearchResult) -> Iterator[str]:
    if not (seeds := result.seeds):
        return
    held = len(seeds.found) + len(seeds.missed)
    yield f"The search retrieved {len(seeds.found):,} of the {held:,} known relevant records that the copy holds."
    if seeds.missed:
        yield f"Not retrieved (PMIDs): {', '.join(seeds.missed)}."
    if seeds.not_in_library:
        yield f"Not in the copy: {', '.join(seeds.not_in_library)}."
