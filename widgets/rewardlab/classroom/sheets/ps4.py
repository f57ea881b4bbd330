"""Break TD: a chain and traces that diverge, and their repair by emphasis."""

from typing import Any

import numpy as np

from rewardlab.classroom.sheets.sheet import Sheet, check, of_kind, require
from rewardlab.tasks.approximation import Prediction, error_bound, td_fixed_point
from rewardlab.tasks.dynamics import Dynamics
from rewardlab.tasks.long_run import stationary_distribution
from rewardlab.tasks.operators import emphasis
from rewardlab.tasks.task import Task
from rewardlab.worlds.chains import theta_to_two_theta


class BreakTD(Sheet):
    def _draw(self) -> None:
        self.discount, self.states = self._between(950, 990) / 1000, self._between(3, 6)
        self.feature = self._between(15, 40) / 10
        ring = Dynamics([(s, "go", (s + step) % 4, 0.5) for s in range(4) for step in (0, 1)], {0: 1})
        self.ring = Task(ring, reward=0, discount=[self._between(3, 9) / 10 for _ in range(8)])
        self.emphasis = emphasis(self.ring.replace(interest=[self._between(1, 9) for _ in range(4)]), {}, 0.5).round(3)
        self.factor = self._between(20, 500)

    @check
    def check_threshold(self, q: Any) -> None:
        require(0.001 < float(q) < 0.999, f"Your q is {q}, and the edge is well inside 0 to 1.")
        for chance, stable in [(float(q) - 1e-4, False), (float(q) + 1e-4, True)]:
            problem = theta_to_two_theta(self.discount, chance)._replace(features=[1, self.feature])
            reason = "too low: TD is still unstable just above it" if stable else "too high: TD is stable just below it"
            require(td_fixed_point(*problem).stable == stable, f"Your q is {reason}.")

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
        point = td_fixed_point(*problem._replace(task=task), trace=trace, weighting="emphasis")
        independent = np.linalg.matrix_rank(point.features) == point.features.shape[1]
        require(independent, "Your features are linearly dependent, so no A is positive definite. Drop the spare ones.")
        least = np.linalg.eigvalsh(point.A + point.A.T).min() / 2
        require(
            least > 1e-9 * abs(point.A).max(),
            f"With the emphasis {point.state_weights.round(3)}, A is not positive definite: wᵀAw can be {least:.3g}.",
        )

    @check
    def check_interest(self, interest_for: Any) -> None:
        drift = [(s, "go", min(max(s + step, 0), 4), p) for s in range(5) for step, p in [(1, 0.7), (-1, 0.3)]]
        other = Task(Dynamics(drift, {0: 1}), reward=0, discount=self.discount, interest=[5, 1, 4, 2, 3])
        for task, trace, wanted in [(self.ring, 0.5, self.emphasis), (other, 0.8, emphasis(other, {}, 0.8))]:
            given = interest_for(task.replace(interest=1), trace, wanted.copy())
            found = emphasis(task.replace(interest=given), {}, trace)
            require(
                np.allclose(found, wanted),
                f"With the trace {trace}, your interest gives the emphasis {found.round(3)}, not {wanted.round(3)}.",
            )

    @check
    def check_far_off(self, far_off: Any) -> None:
        problem = of_kind(far_off(self.factor), Prediction, "The result")
        require(problem.task.discount.max() <= 0.95, "No discount may be above 0.95.")
        require(td_fixed_point(*problem).stable, "TD must be stable, and here it diverges.")
        errors = error_bound(*problem)
        require(errors.best >= 0.01, f"The best error that your features allow is {errors.best:.3g}, below 0.01.")
        ratio = errors.actual / errors.best
        require(abs(ratio / self.factor - 1) <= 0.01, f"TD's error is {ratio:.4g} times the best, not {self.factor}.")
