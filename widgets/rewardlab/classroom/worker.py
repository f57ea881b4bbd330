"""The process that runs a student's cells: one JSON request a line comes in, and one reply goes out."""

import contextlib
import io
import json
import os
import resource
import sys
from typing import Any

MAX_OUTPUT, KEPT = 2_000_000, 4_000


class TooMuchOutput(BaseException):
    """Not an Exception, so that a student's `except Exception` does not swallow it."""


class _Output(io.StringIO):
    written = 0

    def write(self, text: str) -> int:
        self.written += len(text)
        if self.written > MAX_OUTPUT:
            raise TooMuchOutput(f"the cell printed more than {MAX_OUTPUT:,} characters")
        super().write(text[: max(0, KEPT - self.tell())])
        return len(text)


def main(memory: int) -> None:
    for limit, most in [(resource.RLIMIT_AS, memory), (resource.RLIMIT_FSIZE, 10**8), (resource.RLIMIT_CORE, 0)]:
        resource.setrlimit(limit, (most, most))
    requests, replies, nowhere = open(os.dup(0)), open(os.dup(1), "w"), os.open(os.devnull, os.O_RDWR)  # noqa: SIM115
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    shell: Any = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.showtraceback = shell.showsyntaxerror = lambda *args, **kwargs: None
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    for line in requests:
        with contextlib.redirect_stdout(output := _Output()), contextlib.redirect_stderr(output):
            result = shell.run_cell(json.loads(line), silent=True)
        error = result.error_before_exec or result.error_in_exec
        reason = "" if error is None else f"{type(error).__name__}: {error}".removeprefix("CheckFailed: ") or "failed"
        print(json.dumps([reason[:KEPT], output.getvalue()]), file=replies, flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]))
