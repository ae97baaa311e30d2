"""Giving each keyphrase the key of its variant group."""

from collections.abc import Callable, Sequence

import numpy as np

from medphrase_scoring.keyphrases.unsupervised import Ranked
from medphrase_scoring.text.abbreviations import find_definitions
from medphrase_scoring.text.tokens import Tokens

Keyed = tuple[str, str, float]  # text, key, score


def with_keys(
    tokens: Tokens, ranked: list[list[Ranked]], keys_of: Callable[[Sequence[str]], list[str]]
) -> list[list[Keyed]]:
    """A short form gives way to the long form that its own document defines, and each key is kept once."""
    spelled_out = [
        [(long_forms.get(text, text), score) for text, score in chosen]
        for chosen, long_forms in zip(ranked, _long_forms(tokens), strict=True)
    ]
    texts = list({text for chosen in spelled_out for text, _ in chosen})
    keys = dict(zip(texts, keys_of(texts), strict=True))
    return [_first_of_each_key(chosen, keys) for chosen in spelled_out]


def _first_of_each_key(chosen: list[Ranked], keys: dict[str, str]) -> list[Keyed]:
    kept: dict[str, Keyed] = {}
    for text, score in chosen:
        kept.setdefault(keys[text], (text, keys[text], score))
    return list(kept.values())


def _long_forms(tokens: Tokens) -> list[dict[str, str]]:
    definitions = find_definitions(tokens.text)
    documents = tokens.document[np.searchsorted(tokens.end, [each.short_start for each in definitions], "right")]
    long_forms: list[dict[str, str]] = [{} for _ in range(tokens.documents)]
    for each, document in zip(definitions, documents.tolist(), strict=True):
        short = tokens.text[each.short_start : each.short_end].removesuffix("s")
        for written in (short, short + "s"):
            long_forms[document].setdefault(written, tokens.text[each.long_start : each.long_end])
    return long_forms
