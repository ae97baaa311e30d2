"""Stage 4: keyphrases for the citations that lack them."""

import time

from medphrase.files import new_name
from medphrase.pipeline.workers import Workers
from medphrase.store import parts
from medphrase.store.folder import Folder
from medphrase.store.layers import column
from medphrase.store.manifest import Manifest, Part, Snapshot
from medphrase.store.statistics import Phrases, aligned
from medphrase_scoring.arrays import Array, Ids
from medphrase_scoring.keyphrases.unsupervised import rank
from medphrase_scoring.phrases.candidates import find_candidates
from medphrase_scoring.phrases.features import SUMS
from medphrase_scoring.text.tokens import tokenise

_SECONDS_BETWEEN_COMMITS = 60


def attach_keyphrases(folder: Folder, manifest: Manifest, rescore: bool, workers: Workers) -> None:
    """All citations are scored anew on request, when the library has doubled, or when its floor has risen."""
    snapshot = manifest.snapshot
    if rescore or manifest.citations >= max(2 * snapshot.citations, 1) or manifest.floor != snapshot.floor:
        manifest.snapshot = snapshot = Snapshot(new_name(), manifest.citations, manifest.floor)
    phrases = Phrases.of(folder, manifest)
    due = [part for part, entry in manifest.parts.items() if entry.snapshot != snapshot.name]
    calls = [(phrases, part, manifest.citations, manifest.floor) for part in due]
    committed = time.monotonic()
    for part, name in workers.run("Choosing keyphrases", _attach, calls):
        manifest.parts[part] = Part(manifest.parts[part].live, name, snapshot.name)
        if time.monotonic() - committed > _SECONDS_BETWEEN_COMMITS:
            folder.commit(manifest)
            committed = time.monotonic()
    folder.commit(manifest)


def _attach(phrases: Phrases, part: int, citations: int, floor: int) -> tuple[int, str]:
    def look_up(ids: Ids) -> dict[str, Array]:
        rows = phrases.find(ids)
        return aligned(rows.filter(column(rows, "citations") >= floor), ids, SUMS)

    ranked = rank(find_candidates(tokenise(parts.read_passages(phrases.folder, part))), look_up, citations)
    return part, parts.write_keyphrases(phrases.folder, ranked)
