"""A small table that shows as HTML in a notebook or on a page, and as aligned text everywhere else."""

from collections.abc import Iterable, Sequence
from numbers import Real

from rewardlab.arithmetic import show
from rewardlab.explorer.page import render


class Table:
    """Rows under a header. Floats are rounded to `places`; whole numbers and fractions are shown in full.

    >>> Table(["route", "value"], [["shortcut", 3.9456], ["slow road", -0.5]], places=2)
    route      value
    shortcut   3.95
    slow road  −0.50
    """

    def __init__(self, header: Sequence[object], rows: Iterable[Iterable[object]], places: int = 3) -> None:
        self.header = [str(title) for title in header]
        self.rows = [[_cell(value, places) for value in row] for row in rows]
        for row in self.rows:
            if len(row) != len(self.header):
                raise ValueError(f"The header has {len(self.header)} columns, but the row {row} has {len(row)}.")

    def __repr__(self) -> str:
        lines = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)

    def _repr_html_(self) -> str:
        return render("table", header=self.header, rows=self.rows)


def _cell(value: object, places: int) -> str:
    if isinstance(value, bool) or not isinstance(value, Real):
        return "–" if value is None else str(value)
    if not abs(value) < float("inf"):  # type: ignore[operator]
        return str(value).replace("inf", "∞").replace("-", "−")
    return show(value, places if isinstance(value, float) else None)  # type: ignore[arg-type]
