"""Deciding the polynomial system itself, with z3 in a process that can be stopped. Its own timeout overruns."""

import json
import math
import subprocess
import sys
from collections.abc import Sequence
from fractions import Fraction
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from rewardlab.preferences.comparisons import Comparison, transitions_in
from rewardlab.preferences.inequalities import OutOfTime


class Root(NamedTuple):
    """An irrational number: the one root between `low` and `high` of Σ coefficients[k]·xᵏ.

    >>> Root((-1, 0, 2), Fraction(7, 10), Fraction(71, 100))
    √2/2
    """

    coefficients: tuple[int, ...]
    low: Fraction
    high: Fraction

    def __float__(self) -> float:
        return float(self.low + self.high) / 2

    def __repr__(self) -> str:
        if len(self.coefficients) == 3:
            return self._surd()
        powers = reversed(list(enumerate(self.coefficients)))
        terms = [
            f"{c if abs(c) != 1 or not k else '-' * (c < 0)}{'x' * (k > 0)}{f'^{k}' * (k > 1)}" for k, c in powers if c
        ]
        return f"the root of {' + '.join(terms).replace('+ -', '- ')} nearest {float(self):.15g}"

    def _surd(self) -> str:
        c, b, a = self.coefficients if self.coefficients[2] > 0 else (-k for k in self.coefficients)
        inside, outside = b * b - 4 * a * c, 1
        for factor in range(2, 1000):
            while inside % factor**2 == 0:
                inside, outside = inside // factor**2, outside * factor
        common = math.gcd(b, outside, 2 * a)
        whole, times, below = -b // common, outside // common, 2 * a // common
        sign = "+" if self.low + self.high > Fraction(-b, a) else "-"
        root = f"{times if times > 1 else ''}√{inside}"
        top = f"({whole} {sign} {root})" if whole else sign.strip("+") + root
        return f"{top}/{below}" if below > 1 else top


class Outcome(NamedTuple):
    """Values that fit, or else the `core` of comparisons that cannot all hold."""

    reward: dict[str, Fraction | Root]
    discount: dict[str, Fraction | Root]
    core: list[Comparison] | None


def available() -> bool:
    return find_spec("z3") is not None


def solve_system(
    comparisons: Sequence[Comparison], constant: bool, seconds: float, without: Sequence[tuple[str, Root]] = ()
) -> Outcome:
    """Rewards and discounts that fit, with no transition's discount at a root in `without`. Raises `OutOfTime`."""
    names = transitions_in(comparisons)
    problem = {
        "names": names,
        "constant": constant,
        "rows": [[c.sense, [[h, str(p)] for h, p in c.gap.items()]] for c in comparisons],
        "without": [[t, root.coefficients, str(root.low), str(root.high)] for t, root in without],
    }
    command = [sys.executable, "-P", str(Path(__file__).with_name("z3_worker.py"))]
    try:
        run = subprocess.run(
            command, input=json.dumps(problem), capture_output=True, text=True, timeout=seconds, check=True
        )
    except subprocess.TimeoutExpired:
        raise OutOfTime from None
    answer = json.loads(run.stdout)
    if "core" in answer:
        return Outcome({}, {}, [comparisons[i] for i in sorted(answer["core"])])
    if not answer:
        raise OutOfTime
    reward, discount = (dict(zip(names, map(_number, answer[key]), strict=True)) for key in ("reward", "discount"))
    return Outcome(reward, discount, None)


def _number(value: Any) -> Fraction | Root:
    return Fraction(value) if isinstance(value, str) else Root(tuple(value[0]), Fraction(value[1]), Fraction(value[2]))
