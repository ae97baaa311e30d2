"""Extracting keyphrases from documents, a batch at a time."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from medphrase.batching import batched
from medphrase.engines.base import Engine
from medphrase.errors import InputError, UsageError
from medphrase.extraction.lookup import PhraseLookup
from medphrase.io.documents.document import Document, Passage, from_fields, from_text
from medphrase.io.documents.reader import read_documents
from medphrase.io.limits import MAX_CHARACTERS
from medphrase.pipeline.settings import keyphrase_method, read_model
from medphrase.results.search import Abbreviation, ExtractedPhrase, Extraction
from medphrase.store import resources
from medphrase.store.folder import Folder
from medphrase_scoring.keyphrases.batch import Text
from medphrase_scoring.keyphrases.models import KeyphraseModel, shipped_model
from medphrase_scoring.keyphrases.ranking import Method, ScoredPhrase, rank

MAX_TOP = 200
_BATCH_CHARACTERS = 3_000_000
_BATCH_DOCUMENTS = 2000
_TO_SPACES = str.maketrans(dict.fromkeys("\0\n\r", " "))
_LEAD_CHARACTERS = 1600  # of a body, which stand in for a missing abstract

OnError = Callable[[InputError], object]


def raise_error(error: InputError) -> None:
    """The `OnError` that stops at the first error."""
    raise error


def document_of(text: str, title: str, body: str) -> Document:
    for value in (text, title, body):
        if not isinstance(value, str):
            raise UsageError(f"Give text as a string, not {type(value).__name__}. For files, use `extract_files`.")
    if len(text) + len(title) + len(body) > MAX_CHARACTERS:
        raise UsageError(f"A document may have up to {MAX_CHARACTERS:,} characters. Cut it into parts.")
    return from_fields("", title, text, body) if title or body else from_text("", text)


def documents_in(paths: Iterable[Path], on_error: OnError) -> Iterator[Document]:
    for path in paths:
        yield from read_documents(*source_of(path), on_error)


def source_of(path: Path) -> tuple[Path | BinaryIO, str]:
    """What to read, and its name for messages. `-` is standard input."""
    name = str(path).encode(errors="replace").decode()
    return (sys.stdin.buffer if sys.stdin else BytesIO()) if name == "-" else path, name


def model_for(path: Path | None, folder: Folder | None) -> KeyphraseModel:
    """The keyphrase model in a file, or else the library's, or else the shipped one."""
    if path is None:
        return resources.read_keyphrase_model(folder, folder.read_manifest().snapshot) if folder else shipped_model()
    if str(path) == "default":
        return shipped_model()
    if not isinstance(model := read_model(path), KeyphraseModel):
        raise InputError(f"{path} is a model of phrase quality. Give one from `medphrase train keyphrases`.")
    return model


@dataclass(frozen=True)
class Extractor:
    model: KeyphraseModel
    lookup: PhraseLookup
    method: Method
    top: int

    @classmethod
    def of(cls, top: int, method: str, model: Path | None, library: Folder | Engine | None) -> "Extractor":
        if not 1 <= top <= MAX_TOP:
            raise UsageError(f"Ask for 1 to {MAX_TOP} keyphrases, not {top}.")
        folder = library if isinstance(library, Folder) else None
        if isinstance(library, Folder):
            lookup = PhraseLookup.in_folder(library)
        else:
            lookup = PhraseLookup.on_server(library, model is not None) if library else PhraseLookup()
        return cls(model_for(model, folder), lookup, keyphrase_method(method), top)

    def extract_files(self, paths: Sequence[Path], on_error: OnError | None) -> Iterator[Extraction]:
        errors: list[InputError] = []
        yield from self.extract(documents_in(paths, on_error or errors.append))
        if errors:
            raise InputError("\n".join(map(str, errors)))

    def extract(self, documents: Iterable[Document]) -> Iterator[Extraction]:
        """The library's warnings go with the first document."""
        warnings = self.lookup.warnings
        for batch in batched(
            documents, lambda each: sum(map(len, each.fields.values())), _BATCH_CHARACTERS, _BATCH_DOCUMENTS
        ):
            ranked = rank(list(map(text_of, batch)), self.model, self.lookup.corpus, self.method, self.top)
            groups = self._groups({each.long_form or each.text for found, _ in ranked for each in found})
            for document, (keyphrases, abbreviations) in zip(batch, ranked, strict=True):
                warnings += document.warnings
                if not keyphrases:
                    warnings += (f"{document.id or 'The text'} has no words that could be a keyphrase.",)
                yield Extraction(
                    document.id,
                    tuple([_extracted_phrase(document, each, groups) for each in keyphrases]),
                    tuple([Abbreviation(short, long) for short, long in abbreviations]),
                    warnings,
                )
                warnings = ()

    def _groups(self, texts: set[str]) -> dict[str, tuple[str, str]]:
        """The key and the label of each text's variant group. A text that the library lacks is its own label."""
        if not texts:
            return {}
        keys = dict(zip(texts, self.lookup.keys(list(texts)), strict=True))
        labels = self.lookup.labels(sorted(set(keys.values())))
        return {text: (key, labels.get(key) or text) for text, key in keys.items()}


def _extracted_phrase(document: Document, found: ScoredPhrase, groups: dict[str, tuple[str, str]]) -> ExtractedPhrase:
    place = document.as_given(_locate_span(document, found.start, found.end))
    return ExtractedPhrase(found.text, found.score, *place, found.long_form, *groups[found.long_form or found.text])


def text_of(document: Document) -> Text:
    """The text of a document that rankers read."""
    passages = [document.fields[field][start:end] for field, start, end in _passages(document)]
    body, size = len(document.body), 0
    while body and not document.abstract and size < _LEAD_CHARACTERS:
        body, size = body - 1, size + len(passages[-body])
    return Text(
        [each.translate(_TO_SPACES) if "\n" in each or "\r" in each or "\0" in each else each for each in passages],
        body,
    )


def _locate_span(document: Document, start: int, end: int) -> Passage:
    """Where a span of the ranker's text is in the document. In that text, passages are one character apart."""
    for field, passage_start, passage_end in _passages(document):
        if start <= passage_end - passage_start:
            return Passage(field, passage_start + start, passage_start + end)
        start, end = start - (passage_end - passage_start + 1), end - (passage_end - passage_start + 1)
    raise IndexError(start)


def _passages(document: Document) -> list[Passage]:
    return [document.title, *document.abstract, *document.body]
