"""A synthetic library some multiple of the real one's size, beside the real one: its build and its updates.

    python benchmarks/scale.py REAL... --multiple N --work FOLDER [--parts build update] [--memory 3GB]

The work folder keeps the generated files and the libraries. The part `build` makes both libraries anew, and `update`
uses copies of those that are there. Give each set of real files a work folder of its own.
"""

import shutil
import tempfile
from functools import cached_property
from pathlib import Path
from statistics import median

import synthetic
from measuring import (
    arguments_for,
    index,
    karp_flatt,
    machine,
    median_seconds,
    median_stages,
    medline_files,
    one_core,
    size_of,
)
from synthetic_records import Records

PARTS = ("files", "build", "update")


def show(name, real, large, style=",.1f"):
    print(f"  {name:32}{real:14{style}}{large:14{style}}" + (f"{large / real:8.2f}" if real else ""), flush=True)


class Comparison:
    """Each pair is the real library's and then the synthetic one's."""

    def __init__(self, real, work, multiple, options):
        self.real, self.work, self.multiple, self.options = real, work, multiple, options
        self.folders = work / "real", work / f"synthetic-{multiple}"

    @cached_property
    def _records(self):
        return Records(synthetic.read_records(self.real), seed=0)

    def write_files(self, updates):
        """Those that are not there yet. The generator's memory is given back before anything is measured."""
        paths = synthetic.baseline_paths(self.work / "files", len(synthetic.read_records(self.real)), self.multiple)
        if missing := {path: content for path, content in paths.items() if not path.exists()}:
            synthetic.write_baseline(self._records, missing)
        self.files, self.updates = (self.real, list(paths)), ([], [])
        for multiple, paths in zip((1, self.multiple), self.updates, strict=True):
            for number in range(1, updates + 1):
                paths.append(path := synthetic.update_path(self.work / f"updates-{multiple}", number))
                if not path.exists():
                    synthetic.write_update(self._records, path.parent, multiple, number)
        vars(self).pop("_records", None)

    def _heading(self, title):
        print(f"\n{title:34}{'real':>14}{f'synthetic, {self.multiple}x':>14}{'ratio':>8}", flush=True)

    def _build_both(self, *options):
        runs = []
        for files, folder in zip(self.files, self.folders, strict=True):
            shutil.rmtree(folder, ignore_errors=True)
            runs.append(index(files, folder, [*self.options, *options]))
        return runs

    def build(self, vocabularies, one_worker):
        options = [f"--vocabulary={name}" for name in vocabularies]
        runs = self._build_both(*options)
        citations, disk = [run.json["citations"] for run in runs], [size_of(folder) for folder in self.folders]
        gzipped = [size_of(*files) for files in self.files]
        self._heading("Build")
        show("citations", *citations, ",")
        show("phrases in the side index", *(run.json["phrases"] for run in runs), ",")
        show("seconds", *(run.seconds for run in runs))
        show("microseconds a citation", *(1e6 * run.seconds / run.json["citations"] for run in runs))
        self._show_stages([[run] for run in runs], [1e6 / each for each in citations])
        show("CPU seconds", *(run.cpu_seconds for run in runs))
        show("serial share, main thread", *(run.serial_share for run in runs), ".1%")
        show("peak memory, MB", *(run.resident / 1e6 for run in runs))
        show("  not mapped from files", *(run.own / 1e6 for run in runs))
        show("input, MB", *(each / 1e6 for each in gzipped))
        show("library, MB", *(each / 1e6 for each in disk))
        show("library to input", *(each / source for each, source in zip(disk, gzipped, strict=True)), ".2f")
        if one_worker:
            with one_core():
                alone = self._build_both(*options, "--workers=1")
            speed_ups = [one.seconds / run.seconds for one, run in zip(alone, runs, strict=True)]
            show("speed-up over one core", *speed_ups, ".2f")
            show("serial share, Karp-Flatt", *map(karp_flatt, speed_ups), ".1%")

    def _show_stages(self, runs, units=(1, 1)):
        real, large = map(median_stages, runs)
        for stage in real | large:
            show(f"  {stage}", real.get(stage, 0) * units[0], large.get(stage, 0) * units[1], ",.2f")

    def update(self):
        runs = [], []
        with tempfile.TemporaryDirectory(dir=self.work) as scratch:
            copies = [shutil.copytree(folder, Path(scratch, folder.name)) for folder in self.folders]
            for files in zip(*self.updates, strict=True):
                for file, copy, its_runs in zip(files, copies, runs, strict=True):
                    its_runs.append(index([file], copy, self.options))
        self._heading(f"Synthetic updates, median of {len(runs[0])}")
        for name in ("added", "revised", "deleted"):
            show(name, *(median(run.json[name] for run in each) for each in runs), ",.0f")
        show("seconds", *map(median_seconds, runs), ".2f")
        self._show_stages(runs)
        show("the slowest, seconds", *(max(run.seconds for run in each) for each in runs), ".2f")
        show("peak memory, MB", *(max(run.resident for run in each) / 1e6 for each in runs))


def main():
    parser = arguments_for(__doc__)
    parser.add_argument("--multiple", type=int, default=10)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="[all]")
    parser.add_argument("--vocabulary", action="append", default=[])
    parser.add_argument("--memory", help="passed to `index`, such as 3GB")
    parser.add_argument("--one-worker", action="store_true", help="also build on one worker and one core")
    parser.add_argument("--updates", type=int, default=3, help="how many different ones")
    arguments = parser.parse_args()
    if arguments.multiple < 2 or arguments.updates < 1:
        parser.error("--multiple must be 2 or more, and --updates 1 or more.")
    options = [f"--memory={arguments.memory}"] if arguments.memory else []
    comparison = Comparison(medline_files(arguments.real), arguments.work, arguments.multiple, options)
    parts = set(arguments.parts)
    if "build" not in parts and parts != {"files"} and not all(map(Path.exists, comparison.folders)):
        parser.error(f"{arguments.work} has no libraries for this multiple. Run the part `build` first.")

    print(machine(), *options, flush=True)
    comparison.write_files(arguments.updates)
    if "build" in parts:
        comparison.build(arguments.vocabulary, arguments.one_worker)
    if "update" in parts:
        comparison.update()


if __name__ == "__main__":
    main()
