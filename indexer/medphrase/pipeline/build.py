"""Running the stages of a build.

`Build.apply` reads and counts files, a wave at a time. `Build.finish` then scores, attaches keyphrases and publishes.
"""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from math import ceil
from pathlib import Path
from time import perf_counter

import numpy as np
import pyarrow as pa
from msgspec import structs

from medphrase.connection import Location, connect, publication_of
from medphrase.engines.base import Engine, Layout, ServerDown
from medphrase.errors import IncompleteIndexing, LibraryError, ServerError, UsageError
from medphrase.pipeline.analyser import fingerprint
from medphrase.pipeline.changes import NO_EVENTS, Changes, compute_changes, files_to_reload, retirements, withdrawals
from medphrase.pipeline.compaction import add_layer, repack
from medphrase.pipeline.executors.workers import Workers
from medphrase.pipeline.inputs import InputFile, InputScan, check_files, in_waves, scan_inputs
from medphrase.pipeline.settings import SettingsUpdate
from medphrase.pipeline.stages import publish as publishing
from medphrase.pipeline.stages.attach import attach_keyphrases
from medphrase.pipeline.stages.count import count_phrases, recount
from medphrase.pipeline.stages.label import label_keys
from medphrase.pipeline.stages.read import read_files
from medphrase.pipeline.stages.score import renew_snapshot_if_due, score_phrases
from medphrase.results.build import Summary
from medphrase.store.catalog import Catalog
from medphrase.store.folder import Folder
from medphrase.store.formats import FORMAT
from medphrase.store.manifest import EDITIONS_PER_YEAR, UNKNOWN_EDITION, LoadedFile, Manifest
from medphrase.store.statistics import min_df_for

_log = logging.getLogger(__name__)  # unless the caller sets up logging, its warnings go to standard error

_UPGRADE_RATE = 500  # citations a second on each worker: the stages after reading, in the benchmark of a build
_TOTALS = ("added", "revised", "deleted", "skipped", "files_applied", "files_already_loaded")
_DEFERRED = "A new year's baseline is coming in, and the engine keeps the old year until `medphrase sync` has it whole."


@dataclass
class Build:
    """A library, locked for writing. Each step ends in a commit, so a run may stop anywhere."""

    location: Location
    folder: Folder
    manifest: Manifest
    engine: Engine
    workers: Workers
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    _totals: Counter[str] = field(default_factory=Counter)
    _seconds: dict[str, float] = field(default_factory=dict)

    def upgrade(self) -> None:
        """Count and score the stored citations again, if another analyser counted them.

        Nothing is committed until the new counts have their scores, so readers never see one without the other.
        """
        if self.manifest.analyser == fingerprint():
            return
        if not self.manifest.parts:
            self.manifest.medphrase_format, self.manifest.analyser = FORMAT, fingerprint()
            return
        _log.warning(
            f"Upgrading {self.folder.path}: this release finds phrases in another way, so it counts the "
            f"{self.manifest.citations:,} stored citations again. That takes about "
            f"{ceil(self.manifest.citations / (_UPGRADE_RATE * self.workers.count * 60)):,} min. "
            "Searches work meanwhile. If the run is stopped, the next one does what is missing."
        )
        with self._timed("counting"):
            recount(self.folder, self.manifest, self.workers)
        self.score(rescore=True)

    def apply(self, paths: Sequence[Path] | InputScan, reissued: bool = False) -> None:
        """Read and count the files that are new. If `reissued`, each replaces the loaded file that has its number."""
        scan = paths if isinstance(paths, InputScan) else scan_inputs(self.workers.reachable(paths))
        self.errors += scan.errors
        self.warnings += [f"{path} is not a MEDLINE file, and was passed over." for path in scan.ignored]
        checked = check_files(scan.files, self.manifest.files, self.workers)
        self.errors += checked.errors
        self._totals["files_already_loaded"] += len(scan.files) - len(checked.new) - len(checked.errors)
        if checked.outdated:
            _log.warning("Reading again the files that an earlier release loaded, for what it did not keep.")
            again = self._apply_files(checked.outdated)
            self.warnings.append(
                f"Files that an earlier release loaded were read again: {again['files_applied']:,}. "
                f"Citations that this corrected: {again['revised']:,}."
            )
        self._totals.update(self._apply_files(checked.new, reissued))

    def _apply_files(self, files: dict[InputFile, LoadedFile], reissued: bool = False) -> Counter[str]:
        totals: Counter[str] = Counter()
        with self.workers.bar("Reading", sum(file.weight for file in files), "B") as bar:
            for wave in in_waves(list(files), self.workers.budget.wave_weight):
                totals.update(self._apply_wave({file: files[file] for file in wave}, reissued, bar.update))
        return totals

    def _apply_wave(
        self, files: dict[InputFile, LoadedFile], reissued: bool, advance: Callable[[float], object]
    ) -> dict[str, int]:
        manifest = self.manifest
        with self._timed("reading"):
            reads = list(read_files(self.folder, list(files), self.workers, advance))
        self.errors += [read.error for read in reads if read.error]
        self.warnings += [warning for read in reads for warning in read.warnings]
        complete = [read for read in reads if not read.error]
        replaced = {read.file.edition for read in complete if reissued} - {UNKNOWN_EDITION}
        changes = self.change(
            pa.concat_tables(read.events for read in reads),
            withdrawals(Catalog.of(self.folder, manifest), replaced, self.workers),
            {part: rows for read in reads for part, rows in read.parts.items()},
        )
        to_reload = set(files_to_reload(changes.rows, replaced, manifest.files)) if replaced else set()
        kept = [file for file in manifest.files if file.edition not in replaced and file not in to_reload]
        lines = [
            structs.replace(files[read.file], citations=len(read.pmids), deletions=read.deletions) for read in complete
        ]
        # A file that is read again keeps its place.
        manifest.files = list({(file.md5, file.edition): file for file in kept + lines}.values())
        manifest.data_date = max(
            filter(None, [manifest.data_date, *(each.last_revised for each in reads)]), default=None
        )
        records = sum(len(read.pmids) + read.deletions for read in reads)
        self.commit_and_repack(records)

        # A citation that comes and goes in one wave counts as added and as deleted.
        arrivals = np.concatenate([read.pmids for read in reads])
        transient = len(np.setdiff1d(arrivals, np.append(changes.known, changes.added)))
        done = {
            "added": len(changes.added) + transient,
            "revised": changes.revised,
            "deleted": changes.deleted + transient,
        }
        skipped = max(records - sum(done.values()), 0) + sum(len(read.without_pmid) for read in complete)
        return done | {"skipped": skipped, "files_applied": len(complete)}

    def retire(self, years: Collection[int]) -> None:
        """Drop the citations that only these years' files have."""
        manifest = self.manifest
        changes = self.change(retirements(Catalog.of(self.folder, manifest), years, self.workers), NO_EVENTS, {})
        manifest.files = [file for file in manifest.files if file.edition // EDITIONS_PER_YEAR not in years]
        self.commit_and_repack(len(changes.rows))
        self._totals.update(revised=changes.revised, deleted=changes.deleted)

    def change(self, events: pa.Table, corrections: pa.Table, new_parts: dict[int, int]) -> Changes:
        """Add events to the catalog, count the text that they add, and subtract the text that they remove.

        `new_parts` gives the number of rows in each part that was written for them.
        """
        folder, manifest = self.folder, self.manifest
        catalog = Catalog.of(folder, manifest)
        generation = manifest.begin_change()
        manifest.reader_since = manifest.reader_since or generation
        changes = compute_changes(catalog, events, corrections, generation, manifest.reader_since)
        manifest.citations += len(changes.added) - changes.deleted
        manifest.changed_since_snapshot += len(changes.text_in) + changes.deleted
        manifest.min_df = max(manifest.min_df, min_df_for(manifest.citations))
        with self._timed("counting"):
            count_phrases(folder, manifest, changes.text_in, changes.text_out, self.workers)
        add_layer(folder, manifest, Catalog, catalog.write(changes.rows), self.workers)
        manifest.use_parts(changes.part_use, new_parts)
        return changes

    def commit_and_repack(self, records: int) -> None:
        self.commit()
        repack(self.folder, self.manifest, records, self.workers)
        self.folder.sweep()

    def finish(self, rescore: bool = False) -> None:
        """Score, and publish unless that is deferred. If the server fails, it can catch up later."""
        self.score(rescore)
        if self.manifest.defers_publishing:
            if _DEFERRED not in self.warnings:
                self.warnings.append(_DEFERRED)
            return
        try:
            publishing.check_ownership(self.engine, self.manifest.library_id)
            self.publish(save_target=not self.manifest.was_published)
        except ServerError as error:
            self.errors.append(f"{error} The library has the citations, and the next `index` or `publish` sends them.")

    def score(self, rescore: bool = False) -> None:
        """Score phrases and attach keyphrases. `rescore` makes a new snapshot first."""
        with self._timed("learning"):
            self.warnings += renew_snapshot_if_due(self.folder, self.manifest, rescore, self.workers)
        with self._timed("scoring"):
            score_phrases(self.folder, self.manifest, self.workers)
        with self._timed("keyphrases"):
            attach_keyphrases(self.folder, self.manifest, self.workers)

    def publish(self, layout: Layout | None = None, *, rebuild: bool = False, save_target: bool = False) -> None:
        """Bring the engine up to date. With `save_target`, later commands use this engine by default."""
        with self._timed("publishing"):
            label_keys(self.folder, self.manifest, self.workers)  # a repair publishes without scoring first
            publishing.publish(self.folder, self.manifest, self.engine, layout or Layout(), rebuild, self.workers)
        if save_target:
            self.manifest.target, self.manifest.was_published = self.location.target, True
            self.commit()

    def defer_publishing(self, defers: bool) -> None:
        self.manifest.defers_publishing = defers
        self.commit()

    def commit(self) -> None:
        self.folder.commit(self.manifest)

    def summary(self) -> Summary:
        return Summary(
            **{name: self._totals[name] for name in _TOTALS},
            citations=self.manifest.citations,
            phrases=publication_of(self.manifest).phrases,
            seconds={stage: round(seconds, 2) for stage, seconds in self._seconds.items()},
            warnings=tuple(self.warnings),
        )

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        started = perf_counter()
        yield
        self._seconds[stage] = self._seconds.get(stage, 0) + perf_counter() - started


@contextmanager
def locked(location: Location, workers: Workers, make: bool = False) -> Iterator[Build]:
    """Lock a library, and start its workers. With `make`, make the library if there is none."""
    with (
        closing(connect(location, workers.threads)) as engine,
        location.folder.writing(target_if_new=location.target if make else None) as manifest,
        workers,
    ):
        if manifest.enriched and not location.is_enriched:
            raise UsageError(
                f"{location.folder.path} is the working data of `medphrase enrich`, and only that command uses it. "
                "Run `enrich`, or give another --library. If the folder is damaged, delete it: `enrich` makes it again."
            )
        workers.reachable([location.folder.path / "lock.holder"])
        yield Build(location, location.folder, manifest, engine, workers)


@contextmanager
def building(location: Location, workers: Workers, make: bool = True) -> Iterator[Build]:
    """Lock a library for adding citations. First upgrade it, and finish a rebuild that was stopped."""
    with closing(connect(location)) as engine, suppress(ServerDown):  # the library can go ahead of it
        publishing.check_ownership(
            engine, location.folder.read_manifest().library_id if location.folder.exists() else None
        )
    with locked(location, workers, make) as build:
        build.upgrade()
        with suppress(ServerError):  # new files would make the work of a stopped rebuild useless
            if publishing.unfinished_rebuild(build.engine, build.manifest) and not build.manifest.defers_publishing:
                build.publish(save_target=not build.manifest.was_published)
        yield build


def index(
    paths: Sequence[Path], location: Location, settings: SettingsUpdate, rescore: bool, workers: Workers
) -> Summary:
    scan = scan_inputs([path.absolute() for path in paths] if workers.is_remote else paths)
    if scan.errors and not scan.files:
        raise IncompleteIndexing(scan.errors, None)
    with building(location, workers, make=bool(paths)) as build:
        workers.reachable([file.path for file in scan.files])
        build.warnings += settings.save(build.folder, build.manifest)
        build.apply(scan)
        build.finish(rescore)
    if build.errors:
        raise IncompleteIndexing(build.errors, build.summary())
    return build.summary()


def publish_library(location: Location, layout: Layout, rebuild: bool, replace: bool, workers: Workers) -> None:
    with locked(location, workers) as build:
        if build.manifest.defers_publishing and not rebuild:
            raise LibraryError(f"{_DEFERRED} To publish the mixture now, add --rebuild.")
        if not replace:
            publishing.check_ownership(build.engine, build.manifest.library_id)
        build.upgrade()
        build.score()  # in case the last run was stopped
        build.publish(layout, rebuild=rebuild, save_target=True)
