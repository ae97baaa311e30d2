"""MeSH descriptors with the words that authors use for them, so that a broad one can label a theme.

They are shipped, and numbered as in `tree`, so themes are the same whether or not a library has a vocabulary.
"""

import re
import zlib
from functools import cache, lru_cache

import msgspec
import numpy as np

from medphrase_scoring.arrays import Array
from medphrase_scoring.models import shipped_arrays
from medphrase_scoring.phrases.variants import forms
from medphrase_scoring.themes.tree import broader, narrower, narrower_counts

SHORT_FORM = re.compile("[A-Z]{1,5}s?")
_MAX_HYPONYMS = {"B": 1000, "C": 1000, "F03": 1000, "D": 60, "E": 60}  # by branch
_FEW_HYPONYMS = 12
_HYPONYMS_PER_USE = 8


class Descriptor(msgspec.Struct, frozen=True, array_like=True):
    number: int
    heading: str
    trees: tuple[str, ...]
    names: tuple[str, ...]  # terms for the whole of it, the usual one first
    other_terms: tuple[str, ...]  # terms for a part of it, as `acute stroke` is for Stroke
    wordings: tuple[str, ...]  # the commonest ways to write any of its terms
    citations: int  # how many of the training citations use one of its names


@cache
def _tables() -> dict[str, Array]:
    return shipped_arrays("descriptors.npz")


@lru_cache(maxsize=1 << 15)
def descriptor(number: int) -> Descriptor:
    start, end = _tables()["bounds"][number - 1 : number + 1]
    return msgspec.msgpack.decode(_tables()["rows"][start:end].data, type=Descriptor)


@lru_cache(maxsize=1 << 15)
def descriptor_named(text: str) -> Descriptor | None:
    """Spelling and plurals are folded, but `PET` does not name Pets, nor `aids` AIDS."""
    ids, wanted = _tables()["name_id"], name_id(text)
    rows = range(ids.searchsorted(wanted), ids.searchsorted(wanted, "right"))
    found = [descriptor(int(_tables()["named"][row])) for row in rows]
    found = [each for each in found if _name_form(text) in map(_name_form, each.names)]
    # `insulin` names Insulin rather than Insulins.
    return max(found, key=lambda each: (forms(each.heading)[0] == forms(text)[0], each.citations), default=None)


def has_hyponyms(broad: Descriptor) -> bool:
    """Whether a reader would take a paper on any narrower descriptor for a paper on this one.

    That holds of diseases and organisms, and of small classes. But MeSH also files adrenaline under Alcohols.
    """
    most = max(
        (_MAX_HYPONYMS.get(tree[:3], _MAX_HYPONYMS.get(tree[0], _FEW_HYPONYMS)) for tree in broad.trees), default=0
    )
    return narrower_counts()[broad.number] <= most


def is_familiar_class(broad: Descriptor, named: float) -> bool:
    """Whether its name can stand for its kinds, given how often the hits name it for each time that they name a kind.

    Authors write `heart disease`, but only MeSH has `Neoplasms by Histologic Type`, and few call glucose a `hexose`.
    """
    is_disease = any(tree.startswith(("C", "F03")) for tree in broad.trees)
    is_written = narrower_counts()[broad.number] <= _HYPONYMS_PER_USE * broad.citations
    return has_hyponyms(broad) and is_written and (is_disease or named >= 0.15)


@lru_cache(maxsize=1 << 12)
def hyponyms_of(broad: Descriptor) -> list[int]:
    """The numbers of the narrower descriptors that count as it."""
    return narrower(broad.number).tolist() if has_hyponyms(broad) else []


@lru_cache(maxsize=1 << 15)
def lineage(text: str) -> frozenset[int]:
    """The numbers of the descriptor that a text names, and of all those above it."""
    named = descriptor_named(text)
    return frozenset([named.number, *broader(np.array([named.number]))[0].tolist()] if named else [])


def _name_form(text: str) -> str:
    return text.removesuffix("s") if SHORT_FORM.fullmatch(text) else forms(text)[1]


def name_id(text: str) -> np.uint32:
    """The hash under which the shipped table lists a name."""
    return np.uint32(zlib.crc32(_name_form(text).encode()))
