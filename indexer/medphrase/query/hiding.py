"""A user's list of phrases to leave out of facets."""

import codecs
import os
from collections.abc import Iterable
from pathlib import Path

from medphrase.errors import InputError, UsageError

Hidden = str | Iterable[str] | os.PathLike[str] | None
"""Phrases, or the path of a file of them. None stands for the list that is remembered."""

FILE_NAME = "hidden-phrases.txt"
MAX_PHRASES = 5000
_MAX_BYTES = 1 << 20


def hidden_phrases(hide: Hidden, library: Path) -> list[str]:
    if hide is None:
        kept = library / FILE_NAME
        hide = Path(named) if (named := os.environ.get("MEDPHRASE_HIDE")) else kept if kept.is_file() else ()
    phrases = _read(Path(hide)) if isinstance(hide, os.PathLike) else [hide] if isinstance(hide, str) else list(hide)
    if len(phrases) > MAX_PHRASES:
        raise UsageError(f"Up to {MAX_PHRASES:,} phrases can be hidden. Shorten the list.")
    return phrases


def _read(path: Path) -> list[str]:
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
        if len(content) > _MAX_BYTES:
            raise UsageError(f"{path} is over {_MAX_BYTES >> 20} MB, too long for a list of phrases to hide.")
        text = content.decode("utf-16" if content[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        reason = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise InputError(f"Can't read the phrases to hide from {path}: {reason}. Give a file of one a line.") from None
    return [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]
