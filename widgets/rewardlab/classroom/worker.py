"""The process that runs a student's cells: one JSON request a line comes in, and one reply goes out."""

import contextlib
import io
import json
import os
import random
import resource
import shutil
import sys
from pathlib import Path
from typing import Any

from rewardlab.classroom.integrity import Watch, replaced_checks, sheets_in

MAX_OUTPUT, MAX_FILE, KEPT = 2_000_000, 10**8, 4_000


class TooMuchOutput(BaseException):
    """Not an Exception, so that a student's `except Exception` does not swallow it."""


class _Output(io.StringIO):
    written = 0

    def write(self, text: str) -> int:
        self.written += len(text)
        if self.written > MAX_OUTPUT:
            raise TooMuchOutput(f"the cell printed more than {MAX_OUTPUT:,} characters")
        return len(text)


class _DataFiles:
    """The assignment's data, copied into the working folder. A student's changes to them must not reach a check."""

    def __init__(self, data: Path) -> None:
        self.originals = {Path.cwd() / file.relative_to(data): file for file in data.rglob("*") if file.is_file()}
        self.restore()

    def _changed(self) -> list[Path]:
        """Our copies bear the date 0, which any write replaces."""
        return [copy for copy in self.originals if not copy.exists() or copy.stat().st_mtime_ns]

    def restore(self) -> None:
        for copy in self._changed():
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.unlink(missing_ok=True)
            shutil.copyfile(self.originals[copy], copy)
            os.utime(copy, (0, 0))

    def accept_changes(self) -> None:
        """A file that the instructor's own cell has rewritten stays so."""
        for copy in self._changed():
            del self.originals[copy]


def _limit(memory: int, processes: int, largest_file: int) -> None:
    limits = {
        resource.RLIMIT_AS: memory,
        resource.RLIMIT_NPROC: processes,
        resource.RLIMIT_FSIZE: max(MAX_FILE, largest_file),
        resource.RLIMIT_CORE: 0,
    }
    for kind, wanted in limits.items():
        allowed = resource.getrlimit(kind)[1]
        most = wanted if allowed == resource.RLIM_INFINITY else min(wanted, allowed)
        resource.setrlimit(kind, (most, most))


def _shell() -> Any:
    """IPython, with chance fixed, so that the same work always gets the same mark."""
    import numpy as np
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    shell: Any = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.showtraceback = shell.showsyntaxerror = lambda *args, **kwargs: None
    random.seed(0)
    np.random.seed(0)
    sys.path.append(os.getcwd())  # for a module that came with the assignment
    return shell


def _run(shell: Any, source: str) -> BaseException | None:
    output = _Output()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        result = shell.run_cell(source, silent=True)
    error: BaseException | None = result.error_before_exec or result.error_in_exec
    return error


def main(memory: int, processes: int, data: str) -> None:
    files = _DataFiles(Path(data))
    _limit(memory, processes, max((file.stat().st_size for file in files.originals), default=0))
    requests, replies, nowhere = open(os.dup(0)), open(os.dup(1), "w"), os.open(os.devnull, os.O_RDWR)  # noqa: SIM115
    shell, own_id, watch = _shell(), os.getpid(), None
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    for line in requests:
        source, role = json.loads(line)
        if watch is None and role in ("student", "check"):  # by now the instructor's cells have loaded the checks
            watch = Watch({str(copy) for copy in files.originals})
        if role != "student":
            files.restore()
        sheets = sheets_in(shell.user_ns)
        error = _run(shell, source)
        if os.getpid() != own_id:  # a forked copy of this process must not answer too
            os._exit(0)
        if role == "instructor":
            files.accept_changes()
        tampering = ""
        if watch and role != "instructor":
            tampering = watch.changes() or replaced_checks(shell.user_ns, sheets, is_a_check=role == "check")
        if role == "check" and not tampering and _run(shell, "assert False") is None:
            tampering = "the way that cells are run"
        reason = "" if error is None else f"{type(error).__name__}: {str(error) or 'it failed.'}"
        reason = reason.removeprefix("CheckFailed: ")
        rule = str(getattr(error, "rule", ""))
        print(json.dumps([reason[:KEPT], rule[:KEPT], tampering]), file=replies, flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
