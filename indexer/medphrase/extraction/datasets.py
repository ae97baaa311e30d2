"""Documents with their authors' keywords, from files or from a library."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from medphrase.errors import InputError, LibraryError, MedphraseError, UsageError
from medphrase.extraction.extractor import documents_in, raise_error, text_of
from medphrase.io.documents.document import Document, from_citation
from medphrase.pipeline.executors.workers import Workers
from medphrase.pipeline.samples import sampled_rows
from medphrase.store import parts
from medphrase.store.folder import Folder
from medphrase.store.statistics import corpus_of
from medphrase.stored_citation import decode_citation, has_keywords
from medphrase_scoring.arrays import Array
from medphrase_scoring.keyphrases.features.corpus import Corpus
from medphrase_scoring.keyphrases.models import text_ids

SPLITS = ("train", "dev", "test", "all")


def split_of(identity: str) -> str:
    """The split of a document id: a tenth each for test and dev. The shipped model learned from neither."""
    return {0: "test", 1: "dev"}.get(zlib.crc32(identity.encode(errors="replace")) % 10, "train")


@dataclass(frozen=True)
class Dataset:
    """A sample of documents that have keywords. With both files and a library, the library gives only statistics."""

    paths: Sequence[Path]
    folder: Folder | None
    split: str
    sample: int

    def __post_init__(self) -> None:
        if self.split not in SPLITS:
            raise UsageError(f"The split is one of {', '.join(SPLITS)}, not {self.split!r}.")

    def corpus(self) -> Corpus:
        return corpus_of(self.folder, self.folder.read_manifest(), not self.paths) if self.folder else Corpus()

    def documents(self, workers: Workers) -> list[Document]:
        """Up to `sample` documents, chosen by the hash of their text. Of two with the same text, the last is used."""
        by_text: dict[int, Document] = {}
        for each in self._read(workers):
            if each.keywords and self.split in ("all", split_of(each.id)):
                by_text[int(text_ids([text_of(each)])[0])] = each
            if len(by_text) == 2 * self.sample:
                by_text = {key: by_text[key] for key in sorted(by_text)[: self.sample]}
        return [by_text[key] for key in sorted(by_text)[: self.sample]]

    def too_few(self, found: int, needed: str) -> MedphraseError:
        """The error for a dataset in which too few documents have what is `needed`."""
        where = ", ".join(map(str, self.paths)) or (self.folder and self.folder.path)
        advice = 'Give documents with "keyphrases"' if self.paths else "Index recent citations"
        split = ""
        if self.split != "all":
            split = f" in the {self.split} split"
            advice += ", or use --split all"
        error = InputError if self.paths else LibraryError
        return error(f"{where}: {found:,} distinct documents{split} have {needed}. {advice}.")

    def _read(self, workers: Workers) -> Iterator[Document]:
        if self.paths or not self.folder:
            yield from documents_in(self.paths, raise_error)
            return
        chosen = sampled_rows(self.folder, self.folder.read_manifest(), self.sample, workers)
        for documents in workers.run("Reading", _with_keywords, [(self.folder, *each) for each in chosen]):
            yield from documents


def _with_keywords(folder: Folder, part: int, rows: Array) -> list[Document]:
    stored = filter(has_keywords, parts.read_citations(folder, part, rows))
    return [from_citation(decode_citation(each)) for each in stored]
