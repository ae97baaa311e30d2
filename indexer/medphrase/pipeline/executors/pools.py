"""The interface of a pool of worker processes, and the pool on this machine."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import loky

Result = TypeVar("Result")

GC_THRESHOLD = 500_000  # tasks make millions of objects and hardly any cycles
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    # glibc would hand each large array's pages back to the system, and fault them in again for the next.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
    "ARROW_DEFAULT_MEMORY_POOL": "system",  # so that Arrow and NumPy reuse each other's free pages
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e12",  # loky would take a large batch for a leak
}


class WorkerPool:
    size: int

    def submit(self, task: Callable[..., Result], *arguments: Any) -> Future[Result]:
        raise NotImplementedError

    def result(self, future: Future[Result]) -> Result:
        """Raises `BrokenExecutor` if the task's worker died."""
        return future.result()

    def reachable(self, paths: Sequence[Path]) -> Sequence[Path]:
        return paths

    def open(self) -> None:
        pass

    def check(self) -> None:
        """Raise if waiting for a result is hopeless."""

    def restart(self) -> None:
        """Replace the workers, if the pool does not do that itself when one dies."""

    def close(self) -> None:
        pass


class LocalPool(WorkerPool):
    """A loky pool. Its workers are spawned, never forked, and a script needs no `__main__` guard."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._executor: Any = None

    def submit(self, task: Callable[..., Result], *arguments: Any) -> Future[Result]:
        self._executor = self._executor or loky.ProcessPoolExecutor(
            self.size, initializer=_prepare_worker, initargs=(os.getpid(),), env=_ENVIRONMENT
        )
        future: Future[Result] = self._executor.submit(task, *arguments)
        return future

    def close(self) -> None:
        if self._executor:
            self._executor.shutdown(kill_workers=True)  # they hold nothing, and are slow to free their caches
        self._executor = None

    restart = close


def _prepare_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops us
    gc.set_threshold(GC_THRESHOLD)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    if sys.platform == "win32":  # where an orphan gets no new parent
        import psutil

        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
    else:
        while os.getppid() == parent:
            time.sleep(0.5)
    os._exit(1)
