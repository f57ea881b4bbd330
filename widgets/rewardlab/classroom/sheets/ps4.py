"""Break TD: a chain and traces that diverge, and their repair by emphasis."""

from typing import Any

import numpy as np

from rewardlab.classroom.sheets.sheet import Sheet, check, of_kind, require
from rewardlab.tasks.approximation import Prediction, td_fixed_point
from rewardlab.tasks.dynamics import Dynamics
from rewardlab.tasks.long_run import stationary_distribution
from rewardlab.tasks.operators import contraction, emphasis
from rewardlab.tasks.task import Task
from rewardlab.worlds.chains import theta_to_two_theta


class BreakTD(Sheet):
    def _draw(self) -> None:
        self.discount, self.states = self._between(950, 990) / 1000, self._between(3, 6)
        self.feature = self._between(15, 40) / 10
        ring = Dynamics([(s, "go", (s + step) % 4, 0.5) for s in range(4) for step in (0, 1)], {0: 1})
        self.ring = Task(ring, reward=0, discount=[self._between(3, 9) / 10 for _ in range(8)])
        self.emphasis = emphasis(self.ring.replace(interest=[self._between(1, 9) for _ in range(4)]), {}, 0.5).round(3)

    @check
    def check_threshold(self, q: Any) -> None:
        for chance, stable in [(float(q) - 1e-4, False), (float(q) + 1e-4, True)]:
            problem = theta_to_two_theta(self.discount, chance)._replace(features=[1, self.feature])
            require(td_fixed_point(*problem).stable == stable, f"At {chance:.4f}, TD is {'un' * stable}stable.")

    @check
    def check_divergence(self, problem: Any, trace: Any) -> None:
        task, policy, _, behaviour = of_kind(problem, Prediction, "The problem")
        require(behaviour is None, "The problem must be on-policy: give no behaviour.")
        require(len(task.states) == self.states, f"Your chain has {len(task.states)} states, and not {self.states}.")
        require((task.discount == self.discount).all(), f"Every discount must be {self.discount}.")
        require(stationary_distribution(task.world, policy).min() >= 0.01, "Each state needs at least 1% of the time.")
        point = td_fixed_point(*problem, trace=trace)
        require(not point.stable, f"TD is stable: the eigenvalues of A are {np.linalg.eigvals(point.A).round(4)}.")

    @check
    def check_repair(self, problem: Any, trace: Any, interest: Any) -> None:
        self.check_divergence.__wrapped__(self, problem, trace)  # type: ignore[attr-defined]
        task = problem.task.replace(interest=interest)
        require(np.count_nonzero(task.interest) == 1, "Exactly one state may have any interest.")
        s = contraction(task, problem.policy, trace, "emphasis")
        a = td_fixed_point(*problem._replace(task=task), trace=trace, weighting="emphasis").A
        require(
            np.linalg.eigvalsh(a + a.T).min() > 1e-9, f"The emphatic A is not positive definite. The factor is {s:.4f}."
        )

    @check
    def check_interest(self, interest_for: Any) -> None:
        found = emphasis(self.ring.replace(interest=interest_for(self.ring, 0.5, self.emphasis)), {}, 0.5)
        require(
            np.allclose(found, self.emphasis),
            f"Your interest gives the emphasis {found.round(3)}, not {self.emphasis}.",
        )
