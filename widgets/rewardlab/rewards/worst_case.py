"""The most that optimising a proxy can truly cost, over all the policies that are optimal for the proxy.

Those policies make only the proxy's greedy choices. Each choice truly loses its *gap* v*(s) − q*(s, a), and a policy's
regret is the discounted sum of its gaps. So the worst case is one more planning problem: collect the most gaps.

With a discount of 1, greedy choices may form a loop that never reaches the reward. To stay there is not optimal, so a
policy may rest only where the proxy's optimal value is 0.
"""

import math
from typing import NamedTuple

import numpy as np

from rewardlab.rewards.optima import Optimum
from rewardlab.rounding import cancelled
from rewardlab.tasks.dynamics import Indices
from rewardlab.tasks.end_components import end_components
from rewardlab.tasks.endings import resting_choices, state_graph
from rewardlab.tasks.graphs import reachable
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.improvement import PayingLoopError, endings_of, improve
from rewardlab.tasks.planning.linear import accumulate
from rewardlab.tasks.policies import Choices


class WorstCase(NamedTuple):
    """The largest `regret`, and a `policy` that has it."""

    regret: float
    policy: Choices


def worst_case(true: Optimum, proxy: Optimum) -> WorstCase:
    """The regret at the start of the worst policy that is optimal for the `proxy`.

    It is infinite if the proxy does not mind a loop that truly costs. The policy then goes to that loop, and stays.
    """
    bellman = true.bellman
    world = bellman.world
    is_visited = reachable(state_graph(bellman, proxy.is_best), world.start > 0)
    is_allowed = proxy.is_best & is_visited[bellman.state]

    is_free = is_allowed & proxy.may_rest[bellman.state] & (proxy.bellman.reward == 0) & (bellman.reward == 0)
    cost = 1.0 * ~is_free
    ways_to_rest = np.flatnonzero(resting_choices(bellman.paying(cost, cost)))
    allowed = bellman.keeping(is_allowed)
    options = allowed.with_stops(np.searchsorted(allowed.choices, ways_to_rest))

    gap_of_resting = np.where(true.may_rest, 0, cancelled(true.values, true.scale))
    gaps = np.where(options.rests, gap_of_resting[options.state], true.loss[options.choices])
    gaps = np.maximum(gaps, 0) * is_visited[options.state]
    try:
        plan = improve(options.paying(gaps, gaps))
    except PayingLoopError as error:
        regret = math.inf
        chosen = _into_the_loop(options, error.loop)
    else:
        regret = float(world.start @ plan.values)
        chosen = plan.chosen
    return WorstCase(regret, Choices(world, np.where(is_visited, options.choices[chosen], proxy.chosen)))


def is_only_rounding(worst: WorstCase, proxy: Optimum, scale: float) -> bool:
    """Whether false ties could explain the regret, if the proxy is `scale` times the true reward and is shaped.

    A large potential makes the proxy's action values large, so that choices may tie which truly differ a little.
    """
    if worst.regret == math.inf:
        return True
    bellman = proxy.bellman
    noise = bellman.noise(proxy.scale)
    lost_in_a_step = 2 * (noise[worst.policy.chosen] + noise[proxy.chosen])
    steps = endings_of(bellman, worst.policy.chosen).ending_matrix
    return bool(scale * worst.regret <= bellman.world.start @ accumulate(steps, lost_in_a_step))


def has_an_endless_loop(bellman: Bellman) -> bool:
    """Whether some policy can go on for ever with no discount."""
    can_recur, _ = end_components(bellman.state, bellman.matrix, ~bellman.leaks)
    return bool(can_recur.any())


def _into_the_loop(options: Bellman, loop: Indices) -> Indices:
    """A choice for each state that heads for the `loop` of choices, and then goes round it."""
    is_on_the_loop = np.bincount(options.state[loop], minlength=len(options.first)) > 0
    progress, chosen = options.best(options.progress(is_on_the_loop))
    chosen = np.where(progress > 0, chosen, options.way_out())
    chosen[options.state[loop]] = loop
    return chosen
