"""The `search` command, and its layout."""

from collections.abc import Iterator
from typing import Any

import click

import medphrase
from medphrase.cli import options
from medphrase.cli.output import BOLD, PLAIN, show
from medphrase.cli.text import counted, joined, wrapped
from medphrase.results.searching import Highlight, SearchResult


@click.command(epilog="""Example: medphrase search '"hearing loss" AND (child OR infant) NOT mice'""")
@options.query
@click.option("--offset", type=click.IntRange(0), default=0, help="Skip this many hits.")
@click.option("--sort", type=click.Choice(["relevance", "date"]), default="relevance", show_default=True)
@click.option("--expand", is_flag=True, help="Rank also by the words of the best hits.")
@click.option("--any", is_flag=True, help="Take QUERY as plain prose, and rank by any of its words.")
@options.common
def search(library: str | None, server: str | None, index_name: str | None, as_json: bool, **request: Any) -> None:
    """Find citations by words, "phrases", AND, OR and NOT. `*` is everything."""
    result = medphrase.open(library, server=server, index_name=index_name).search(**request)
    show(result, lambda found: hits(found, request["offset"]), as_json)


def hits(result: SearchResult, offset: int) -> Iterator[str]:
    yield wrapped(f"{counted(result.total, 'citation')} for {result.translation}")
    for rank, hit in enumerate(result.hits, offset + 1):
        marked = {highlight.field: _marked(highlight) for highlight in hit.highlights}
        number = f"{rank:>3}. "
        indent = " " * len(number)
        authors = ", ".join(hit.authors[:2]) + " et al." * (len(hit.authors) > 2)
        yield ""
        yield wrapped("[RETRACTED] " * hit.retracted + (marked.get("title") or hit.title or "(no title)"), number)
        yield wrapped(joined(authors, hit.journal, hit.year, f"PMID {hit.pmid}"), indent)
        if "abstract" in marked:
            yield wrapped(marked["abstract"], indent + "> ", indent + "> ")
        if hit.keyphrases:
            yield wrapped("; ".join(each.text for each in hit.keyphrases[:5]), indent + "Keyphrases: ", indent + "  ")


def _marked(highlight: Highlight) -> str:
    text = highlight.text
    for start, end in reversed(highlight.spans):
        text = f"{text[:start]}{BOLD}{text[start:end]}{PLAIN}{text[end:]}"
    return text


COMMANDS = [search]
