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
    with _interviewing(len(front.objectives), prefer) as interview:
        return knock_out(front, interview)


def knock_out(front: Front, interview: Interview) -> Chosen:
    """What `choose_from` gives, in an interview that the caller holds."""
    leader = 0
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
    iteration = VectorIteration(task, tolerance)
    with _interviewing(len(task.objectives), prefer) as interview:
        progress = iteration.start()
        while not progress.is_settled:
            progress = iteration.sweep(progress, interview)
        return iteration.result(progress, interview)


class Progress(NamedTuple):
    """The `values` and the `chosen` choices after some `sweeps`, and whether the last of those changed nothing.

    `sizes` says how large each value has been, if nothing cancelled.
    """

    values: Floats
    sizes: Floats
    chosen: Indices
    sweeps: int = 0
    is_settled: bool = False


class VectorIteration:
    """Interactive value iteration, one sweep at a time, so that it can be taken up again after any sweep."""

    def __init__(self, task: Task, tolerance: float = SWEEP_TOLERANCE) -> None:
        if can_loop(task):
            raise ValueError(
                "Interactive value iteration needs every policy to end or be discounted. Take a discount below 1."
            )
        self.task = task
        self.tolerance = tolerance
        self._rewards = np.ascontiguousarray(payoffs(task).T)  # choices × objectives
        self._discounted_steps = task.world.by_choice(task.discount)  # choices × states

    def start(self) -> Progress:
        """Values of 0, and each state's first choice."""
        world = self.task.world
        nothing = np.zeros((len(world.states), len(self.task.objectives)))
        return Progress(nothing, nothing, np.searchsorted(world.choice_state, np.arange(len(world.states))))

    def sweep(self, before: Progress, interview: Interview) -> Progress:
        """Back up every state once, with whatever questions that needs."""
        if before.sweeps == MAX_SWEEPS:
            raise ConvergenceError(f"Interactive value iteration had not settled after {MAX_SWEEPS:,} sweeps.")
        action_values = self._rewards + self._discounted_steps @ before.values
        action_sizes = abs(self._rewards) + self._discounted_steps @ before.sizes
        slacks = self.tolerance * action_sizes
        chosen = _preferred_choices(self.task.world, interview, before.chosen, action_values, slacks)
        values = action_values.take(chosen, axis=0)
        sizes = np.maximum(before.sizes, action_sizes.take(chosen, axis=0))

        corners = interview.plausible.corners
        changes = abs((values - before.values) @ corners.T)
        negligible = self.tolerance * sizes @ corners.T + TINY
        is_settled = np.array_equal(chosen, before.chosen) and bool((changes <= negligible).all())
        return Progress(values, sizes, chosen, before.sweeps + 1, is_settled)

    def result(self, settled: Progress, interview: Interview) -> Chosen:
        """The policy that the sweeps settled on."""
        policy = Choices(self.task.world, settled.chosen)
        return Chosen(policy, objective_values(self.task, policy), interview.queries)


def _preferred_choices(
    world: Dynamics, interview: Interview, chosen: Indices, action_values: Floats, slacks: Floats
) -> Indices:
    """The winner of a knock-out in each state. The choice that is `chosen` now leads at first, and so wins any tie."""
    # After the first sweeps, few states have a choice that could beat their leader. Only those need a knock-out.
    rivals = np.arange(len(action_values))
    holds_its_lead, _ = _meet(interview, chosen[world.choice_state], rivals, action_values, slacks)
    if holds_its_lead.all():
        return chosen
    states = np.unique(world.choice_state[~holds_its_lead])
    firsts = np.searchsorted(world.choice_state, np.arange(len(chosen) + 1))
    leaders = chosen.copy()
    while len(states):
        # All these states play at once. Questions are asked in the order of the states, so from the first that needs
        # one, they must wait for its answers.
        spans = (firsts[states], firsts[states + 1])
        winners, needs_a_question = _knock_outs(interview, chosen[states], spans, action_values, slacks)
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
    interview: Interview, leaders: Indices, spans: tuple[Indices, Indices], action_values: Floats, slacks: Floats
) -> tuple[Indices, Flags]:
    """Each state's winner by the answers so far, and whether those leave it open. Its choices fill one of `spans`."""
    firsts, ends = spans
    needs_a_question = np.zeros(len(leaders), dtype=bool)
    for turn in range((ends - firsts).max()):
        challengers = firsts + turn
        challengers = np.where(challengers < ends, challengers, leaders)  # to meet itself changes nothing
        wins, loses = _meet(interview, leaders, challengers, action_values, slacks)
        needs_a_question |= ~wins & ~loses
        leaders = np.where(wins, leaders, challengers)
    return leaders, needs_a_question


def _meet(
    interview: Interview, leaders: Indices, challengers: Indices, action_values: Floats, slacks: Floats
) -> tuple[Flags, Flags]:
    """Whether each leader surely wins against its challenger, and whether it is surely no better."""
    slack = np.maximum(slacks.take(leaders, axis=0), slacks.take(challengers, axis=0))
    return interview.already_known(action_values.take(leaders, axis=0), action_values.take(challengers, axis=0), slack)
