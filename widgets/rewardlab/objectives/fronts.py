"""The best trade-offs of a task with several objectives, judged at its start distribution."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.objectives.deterministic_front import deterministic_points
from rewardlab.objectives.mixed_front import mixed_vertices
from rewardlab.objectives.orders import epsilon_cover, ranks
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.planning.occupancies import objective_rows
from rewardlab.tasks.planning.weighted import WeightedPlanner
from rewardlab.tasks.policies import Policy, Rules
from rewardlab.tasks.task import Task


@dataclass(frozen=True, repr=False, eq=False)
class Front:
    """`values` is points × objectives, sorted by the first objective. `policies[i]` achieves `values[i]`."""

    objectives: tuple[str, ...]
    values: Floats
    policies: list[Policy]

    def cover(self, epsilon: float) -> "Front":
        """A few of the points, which come within a factor 1 + ε of them all."""
        kept = epsilon_cover(self.values, epsilon)
        return Front(self.objectives, self.values[kept], [self.policies[i] for i in kept])

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        rows = ["  " + ", ".join(show(round(x, 4), 4) for x in point) for point in self.values[:12].tolist()]
        return "\n".join(
            [f"Front of {len(self):,} in ({', '.join(self.objectives)}):", *rows, *["  …"] * (len(self) > 12)]
        )


def pareto_front(task: Task, policies: str = "mixed") -> Front:
    """The Pareto front of a task with two to six objectives.

    "mixed" gives the vertices of the front over all policies, which may randomise and have memory. Each vertex has a
    stationary deterministic policy, and the rest of that front is mixtures of those. The limit is 1,000 vertices.

    "deterministic" gives every point that is undominated among the *stationary deterministic* policies, which take one
    fixed action in each state. That includes unsupported points, which no weights prefer. A policy that watches the
    clock may do better. The limits are 500 states and 50,000 partial policies.

    >>> from rewardlab.worlds import taxi_objectives
    >>> pareto_front(taxi_objectives())
    Front of 2 in (time, damage):
      −6.0000, 0.0000
      −4.2000, −0.2000
    """
    if policies not in ("mixed", "deterministic"):
        raise ValueError(f"policies is {policies!r}. Give 'mixed' or 'deterministic'.")
    if not 2 <= (d := len(objective_rows(task))) <= 6:
        raise ValueError(f"A front needs two to six objectives, and this task has {d}.")
    planner = WeightedPlanner(task)
    points = mixed_vertices(planner)
    if policies == "deterministic":
        points = deterministic_points(planner, points)
    values, errors = np.array([point.values for point in points]), np.array([point.error for point in points])
    order = np.lexsort(ranks(values, errors).T[::-1])
    return Front(tuple(task.objectives), values[order], [planner.policy(points[i]) for i in order])


def ideal_point(task: Task) -> Floats:
    """The best start value of each objective by itself. Usually no policy achieves them all."""
    planner = WeightedPlanner(task)
    axes = np.eye(len(task.objectives))
    return np.array([planner.point(planner.plan(axis).chosen).values @ axis for axis in axes])


def solve_lexicographic(task: Task, order: Sequence[str] | None = None) -> tuple[Policy, Floats]:
    """A policy and its start values: best for the first objective, then among those for the second, and so on."""
    planner, names = WeightedPlanner(task), list(task.objectives)
    task.require_objectives(order or ())
    for name in order or names:
        point = planner.keep_the_best(np.eye(len(names))[names.index(name)])
    return Rules(planner.policy(point)), point.values
