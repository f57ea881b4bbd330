"""Reading a CSV file as spreadsheets really save it: any usual separator, with titles above it and empty rows in it."""

import csv
from collections.abc import Iterator
from pathlib import Path

MAX_BYTES = 20_000_000


def readings(path: str | Path) -> Iterator[list[list[str]]]:
    """The file's rows, less the empty ones, for each separator that it may have. The caller knows which makes sense."""
    file = Path(path)
    if file.stat().st_size > MAX_BYTES:
        raise ValueError(f"{file} is larger than {MAX_BYTES // 10**6} MB, which is the limit.")
    try:
        lines = file.read_text(encoding="utf-8-sig").splitlines(keepends=True)
        for separator in ",;\t|":
            rows = [
                [cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator, skipinitialspace=True)
            ]
            yield [row for row in rows if any(row)]
    except (UnicodeDecodeError, csv.Error) as error:
        raise ValueError(f"{file} is not a CSV file in UTF-8 ({error}). Save it as 'CSV UTF-8'.") from None
