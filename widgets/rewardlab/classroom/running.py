"""Running cells in a process of their own, so that one that hangs or dies costs only itself."""

import contextlib
import json
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

from rewardlab.classroom.confinement import Workplace
from rewardlab.classroom.course import CourseError

MEMORY, START_SECONDS, MAX_REPLY = 2 * 2**30, 120, 200_000
MAX_PROCESSES = 64
WATCH_SECONDS = 0.05
"""How often the processes are counted. The kernel has a limit too, but it does not hold for root."""


class Cell(NamedTuple):
    """`role` is "student", "check", "instructor" for another cell of the assignment, or "start" before them all."""

    source: str
    role: str


class Outcome(NamedTuple):
    """`error` is empty if the cell ran to its end. It was `fatal` if it took its process with it.

    `rule` is the part of a sheet's complaint that is the same for every case, and `tampering` says what the cell did
    to the checks, if anything.
    """

    error: str
    rule: str = ""
    tampering: str = ""
    fatal: bool = False
    timed_out: bool = False


def _kernel_limit() -> int:
    """The kernel may count all of a user's threads against the limit, so it must allow for those."""
    own = [p.info["num_threads"] or 1 for p in psutil.process_iter(["uids", "num_threads"]) if _is_mine(p)]
    return sum(own) + MAX_PROCESSES * (1 + (os.cpu_count() or 1))


def _is_mine(process: psutil.Process) -> bool:
    return bool(process.info["uids"] and process.info["uids"].real == os.getuid())


class _Process:
    def __init__(self, workplace: Workplace, environment: Mapping[str, str], folder: str) -> None:
        home = "/tmp" if workplace.prefix else folder
        threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TQDM_DISABLE"], "1")
        kept = {name: value for name, value in os.environ.items() if name.startswith("OPENBLAS")}
        fixed = {"HOME": home, "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "PYTHONHASHSEED": "0"}
        worker = [sys.executable, "-P", "-m", "rewardlab.classroom.worker", str(MEMORY), str(_kernel_limit())]
        self.process = subprocess.Popen(
            [*workplace.prefix, *worker, workplace.data],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=folder,
            env={**kept, **threads, **fixed, **environment},
            start_new_session=True,
            bufsize=0,
        )
        if error := self.run(Cell("import rewardlab", "start"), START_SECONDS).error:
            self.stop()
            raise CourseError(f"The process for student code did not start: {error}")

    def _descendants(self) -> list[psutil.Process]:
        try:
            return list(psutil.Process(self.process.pid).children(recursive=True))
        except psutil.Error:
            return []

    def run(self, cell: Cell, seconds: float) -> Outcome:
        requests, replies = self.process.stdin, self.process.stdout
        assert requests is not None
        assert replies is not None
        os.set_blocking(requests.fileno(), False)
        unsent, reply, end = json.dumps(cell).encode() + b"\n", b"", time.monotonic() + seconds
        with contextlib.suppress(OSError, ValueError, TypeError, RecursionError):
            while not reply.endswith(b"\n") and len(reply) < MAX_REPLY:
                readable, writable, _ = select.select([replies], [requests] if unsent else [], [], WATCH_SECONDS)
                if time.monotonic() >= end:
                    return Outcome(f"It was still running after {seconds:g} seconds.", fatal=True, timed_out=True)
                if writable:
                    unsent = unsent[os.write(requests.fileno(), unsent) :]
                elif len(self._descendants()) > MAX_PROCESSES:
                    return Outcome(f"It started more than {MAX_PROCESSES} processes.", fatal=True)
                if readable:
                    more = os.read(replies.fileno(), 65536)
                    if not more:
                        break
                    reply += more
            error, rule, tampering = (str(text).encode(errors="replace").decode() for text in json.loads(reply))
            return Outcome(error, rule, tampering)
        return Outcome("It stopped Python itself, perhaps by using too much memory.", fatal=True)

    def stop(self) -> None:
        descendants = self._descendants()
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        for process in descendants:  # unconfined, one may have left the group
            with contextlib.suppress(psutil.Error):
                process.kill()
        self.process.__exit__(None, None, None)


def run_cells(
    cells: Sequence[Cell], workplace: Workplace, seconds: float, environment: Mapping[str, str]
) -> list[Outcome]:
    """Run `cells` in order, for up to `seconds` each. After a fatal one, begin again without it."""
    fatal: dict[int, Outcome] = {}
    while True:
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            process, outcomes = _Process(workplace, environment, folder), []
            try:
                for i, cell in enumerate(cells):
                    outcomes.append(fatal.get(i) or process.run(cell, seconds))
                    if outcomes[-1].fatal and i not in fatal:
                        fatal[i] = outcomes[-1]
                        break
                else:
                    return outcomes
            finally:
                process.stop()
