"""Discount design: discounts that make the taxi behave, and comparisons that no constant discount fits."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from rewardlab.arithmetic import exact
from rewardlab.classroom.sheets.sheet import SAME, Sheet, as_function, as_number, check, close, of_kind, require
from rewardlab.preferences.comparisons import Comparison, read_comparisons, transitions_in
from rewardlab.preferences.diagnosis.linear import reward_rows
from rewardlab.preferences.inequalities import decide
from rewardlab.preferences.utilities import MarkovUtility, discounted_counts
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.evaluation import evaluate
from rewardlab.tasks.planning.solver import solve
from rewardlab.worlds.small_taxi import FARES, START, taxi, taxi_policy

SLIVER = 1e-14
"""Two bounds on a discount that are this close are one bound, written twice in floats."""


class DiscountDesign(Sheet):
    def _draw(self) -> None:
        self.taxi = taxi(risk=self._between(5, 20) / 100)
        self.passenger, self.nervous = (list(FARES)[self._between(0, 1)] for _ in range(2))
        self.value, self.lifetime = self._between(10, 100) / 100, self._between(500, 800) / 100
        first, second, fare = self._names(3)
        low = Fraction(self._between(5, 85), 100)
        self.driver = MarkovUtility(
            {first: -1, second: -2, fare: 10}, {first: low + Fraction(1, 50), second: low, fare: 1}
        )

    @check
    def check_lifetime(self, gamma: Any) -> None:
        require(0 <= as_number(gamma, "`gamma`") <= 1, f"A discount is from 0 to 1, and yours is {gamma}.")
        task = self.taxi.replace(discount=self.taxi.discount + float(exact(gamma)) * (self.taxi.discount == 0))
        found = evaluate(task, taxi_policy()).start_value
        require(close(found, self.lifetime, 0.005), f"The policy is worth {found:.3f}, and should be {self.lifetime}.")

    @check
    def check_behaviour(self, discount: Any) -> None:
        if not isinstance(discount, np.ndarray | list):  # one number a row will do too
            as_function(discount, "discount(state, action, next_state)")
        task = self.taxi.replace(discount=discount)
        changed = int((abs(task.discount - self.taxi.discount) > SAME).sum())
        require(changed <= 3, f"You changed the discount of {changed} transitions, and may change three.")
        best, world = solve(task), task.world
        worth = Bellman(task).choice_values(best.values)
        wanted = {("rank", who): "slow road" if who == self.nervous else "shortcut" for who in FARES}
        for state, action in (wanted | {START: f"pick up {self.passenger}"}).items():
            s = world.index(state)
            good = [
                world.actions[a]
                for a in world.choice_action[(world.choice_state == s) & (worth > best.values[s] - 1e-6)]
            ]
            require(
                good == [action], f"In {state}, the best actions are {good}, and '{action}' should be the only one."
            )
        require(
            close(best.start_value, self.value, 0.005), f"The start is worth {best.start_value:.3f}, not {self.value}."
        )

    @check
    def check_comparisons(self, text: Any) -> None:
        lines = read_comparisons(of_kind(text, str, "`text`", "Write one comparison a line, in a single string."))
        require(len(lines) <= 4, f"You wrote {len(lines)} comparisons, and may write four.")
        for c in lines:
            require(c.sense == ">", f"Line {c.line} is not strict. Use only > and <.")
            require(max(map(len, [*c.left, *c.right])) <= 3, f"Line {c.line} has a history of more than three steps.")
            require(
                self.driver.compare(c.left, c.right) == (1 if c.relation == ">" else -1),
                f"Your driver denies line {c.line}.",
            )
        for gamma in _one_of_each_kind(lines):
            fit = decide(reward_rows(lines, dict.fromkeys(transitions_in(lines), gamma))).solution
            require(
                fit is None,
                f"The constant discount {gamma} fits too, with the rewards {MarkovUtility(fit or {}, gamma)}.",
            )


def _one_of_each_kind(lines: Sequence[Comparison]) -> list[Fraction]:
    """Constant discounts, such that if any fits the strict `lines`, then one of these does.

    The discounts that fit form an open set, which can begin or end only at a root of a minor of the lines' matrix.
    """
    import sympy

    x, names = sympy.Symbol("x"), transitions_in(lines)
    counts = [discounted_counts(c.gap, dict.fromkeys(names, x)) for c in lines]
    matrix, edges = sympy.Matrix([[row.get(t, 0) for t in names] for row in counts]), sympy.Poly(x * (x - 1))
    for size in range(1, min(matrix.shape) + 1):
        for rows in combinations(range(matrix.rows), size):
            for columns in combinations(range(matrix.cols), size):
                if minor := sympy.Poly(matrix.extract(list(rows), list(columns)).det(method="berkowitz"), x):
                    edges = edges.lcm(minor).sqf_part()
    brackets = [[Fraction(str(end)) for end in ends] for ends, _ in edges.intervals(eps=sympy.Rational(1, 10**30))]
    gaps = [(before[1], after[0]) for before, after in pairwise(sorted(brackets))]
    between = [(low + high) / 2 for low, high in gaps if high - low > SLIVER]
    return [simple for gamma in between if 0 < gamma < 1 for simple in (gamma.limit_denominator(1000), gamma)]
