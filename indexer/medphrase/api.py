"""The public functions. Heavy libraries are imported only by the calls that need them."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from medphrase.citation import Citation, Deletion
from medphrase.connection import Server, StrPath, locate
from medphrase.engines.base import Engine, Layout
from medphrase.errors import InputError, UsageError, require_at_least
from medphrase.io import text_files
from medphrase.io.writers.lines import source
from medphrase.io.writers.tables import table
from medphrase.library import Library
from medphrase.query import translate as translation
from medphrase.query.ast import quoted
from medphrase.query.request import as_tuple
from medphrase.results.build import Enrichment, Status, Summary, Verification
from medphrase.results.evaluation import KeyphraseEvaluation, QualityEvaluation, TrainedModel, TrainedRanker
from medphrase.results.search import Extraction, ListedPhrase, ThemeLevel, Themes, Translation
from medphrase.search.themes import ids
from medphrase.store.folder import Folder
from medphrase.store.manifest import SourceFields
from medphrase_scoring.text import folding

if TYPE_CHECKING:
    from medphrase.extraction.datasets import Dataset
    from medphrase.extraction.extractor import Extractor
    from medphrase.pipeline.settings import SettingsUpdate

TOP = 10
SAMPLE = 60_000  # citations, to train on or to evaluate


def open(library: "StrPath | Server" = None, *, server: Server = None, index_name: str | None = None) -> Library:
    """Open a library by its folder, a server's URL, or your own `elasticsearch.Elasticsearch`.

    What is not given comes from the environment, and then from what the library remembers.
    """
    if library is None or isinstance(library, os.PathLike) or (isinstance(library, str) and "://" not in library):
        return Library(locate(library, server, index_name))
    if server is not None:
        raise UsageError("Give the server once: as the first argument, or as `server` beside a library's folder.")
    return Library(locate(None, library, index_name))


def index(
    paths: StrPath | Iterable[StrPath],
    library: StrPath | None = None,
    *,
    server: Server = None,
    index_name: str | None = None,
    vocabulary: StrPath | Iterable[StrPath] | None = None,
    variants: str | None = None,
    model: StrPath | Iterable[StrPath] | None = None,
    method: str | None = None,
    workers: int | None = None,
    memory: str | int | None = None,
    scheduler: str | None = None,
    rescore: bool = False,
    progress: bool = True,
) -> Summary:
    """Create or update a library from files and folders, and bring its engine up to date.

    The library remembers `vocabulary` (one file or several), `variants` ("careful" or "paper"), `model` ("default",
    "paper" or files) and the keyphrases' `method` ("default", "sarkar" or "kea"). If a file is bad or the server fails,
    the rest is kept and `IncompleteIndexing` is raised.
    """
    from medphrase.pipeline import build
    from medphrase.pipeline.executors.workers import Workers

    given, location = _paths(paths), locate(library, server, index_name)
    settings = _settings(vocabulary, variants, model, method)
    return build.index(given, location, settings, rescore, Workers(workers, progress, scheduler, memory))


def enrich(
    library: StrPath | None = None,
    *,
    server: Server = None,
    index_name: str | None = None,
    title: str | None = None,
    text: str | Sequence[str] = (),
    vocabulary: StrPath | Iterable[StrPath] | None = None,
    variants: str | None = None,
    model: StrPath | Iterable[StrPath] | None = None,
    method: str | None = None,
    workers: int | None = None,
    memory: str | int | None = None,
    scheduler: str | None = None,
    rescore: bool = False,
    dry_run: bool = False,
    progress: bool = True,
) -> Enrichment:
    """Add a `medphrase` object, with keyphrases, to each new or changed document of an index of your own.

    `title` and `text` name the fields to read. The folder `library` keeps the working data, and remembers the index,
    the fields and the settings, which are those of `index`.
    """
    from medphrase.pipeline import enrich as enriching
    from medphrase.pipeline.executors.workers import Workers

    location, fields = locate(library, server, index_name), SourceFields(title, tuple(dict.fromkeys(as_tuple(text))))
    settings = _settings(vocabulary, variants, model, method)
    return enriching.enrich(location, fields, settings, rescore, dry_run, Workers(workers, progress, scheduler, memory))


def _settings(
    vocabulary: StrPath | Iterable[StrPath] | None,
    variants: str | None,
    model: StrPath | Iterable[StrPath] | None,
    method: str | None,
) -> "SettingsUpdate":
    from medphrase.pipeline.settings import METHODS, SettingsUpdate

    named = [model] if isinstance(model, str | os.PathLike) else model or ()
    models = [str(each) if each in METHODS else _paths(each)[0] for each in named]
    return SettingsUpdate.read(None if vocabulary is None else _paths(vocabulary), variants, models, method)


def publish(
    library: StrPath | None = None,
    *,
    server: Server = None,
    index_name: str | None = None,
    shards: int | None = None,
    replicas: int | None = None,
    rebuild: bool = False,
    replace: bool = False,
    workers: int | None = None,
    memory: str | int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Status:
    """Put a library on a server, or with `server="none"` on the embedded engine. The library remembers the place."""
    from medphrase.pipeline import build
    from medphrase.pipeline.executors.workers import Workers

    require_at_least(1, shards=shards)
    require_at_least(0, replicas=replicas)
    location = locate(library, server, index_name)
    if location.target.server is None and (shards, replicas) != (None, None):
        raise UsageError("Shards and replicas are a server's. Give --server too.")
    build.publish_library(
        location, Layout(shards, replicas), rebuild, replace, Workers(workers, progress, scheduler, memory)
    )
    with Library(location) as published:
        return published.status()


def verify(
    library: StrPath | None = None,
    *,
    server: Server = None,
    index_name: str | None = None,
    repair: bool = False,
    quick: bool = False,
    workers: int | None = None,
    memory: str | int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Verification:
    """Check that a library's ledger, tables and engine agree, and with `repair` make them.

    `quick` checks files and totals, but neither counts the text again nor reads the engine's documents.
    """
    from medphrase.pipeline import build
    from medphrase.pipeline.executors.workers import Workers
    from medphrase.pipeline.verify import repair as repairing

    with build.locked(locate(library, server, index_name), Workers(workers, progress, scheduler, memory)) as locked:
        return repairing.verify(locked, repair, quick)


def train_quality(
    output: StrPath,
    known: StrPath | Iterable[StrPath] = (),
    library: StrPath | None = None,
    *,
    method: str = "default",
    sample: int = SAMPLE,
    workers: int | None = None,
    progress: bool = True,
) -> TrainedModel:
    """Learn a quality model from a library's text, and write it to `output`, for `index(model=...)`.

    `known` are files of good phrases, in any vocabulary format. Without them, the library's own known phrases serve.
    """
    from medphrase.pipeline import evaluation
    from medphrase.pipeline.executors.workers import Workers

    require_at_least(1, sample=sample)
    with Workers(workers, progress) as pool:
        return evaluation.train(_folder(library), _paths(known), method, _paths(output)[0], sample, pool)


def evaluate_quality(
    library: StrPath | None = None,
    *,
    known: StrPath | Iterable[StrPath] = (),
    plots: StrPath | None = None,
    quick: bool = False,
    sample: int = SAMPLE,
    workers: int | None = None,
    progress: bool = True,
) -> QualityEvaluation:
    """Run the experiments of Kim et al. 2012 on a library. `known` stands for its vocabulary; `plots` is a folder.

    `quick` leaves out the sweeps and the removal of features.
    """
    from medphrase.pipeline import evaluation
    from medphrase.pipeline.executors.workers import Workers

    require_at_least(1, sample=sample)
    folder, plot_folder = _folder(library), None if plots is None else _paths(plots)[0]
    with Workers(workers, progress) as pool:
        return evaluation.evaluate(folder, _paths(known), not quick, plot_folder, sample, pool)


def extract(
    text: str = "",
    top: int = TOP,
    *,
    title: str = "",
    body: str = "",
    method: str = "default",
    model: StrPath | None = None,
    library: StrPath | Library | None = None,
) -> Extraction:
    """The keyphrases and abbreviations of a plain text; or with `title` or `body`, of an abstract.

    It needs no library. Given one, as a folder, a server's URL or an open `Library`, it uses that library's statistics,
    keys and labels. Only a folder also holds the library's own keyphrase model.
    """
    from medphrase.extraction.extractor import document_of

    return next(_extractor(top, method, model, library).extract([document_of(text, title, body)]))


def extract_texts(
    texts: Iterable[str],
    top: int = TOP,
    *,
    method: str = "default",
    model: StrPath | None = None,
    library: StrPath | Library | None = None,
) -> Iterator[Extraction]:
    """As `extract`, for each of many plain texts, and far quicker. Their ids count from 1."""
    from medphrase.extraction.extractor import document_of

    texts = [texts] if isinstance(texts, str) else texts
    documents = (dataclasses.replace(document_of(text, "", ""), id=str(number)) for number, text in enumerate(texts, 1))
    return _extractor(top, method, model, library).extract(documents)


def extract_files(
    paths: StrPath | Iterable[StrPath],
    top: int = TOP,
    *,
    method: str = "default",
    model: StrPath | None = None,
    library: StrPath | Library | None = None,
    on_error: Callable[[InputError], object] | None = None,
) -> Iterator[Extraction]:
    """As `extract`, for each document of text, JSON, JATS, PDF, MEDLINE, RIS and CSV files. `-` is standard input.

    A bad file or record raises `InputError` once the others are done, unless `on_error` takes it.
    """
    return _extractor(top, method, model, library).extract_files(_paths(paths), on_error)


def themes(
    documents: StrPath | Iterable[Any],
    query: str = "",
    *,
    count: int | None = None,
    title: str | None = None,
    text: str | Sequence[str] = (),
    on_error: Callable[[InputError], object] | None = None,
) -> Themes:
    """Group documents by subject, with no library. Their ids go in `pmids`. No label restates `query`.

    `documents` is a file that `extract_files` reads, or a list of strings, mappings, a search engine's hits,
    `Citation`s or `Path`s. `title` and `text` name the fields to read. A bad file or record raises `InputError`, unless
    `on_error` takes it.
    """
    from medphrase.extraction.themes import group_documents

    return group_documents(documents, query, count, title, as_tuple(text), on_error)


def _extractor(top: int, method: str, model: StrPath | None, library: StrPath | Library | None) -> "Extractor":
    from medphrase.extraction.extractor import Extractor

    if isinstance(library, str) and "://" in library:
        library = open(library)
    if isinstance(library, Library):
        source: Folder | Engine | None = library._folder_or_engine()
    else:
        source = None if library is None else _folder(_paths(library)[0])
    return Extractor.of(top, method, None if model is None else _paths(model)[0], source)


def train_keyphrases(
    output: StrPath,
    paths: StrPath | Iterable[StrPath] = (),
    library: StrPath | None = None,
    *,
    split: str | None = None,
    sample: int = SAMPLE,
    workers: int | None = None,
    progress: bool = True,
) -> TrainedRanker:
    """Adapt the shipped keyphrase model to the authors' keywords in files, or else in a library.

    `split` is "train", "dev", "test" or "all": by default all of the files, or the library's training split.
    """
    from medphrase.extraction import evaluation
    from medphrase.pipeline.executors.workers import Workers

    require_at_least(1, sample=sample)
    with Workers(workers, progress) as pool:
        return evaluation.train(
            _source(paths, library, split or ("all" if paths else "train"), sample), _paths(output)[0], pool
        )


def evaluate_keyphrases(
    paths: StrPath | Iterable[StrPath] = (),
    library: StrPath | None = None,
    *,
    model: StrPath | None = None,
    split: str | None = None,
    min_keywords: int = 1,
    sample: int = SAMPLE,
    workers: int | None = None,
    progress: bool = True,
) -> KeyphraseEvaluation:
    """Score each method against the authors' keywords: by default in all of the files, or a library's test split."""
    from medphrase.extraction import evaluation
    from medphrase.pipeline.executors.workers import Workers

    require_at_least(1, sample=sample, keywords=min_keywords)
    source = _source(paths, library, split or ("all" if paths else "test"), sample)
    with Workers(workers, progress) as pool:
        return evaluation.evaluate(source, None if model is None else _paths(model)[0], min_keywords, pool)


def _source(paths: StrPath | Iterable[StrPath], library: StrPath | None, split: str, sample: int) -> "Dataset":
    from medphrase.extraction.datasets import Dataset

    files = _paths(paths)
    return Dataset(files, None if files and library is None else _folder(library), split, sample)


def read(path: StrPath) -> Iterator[Citation | Deletion]:
    """A file's citations and deletions, streamed in their order. At damage, `InputError` is raised."""
    from medphrase.io.medline import reader

    return reader.read(Path(path).expanduser())


def read_text(file: StrPath | BinaryIO, name: str = "the file") -> str:
    """The text of a strategy or a list, in any encoding that `index` reads. Errors call an open file `name`."""
    if isinstance(file, str | os.PathLike):
        return text_files.read_text(_paths(file)[0], os.fspath(file))
    return text_files.read_text(file, name)


def translate(
    query: str = "", *, strategy: str | None = None, to: str | None = None, dialect: str = "auto"
) -> Translation:
    """A query or a strategy in the syntax of "pubmed" or "ovid", by default the other one. It needs no library."""
    return translation.translate(query, strategy, to, dialect, None)


def query_term(text: str, tag: str) -> str:
    """Any text as one quoted term of a query: `query_term("heart attack", "tiab")` is `"heart attack"[tiab]`."""
    return str(quoted(text, tag))


def search_words(text: str) -> list[str]:
    """The words that a search matches in a text: `COVID-19` gives `covid` and `19`."""
    return folding.search_words(text)


def theme_levels(theme: str | None) -> list[ThemeLevel]:
    """The themes that an id names: its parents, outermost first, and then itself. A bad id raises `UnknownTheme`."""
    steps, levels = ids.steps_of(theme), []
    for depth, step in enumerate(steps, 1):
        level_id = ids.id_of(steps[:depth])
        levels.append(ThemeLevel(level_id, ids.short_id(level_id), dict(step.in_force.items())))
    return levels


def format_source(citation: Citation) -> str:
    """Where a citation appeared, as PubMed writes it: `Stroke. 2019 Mar;50(3):697-704.`"""
    return source(citation)


def phrases_csv(phrases: Iterable[ListedPhrase]) -> Iterator[str]:
    """The rows of `Library.phrases` as lines of CSV, after a header. They are safe to open in a spreadsheet."""
    return table(phrases, ListedPhrase)


def _folder(library: StrPath | None) -> Folder:
    """For calls that use no engine, whatever server the library remembers."""
    return locate(library, "none", None).folder


def _paths(given: StrPath | Iterable[StrPath]) -> list[Path]:
    names = [given] if isinstance(given, str | os.PathLike) else list(given)
    if "" in names:  # as from a shell variable that is not set
        raise UsageError("A path is empty. For the current folder, write `.`")
    return [Path(name).expanduser() for name in names]
