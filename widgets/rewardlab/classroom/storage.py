"""Writing into a course folder: whole or not at all, and never over something that the instructor has edited."""

import hashlib
import json
from itertools import count
from pathlib import Path
from typing import Any


def digest(data: Any) -> str:
    """A fingerprint of bytes, or of anything that JSON can hold."""
    return hashlib.sha256(data if isinstance(data, bytes) else json.dumps(data, sort_keys=True).encode()).hexdigest()


def write_whole(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    part = file.with_name(f".{file.name}.part")
    part.write_bytes(content)
    part.replace(file)


def store(file: Path, data: Any) -> None:
    write_whole(file, json.dumps(data).encode())


def load(file: Path, default: Any = None) -> Any:
    return json.loads(file.read_text(encoding="utf-8")) if file.exists() else default


class Outputs:
    """The files that grading writes for people. One that has been edited since is moved aside, into `set_aside`."""

    def __init__(self, folder: Path, index: Path) -> None:
        self._folder, self._index = folder, index
        self._written: dict[str, str] = load(index, {})
        self.set_aside: list[Path] = []

    def write(self, file: Path, content: bytes) -> None:
        if not file.exists() or file.read_bytes() != content:
            self._keep_if_edited(file)
            write_whole(file, content)
        self.vouch_for(file, content)

    def vouch_for(self, file: Path, content: bytes) -> None:
        """Record that `file` is ours to replace for as long as it has this `content`."""
        self._written[self._key(file)] = digest(content)

    def remove(self, file: Path) -> None:
        self._keep_if_edited(file)
        file.unlink(missing_ok=True)
        self._written.pop(self._key(file), None)

    def remove_others(self, kept: set[Path]) -> None:
        """Remove what earlier runs wrote and this one did not, since it no longer holds."""
        for file in [self._folder / key for key in self._written]:
            if file not in kept:
                self.remove(file)

    def save(self) -> None:
        store(self._index, self._written)

    def _key(self, file: Path) -> str:
        return file.relative_to(self._folder).as_posix()

    def _keep_if_edited(self, file: Path) -> None:
        if file.exists() and digest(file.read_bytes()) != self._written.get(self._key(file)):
            names = (file.with_name(f"{file.stem}.edited-{n}{file.suffix}") for n in count(1))
            self.set_aside.append(file.rename(next(path for path in names if not path.exists())))
