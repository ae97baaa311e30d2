"""MeSH. A change of it rescores the whole library, so it is replaced only when that is worth while."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from medphrase.errors import InputError
from medphrase.nlm.client import HttpClient, log
from medphrase.nlm.downloads import Downloads
from medphrase.nlm.errors import CorruptDownload, DownloadError, NotFound, Unavailable
from medphrase.nlm.listing import RemoteFile, read_listing
from medphrase.pipeline.build import Build
from medphrase.pipeline.settings import mesh_in_use, read_terms, use_mesh
from medphrase.store.folder import Folder
from medphrase.store.manifest import MeshFile
from medphrase.store.resources import save_vocabulary
from medphrase_scoring.vocabulary.tables import Vocabulary

_ENDINGS = (".gz", ".xml.gz", ".zip", ".xml")  # the best first
_NAME = re.compile(rf"(desc|supp)([0-9]{{4}})({'|'.join(map(re.escape, _ENDINGS))})")


def find_mesh(client: HttpClient, folders: Sequence[str]) -> list[RemoteFile]:
    """The best form of each file, year by year: the descriptors, then any supplementary concepts of their year."""
    failures: list[DownloadError] = []
    for folder in folders:
        try:
            files = {file.name: file for file in read_listing(client, folder, _NAME)}
        except NotFound:
            continue
        except Unavailable:
            raise
        except DownloadError as refusal:
            failures.append(refusal)
            continue
        if years := sorted({name[4:8] for name in files if name.startswith("desc")}):
            stems = (kind + year for year in years for kind in ("desc", "supp"))
            forms = ([stem + end for end in _ENDINGS if stem + end in files] for stem in stems)
            return [files[names[0]] for names in forms if names]
    if failures:
        raise failures[0]
    raise NotFound(
        f"No MeSH file such as desc2026.gz is listed at {folders[0]}. Say where MeSH is with --mesh-source URL, "
        "or give `--mesh-source none`."
    )


def mesh_year(file: RemoteFile | MeshFile) -> int:
    return int(file.name[4:8])


def mesh_for_year(build: Build, files: list[RemoteFile], year: int | None) -> list[RemoteFile]:
    """The MeSH for citations of NLM's `year`. A year's MeSH comes weeks before the first records that use it."""
    if not (listed := sorted(set(map(mesh_year, files)))):
        return []
    held = list(map(mesh_year, mesh_in_use(build.manifest)))
    limit = max([year, *held]) if year else listed[-1]
    chosen = max((each for each in listed if each <= limit), default=None if held else listed[0])
    if chosen != listed[-1]:
        build.warnings.append(f"The MeSH of {listed[-1]} is left until that year's baseline is complete.")
    elif chosen > limit:
        build.warnings.append(f"The source has only the MeSH of {chosen}, so some headings of {year} may be unknown.")
    return [file for file in files if mesh_year(file) == chosen]


def update_mesh(build: Build, downloads: Downloads, files: list[RemoteFile], take_any: bool) -> bool:
    """Whether all went well. Supplementary concepts change daily: unless `take_any`, they wait for new descriptors."""
    before, is_whole = mesh_in_use(build.manifest), True
    held = {file.name[:4]: file for file in before}
    for file in files:
        old = held.get(kind := file.name[:4])
        is_new = old is None or old.name[:8] != file.name[:8]
        if not (is_new or take_any or kind == "desc"):
            continue
        stamp = file.stamp or _stamp_from_headers(downloads.client, file)
        if old and not is_new and (stamp == old.stamp if stamp else not take_any):
            continue
        try:
            digest = _download(build.folder, downloads, file, stamp)
        except DownloadError as error:
            build.errors.append(str(error))
            is_whole = False
            break
        if old and not is_new and digest == old.digest:
            held[kind] = MeshFile(old.name, digest, stamp)
        else:
            log.info("Loaded MeSH from %s.", file.name)
            held[kind], take_any = MeshFile(file.name, digest, stamp), True
    if list(held.values()) != before:
        use_mesh(build.manifest, list(held.values()))
        build.commit()
    return is_whole


def _stamp_from_headers(client: HttpClient, file: RemoteFile) -> str:
    headers = client.headers(file.url)
    return " ".join(headers[name] for name in ("ETag", "Last-Modified", "Content-Length") if name in headers)


def _download(folder: Folder, downloads: Downloads, file: RemoteFile, stamp: str) -> str:
    """NLM publishes no checksum for MeSH, so the check is that the file reads to its end as MeSH."""

    def read(path: Path) -> Vocabulary:
        try:
            vocabulary = read_terms(path)
        except InputError as error:
            raise CorruptDownload(f"{file.url} can't be read: {str(error).replace(str(path), file.name)}") from None
        if not any(record.as_py() for record in vocabulary.terms["record"][:1]):  # an error's text reads as a list
            raise CorruptDownload(f"{file.url} holds no MeSH records.")
        return vocabulary

    vocabulary = downloads.checked(file, lambda: stamp, read)
    save_vocabulary(folder, digest := _digest(vocabulary), vocabulary)
    (downloads.path / file.name).unlink()
    return digest


def _digest(vocabulary: Vocabulary) -> str:
    """A hash of what is read, so that a file that was only made again, or whose notes changed, is the same."""
    digest = hashlib.sha256()
    for table in (vocabulary.terms, vocabulary.trees, vocabulary.actions):
        for start in range(0, len(table), 50_000):
            digest.update(msgspec.json.encode(table.slice(start, 50_000).to_pydict()))
    return digest.hexdigest()[:16]
