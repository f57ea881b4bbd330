"""The policy to take when the weights are unknown (Weng 2016, section 4.1.3, reconstructed).

A policy's regret for weights w is how much better another policy is. It is convex in w, so over the simplex it is
largest at a single objective. Minimax regret is therefore the least Chebyshev distance from the ideal point: one
linear programme.
"""

from dataclasses import dataclass

from rewardlab.arithmetic import show
from rewardlab.objectives.envelope import values_of
from rewardlab.progress import shows_progress
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.planning.constraints import Programme
from rewardlab.tasks.planning.weighted import WeightedPlanner
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import Task


@dataclass(frozen=True, repr=False, eq=False)
class Compromise:
    """What `minimax_regret` finds.

    Attributes
    ----------
    regret : float
        The most by which one of the `values` falls short of the `ideal`. No policy has less.
    policy : mapping
        A stationary Pareto-optimal policy with that regret. It may randomise.
    values : array of shape (objectives,)
        Its start values, in the order of `task.objectives`.
    ideal : array of shape (objectives,)
        The optimal start value of each objective by itself.
    """

    regret: float
    policy: Policy
    values: Floats
    ideal: Floats

    def __repr__(self) -> str:
        return f"Compromise(regret {show(round(self.regret, 4), 4)})"


@shows_progress("Finding the least regret")
def minimax_regret(task: Task) -> Compromise:
    """The policy whose worst regret, over all weights that are not negative and sum to 1, is least.

    With J(π) for a policy's vector of start values, its worst regret is::

        regret(π) = max over w and π′ of w·(J(π′) − J(π))
                  = max over objectives i of idealᵢ − Jᵢ(π)

    Parameters
    ----------
    task : Task
        It has objectives. Their units matter, since their shortfalls are compared.

    Returns
    -------
    Compromise
        The least `regret`, a `policy` that has it, its start `values`, and the `ideal` point.

    Raises
    ------
    ValueError
        If the task has one reward in place of objectives.
    EndlessLoopError
        If the discount is 1, and no policy has a value, or an objective can gain without bound, or the optimum is a
        mixture that no stationary policy matches.

    Examples
    --------
    >>> from rewardlab.worlds import one_choice
    >>> found = minimax_regret(one_choice({"A": [(1, 0)], "B": [(0.5, 0.5)], "C": [(0.7, 0.2)]}, ["x", "y"]))
    >>> found
    Compromise(regret 0.2500)
    >>> found.values.round(6), found.ideal
    (array([0.75, 0.25]), array([1. , 0.5]))
    """
    planner = WeightedPlanner(task)
    extremes = planner.extremes()
    ideal = values_of(extremes).diagonal().copy()
    least_regret = Programme(planner, ideal, known=extremes).fall_short()
    # That can leave slack in the objectives that are not the worst. A second stage takes it up.
    pareto_optimal = least_regret.maximise(1 / least_regret.sizes)
    policy, values = pareto_optimal.best()
    regret = max(float((ideal - values).max()), 0.0)
    return Compromise(regret, policy, values, ideal)
