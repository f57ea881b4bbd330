"""A class's own answers to the two Allais questions, from a poll's CSV export."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.theme import BLUE, ORANGE
from rewardlab.figures.preferences.poll_file import read_poll
from rewardlab.figures.shared.strips import percent
from rewardlab.preferences.inequalities import Row, decide
from rewardlab.worlds.human_choices import allais_problems

EXAMPLE = {("safe", "safe"): 9, ("safe", "risky"): 17, ("risky", "safe"): 2, ("risky", "risky"): 6}


def _has_a_utility(pattern: Sequence[str]) -> bool:
    rows = []
    for problem, pick in zip((allais_problems()[3], allais_problems()[4]), pattern, strict=True):
        better, worse = (problem.safe, problem.risky) if pick == "safe" else (problem.risky, problem.safe)
        rows.append(Row(better.minus(worse), ">"))
    return decide(rows).multipliers is None


def poll(path: str | Path | None = None, columns: Sequence[str] | None = None) -> Explorer:
    """The four patterns of answers to the two choices of `allais`. With no file, a made-up class."""
    counts = Counter[tuple[str | None, ...]](EXAMPLE) if path is None else read_poll(path, columns)
    patterns, blank = list(EXAMPLE), sum(n for pattern, n in counts.items() if None in pattern)
    fits, people = list(map(_has_a_utility, patterns)), counts.total() - blank
    if not people:
        raise ValueError(f"Nobody in {path} answered both questions.")
    panel = Panel(
        x=axis("first choice, then second", type="category"),
        y=axis("people", 0, 1.45 * max(counts[p] for p in patterns)),
    )
    panel.bars(
        [f"{a},\n{b}" for a, b in patterns],
        [counts[p] for p in patterns],
        [BLUE if fit else ORANGE for fit in fits],
        name="people",
    )
    for i, (pattern, fit) in enumerate(zip(patterns, fits, strict=True)):
        panel.label(
            (i, counts[pattern]),
            f"{counts[pattern]}\n{'a utility fits' if fit else 'none fits'}",
            side="above",
            size=12,
            gap=1,
        )
    broke = sum(counts[p] for p, fit in zip(patterns, fits, strict=True) if not fit)
    sentence = (
        f"Of {people} people{' in a made-up class' * (path is None)}, "
        f"{broke} ({percent(broke / people)}) broke independence."
    )
    sentence += f" Left out for missing an answer: {blank}." * (blank > 0)
    return explore(lambda: (figure(panel, height=230), sentence))
