"""Running tasks within a limit on memory.

A task is a function of plain arguments that reads and writes the library folder. It writes only files with new names,
so it may be run again, and the files of a failed one are swept away.
"""

import gc
import re
import shutil
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

import loky
from tqdm import tqdm

from medphrase.errors import MedphraseError, UsageError, require_at_least
from medphrase.pipeline.executors.pools import GC_THRESHOLD, LocalPool, WorkerPool

Result = TypeVar("Result")

_RESTARTS = 2  # in one stage
_MB = 10**6
_MAIN_MEMORY = 700 * _MB  # the first process, with a wave's catalog or the embedded engine's writer
_WORKER_MEMORY = 650 * _MB  # the models, and a batch
_MIN_MEMORY = _MAIN_MEMORY + 300 * _MB  # with no workers, it does the batches too
_LARGEST_WAVE = 1 << 30
_SIZE = re.compile(r"([0-9]+(?:\.[0-9]+)?) ?([mgt])(i?)b?", re.IGNORECASE)
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class Workers:
    """Processes on this machine, started when first needed, or those of a Dask scheduler."""

    def __init__(
        self, count: int | None, progress: bool, scheduler: str | None = None, memory: str | int | None = None
    ) -> None:
        require_at_least(1, workers=count)
        self.budget = MemoryBudget.of(memory)
        # On this machine. A count that is given wins, unless a limit on memory is given too.
        self.threads: int = count if count and not memory else min(count or loky.cpu_count(), self.budget.workers)
        self.is_remote = scheduler is not None
        self._progress = progress
        self._pool: WorkerPool = LocalPool(self.threads)
        if scheduler is not None:
            from medphrase.pipeline.executors.cluster import DaskPool

            self._pool = DaskPool(scheduler)

    @property
    def count(self) -> int:
        return self._pool.size

    def __enter__(self) -> Self:
        self._pool.open()
        self._callers_threshold = gc.get_threshold()
        gc.set_threshold(GC_THRESHOLD)
        return self

    def __exit__(self, *_: object) -> None:
        gc.set_threshold(*self._callers_threshold)
        self._pool.close()

    def reachable(self, paths: Sequence[Path]) -> Sequence[Path]:
        """The paths, as every worker finds them."""
        return self._pool.reachable(paths)

    def restart(self) -> None:
        """Give back the memory of this machine's workers. New ones take a second to start."""
        self._pool.restart()

    def bar(self, label: str, total: int, unit: str) -> "tqdm[Any]":
        """A progress bar, shown only on a terminal."""
        hidden = None if self._progress and total else True
        columns, rows = shutil.get_terminal_size()  # tqdm's own guess shows nothing on a terminal of unknown size
        shape: dict[str, Any] = {"ncols": columns - 1, "nrows": rows, "unit": unit, "unit_scale": total > 9999}
        return tqdm(desc=label, total=total, leave=False, disable=hidden, **shape)

    def run(self, label: str | None, task: Callable[..., Result], calls: Sequence[tuple[Any, ...]]) -> Iterator[Result]:
        """Yield the results of `task(*call)` as they finish. Few wait at a time, so a slow consumer is safe."""
        is_serial = len(calls) < 2 or (self.count == 1 and not self.is_remote)
        with self.bar(label or "", len(calls) if label else 0, "batch") as bar:
            for result in (task(*call) for call in calls) if is_serial else self._in_pool(task, deque(calls)):
                yield result
                bar.update()

    def start(self, task: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
        """Start a task in the background, and return a function that waits for its result."""
        here = partial(task, *arguments)
        if self.count == 1:
            return here
        try:
            future = self._pool.submit(task, *arguments)
        except BrokenExecutor:
            return here

        def result() -> Result:
            with suppress(RuntimeError, CancelledError):  # its worker died, or the pool was restarted
                return self._pool.result(future)
            return here()

        return result

    def _in_pool(self, task: Callable[..., Result], waiting: deque[tuple[Any, ...]]) -> Iterator[Result]:
        running: dict[Future[Result], tuple[Any, ...]] = {}
        restarts = 0
        while waiting or running:
            try:
                while waiting and len(running) < self.count + 2:
                    running[self._pool.submit(task, *waiting[0])] = waiting[0]
                    waiting.popleft()
                while not (done := wait(running, timeout=5, return_when=FIRST_COMPLETED).done):
                    self._pool.check()
                result = self._pool.result(finished := done.pop())
            except BrokenExecutor:
                if (restarts := restarts + 1) > _RESTARTS:
                    raise MedphraseError(
                        "Worker processes keep dying, perhaps for lack of memory. Nothing is lost: run the command "
                        "again, with fewer --workers or more memory for each."
                    ) from None
                waiting.extendleft(running.values())
                running.clear()
                self._pool.restart()
            else:
                del running[finished]
                yield result


@dataclass(frozen=True)
class MemoryBudget:
    """A limit on memory, which sets the number of workers and the size of a wave."""

    size: int  # bytes, for all the processes on this machine

    @classmethod
    def of(cls, given: str | int | None) -> "MemoryBudget":
        """The given limit, or three quarters of what the machine or its container has."""
        if given is None:
            return cls(max(_available_memory() * 3 // 4, _MIN_MEMORY))
        if (size := given if isinstance(given, int) else _parse_size(given)) < _MIN_MEMORY:
            raise UsageError(f"A build needs {_MIN_MEMORY / 10**9:g} GB of memory at least. Give more than {given}.")
        return cls(size)

    @property
    def workers(self) -> int:
        return max((self.size - _MAIN_MEMORY) // _WORKER_MEMORY, 1)

    @property
    def wave_weight(self) -> int:
        """Files are applied and committed about this many compressed bytes at a time."""
        return min(self.size // 8, _LARGEST_WAVE)


def _parse_size(text: str) -> int:
    if not (match := _SIZE.fullmatch(text.strip())):
        raise UsageError(f"{text[:40]!r} is not an amount of memory. Write it as 4GB or 1500MB.")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** (2 + "mgt".index(match[2].lower())))


def _available_memory() -> int:
    import psutil

    limits = [int(psutil.virtual_memory().total)]
    for path in map(Path, _CONTAINER_LIMITS):
        if path.exists() and (text := path.read_text().strip()).isdecimal():
            limits.append(int(text))
    return min(limits)
