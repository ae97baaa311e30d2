"""Printing results, and helpers for their layouts. A layout is a function from a result to lines of text.

Control characters are replaced, so that text from files and servers can't steer the terminal.
"""

import codecs
import io
import os
import re
import shutil
import stat
import sys
import textwrap
from collections.abc import Callable, Iterable
from typing import IO, TypeVar, cast

import click
import msgspec

from medphrase import IncompleteIndexing

Result = TypeVar("Result")

# Layouts mark emphasis with two of Unicode's noncharacters, so that every real control character can be removed.
BOLD, PLAIN = "\ufdd0", "\ufdd1"
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_HUGE_WORD = re.compile(r"(?<!\S)\S{1000,}")  # textwrap takes quadratic time to break one


def show(result: Result, layout: Callable[[Result], Iterable[str]], as_json: bool) -> None:
    """Print a result as JSON, or by its layout with its warnings on standard error."""
    if as_json:
        sys.stdout.buffer.write(msgspec.json.encode(result) + b"\n")
        sys.stdout.flush()
        return
    for line in layout(result):
        click.echo(_printable(line))
    for warning in getattr(result, "warnings", ()):
        warn(warning)


def show_each(rows: Iterable[Result], layout: Callable[[Iterable[Result]], Iterable[str]], as_json: bool) -> None:
    """As `show`, for a list that may not fit in memory."""
    if not as_json:
        return show(rows, layout, as_json)
    opening = b"["
    for row in rows:
        sys.stdout.buffer.write(opening + msgspec.json.encode(row))
        opening = b","
    sys.stdout.buffer.write(b"[]\n" if opening == b"[" else b"]\n")
    sys.stdout.flush()


def show_summary(build: Callable[[], Result], layout: Callable[[Result], Iterable[str]], as_json: bool) -> None:
    """Run a build and show its summary. If a part fails, what was kept is shown before the error."""
    try:
        show(build(), layout, as_json)
    except IncompleteIndexing as error:
        if error.summary:
            show(cast(Result, error.summary), layout, as_json)
        raise


def write_text(pieces: Iterable[str], stream: IO[bytes], is_csv: bool) -> None:
    """Write text as UTF-8, whatever the terminal's encoding."""
    if is_csv and _is_empty_file(stream):
        stream.write(codecs.BOM_UTF8)  # Excel needs it to read UTF-8. A program at the end of a pipe would trip on it
    if stream.isatty():
        pieces = (_CONTROLS.sub("\ufffd", piece.replace("\r\n", "\n")) for piece in pieces)
    for piece in pieces:
        stream.write(piece.encode())
    stream.flush()


def _is_empty_file(stream: IO[bytes]) -> bool:
    try:
        status = os.fstat(stream.fileno())
    except io.UnsupportedOperation:
        return False
    return stat.S_ISREG(status.st_mode) and not status.st_size


def warn(message: str) -> None:
    click.echo(f"Warning: {_printable(message)}", err=True)


def print_error(message: str) -> None:
    click.echo(f"Error: {_printable(message)}", err=True)


def _printable(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text).replace(BOLD, "\x1b[1m").replace(PLAIN, "\x1b[0m")


def wrapped(text: str, first: str = "", rest: str | None = None) -> str:
    """Text wrapped to the terminal's width. `first` starts the first line, and `rest` the others."""
    width = max(min(shutil.get_terminal_size((100, 24)).columns, 120), 40)
    indent = " " * len(first) if rest is None else rest
    room = max(width - len(indent), 1)
    text = _HUGE_WORD.sub(lambda word: " ".join(re.findall(f".{{1,{room}}}", word[0])), text)
    return textwrap.fill(text, width, initial_indent=first, subsequent_indent=indent, break_on_hyphens=False)


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def counted_records(count: int, is_medline: bool) -> str:
    return counted(count, "citation" if is_medline else "document")


def joined(*parts: object) -> str:
    return " · ".join(str(part) for part in parts if part)


def marked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """Text with its spans in bold."""
    pieces, place = [], 0
    for start, end in spans:
        pieces += [text[place:start], BOLD, text[start:end], PLAIN]
        place = end
    return "".join([*pieces, text[place:]])
