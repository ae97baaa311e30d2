"""Pieces of layouts."""

import shutil
import textwrap


def wrapped(text: str, first: str = "", rest: str | None = None) -> str:
    width = max(min(shutil.get_terminal_size((100, 24)).columns, 120), 40)
    indent = " " * len(first) if rest is None else rest
    return textwrap.fill(text, width, initial_indent=first, subsequent_indent=indent, break_on_hyphens=False)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def joined(*parts: object) -> str:
    return " · ".join(str(part) for part in parts if part)
