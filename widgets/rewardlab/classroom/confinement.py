"""Where a student's code runs: under bubblewrap, with no network.

It sees the system's programs, Python, this package and the assignment's data, all read-only, and a small empty /tmp.
"""

import compileall
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from rewardlab.classroom.course import PACKAGE, SOURCES, CourseError

SCRATCH = 100 * 10**6
"""The bytes that student code may write to its /tmp, beyond the data. That folder is held in memory."""

DATA = "/assignment"
"""Where confined code finds the assignment's data."""

KERNEL_SETTINGS = Path("/proc/sys")

APPARMOR_MEND = """AppArmor does not let bubblewrap make namespaces, as is the default since Ubuntu 24.04. To allow it,
save this as /etc/apparmor.d/bwrap, and run: sudo apparmor_parser -r /etc/apparmor.d/bwrap

abi <abi/4.0>,
include <tunables/global>
profile bwrap {program} flags=(unconfined) {{
  userns,
}}
"""
UNCONFINED = (
    "Or pass --unconfined. Then student code can read and change your files, solutions and marks included, "
    "and use the network."
)


class Workplace:
    """A `prefix` for commands that confines them, and a copy of the data `files`, which they find in `data`."""

    def __init__(self, private: Sequence[Path], files: Mapping[str, Path], confined: bool) -> None:
        if sys.platform == "win32":
            raise CourseError("Grading does not run on Windows itself. Install WSL 2, and grade in its Linux.")
        if not sys.dont_write_bytecode:  # confined code cannot store it, and would compile the package at every start
            compileall.compile_dir(PACKAGE, quiet=2)
        self._copy = TemporaryDirectory()
        for name, file in files.items():
            copy = Path(self._copy.name, name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        self.data = DATA if confined else self._copy.name
        self.prefix = sandbox(private, Path(self._copy.name)) if confined else []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._copy.cleanup()


def sandbox(private: Sequence[Path], data: Path | None = None) -> list[str]:
    """The command that confines what follows it. `private` paths stay hidden even inside Python's own folder."""
    program = shutil.which("bwrap")
    if sys.platform != "linux":
        raise _failure("that needs Linux. Grade in a Linux virtual machine.")
    if program is None:
        raise _failure("bubblewrap is not installed. Install it, for example with: sudo apt install bubblewrap.")

    visible = _visible_folders()
    command = [program, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    command += ["--proc", "/proc", "--dev", "/dev"]
    command += _scratch_options(program, data)
    for folder in visible:
        command += ["--ro-bind-try", folder, folder]
    if data:
        command += ["--ro-bind", str(data), DATA]
    command += _hiding_options([*private, SOURCES], visible)
    command += ["--remount-ro", "/dev", "--remount-ro", "/"]

    trial = subprocess.run([*command, sys.executable, "-c", ""], capture_output=True, text=True)
    if trial.returncode:
        raise _failure(f"{trial.stderr.strip()}\n{_mend(trial.stderr, program)}")
    return command


def _visible_folders() -> list[str]:
    """The system's programs, Python with its libraries, and this package, each once."""
    system = ["/usr", "/bin", "/lib", "/lib64"]
    libraries = [path for path in sys.path if Path(path).name in ("site-packages", "dist-packages")]
    return list(dict.fromkeys([*system, sys.base_prefix, sys.prefix, str(PACKAGE), *libraries]))


def _scratch_options(program: str, data: Path | None) -> list[str]:
    """An empty /tmp to work in. Since version 0.7, bubblewrap can limit its size."""
    options = ["--tmpfs", "/tmp", "--chdir", "/tmp"]
    usage = subprocess.run([program, "--help"], capture_output=True, text=True)
    if "--size" not in usage.stdout + usage.stderr:
        return options
    data_size = sum(file.stat().st_size for file in data.rglob("*")) if data else 0
    return ["--size", str(SCRATCH + data_size), *options]


def _hiding_options(private: Sequence[Path], visible: Sequence[str]) -> list[str]:
    """Cover each private path that lies inside a visible folder, with an empty folder or an empty file."""
    options = []
    for path in map(Path.resolve, private):
        would_show = any(path.is_relative_to(Path(folder).resolve()) for folder in visible)
        if not (path.exists() and would_show):
            continue
        if path.is_dir():
            options += ["--tmpfs", str(path), "--remount-ro", str(path)]
        else:
            options += ["--ro-bind", os.devnull, str(path)]
    return options


def _failure(cause: str) -> CourseError:
    return CourseError(f"Student code cannot be confined here: {cause}\n{UNCONFINED}")


def _setting(name: str) -> str:
    file = KERNEL_SETTINGS / name
    return file.read_text().strip() if file.exists() else ""


def _mend(complaint: str, program: str) -> str:
    """What to do about bubblewrap's `complaint`."""
    if "Unknown option" in complaint:
        return "This bubblewrap is too old. Install version 0.4 or later."
    if "execvp" in complaint:
        return f"Python at {sys.executable} needs files outside its own folders. Make a new virtual environment."
    # Under AppArmor's rule a namespace can be made, but nothing can be set up in it.
    is_apparmors = "setting up uid map" in complaint or "RTM_NEWADDR" in complaint
    if is_apparmors or _setting("kernel/apparmor_restrict_unprivileged_userns") == "1":
        return APPARMOR_MEND.format(program=Path(program).resolve())
    if _setting("kernel/unprivileged_userns_clone") == "0":
        return "User namespaces are turned off. Run: sudo sysctl kernel.unprivileged_userns_clone=1"
    if _setting("user/max_user_namespaces") == "0":
        return "User namespaces are turned off. Run: sudo sysctl user.max_user_namespaces=15000"
    return (
        "This system does not allow namespaces. That is usual in a container and in WSL 1: grade outside, or in WSL 2."
    )
