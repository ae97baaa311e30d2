"""One spelling for the names of headings, journals and the like."""

from collections.abc import Sequence

from medphrase_scoring.text.folding import search_words


def plain_name(name: str) -> str:
    """`Prevention & Control` and `prevention and control` give the same."""
    return name_of(search_words(name))


def name_of(words: Sequence[str]) -> str:
    return " ".join([word for word in words if word not in ("and", "the")] or words)
