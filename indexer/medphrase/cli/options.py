"""Options that several commands share."""

from collections.abc import Callable
from functools import reduce
from typing import Any, BinaryIO, cast

import click
import msgspec

from medphrase import InputError, read_text

Callback = Callable[..., Any]
KEYPHRASE_METHOD = click.Choice(["default", "sarkar", "kea"])


class TextFile(click.File):
    """A file's text, in whichever encoding an editor or a word processor saved it."""

    name = "file"

    def __init__(self) -> None:
        super().__init__("rb")

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        file = cast(BinaryIO, super().convert(value, param, ctx))
        try:
            return read_text(file, "standard input" if value == "-" else str(value))
        except InputError as error:
            self.fail(str(error), param, ctx)


class JsonObject(TextFile):
    """A JSON object, given as text or, as with curl, as `@FILE`."""

    name = "json"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        text = super().convert(value[1:], param, ctx) if value.startswith("@") else value
        try:
            return msgspec.json.decode(text.encode(errors="replace"), type=dict[str, Any])
        except (msgspec.DecodeError, RecursionError) as error:
            self.fail(f"{error}. Give a JSON object in single quotes, or @FILE.", param, ctx)


def _together(*options: Callable[[Callback], Callback]) -> Callable[[Callback], Callback]:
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
dialect = click.option(
    "--dialect",
    type=click.Choice(["auto", "pubmed", "ovid"]),
    default="auto",
    help="The syntax of QUERY or the strategy. [auto: told from the text]",
)
scope = _together(
    click.argument("query", nargs=-1, callback=lambda _context, _option, words: " ".join(words)),
    click.option("--auto", is_flag=True, help="Read QUERY as a search box would: a title, a reference, a question..."),
    click.option("--phrase", "phrases", metavar="TEXT", multiple=True, help="Require a keyphrase. Repeatable."),
    click.option("--without-phrase", "without_phrases", metavar="TEXT", multiple=True, help="Exclude one. Repeatable."),
    click.option(
        "--filter",
        "filters",
        metavar="FACET:ROW",
        multiple=True,
        help="Require a row of another facet: mesh:Humans, years:2000-2010. Repeatable.",
    ),
    click.option(
        "--without-filter", "without_filters", metavar="FACET:ROW", multiple=True, help="Exclude one. Repeatable."
    ),
    click.option("--theme", metavar="ID", help="Keep to one of the query's themes."),
    click.option("--strategy", type=TextFile(), help="Numbered lines, in place of QUERY."),
    dialect,
    click.option("--dsl", type=JsonObject(), help="A query in the server's own language, or @FILE. It needs no QUERY."),
)
query = _together(scope, limit)
workers = click.option("--workers", type=click.IntRange(1), help="How many processes. [one for each core]")
resources = _together(
    workers,
    click.option("--memory", metavar="SIZE", help="For all processes together, as 4GB. [three quarters of all]"),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers."),
)
scoring = _together(
    click.option(
        "--vocabulary",
        metavar="FILE",
        multiple=True,
        help="MeSH, MRCONSO.RRF or a list of terms; `none` for none. Repeatable. [as remembered, or headings]",
    ),
    click.option(
        "--variants", type=click.Choice(["careful", "paper"]), help="How to group. [as remembered, or careful]"
    ),
    click.option(
        "--model",
        metavar="FILE",
        multiple=True,
        help="A model from `train`; or `default` or `paper`, to learn quality so. Repeatable. "
        "[as remembered, or default]",
    ),
    click.option("--method", type=KEYPHRASE_METHOD, help="How to choose keyphrases. [as remembered, or default]"),
    click.option("--rescore", is_flag=True, help="Learn the model again, and score all phrases and keyphrases anew."),
)
