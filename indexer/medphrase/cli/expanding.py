"""The `expand` and `similar` commands, and their layouts."""

import click

COMMANDS: list[click.Command] = []
