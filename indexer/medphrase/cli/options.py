"""Options that several commands share."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_LE
from collections.abc import Callable
from functools import reduce
from typing import Any

import click

Command = Callable[..., Any]
KEYPHRASE_METHOD = click.Choice(["default", "sarkar", "kea"])


class TextFile(click.File):
    """A file's text, in whichever encoding an editor or a word processor saved it."""

    name = "file"

    def __init__(self) -> None:
        super().__init__("rb")

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        data = super().convert(value, param, ctx).read()
        if data.startswith((b"PK\x03\x04", b"%PDF", b"{\\rtf", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
            self.fail(f"{value} is not plain text. Save it as a .txt file.", param, ctx)
        if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            return data.decode("utf-32" if data.startswith(BOM_UTF32_LE) else "utf-16", "replace")
        if b"\0" in data:
            return data.decode("utf-16-be" if data[0] == 0 else "utf-16-le", "replace")
        try:
            return data.decode("utf-8-sig")
        except UnicodeDecodeError:
            return data.decode("cp1252", "replace")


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
    click.argument("query", nargs=-1, callback=lambda _context, _option, words: " ".join(words)),
    click.option("--phrase", "phrases", metavar="TEXT", multiple=True, help="Require a keyphrase. Repeatable."),
    click.option("--without-phrase", "without_phrases", metavar="TEXT", multiple=True, help="Exclude one. Repeatable."),
    click.option("--theme", metavar="ID", help="Keep to one of the query's themes."),
    click.option("--strategy", type=TextFile(), help="Numbered lines, in place of QUERY."),
)
query = _together(scope, limit)
workers = click.option("--workers", type=click.IntRange(1), help="How many processes. [one for each core]")
