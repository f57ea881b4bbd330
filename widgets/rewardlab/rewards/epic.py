"""The EPIC distance between two rewards (Gleave et al. 2021), repaired for a discount on each transition."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import gmres

from rewardlab.arithmetic import ConvergenceError
from rewardlab.progress import shows_progress
from rewardlab.rewards.canonical import ACCURACY, TOO_NEAR_ONE, Projection, live_part
from rewardlab.rewards.matching import on_same_rows, transition_means
from rewardlab.rounding import ROUNDING
from rewardlab.tasks.dynamics import Flags, Floats
from rewardlab.tasks.task import Task


class Form(NamedTuple):
    """A shaped reward on all triples (s, a, s′): the `reward` of the possible ones, and the `potential` of states."""

    reward: Floats
    potential: Floats


@shows_progress("Comparing the rewards")
def epic_distance(a: Task, b: Task) -> float:
    """The EPIC distance between the rewards of two tasks, from 0 for the same reward to 1 for its opposite.

    distance = √((1 − ρ) / 2),    Φ(s) = E[r(s, A, S′) + γ(s, A, S′) Φ(S′)]

    Here ρ is the Pearson correlation of the two rewards, when each is shaped by its own Φ. With one discount, this is
    EPIC as published. To put γ(s, a, s′) into the published formula would not remove shaping, and solving for Φ does.

    S and S′ are drawn uniformly and independently from the states that the start reaches, and A from the actions
    available in S. So EPIC needs numbers for **impossible transitions**, which a task does not have. Such a step is
    given the expected discount of its state and action. It pays only shaping: its reward is 0 after shaping by the
    potential of `canonical_task`. A shaped copy is then at distance 0 in any MDP, as it would not be if those steps
    simply paid 0. Unlike the distance of `compare_rewards`, EPIC changes when reward is moved between the outcomes of
    an action, although no policy's value does.

    Parameters
    ----------
    a, b : Task
        With the same dynamics, start and discounts. Their rows and states may be in different orders.

    Returns
    -------
    float

    Raises
    ------
    ValueError
        If the dynamics, the starts or the discounts differ, or if a reward is only shaping, and so has no correlation.
    EndlessLoopError
        If the start can reach states that pay, and from which no policy ever ends.

    Examples
    --------
    >>> from rewardlab import Dynamics
    >>> world = Dynamics([("s", action, "s", 1) for action in "abc"], start={"s": 1})
    >>> task = Task(world, reward=[3, 0, 1], discount=[0, 0, 0.5])
    >>> round(epic_distance(task, task.replace(reward=task.reward + 2)), 4)
    0.2029
    """
    b = on_same_rows(a, b)
    world = a.world
    bellman, is_live = live_part(a)
    projection = Projection(bellman, is_live)
    draws = Draws(a, is_live)

    units = []
    error = ACCURACY
    for which, task in [("first", a), ("second", b)]:
        part, _ = live_part(task)
        potential = projection.canonical(part.reward, part.size).potential
        after = task.discount * potential[world.next_state]
        reward = draws.means(task.reward + after - potential[world.state])
        size = draws.means(abs(task.reward) + abs(after) + abs(potential[world.state]))
        unit = size.max(initial=0) or 1  # so that squares neither overflow nor underflow
        form = draws.shaped(reward / unit)
        spread = draws.spread(form)
        rounding = ROUNDING * draws.spread(Form(size / unit, np.zeros(len(potential))))
        if spread <= rounding:
            raise ValueError(
                f"The {which} reward is only shaping, so it ties every policy and has no correlation with another. "
                "EPIC is not defined for it, but compare_rewards is."
            )
        units.append(Form(form.reward / spread, form.potential / spread))
        error += rounding / spread

    one, other = units
    distance = draws.spread(Form(one.reward - other.reward, one.potential - other.potential)) / 2
    return min(distance, 1.0) if distance > error else 0.0


class Draws:
    """Independent draws of S, A and S′. A sum over all triples is a closed form, corrected on the possible ones."""

    def __init__(self, task: Task, is_live: Flags) -> None:
        world = task.world
        states = len(world.states)
        self.world = world
        self.is_live = is_live
        codes, self._transition = np.unique(world.choice * states + world.next_state, return_inverse=True)
        choice, next_state = np.divmod(codes, states)
        self._is_possible = is_live[world.choice_state[choice]] & (np.bincount(self._transition, world.probability) > 0)

        # For each possible transition:
        self.choice = choice[self._is_possible]
        self.state = world.choice_state[self.choice]
        self.next_state = next_state[self._is_possible]
        self.discount = self.means(task.discount)

        self.is_drawn_next = is_live.copy()
        self.is_drawn_next[self.next_state] = True
        self.next_chance = self.is_drawn_next / max(self.is_drawn_next.sum(), 1)
        self.action_chance = is_live[world.choice_state] / np.bincount(world.choice_state)[world.choice_state]
        self.chance = self.action_chance[self.choice] * self.next_chance[self.next_state]
        self.usual_discount = world.expect(task.discount)

    def means(self, by_row: Floats) -> Floats:
        """The mean over the rows of each possible transition."""
        return transition_means(self.world, self._transition, by_row, len(self._is_possible))[self._is_possible]

    def shaped(self, reward: Floats) -> Form:
        """The reward with its Φ, which solves Φ = m + DΦ + g E[Φ(S′)].

        Here m is the mean reward, g the mean of the usual discount, and D corrects that on the possible transitions.
        """
        states = len(self.is_live)
        unusual = self.chance * (self.discount - self.usual_discount[self.choice])
        system = sparse.eye_array(states) - sparse.csr_array((unusual, (self.state, self.next_state)), (states, states))
        mean_reward = np.bincount(self.state, self.chance * reward, states).astype(float)
        mean_discount = np.bincount(self.world.choice_state, self.action_chance * self.usual_discount).astype(float)
        from_reward = _solve(system, mean_reward)
        from_mean = _solve(system, mean_discount)
        mean = self.next_chance @ from_reward / (1 - self.next_chance @ from_mean)
        return Form(reward, from_reward + mean * from_mean)

    def spread(self, form: Form) -> float:
        """The root mean square of r + γΦ(S′) − Φ(S), up to a factor. The mean is 0 for a form from `shaped`."""
        potential = form.potential
        mean = self.next_chance @ potential
        variance = self.next_chance @ (potential - mean) ** 2
        drift = self.usual_discount * mean - potential[self.world.choice_state]
        if_all_impossible = self.action_chance @ (self.usual_discount**2 * variance + drift**2)

        assumed = self.usual_discount[self.choice] * potential[self.next_state] - potential[self.state]
        actual = form.reward + self.discount * potential[self.next_state] - potential[self.state]
        mean_square = float(if_all_impossible + self.chance @ (actual**2 - assumed**2))
        return math.sqrt(max(mean_square, 0))


def _solve(system: sparse.csr_array, right_side: Floats) -> Floats:
    solution, failed = gmres(system, right_side, rtol=10 * ROUNDING, maxiter=100)
    if failed:
        raise ConvergenceError(TOO_NEAR_ONE)
    return np.asarray(solution)
