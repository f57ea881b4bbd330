"""Writing into a course folder: whole or not at all, and never over something that the instructor has edited."""

import hashlib
import json
from itertools import count
from pathlib import Path
from typing import Any


def digest(data: Any) -> str:
    """A fingerprint of bytes, or of anything that JSON can hold."""
    if not isinstance(data, bytes):
        data = json.dumps(data, sort_keys=True).encode()
    return hashlib.sha256(data).hexdigest()


def write_whole(file: Path, content: bytes) -> None:
    """Write a file under another name and then rename it, so that a run that is stopped leaves no half of it."""
    file.parent.mkdir(parents=True, exist_ok=True)
    part = file.with_name(f".{file.name}.part")
    part.write_bytes(content)
    part.replace(file)


def store(file: Path, data: Any) -> None:
    """Write `data` as JSON."""
    write_whole(file, json.dumps(data).encode())


def load(file: Path, default: Any = None) -> Any:
    """The data in a JSON file, or `default` if there is no such file."""
    if not file.exists():
        return default
    return json.loads(file.read_text(encoding="utf-8"))


class Outputs:
    """The files that grading writes for people. One that has been edited since is moved aside, into `set_aside`."""

    def __init__(self, folder: Path, index: Path) -> None:
        self._folder = folder
        self._index = index
        self._written: dict[str, str] = load(index, {})
        self.set_aside: list[Path] = []

    def write(self, file: Path, content: bytes) -> None:
        """Give `file` this content."""
        if not file.exists() or file.read_bytes() != content:
            self._keep_if_edited(file)
            write_whole(file, content)
        self.vouch_for(file, content)

    def vouch_for(self, file: Path, content: bytes) -> None:
        """Record that `file` is ours to replace for as long as it has this `content`."""
        self._written[self._key(file)] = digest(content)

    def remove(self, file: Path) -> None:
        """Remove a file that no longer holds."""
        self._keep_if_edited(file)
        file.unlink(missing_ok=True)
        self._written.pop(self._key(file), None)

    def remove_others(self, kept: set[Path]) -> None:
        """Remove what earlier runs wrote and this one did not, since it no longer holds."""
        for file in [self._folder / key for key in self._written]:
            if file not in kept:
                self.remove(file)

    def save(self) -> None:
        """Store a fingerprint of each file, by which the next run can tell whether it has been edited."""
        store(self._index, self._written)

    def _key(self, file: Path) -> str:
        return file.relative_to(self._folder).as_posix()

    def _keep_if_edited(self, file: Path) -> None:
        is_edited = file.exists() and digest(file.read_bytes()) != self._written.get(self._key(file))
        if is_edited:
            self.set_aside.append(file.rename(_unused_name(file)))


def _unused_name(file: Path) -> Path:
    """Such as "ps1.edited-2.csv", if "ps1.edited-1.csv" exists."""
    names = (file.with_name(f"{file.stem}.edited-{number}{file.suffix}") for number in count(1))
    return next(name for name in names if not name.exists())
