"""Compares the library's ledger of loaded files with what the source lists."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from msgspec import structs

from medphrase.nlm.client import HttpClient, NotTried, RequestPool
from medphrase.nlm.downloads import published_md5
from medphrase.nlm.errors import DownloadError
from medphrase.nlm.listing import RemoteFile, edition_of, in_ranges
from medphrase.pipeline.build import Build
from medphrase.store.manifest import Manifest

SPOT_CHECKS = 25  # in each run, in turn, in case a file was replaced and the listing does not show it


def update_mirror(build: Build, **changes: Any) -> None:
    if (mirror := structs.replace(build.manifest.mirror, **changes)) != build.manifest.mirror:
        build.manifest.mirror = mirror
        build.commit()


def editions(manifest: Manifest) -> set[int]:
    return {line.edition for line in manifest.files}


def not_loaded(manifest: Manifest, files: Sequence[RemoteFile]) -> list[RemoteFile]:
    held = editions(manifest)
    return [file for file in files if edition_of(file) not in held]


def not_confirmed(manifest: Manifest, files: Sequence[RemoteFile]) -> list[RemoteFile]:
    """The files that are not known to be loaded as they are now listed."""
    held, stamps = editions(manifest), manifest.mirror.stamps
    return [file for file in files if edition_of(file) not in held or stamps.get(file.name) != file.stamp]


def confirm(build: Build, checksums: dict[RemoteFile, str]) -> list[RemoteFile]:
    """Note which files the ledger has with these MD5s, and return the others."""
    held = {(line.edition, line.md5) for line in build.manifest.files}
    others = [file for file, md5 in checksums.items() if (edition_of(file), md5) not in held]
    stamps = build.manifest.mirror.stamps | {file.name: file.stamp for file in checksums}
    for file in others:
        del stamps[file.name]
    update_mirror(build, stamps=stamps)
    return others


def find_reissued(build: Build, client: HttpClient, loaded: Sequence[RemoteFile]) -> list[RemoteFile]:
    """A loaded file's .md5 is asked for if its line in the listing has changed or has no date, or in its turn."""
    mirror = build.manifest.mirror
    in_turn = sorted(loaded, key=lambda file: edition_of(file) <= mirror.spot_checked)[:SPOT_CHECKS]
    doubtful = [
        file for file in loaded if not file.stamp or file.stamp != mirror.stamps.get(file.name) or file in in_turn
    ]
    checksums, failures = {}, {}
    for file, answer in zip(doubtful, RequestPool().start(partial(published_md5, client), doubtful), strict=True):
        try:
            checksums[file] = answer.result()
        except (DownloadError, NotTried) as error:
            failures[file.name] = str(error)
    if failures:
        reason = next(filter(None, failures.values()))
        build.warnings.append(f"Could not tell whether {in_ranges(list(failures))} was reissued. {reason}")
    if len(loaded) > SPOT_CHECKS:
        update_mirror(build, spot_checked=edition_of(in_turn[-1]))
    return confirm(build, checksums)
