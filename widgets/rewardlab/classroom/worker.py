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
from typing import Any, TextIO

from rewardlab.classroom.integrity import Watch, replaced_checks, sheets_in

MAX_OUTPUT = 2_000_000
"""The characters that one cell may print. A loop that prints for ever is stopped here, long before its time is up."""

MAX_FILE = 10**8
"""The bytes in a file that student code writes, unless the data has a larger file. It guards the disk."""

MAX_REASON = 4_000
"""The characters that are kept of an error's message, which goes into the feedback."""


class TooMuchOutput(BaseException):
    """Not an Exception, so that a student's `except Exception` does not swallow it."""


class _Output(io.StringIO):
    """A stream that counts what is printed, and keeps none of it."""

    written = 0

    def write(self, text: str) -> int:
        self.written += len(text)
        if self.written > MAX_OUTPUT:
            raise TooMuchOutput(f"the cell printed more than {MAX_OUTPUT:,} characters")
        return len(text)


class _DataFiles:
    """The assignment's data, copied into the working folder. A student's changes to them must not reach a check."""

    def __init__(self, data: Path) -> None:
        files = [file for file in data.rglob("*") if file.is_file()]
        self.originals = {Path.cwd() / file.relative_to(data): file for file in files}
        self.restore()

    def _changed(self) -> list[Path]:
        """Our copies bear the date 0, which any write replaces."""
        return [copy for copy in self.originals if not copy.exists() or copy.stat().st_mtime_ns]

    def restore(self) -> None:
        """Copy again each file that is missing or has been written to."""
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


def _show_nothing(*args: Any, **kwargs: Any) -> None:
    pass


def _shell() -> Any:
    """IPython, with chance fixed, so that the same work always gets the same mark."""
    import numpy as np
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    shell: Any = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.showtraceback = _show_nothing
    shell.showsyntaxerror = _show_nothing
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


def _take_over_streams() -> tuple[TextIO, TextIO]:
    """Private copies of the input and the output. What student code reads or prints then goes nowhere."""
    requests = open(os.dup(0))  # noqa: SIM115
    replies = open(os.dup(1), "w")  # noqa: SIM115
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    return requests, replies


def _tampering(shell: Any, watch: Watch | None, sheets: dict[str, dict[str, Any]], role: str) -> str:
    """What the last cell did to the checks, if anything. `sheets` are as they were before it."""
    if watch is None or role == "instructor":
        return ""
    changed = watch.changes() or replaced_checks(shell.user_ns, sheets, is_a_check=role == "check")
    if changed:
        return changed
    if role == "check" and _run(shell, "assert False") is None:
        return "the way that cells are run"
    return ""


def _reason(error: BaseException | None) -> str:
    if error is None:
        return ""
    message = str(error) or "it failed."
    return f"{type(error).__name__}: {message}".removeprefix("CheckFailed: ")


def main(memory: int, processes: int, data: str) -> None:
    """Answer each request [source, role] with [error, rule, tampering], until the input ends."""
    files = _DataFiles(Path(data))
    largest_file = max((file.stat().st_size for file in files.originals), default=0)
    _limit(memory, processes, largest_file)
    requests, replies = _take_over_streams()
    shell = _shell()
    own_id = os.getpid()
    watch = None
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

        tampering = _tampering(shell, watch, sheets, role)
        rule = str(getattr(error, "rule", ""))
        reply = [_reason(error)[:MAX_REASON], rule[:MAX_REASON], tampering]
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
