"""The Pareto front of a multi-objective task, judged at its start distribution."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rewardlab.arithmetic import Number, counted, show
from rewardlab.objectives.deterministic_front import deterministic_points
from rewardlab.objectives.envelope import errors_of, values_of
from rewardlab.objectives.mixed_front import mixed_vertices
from rewardlab.objectives.orders import epsilon_cover, ranks
from rewardlab.progress import counting, shows_progress
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.planning.occupancies import objective_rows
from rewardlab.tasks.planning.weighted import WeightedPlanner
from rewardlab.tasks.policies import PolicyMapping, Rules
from rewardlab.tasks.task import Task

MAX_OBJECTIVES = 6
"""The most objectives of a front. The number of its faces grows exponentially with the number of objectives."""

POINTS_SHOWN = 12
"""A front prints this many of its points, so that a large one does not fill the page."""


@dataclass(frozen=True, repr=False, eq=False)
class Front:
    """The points of a Pareto front, each with a policy that achieves it. `pareto_front` gives one.

    `len(front)` is the number of points.

    Attributes
    ----------
    objectives : tuple of str
        The names of the objectives, in the order of the columns of `values`.
    values : array of shape (points, objectives)
        The start values. They are sorted by the first objective, from the lowest, and then by the later ones.
    policies : list of mappings
        `policies[i]` is a stationary deterministic policy whose start values are `values[i]`.
    """

    objectives: tuple[str, ...]
    values: Floats
    policies: list[PolicyMapping]

    def cover(self, epsilon: Number) -> "Front":
        """A few of the points, which come within a factor 1 + ε of them all, as in `epsilon_cover`.

        Parameters
        ----------
        epsilon : number
            ε, which is 0 or more.

        Returns
        -------
        Front
            The chosen points, with their policies.

        Raises
        ------
        ValueError
            If ε or one of the front's values is negative.

        Examples
        --------
        >>> from rewardlab.worlds import one_choice
        >>> task = one_choice({"A": [(10, 1)], "B": [(9.5, 5)], "C": [(1, 10)]}, ["x", "y"])
        >>> pareto_front(task).cover("1/10").policies
        [{'here': 'C'}, {'here': 'B'}]
        """
        kept = epsilon_cover(self.values, epsilon)
        return Front(self.objectives, self.values[kept], [self.policies[i] for i in kept])

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        lines = [f"Front of {counted(len(self), 'point')}, in the objectives ({', '.join(self.objectives)}):"]
        for point in self.values[:POINTS_SHOWN].tolist():
            lines.append("  " + ", ".join(show(round(value, 4), 4) for value in point))
        if len(self) > POINTS_SHOWN:
            lines.append("  …")
        return "\n".join(lines)


@shows_progress("Finding the front")
def pareto_front(task: Task, policies: str = "mixed") -> Front:
    """The Pareto front of a task: the start values that no policy improves in one objective without loss in another.

    A policy π has a vector J(π) of start values, one for each objective. It is on the front if no policy π′ has
    J(π′) ≥ J(π) in every objective, and J(π′) ≠ J(π).

    Parameters
    ----------
    task : Task
        It has two to six objectives.
    policies : {"mixed", "deterministic"}, default "mixed"
        "mixed" allows all policies, which may randomise and have memory. Their front lies on the convex hull of the
        deterministic Pareto front, and the result lists its vertices, which are the *convex coverage set*. Each vertex
        has a stationary deterministic policy, and mixtures of those give the rest. The limit is 1,000 vertices.

        "deterministic" gives every point that is undominated among the *stationary deterministic* policies, which take
        one fixed action in each state. That includes unsupported points, which no weighted sum selects. A policy
        that depends on the time step may do better. The limits are 500 states and 60,000 partial policies, or 200,000
        with up to 20 states. A search that a sample shows to be too large is refused before it begins.

    Returns
    -------
    Front
        The points, and a policy for each.

    Raises
    ------
    ValueError
        If the task has too few or too many objectives, `policies` is neither word, or a limit is passed.
    EndlessLoopError
        If the discount is 1, and either no policy has a value or an objective can gain without bound.
    ConvergenceError
        If rounding would decide the result.

    Examples
    --------
    >>> from rewardlab.worlds import taxi_objectives
    >>> pareto_front(taxi_objectives())
    Front of 2 points, in the objectives (time, damage):
      −6.0000, 0.0000
      −4.2000, −0.2000
    """
    if policies not in ("mixed", "deterministic"):
        raise ValueError(f"policies is {policies!r}. Give 'mixed' or 'deterministic'.")
    objectives = len(objective_rows(task))
    if not 2 <= objectives <= MAX_OBJECTIVES:
        raise ValueError(f"A front needs two to six objectives, and this task has {objectives}.")

    planner = WeightedPlanner(task)
    points = mixed_vertices(planner) if policies == "mixed" else deterministic_points(planner)

    values = values_of(points)
    places = ranks(values, errors_of(points))
    order = np.lexsort(places.T[::-1])  # lexsort takes its last key first
    return Front(tuple(task.objectives), values[order], [planner.policy(points[i]) for i in order])


@shows_progress("Planning for each objective")
def ideal_point(task: Task) -> Floats:
    """The optimal start value of each objective by itself. Usually no policy achieves them all.

    idealᵢ = max over policies π of Jᵢ(π)

    Parameters
    ----------
    task : Task
        It has objectives.

    Returns
    -------
    array of shape (objectives,)
        In the order of `task.objectives`.

    Raises
    ------
    ValueError
        If the task has one reward in place of objectives.
    EndlessLoopError
        If the discount is 1, and either no policy has a value or an objective can gain without bound.

    Examples
    --------
    >>> from rewardlab.worlds import one_choice
    >>> ideal_point(one_choice({"A": [(3, 0)], "B": [(1, 2)]}, ["x", "y"]))
    array([3., 2.])
    """
    return values_of(WeightedPlanner(task).extremes()).diagonal().copy()


class Lexicographic(NamedTuple):
    """What `solve_lexicographic` finds. It unpacks as `policy, values`.

    Attributes
    ----------
    policy : mapping
        A stationary deterministic policy that is lexicographically optimal.
    values : array of shape (objectives,)
        Its start values. They are in the order of `task.objectives`, whatever the order of importance was.
    """

    policy: PolicyMapping
    values: Floats


@shows_progress("Planning for each objective")
def solve_lexicographic(task: Task, order: Sequence[str] | None = None) -> Lexicographic:
    """A policy that is optimal for the first objective, then among those for the second, and so on.

    Each stage solves for one objective, and then allows only the actions that are optimal for it:
    Aₖ(s) = argmax over a in Aₖ₋₁(s) of qₖ(s, a).

    Parameters
    ----------
    task : Task
        It has objectives.
    order : sequence of str, optional
        Names of objectives, from the most important. One that is left out breaks no ties. The default is all the
        task's objectives, in their own order.

    Returns
    -------
    Lexicographic
        The `policy`, and its start `values`.

    Raises
    ------
    ValueError
        If the task has no objectives, or lacks one that `order` names.
    EndlessLoopError
        If the discount is 1, and either no policy has a value or an objective can gain without bound.

    Examples
    --------
    >>> from rewardlab.worlds import one_choice
    >>> task = one_choice({"A": [(9, 0)], "B": [(1, 2)], "C": [(3, 2)]}, ["x", "y"])
    >>> solve_lexicographic(task, order=["y", "x"])
    Lexicographic(policy={'here': 'C'}, values=array([3., 2.]))
    """
    planner = WeightedPlanner(task)
    names = list(task.objectives)
    order = order or names
    task.require_objectives(order)

    *earlier, last = np.eye(len(names))[[names.index(name) for name in order]]
    for weights in counting(earlier, "objectives"):
        if not planner.has_one_policy:
            planner.keep_the_best(weights)
    point = planner.point(planner.bellman.first) if planner.has_one_policy else planner.optimum(last)
    return Lexicographic(Rules(planner.policy(point)), point.values)
