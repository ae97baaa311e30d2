"""The service, as a process of its own."""

import logging
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from medphrase import IncompleteIndexing, LibraryError, ServerError, UsageError
from medphrase.cli import watch
from medphrase.pipeline.stages import publish
from medphrase.store.folder import Folder
from support.medline import article
from support.nlm import answer, stall

LINE = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[+-]\d{4} (INFO|WARNING|ERROR) [^\r\x1b]+\n")


class Service:
    def __init__(self, *options):
        command = [sys.executable, "-m", "medphrase", "sync", "--watch", "--workers", "1", *options]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.lines, self._watchdog = [], threading.Timer(120, self.process.kill)
        self._watchdog.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._watchdog.cancel()
        self.process.kill()
        self.process.communicate()

    def wait_for(self, text):
        for line in self.process.stderr:
            self.lines.append(line)
            if text in line:
                return
        pytest.fail(f"No {text!r} in {''.join(self.lines)}")

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        self.lines += self.process.stderr
        assert (self.process.wait(), self.process.stdout.read()) == (0, "")
        assert [line for line in self.lines if not LINE.fullmatch(line)] == []


def test_it_outlives_an_outage_and_a_held_lock_and_stops_in_mid_download(nlm, sync, titles):
    nlm.baseline(26, 1, article(1))
    nlm.always["*"] = answer(404)
    with Service("--source", nlm.url, "--interval", "0.3") as service:
        service.wait_for("ERROR No file such as")
        nlm.always.clear()
        service.wait_for("The library holds 1 citation")
        while True:  # the lock is free between rounds
            service.wait_for("Next round")
            try:
                with Folder(Path("medphrase-library").absolute()).writing():
                    service.wait_for("is being changed by process")
                    nlm.update(26, 2, article(2))
                break
            except LibraryError:  # the next round had begun
                continue
        service.wait_for("The library holds 2 citations")
        nlm.faults["pubmed26n0003.xml.gz"] += [stall(100)]
        nlm.update(26, 3, article(3))
        assert nlm.stalled.wait(60)
        service.stop()
    assert "Stopped" in service.lines[-1]
    assert sum("No MeSH file" in line for line in service.lines) == 1
    assert (sync().files_applied, set(titles())) == (1, {1, 2, 3})


def test_it_stops_in_mid_build(nlm, sync):
    nlm.baseline(26, 1, *(article(pmid, f"Hair cells of {pmid}.") for pmid in range(1, 2001)))
    with Service("--source", nlm.url) as service:
        service.wait_for("Downloaded")
        service.stop()
    assert sync().citations == 2000


def test_it_stops_with_status_0_inside_generated_code():
    """As when the signal comes during an import that defines a dataclass."""
    Path("service.py").write_text(
        "import signal\n"
        "from medphrase.cli.watch import as_service\n"
        "with as_service():\n"
        "    exec('signal.raise_signal(signal.SIGTERM)')\n"
    )
    done = subprocess.run([sys.executable, "-m", "service"], capture_output=True, text=True)
    assert done.returncode == 0 and "Stopped." in done.stderr


def test_the_log_tells_when_readers_get_the_work_of_an_earlier_round(nlm, sync, caplog, monkeypatch):
    def refuse(*_):
        raise ServerError("Down.")

    def steps():
        logged = [line.split()[0] for line in caplog.messages if "embedded" in line]
        caplog.clear()
        return logged

    caplog.set_level(logging.INFO, "medphrase.nlm")
    nlm.baseline(26, 1, article(1))
    with monkeypatch.context() as patch, pytest.raises(IncompleteIndexing):
        patch.setattr(publish, "publish", refuse)
        sync()
    assert steps() == ["Scoring,"]
    assert (sync().files_applied, steps()) == (0, ["Scoring,", "Published"])
    assert (sync().files_applied, steps()) == (0, [])


def test_failed_rounds_are_tried_sooner(monkeypatch):
    pauses, failures = [], [ServerError("Down."), OSError("Full."), IncompleteIndexing(["Bad."], None), None]
    failures += [ServerError("Down."), UsageError("Wrong.")]

    def one_round():
        if failure := failures.pop(0):
            raise failure

    monkeypatch.setattr(watch.time, "sleep", pauses.append)
    with pytest.raises(UsageError):
        watch.watch(one_round, 200, print)
    assert pauses == [60, 120, 200, 200, 60]
