"""`sync --watch`: rounds of syncing for ever, with a log on standard error and a prompt stop."""

import logging
import os
import re
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

from medphrase import IncompleteIndexing, MedphraseError, Summary, UsageError

_GRACE = 3.0  # seconds for a tidy stop, after which the process just ends: any run may be killed without loss
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]+")
log = logging.getLogger("medphrase.nlm")  # to which `sync` reports its events
FIRST_RETRY = 60.0  # seconds after a round that failed. It doubles, up to the interval


class _Stopped(KeyboardInterrupt):
    """If a plain KeyboardInterrupt passes through `exec`, CPython ends by SIGINT, even after it was caught."""


class _OneLineFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _CONTROLS.sub(" ", super().format(record))


@contextmanager
def as_service() -> Iterator[None]:
    """Log to standard error, and let SIGTERM or SIGINT end the block quietly. The process should then end too."""
    handler, stopping = logging.StreamHandler(), threading.Event()
    handler.setFormatter(_OneLineFormatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)

    def stop(*_: object) -> None:
        if not stopping.is_set():
            stopping.set()
            deadline = threading.Timer(_GRACE, os._exit, [0])
            deadline.daemon = True
            deadline.start()
            raise _Stopped

    before = {number: signal.signal(number, stop) for number in (signal.SIGTERM, signal.SIGINT)}
    try:
        yield
    except BaseException:  # a library may have turned the interruption into an error of its own
        if not stopping.is_set():
            for number, earlier in before.items():
                signal.signal(number, earlier)
            raise
        log.info("Stopped. The next run goes on from here.")
    finally:
        log.removeHandler(handler)


def watch(one_round: Callable[[], Summary], interval: float, report: Callable[[Summary], object]) -> NoReturn:
    """Run a round after each interval, or sooner after a failure. A warning is logged only when it is new."""
    retry, known = FIRST_RETRY, set[str]()
    while True:
        summary, errors = _attempt(one_round)
        for error in errors:
            log.error("%s", error)
        if summary:
            for warning in summary.warnings:
                if warning not in known:
                    log.warning("%s", warning)
            known = set(summary.warnings)
            report(summary)
        if errors:
            pause, retry = min(retry, interval), min(2 * retry, interval)
        else:
            pause, retry = interval, FIRST_RETRY
        log.info("Next round in %g s.", pause)
        time.sleep(pause)


def _attempt(one_round: Callable[[], Summary]) -> tuple[Summary | None, tuple[str, ...]]:
    try:
        return one_round(), ()
    except UsageError:
        raise  # no later round would do better
    except IncompleteIndexing as failure:
        return failure.summary, failure.errors
    except (MedphraseError, OSError) as error:
        return None, (str(error),)
