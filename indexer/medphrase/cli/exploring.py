"""The `themes` command, and its layout."""

from collections.abc import Iterator
from typing import Any

import click

import medphrase
from medphrase.cli import options
from medphrase.cli.output import BOLD, PLAIN, show
from medphrase.cli.text import counted, joined, wrapped
from medphrase.results.exploring import Themes

_PMIDS_SHOWN = 3


@click.command(epilog="Example: medphrase themes deafness")
@options.scope
@click.option("--count", type=click.IntRange(1), help="How many themes. [chosen from the hits]")
@options.common
def themes(library: str | None, server: str | None, index_name: str | None, as_json: bool, **request: Any) -> None:
    """Group a query's hits by subject. With --theme, split one theme again."""
    show(medphrase.open(library, server=server, index_name=index_name).themes(**request), _themes, as_json)


def _themes(result: Themes) -> Iterator[str]:
    yield wrapped(f"{counted(result.total, 'citation')} for {result.translation}")
    indent = " " * (width := len(f"{result.analysed:,}") + 2) + "  "
    for theme in result.themes:
        years = "-".join(dict.fromkeys(row.text for row in theme.years[-1:] + theme.years[:1]))
        yield f"\n{theme.size:>{width},}  {BOLD}{theme.label}{PLAIN}"
        yield from [wrapped("; ".join(theme.phrases), indent)] if theme.phrases else []
        yield indent + joined(years, f"PMID {', '.join(theme.pmids[:_PMIDS_SHOWN])}", f"--theme {theme.id}")
    if result.unassigned:
        yield f"\n{len(result.unassigned):>{width},}  in no theme"


COMMANDS = [themes]
