"""Printing. Text from files and servers can't steer the terminal."""

import csv
import io
import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import fields
from typing import Any, TypeVar

import click
import msgspec

Result = TypeVar("Result")

# Layouts mark emphasis with two of Unicode's noncharacters, so that every real control character can be removed.
BOLD, PLAIN = "\ufdd0", "\ufdd1"
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def show(result: Result, layout: Callable[[Result], Iterable[str]], as_json: bool) -> None:
    if as_json:
        sys.stdout.buffer.write(msgspec.json.encode(result) + b"\n")
        sys.stdout.flush()
        return
    for line in layout(result):
        click.echo(_printable(line))
    for warning in getattr(result, "warnings", ()):
        warn(warning)


def show_each(rows: Iterable[Result], layout: Callable[[Iterable[Result]], Iterable[str]], as_json: bool) -> None:
    """For a list that may not fit in memory."""
    if not as_json:
        return show(rows, layout, as_json)
    opening = b"["
    for row in rows:
        sys.stdout.buffer.write(opening + msgspec.json.encode(row))
        opening = b","
    sys.stdout.buffer.write(b"[]\n" if opening == b"[" else b"]\n")
    sys.stdout.flush()


def show_csv(rows: Iterable[Any], kind: type) -> None:
    """UTF-8, whatever the terminal's encoding."""
    names = [field.name for field in fields(kind)]
    stream = io.TextIOWrapper(sys.stdout.buffer, "utf-8", newline="")
    try:
        writer = csv.writer(stream)
        writer.writerow(names)
        writer.writerows([_not_a_formula(getattr(row, name)) for name in names] for row in rows)
    finally:
        stream.detach()


def _not_a_formula(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value


def warn(message: str) -> None:
    click.echo(f"Warning: {_printable(message)}", err=True)


def complain(message: str) -> None:
    click.echo(f"Error: {_printable(message)}", err=True)


def _printable(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text).replace(BOLD, "\x1b[1m").replace(PLAIN, "\x1b[0m")
