"""Programs from conda-forge, installed once."""

import shutil
import subprocess
from pathlib import Path

from support import Unavailable, cached


def conda_environment(*packages: str) -> Path:
    """The prefix of an environment with these packages, each written as `name` or `name=version`."""
    return cached("+".join(packages).replace("=", "-"), lambda prefix: _install(packages, prefix))


def _install(packages: tuple[str, ...], prefix: Path) -> None:
    wanted = " ".join(packages)
    installer = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
    if not installer:
        raise Unavailable(f"installing {wanted} needs micromamba, mamba or conda on PATH")
    options = ["--yes", "--override-channels", "--channel", "conda-forge", "--prefix", prefix]
    result = subprocess.run([installer, "create", *options, *packages], capture_output=True, text=True, umask=0o022)
    if result.returncode:
        raise Unavailable(f"could not install {wanted} from conda-forge: {result.stderr.strip()[-500:]}")
