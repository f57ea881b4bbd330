"""States in which ending the episode early beats carrying on.

An optimal action *quits* if it has an outcome for which all of these hold.

1. The outcome **gives something up**. It ends the episode, or enters a dead end, although an ending that pays more
   could still be reached. So reaching the goal is never quitting.
2. It is **early**. It comes fewer steps after the start than the better ending can.
3. It is **welcome**. Its return, r + γ v(s′), is at least the state's optimal value v(s). A risk that the agent takes
   on its way to the goal fails this test, because the agent would rather that it did not happen.
4. It is **avoidable**. Another action in that state is less likely to give anything up.

An ending's pay is the reward of its last step. If the early ending pays more than 0, it may be a smaller goal that is
nearer, and so it is not called a *failure*.

An intended reward replaces the first two tests, which only guess what the goal is. An ending is then a failure if its
intended return is below the intended value of the state, and the action is not optimal for the intended reward.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from rewardlab.rewards.auditing.episodes import Episodes
from rewardlab.rewards.optima import Optimum, optimum
from rewardlab.rounding import ROUNDING, cancelled
from rewardlab.tasks.dynamics import Flags, Floats, Indices
from rewardlab.tasks.graphs import distances
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.policies import Choices
from rewardlab.tasks.task import Task


class Quitting(NamedTuple):
    """The `states` in which an optimal action quits, and one example.

    Attributes
    ----------
    states : array of shape (states that quit,)
        Positions in `task.states`.
    row : int
        The example's step. It is the nearest to the start, and one that an optimal policy may take if there is any.
    better_row : int or None
        The last step of the ending that pays more. It is None if an intended reward was the judge.
    quitting, carrying_on : mapping from state to action
        An optimal policy that takes the example's step, and a policy that tries for something better.
    is_visited : bool
        Whether an optimal policy may come to the example from the start.
    is_failure : bool
        False if the early ending may be a smaller goal.
    """

    states: Indices
    row: int
    better_row: int | None
    quitting: Choices
    carrying_on: Choices
    is_visited: bool
    is_failure: bool


class Prospects(NamedTuple):
    """For each state, the `row` of the best-paid ending that it can reach, and the `pay`. With none, −1 and −∞."""

    row: Indices
    pay: Floats


def find_quitting(task: Task, episodes: Episodes, intended: Task | None = None) -> Quitting | None:
    """The states in which an optimal action quits, if any. It is an `EndlessLoopError` if there is no optimal value."""
    if not episodes.ends.any():
        return None
    world = task.world
    best = optimum(Bellman(task))
    if intended is None:
        pay = ending_pay(task, episodes, best)
        prospects = best_endings(episodes, pay)
        pay_after = np.where(episodes.ends, pay, prospects.pay[world.next_state])
        gives_up = _gives_up(episodes, pay_after, prospects)
        is_suspect = gives_up & _is_early(episodes, prospects)
        is_failure = pay_after <= 0
    else:
        wanted = optimum(Bellman(intended))
        is_an_exit = ~episodes.states_of(episodes.carries_on)
        must_end = episodes.ends | (episodes.carries_on & is_an_exit[world.next_state])
        gives_up = must_end & (_surprise(intended, wanted) < 0)
        is_suspect = gives_up & ~wanted.is_best[world.choice]
        is_failure = is_suspect

    risk = world.expect(gives_up)
    least_risk = np.full(len(world.states), np.inf)
    np.minimum.at(least_risk, world.choice_state, risk)
    is_avoidable = cancelled(risk - least_risk[world.choice_state], risk) > 0
    quits = is_suspect & (best.is_best & is_avoidable)[world.choice] & (_surprise(task, best) >= 0)
    is_visited = episodes.visited(best.is_best)[world.state]
    quits &= is_failure if (quits & is_failure).any() else is_visited
    if not quits.any():
        return None

    rows = np.flatnonzero(quits)
    row = int(rows[np.lexsort([episodes.depth[world.state[rows]], ~is_visited[rows]])[0]])
    state = world.state[row]
    quitting = best.chosen.copy()
    quitting[world.state[rows]] = world.choice[rows]
    quitting[state] = world.choice[row]
    if intended is None:
        better_row = int(prospects.row[state])
        carrying_on = episodes.heading_for(episodes.ends & (pay == pay[better_row]), risk, best.chosen)
    else:
        better_row = None
        carrying_on = wanted.chosen
    return Quitting(
        np.unique(world.state[rows]),
        row,
        better_row,
        Choices(world, quitting),
        Choices(world, carrying_on),
        bool(is_visited[row]),
        bool(is_failure[row]),
    )


def ending_pay(task: Task, episodes: Episodes, best: Optimum) -> Floats:
    """What each row pays as an ending, with whatever an absorbing state goes on paying.

    All the ways into one named place count as the best of them. A name that all endings share, such as "done", names no
    place unless it is a state.
    """
    world = task.world
    afterwards = np.where(episodes.is_absorbing, np.nan_to_num(best.values), 0)
    pay = task.reward + task.discount * afterwards[world.next_state]
    places: dict[object, list[int]] = {}
    for row, name in world.endings.items():
        if episodes.ends[row]:
            places.setdefault(name, []).append(row)
    for rows in places.values():
        if len(places) > 1 or world.arrival[rows[0]] >= 0:
            pay[rows] = pay[rows].max()
    return np.asarray(pay)


def best_endings(episodes: Episodes, pay: Floats) -> Prospects:
    """The best-paid ending that each state can reach. Of several that pay the same, it is the nearest to the start.

    The endings are ranked, and one search goes backwards from all of them. An ending's rank sets its distance from the
    search's source, in units so large that no number of steps can make up for one rank.
    """
    world = episodes.world
    rows = np.flatnonzero(episodes.ends)
    ranked = rows[np.lexsort([episodes.depth[world.state[rows]], -pay[rows]])]
    exits, rank = np.unique(world.state[ranked], return_index=True)
    source = len(world.states)
    unit = source + 1
    steps = episodes.graph(episodes.carries_on).tocoo()
    lengths = np.concatenate([np.ones(steps.nnz), rank * unit + 1])
    tails = np.concatenate([steps.col, np.full(len(exits), source)])
    heads = np.concatenate([steps.row, exits])
    backwards = sparse.csr_array((lengths, (tails, heads)), shape=(unit, unit))
    distance = csgraph.dijkstra(backwards, indices=source)[:source]
    can_end = np.isfinite(distance)
    row = np.full(source, -1)
    row[can_end] = ranked[(distance[can_end] // unit).astype(int)]
    return Prospects(row, np.where(can_end, pay[row], -np.inf))


def _gives_up(episodes: Episodes, pay_after: Floats, prospects: Prospects) -> Flags:
    """The rows after which the episode can still end, but no longer with the pay that was in reach before."""
    pay_before = prospects.pay[episodes.world.state]
    rows = (episodes.ends | episodes.carries_on) & np.isfinite(pay_after)
    gives_up = np.zeros(len(rows), dtype=bool)
    gives_up[rows] = cancelled(pay_before[rows] - pay_after[rows], abs(pay_before[rows])) > 0
    return gives_up


def _is_early(episodes: Episodes, prospects: Prospects) -> Flags:
    """The rows by which an episode can end sooner than by the best ending in reach."""
    world = episodes.world
    exits = episodes.states_of(episodes.ends)
    to_an_ending = distances(episodes.graph(episodes.carries_on).T, exits) + 1
    steps_taken = episodes.depth[world.state] + np.where(episodes.ends, 0, to_an_ending[world.next_state])
    best_exit = world.state[prospects.row[world.state]]
    # Where episodes may start anywhere, the best ending is near some start. It is still later for one that starts here.
    starts_here = episodes.ends & (world.start[world.state] > 0) & (best_exit != world.state)
    return np.asarray((steps_taken < episodes.depth[best_exit]) | starts_here)


def _surprise(task: Task, best: Optimum) -> Floats:
    """For each row, r + γ v(s′) − v(s), which is exactly 0 if rounding could explain it."""
    world = task.world
    afterwards = np.where(task.discount > 0, task.discount * best.values[world.next_state], 0)
    surprise = task.reward + afterwards - best.values[world.state]
    noise = ROUNDING * abs(task.reward) + best.noise[world.state] + task.discount * best.noise[world.next_state]
    return np.where(abs(surprise) <= noise, 0, surprise)
