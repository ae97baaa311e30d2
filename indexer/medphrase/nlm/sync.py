"""One round of `sync`. Each step is committed, so the next round goes on from wherever this one stops."""

from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import mean

from medphrase.batching import batched
from medphrase.connection import Location, publication_of
from medphrase.engines.base import Publication
from medphrase.errors import IncompleteIndexing, ServerError
from medphrase.nlm import addresses
from medphrase.nlm.client import HttpClient, NotTried, RequestPool, log
from medphrase.nlm.downloads import WAVE_BYTES, Downloads, check_disk_space, format_bytes
from medphrase.nlm.errors import DownloadError, NotFound
from medphrase.nlm.ledger import confirm, editions, find_reissued, not_loaded, update_mirror
from medphrase.nlm.listing import CitationFiles, RemoteFile, edition_of, in_ranges, list_citation_files, year_of
from medphrase.nlm.mesh import find_mesh, mesh_for_year, update_mesh
from medphrase.nlm.years import full_year, reason_to_wait, retire_old_years
from medphrase.pipeline.build import Build, building
from medphrase.pipeline.executors.workers import Workers
from medphrase.pipeline.settings import mesh_in_use, use_mesh
from medphrase.results.build import Synced
from medphrase.store.manifest import UNKNOWN_EDITION

_USUAL_BYTES = 50_000_000


@dataclass(frozen=True)
class SyncRequest:
    source: str
    mesh_source: str
    latest: int | None
    only_mesh: bool


def run_sync(location: Location, request: SyncRequest, workers: Workers) -> Synced:
    with closing(HttpClient()) as client:
        # Before the library is touched, so that a wrong address makes no folder and is not remembered.
        listing = None if request.only_mesh else list_citation_files(client, addresses.citation_folders(request.source))
        mesh, no_mesh = _find_mesh(client, request)
        with building(location, workers) as build, closing(client):  # no download may outlive the lock
            update_mirror(build, source=request.source, mesh_source=request.mesh_source)
            if no_mesh:
                is_expected = request.mesh_source or request.source == addresses.NLM
                (build.errors if is_expected else build.warnings).append(str(no_mesh))
            downloads = Downloads(client, location.folder.path)
            citations = CitationSync(build, client, FileLoader(build, downloads))
            if listing:
                citations.load(listing, request.latest)
                downloads.keep_only(file.name for file in (*citations.left, *mesh))
            if request.mesh_source == addresses.NO_MESH and build.manifest.mirror.mesh:
                use_mesh(build.manifest, ())
                build.commit()
            mesh = mesh_for_year(build, mesh, citations.year)
            is_whole = update_mesh(build, downloads, mesh, request.only_mesh or citations.is_rescore_due)
            listing_failed = no_mesh is not None and not isinstance(no_mesh, NotFound)
            citations.finish(mesh_failed=listing_failed or not is_whole)
            years = [full_year(year) for year in build.manifest.mirror.years]
            synced = Synced(
                **asdict(replace(build.summary(), files_already_loaded=citations.already_loaded)),
                year=years[0] if years else None,
                next_year=years[-1] if len(years) > 1 else None,
                retired=tuple(map(full_year, citations.retired)),
                reissued=tuple(file.name for file in citations.reissued),
                missing=tuple(citations.missing),
                files_left=len(citations.left),
                mesh=tuple(file.name for file in mesh_in_use(build.manifest)),
            )
    if build.errors:
        raise IncompleteIndexing(build.errors, synced)
    return synced


def _find_mesh(client: HttpClient, request: SyncRequest) -> tuple[list[RemoteFile], DownloadError | None]:
    """The files, or why there are none."""
    if request.mesh_source == addresses.NO_MESH:
        return [], None
    try:
        return find_mesh(client, addresses.mesh_folders(request.source, request.mesh_source)), None
    except DownloadError as error:
        if request.only_mesh:
            raise
        return [], error


class FileLoader:
    """Downloads and applies files a wave at a time. The next wave downloads meanwhile."""

    def __init__(self, build: Build, downloads: Downloads) -> None:
        self._build, self._downloads = build, downloads
        self._pool = RequestPool()
        self._estimated_size = 0  # of a file for which the listing gives none

    def check_disk_space(self, files: Sequence[RemoteFile], is_mostly_held: bool) -> None:
        if unsized := [file for file in files if file.size is None]:
            sample = {unsized[0], unsized[len(unsized) // 2], unsized[-1]}
            lengths = [self._downloads.client.headers(file.url).get("Content-Length", "") for file in sample]
            self._estimated_size = round(mean([int(length) for length in lengths if length.isdecimal()] or [0]))
        total = sum(file.size or self._estimated_size for file in files)
        self._build.warnings += check_disk_space(self._build.folder.path, total, is_mostly_held)

    def load(self, files: Sequence[RemoteFile], reissued: bool = False) -> list[RemoteFile]:
        """Load the files, and return those that were applied."""
        waves = list(batched(files, lambda file: file.size or self._estimated_size or _USUAL_BYTES, WAVE_BYTES))
        applied: list[RemoteFile] = []
        not_tried: list[RemoteFile] = []
        ahead = self._start(waves[0] if waves else [])
        with self._build.workers.bar("Loading", len(files), "file") as bar:
            for wave, following in zip(waves, [*waves[1:], []], strict=False):
                arrived = self._wait(wave, ahead, not_tried)
                ahead = self._start(following)
                applied += self._apply(arrived, reissued)
                bar.update(len(wave))
        if not_tried:
            names = in_ranges([file.name for file in not_tried])
            self._build.errors.append(f"The source seems to be down, so {names} is left for the next run.")
        return applied

    def _start(self, wave: list[RemoteFile]) -> list[Future[tuple[Path, str]]]:
        return self._pool.start(self._downloads.citations, wave)

    def _wait(
        self, wave: list[RemoteFile], downloads: list[Future[tuple[Path, str]]], not_tried: list[RemoteFile]
    ) -> dict[RemoteFile, tuple[Path, str]]:
        arrived = {}
        with self._build.workers.bar("Downloading", len(wave), "file") as bar:
            for file, download in zip(wave, downloads, strict=True):
                try:
                    arrived[file] = download.result()
                    log.info("Downloaded %s (%s).", file.name, format_bytes(arrived[file][0].stat().st_size))
                except DownloadError as error:
                    if str(error) not in self._build.errors:  # a block is told once
                        self._build.errors.append(str(error))
                except NotTried:
                    not_tried.append(file)
                bar.update()
        return arrived

    def _apply(self, arrived: dict[RemoteFile, tuple[Path, str]], reissued: bool) -> list[RemoteFile]:
        if not (paths := [path for path, _ in arrived.values()]):
            return []
        check_disk_space(self._build.folder.path, sum(path.stat().st_size for path in paths), is_mostly_held=True)
        self._build.apply(paths, reissued=reissued)
        refused = confirm(self._build, {file: md5 for file, (_, md5) in arrived.items()})
        for path in paths:
            path.unlink()
        if applied := [file for file in arrived if file not in refused]:
            log.info("Applied %s%s.", "the reissued " if reissued else "", in_ranges([file.name for file in applied]))
        return applied


class CitationSync:
    """Loads a source's baseline and update files, from one year into the next.

    Its public attributes tell what `load` found and did.
    """

    def __init__(self, build: Build, client: HttpClient, loader: FileLoader) -> None:
        self._build, self._client, self._loader = build, client, loader
        self._reason = "a plain `sync` goes on with it"
        self._whole_year: CitationFiles | None = None  # a new year that is ready to replace the old
        self.already_loaded = 0
        self.reissued: list[RemoteFile] = []
        self.left: list[RemoteFile] = []
        self.missing: list[str] = []
        self.retired: tuple[int, ...] = ()

    @property
    def _years(self) -> tuple[int, ...]:
        return self._build.manifest.mirror.years

    @property
    def year(self) -> int | None:
        """The newest year whose records readers are to have after this round."""
        if not self._years:
            return None
        is_waiting = self._build.manifest.defers_publishing and not self._whole_year
        return full_year(self._years[0 if is_waiting else -1])

    @property
    def is_rescore_due(self) -> bool:
        manifest = self._build.manifest
        return bool(self._whole_year) or manifest.snapshot.name == manifest.mirror.outdated_snapshot

    def load(self, listing: CitationFiles, latest: int | None) -> None:
        build, followed = self._build, max(self._years, default=-1)
        year = max(followed, listing.newest_year) if listing.baseline or not self._years else followed
        if not (year_files := listing.of_year(year)).files:
            build.errors.append(
                f"The library follows {full_year(year)}, and {listing.folder} lists no file of that year, nor a newer "
                "baseline. Check --source, or run the command again later."
            )
            return
        if self._years and year > followed and latest is None:
            self._end_year(listing.of_year(followed))
            log.info("A new year: loading the baseline of %d while readers keep the old one.", full_year(year))
        update_mirror(build, years=tuple(sorted({*self._years, year})))
        is_changing = len(self._years) > 1 and latest is None
        if is_changing:
            build.defer_publishing(True)
        self._load_files(year_files, latest)
        self._report(listing, year_files, year)
        if is_changing:
            if reason := reason_to_wait(build, year_files):
                self._reason = reason
            else:
                self._whole_year = year_files

    def finish(self, mesh_failed: bool) -> None:
        """A baseline that is still coming in is not scored: that is done once, when it is whole and has its MeSH."""
        build = self._build
        if self._whole_year:
            if mesh_failed and mesh_in_use(build.manifest):
                build.warnings.append(
                    f"The baseline of {self.year} is complete, but readers keep the old year until MeSH is loaded too. "
                    "Run the command again later, or give another --mesh-source."
                )
                return
            self.retired = retire_old_years(build, self._whole_year)
        if build.manifest.defers_publishing:
            if len(self._years) > 1:
                old, new = full_year(self._years[0]), full_year(self._years[-1])
                build.warnings.append(f"Readers keep {old} until the baseline of {new} is complete: {self._reason}.")
                return
            build.defer_publishing(False)
        self._score_and_publish()

    def _score_and_publish(self) -> None:
        """The summary counts only this round's files, so the log tells when readers get the work of any round."""
        build, before = self._build, self._published()
        if self.is_rescore_due or not before or before != publication_of(build.manifest, before.layout):
            log.info("Scoring, and then publishing to %s.", build.engine)
        errors = len(build.errors)
        build.finish(rescore=self.is_rescore_due)
        if len(build.errors) == errors and self._published() not in (before, None):
            log.info("Published to %s.", build.engine)

    def _published(self) -> Publication | None:
        try:
            return self._build.engine.publication()
        except ServerError:  # publishing reports it
            return None

    def _end_year(self, year_files: CitationFiles) -> None:
        """Readers get what is still listed of the old year's last updates, before the long wait."""
        last = max((each for each in editions(self._build.manifest) if year_of(each) == self._years[-1]), default=0)
        if last and not self._build.manifest.defers_publishing:
            self._loader.load([file for file in year_files.updates if edition_of(file) > last])
            self._score_and_publish()

    def _load_files(self, year_files: CitationFiles, latest: int | None) -> None:
        build, held = self._build, editions(self._build.manifest)
        loaded = [file for file in year_files.files if edition_of(file) in held]
        wanted = year_files.files[-latest:] if latest else year_files.files
        reissued = find_reissued(build, self._client, loaded)
        self.already_loaded = len(loaded) - len(reissued)
        new = not_loaded(build.manifest, wanted)
        self._loader.check_disk_space(reissued + new, is_mostly_held=len(self._years) > 1)
        self.reissued += self._loader.load(reissued, reissued=True)
        # A reissue may have taken earlier files out of the ledger, to get back what it no longer has.
        self._loader.load(not_loaded(build.manifest, sorted({*loaded, *wanted}, key=edition_of)))

    def _report(self, listing: CitationFiles, year_files: CitationFiles, year: int) -> None:
        held, warnings = editions(self._build.manifest), self._build.warnings
        self.left, self.missing = not_loaded(self._build.manifest, year_files.files), year_files.gaps(held)
        if self.missing:
            warnings.append(f"The source lacks {in_ranges(self.missing)}. A later `sync` loads what appears.")
        if max((each for each in held if year_of(each) == year), default=0) > edition_of(year_files.files[-1]):
            warnings.append(f"The library has later files than {listing.folder} now lists. Is the source behind?")
        if early := [file.name for file in listing.updates if year_of(edition_of(file)) > year]:
            warnings.append(f"{in_ranges(early)} is left until its year's baseline is listed.")
        others = {year_of(each) for each in held - {UNKNOWN_EDITION}} - set(self._years)
        if older := ", ".join(str(full_year(each)) for each in sorted(others) if each < year):
            warnings.append(
                f"The library has files of {older} that `sync` did not bring. They stay, and so do their citations "
                "that NLM has since dropped."
            )
