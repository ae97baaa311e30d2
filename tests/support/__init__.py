"""What the tests need besides the product: servers, specifications and made-up citations."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock


class Unavailable(Exception):
    """A program or file that a test needs can't be had on this machine. The message is the reason to skip."""


def cache_folder() -> Path:
    """A folder that outlives the run and that any user can read, which a checkout or a home folder may not be."""
    if os.name != "posix":
        raise Unavailable("the tests install their tools on Linux and macOS only")
    folder = Path(os.environ.get("MEDPHRASE_TEST_CACHE") or f"/var/tmp/medphrase-tests-{os.getuid()}").absolute()
    try:
        folder.mkdir(mode=0o755, parents=True)
        folder.chmod(0o755)  # whatever the umask
    except FileExistsError:
        pass
    except OSError as error:
        raise Unavailable(f"can't create {folder} ({error.strerror}): set MEDPHRASE_TEST_CACHE") from error
    if folder.lstat().st_uid != os.getuid():  # we run programs from it
        raise Unavailable(f"{folder} belongs to another user: set MEDPHRASE_TEST_CACHE")
    return folder


def cached(name: str, create: Callable[[Path], None]) -> Path:
    """The cache's folder of that name, made by `create(folder)` unless an earlier call got to the end."""
    folder = cache_folder() / name
    finished = folder / ".finished"  # a marker and not a rename, since a conda environment can't be moved
    with FileLock(f"{folder}.lock"):
        if not finished.exists():
            shutil.rmtree(folder, ignore_errors=True)
            create(folder)
            finished.touch()
    return folder
