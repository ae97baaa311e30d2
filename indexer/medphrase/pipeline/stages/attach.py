"""Stage 4, attach: keyphrases and theme vectors for the parts that the current snapshot has not scored."""

import time
from functools import partial
from itertools import starmap
from operator import add

from msgspec import json, structs

from medphrase.pipeline.executors.workers import Workers
from medphrase.pipeline.stages.label import label_keys
from medphrase.store import parts, resources
from medphrase.store.folder import Folder
from medphrase.store.manifest import Manifest, Snapshot
from medphrase.store.statistics import corpus_of
from medphrase.store.vocabulary import VariantKeys
from medphrase_scoring.keyphrases.batch import AnalyzedBatch, AnnotationReader, Text
from medphrase_scoring.keyphrases.features.corpus import Corpus
from medphrase_scoring.keyphrases.ranking import rank_batch, with_keys
from medphrase_scoring.text import annotations
from medphrase_scoring.text.abbreviations.definitions import find_definitions
from medphrase_scoring.text.tagger.tagger import tag
from medphrase_scoring.text.tokens import tokenise
from medphrase_scoring.themes.vectorizer import vectorize
from medphrase_scoring.themes.vectors import HEADER

MAX_KEYPHRASES = 10
_SECONDS_BETWEEN_COMMITS = 60
_MANY_PARTS = 20


def attach_keyphrases(folder: Folder, manifest: Manifest, workers: Workers) -> None:
    snapshot, corpus, keys = manifest.snapshot, corpus_of(folder, manifest, True), VariantKeys.of(folder, manifest)
    due = [part for part, entry in manifest.parts.items() if entry.snapshot != snapshot.name]
    calls = [(folder, snapshot, corpus, keys, part) for part in due]
    committed = time.monotonic()
    for part, name in workers.run("Choosing keyphrases", _attach, calls):
        manifest.parts[part] = structs.replace(
            manifest.parts[part], keyphrases=name, snapshot=snapshot.name, is_labelled=False
        )
        if time.monotonic() - committed > _SECONDS_BETWEEN_COMMITS:
            folder.commit(manifest)
            committed = time.monotonic()
    folder.commit(manifest)
    if len(due) > _MANY_PARTS:  # publishing will be long, and has no use for the models
        workers.restart()
    label_keys(folder, manifest, workers)


def _attach(folder: Folder, snapshot: Snapshot, corpus: Corpus, keys: VariantKeys, part: int) -> tuple[int, str]:
    passages, years = parts.read_passages_and_years(folder, part)
    batch = AnalyzedBatch(list(map(Text, passages)), _annotation_reader(passages, parts.read_annotations(folder, part)))
    model = resources.read_keyphrase_model(folder, snapshot)
    ranked = rank_batch(batch, model, corpus, snapshot.settings.keyphrase_method, MAX_KEYPHRASES)
    keyed, headers = with_keys(ranked, keys), starmap(HEADER.pack, years)
    vectors = list(map(add, headers, vectorize(batch, ranked, keyed)))
    return part, parts.write_keyphrases(folder, list(map(json.encode, keyed)), vectors)


def _annotation_reader(passages: list[list[str]], saved: dict[int, bytes]) -> AnnotationReader | None:
    """Reuse the annotations that counting saved, and tag only the rows that it skipped."""
    if not saved:
        return None
    if missing := [row for row in range(len(passages)) if row not in saved]:
        tokens = tokenise([passages[row] for row in missing])
        saved |= zip(missing, annotations.pack(tokens, tag(tokens), find_definitions(tokens.text)), strict=True)
    return partial(annotations.unpack, blobs=[saved[row] for row in range(len(passages))])
