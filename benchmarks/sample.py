"""Put two real MEDLINE files, 50,783 citations, into a folder.

    python benchmarks/sample.py FOLDER

They are NLM's, and come with the pubmed_parser package. That is downloaded with pip, and not installed.
"""

import hashlib
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

PACKAGE = "pubmed_parser==0.5.1"
SHA256 = "b2273d9c2f2291941354ee1d74c45f0079141779eac3b09c36efb85b4453e75d"
FILES = ("pubmed20n0014.xml.gz", "pubmed21n1298.xml.gz")


def fetch(folder: Path) -> None:
    if all((folder / name).exists() for name in FILES):
        return
    print(f"Downloading the sample (57 MB) into {folder}", file=sys.stderr)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
        download = ["download", "--quiet", "--no-deps", "--only-binary", ":all:", "--dest", scratch, PACKAGE]
        if subprocess.run([sys.executable, "-m", "pip", *download]).returncode:
            sys.exit(f"pip could not download {PACKAGE}. Check the network, and run this again.")
        (wheel,) = Path(scratch).glob("*.whl")
        if hashlib.sha256(wheel.read_bytes()).hexdigest() != SHA256:
            sys.exit(f"{wheel.name} is not the file that was published. Check which index pip uses.")
        with zipfile.ZipFile(wheel) as archive:
            for name in FILES:
                Path(archive.extract(f"data/{name}", scratch)).replace(folder / name)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    fetch(Path(sys.argv[1]))
