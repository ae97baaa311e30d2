"""A citation's way from a file to an engine."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path

from msgspec import structs

from medphrase.connection import Place, connect, publication_of
from medphrase.engines.base import Engine, Layout, ServerDown
from medphrase.errors import IncompleteIndexing, ServerError
from medphrase.files import new_name
from medphrase.pipeline.attaching import attach_keyphrases
from medphrase.pipeline.counting import count_phrases
from medphrase.pipeline.merging import add_layer
from medphrase.pipeline.publishing import check_ownership, publish
from medphrase.pipeline.reading import read_files
from medphrase.pipeline.revising import work_out_changes
from medphrase.pipeline.scoring import score_phrases
from medphrase.pipeline.settings import Choices
from medphrase.pipeline.snapshots import renew_if_due
from medphrase.pipeline.sources import Source, in_waves, not_yet_loaded, survey
from medphrase.pipeline.workers import Workers
from medphrase.results.building import Summary
from medphrase.store.catalog import Catalog
from medphrase.store.folder import Folder
from medphrase.store.manifest import LoadedFile, Manifest
from medphrase.store.statistics import floor_for

# Files are applied and committed about this many compressed bytes at a time. That bounds memory and scratch space,
# and makes a first build the same thing as a series of updates.
WAVE_WEIGHT = 1 << 30


def index(paths: Sequence[Path], place: Place, choices: Choices, rescore: bool, workers: Workers) -> Summary:
    found = survey(paths)
    errors, folder = found.errors, place.folder
    if errors and not found.sources:
        raise IncompleteIndexing(errors, None)
    tally: Counter[str] = Counter()
    with closing(connect(place, workers.count)) as engine:
        with suppress(ServerDown):  # the library can go ahead, and the server catch up later
            check_ownership(engine, folder.read_manifest().library_id if folder.exists() else None)
        with folder.writing(target_if_new=place.target if paths else None) as manifest, workers:
            warnings = choices.remember(folder, manifest)
            new = not_yet_loaded(found.sources, manifest.files, workers)
            with workers.bar("Reading", sum(source.weight for source in new), "B") as bar:
                for wave in in_waves(list(new), WAVE_WEIGHT):
                    files = {source: new[source] for source in wave}
                    tally.update(_apply(folder, manifest, files, errors, workers, bar.update))
            warnings += _score(folder, manifest, rescore, workers)
            try:
                check_ownership(engine, manifest.library_id)
                _publish(place, manifest, engine, Layout(), workers, rebuild=False, remember=not manifest.was_published)
            except ServerError as error:
                errors.append(f"{error} The library has the citations, and the next `index` or `publish` sends them.")
    summary = Summary(
        **{name: tally[name] for name in ("added", "revised", "deleted", "skipped", "files_applied")},
        files_already_loaded=len(found.sources) - len(new),
        citations=manifest.citations,
        phrases=publication_of(manifest).phrases,
        warnings=(*(f"{path} is not a MEDLINE file, and was passed over." for path in found.ignored), *warnings),
    )
    if errors:
        raise IncompleteIndexing(errors, summary)
    return summary


def _apply(
    folder: Folder,
    manifest: Manifest,
    files: dict[Source, LoadedFile],
    errors: list[str],
    workers: Workers,
    advance: Callable[[float], object],
) -> dict[str, int]:
    """Read a wave of files, count what they change, and commit."""
    generation = manifest.generation + 1
    reads = list(read_files(folder, list(files), generation, workers, advance))
    errors += [read.error for read in reads if read.error]
    catalog = Catalog.of(folder, manifest)
    changes = work_out_changes(catalog, reads, generation)

    manifest.history.append(new_name())
    manifest.citations += changes.added - changes.deleted
    manifest.floor = max(manifest.floor, floor_for(manifest.citations))
    count_phrases(folder, manifest, changes, workers)
    add_layer(folder, manifest, Catalog, catalog.write(changes.winners), workers)
    manifest.use_parts(changes.part_use)
    manifest.data_date = max(filter(None, [manifest.data_date, *(read.last_revised for read in reads)]), default=None)
    whole = [read for read in reads if not read.error]
    manifest.files += [
        structs.replace(files[read.source], citations=len(read.pmids), deletions=read.deletions) for read in whole
    ]
    folder.commit(manifest)
    folder.sweep()

    done = {"added": changes.added, "revised": changes.revised, "deleted": changes.deleted}
    records = sum(len(read.pmids) + read.deletions for read in reads)
    return done | {"skipped": records - sum(done.values()), "files_applied": len(whole)}


def _score(folder: Folder, manifest: Manifest, rescore: bool, workers: Workers) -> list[str]:
    warnings = renew_if_due(folder, manifest, rescore, workers)
    score_phrases(folder, manifest, workers)
    attach_keyphrases(folder, manifest, workers)
    return warnings


def publish_library(place: Place, layout: Layout, rebuild: bool, replace: bool, workers: Workers) -> None:
    with place.folder.writing() as manifest, closing(connect(place, workers.count)) as engine, workers:
        if not replace:
            check_ownership(engine, manifest.library_id)
        _score(place.folder, manifest, False, workers)  # in case the last run was stopped
        _publish(place, manifest, engine, layout, workers, rebuild=rebuild, remember=True)


def _publish(
    place: Place, manifest: Manifest, engine: Engine, layout: Layout, workers: Workers, *, rebuild: bool, remember: bool
) -> None:
    publish(place.folder, manifest, engine, layout, rebuild, workers)
    if remember:
        manifest.target, manifest.was_published = place.target, True
        place.folder.commit(manifest)
