"""Options and general value functions, as tasks (White 2017; Sutton, Precup and Singh 1999).

To ask what an option accumulates before it stops is to evaluate its policy on a task. That task's discount is
γ·(1 − β(s′)), its reward is the quantity that is accumulated (the cumulant), and its interest is 1 where the option
may start.
"""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from rewardlab.arithmetic import Number, as_floats
from rewardlab.progress import shows_progress
from rewardlab.rounding import EPSILON
from rewardlab.tasks.analysis.resolvent import Resolvent
from rewardlab.tasks.chains import Chain
from rewardlab.tasks.dynamics import Dynamics, Flags, Floats, Indices, State
from rewardlab.tasks.endings import classify
from rewardlab.tasks.graphs import reachable
from rewardlab.tasks.planning.evaluation import TOLERANCE, Evaluation, policy_values, require_accuracy
from rewardlab.tasks.planning.linear import TINY, Series
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import PerRow, Task, per_row, per_state

MAX_ARRIVALS = 200_000_000
"""The most entries that an option's `arrival` may have. So many take 1.6 GB, and a few times that to compute."""


class Option(NamedTuple):
    """A policy that is followed until it stops, so that it can be used as one long action.

    Parameters
    ----------
    policy : mapping, or array of shape (states,) or (states, actions)
        It needs an action for every state, although only those before it stops matter.
    termination : function of the state
        β(s′): the probability of stopping on entering that state.
    initiation : collection of states
        Where the option may start.

    Examples
    --------
    >>> to_the_end = Option({0: "on", 1: "on", 2: "on"}, termination=lambda s: s == 2, initiation=[0, 1])
    >>> to_the_end.termination(2)
    True
    """

    policy: Policy
    termination: Callable[[Any], Number]
    initiation: Collection[State]


class OptionModel(NamedTuple):
    """What an option does from each state, as `option_model` gives it.

    Attributes
    ----------
    available : array of shape (states,)
        Whether it may start there.
    reward : array of shape (states,)
        The expected discounted reward until it stops.
    ends : array of shape (ends,)
        The positions of the states in which it may stop.
    arrival : array of shape (states, ends)
        The discounted probability that it stops in each of those.
    """

    available: Flags
    reward: Floats
    ends: Indices
    arrival: Floats

    def backup(self, values: ArrayLike) -> Floats:
        """The value of taking the option, when `values` describe what follows.

        q(s, option) = reward(s) + Σ arrival(s, s′) v(s′)

        Parameters
        ----------
        values : array of shape (states,)

        Returns
        -------
        array of shape (states,)
            It is −inf where the option cannot start, and NaN where it may stop in a state whose value is NaN.
        """
        at_ends = as_floats(values, "A value")[self.ends]
        has_no_value = np.isnan(at_ends)
        backed_up = self.reward + self.arrival @ np.where(has_no_value, 0, at_ends)
        backed_up[self.arrival[:, has_no_value].any(axis=1)] = np.nan
        return np.where(self.available, backed_up, -np.inf)


def option_task(world: Dynamics, option: Option, cumulant: PerRow = 1, discount: PerRow = 1) -> Task:
    """The task whose value, under the option's policy, is the discounted sum of `cumulant` until the option stops.

    Its discount is γ(s, a, s′) · (1 − β(s′)).

    Parameters
    ----------
    world : Dynamics
    option : Option
    cumulant, discount : number, array of shape (rows,), or function of (state, action, next state)
        By default, the task counts the option's steps.

    Returns
    -------
    Task
        Its interest is 1 where the option may start, and 0 elsewhere.

    Examples
    --------
    >>> from rewardlab import evaluate
    >>> ring = Dynamics([(s, "on", (s + 1) % 3, 1) for s in range(3)], start={0: 1})
    >>> evaluate(option_task(ring, Option({}, lambda s: s == 2, [0, 1])), {}).values
    array([2., 1., 3.])
    """
    may_start = np.zeros(len(world.states))
    may_start[[world.index(state) for state in option.initiation]] = 1
    gamma = per_row(world, discount, "discount", within=(0, 1))
    return Task(world, reward=cumulant, discount=gamma * (1 - _stopping(world, option)), interest=may_start)


def arrival_task(world: Dynamics, option: Option, target: State, discount: PerRow = 1) -> Task:
    """The task whose value is the discounted probability that the option stops in `target`.

    Its cumulant is γ(s, a, s′) · β(s′) if s′ is the target, and otherwise 0.

    Parameters
    ----------
    world : Dynamics
    option : Option
    target : state
    discount : number, array of shape (rows,), or function of (state, action, next state)

    Returns
    -------
    Task

    Examples
    --------
    >>> from rewardlab import evaluate
    >>> ring = Dynamics([(s, "on", (s + 1) % 3, 1) for s in range(3)], start={0: 1})
    >>> evaluate(arrival_task(ring, Option({}, lambda s: s == 2, [0, 1]), target=2, discount=0.5), {}).start_value
    0.25
    """
    gamma = per_row(world, discount, "discount", within=(0, 1))
    stops_at_target = _stopping(world, option) * _arriving(world, target)
    return option_task(world, option, gamma * stops_at_target, gamma)


@shows_progress("Modelling the option")
def option_model(task: Task, option: Option) -> OptionModel:
    """The option as one long action in `task`, for planning with.

    If it stops after τ steps, its reward is E[r₁ + γ₁r₂ + … up to step τ], and its arrival in s′ is the mean of
    γ₁ ⋯ γ_τ over the runs that stop there, counting the others as 0.

    Parameters
    ----------
    task : Task
    option : Option

    Returns
    -------
    OptionModel

    Raises
    ------
    EndlessLoopError
        If, from a state where it may start, the option can pay for ever with no discount.
    ValueError
        If `arrival` would have more than 200 million entries.

    Examples
    --------
    >>> ring = Dynamics([(s, "on", (s + 1) % 3, 1) for s in range(3)], start={0: 1})
    >>> model = option_model(Task(ring, reward=1, discount=0.5), Option({}, lambda s: s == 2, [0, 1]))
    >>> model.backup([0, 0, 8])
    array([ 3.5,  5. , -inf])
    """
    world = task.world
    earning = option_task(world, option, task.reward, task.discount)
    available = earning.interest > 0
    stopping = _stopping(world, option)

    chain = Chain(world, option.policy)
    is_running = reachable(chain.matrix(earning.discount), available)
    may_stop = is_running[world.state] & (chain.flow * stopping > 0)
    # These are the states that planning goes on from, so after the end of an episode it is the start that counts.
    ends = np.unique(world.next_state[may_stop])

    if len(world.states) * len(ends) > MAX_ARRIVALS:
        raise ValueError(
            f"The option may stop in {len(ends):,} of {len(world.states):,} states, and its model may have at most "
            f"{MAX_ARRIVALS:,} pairs of the two. Let it stop in fewer states, or evaluate arrival_task for some."
        )

    reward = policy_values(earning, option.policy, needed=available)
    require_accuracy(reward, TOLERANCE)
    last_step = chain.matrix(task.discount * stopping)[:, ends]
    return OptionModel(available, reward.values, ends, _arrival(chain, earning.discount, last_step))


def _arrival(chain: Chain, discount: Floats, last_step: sparse.csr_array) -> Floats:
    """The solution of X = last_step + P_γ X. All its columns are values of one policy, so they share the work."""
    if not last_step.nnz:
        return np.zeros(last_step.shape)
    going_on = classify(chain, discount, pays=False).ending_matrix  # an endless loop arrives nowhere
    first_term = last_step.toarray()
    arrival = Resolvent(going_on).times(first_term)

    # Each column must be accurate beside its own largest entry.
    misses = abs(first_term + going_on @ arrival - arrival) + 2 * EPSILON * abs(arrival)
    relative_error = Series(going_on).bound((misses / (arrival.max(axis=0) + TINY)).max(axis=1))
    largest = arrival.max(axis=1)
    require_accuracy(Evaluation(largest, relative_error * largest.max()), TOLERANCE)
    return arrival


def _stopping(world: Dynamics, option: Option) -> Floats:
    """β for each row. An option always stops when its episode does."""
    stopping = per_state(world, option.termination, "termination", within=(0, 1))[world.next_state]
    stopping[list(world.endings)] = 1
    return stopping


def _arriving(world: Dynamics, target: State) -> Flags:
    """The rows that arrive in `target`, which may be a state in which episodes only end."""
    if target in world.endings.values():
        return np.array([next_state == target for _, _, next_state in world.transitions()])
    return np.asarray(world.arrival == world.index(target))
