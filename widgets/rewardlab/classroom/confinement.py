"""Running a student's cells under bubblewrap, so that one that hangs or dies costs only itself.

The process sees the system's programs, Python and this package, all read-only, and a small empty /tmp. It has no
network.
"""

import contextlib
import json
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from rewardlab.classroom.course import SOURCES, CourseError

MEMORY, START_SECONDS, MAX_REPLY = 2 * 2**30, 120, 200_000
PACKAGE = Path(__file__).resolve().parents[1]


class Outcome(NamedTuple):
    """`error` is empty if the cell ran to its end. It was `fatal` if it took its process with it."""

    error: str
    output: str = ""
    fatal: bool = False


def sandbox(private: Sequence[Path]) -> list[str]:
    """The command that confines what follows it.

    `private` paths stay hidden even if they lie in Python's own folder.
    """
    visible = ["/usr", "/bin", "/lib", "/lib64", sys.base_prefix, sys.prefix, str(PACKAGE)]
    visible += [path for path in sys.path if Path(path).name in ("site-packages", "dist-packages")]
    command = ["bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    command += ["--proc", "/proc", "--dev", "/dev", "--size", str(10**8), "--tmpfs", "/tmp", "--chdir", "/tmp"]
    command += [word for path in dict.fromkeys(visible) for word in ("--ro-bind-try", path, path)]
    for path in (path.resolve() for path in [*private, SOURCES] if path.exists()):
        if any(path.is_relative_to(Path(shown).resolve()) for shown in visible):
            command += (
                ["--tmpfs", str(path), "--remount-ro", str(path)]
                if path.is_dir()
                else ["--ro-bind", os.devnull, str(path)]
            )
    command += ["--remount-ro", "/dev", "--remount-ro", "/"]
    trial = shutil.which("bwrap") and subprocess.run(
        [*command, sys.executable, "-c", ""], capture_output=True, text=True
    )
    if not trial or trial.returncode:
        raise CourseError(
            "Student code cannot be confined here: "
            f"{trial.stderr.strip() if trial else 'bubblewrap is not installed'}. "
            "Install Debian's package bubblewrap, or pass --unconfined. Then student code can read and change "
            "your files, solutions and marks included, and use the network."
        )
    return [str(shutil.which("bwrap")), *command[1:]]


class _Process:
    def __init__(self, prefix: Sequence[str], environment: Mapping[str, str], folder: str) -> None:
        home = "/tmp" if prefix else folder
        threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TQDM_DISABLE"], "1")
        kept = {name: value for name, value in os.environ.items() if name.startswith("OPENBLAS")}
        self.process = subprocess.Popen(
            [*prefix, sys.executable, "-P", str(Path(__file__).with_name("worker.py")), str(MEMORY)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=folder,
            env={"HOME": home, "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", **kept, **threads, **environment},
            start_new_session=True,
            bufsize=0,
        )
        if error := self.run("import rewardlab", START_SECONDS).error:
            self.stop()
            raise CourseError(f"The process for student code did not start: {error}")

    def run(self, source: str, seconds: float) -> Outcome:
        requests, replies = self.process.stdin, self.process.stdout
        assert requests is not None
        assert replies is not None
        os.set_blocking(requests.fileno(), False)
        unsent, reply, end = json.dumps(source).encode() + b"\n", b"", time.monotonic() + seconds
        with contextlib.suppress(OSError, ValueError, TypeError, RecursionError):
            while not reply.endswith(b"\n") and len(reply) < MAX_REPLY:
                readable, writable, _ = select.select(
                    [replies], [requests] * bool(unsent), [], max(0, end - time.monotonic())
                )
                if time.monotonic() >= end:
                    return Outcome(f"It was still running after {seconds:g} seconds.", fatal=True)
                if writable:
                    unsent = unsent[os.write(requests.fileno(), unsent) :]
                if readable and len(reply) == len(reply := reply + os.read(replies.fileno(), 65536)):
                    break
            error, output = (str(text).encode(errors="replace").decode() for text in json.loads(reply))
            return Outcome(error, output)
        return Outcome("It stopped Python itself, perhaps by using too much memory.", fatal=True)

    def stop(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.__exit__(None, None, None)


def run_cells(
    cells: Sequence[str], prefix: Sequence[str], seconds: float, environment: Mapping[str, str]
) -> list[Outcome]:
    """Run `cells` in order, for up to `seconds` each. After a fatal one, begin again without it."""
    fatal: dict[int, Outcome] = {}
    while True:
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            process, outcomes = _Process(prefix, environment, folder), []
            try:
                for i, source in enumerate(cells):
                    outcomes.append(fatal.get(i) or process.run(source, seconds))
                    if outcomes[-1].fatal and i not in fatal:
                        fatal[i] = outcomes[-1]
                        break
                else:
                    return outcomes
            finally:
                process.stop()
