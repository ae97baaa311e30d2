"""The themes of documents that the caller has in hand. It needs no library."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from medphrase.citation import Citation
from medphrase.deadlines import check_deadline
from medphrase.engines.clauses import Everything
from medphrase.errors import QueryError, UsageError
from medphrase.extraction.extractor import OnError, documents_in, raise_error, source_of, text_of
from medphrase.io.documents.document import Document, from_citation
from medphrase.io.documents.json_records import record_document
from medphrase.io.documents.reader import read_json_records
from medphrase.io.limits import DocumentError
from medphrase.io.medline.prose import TITLE_NOTE, is_placeholder
from medphrase.query.ast import terms
from medphrase.query.pubmed.parser import check_text, parse
from medphrase.results.search import Themes
from medphrase.search.themes.browser import check_count, described, warnings_of
from medphrase.search.themes.finder import ThemeFinder
from medphrase.search.themes.ids import name_of
from medphrase.search.themes.in_memory import HitsInMemory
from medphrase_scoring.text.folding import search_words

MAX_DOCUMENTS = 50_000
MAX_READ = 10_000  # characters of a title and abstract
_MAX_TERMS = 32  # of a query, and words of a term
_FIRST_SENTENCE = re.compile(r".{20,300}?(?:[.?!](?= [^a-z])|$)")
_FIRST_WORDS = re.compile(r".{20,300}(?= )")
_TEXT_FIELDS = ("title", "abstract", "body", "text")
_IDS_SHOWN = 3
_NO_ABSTRACTS = (
    "No document has more than a title. The rest is read from a field `abstract`, `body` or `text`, "
    "unless you name others."
)


def group_documents(
    documents: object, query: str, count: int | None, title: str | None, text: Sequence[str], on_error: OnError | None
) -> Themes:
    check_count(count)
    asked = _terms_of(query)
    texts: dict[str, list[str]] = {}
    repeated: list[str] = []
    reader_warnings: list[str] = []
    has_abstracts = False
    for number, document in enumerate(_read(documents, title, text, on_error or raise_error), 1):
        check_deadline()
        _check_number(number)
        has_abstracts |= any(value for name, value in document.fields.items() if name != "title")
        reader_warnings += document.warnings
        if document.id in texts:
            repeated.append(document.id)
        else:
            texts[document.id] = _passages(document)
    empty = [id for id, passages in texts.items() if not passages]
    # By a hash of the text, so that the themes depend neither on the documents' order nor on their ids.
    shuffled = sorted(texts.keys() - empty, key=lambda id: (sha256(" ".join(texts[id]).encode()).digest(), id))
    finder = ThemeFinder(HitsInMemory({id: texts[id] for id in shuffled}))
    found = finder.find(Everything(), asked, count, infers_query=not asked)

    warnings = [*warnings_of(found, count), *reader_warnings[:_IDS_SHOWN]]
    if unshown := len(reader_warnings[_IDS_SHOWN:]):
        warnings.append(f"There are {unshown:,} more such warnings. `medphrase extract` shows them all.")
    if repeated:
        warnings.append(f"Some ids are given more than once: {_listing(repeated)}. The first of each is used.")
    if empty:
        warnings.append(f"Some documents have no text, and are in no theme: {_listing(empty)}.")
    if texts and not has_abstracts:
        warnings.append(_NO_ABSTRACTS)
    labels = found.labels
    return Themes(
        total=len(texts),
        analysed=len(texts),
        translation=query,
        themes=tuple(described(each, labels, name_of(labels[each.number]), "") for each in found.groups),
        unassigned=(*found.unassigned, *empty),
        shared=found.shared,
        warnings=tuple(warnings),
    )


def _terms_of(query: str) -> tuple[str, ...]:
    """What a query asks for. Of one in another engine's syntax, only the words can be told."""
    if not query.strip():
        return ()
    check_text(query)
    try:
        texts = [term.text for term in terms(parse(query)[0], only_wanted=True)]
    except QueryError:
        texts = [" ".join(search_words(query))]
    return tuple(" ".join(text.split()[:_MAX_TERMS]) for text in texts[:_MAX_TERMS] if search_words(text))


def _read(documents: object, title: str | None, text: Sequence[str], on_error: OnError) -> Iterator[Document]:
    if isinstance(documents, str | os.PathLike):
        documents = [Path(documents)]
    if isinstance(documents, Mapping | bytes) or not isinstance(documents, Iterable):
        raise UsageError(
            f"Give the documents as a list, not {type(documents).__name__}. "
            'Of a search engine\'s reply, give `reply["hits"]["hits"]`.'
        )
    if isinstance(documents, Sequence):
        _check_number(len(documents))
    for number, each in enumerate(documents, 1):
        match each:
            case os.PathLike() if title or text:
                yield from _read(read_json_records(*source_of(Path(each).expanduser())), title, text, on_error)
            case os.PathLike():
                yield from documents_in([Path(each).expanduser()], on_error)
            case Citation():
                yield from_citation(each)
            case str() | None:
                yield _document({"text": each}, number)
            case Mapping():
                yield _document(_record(each, title, text), number)
            case _:
                raise UsageError(f"Document {number} is {type(each).__name__}. Give a string or a mapping.")


def _record(given: Mapping[Any, Any], title: str | None, text: Sequence[str]) -> dict[str, Any]:
    """A mapping or a search engine's hit, as a record of JSON Lines."""
    source = next((given[name] for name in ("_source", "fields") if isinstance(given.get(name), Mapping)), given)
    fields = {str(name).lower(): value for name, value in source.items()}
    record: dict[str, Any]
    if text:
        record = {"abstract": "\n\n".join(_text_at(source, name) for name in text)}
    else:
        record = {name: _text_at(fields, name) for name in _TEXT_FIELDS}
    record["title"] = _text_at(source, title) if title else _text_at(fields, "title")
    ids = given.get("_id"), given.get("id"), fields.get("id"), fields.get("pmid")
    id = next((each for each in ids if each is not None), None)
    return record | {"id": id if id is None or isinstance(id, float) else str(id)}


def _text_at(value: object, path: str = "") -> str:
    """The text of a field. As on a server, a name with dots leads into objects, and any field may hold a list."""
    match value:
        case list() | tuple():
            return "\n\n".join(filter(None, (_text_at(each, path) for each in value)))
        case Mapping() if path in value:
            return _text_at(value[path])
        case Mapping() if path:
            name, _, rest = path.partition(".")
            return _text_at(value.get(name), rest)
    return value if isinstance(value, str) and not path else ""


def _document(record: dict[str, Any], number: int) -> Document:
    document = record_document(record, str(number), "")
    if isinstance(document, DocumentError):
        raise UsageError(f"Document {number}: {document}")
    return document


def _passages(document: Document) -> list[str]:
    """A title and the paragraphs of an abstract, or nothing if there are no words.

    The start of the body stands in for a missing abstract, and the first sentence for a missing title.
    """
    text = text_of(document)
    title, *abstract = text.passages[: len(text.passages) - text.body]
    passages, room = [], MAX_READ
    for passage in (TITLE_NOTE.sub("", title), *abstract):
        if not is_placeholder(passage := " ".join(passage[: max(room, 0)].split())):
            passages.append(passage)
            room -= len(passage)
    if passages and is_placeholder(title):
        passages[:1] = filter(None, _split_off_title(passages[0]))
    return passages


def _split_off_title(paragraph: str) -> tuple[str, str]:
    title = _FIRST_SENTENCE.match(paragraph) or _FIRST_WORDS.match(paragraph)
    end = title.end() if title else len(paragraph)
    return paragraph[:end], paragraph[end:].lstrip()


def _check_number(documents: int) -> None:
    if documents > MAX_DOCUMENTS:
        raise UsageError(f"Up to {MAX_DOCUMENTS:,} documents can be grouped. Give a sample, or index them.")


def _listing(ids: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(ids))
    more = f" and {len(distinct) - _IDS_SHOWN:,} more" if len(distinct) > _IDS_SHOWN else ""
    return ", ".join(id[:60] for id in distinct[:_IDS_SHOWN]) + more
