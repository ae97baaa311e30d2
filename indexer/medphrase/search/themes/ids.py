"""A theme's id holds its definition, so nothing needs to be stored, and the id outlasts updates.

`tau_microglia.k6p1.eNor…` is the theme `tau, microglia`, one of six that were found with the first required phrase.
The last part packs the labels of all six. A short id leaves that part out, and is looked up among the present themes.
A theme within a theme has its parent's id, and then `~` and its own.
"""

import re
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

import msgspec

from medphrase.errors import UnknownTheme
from medphrase_scoring.text.folding import search_words

Labels = tuple[tuple[str, ...], ...]  # the phrases of each label, in the order in which labels win ties
Narrowing = Literal["phrases", "without_phrases", "filters", "without_filters"]
NARROWINGS: tuple[Narrowing, ...] = ("phrases", "without_phrases", "filters", "without_filters")
MAX_DEPTH = 8
MAX_THEMES = 50
OTHER = "other"
_LETTERS = "kpwfx"  # for the count of themes, and then for each narrowing
_SETTINGS = "".join(rf"(?:{letter}([0-9]{{1,3}}))?" for letter in _LETTERS)
_NAME = r"[^\W_]{1,250}(?:-[^\W_]{1,250}){0,30}"
_STEP = re.compile(rf"({_NAME}(?:_{_NAME}){{0,2}})(?:\.{_SETTINGS})?(?:\.(eN[\w-]+))?")
_MAX_PACKED = 50_000  # bytes, unpacked

_Phrase = Annotated[str, msgspec.Meta(max_length=500)]
_Label = Annotated[tuple[_Phrase, ...], msgspec.Meta(min_length=1, max_length=3)]
_decoder = msgspec.json.Decoder(Annotated[tuple[_Label, ...], msgspec.Meta(max_length=MAX_THEMES)])


class Step(NamedTuple):
    name: str
    theme_count: int  # the number of themes that was asked for; 0 if none was
    in_force: dict[Narrowing, int]  # how many of each there were. Later ones narrow the theme, and don't change it
    labels: Labels | None  # None in a short id

    def __str__(self) -> str:
        values = self.theme_count, *(self.in_force[name] for name in NARROWINGS)
        settings = "".join(f"{letter}{value}" for letter, value in zip(_LETTERS, values, strict=True) if value)
        packed = "" if self.labels is None else _pack(self.labels)
        return ".".join(filter(None, [self.name, settings, packed]))


def name_of(label: Sequence[str]) -> str:
    return "_".join("-".join(search_words(re.sub(r"['’]s\b", "", phrase))) for phrase in label)


def steps_of(theme: str | None) -> list[Step]:
    try:
        return [_step(written) for written in theme.strip().split("~", MAX_DEPTH - 1)] if theme else []
    except (ValueError, zlib.error):
        raise UnknownTheme(
            f"{theme!r:.80} is not a theme's id, or was cut short. Give one that `themes` shows for this query."
        ) from None


def id_of(steps: Sequence[Step]) -> str:
    return "~".join(map(str, steps))


def short_id(theme: str) -> str:
    return id_of([step._replace(labels=None) for step in steps_of(theme)])


def _step(written: str) -> Step:
    if not (match := _STEP.fullmatch(written)):
        raise ValueError(written)
    name, *numbers, packed = match.groups()
    theme_count, *in_force = (int(number or 0) for number in numbers)
    labels = _unpack(packed) if packed else None
    if theme_count > MAX_THEMES or (labels is not None and name not in (OTHER, *map(name_of, labels))):
        raise ValueError(written)
    return Step(name.lower(), theme_count, dict(zip(NARROWINGS, in_force, strict=True)), labels)


def _pack(labels: Labels) -> str:
    return urlsafe_b64encode(zlib.compress(msgspec.json.encode(labels), 9)).decode().rstrip("=")


def _unpack(packed: str) -> Labels:
    stream = zlib.decompressobj()
    labels: Labels = _decoder.decode(stream.decompress(urlsafe_b64decode(packed + "=="), _MAX_PACKED))
    if not stream.eof or not all(search_words(phrase) for label in labels for phrase in label):
        raise ValueError(packed)
    return labels
