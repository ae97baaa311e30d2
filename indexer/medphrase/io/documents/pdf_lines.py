"""The lines of type that a reader sees on a page of a PDF, without line numbers and raised citations."""

import ctypes
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise, product
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from medphrase.io.documents.pdf_paragraphs import PdfLine

_BOLD = re.compile(rb"(?i)bold|black|-medi|bx[a-z]*[0-9]|sfsx|\.B\b")
_WHITE = 240  # of 255, in red, green and blue
_TINY = 2.5  # points
_USUAL_SIZE = 10
_COLUMN_STEP = 10  # points. Columns of numbers are two steps wide, and overlap
_RUN = re.compile(r"[^\s\x02]+\x02?|\x02")  # PDFium gives \x02 for a hyphen and its line end
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\xad\ue000-\uf8ff\ufffe\uffff]")
_LETTER_VARIANT = re.compile("[ﬀ-ﬆµ\u2126ϐϑϕϵ\U0001d400-\U0001d7ff]")  # ligatures, and Greek as mathematics sets it
_COMBINING = "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328"
_ACCENTS = dict(zip("`´ˆ^˜~¯˘˙¨˚˝ˇ¸˛" + _COMBINING, _COMBINING * 2, strict=True))
# TeX's bitmap fonts have no name, and give their own codes.
_TEX_CODES = dict(zip("\x0b\x0c\r\x0e\x0f\x1b\x1c\x1d\x1e\x1f\x12\x13\x15\x7f", "ﬀﬁﬂﬃﬄﬀﬁﬂﬃﬄ`´–¨", strict=True))
_ACCENT_REACH = 100  # characters between an accent and its letter, in the order of drawing
_SYMBOL_FONT = re.compile(rb"(?:\w+\+)?Symbol")
_SYMBOLS = str.maketrans(
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz¢£¬®³´·¹»",
    "ΑΒΧΔΕΦΓΗΙθΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖαβχδεφγηιφκλμνοπθρστυπωξψζ′≤←→≥×•≠≈",
)
_PRIVATE_SYMBOLS = {0xF000 + code: chr(code).translate(_SYMBOLS) for code in range(0x20, 0xBC)}
_NOTE_MARK = re.compile(r"[\[(]?(?:[0-9]{1,3}|[*∗†‡§¶])(?:[ ,;–−-]*(?:[0-9]{1,3}+|[*∗†‡§¶]))*+[\])]?,?")
_TAKES_EXPONENT = re.compile(r"(?<![^\W\d])(?:[cdkmnμ]?m|ft|/s|sp|[RrIXxχηωστ]|[Cc]hi|[Tt]au)$")
_TAKES_NUMBER = re.compile(
    r"(?:(?<![\w-])(?:\d+x)?10|Ala|Arg|As[np]|Cys|Gl[nuy]|His|Ile|Leu|Lys|Met|Phe|Pro|Ser|Thr|T[ry][pr]|Val)$"
)
_TYPED_MARK = re.compile(r"(?<=[a-z]{4})[⁰¹²³⁴-⁹]+(?:[,˒–⁻-][⁰¹²³⁴-⁹]+)*")
_ELEMENT = re.compile(r"[A-Z][a-z]?(?![a-z])")


class _Style(NamedTuple):
    size: float
    direction: complex  # of writing, to the nearest eighth of a turn
    font: bytes
    is_white: bool
    is_unpainted: bool


class _Piece(NamedTuple):
    """A word, or a part of one in a style of its own. Its place is measured along the direction of writing."""

    text: str
    start: int  # this and the next among the page's characters
    end: int
    style: _Style
    left: float
    right: float
    baseline: float


def page_lines(page: Any, text_page: Any, number: int) -> list[PdfLine]:
    characters = _characters(text_page.raw)
    pieces = _visible(page, list(_pieces(text_page.raw, characters)))
    if not pieces:
        return []
    # A stamp in the margin and the axis of a figure run another way.
    direction = Counter(piece.style.direction for piece in pieces).most_common(1)[0][0]
    pieces = _without_line_numbers([piece for piece in pieces if piece.style.direction == direction])
    return [line for row in _rows(pieces, characters) if (line := _line(row, characters, number)).text]


def _characters(text_page: Any) -> list[str]:
    """By PDFium's index. An accent that is drawn apart, as TeX does, moves to its letter and leaves a tab."""
    count = pdfium.FPDFText_CountChars(text_page)
    characters = [chr(min(pdfium.FPDFText_GetUnicode(text_page, index), 0x10FFFF)) for index in range(count)]
    for index, character in enumerate(characters):
        is_drawn_code = character in _TEX_CODES and not pdfium.FPDFText_IsGenerated(text_page, index)
        if is_drawn_code and not _style(text_page, index).font:
            characters[index] = _TEX_CODES[character]
    for index in [index for index, character in enumerate(characters) if character in _ACCENTS]:
        accent = _box(text_page, index)
        middle = (accent.left + accent.right) / 2
        near = range(max(0, index - _ACCENT_REACH), min(count, index + _ACCENT_REACH))
        for other in sorted(near, key=lambda other: abs(other - index)):
            if characters[other][0].isalpha() and characters[other] not in _ACCENTS:
                box = _box(text_page, other)
                rise = (_origin(text_page, index) - _origin(text_page, other)).imag
                if box.left < middle < box.right and abs(rise) < 0.6 * (box.top - box.bottom):
                    characters[other] = characters[other].replace("ı", "i") + _ACCENTS[characters[index]]
                    characters[index] = "\t"
                    break
    return characters


def _origin(text_page: Any, index: int) -> complex:
    x, y = ctypes.c_double(), ctypes.c_double()
    pdfium.FPDFText_GetCharOrigin(text_page, index, x, y)
    return complex(x.value, y.value)


def _box(text_page: Any, index: int) -> Any:
    box = pdfium.FS_RECTF()
    pdfium.FPDFText_GetLooseCharBox(text_page, index, box)
    return box


def _pieces(text_page: Any, characters: list[str]) -> Iterator[_Piece]:
    def address(index: int) -> bytes:
        return bytes(pdfium.FPDFText_GetTextObject(text_page, index))

    styles: dict[bytes, _Style] = {}
    for run in _RUN.finditer("".join(character[0] for character in characters)):
        end = run.start()
        while end < run.end():
            start, end = end, run.end()
            key = address(start)
            if address(end - 1) != key:  # most words are drawn in one go
                end = next(index for index in range(start + 1, end) if address(index) != key)
            style = styles.get(key) or styles.setdefault(key, _style(text_page, start))
            origin, box = _origin(text_page, start) / style.direction, _box(text_page, end - 1)
            corners = complex(box.left, box.bottom), complex(box.right, box.top)
            right = max((corner / style.direction).real for corner in corners)
            text = _decoded("".join(characters[start:end]), style.font)
            if style.size < _TINY and right - origin.real > 0.6 * _TINY * len(text):  # a bitmap font's size is false
                style = style._replace(size=_USUAL_SIZE)
            yield _Piece(text, start, end, style, origin.real, right, origin.imag)


def _style(text_page: Any, index: int) -> _Style:
    matrix, font = pdfium.FS_MATRIX(), ctypes.create_string_buffer(128)
    red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
    pdfium.FPDFText_GetMatrix(text_page, index, matrix)
    pdfium.FPDFText_GetFontInfo(text_page, index, font, len(font), None)
    has_colour = pdfium.FPDFText_GetFillColor(text_page, index, red, green, blue, alpha)
    mode = pdfium.FPDFTextObj_GetTextRenderMode(pdfium.FPDFText_GetTextObject(text_page, index))
    is_filled = has_colour and mode == pdfium.FPDF_TEXTRENDERMODE_FILL
    eighths = round(math.atan2(matrix.b, matrix.a) / math.tau * 8) % 8
    height = abs(matrix.a * matrix.d - matrix.b * matrix.c) / (math.hypot(matrix.a, matrix.b) or 1)
    return _Style(
        size=round(abs(pdfium.FPDFText_GetFontSize(text_page, index)) * height, 1),
        direction=1j ** (eighths / 2),
        font=font.value,
        is_white=is_filled and min(red.value, green.value, blue.value) >= _WHITE,
        is_unpainted=mode == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE or (is_filled and alpha.value == 0),
    )


def _decoded(text: str, font: bytes) -> str:
    """The Symbol font has Greek at the codes of Latin letters. Word moves those codes to a private range."""
    if text.isascii():
        return text.translate(_SYMBOLS) if _SYMBOL_FONT.match(font) else text
    if b"ding" not in font.lower():  # Wingdings has its bullets in the same range
        text = text.translate(_PRIVATE_SYMBOLS)
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")  # PDFium may give a pair in halves
    return _LETTER_VARIANT.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text).replace("∆", "Δ")


def _visible(page: Any, pieces: list[_Piece]) -> list[_Piece]:
    """White type shows on a picture or a coloured shape. Unpainted type on a picture is the OCR text of a scan."""
    if all(piece.style.is_unpainted for piece in pieces):
        return pieces
    pictures, colours = [], []
    if any(piece.style.is_white or piece.style.is_unpainted for piece in pieces):
        for drawn in page.get_objects():
            if drawn.type == pdfium.FPDF_PAGEOBJ_IMAGE:
                pictures.append(_bounds(drawn))
            if drawn.type in (pdfium.FPDF_PAGEOBJ_IMAGE, pdfium.FPDF_PAGEOBJ_SHADING) or _is_coloured_shape(drawn):
                colours.append(_bounds(drawn))
    paper = [page.get_bbox()]

    def is_visible(piece: _Piece) -> bool:
        point = complex((piece.left + piece.right) / 2, piece.baseline + piece.style.size / 3) * piece.style.direction
        grounds = pictures if piece.style.is_unpainted else colours if piece.style.is_white else paper
        return any(left <= point.real <= right and low <= point.imag <= high for left, low, right, high in grounds)

    return [piece for piece in pieces if piece.style.size >= _TINY and is_visible(piece)]


def _is_coloured_shape(drawn: Any) -> bool:
    fill, stroke = ctypes.c_int(), ctypes.c_int()
    red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
    pdfium.FPDFPath_GetDrawMode(drawn.raw, fill, stroke)
    pdfium.FPDFPageObj_GetFillColor(drawn.raw, red, green, blue, alpha)
    return bool(fill.value and alpha.value) and min(red.value, green.value, blue.value) < _WHITE


def _bounds(drawn: Any) -> Any:
    """On the page, where PDFium gives them within the form that holds the object."""
    bounds = drawn.get_bounds()
    while drawn := drawn.container:
        bounds = drawn.get_matrix().on_rect(*bounds)
    return bounds


def _usual_style(pieces: list[_Piece]) -> _Style:
    lengths: Counter[_Style] = Counter()
    for piece in pieces:
        lengths[piece.style] += len(piece.text)
    return lengths.most_common(1)[0][0]


def _without_line_numbers(pieces: list[_Piece]) -> list[_Piece]:
    """Line numbers stand apart from the text, three or more in a column, and count in ones, fives or tens."""
    clusters = [[piece] for piece in pieces[:1]]
    for last, piece in pairwise(pieces):
        size = min(last.style.size, piece.style.size)
        if abs(piece.baseline - last.baseline) < size and -size < piece.left - last.right < 0.45 * size:
            clusters[-1].append(piece)
        else:
            clusters.append([piece])
    numbers: dict[tuple[int, float], list[_Piece]] = defaultdict(list)  # by value and column
    for cluster in clusters:
        text = "".join(piece.text for piece in cluster)
        if text.isdecimal() and len(text) < 6:
            column = cluster[0].left // _COLUMN_STEP
            numbers[int(text), column] += cluster
            numbers[int(text), column + 1] += cluster
    line_numbers: set[_Piece] = set()
    for (number, column), step in product(numbers, (1, 5, 10)):
        series = [(number + each * step, column) for each in range(3)]
        if all(key in numbers for key in series):
            line_numbers.update(*(numbers[key] for key in series))
    return [piece for piece in pieces if piece not in line_numbers]


def _rows(pieces: list[_Piece], characters: list[str]) -> list[list[_Piece]]:
    """PDFium's own lines won't do, as it ends one at some superscripts and accents."""
    rows: list[list[_Piece]] = []
    for piece in pieces:
        if rows and _is_same_line(rows[-1], piece, characters):
            rows[-1].append(piece)
        else:
            rows.append([piece])
    return rows


def _is_same_line(row: list[_Piece], piece: _Piece, characters: list[str]) -> bool:
    last = row[-1]
    between = "".join(characters[last.end - 1 : piece.start])
    size = max(each.style.size for each in [*row[-3:], piece])
    is_near = abs(piece.left - last.right) < 2 * size or not ("\n" in between or "\x02" in between)
    return is_near and abs(piece.baseline - last.baseline) < 0.9 * size


def _line(row: list[_Piece], characters: list[str], page: int) -> PdfLine:
    style = _usual_style([piece for piece in row if any(map(str.isalpha, piece.text))] or row)
    baseline = next(piece.baseline for piece in row if piece.style == style)

    def is_raised(piece: _Piece) -> bool:
        return piece.style.size < 0.9 * style.size and piece.baseline - baseline > 0.15 * style.size

    spaced = [row[0]]
    for piece in row[1:]:
        last = spaced[-1]
        between = characters[last.end : piece.start]
        is_plain_space = between == [" "] and last.style.size == piece.style.size
        is_spaced = is_plain_space or (between and piece.left - last.right > 0.12 * style.size)
        spaced.append(piece._replace(text=f" {piece.text}") if is_spaced else piece)
    parts = [(raised, "".join(piece.text for piece in group)) for raised, group in groupby(spaced, key=is_raised)]
    text = ""
    for place, (raised, part) in enumerate(parts):
        after = parts[place + 1][1] if place + 1 < len(parts) else ""
        if not (raised and _is_note_mark(text, part, after)):
            text += part
        elif after[:1].isalnum():
            text += " "
    text = _UNPRINTABLE.sub("", re.sub("[\x02\xad‐]$|\x02", "-", _TYPED_MARK.sub("", text)))
    bold = sum(len(piece.text) for piece in row if _BOLD.search(piece.style.font))
    is_bold = bold > 0.8 * sum(len(piece.text) for piece in row)
    text = " ".join(unicodedata.normalize("NFC", text).split())
    return PdfLine(text, style.size, is_bold, row[0].left, row[-1].right, baseline, page)


def _is_note_mark(before: str, raised: str, after: str) -> bool:
    """Whether raised type points to a reference or a note, unlike that of `Ca2+`, `m2`, `Ser473` and `14C`."""
    if not _NOTE_MARK.fullmatch(raised.strip()):
        return False
    is_exponent = raised in ("2", "3") and _TAKES_EXPONENT.search(before[-5:])
    is_position = raised.isdecimal() and _TAKES_NUMBER.search(before[-6:])
    is_isotope = raised.strip().isdecimal() and _ELEMENT.match(after)
    return not (is_exponent or is_position or is_isotope or after.startswith("+"))
