"""`fetch`: citations by query, PMID or DOI. What the library holds is not asked for, so a repeat goes on or adds."""

import gzip
import hashlib
import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from datetime import date
from pathlib import Path

import numpy as np

from medphrase.citation import Deletion
from medphrase.connection import Location
from medphrase.errors import IncompleteIndexing, UsageError
from medphrase.io.limits import ContentError
from medphrase.io.medline.reader import medline_pieces
from medphrase.io.references.reader import ReferenceIds
from medphrase.nlm import addresses
from medphrase.nlm.client import MAX_FAILURES_IN_A_ROW, HttpClient
from medphrase.nlm.downloads import Downloads, check_disk_space
from medphrase.nlm.errors import DownloadError
from medphrase.nlm.eutils import Eutils, SearchHits, all_pmids, first_hits
from medphrase.nlm.ledger import update_mirror
from medphrase.pipeline.build import Build, building
from medphrase.pipeline.executors.workers import Workers
from medphrase.results.build import Fetched
from medphrase.store.catalog import Catalog, current_citations
from medphrase.store.layers import column

BATCH = 200  # PMIDs in a request
WAVE = 20_000  # citations that are applied together, and the most that a stopped run must ask for again
_BYTES_EACH = 1_600  # gzipped, as in NLM's files
_PMIDS_SHOWN = 20
_DOIS_PER_SEARCH = 50


def run_fetch(location: Location, wanted: str | ReferenceIds, source: str, refresh: bool, workers: Workers) -> Fetched:
    """`wanted` is a query, or PMIDs and DOIs."""
    with closing(HttpClient()) as client:
        eutils = Eutils(client, addresses.eutils_folders(source))
        hits, errors = (first_hits(eutils, wanted), []) if isinstance(wanted, str) else _hits_of(eutils, wanted)
        with building(location, workers) as build:
            build.warnings += hits.warnings
            build.errors += errors
            unheld = hits.promised - (0 if refresh else build.manifest.citations)  # at least
            check_disk_space(location.folder.path, max(unheld, 0) * _BYTES_EACH)
            pmids = sorted(_found(build, eutils, wanted, hits) if isinstance(wanted, str) else hits.pmids, key=int)
            asked = pmids if refresh else _not_held(build, pmids)
            build.warnings += check_disk_space(location.folder.path, len(asked) * _BYTES_EACH)
            fetcher = _Fetcher(build, eutils, Downloads(client, location.folder.path).path)
            fetcher.load(asked)
            if fetcher.received or not build.errors:  # an address that does not work is not remembered
                update_mirror(build, eutils=source)
            if lost := fetcher.not_returned:
                more = f" and {len(lost) - _PMIDS_SHOWN:,} more, which --json lists" if len(lost) > _PMIDS_SHOWN else ""
                noun = "PMIDs" if len(lost) > 1 else "PMID"
                build.errors.append(
                    f"NCBI did not return the {noun} {', '.join(lost[:_PMIDS_SHOWN])}{more}. "
                    "Such a PMID is mistyped or was deleted."
                )
            build.finish()
            fetched = Fetched(
                **asdict(build.summary()),
                translation=hits.translation,
                promised=hits.promised,
                already_held=len(pmids) - len(asked),
                received=fetcher.received,
                not_returned=tuple(lost),
            )
    if build.errors:
        raise IncompleteIndexing(build.errors, fetched)
    return fetched


def _hits_of(eutils: Eutils, ids: ReferenceIds) -> tuple[SearchHits, list[str]]:
    """The PMIDs that were given and those of the DOIs, and an error if the DOIs could not be looked up."""
    pmids, unknown, errors = set(ids.pmids), dict(ids.dois), []
    try:
        for batch in _batches(list(ids.dois), _DOIS_PER_SEARCH):
            for pmid, doi in _search_dois(eutils, batch):
                if doi in ids.dois:
                    pmids.add(pmid)
                    unknown.pop(doi, None)
    except (DownloadError, UsageError) as error:
        errors.append(f"{error} So these DOIs were not fetched: {', '.join(unknown.values())}.")
    warnings = list(ids.warnings)
    if unknown and not errors:
        warnings.append(f"PubMed has no citation with these DOIs: {', '.join(unknown.values())}.")
    return SearchHits(len(pmids), list(pmids), warnings=warnings), errors


def _search_dois(eutils: Eutils, dois: Sequence[str]) -> list[tuple[str, str]]:
    """Each hit's PMID and DOI. PubMed searches for the words of a phrase that it lacks, so hits must be checked."""
    query = " OR ".join('"{}"[aid]'.format(re.sub(r'["*\[\]]', " ", doi)) for doi in dois)
    found = first_hits(eutils, query).pmids[:BATCH]
    pieces = medline_pieces(eutils.efetch(found)[0], iter(())) if found else None
    try:
        records = [each for piece in pieces or () for each in piece.records() if not isinstance(each, Deletion)]
    except ContentError as error:
        raise DownloadError(f"NCBI's reply can't be read: {error}.") from None
    return [(each.pmid, (each.doi or "").lower()) for each in records]


def _found(build: Build, eutils: Eutils, query: str, hits: SearchHits) -> set[str]:
    with build.workers.bar("Searching", hits.promised, "PMID") as bar:
        pmids = all_pmids(eutils, query, hits, bar.update)
    if len(pmids) < hits.promised:
        build.errors.append(
            f"NCBI counted {hits.promised:,} hits and named only {len(pmids):,} of them. Run the command again, "
            "or split the query into narrower ones."
        )
    elif not pmids:
        build.warnings.append("NCBI found nothing for the query.")
    return pmids


def _not_held(build: Build, pmids: list[str]) -> list[str]:
    """`pmids` are in order."""
    ids = np.array(list(map(int, pmids)), np.uint64)
    held = column(current_citations(Catalog.of(build.folder, build.manifest).find(ids)), "id")
    return [str(each) for each in np.setdiff1d(ids, held).tolist()]


class _Fetcher:
    def __init__(self, build: Build, eutils: Eutils, downloads: Path) -> None:
        self._build, self._eutils, self._downloads = build, eutils, downloads
        self._failures = 0
        self.received = 0
        self.not_returned: list[str] = []

    def load(self, pmids: Sequence[str]) -> None:
        for leftover in self._downloads.glob("fetch-*.xml.gz"):
            leftover.unlink()
        with self._build.workers.bar("Fetching", len(pmids), "citation") as bar:
            for wave in _batches(pmids, WAVE):
                documents: list[bytes] = []
                for batch in _batches(wave, BATCH):
                    if self._failures < MAX_FAILURES_IN_A_ROW:
                        documents += self._documents(batch)
                    bar.update(len(batch))
                self._apply(b"".join(documents))
        if failed := len(pmids) - self.received - len(self.not_returned):
            self._build.errors.append(f"{failed:,} citations were not fetched. The same command asks for only those.")

    def _documents(self, batch: Sequence[str]) -> list[bytes]:
        """Gzipped. What is left out is asked for once more, since a busy server drops records without a word."""
        documents: list[bytes] = []
        for _ in range(2):
            try:
                content, sent = self._eutils.efetch(batch)
            except DownloadError as error:
                self._failures += 1
                if str(error) not in self._build.errors:
                    self._build.errors.append(str(error))
                return documents
            self._failures = 0
            self.received += len(sent.intersection(batch))
            if sent:
                documents.append(gzip.compress(content, 1, mtime=0))
            if not (batch := [pmid for pmid in batch if pmid not in sent]):
                break
        self.not_returned += batch
        return documents

    def _apply(self, content: bytes) -> None:
        if not content:
            return
        number = int(hashlib.sha256(content).hexdigest(), 16) % 10**6
        path = self._downloads / f"fetch-{date.today()}-{number:06}.xml.gz"
        path.write_bytes(content)
        try:
            self._build.apply([path])
        finally:
            path.unlink()


def _batches(pmids: Sequence[str], size: int) -> list[Sequence[str]]:
    return [pmids[start : start + size] for start in range(0, len(pmids), size)]
