"""A fit as text and as HTML, with the same content in both."""

import math
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from rewardlab.arithmetic import show
from rewardlab.preferences.fitting.checks import CalibrationPoint, Misfit
from rewardlab.preferences.fitting.estimates import Estimate
from rewardlab.preferences.fitting.intervals import Intervals
from rewardlab.preferences.fitting.notes import label, rounded
from rewardlab.progress import counting

WIDTH = 76
"""Text is printed in lines this long, so that it fits on a page of the book."""

NOTABLE = 3.84
"""A question is listed as fitting badly only if its deviance is above this, which chance gives one time in twenty."""

MOST_PLACES = 12
"""No number is shown to more decimals than this."""

NOT_COMPUTED = "not computed"

DISCOUNTS = {
    "given": "a given discount",
    "constant": "a constant discount",
    "transition": "a discount for each transition",
    "hyperbolic": "the hyperbolic discount 1/(1 + κ × delay)",
}


class Report(NamedTuple):
    """A `headline`, a table with a `header` and `rows`, a sentence on what is `left_out`, `notes` and `misfits`."""

    headline: str
    header: list[str]
    rows: list[list[str]]
    left_out: str
    notes: Sequence[str]
    misfits: list[str]


def gather(
    estimate: Estimate, intervals: Intervals, notes: Sequence[str], worst: Sequence[Misfit], most: int | None
) -> Report:
    """The report. The discounts come first, and the transitions' own rewards last, from the largest down."""
    model = estimate.model
    point = estimate.best.point

    def order(position: int) -> tuple[int, float]:
        kind, name = model.parameters[position]
        if kind == "reward":
            return 3, -point[position]
        if kind == "discount" and name is not None and most is not None and len(point) > most:
            return 4, 0  # so many discounts would crowd out the rewards
        return (0 if kind in ("discount", "rate") else 1), 0

    positions = sorted(range(len(point)), key=order)
    rows = [_row(estimate, intervals, position) for position in counting(positions[:most], "intervals")]
    left_out = []
    if len(rows) < len(positions):
        left_out.append(f"{len(positions) - len(rows):,} more are not shown. Use .describe(rows=None) for all.")
    if any(interval == NOT_COMPUTED for _, _, interval in rows):
        left_out.append("Some intervals would take long to find. In Python, .intervals gives any that you ask for.")
    return Report(
        headline=_headline(estimate),
        header=["quantity", "penalised estimate" if estimate.penalty else "estimate", _interval_title(intervals)],
        rows=rows,
        left_out=" ".join(left_out),
        notes=notes,
        misfits=[_describe_misfit(misfit) for misfit in worst if misfit.deviance > NOTABLE],
    )


def _interval_title(intervals: Intervals) -> str:
    return f"{100 * intervals.level:g}% interval"


def _headline(estimate: Estimate) -> str:
    model = estimate.model
    questions = estimate.likelihood.questions
    rule = "Luce" if questions.sizes.max() > 2 else "Bradley–Terry"
    answers = estimate.likelihood.total.sum()
    size = f"{_count(answers)} answer{'' if answers == 1 else 's'}"
    size += f" to {len(questions):,} question{'' if len(questions) == 1 else 's'}"
    discount = f", with {DISCOUNTS[model.discounting.name]}" if estimate.likelihood.histories.longest > 1 else ""
    ties = ""
    if questions.ties.any():
        ties = " Ties follow Davidson's model." if model.davidson else " A tie counts as half a win for each side."
    return f"A {rule} fit of {size}{discount}. The log-likelihood is {show(estimate.best.log_likelihood, 2)}.{ties}"


def _row(estimate: Estimate, intervals: Intervals, position: int) -> list[str]:
    model = estimate.model
    parameter = model.parameters[position]
    low, high = intervals._of(parameter)
    value = model.in_own_units(position, estimate.best.point[position])
    size = high - low if math.isfinite(high - low) else abs(value)
    places = min(max(3, 2 - math.floor(math.log10(size))), MOST_PLACES) if size > 0 and math.isfinite(size) else 3
    shown = rounded(value, places) if estimate.is_identified[position] else "not identified"
    interval = NOT_COMPUTED if math.isnan(low) else f"{rounded(low, places)} to {rounded(high, places)}"
    return [label(parameter), shown, interval]


def _count(count: float) -> str:
    return f"{count:,.2f}".rstrip("0").removesuffix(".")


def _describe_misfit(misfit: Misfit) -> str:
    option, *others = [_quoted(str(option)) for option in (misfit.option, *misfit.others)]
    return (
        f"line {misfit.line:,}: {option} was chosen over {', '.join(others)} in {_count(misfit.chosen)} of "
        f"{_count(misfit.answers)}, but has the probability {show(misfit.predicted, 2)}."
    )


def _quoted(text: str) -> str:
    """A lottery's text in quotes, unless it has quoted names of its own."""
    return text if '"' in text else f"“{text}”"


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """The rows as indented lines, in columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) for row in rows]
    return "\n".join(f"  {line.rstrip()}" for line in lines)


def wrapped(text: str, indent: str = "") -> str:
    """A paragraph in lines that fit on a page. A name is never split."""
    return textwrap.fill(
        text, WIDTH, initial_indent=indent, subsequent_indent=2 * indent, break_long_words=False, break_on_hyphens=False
    )


def as_text(report: Report) -> str:
    """The report for a terminal."""
    parts = [wrapped(report.headline), aligned([report.header, *report.rows])]
    parts += [wrapped(note) for note in [report.left_out, *report.notes] if note]
    if report.misfits:
        parts.append("\n".join(["The answers that fit worst:", *(wrapped(misfit, "  ") for misfit in report.misfits)]))
    return "\n\n".join(parts)


def as_html(report: Report, calibration: Sequence[CalibrationPoint]) -> str:
    """The report for a notebook, with the calibration plot as SVG, which shows without a kernel or a script."""
    environment = Environment(
        loader=PackageLoader("rewardlab.preferences.fitting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    lowest = min(min(point.predicted, point.low) for point in calibration)
    start = 0.4 if lowest >= 0.4 else 0.0
    ticks = [tick / 5 for tick in range(round(5 * start), 6)]
    return environment.get_template("fitted.html").render(report=report, points=calibration, start=start, ticks=ticks)
