"""Everything that is optimal for a reward, and not only one optimal policy."""

from typing import NamedTuple

import numpy as np

from rewardlab.tasks.dynamics import Flags, Floats, Indices
from rewardlab.tasks.planning.bellman import CAUTIOUS, Bellman
from rewardlab.tasks.planning.improvement import PayingLoopError, best_choices, improve
from rewardlab.tasks.planning.solver import best_plan
from rewardlab.tasks.planning.undiscounted import finite_part
from rewardlab.tasks.policies import Choices


class Optimum(NamedTuple):
    """The optimal values of the choices in `bellman`, and all that attains them up to rounding.

    Attributes
    ----------
    bellman : Bellman
    chosen : array of shape (states,)
        One optimal choice in each state, by its number in the MDP.
    values : array of shape (states,)
        NaN for a state that has no optimal value.
    scale : array of shape (states,)
        The values if nothing cancelled.
    is_best : array of shape (choices,)
        Whether a choice has the highest action value.
    may_rest : array of shape (states,)
        Whether it is optimal to rest there for ever.
    """

    bellman: Bellman
    chosen: Indices
    values: Floats
    scale: Floats
    is_best: Flags
    may_rest: Flags

    @property
    def policy(self) -> Choices:
        """The policy that makes the `chosen` choices."""
        return Choices(self.bellman.world, self.chosen)

    @property
    def noise(self) -> Floats:
        """How much of each value may be rounding."""
        return CAUTIOUS * self.scale

    @property
    def loss(self) -> Floats:
        """v(s) − q(s, a) for each choice. It is exactly 0 for the best, and a state with no value counts as 0."""
        values = np.nan_to_num(self.values)
        return np.where(self.is_best, 0, abs(values[self.bellman.state] - self.bellman.choice_values(values)))


def optimum(bellman: Bellman) -> Optimum:
    """Solve, and keep all the ties. It is an `EndlessLoopError` if the start has no optimal value."""
    options = bellman.with_rests()
    has_value = np.full(len(bellman.first), True)
    try:
        first = best_plan(options)
    except PayingLoopError:
        options, has_value = finite_part(options)
        first = best_plan(options)
    plan = improve(options, first.chosen)  # Sweeps alone are not accurate enough to show ties.

    is_best = best_choices(options, plan) & has_value[options.state]
    return Optimum(
        bellman,
        chosen=options.choices[plan.chosen],
        values=np.where(has_value, plan.values, np.nan),
        scale=plan.scale,
        is_best=np.isin(bellman.choices, options.choices[is_best]),
        may_rest=np.bincount(options.state, is_best & options.rests) > 0,
    )
