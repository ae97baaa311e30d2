"""The `facets` command, and its layout."""

from collections.abc import Iterator, Sequence
from typing import Any

import click

import medphrase
from medphrase.cli import options
from medphrase.cli.output import BOLD, PLAIN, show
from medphrase.cli.text import counted, wrapped
from medphrase.results.browsing import FacetRow, Facets, PhraseRow


@click.command(epilog="Example: medphrase facets deafness --phrase 'cochlear implants'")
@options.query
@options.common
def facets(library: str | None, server: str | None, index_name: str | None, as_json: bool, **request: Any) -> None:
    """Count the keyphrases, headings, years and journals of a query's hits."""
    show(medphrase.open(library, server=server, index_name=index_name).facets(**request), _facets, as_json)


def _facets(result: Facets) -> Iterator[str]:
    yield wrapped(f"{counted(result.total, 'citation')} for {result.translation}")
    tables: dict[str, Sequence[FacetRow | PhraseRow]] = {
        "Phrases (narrow with --phrase)": result.phrases,
        "MeSH headings": result.mesh,
        "Journals": result.journals,
    }
    width = len(f"{result.total:,}") + 2
    for title, rows in tables.items():
        yield from [f"\n{BOLD}{title}{PLAIN}"] if rows else []
        yield from (wrapped(row.text, f"{row.count:>{width},}  ") for row in rows)
    if result.years:
        yield f"\n{BOLD}Years{PLAIN}"
        yield wrapped("  ".join(f"{row.text}:\0{row.count:,}" for row in result.years), "  ").replace("\0", " ")


COMMANDS = [facets]
