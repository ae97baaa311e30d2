"""Which strings count as one phrase."""

import re

from medphrase_scoring.text.folding import fold
from medphrase_scoring.text.words import normalise

_PLAIN = re.compile("[A-Za-z0-9]++(?:[ -][A-Za-z0-9]++)*+")
_POSSESSIVE = re.compile(r"'s\b")
_PIECE = re.compile(r"[^\W_]+\+*")


def variant_key(text: str) -> str:
    """The same for strings that differ only in case, accents, Greek letters, hyphens or possessives."""
    if _PLAIN.fullmatch(text):  # most are, and this is several times quicker
        return text.lower().replace("-", " ")
    return " ".join(_PIECE.findall(fold(_POSSESSIVE.sub("", normalise(text)).replace("⁺", "+"))))
