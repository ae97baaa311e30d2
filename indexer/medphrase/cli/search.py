"""The commands that find citations: `get`, `search`, `similar`, `export`, `expand` and `translate`."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, get_args

import click

import medphrase
from medphrase import (
    Expansion,
    ExportFormat,
    IndexedCitation,
    Ranking,
    SearchResult,
    SeededLine,
    UsageError,
    parse_queries,
)
from medphrase.cli import options
from medphrase.cli.output import (
    BOLD,
    PLAIN,
    counted,
    counted_records,
    joined,
    marked,
    print_error,
    show,
    show_each,
    warn,
    wrapped,
    write_text,
)

_MAX_TRANSLATION = 400  # characters, of a strategy
_FORMATS = get_args(ExportFormat)
_FORMAT_BY_ENDING = dict(zip(_FORMATS, _FORMATS, strict=True)) | {"ndjson": "jsonl", "pq": "parquet"}
_OTHER_ENDINGS = re.compile(
    "json|tsv|xls[xm]?|ods|xml|html?|ya?ml|bib(tex)?|enw|docx?|rtf|pdf|arrow|feather|avro|orc|h5|pkl|rds|sav|dta"
    "|db|duckdb|sql(ite3?)?|gz|zip|bz2|xz|zst"
)

_KINDS = [
    "seed",
    "heading",
    "truncation",
    "variant",
    "synonym",
    "abbreviation",
    "narrower",
    "related",
    "member",
    "none",
]


@click.command(epilog="Example: medphrase get 33417889 33417890")
@click.argument("pmids", nargs=-1, required=True)
@options.common
def get(pmids: tuple[str, ...], as_json: bool, **place: Any) -> None:
    """Show citations by PMID."""
    citations = medphrase.open(**place).get(pmids)
    show(citations, _citations, as_json)
    found = {citation.pmid for citation in citations}
    if missing := [pmid for pmid in pmids if pmid.strip().lstrip("0") not in found]:
        print_error(f"Not in the library: {', '.join(missing)}.")
        sys.exit(1)


def _title(title: str, retracted: bool) -> str:
    return f"[RETRACTED] {title}" if retracted else title


def _citations(found: Sequence[IndexedCitation]) -> Iterator[str]:
    for citation in found:
        yield BOLD + wrapped(_title(citation.title, citation.retracted)) + PLAIN
        if citation.authors:
            yield wrapped(", ".join(citation.authors))
        source = citation.journal_abbreviation or citation.journal or citation.book_title
        yield wrapped(joined(source, citation.date, f"PMID {citation.pmid}", citation.doi and f"doi:{citation.doi}"))
        yield ""
        yield from (wrapped(section) + "\n" for section in citation.abstract.split("\n") if section)
        lists = {
            "Keyphrases": [f"{each.text} ({each.score:.2f})" for each in citation.keyphrases],
            "MeSH": [f"{heading.name}*" if heading.major else heading.name for heading in citation.mesh],
            "Keywords": list(citation.keywords),
        }
        yield from (wrapped("; ".join(items), f"{name}: ", "  ") for name, items in lists.items() if items)
        yield ""


@click.command(epilog="""Example: medphrase search '"hearing loss" AND (child OR infant) NOT mice'""")
@options.query
@click.option("--offset", type=click.IntRange(0), default=0, help="Skip this many hits.")
@click.option("--sort", type=click.Choice(["relevance", "date"]), default="relevance", show_default=True)
@click.option("--expand", is_flag=True, help="Rank also by the words of the best hits.")
@click.option("--any", is_flag=True, help="Take QUERY as plain prose, and rank by any of its words.")
@click.option("--queries", type=options.TextFile(), help="Run each `id<TAB>text` line, and print a TREC run.")
@click.option("--seeds", metavar="FILE", help="Citations that it should find. Says which line loses each missed one.")
@click.option(
    "--report",
    type=click.Path(dir_okay=False, allow_dash=True),
    help="Write the search to this text file, as a review reports it (PRISMA-S).",
)
@options.common
def search(
    library: str | None, server: str | None, index_name: str | None, as_json: bool, queries: str | None, **request: Any
) -> None:
    """Find citations, in PubMed's syntax (words, "phrases", [tags], AND, OR and NOT) or Ovid's. `*` is everything."""
    opened = medphrase.open(library, server=server, index_name=index_name)
    seeds, report = request.pop("seeds"), request.pop("report")
    if queries is None:
        result = opened.search(seeds=seeds, report=report is not None, **request)
        if report == "-":
            return show(result, lambda found: found.report.splitlines(), as_json)
        if report is not None:
            _write_report(result.report, report)
        return show(result, lambda found: _hits(found, request["offset"], opened.is_enriched), as_json)
    if request.pop("query") or request.pop("offset") or request.pop("sort") != "relevance" or seeds or report:
        raise UsageError("--queries ranks from the first hit. Leave out QUERY, --offset, --sort, --seeds and --report.")
    show_each(opened.rankings(parse_queries(queries), **request), _trec_run, as_json)


def _write_report(text: str, path: str) -> None:
    if _OTHER_ENDINGS.fullmatch(ending := Path(path).suffix.lower().removeprefix(".")):
        warn(f"medphrase does not write .{ending} files, so this one will hold plain text.")
    Path(path).write_text(text, "utf-8")
    click.echo(f"Wrote the report to {click.format_filename(path)}.", err=True)


def _trec_run(rankings: Iterable[Ranking]) -> Iterator[str]:
    for ranking in rankings:
        for warning in ranking.warnings:
            warn(f"In query {ranking.id}: {warning}")
        ranked = enumerate(ranking.hits, 1)
        if ranking.hits:
            yield "\n".join(f"{ranking.id} Q0 {pmid} {rank} {score} medphrase" for rank, (pmid, score) in ranked)


def _hits(result: SearchResult, offset: int, is_enriched: bool = False) -> Iterator[str]:
    if result.lines and result.seeds:
        yield f"{'Line':>4} {'Citations':>10} {'Seeds':>5}  Search"
    for line in result.lines:
        seeds = f" {len(line.seeds_found):>5,}" if isinstance(line, SeededLine) else ""
        yield wrapped(line.query, f"{f'#{line.line}':>4} {line.total:>10,}{seeds}  ")
    if result.interpretation:
        yield wrapped(result.interpretation)
    if result.did_you_mean:
        yield wrapped(f"Did you mean: {result.did_you_mean}")
    searched = f"line {result.lines[-1].line}: " if result.lines else ""
    if result.lines:
        yield ""
    total = counted_records(result.total, not is_enriched)
    is_long = result.lines and len(result.translation) > _MAX_TRANSLATION  # it would push the lines off the screen
    translation = f"{result.translation[:_MAX_TRANSLATION]}… (--json has it all)" if is_long else result.translation
    yield wrapped(f"{total} for {searched}{translation}")
    yield from _seeds(result)
    for rank, hit in enumerate(result.hits, offset + 1):
        texts = {each.field: marked(each.text, each.spans) for each in hit.highlights}
        number = f"{rank:>3}. "
        indent = " " * len(number)
        authors = ", ".join(hit.authors[:2]) + (" et al." if len(hit.authors) > 2 else "")
        yield ""
        yield wrapped(_title(texts.get("title") or hit.title or "(no title)", hit.retracted), number)
        yield wrapped(joined(authors, hit.journal, hit.year, hit.pmid if is_enriched else f"PMID {hit.pmid}"), indent)
        if "abstract" in texts:
            yield wrapped(texts["abstract"], indent + "> ", indent + "> ")
        if hit.theme_evidence:
            yield wrapped("; ".join(hit.theme_evidence), indent + "In the theme for: ", indent + "  ")
        if hit.keyphrases:
            yield wrapped("; ".join(each.text for each in hit.keyphrases[:5]), indent + "Keyphrases: ", indent + "  ")


def _seeds(result: SearchResult) -> Iterator[str]:
    if not (seeds := result.seeds):
        return
    held = counted(len(seeds.found) + len(seeds.missed), "seed")
    yield f"\n{BOLD}It finds {len(seeds.found):,} of the {held} in the library.{PLAIN}"
    for each in result.lost_seeds:
        yield wrapped(each.title or "(no title)", f"  Missed: {each.pmid}  ", "    ")
        yield from (wrapped(reason, "    - ") for reason in each.reasons)
    if seeds.not_in_library:
        yield wrapped(" ".join(seeds.not_in_library), "  Not in the library: ", "    ")


@click.command(epilog="Example: medphrase similar 31452104")
@click.argument("pmid")
@options.limit
@click.option("--offset", type=click.IntRange(0), default=0, help="Skip this many hits.")
@options.common
def similar(library: str | None, server: str | None, index_name: str | None, as_json: bool, **request: Any) -> None:
    """Find the citations most like one in the library."""
    result = medphrase.open(library, server=server, index_name=index_name).similar(**request)
    show(result, lambda found: _hits(found, request["offset"]), as_json)


@click.command(epilog="Example: medphrase export deafness --format ris --output deafness.ris")
@options.scope
@click.option("--format", type=click.Choice(_FORMATS), help="What to write. [what --output ends in, or else jsonl]")
@click.option("--fields", metavar="A,B", help="For csv, jsonl and parquet: which fields, named as in `get --json`.")
@click.option(
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True),
    default="-",
    help="Write here. [standard output]",
)
@options.common
def export(
    library: str | None, server: str | None, index_name: str | None, as_json: bool, output: str, **request: Any
) -> None:
    """Write every hit of a query, newest first."""
    ending = Path(output).suffix.lower().removeprefix(".")
    named = _FORMAT_BY_ENDING.get(ending)
    request["format"] = format = request["format"] or (named if named and not as_json else "jsonl")
    if as_json and format != "jsonl":
        raise UsageError("--json means --format jsonl here. Give only one of the two.")
    result = medphrase.open(library, server=server, index_name=index_name).export(**request)
    if result.interpretation:
        click.echo(result.interpretation, err=True)
    for warning in result.warnings:
        warn(warning)
    if named not in (None, format):
        warn(f"{click.format_filename(output)} is named as {named}, but will hold {format}.")
    elif _OTHER_ENDINGS.fullmatch(ending):
        formats = ", ".join(_FORMATS)
        warn(f"medphrase does not write .{ending} files, so this one will hold {format}. The formats are {formats}.")
    with click.open_file(output, "wb") as stream:
        if format != "parquet":
            write_text(result, stream, is_csv=format == "csv")
        elif stream.isatty():
            raise UsageError("Parquet is binary, and a terminal can't show it. Give --output FILE.")
        else:
            stream.writelines(result)
    if output != "-":
        click.echo(f"Wrote {counted(result.total, 'citation')} to {click.format_filename(output)}.", err=True)


@click.command(epilog="Example: medphrase expand 'heart attack AND aspirin' --seeds included.txt")
@options.scope
@click.option("--seeds", metavar="FILE", help="Citations that it should find: PMIDs, DOIs, or an export such as RIS.")
@click.option("--accept", metavar="TEXT", multiple=True, help="Use this suggestion. Repeatable.")
@click.option(
    "--accept-kind",
    "accept_kinds",
    type=click.Choice(_KINDS),
    multiple=True,
    help="Use all of a kind. Repeatable. [without either option, variant and synonym]",
)
@click.option("--sensitive", is_flag=True, help="Use all that a reviewer who must miss nothing would.")
@click.option("--titles", is_flag=True, help="Show a few titles that each term adds.")
@options.common
def expand(
    library: str | None, server: str | None, index_name: str | None, as_json: bool, titles: bool, **request: Any
) -> None:
    """Suggest terms for each concept of a query, and write the wider query for PubMed."""
    result = medphrase.open(library, server=server, index_name=index_name).expand(**request)
    show(result, lambda result: _expansion(result, titles), as_json)


def _expansion(result: Expansion, with_titles: bool) -> Iterator[str]:
    yield f"{counted(result.total, 'citation')} now, and {result.expanded_total:,} with the terms marked *"
    width = max((len(f"{row.adds:+,}") for row in result.suggestions), default=0)
    for concept, rows in groupby(result.suggestions, lambda row: row.concept):
        yield f"\n{BOLD}{wrapped(concept)}{PLAIN}"
        for row in rows:
            finds = f" (for {', '.join(row.finds)})" if row.finds else ""
            words = f" ({', '.join(row.words[:8])}{', …' if row.words[8:] else ''})" if row.words else ""
            start = f"{'*' if row.accepted else ' '} {row.adds:>+{width},}  {row.kind:<12}  "
            yield wrapped(row.text + words + finds, start)
            if with_titles or row.kind in ("seed", "related"):  # these need judging most
                examples = row.examples if with_titles else row.examples[:1]
                yield from (wrapped(each.title, f"{'':{len(start)}}  {each.pmid}  ") for each in examples)
    seeds = {
        "found": result.seeds.found,
        "missed": result.seeds.missed,
        "not in the library": result.seeds.not_in_library,
    }
    if any(seeds.values()):
        yield f"\n{BOLD}Seeds{PLAIN}, before the query is expanded"
        yield from (wrapped(" ".join(pmids), f"  {len(pmids)} {name}: ") for name, pmids in seeds.items() if pmids)
    if not all(row.accepted for row in result.suggestions):
        yield "\nChoose terms with --sensitive, --accept TEXT or --accept-kind KIND. --titles shows what each adds."
    yield f"\n{BOLD}Expanded {'strategy' if result.strategy else 'query'}{PLAIN}"
    yield result.strategy or result.query  # not wrapped, so that it can be copied


@click.command(epilog="Example: medphrase translate --strategy search.txt --to pubmed")
@click.argument("query", nargs=-1, callback=lambda _context, _option, words: " ".join(words))
@click.option("--strategy", type=options.TextFile(), help="Numbered lines, in place of QUERY.")
@click.option("--to", type=click.Choice(["pubmed", "ovid"]), help="The syntax to write. [the other one]")
@options.dialect
@options.common
def translate(library: str | None, server: str | None, index_name: str | None, as_json: bool, **request: Any) -> None:
    """Write a search in PubMed's syntax or Ovid's, with a warning for each loss. A library adds MeSH's headings."""
    try:
        result = medphrase.open(library, server=server, index_name=index_name).translate(**request)
    except medphrase.LibraryError:
        if library:
            raise
        result = medphrase.translate(**request)
    show(result, lambda found: [found.translation], as_json)
