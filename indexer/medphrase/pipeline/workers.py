"""Where tasks run. A task is a function of plain arguments that reads and writes the library folder."""

import gc
import os
import shutil
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from itertools import islice
from typing import Any, Self, TypeVar

import loky
from tqdm import tqdm

from medphrase.errors import MedphraseError

Result = TypeVar("Result")

_GC_THRESHOLD = 500_000  # tasks make millions of objects and hardly any cycles
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    # glibc would hand each large array's pages back to the system, and fault them in again for the next.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e12",  # loky would take a large batch for a leak
}


class Workers:
    """A pool of processes, started when first needed. Unlike the standard one, it needs no `__main__` guard."""

    def __init__(self, count: int | None, progress: bool) -> None:
        self.count: int = count or loky.cpu_count()
        self._progress = progress
        self._pool: Any = None

    def __enter__(self) -> Self:
        self._callers_threshold = gc.get_threshold()
        gc.set_threshold(_GC_THRESHOLD)
        return self

    def __exit__(self, *_: object) -> None:
        gc.set_threshold(*self._callers_threshold)
        if self._pool:
            self._pool.shutdown(kill_workers=True)  # they hold nothing, and are slow to free their caches

    def bar(self, label: str, total: int, unit: str) -> "tqdm[Any]":
        """A progress bar, shown only on a terminal."""
        hidden = None if self._progress and total else True
        columns, rows = shutil.get_terminal_size()  # tqdm's own guess shows nothing on a terminal of unknown size
        shape: dict[str, Any] = {"ncols": columns - 1, "nrows": rows, "unit": unit, "unit_scale": total > 9999}
        return tqdm(desc=label, total=total, leave=False, disable=hidden, **shape)

    def run(self, label: str | None, task: Callable[..., Result], calls: Sequence[tuple[Any, ...]]) -> Iterator[Result]:
        """Results as they come. Only a few wait at a time, so a slow consumer does not fill memory."""
        is_serial = self.count == 1 or len(calls) < 2
        with self.bar(label or "", len(calls) if label else 0, "batch") as bar:
            for result in (task(*call) for call in calls) if is_serial else self._in_pool(task, iter(calls)):
                yield result
                bar.update()

    def _in_pool(self, task: Callable[..., Result], calls: Iterator[tuple[Any, ...]]) -> Iterator[Result]:
        self._pool = self._pool or loky.ProcessPoolExecutor(
            self.count, initializer=_prepare_worker, initargs=(os.getpid(),), env=_ENVIRONMENT
        )
        running: set[Future[Result]] = set()
        try:
            while True:
                running |= {self._pool.submit(task, *call) for call in islice(calls, self.count + 2 - len(running))}
                if not running:
                    return
                finished = wait(running, return_when=FIRST_COMPLETED).done.pop()
                running.remove(finished)
                yield finished.result()
        except BrokenExecutor:
            raise MedphraseError(
                "A worker process died, perhaps for lack of memory. Nothing is lost: run the command again, "
                "with fewer --workers."
            ) from None


def _prepare_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops us
    gc.set_threshold(_GC_THRESHOLD)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    while os.name == "nt" or os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
