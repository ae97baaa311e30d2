"""A file as blocks of UTF-8, whatever its compression and encoding. Both are told by content."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from gzip import BadGzipFile
from io import BufferedReader
from itertools import chain
from pathlib import Path
from typing import Any

BLOCK_BYTES = 1 << 18  # small enough that a piece's parse tree stays in the processor's cache
MAX_RECORD_BYTES = 32 << 20
GZIP_MAGIC = b"\x1f\x8b"

_gzip: Any
_zlib: Any
try:
    from isal import igzip as _gzip
    from isal import isal_zlib as _zlib
except ImportError:  # no wheel for this processor
    import gzip as _gzip
    import zlib as _zlib

_DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")


class Damage(Exception):
    """Something is wrong inside a file. The reader adds the file's name."""

    def __init__(self, reason: str, offset: int | None = None, lines_on: int = 0, whole_pieces: int = 0) -> None:
        super().__init__(reason)
        self.offset = offset  # in the UTF-8. Lines are counted only once something has gone wrong
        self.lines_on = lines_on  # how many lines further the fault is
        self.whole_pieces = whole_pieces  # how many pieces belong to whole documents before a cut-off one


def line_at(path: Path, offset: int) -> int:
    line = 1
    with suppress(Damage, OSError):
        for block in utf8_blocks(path):
            before = block[:offset]
            line += before.count(b"\n" if b"\n" in block else b"\r")
            if (offset := offset - len(before)) <= 0:
                break
    return line


def utf8_blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from as_utf8(raw_blocks(file))


def as_utf8(blocks: Iterator[bytes]) -> Iterator[bytes]:
    head = next(blocks, b"")
    encoding = _encoding(head)
    blocks = chain([head.removeprefix(codecs.BOM_UTF8)], blocks)
    if encoding is None:
        yield from blocks
        return
    offset = 0
    try:
        for block in map(str.encode, codecs.iterdecode(blocks, encoding)):
            offset += len(block)
            yield block
    except UnicodeError:
        raise Damage(f"the text from here on is not valid {encoding}", offset) from None


def raw_blocks(file: BufferedReader) -> Iterator[bytes]:
    source = _gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == GZIP_MAGIC else file
    try:
        while block := source.read(BLOCK_BYTES):
            yield block
    except EOFError:
        raise Damage(f"the compressed data is cut off after {file.tell():,} bytes") from None
    except (BadGzipFile, _zlib.error):
        raise Damage(f"the compressed data is damaged, at or before byte {file.tell():,}") from None


def _encoding(head: bytes) -> str | None:
    """The codec to read with, or None for UTF-8."""
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    # The first few characters may be beyond ASCII, as in `β-blockers`.
    if re.match(rb"(?s:..){0,8}(?:[\t-~]\0){4}", head):
        return "utf-16-le"
    if re.match(rb"(?s:..){0,8}(?:\0[\t-~]){4}", head):
        return "utf-16-be"
    declared = _DECLARED_ENCODING.match(head)
    # A declaration that could be read as ASCII is not in UTF-16, whatever an editor left in it.
    if not declared or declared[1].lower().startswith((b"utf", b"us-ascii", b"ascii")):
        return None
    name = declared[1].decode()
    try:
        "".encode(name)
    except LookupError:
        raise Damage(f"the encoding {name} is unknown", 0) from None
    return name
