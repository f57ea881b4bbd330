"""Bridges: a task with a duel cycle, and one in which randomising lowers regret."""

from fractions import Fraction
from typing import Any

import numpy as np

from rewardlab.classroom.sheets.sheet import (
    SAME,
    USE_ARGUMENTS,
    Sheet,
    advising,
    as_function,
    check,
    close,
    of_kind,
    require,
)
from rewardlab.objectives.duelling import duels
from rewardlab.objectives.fronts import pareto_front
from rewardlab.objectives.regret import minimax_regret
from rewardlab.tasks.analysis.returns import return_distribution
from rewardlab.tasks.task import Task
from rewardlab.worlds.counterexamples import one_choice


def _is_unsupported(point: Any, first: Any, last: Any) -> bool:
    """Whether `point` is between the two ends of a front, and strictly below the line that joins them."""
    across, up = (point[0] - first[0]) / (last[0] - first[0]), (point[1] - last[1]) / (first[1] - last[1])
    return bool(across > 0 and up > 0 and across + up < 1 - 1e-9)


class Bridges(Sheet):
    def _draw(self) -> None:
        x, y = self._between(10, 90), self._between(10, 90)
        self.ends = [(x, y + self._between(2, 5)), (x + self._between(2, 5), y)]
        self.mean, self.alone = self._between(10, 99), self._between(10, 40)
        self.mixed = self.alone * self._between(55, 90) / 100
        self.depth, parts = self._between(4, 6), [self._between(1, 9) for _ in range(3)]
        self.shares = [Fraction(part, sum(parts)) for part in parts]

    @check
    def check_unsupported(self, point: Any) -> None:
        require(np.shape(point) == (2,), "Give a pair of numbers.")
        task = one_choice({"first": [self.ends[0]], "second": [self.ends[1]], "yours": [point]}, ["x", "y"])
        require(len(pareto_front(task, "deterministic")) == 3, f"{point} and the two ends are not all undominated.")
        require(_is_unsupported(point, *self.ends), f"{point} is best for some weights, so it is supported.")

    @check
    def check_cycle(self, task: Any, policies: Any) -> None:
        require(
            len(of_kind(policies, dict, "`policies`", 'For one_choice, write {"x": {"here": "x"}, …}.')) == 3,
            "Give exactly three policies, by name.",
        )
        require(not of_kind(task, Task, "The task").objectives, "Give the task one reward.")
        for name, policy in policies.items():
            mean = sum(p * x for x, p in return_distribution(task, policy, 5).items())
            require(close(mean, self.mean), f"Over five steps, '{name}' has the mean {mean}, and not {self.mean}.")
        margins = duels(task, policies, 5).margins
        found = [margins[i][(i + 1) % 3] for i in range(3)]
        require(
            min(found) >= 1 / 9 - SAME,
            f"Each should beat the next by 1/9. The margins are {', '.join(map(str, found))}.",
        )

    @check
    def check_regret(self, build: Any) -> None:
        _check_regret(as_function(build, "build(alone, mixed)"), self.alone, self.mixed)
        with advising(USE_ARGUMENTS):
            _check_regret(build, self.mixed / 20, self.mixed / 21)

    @check
    def check_hidden_front(self, hidden_front: Any) -> None:
        _check_hidden_front(as_function(hidden_front, "hidden_front(n)"), self.depth)
        with advising(USE_ARGUMENTS):
            _check_hidden_front(hidden_front, 5 if self.depth == 4 else 4)

    @check
    def check_mixture(self, contest: Any) -> None:
        _check_mixture(as_function(contest, "contest(shares)"), self.shares)
        with advising(USE_ARGUMENTS):
            _check_mixture(contest, self._other("shares").shares)


def _with_two_objectives(result: Any) -> Task:
    task = of_kind(result, Task, "The result")
    require(len(task.objectives) == 2, "Give the task two objectives.")
    return task


def _check_regret(build: Any, alone: float, mixed: float) -> None:
    task = _with_two_objectives(build(alone, mixed))
    best = minimax_regret(task)
    found = (best.ideal - pareto_front(task, "deterministic").values).max(axis=1).min()
    require(
        close(found, alone),
        "The least regret of a deterministic policy must be `alone`.",
        f"It is {found:.4f}, and not {alone:g}.",
    )
    require(
        close(best.regret, mixed),
        "The least regret of any policy must be `mixed`.",
        f"It is {best.regret:.4f}, and not {mixed:g}.",
    )


def _check_hidden_front(hidden_front: Any, n: int) -> None:
    task = _with_two_objectives(hidden_front(n))
    require(len(task.states) <= n, "The world may have at most n states.", f"For n = {n}, it has {len(task.states)}.")
    require(all(len(task.world.available(s)) <= 4 for s in task.states), "A state may have at most four actions.")
    points = pareto_front(task, "deterministic").values
    require(len(points) >= 2**n, "The front must have at least 2ⁿ points.", f"For n = {n}, it has {len(points)}.")
    for point in points[1:-1]:
        require(
            _is_unsupported(point, points[0], points[-1]),
            "Only the two ends of the front may be best for some weights.",
            f"For n = {n}, the point {point} is not below the line between them.",
        )


def _check_mixture(contest: Any, shares: list[Fraction]) -> None:
    task = of_kind(contest(list(shares)), Task, "The result")
    require(task.states == ("here",) and {*task.world.actions} == {*"abc"}, "Use one_choice, with actions a, b and c.")
    found = duels(task, {name: {"here": name} for name in "abc"}, 1)
    require(found.cycle, "The duels should form a cycle, so that only one mixture loses to none.")
    mixture = list(found.optimal_mixture.values())
    require(
        all(map(close, mixture, shares)),
        "The optimal mixture must be `shares`.",
        f"It is {', '.join(map(str, mixture))}, and not {', '.join(map(str, shares))}.",
    )
