"""A document is its text as given, and the spans of that text which may hold keyphrases."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from medphrase.citation import Citation
from medphrase.io.documents.keyword_lists import without_keyword_lists
from medphrase.io.documents.language import is_english
from medphrase.io.documents.markup import Origins, without_markup
from medphrase.io.documents.outline import Block, BlockKind, content, outline
from medphrase.io.documents.paragraphs import paragraphs
from medphrase.io.medline import prose
from medphrase.io.references.reference import Reference

_OVID_COMMA = re.compile(r"(?<=\.),(?= [A-Z][A-Za-z &/]{2,40}: )")  # between an abstract's sections
_OVID_COPYRIGHT = re.compile(r"(?<=\.)(?:Crown )?Copyright .{0,400}")  # with no space before it


class Passage(NamedTuple):
    """A span of `Document.fields[field]`. It may hold line ends."""

    field: str
    start: int
    end: int


@dataclass(frozen=True)
class Document:
    id: str
    fields: dict[str, str]  # title, abstract and body; or text, for plain text and PDF
    title: Passage  # may be empty
    abstract: list[Passage]  # paragraphs, without their labels
    body: list[Passage]  # paragraphs and headings
    keywords: tuple[str, ...] = ()  # the authors' own, for training and evaluation only
    origins: dict[str, Origins] = field(default_factory=dict)  # for the fields whose markup was removed
    reader_warnings: tuple[str, ...] = ()

    @property
    def warnings(self) -> tuple[str, ...]:
        passages = self.abstract or self.body or [self.title]  # a title may be translated
        if is_english(" ".join(self.fields[name][start:end] for name, start, end in passages[:20])):
            return self.reader_warnings
        return (
            *self.reader_warnings,
            f"{self.id or 'The text'} is probably not English, so its keyphrases will be poor.",
        )

    def as_given(self, span: Passage) -> Passage:
        """Where a span that is not empty is in the field as the file has it, with its markup."""
        origins = self.origins.get(span.field)
        return Passage(span.field, origins.starts[span.start], origins.ends[span.end - 1]) if origins else span


def from_fields(id: str, title: str, abstract: str, body: str, keywords: Iterable[str] = ()) -> Document:
    return Document(
        id,
        {"title": title, "abstract": abstract, "body": body},
        _passage_of("title", title, title.strip()),
        _abstract("abstract", _content(prose.without_closing_note(abstract))),
        _body("body", _content(body)),
        tuple(keywords),
    )


def from_markup(id: str, title: str, abstract: str, body: str = "") -> Document:
    """As `from_fields`, for fields that may hold tags and entities."""
    given = {"title": title, "abstract": abstract, "body": body}
    plain = {name: without_markup(text, has_labels=name == "abstract") for name, text in given.items()}
    document = from_fields(id, *(text for text, _ in plain.values()))
    return replace(document, origins={name: origins for name, (_, origins) in plain.items() if origins})


def from_reference(reference: Reference, fallback_id: str) -> Document:
    id = next(iter(reference.pmids), reference.doi or reference.id or fallback_id)
    abstract = _OVID_COPYRIGHT.sub("", _OVID_COMMA.sub(" ", reference.abstract))
    return from_markup(id, reference.title, abstract)


def from_citation(citation: Citation) -> Document:
    """The passages are those that a library counts, less the empty ones."""
    title, *sections = prose.passages(citation.title, citation.abstract, citation.abstract_labels)
    if title and title != citation.title:  # a span can't skip a note in its middle
        title = max(prose.TITLE_NOTE.split(citation.title), key=len)
    abstract, line_start = [], 0
    for label, section in zip(citation.abstract_labels, sections, strict=False):
        if section:
            start = line_start + len(label) + 2 if label else line_start
            abstract.append(Passage("abstract", start, start + len(section)))
        line_start = citation.abstract.find("\n", line_start) + 1
    owned = zip(citation.keywords, citation.keyword_owners, strict=False)
    return Document(
        citation.pmid,
        {"title": citation.title, "abstract": citation.abstract, "body": ""},
        _passage_of("title", citation.title, title),
        abstract,
        [],
        tuple([keyword for keyword, owner in owned if owner == "NOTNLM"]),
    )


def from_text(id: str, text: str) -> Document:
    title, abstract, body = outline(without_keyword_lists(text))
    return Document(id, {"text": text}, Passage("text", *title), _abstract("text", abstract), _body("text", body))


def _passage_of(field: str, whole: str, part: str) -> Passage:
    start = whole.index(part)
    return Passage(field, start, start + len(part))


def _content(text: str) -> list[Block]:
    if not text:
        return []
    text = without_keyword_lists(text)
    return content(text, paragraphs(text))


def _abstract(field: str, blocks: list[Block]) -> list[Passage]:
    return [Passage(field, block.start, block.end) for block in blocks if block.role is None]


def _body(field: str, blocks: list[Block]) -> list[Passage]:
    return [Passage(field, block.start, block.end) for block in blocks if block.kind is not BlockKind.LABEL]
