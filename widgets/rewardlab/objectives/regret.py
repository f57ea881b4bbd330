"""The policy to take when the weights are unknown (Weng 2016, section 4.2, reconstructed).

A policy's regret for weights w is how much better another policy is. It is convex in w, so over the simplex it is
largest at a single objective. Minimax regret is therefore the least Chebyshev distance from the ideal point: one
linear programme.
"""

from dataclasses import dataclass

from rewardlab.arithmetic import show
from rewardlab.objectives.fronts import ideal_point
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.planning.constraints import Programme
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import Task


@dataclass(frozen=True, repr=False, eq=False)
class Compromise:
    """A Pareto-optimal `policy`, which may randomise. Its start `values` are at most `regret` below the `ideal`."""

    regret: float
    policy: Policy
    values: Floats
    ideal: Floats

    def __repr__(self) -> str:
        return f"Compromise(regret {show(round(self.regret, 4), 4)})"


def minimax_regret(task: Task) -> Compromise:
    """The policy whose worst regret, over all weights that sum to 1, is least.

    >>> from rewardlab.worlds import one_choice
    >>> minimax_regret(one_choice({"A": [(1, 0)], "B": [(0.5, 0.5)], "C": [(0.7, 0.2)]}, ["x", "y"]))
    Compromise(regret 0.2500)
    """
    programme = Programme(task, ideal := ideal_point(task)).fall_short()
    # The first stage can leave slack in the objectives that are not the worst. Take it up.
    policy, values = programme.maximise(1 / programme.sizes).best()
    return Compromise(max(float((ideal - values).max()), 0), policy, values, ideal)
