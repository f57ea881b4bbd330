"""Bridges: a task with a duel cycle, and one in which randomising lowers regret."""

from fractions import Fraction
from typing import Any

from rewardlab.classroom.sheets.sheet import Sheet, check, close, of_kind, require
from rewardlab.objectives.duelling import duels
from rewardlab.objectives.fronts import pareto_front
from rewardlab.objectives.regret import minimax_regret
from rewardlab.tasks.returns import return_distribution
from rewardlab.tasks.task import Task
from rewardlab.worlds.counterexamples import one_choice


class Bridges(Sheet):
    def _draw(self) -> None:
        x, y = self._between(10, 90), self._between(10, 90)
        self.ends = [(x, y + self._between(2, 5)), (x + self._between(2, 5), y)]
        self.mean, self.alone = self._between(10, 99), self._between(10, 40)
        self.mixed = self.alone * self._between(55, 90) / 100

    @check
    def check_unsupported(self, point: Any) -> None:
        require(len(point) == 2, "Give a pair of numbers.")
        task = one_choice({"first": [self.ends[0]], "second": [self.ends[1]], "yours": [point]}, ["x", "y"])
        require(len(pareto_front(task, "deterministic")) == 3, f"{point} and the two ends are not all undominated.")
        (x0, y0), (x1, y1) = self.ends
        below = (point[0] - x0) / (x1 - x0) + (point[1] - y1) / (y0 - y1) < 1 - 1e-9
        require(below, f"{point} is best for some weights, so it is supported.")

    @check
    def check_cycle(self, task: Any, policies: Any) -> None:
        require(len(of_kind(policies, dict, "The policies")) == 3, "Give exactly three policies, by name.")
        require(not of_kind(task, Task, "The task").objectives, "Give the task one reward.")
        for name, policy in policies.items():
            mean = sum(p * x for x, p in return_distribution(task, policy, 5).items())
            require(close(mean, self.mean), f"Over five steps, '{name}' has the mean {mean}, and not {self.mean}.")
        margins = duels(task, policies, 5).margins
        found = [margins[i][(i + 1) % 3] for i in range(3)]
        require(
            min(found) >= Fraction(1, 9),
            f"Each should beat the next by 1/9. The margins are {', '.join(map(str, found))}.",
        )

    @check
    def check_regret(self, build: Any) -> None:
        task = of_kind(build(self.alone, self.mixed), Task, "The result")
        best = minimax_regret(task)
        alone = (best.ideal - pareto_front(task, "deterministic").values).max(axis=1).min()
        require(
            close(alone, self.alone), f"The least regret of a deterministic policy is {alone:.4f}, not {self.alone}."
        )
        require(
            close(best.regret, self.mixed), f"The least regret of any policy is {best.regret:.4f}, not {self.mixed}."
        )
