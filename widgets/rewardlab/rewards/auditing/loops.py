"""Loops that pay without progress.

A *loop* is a set of states, each with an action, that the agent never leaves and in which no episode ends. Only those
that some policy can reach from the start count, and only in a task that has an ending. There are four kinds.

- **Unbounded**: no step of it is discounted, and its mean reward is above 0. So the task has no optimal value.
- **Preferred**: staying in it is optimal, and no optimal policy finishes from there.
- **Tied**: staying in it is optimal, and so is finishing.
- **Paying**: its mean reward is above 0, but staying is not optimal.

A loop from which no ending can be reached is not *preferred* to anything, unless an optimal policy gives up every
ending to enter it. With no discount, an action that ties for best need not belong to an optimal policy: walking into a
wall loses nothing once, and everything if it is done for ever. Such a loop is optimal only where v(s) = 0.

The first three kinds depend only on which policies are optimal, so potential-based shaping does not change them. The
exception is a loop with no discount that pays exactly 0. Shaping moves the value of finishing and not that of staying
there, so it can truly make the loop optimal.
"""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from scipy.sparse import csgraph

from rewardlab.rewards.auditing.episodes import Episodes
from rewardlab.rewards.optima import Optimum, optimum
from rewardlab.tasks.dynamics import Flags, Indices
from rewardlab.tasks.end_components import end_components
from rewardlab.tasks.graphs import closed_classes, reachable
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.improvement import PayingLoopError, improve
from rewardlab.tasks.policies import Choices
from rewardlab.tasks.task import Task

Kind: TypeAlias = Literal["unbounded", "preferred", "tied", "paying"]


class Loop(NamedTuple):
    """A loop, with a policy that is `staying` in it and one that is `finishing`.

    Attributes
    ----------
    kind : {"unbounded", "preferred", "tied", "paying"}
    states : array of shape (states in the loop,)
        Positions in `task.states`, in the order in which the loop first visits them.
    start : int
        The state from which to compare the two policies. It is in the loop, unless no ending can be reached from there.
    staying, finishing : mapping from state to action
    is_visited : bool
        Whether an optimal policy may come to it from the start. It is False if there is no optimal policy.
    is_intended : bool
        Whether the intended reward does not finish from there either.
    """

    kind: Kind
    states: Indices
    start: int
    staying: Choices
    finishing: Choices
    is_visited: bool = False
    is_intended: bool = False


def find_loop(task: Task, episodes: Episodes, wanted: Optimum | None = None) -> Loop | None:
    """A loop of the most serious kind that the task has, if any. `wanted` is the optimum of the intended reward.

    It is an `EndlessLoopError` if the start has no optimal value, and no gaining loop is the reason.
    """
    if not episodes.ends.any():
        return None
    bellman = Bellman(task)
    is_reachable = np.isfinite(episodes.depth)[bellman.state]
    unbounded = _gaining_choices(bellman, is_reachable & ~bellman.leaks)
    if len(unbounded):
        cost = np.maximum(-bellman.reward, 0)
        finishing = episodes.heading_for(episodes.ends, cost, otherwise=bellman.first)
        return _loop_of("unbounded", episodes, unbounded, finishing)

    best = optimum(bellman)
    optimal_loop = _optimal_loop(bellman, episodes, best, wanted)
    if optimal_loop:
        return optimal_loop

    undiscounted = Bellman(task.replace(discount=np.ones(len(task.world))))
    can_loop = loop_choices(episodes, episodes.can_end()[bellman.state])
    paying = _gaining_choices(undiscounted, can_loop)
    return _loop_of("paying", episodes, paying, best.chosen) if len(paying) else None


def loop_choices(episodes: Episodes, allowed: Flags) -> Flags:
    """The `allowed` choices that can be made again and again for ever, with no ending: the MDP's end components."""
    world = episodes.world
    kept = allowed & episodes.choices_of(episodes.carries_on) & ~episodes.choices_of(episodes.ends)
    steps = world.by_choice(episodes.carries_on.astype(float))
    can_recur, _ = end_components(world.choice_state, steps, kept)
    return can_recur


def _gaining_choices(bellman: Bellman, allowed: Flags) -> Indices:
    """The choices of one loop whose mean reward is above 0, among `allowed` choices that have no discount.

    The agent may stop whenever it likes, so policy iteration closes a loop only if that loop gains.
    """
    looping = bellman.keeping(allowed)
    if (looping.reward > 0).any():
        stopping = looping.with_stops(looping.first)
        try:
            improve(stopping, chosen=stopping.first)
        except PayingLoopError as error:
            return np.asarray(stopping.choices[error.loop])
    return np.array([], dtype=int)


def _loop_of(kind: Kind, episodes: Episodes, choices: Indices, finishing: Indices) -> Loop:
    """The loop that some `choices` make, entered where it is nearest to the start."""
    world = episodes.world
    members = world.choice_state[choices]
    entry = int(members[episodes.depth[members].argmin()])
    staying = finishing.copy()
    staying[members] = choices
    order = _in_order(episodes, staying, entry)
    return Loop(kind, order, entry, Choices(world, staying), Choices(world, finishing))


def _optimal_loop(bellman: Bellman, episodes: Episodes, best: Optimum, wanted: Optimum | None) -> Loop | None:
    """A loop in which an optimal policy stays: if possible one that is not intended, and one that it visits."""
    world = episodes.world
    staying, in_a_loop = _staying_choices(bellman, episodes, best)
    can_end = episodes.can_end()
    may_finish = episodes.can_end(best.is_best)
    gives_up = (world.start > 0) & can_end & ~may_finish
    steps = episodes.graph(episodes.carries_on & _made(episodes, staying))
    is_recurrent = in_a_loop & (closed_classes(steps) >= 0)
    candidates = np.flatnonzero(is_recurrent & (can_end | reachable(steps, gives_up)))
    if not len(candidates):
        return None

    is_visited = episodes.visited(best.is_best)
    is_intended = np.zeros(len(can_end), dtype=bool)
    if wanted is not None:
        should_finish = episodes.can_end(wanted.is_best)
        is_intended = np.where(can_end, ~should_finish, not should_finish[gives_up].any())
    priorities = [episodes.depth, may_finish, ~is_visited, is_intended]  # the last counts most
    entry = int(candidates[np.lexsort([priority[candidates] for priority in priorities])[0]])
    start = entry
    if not can_end[entry]:
        start = int((gives_up & reachable(steps.T, np.arange(len(can_end)) == entry)).argmax())

    is_tied = bool(may_finish[start])
    finishing = episodes.heading_for(episodes.ends, best.loss, best.chosen, best.is_best if is_tied else None)
    return Loop(
        "tied" if is_tied else "preferred",
        _in_order(episodes, staying, entry),
        start,
        Choices(world, staying),
        Choices(world, finishing),
        bool(is_visited[entry]),
        bool(is_intended[entry]),
    )


def _staying_choices(bellman: Bellman, episodes: Episodes, best: Optimum) -> tuple[Indices, Flags]:
    """An optimal choice for each state that stays in a loop wherever one can, and the states where it does."""
    world = episodes.world
    staying = best.chosen.copy()
    is_worth_nothing = abs(best.values) <= best.noise
    rests = loop_choices(episodes, best.is_best & (bellman.reward == 0) & is_worth_nothing[bellman.state])
    staying[bellman.state[rests]] = np.flatnonzero(rests)

    # A loop of best choices earns the optimal value if it keeps coming to a step with a discount below 1.
    greedy = loop_choices(episodes, best.is_best)
    discounted_steps = episodes.carries_on & (greedy & bellman.leaks)[world.choice]
    nowhere = np.full(len(staying), -1)
    towards_discount = episodes.heading_for(discounted_steps, best.loss, nowhere, allowed=greedy)
    in_a_loop = towards_discount >= 0
    staying[in_a_loop] = towards_discount[in_a_loop]
    in_a_loop[bellman.state[rests]] = True
    return staying, in_a_loop


def _made(episodes: Episodes, chosen: Indices) -> Flags:
    """The rows of the `chosen` choices."""
    world = episodes.world
    return np.asarray(chosen[world.state] == world.choice)


def _in_order(episodes: Episodes, chosen: Indices, entry: int) -> Indices:
    steps = episodes.graph(episodes.carries_on & _made(episodes, chosen))
    return np.asarray(csgraph.breadth_first_order(steps, entry, return_predecessors=False))
