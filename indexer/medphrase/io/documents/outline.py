"""A plain text's structure: its headings, labels and prose, and which of them are title, abstract and body."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import dropwhile
from typing import NamedTuple

from medphrase.io.documents.headings import SectionRole, role_of
from medphrase.io.documents.paragraphs import Span, ends_sentence, paragraphs

_MAX_HEADING = 120
_MAX_LABEL = 60
_MIN_PROSE = 400  # a paragraph this long without a year is not a reference
_LEFT_OUT = (SectionRole.REFERENCES, SectionRole.BACK_MATTER)
_AFTER_LABEL = re.compile(r"[\s*_]*")
_RUN_IN = re.compile(
    r"[*_]*(?:Abstract|ABSTRACT|Acknowledge?ments?|ACKNOWLEDGE?MENTS?|(?:References|REFERENCES)(?=\s+\[?1[.\]]))"
    r"[*_]*(?:\.\s|\s?[—–]|\s(?=\s*[A-Z1\[]))"
)
_CAPITALS = re.compile(r"[A-Z]{3,20}(?:[ ,&/]+[A-Z]{2,20}){1,5}")  # `SEARCH STRATEGY`, but not `COPD`
_YEAR = re.compile(r"\b(?:19|20)[0-9]{2}")
_REFERENCE = re.compile(r"\[?[0-9]{1,3}[.\]]\s+[A-Z][\w'’-]+,? (?:[A-Z]\.?){1,3}[,.:] (?s:.{0,600}?)\b(?:19|20)\d\d")

SHORT_TEXT_WORDS = 700
ABSTRACT_WORDS = 250
_STRUCTURED_ABSTRACT_WORDS = 500
_TITLE_WORDS = 45
_SENTENCE_TITLE_WORDS = 30  # with a full stop, as in PubMed
_FRONT_WORDS = 600  # a `Summary` further on is a conclusion
_PARAGRAPH_WORDS = 40

_TITLE_LABEL = re.compile(r"(?i:title:\s*)?")
_WORD = re.compile(r"[^\W\d_]+")
_SMALL_WORDS = frozenset(["and", "of", "for", "the", "de", "van", "von", "der", "by", "a", "b", "c"])
_IMPRINT = re.compile(
    r"(?i:(?:authors?|affiliations?|author information|date|doi|e-?mail|received|correspondence(?: to)?):)|©"
    r"|(?s:.{0,300}?)\w@[\w-]+\.\w"
)
_BYLINE_SIGN = re.compile(r",|\band\b|\b[A-Z]\. |Universit|Department|Institut|Hospital|College|School")


class BlockKind(Enum):
    PROSE = auto()
    HEADING = auto()
    LABEL = auto()  # a heading inside a paragraph: `METHODS: We ...`


class Block(NamedTuple):
    start: int
    end: int
    kind: BlockKind = BlockKind.PROSE
    role: SectionRole | None = None


def content(text: str, spans: Iterable[Span]) -> list[Block]:
    """The blocks that are neither references nor back matter."""
    kept = []
    section = None  # the role of the last heading
    for start, end in spans:
        label = None
        for block in _blocks(text, start, end):
            if section is SectionRole.REFERENCES:
                if not _follows_references(text, block):
                    continue
                section = None
            if block.kind is BlockKind.HEADING or block.role is SectionRole.REFERENCES:
                section = block.role
            elif block.role:
                label = block.role
            if (
                section not in _LEFT_OUT
                and label not in _LEFT_OUT
                and not _REFERENCE.match(text, block.start, block.end)
            ):
                kept.append(block)
    return kept


def _follows_references(text: str, block: Block) -> bool:
    """Some journals print Methods last, and `References` may be a line in a table or a list of contents."""
    if block.kind is BlockKind.HEADING:
        return block.role is not None
    return block.end - block.start >= _MIN_PROSE and not _YEAR.search(text, block.start, block.end)


def _blocks(text: str, start: int, end: int) -> Iterator[Block]:
    if end - start <= _MAX_HEADING:
        paragraph = text[start:end]
        if (role := role_of(paragraph)) or not (ends_sentence(paragraph) or ": " in paragraph):
            yield Block(start, end, BlockKind.HEADING, role)
            return
    for label in labels(text, start, end):
        if prose := text[start : label.start].rstrip():
            yield Block(start, start + len(prose))
        yield label
        start = label.end
    if start < end:
        yield Block(start, end)


def labels(text: str, start: int, end: int) -> Iterator[Block]:
    """The labels in one paragraph, each with the mark and the space after it."""
    if run_in := _RUN_IN.match(text, start, end):
        yield (label := _label(text, start, run_in.end(), end, role_of(run_in[0].strip("*_"))))
        start = label.end
    while (colon := text.find(":", start, end)) >= 0:
        near = max(start, colon - _MAX_LABEL)
        stop = max(text.rfind(". ", near, colon), text.rfind(".\n", near, colon), text.rfind(".\r", near, colon))
        first = stop + 2 if stop >= 0 else start
        if (stop >= 0 or text[start - 1 : start] != ":") and (role := _role_of_label(text[first:colon])):
            yield (label := _label(text, first, colon + 1, end, role))
            start = label.end
        else:
            start = colon + 1


def _role_of_label(label: str) -> SectionRole | None:
    name = label.strip("*_ \r\n")
    if not name[:1].isupper():
        return None
    return role_of(name) or (SectionRole.SECTION if _CAPITALS.fullmatch(name) else None)


def _label(text: str, start: int, end: int, limit: int, role: SectionRole | None) -> Block:
    space = _AFTER_LABEL.match(text, end, limit)
    return Block(start, space.end() if space else end, BlockKind.LABEL, role)


def outline(text: str) -> tuple[Span, list[Block], list[Block]]:
    spans = paragraphs(text)
    title = _title(text, spans[0]) if len(spans) > 1 else None
    blocks = content(text, spans[1:] if title else spans)
    if title:
        blocks = list(dropwhile(lambda block: _is_byline(text, block), blocks))
    label = _abstract_label(text, blocks)
    # Besides authors, a first page has dates, licences and editors, mostly in short lines.
    front = [block for block in blocks[:label] if _is_paragraph(text, block) and not _is_byline(text, block)]
    blocks = blocks[label:]
    if sum(_words(text, block) for block in front + blocks) < SHORT_TEXT_WORDS:
        return title or (0, 0), front + blocks, []
    if blocks and blocks[0].role is SectionRole.ABSTRACT:
        end = _abstract_end(text, blocks)
        return title or (0, 0), blocks[:end], front + blocks[end:]
    return title or (0, 0), *_opening_and_rest(text, blocks)


def _words(text: str, block: Block) -> int:
    return len(text[block.start : block.end].split())


def _is_paragraph(text: str, block: Block) -> bool:
    return _words(text, block) >= _PARAGRAPH_WORDS


def _title(text: str, span: Span) -> Span | None:
    start, end = span
    line = text[start:end]
    is_sentence = ends_sentence(line) and line[-1] != "?"
    if role_of(line) or len(line.split()) > (_SENTENCE_TITLE_WORDS if is_sentence else _TITLE_WORDS):
        return None
    if is_sentence and any(label.start == start for label in labels(text, start, end)):
        return None
    return end - len(_TITLE_LABEL.sub("", line, 1)), end


def _is_byline(text: str, block: Block) -> bool:
    """Names and addresses are nearly all in capitals."""
    line = text[block.start : block.end]
    if block.role:
        return False
    words = [word for word in _WORD.findall(line) if word not in _SMALL_WORDS]
    is_names = sum(word[0].isupper() for word in words) >= 0.8 * len(words)
    return bool(_IMPRINT.match(line) or (is_names and _BYLINE_SIGN.search(line)))


def _abstract_label(text: str, blocks: list[Block]) -> int:
    """The index of the block that labels the abstract, or 0 if there is none."""
    words = 0
    for place, block in enumerate(blocks):
        is_later_summary = words > 0 and "summary" in text[block.start : block.end].lower()
        if block.role is SectionRole.ABSTRACT and not is_later_summary:
            return place
        if block.kind is BlockKind.PROSE:
            words += _words(text, block)
        if words > _FRONT_WORDS or block.role:
            break
    return 0


def _abstract_end(text: str, blocks: list[Block]) -> int:
    """`blocks` begin with the label. A structured abstract has headings of its own, which the body repeats."""
    words = 0
    seen: set[str] = set()
    for place, block in enumerate(blocks[1:], 1):
        name = text[block.start : block.end].lower().strip(": \n")
        if block.kind is BlockKind.PROSE:
            if words >= (_STRUCTURED_ABSTRACT_WORDS if seen else ABSTRACT_WORDS):
                return place
            words += _words(text, block)
        elif words and (block.role is SectionRole.OPENING or name in seen or name[:1].isdigit()):
            return place
        elif block.role and (seen or not words or block.kind is BlockKind.LABEL):
            seen.add(name)
        elif words and not seen:
            return place
    return len(blocks)


def _opening_and_rest(text: str, blocks: list[Block]) -> tuple[list[Block], list[Block]]:
    """Split off the first paragraphs as the abstract of a text that labels none. A long one is cut at a sentence."""
    words = 0
    for place, block in enumerate(blocks):
        if words >= ABSTRACT_WORDS or (block.role is SectionRole.OPENING and words >= 2 * _PARAGRAPH_WORDS):
            return blocks[:place], blocks[place:]
        if _words(text, block) >= SHORT_TEXT_WORDS:
            sentences = re.compile(rf"((?:\S++\s++){{{ABSTRACT_WORDS - words}}}(?:\S++\s++){{0,60}}?\S*[.!?])\s+")
            if cut := sentences.match(text, block.start, block.end):
                head, tail = Block(block.start, cut.end(1)), Block(cut.end(), block.end)
                return [*blocks[:place], head], [tail, *blocks[place + 1 :]]
        words += _words(text, block)
    return blocks, []
