"""The end of stage 4: a label for each variant key that has none.

A server counts a facet by its text, so a key must have one label in all citations. It keeps the first that it gets,
until the next snapshot. The side index's spellings choose it; for a key that is too rare for those, its keyphrases do.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, groupby, starmap
from operator import itemgetter
from typing import Any

import pyarrow as pa
from msgspec import structs

from medphrase.batching import batched
from medphrase.pipeline.compaction import add_layer
from medphrase.pipeline.executors.workers import Workers
from medphrase.store import parts
from medphrase.store.catalog import Catalog
from medphrase.store.folder import Folder
from medphrase.store.labels import LabelTable, decode_keyphrases, key_ids
from medphrase.store.layers import IdRange, Spill, column
from medphrase.store.manifest import Layer, Manifest, Part, Segment
from medphrase.store.statistics import PhraseTable, ScoreTable
from medphrase.stored_citation import KeyedPhrase
from medphrase_scoring.phrases.labels import Spelling, best_spelling, commonest_spelling
from medphrase_scoring.phrases.variants import Rule

_ROWS_PER_TASK = 100_000
_CITATIONS_PER_TASK = 20_000

_Choice = Callable[[list[Any]], str]
"""From the rows of one key's spellings, without their ids, to its label."""


def label_keys(folder: Folder, manifest: Manifest, workers: Workers) -> None:
    """Label the keys of the phrases that were scored, and of the keyphrases that were attached, since the last time."""
    due = [(part, entry) for part, entry in manifest.parts.items() if entry.keyphrases and not entry.is_labelled]
    since = manifest.labelled_generation
    if not due and since == manifest.scored_generation:
        return
    scores, phrases = ScoreTable.of(folder, manifest).since(since), PhraseTable.of(folder, manifest)
    labels = LabelTable.of(folder, manifest)
    listed = [(labels, scores, phrases, id_range, since) for id_range in scores.ranges(_ROWS_PER_TASK)]
    best = partial(_best, manifest.snapshot.settings.variants)
    _add_labels(folder, manifest, workers.run("Listing variants", _listed_spellings, listed), best, workers)

    labels, catalog = LabelTable.of(folder, manifest), Catalog.of(folder, manifest)
    rare = [(labels, catalog, batch) for batch in batched(due, lambda item: item[1].rows, _CITATIONS_PER_TASK)]
    _add_labels(folder, manifest, workers.run("Listing rare keyphrases", _rare_spellings, rare), _commonest, workers)

    manifest.parts |= {part: structs.replace(entry, is_labelled=True) for part, entry in due}
    manifest.labelled_generation = manifest.scored_generation
    folder.commit(manifest)
    folder.clear_scratch()


def _listed_spellings(
    labels: LabelTable, scores: ScoreTable, phrases: PhraseTable, id_range: IdRange, since: int
) -> list[Segment]:
    scored = scores.between(id_range)
    scored = scored.filter(column(scored, "generation") > since)
    listed = phrases.find(column(scored, "id"), ["text", "citations"])
    spellings = {"text": listed["text"], "quality": scored["quality"], "citations": listed["citations"]}
    return _spill_unlabelled(labels, scored["key"].to_pylist(), spellings)


def _rare_spellings(labels: LabelTable, catalog: Catalog, batch: Sequence[tuple[int, Part]]) -> list[Segment]:
    """Superseded citations need labels too, as one may come back. They have no vote: repacking drops them in time."""
    votes = Counter[tuple[str, str]]()
    for part, entry in batch:
        current = set(parts.citations_in(catalog, part)["row"].to_pylist())
        for row, stored in enumerate(parts.read_keyphrases(catalog.folder, entry.keyphrases)):
            pairs = chain.from_iterable(map(KeyedPhrase.spellings, decode_keyphrases(stored)))
            votes.update(pairs if row in current else dict.fromkeys(pairs, 0))
    spellings = {"text": [" ".join(text.split()) for _, text in votes], "votes": list(votes.values())}
    return _spill_unlabelled(labels, [key for key, _ in votes], spellings)


def _spill_unlabelled(labels: LabelTable, keys: list[str], spellings: dict[str, Any]) -> list[Segment]:
    ids = key_ids(keys)
    return Spill(labels.folder).write(pa.table({"id": ids} | spellings).filter(labels.lacks(ids)).sort_by("id"))


def _add_labels(
    folder: Folder, manifest: Manifest, spilled: Iterator[list[Segment]], choose: _Choice, workers: Workers
) -> None:
    spill = Spill(folder, [Layer(manifest.generation, list(chain(*spilled)))])
    calls = [(spill.within(id_range), id_range, choose) for id_range in spill.ranges(_ROWS_PER_TASK)]
    add_layer(folder, manifest, LabelTable, list(chain(*workers.run("Choosing labels", _choose, calls))), workers)


def _choose(spill: Spill, id_range: IdRange, choose: _Choice) -> list[Segment]:
    rows = zip(*spill.gather(id_range).sort_by("id").to_pydict().values(), strict=True)
    labels = {key: choose([row[1:] for row in its_rows]) for key, its_rows in groupby(rows, itemgetter(0))}
    return LabelTable(spill.folder).write(pa.table([list(labels), list(labels.values())], schema=LabelTable.schema))


def _best(rule: Rule, rows: list[tuple[str, float, int]]) -> str:
    return best_spelling(starmap(Spelling, rows), rule)


def _commonest(rows: list[tuple[str, int]]) -> str:
    votes = Counter[str]()
    for text, count in rows:
        votes[text] += count
    return commonest_spelling(votes)
