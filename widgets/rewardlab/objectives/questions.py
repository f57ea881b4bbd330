"""Finding someone's optimal policy by asking which of two value vectors they prefer.

Their weights are unknown. Each answer cuts the set of weights that are still plausible, and a question is asked only
when that set does not settle it. Interactive value iteration is reconstructed from the abstract of Weng and
Zanuttini (2013). Section 4.1.3 of Weng (2016) cites it, and suggests asking about the points of a cover.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple, TypeAlias

import numpy as np

from rewardlab.arithmetic import ConvergenceError, Number, as_float
from rewardlab.objectives.fronts import Front
from rewardlab.objectives.polytopes import Polytope
from rewardlab.progress import shows_progress
from rewardlab.tasks.dynamics import Dynamics, Flags, Floats, Indices
from rewardlab.tasks.planning.evaluation import TOLERANCE
from rewardlab.tasks.planning.linear import TINY
from rewardlab.tasks.planning.occupancies import objective_values, payoffs
from rewardlab.tasks.planning.solver import can_loop
from rewardlab.tasks.policies import Choices, PolicyMapping
from rewardlab.tasks.task import Task

Prefer: TypeAlias = Callable[[Floats, Floats], bool]

MAX_SWEEPS = 100_000
"""The most sweeps of interactive value iteration. That is enough for a discount of 0.9999 at the usual tolerance."""

SWEEP_TOLERANCE = 1e-6
"""The usual tolerance of interactive value iteration. A finer one asks about gaps that no person could judge."""


class Interview:
    """Questions to one person: the weights that are still `plausible`, and the number of `queries` so far."""

    def __init__(self, objectives: int, prefer: Prefer) -> None:
        self.prefer = prefer
        self.plausible = Polytope(objectives)
        self.queries = 0

    def is_as_good(self, u: Floats, v: Floats, slack: Floats) -> bool:
        """Whether w·u ≥ w·v for the person's weights w. A gap within each objective's `slack` needs no question.

        The gap w·(u − v) is linear in w. So if it has one sign at every corner, it has that sign for all plausible w.
        """
        is_as_good, is_no_better = self.already_known(u, v, slack)
        if is_as_good or is_no_better:
            return bool(is_as_good)

        answer = self._ask(u, v)
        better_less_worse = u - v if answer else v - u
        self.plausible.cut(better_less_worse / abs(self.plausible.corners @ (u - v)).max())
        return answer

    def already_known(self, u: Floats, v: Floats, slack: Floats) -> tuple[Flags, Flags]:
        """Whether u is surely as good as v, and whether it is surely no better. Each may be pairs × objectives."""
        gaps = self.plausible.corners @ (u - v).T
        negligible = self.plausible.corners @ slack.T
        return np.asarray((gaps >= -negligible).all(axis=0)), np.asarray((gaps <= negligible).all(axis=0))

    def _ask(self, u: Floats, v: Floats) -> bool:
        answer = self.prefer(u.copy(), v.copy())
        if not isinstance(answer, bool | np.bool_):
            raise ValueError(f"Asked about {u} and {v}, prefer gave {answer!r}, and not True or False.")
        self.queries += 1
        return bool(answer)


@contextmanager
def _interviewing(objectives: int, prefer: Prefer) -> Iterator[Interview]:
    """An interview with a progress bar for the work between questions, and none while a person may be answering."""
    with ExitStack() as bar:

        def ask(u: Floats, v: Floats) -> bool:
            bar.close()
            answer = prefer(u, v)
            bar.enter_context(shows_progress("Looking for the next question"))
            return answer

        bar.enter_context(shows_progress("Looking for the first question"))
        yield Interview(objectives, ask)


class Chosen(NamedTuple):
    """What `choose_from` and `interactive_value_iteration` find. It unpacks as `policy, values, queries`.

    Attributes
    ----------
    policy : mapping
        The stationary deterministic policy that the answers led to.
    values : array of shape (objectives,)
        Its start values, in the order of the task's objectives.
    queries : int
        The number of questions that were asked.
    """

    policy: PolicyMapping
    values: Floats
    queries: int


def choose_from(front: Front, prefer: Prefer) -> Chosen:
    """Find someone's favourite point of a front, by a knock-out in which the leader meets each other point in turn.

    If the answers follow some weights w, the winner is the point v with the highest w·v. If the front is an ε-cover,
    the winner's w·v is at least the optimal value divided by 1 + ε.

    Parameters
    ----------
    front : Front
        From `pareto_front`, or a `cover` of that.
    prefer : function
        `prefer(u, v)` takes two arrays of shape (objectives,), and gives True if u is at least as good as v.

    Returns
    -------
    Chosen
        The winner's `policy` and `values`, and the number of `queries`.

    Raises
    ------
    ValueError
        If `prefer` gives something other than True or False.

    Examples
    --------
    >>> from rewardlab import pareto_front
    >>> from rewardlab.worlds import one_choice
    >>> task = one_choice({"A": [(4, 0)], "B": [(3, 3)], "C": [(0, 4)]}, ["x", "y"])
    >>> choose_from(pareto_front(task), lambda u, v: u.sum() >= v.sum())
    Chosen(policy={'here': 'B'}, values=array([3., 3.]), queries=2)
    """
    leader = 0
    with _interviewing(len(front.objectives), prefer) as interview:
        for challenger in range(1, len(front)):
            u = front.values[leader]
            v = front.values[challenger]
            slack = TOLERANCE * np.maximum(abs(u), abs(v))
            if not interview.is_as_good(u, v, slack):
                leader = challenger
    return Chosen(front.policies[leader], front.values[leader], interview.queries)


def interactive_value_iteration(task: Task, prefer: Prefer, tolerance: Number = SWEEP_TOLERANCE) -> Chosen:
    """Value iteration on vectors of values, which asks a question when it cannot tell which of two actions is better.

    Each sweep finds a vector of action values, and keeps the one that the person prefers in each state::

        q(s, a) = Σ Pr(s′ | s, a) [r(s, a, s′) + γ(s, a, s′) v(s′)]
        v(s) ← the preferred one of the q(s, a)

    So the policy serves every state, and not only the start.

    Parameters
    ----------
    task : Task
        It has objectives, and every policy ends or is discounted.
    prefer : function
        `prefer(u, v)` takes two arrays of shape (objectives,), and gives True if u is at least as good as v.
    tolerance : number, default 1e-6
        The sweeps stop when no action changes, and no value moves by more than this part of its own size, for any
        plausible weights. A smaller gap between two actions leads to no question.

    Returns
    -------
    Chosen
        The `policy`, its start `values`, and the number of `queries`.

    Raises
    ------
    ValueError
        If some policy can go on for ever with no discount, if `tolerance` is negative, or if `prefer` gives something
        other than True or False.
    ConvergenceError
        If the values have not settled after 100,000 sweeps.

    Examples
    --------
    >>> from rewardlab.worlds import one_choice
    >>> task = one_choice({"A": [(4, 0)], "B": [(3, 3)], "C": [(0, 4)]}, ["x", "y"], discount=0.5)
    >>> interactive_value_iteration(task, lambda u, v: u.sum() >= v.sum())
    Chosen(policy={'here': 'B'}, values=array([6., 6.]), queries=2)
    """
    tolerance = as_float(tolerance, "The tolerance")
    if not 0 <= tolerance < math.inf:
        raise ValueError(f"The tolerance is {tolerance:g}, and cannot be negative or infinite.")
    if can_loop(task):
        raise ValueError(
            "Interactive value iteration needs every policy to end or be discounted. Take a discount below 1."
        )
    with _interviewing(len(task.objectives), prefer) as interview:
        return _sweep_until_settled(task, interview, tolerance)


def _sweep_until_settled(task: Task, interview: Interview, tolerance: float) -> Chosen:
    world = task.world
    rewards = payoffs(task).T  # choices × objectives
    discounted_steps = world.by_choice(task.discount)  # choices × states

    values = np.zeros((len(world.states), len(task.objectives)))
    sizes = np.zeros(values.shape)  # how large each value has been, if nothing cancelled
    chosen = np.searchsorted(world.choice_state, np.arange(len(world.states)))  # each state's first choice
    for _ in range(MAX_SWEEPS):
        action_values = rewards + discounted_steps @ values
        action_sizes = abs(rewards) + discounted_steps @ sizes
        preferred = _preferred_choices(world, interview, chosen, action_values, tolerance * action_sizes)
        sizes = np.maximum(sizes, action_sizes[preferred])

        corners = interview.plausible.corners
        changes = abs((action_values[preferred] - values) @ corners.T)
        negligible = tolerance * sizes @ corners.T + TINY
        if np.array_equal(preferred, chosen) and (changes <= negligible).all():
            policy = Choices(world, chosen)
            return Chosen(policy, objective_values(task, policy), interview.queries)

        chosen = preferred
        values = action_values[preferred]
    raise ConvergenceError(f"Interactive value iteration had not settled after {MAX_SWEEPS:,} sweeps.")


def _preferred_choices(
    world: Dynamics, interview: Interview, chosen: Indices, action_values: Floats, slacks: Floats
) -> Indices:
    """The winner of a knock-out in each state. The choice that is `chosen` now leads at first, and so wins any tie."""
    firsts = np.searchsorted(world.choice_state, np.arange(len(chosen) + 1))
    leaders = chosen.copy()
    states = np.arange(len(chosen))
    while len(states):
        # All these states play at once. Questions are asked in the order of the states, so from the first that needs
        # one, they must wait for its answers.
        winners, needs_a_question = _knock_outs(interview, chosen[states], firsts[states[0] :], action_values, slacks)
        leaders[states] = winners
        if not needs_a_question.any():
            break
        state = states[needs_a_question.argmax()]
        leader = chosen[state]
        for challenger in range(firsts[state], firsts[state + 1]):
            slack = np.maximum(slacks[leader], slacks[challenger])
            if not interview.is_as_good(action_values[leader], action_values[challenger], slack):
                leader = challenger
        leaders[state] = leader
        states = states[states > state]
    return leaders


def _knock_outs(
    interview: Interview, leaders: Indices, firsts: Indices, action_values: Floats, slacks: Floats
) -> tuple[Indices, Flags]:
    """Each state's winner by the answers so far, and whether those leave it open. Its choices lie between `firsts`."""
    needs_a_question = np.zeros(len(leaders), dtype=bool)
    for turn in range(np.diff(firsts).max()):
        challengers = firsts[:-1] + turn
        challengers = np.where(challengers < firsts[1:], challengers, leaders)  # to meet itself changes nothing
        slack = np.maximum(slacks.take(leaders, axis=0), slacks.take(challengers, axis=0))
        leading = action_values.take(leaders, axis=0)
        wins, loses = interview.already_known(leading, action_values.take(challengers, axis=0), slack)
        needs_a_question |= ~wins & ~loses
        leaders = np.where(wins, leaders, challengers)
    return leaders, needs_a_question
