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

MEMORY = 2 * 2**30
"""The bytes of memory that each process may have, so that one notebook cannot exhaust the machine."""

MAX_PROCESSES = 64
"""How many processes a notebook may start. That is enough for any parallel library, and stops an endless fork."""

START_SECONDS = 120
"""How long Python may take to start. It is generous, because a slow machine is no fault of the student's."""

MAX_REPLY = 200_000
"""The most bytes to read in one reply. The worker's own are far shorter, so a longer one is not from it."""

READ_SIZE = 2**16
"""The bytes to read at a time, which is what a pipe holds."""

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
    threads = 0
    for process in psutil.process_iter(["uids", "num_threads"]):
        user_ids = process.info["uids"]
        if user_ids and user_ids.real == os.getuid():
            threads += process.info["num_threads"] or 1
    cores = os.cpu_count() or 1
    return threads + MAX_PROCESSES * (1 + cores)


def _base_environment(home: str) -> dict[str, str]:
    """Of the instructor's own environment, student code sees only the settings for OpenBLAS."""
    inherited = {name: value for name, value in os.environ.items() if name.startswith("OPENBLAS")}
    return inherited | {
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "TQDM_DISABLE": "1",
        "HOME": home,
        "PATH": "/usr/bin:/bin",
        "LANG": "C.UTF-8",
        "PYTHONHASHSEED": "0",
    }


def _read_reply(reply: bytes) -> Outcome:
    """Student code may have written the reply, so whatever is in it is made into valid text."""
    error, rule, tampering = (str(text).encode(errors="replace").decode() for text in json.loads(reply))
    return Outcome(error, rule, tampering)


class _Process:
    """A running `rewardlab.classroom.worker`."""

    def __init__(self, workplace: Workplace, environment: Mapping[str, str], folder: str) -> None:
        home = "/tmp" if workplace.prefix else folder
        worker = [sys.executable, "-P", "-m", "rewardlab.classroom.worker", str(MEMORY), str(_kernel_limit())]
        self.process = subprocess.Popen(
            [*workplace.prefix, *worker, workplace.data],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=folder,
            env={**_base_environment(home), **environment},
            start_new_session=True,
            bufsize=0,
        )
        error = self.run(Cell("import rewardlab", "start"), START_SECONDS).error
        if error:
            self.stop()
            raise CourseError(f"The process for student code did not start: {error}")

    def _descendants(self) -> list[psutil.Process]:
        try:
            return list(psutil.Process(self.process.pid).children(recursive=True))
        except psutil.Error:
            return []

    def run(self, cell: Cell, seconds: float) -> Outcome:
        """Run one cell, for up to `seconds`."""
        try:
            return self._exchange(json.dumps(cell).encode() + b"\n", seconds)
        except (OSError, ValueError, TypeError, RecursionError):  # the pipe is closed, or the reply makes no sense
            return Outcome("It stopped Python itself, perhaps by using too much memory.", fatal=True)

    def _exchange(self, request: bytes, seconds: float) -> Outcome:
        """Send a request and read its reply, without ever waiting so long that a limit could pass unnoticed."""
        requests = self.process.stdin
        replies = self.process.stdout
        assert requests is not None
        assert replies is not None
        os.set_blocking(requests.fileno(), False)

        deadline = time.monotonic() + seconds
        unsent = request
        reply = b""
        while not reply.endswith(b"\n") and len(reply) < MAX_REPLY:
            waiting_to_write = [requests] if unsent else []
            readable, writable, _ = select.select([replies], waiting_to_write, [], WATCH_SECONDS)
            if time.monotonic() >= deadline:
                return Outcome(f"It was still running after {seconds:g} seconds.", fatal=True, timed_out=True)
            if writable:
                sent = os.write(requests.fileno(), unsent)
                unsent = unsent[sent:]
            elif len(self._descendants()) > MAX_PROCESSES:
                return Outcome(f"It started more than {MAX_PROCESSES} processes.", fatal=True)
            if readable:
                more = os.read(replies.fileno(), READ_SIZE)
                if not more:
                    break
                reply += more
        return _read_reply(reply)

    def stop(self) -> None:
        """End the process, and all those that it started."""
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
            process = _Process(workplace, environment, folder)
            try:
                outcomes = _run_until_fatal(process, cells, seconds, fatal)
            finally:
                process.stop()
        if outcomes is not None:
            return outcomes


def _run_until_fatal(
    process: _Process, cells: Sequence[Cell], seconds: float, fatal: dict[int, Outcome]
) -> list[Outcome] | None:
    """Run all cells but those known to be `fatal`. If another proves fatal, add it to those, and give None."""
    outcomes = []
    for position, cell in enumerate(cells):
        if position in fatal:
            outcomes.append(fatal[position])
            continue
        outcome = process.run(cell, seconds)
        if outcome.fatal:
            fatal[position] = outcome
            return None
        outcomes.append(outcome)
    return outcomes
