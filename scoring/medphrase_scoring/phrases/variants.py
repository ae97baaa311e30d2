"""Which strings count as one phrase."""

import re

from medphrase_scoring.text.folding import fold
from medphrase_scoring.text.words import normalise

_POSSESSIVE = re.compile(r"'s\b")
_PIECE = re.compile(r"[^\W_]+\+*")


def variant_key(text: str) -> str:
    """The same for strings that differ only in case, accents, Greek letters, hyphens or possessives."""
    if text.isascii() and text.replace(" ", "").isalnum():  # most are, and this is several times quicker
        return " ".join(text.lower().split())
    return " ".join(_PIECE.findall(fold(_POSSESSIVE.sub("", normalise(text)).replace("⁺", "+"))))
