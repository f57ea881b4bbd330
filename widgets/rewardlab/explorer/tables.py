"""A small table that shows as HTML in a notebook or on a page, and as aligned text everywhere else."""

import math
from collections.abc import Iterable, Sequence
from numbers import Rational, Real
from typing import Any

from rewardlab.arithmetic import show
from rewardlab.explorer.rendering import render


class Table:
    """Rows under a header, shown as HTML in a notebook and as aligned text everywhere else.

    Parameters
    ----------
    header : sequence, of shape (columns,)
        The columns' titles.
    rows : nested iterable, of shape (rows, columns)
        The cells. None is shown as a dash, and text is shown as it is.
    places : int, default 3
        Floats are rounded to this many decimals. Whole numbers and fractions are shown in full.

    Raises
    ------
    ValueError
        If a row is not as long as the header.

    Examples
    --------
    >>> Table(["route", "value"], [["shortcut", 3.9456], ["slow road", -0.5]], places=2)
    route      value
    shortcut   3.95
    slow road  −0.50
    """

    def __init__(self, header: Sequence[object], rows: Iterable[Iterable[object]], places: int = 3) -> None:
        self.header = [str(title) for title in header]
        self.rows: list[list[str]] = []
        for row in rows:
            cells = [_cell(value, places) for value in row]
            if len(cells) != len(self.header):
                raise ValueError(f"The header has {len(self.header)} columns, but the row {cells} has {len(cells)}.")
            self.rows.append(cells)

    def __repr__(self) -> str:
        all_rows = [self.header, *self.rows]
        columns = zip(*all_rows, strict=True)
        widths = [max(map(len, column)) for column in columns]
        lines = []
        for row in all_rows:
            padded = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
            lines.append("  ".join(padded).rstrip())
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return render("table", header=self.header, rows=self.rows)


def _cell(value: Any, places: int) -> str:
    """The text of one cell."""
    is_a_number = isinstance(value, Real) and not isinstance(value, bool)
    is_exact = isinstance(value, Rational)
    if value is None:
        return "–"
    if not is_a_number:
        return str(value)
    if is_exact:
        return show(value)
    if not math.isfinite(value):
        return str(value).replace("inf", "∞").replace("-", "−")
    return show(value, places)
