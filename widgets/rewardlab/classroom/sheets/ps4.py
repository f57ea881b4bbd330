"""Break TD: a chain and traces that diverge, and their repair by emphasis."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rewardlab.classroom.sheets.sheet import (
    SAME,
    USE_ARGUMENTS,
    Sheet,
    advising,
    as_function,
    as_number,
    check,
    of_kind,
    require,
)
from rewardlab.tasks.analysis.approximation import Prediction, error_bound, td_fixed_point
from rewardlab.tasks.analysis.long_run import stationary_distribution
from rewardlab.tasks.analysis.operators import emphasis
from rewardlab.tasks.dynamics import Dynamics, Floats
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
        q = float(as_number(q, "`q`"))
        require(0.001 < q < 0.999, f"Your q is {q}, and the edge is well inside 0 to 1.")
        for chance, stable in [(q - 1e-4, False), (q + 1e-4, True)]:
            problem = theta_to_two_theta(self.discount, chance)._replace(features=[1, self.feature])
            reason = "too low: TD is still unstable just above it" if stable else "too high: TD is stable just below it"
            require(td_fixed_point(*problem).stable == stable, f"Your q is {reason}.")

    @check
    def check_divergence(self, problem: Any, trace: Any) -> None:
        self._check_divergence(problem, trace)

    def _check_divergence(self, problem: Any, trace: Any) -> None:
        mend = "Make it with rl.Prediction(task, policy, features)."
        task, policy, _, behaviour = of_kind(problem, Prediction, "`problem`", mend)
        of_kind(task, Task, "The problem's first part", mend)
        if isinstance(trace, Mapping):
            as_function(trace, "trace(state, action, next_state)")
        require(behaviour is None, "The problem must be on-policy: give no behaviour.")
        require(len(task.states) == self.states, f"Your chain has {len(task.states)} states, and not {self.states}.")
        require(np.allclose(task.discount, self.discount, rtol=0), f"Every discount must be {self.discount}.")
        require(stationary_distribution(task.world, policy).min() >= 0.01, "Each state needs at least 1% of the time.")
        point = td_fixed_point(*problem, trace=trace)
        require(not point.stable, f"TD is stable: the eigenvalues of A are {np.linalg.eigvals(point.A).round(4)}.")

    @check
    def check_repair(self, problem: Any, trace: Any, interest: Any) -> None:
        self._check_repair(problem, trace, interest)

    @check
    def check_best_repair(self, problem: Any, trace: Any, interest: Any) -> None:
        self._check_repair(problem, trace, interest)
        margins = [_margin(problem, trace, one_state) for one_state in np.eye(self.states)]
        require(
            _margin(problem, trace, interest) >= max(margins) * (1 - 1e-6),
            f"A is positive definite, with the margin {_margin(problem, trace, interest):.4g}, but interest in another "
            "state gives a larger one.",
        )

    def _check_repair(self, problem: Any, trace: Any, interest: Any) -> None:
        with advising("This question builds on question 2, so mend your answer there first."):
            self._check_divergence(problem, trace)
        require(not isinstance(interest, Mapping), "Give the interest as a list, with one number for each state.")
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
        as_function(interest_for, "interest_for(task, trace, wanted)")
        drift = [(s, "go", min(max(s + step, 0), 4), p) for s in range(5) for step, p in [(1, 0.7), (-1, 0.3)]]
        other = Task(Dynamics(drift, {0: 1}), reward=0, discount=self.discount, interest=[5, 1, 4, 2, 3])
        _check_interest(interest_for, self.ring, 0.5, self.emphasis)
        with advising(USE_ARGUMENTS):
            _check_interest(interest_for, other, 0.8, emphasis(other, {}, 0.8))

    @check
    def check_far_off(self, far_off: Any) -> None:
        _check_far_off(as_function(far_off, "far_off(factor)"), self.factor)
        with advising(USE_ARGUMENTS):
            _check_far_off(far_off, 30 if self.factor > 100 else 400)


def _margin(problem: Prediction, trace: Any, interest: Any) -> float:
    """The least eigenvalue of (A + Aᵀ)/2, when the emphasis is scaled to sum to 1."""
    task = problem.task.replace(interest=interest)
    point = td_fixed_point(*problem._replace(task=task), trace=trace, weighting="emphasis")
    return float(np.linalg.eigvalsh(point.A + point.A.T).min() / 2 / point.state_weights.sum())


def _check_interest(interest_for: Any, task: Task, trace: float, wanted: Floats) -> None:
    given = interest_for(task.replace(interest=1), trace, wanted.copy())
    is_usable = not isinstance(given, Mapping) and np.shape(given) == wanted.shape and np.min(given) >= 0
    details = f"For a task with {len(wanted)} states, you returned {given!r}."
    require(is_usable, "Return one number for each state, and none below 0.", details)
    found = emphasis(task.replace(interest=given), {}, trace)
    require(
        np.allclose(found, wanted),
        "The interest must give the wanted emphasis.",
        f"With the trace {trace}, yours gives {found.round(3)}, and not {wanted.round(3)}.",
    )


def _check_far_off(far_off: Any, factor: int) -> None:
    problem = of_kind(far_off(factor), Prediction, "The result")
    require(problem.task.discount.max() <= 0.95 + SAME, "No discount may be above 0.95.")
    require(td_fixed_point(*problem).stable, "TD must be stable.", f"For the factor {factor}, it diverges.")
    errors = error_bound(*problem)
    require(
        errors.best >= 0.01 - SAME,
        "The best error that the features allow must be at least 0.01.",
        f"For the factor {factor}, it is {errors.best:.3g}.",
    )
    ratio = errors.actual / errors.best
    require(
        abs(ratio / factor - 1) <= 0.01,
        "TD's error must be `factor` times the best, to within 1%.",
        f"It is {ratio:.4g} times the best, and not {factor}.",
    )
