"""Options that several commands share."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import click

Command = Callable[..., Any]
KEYPHRASE_METHOD = click.Choice(["default", "sarkar", "kea"])


def _together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: reduce(lambda decorated, option: option(decorated), reversed(options), command)


common = _together(
    click.option("--library", metavar="DIR", help="The library's folder. [MEDPHRASE_LIBRARY, or medphrase-library]"),
    click.option(
        "--server",
        metavar="URL",
        help="Elasticsearch or OpenSearch; `none` for the embedded engine. [MEDPHRASE_SERVER, or as remembered]",
    ),
    click.option("--index-name", metavar="NAME", help="The alias on the server. [as remembered, or medphrase]"),
    click.option("--json", "as_json", is_flag=True, help="Print JSON."),
)
limit = click.option("--limit", type=click.IntRange(0), default=20, show_default=True, help="How many rows.")
scope = _together(
    click.argument("query", nargs=-1, required=True, callback=lambda _context, _option, words: " ".join(words)),
    click.option("--phrase", "phrases", metavar="TEXT", multiple=True, help="Require a keyphrase. Repeatable."),
    click.option("--without-phrase", "without_phrases", metavar="TEXT", multiple=True, help="Exclude one. Repeatable."),
)
query = _together(scope, limit)
workers = click.option("--workers", type=click.IntRange(1), help="How many processes. [one for each core]")
