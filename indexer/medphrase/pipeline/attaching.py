"""Stage 6: keyphrases for the citations that lack them."""

import time

from medphrase.pipeline.workers import Workers
from medphrase.store import parts
from medphrase.store.folder import Folder
from medphrase.store.layers import column
from medphrase.store.manifest import Manifest, Part
from medphrase.store.statistics import Phrases, aligned
from medphrase.store.vocabulary import Keys
from medphrase_scoring.arrays import Array, Ids
from medphrase_scoring.keyphrases.grouping import with_keys
from medphrase_scoring.keyphrases.unsupervised import rank
from medphrase_scoring.phrases.candidates import find_candidates
from medphrase_scoring.phrases.features import SUMS
from medphrase_scoring.text.tokens import tokenise

_SECONDS_BETWEEN_COMMITS = 60


def attach_keyphrases(folder: Folder, manifest: Manifest, workers: Workers) -> None:
    snapshot, phrases, keys = manifest.snapshot, Phrases.of(folder, manifest), Keys.of(folder, manifest)
    due = [part for part, entry in manifest.parts.items() if entry.snapshot != snapshot.name]
    calls = [(phrases, keys, part, manifest.citations, manifest.floor) for part in due]
    committed = time.monotonic()
    for part, name in workers.run("Choosing keyphrases", _attach, calls):
        manifest.parts[part] = Part(manifest.parts[part].live, name, snapshot.name)
        if time.monotonic() - committed > _SECONDS_BETWEEN_COMMITS:
            folder.commit(manifest)
            committed = time.monotonic()
    folder.commit(manifest)


def _attach(phrases: Phrases, keys: Keys, part: int, citations: int, floor: int) -> tuple[int, str]:
    def look_up(ids: Ids) -> dict[str, Array]:
        rows = phrases.find(ids)
        return aligned(rows.filter(column(rows, "citations") >= floor), ids, SUMS)

    tokens = tokenise(parts.read_passages(phrases.folder, part))
    ranked = rank(find_candidates(tokens), look_up, citations)
    return part, parts.write_keyphrases(phrases.folder, with_keys(tokens, ranked, keys))
