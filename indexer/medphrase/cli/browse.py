"""The commands for browsing by phrase: `facets`, `suggest`, `themes`, `phrase`, `phrases` and `serve`."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import click

import medphrase
from medphrase import (
    Completion,
    FacetRow,
    Facets,
    InputError,
    LibraryError,
    ListedPhrase,
    PhraseReport,
    PhraseRow,
    Themes,
    phrases_csv,
    read_text,
    theme_levels,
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
    wrapped,
    write_text,
)

_TITLES_SHOWN, _ERRORS_SHOWN = 2, 10
_HOW_TO_OPEN = (
    "To open a theme, give `search` or `export` the same query and its --theme. A hit is in one theme only, so for all "
    'the hits on a subject, add AND "its label"[topic] to the query. With --json you get ids that outlast updates.'
)
_FEATURE_NAMES = (
    "occurrences",
    "without its first word, in its citations",
    "without its last word, in its citations",
    "with a word before it",
    "with a word after it",
    "Bayesian weight of the first two words",
    "mutual information of the first two words",
    "Bayesian weight of the last two words",
    "mutual information of the last two words",
    "strings that begin with its first word",
    "strings that end with its last word",
)


@click.command(epilog="Example: medphrase facets deafness --phrase 'cochlear implants'")
@options.query
@click.option(
    "--order",
    type=click.Choice(["count", "distinctive"]),
    default="distinctive",
    show_default=True,
    help="Of the phrases.",
)
@click.option(
    "--hide",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Phrases to leave out, one a line. [MEDPHRASE_HIDE, or the library's hidden-phrases.txt]",
)
@options.common
def facets(library: str | None, server: str | None, index_name: str | None, as_json: bool, **request: Any) -> None:
    """Count the keyphrases, headings, years, journals, types and authors of a query's hits."""
    opened = medphrase.open(library, server=server, index_name=index_name)
    show(opened.facets(**request), lambda result: _facets(result, request["order"], not opened.is_enriched), as_json)


def _facets(result: Facets, order: str, is_medline: bool) -> Iterator[str]:
    if result.interpretation:
        yield wrapped(result.interpretation)
    yield wrapped(f"{counted_records(result.total, is_medline)} for {result.translation}")
    tables: dict[str, Sequence[FacetRow | PhraseRow]] = {
        f"Phrases, most {'frequent' if order == 'count' else order} first (narrow with --phrase)": result.phrases,
        "MeSH headings": result.mesh,
        "Journals": result.journals,
        "Publication types": result.publication_types,
        "Authors": result.authors,
    }
    for title, rows in tables.items():
        if rows:
            yield f"\n{BOLD}{title}{PLAIN}"
            yield from _counts(rows, result.total)
    if result.years:
        yield f"\n{BOLD}Years{PLAIN}"
        yield wrapped("  ".join(f"{row.text}:\0{row.count:,}" for row in result.years), "  ").replace("\0", " ")


@click.command(epilog="Example: medphrase suggest 'cochlear im'")
@click.argument("prefix", nargs=-1, required=True, callback=lambda _context, _option, words: " ".join(words))
@options.limit
@options.common
def suggest(library: str | None, server: str | None, index_name: str | None, as_json: bool, **request: Any) -> None:
    """Complete the end of a text with a phrase, an author or a journal, and count what each would find."""
    show(medphrase.open(library, server=server, index_name=index_name).suggest(**request), _completions, as_json)


def _completions(rows: Sequence[Completion]) -> Iterator[str]:
    return _counts(rows, max(row.count for row in rows)) if rows else iter(["No phrase matches."])


def _counts(rows: Sequence[FacetRow | PhraseRow | Completion], largest: int) -> Iterator[str]:
    width = len(f"{largest:,}") + 2
    return (wrapped(row.text, f"{row.count:>{width},}  ") for row in rows)


@click.command(epilog="Example: medphrase themes deafness")
@options.scope
@click.option(
    "--count",
    type=click.IntRange(1),
    help="Part the hits into this many themes, even if some fit their label less well.",
)
@click.option(
    "--documents",
    type=click.Path(path_type=Path),
    metavar="FILE",
    multiple=True,
    help="Group the documents of a file that `extract` reads, with no library. No label restates QUERY. Repeatable.",
)
@click.option("--title", metavar="FIELD", help="The field of JSON --documents that holds a title.")
@click.option("--text", metavar="FIELD", multiple=True, help="A field that holds their text. Repeatable.")
@options.common
def themes(
    library: str | None,
    server: str | None,
    index_name: str | None,
    as_json: bool,
    documents: tuple[Path, ...],
    title: str | None,
    text: tuple[str, ...],
    **request: Any,
) -> None:
    """Group a query's hits, or the documents of a file, by subject. With --theme, split one theme again."""
    if not documents:
        if title or text:
            raise click.UsageError("--title and --text name fields of --documents. Give those too.")
        opened = medphrase.open(library, server=server, index_name=index_name)
        return show(opened.themes(**request), lambda found: _themes(found, not opened.is_enriched), as_json)
    query, count, errors = request.pop("query"), request.pop("count"), list[InputError]()
    if any(value for name, value in request.items() if name not in ("auto", "dialect")):
        raise click.UsageError("--documents can't be narrowed. Put only those that you want grouped in the file.")
    try:
        result = medphrase.themes(documents, query, count=count, title=title, text=text, on_error=errors.append)
    finally:
        for error in errors[:_ERRORS_SHOWN]:
            print_error(str(error))
        if unshown := len(errors[_ERRORS_SHOWN:]):
            print_error(f"{unshown:,} more were not read. To name the fields of JSON, give --title and --text.")
    if result.total or not errors:
        show(result, _themes, as_json)
    sys.exit(min(len(errors), 1))


def _themes(result: Themes, is_medline: bool = False) -> Iterator[str]:
    if result.interpretation:
        yield wrapped(result.interpretation)
    is_indexed = bool(result.other)  # or else its themes can't be opened
    total = counted_records(result.total, is_medline)
    yield wrapped(f"{total} for {result.translation}" if result.translation else total)
    if result.shared:
        yield wrapped(f"Most are on: {'; '.join(result.shared)}")
    width = len(f"{result.analysed:,}") + 2
    indent = " " * (width + 2)

    def heading(label: str, size: int, support: float = 1) -> str:
        notes = []
        if result.analysed < result.total:
            notes.append(f"size in the sample; about {round(size * result.total / result.analysed):,} in all")
        if support < 1:
            notes.append(f"{int(100 * support)}% bear out the label")
        return "\n" + wrapped(joined(f"{BOLD}{label}{PLAIN}", *notes), f"{size:>{width},}  ")

    for theme in result.themes:
        yield heading(theme.label, theme.size, theme.support)
        if theme.phrases:
            yield wrapped("; ".join(theme.phrases), indent)
        for title in theme.titles[:_TITLES_SHOWN]:
            id = f"PMID {title.pmid}" if is_medline else title.pmid
            yield wrapped(f"{marked(title.text, title.spans)} ({id})", indent + "> ", indent + "  ")
        years = "-".join(dict.fromkeys(row.text for row in theme.years[-1:] + theme.years[:1]))
        if is_indexed:
            yield indent + joined(years, f"--theme {theme_levels(theme.id)[-1].short_id}")
    if result.unassigned:
        yield heading("Other", len(result.unassigned))
        yield indent + joined("these fit no label", is_indexed and f"--theme {theme_levels(result.other)[-1].short_id}")
    if result.themes and is_indexed:
        yield "\n" + wrapped(_HOW_TO_OPEN)


@click.command(epilog="Example: medphrase phrase 'central nervous system' 'central nervous'")
@click.argument("texts", nargs=-1, required=True)
@options.common
def phrase(texts: tuple[str, ...], as_json: bool, **place: Any) -> None:
    """Show strings' quality, counts, variants and features. `-` reads them from standard input, one a line."""
    given = [line for text in texts for line in (_input_lines() if text == "-" else [_as_text(text)])]
    opened = medphrase.open(**place)
    show(opened.phrase(given), lambda found: _phrase_reports(found, not opened.is_enriched), as_json)


def _input_lines() -> list[str]:
    return [line.strip() for line in read_text(sys.stdin.buffer, "standard input").split("\n") if line.strip()]


def _as_text(argument: str) -> str:
    return argument.encode(errors="replace").decode()


def _phrase_reports(reports: Sequence[PhraseReport], is_medline: bool) -> Iterator[str]:
    for report in reports:
        yield BOLD + report.text + PLAIN
        if report.quality is not None:
            yield f"  Quality {report.quality:.2f}"
        if report.occurrences is not None and report.citations is not None:
            yield f"  {counted(report.occurrences, 'occurrence')} in {counted_records(report.citations, is_medline)}"
        yield from (wrapped(warning, "  ") for warning in report.warnings)
        if report.variants:
            yield wrapped(report.label, "  Label: ", "    ")
            variants = (f"{each.text} ({each.quality:.2f})" for each in report.variants)
            yield wrapped("; ".join(variants), "  Variants: ", "    ")
        for (name, value), meaning in zip(report.features.items(), _FEATURE_NAMES, strict=True):
            if value is not None and report.occurrences:
                yield f"  {name:<4}{value:>11,{'.2f' if isinstance(value, float) else 'd'}}  {meaning}"
        yield ""


@click.command(epilog="Example: medphrase phrases --min-quality 0.9 --all --format csv > phrases.csv")
@click.option("--min-quality", type=click.FloatRange(0, 1), default=0.0, help="Leave out phrases that score less.")
@options.limit
@click.option("--all", "everything", is_flag=True, help="No limit.")
@click.option("--format", "layout", type=click.Choice(["table", "csv"]), default="table", show_default=True)
@options.common
def phrases(min_quality: float, limit: int, everything: bool, layout: str, as_json: bool, **place: Any) -> None:
    """List the library's phrases, best first."""
    if as_json and layout == "csv":
        raise click.UsageError("Give --json or --format csv, not both.")
    listed = medphrase.open(**place).phrases(min_quality=min_quality, limit=None if everything else limit)
    if layout == "csv":
        write_text(phrases_csv(listed), sys.stdout.buffer, is_csv=True)
    else:
        show_each(listed, _phrase_list, as_json)


def _phrase_list(listed: Iterable[ListedPhrase]) -> Iterator[str]:
    yield f"{BOLD}Quality  Citations  Phrase{PLAIN}"
    yield from (f"{each.quality:>7.4f}{each.citations:>11,}  {each.text}" for each in listed)


@click.command(epilog="Example: medphrase serve --port 8080")
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Beyond this machine, it needs MEDPHRASE_TOKEN or --public.",
)
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free one.")
@click.option("--allow-host", metavar="NAME", multiple=True, help="Answer to this name too; `*` for any. Repeatable.")
@click.option("--public", is_flag=True, help="Let anyone who can reach --host read the library, without a token.")
@click.option("--cors", metavar="ORIGIN", multiple=True, help="Let this site's scripts call the API. Repeatable.")
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.IntRange(1, 3600),
    default=30,
    show_default=True,
    help="The time limit of a search. Slower kinds of request get two or four times as long.",
)
@click.option("--access-log", is_flag=True, help="Log each request to standard error, without its query.")
@click.option("--log-format", type=click.Choice(["text", "json"]), help="Of the log. It implies --access-log. [text]")
@options.common
def serve(
    host: str,
    port: int,
    allow_host: tuple[str, ...],
    public: bool,
    cors: tuple[str, ...],
    timeout: int,
    access_log: bool,
    log_format: Literal["text", "json"] | None,
    as_json: bool,
    library: str | None,
    **place: str,
) -> None:
    """Serve the web pages and the HTTP API, read-only. If MEDPHRASE_TOKEN is set, readers must give it."""
    from medphrase.web import server
    from medphrase.web.access import TOKEN_VARIABLE, Access
    from medphrase.web.service import Service

    access = Access(host, allow_host, os.environ.get(TOKEN_VARIABLE, "").strip(), public, cors)
    try:
        opened = medphrase.open(library, **place)
    except LibraryError:
        if library or os.environ.get("MEDPHRASE_LIBRARY") or Path("medphrase-library").exists():
            raise
        opened = None
    warnings = [] if opened else ["There is no library here, so only `extract` and `themes` of documents are served."]

    def announce(address: str) -> None:
        line = f"Serving {address}{' to readers with the token' if access.token else ''} (Ctrl-C stops it)"
        show({"address": address, "warnings": warnings}, lambda _: [line, *warnings], as_json)

    server.serve(Service(opened, access, timeout), port, announce, log_format or "text", access_log or bool(log_format))
