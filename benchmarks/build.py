"""Time a whole build beside pubmed_parser's parse of the same files, and report peak memory.

    python benchmarks/build.py FILE_OR_FOLDER... [--runs N] [--workers N]

The two sides take turns, each in a new process, so only ratios from one run mean anything.
"""

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

PEER = """
import sys, pubmed_parser
print(sum(1 for path in sys.argv[1:] for _ in pubmed_parser.parse_medline_xml(path)))
"""
SECONDS_BETWEEN_SAMPLES = 0.1


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int
    output: str


def resident_bytes(root: psutil.Process) -> int:
    """Of a process and all of its children. Pages that they share count for each, so this errs high."""
    total = 0
    with suppress(psutil.Error):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                total += process.memory_info().rss
    return total


def measure(command: list[str]) -> Run:
    started, peak = time.perf_counter(), 0
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    root = psutil.Process(process.pid)
    while process.poll() is None:
        peak = max(peak, resident_bytes(root))
        time.sleep(SECONDS_BETWEEN_SAMPLES)
    if process.returncode:
        sys.exit(f"{' '.join(command[:4])} failed.")
    return Run(time.perf_counter() - started, peak, process.communicate()[0])


def megabytes(paths: list[Path]) -> float:
    return sum(path.stat().st_size for path in paths if path.is_file()) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--vocabulary", action="append", default=[])
    arguments = parser.parse_args()
    files = [file for path in arguments.paths for file in (sorted(path.glob("*.xml.gz")) if path.is_dir() else [path])]
    names, options = list(map(str, files)), [f"--vocabulary={name}" for name in arguments.vocabulary]
    options += [f"--workers={arguments.workers}"] if arguments.workers else []

    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    peers, builds = [], []
    for number in range(1, arguments.runs + 1):
        peers.append(measure([sys.executable, "-c", PEER, *names]))
        with tempfile.TemporaryDirectory() as library:
            place = ["--library", library, "--server", "none"]
            builds.append(measure([sys.executable, "-m", "medphrase", "index", *names, *place, *options, "--json"]))
            library_size = megabytes(list(Path(library).rglob("*")))
        peer, build = peers[-1].seconds, builds[-1].seconds
        print(f"run {number}: pubmed_parser {peer:.1f} s, medphrase {build:.1f} s", flush=True)

    peer, build = (statistics.median(run.seconds for run in runs) for runs in (peers, builds))
    citations = json.loads(builds[-1].output)["citations"]
    print(f"\npubmed_parser read {int(peers[-1].output):,} records; the library holds {citations:,} citations")
    print(f"{'':28}{'median':>8}{'peak memory':>14}")
    for name, seconds, runs in (("pubmed_parser, parse alone", peer, peers), ("medphrase, whole build", build, builds)):
        print(f"{name:28}{seconds:>6.1f} s{max(run.peak_bytes for run in runs) / 1e6:>11,.0f} MB")
    print(f"time ratio {build / peer:.2f}")
    print(f"library {library_size:,.0f} MB, {library_size / megabytes(files):.1f} times the input")


if __name__ == "__main__":
    main()
