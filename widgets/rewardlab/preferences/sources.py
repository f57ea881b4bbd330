"""The lines of a text or a file of answers, a few at a time, with the progress shown."""

import io
import math
import os
import re
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from rewardlab.preferences.comparisons import RUN_OF_SIGNS
from rewardlab.preferences.notation import NotationError
from rewardlab.preferences.tallying import TALLY_LIMITS
from rewardlab.progress import counting

BLOCK = 1_000_000
"""About this many characters are read at a time. The progress bar counts these blocks as megabytes."""

EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{1,7}$")


class Text:
    """Text that can be read more than once. A str is the text itself, unless it is the name of a file.

    Close it after use. With `progress`, the reading is counted on the bar of the present job.
    """

    def __init__(self, source: str | os.PathLike[str], progress: bool) -> None:
        self._progress = progress
        self._readings = ExitStack()
        self._name = "The text"
        self._content: Path | bytes
        if isinstance(source, str) and not _is_a_file_name(source):
            self._content = source.encode(errors="replace")
        else:
            self._name = os.fspath(source)
            path = Path(os.path.expanduser(source))
            if not path.exists():
                raise FileNotFoundError(f"There is no file {path.absolute()}.")
            self._content = path if path.is_file() else path.read_bytes()  # a pipe can be read only once
        self._size = len(self._content) if isinstance(self._content, bytes) else self._content.stat().st_size
        if self._size > TALLY_LIMITS.characters:
            raise NotationError(
                f"{self._name} is larger than {TALLY_LIMITS.characters // 10**9} GB, which is the limit."
            )

    def lines(self) -> Iterator[str]:
        """Every line, from the top."""
        return self._lines(self._progress)

    def first_lines(self, count: int) -> list[tuple[int, str]]:
        """The first few lines that are neither empty nor comments, with their numbers."""
        numbered = enumerate(self._lines(progress=False), start=1)
        return list(islice(((n, line) for n, line in numbered if line.strip()[:1] not in ("", "#")), count))

    def close(self) -> None:
        """End any reading that has not reached the last line."""
        self._readings.close()

    def _lines(self, progress: bool) -> Iterator[str]:
        return chain.from_iterable(self._readings.enter_context(closing(self._blocks(progress))))

    def _open(self) -> TextIO:
        if isinstance(self._content, bytes):
            return io.TextIOWrapper(io.BytesIO(self._content), encoding="utf-8-sig")
        return self._content.open(encoding="utf-8-sig")

    def _blocks(self, progress: bool) -> Generator[list[str], None, None]:
        try:
            with self._open() as file:
                blocks = iter(lambda: file.readlines(BLOCK), [])
                yield from counting(blocks, "MB", math.ceil(self._size / BLOCK)) if progress else blocks
        except UnicodeDecodeError:
            raise NotationError(f"{self._name} is not UTF-8 text. Save it as plain text or CSV, in UTF-8.") from None


def _is_a_file_name(text: str) -> bool:
    """Whether `text` is one line that names a file, or that looks as if it should and is not a comparison."""
    if "\n" in text or "\r" in text or text.lstrip().startswith("#"):
        return False
    has_extension = bool(EXTENSION.search(text))
    if RUN_OF_SIGNS.search(text.removeprefix("~")):
        return has_extension and os.path.isfile(os.path.expanduser(text))  # such as runs/seed=1/votes.csv
    return has_extension or text.startswith(("/", "./", "../", "~/")) or os.path.exists(text)
