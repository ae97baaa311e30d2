"""Printing. Text from files and servers can't steer the terminal."""

import re
import sys
from collections.abc import Callable, Iterable
from typing import TypeVar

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


def warn(message: str) -> None:
    click.echo(f"Warning: {_printable(message)}", err=True)


def complain(message: str) -> None:
    click.echo(f"Error: {_printable(message)}", err=True)


def _printable(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text).replace(BOLD, "\x1b[1m").replace(PLAIN, "\x1b[0m")
