"""Learning an optimal policy from sampled steps, with a discount on each transition."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TypeAlias

import numpy as np

from rewardlab.arithmetic import Number, as_float, in_unit_interval, show
from rewardlab.progress import counting, shows_progress
from rewardlab.tasks.dynamics import Floats, Indices
from rewardlab.tasks.learning.sampling import StepSampler, require_steps, start_distribution, uniform_numbers
from rewardlab.tasks.learning.updates import q_learning_update
from rewardlab.tasks.policies import Choices
from rewardlab.tasks.task import Task

Schedule: TypeAlias = Callable[[int], float]
"""The step size for the nth update of an action value, where n counts from 1."""

EPISODE_HORIZON = 50
"""The most that the default step sizes assume for the length of an episode.

Where episodes end, or nothing is discounted, 1 / (1 − γ) can be far more than the number of steps that matter. Step
sizes that were fitted to it would stay large for too long, and leave the action values noisy.
"""


@dataclass(frozen=True, repr=False, eq=False)
class LearnedValues:
    """The action values that `q_learning` learned, and what follows from them. They are estimates, with noise.

    Attributes
    ----------
    action_values : array of shape (states, actions)
        Q(s, a), in the order of `task.states` and `task.world.actions`. It is −inf where an action is unavailable.
    policy : mapping from state to action
        The greedy policy, which takes the action with the largest Q in each state.
    values : array of shape (states,)
        The largest Q in each state. For the true values of the greedy policy, pass it to `evaluate`.
    start_value : float
        The mean of `values` over the start.
    visits : array of shape (states, actions)
        How often each action value was updated. One that was never updated is still 0.
    """

    action_values: Floats
    policy: Choices
    values: Floats
    start_value: float
    visits: Indices

    def __repr__(self) -> str:
        return f"LearnedValues(start value {show(self.start_value, 4)}, after step {self.visits.sum():,})"


@shows_progress("Learning")
def q_learning(
    task: Task,
    steps: int,
    seed: int = 0,
    *,
    exploration: Number = 0.8,
    restart: Number = 0.5,
    step_size: Number | Callable[[int], Number] | None = None,
) -> LearnedValues:
    """Learn the optimal action values by Q-learning, with each transition's own discount.

    Every action value begins at 0. Each step takes an action a in the current state s, samples the reward r and the
    next state s′, and updates one action value:

    Q(s, a) ← Q(s, a) + α [r + γ(s, a, s′) max Q(s′, ·) − Q(s, a)]

    The maximum is over the actions that are available in s′. A discount of 0 needs no special case. It removes Q(s′)
    from the target, and the learner carries on from s′, so it also learns about the states that lie beyond.

    Parameters
    ----------
    task : Task
    steps : int
        How many steps to sample. The error is often a few per cent after some thousands for each state and action.
        It is larger if the discounts are near 1.
    seed : int
        The same seed gives the same run.
    exploration : number
        The probability ε of taking a random available action, in place of a greedy one. The default is high, because
        the aim is to learn every action value, and not to earn reward while learning.
    restart : number
        The probability, after each step, of moving to a state that is drawn uniformly from all states. These
        *exploring starts* let the learner leave an absorbing state, and visit states that the start seldom reaches.
        With 0, it follows one unbroken trajectory from the start.
    step_size : number, or function of n, optional
        The step size α in (0, 1], where this is the nth update of Q(s, a). The default is H / (H + n − 1). The
        horizon H is 1 / (1 − γ) for the task's largest discount, but at most 50 if some discount is 0 or 1.

    Returns
    -------
    LearnedValues

    Raises
    ------
    ValueError
        If `steps` is less than 1, if a probability or a step size is out of range, or if the task has objectives in
        place of one reward.

    Notes
    -----
    Q converges to the optimal action values if every action is tried infinitely often in every state, and the step
    sizes have Σα = ∞ and Σα² < ∞. The defaults ensure both, whatever the scale of the rewards. The theorem also
    assumes that no policy can go on for ever without a discount. If one can loop for ever at no cost, an estimate
    that is too high may never be corrected. If the loop pays, the estimates grow without end.

    Examples
    --------
    Finishing pays 2 once. Staying pays 1 for ever, which at a discount of 0.9 has the value 10.

    >>> import rewardlab as rl
    >>> world = rl.Dynamics([("here", "finish", "here", 1), ("here", "stay", "here", 1)], start={"here": 1})
    >>> learned = rl.q_learning(rl.Task(world, reward=[2, 1], discount=[0, 0.9]), steps=5_000)
    >>> learned.action_values.round(1)
    array([[ 2., 10.]])
    >>> learned.policy
    {'here': 'stay'}
    """
    require_steps(steps)
    epsilon = float(in_unit_interval(exploration, "The exploration"))
    restart_probability = float(in_unit_interval(restart, "The probability of a restart"))
    schedule = _schedule(task, step_size)

    world = task.world
    rewards = task.reward
    sampler = StepSampler.by_choice(world)
    uniforms = uniform_numbers(seed)

    # Each state has a list with one entry for each of its available actions. For single numbers, lists beat NumPy.
    choices: list[list[int]] = [[] for _ in world.states]
    for choice, state in enumerate(world.choice_state.tolist()):
        choices[state].append(choice)
    Q = [[0.0 for _ in available] for available in choices]
    visits = [[0 for _ in available] for available in choices]

    state = start_distribution(world).draw(next(uniforms))
    for _ in counting(range(steps), "steps"):
        action = _epsilon_greedy(Q[state], epsilon, uniforms)
        row = sampler.draw(choices[state][action], next(uniforms))
        reward = rewards.item(row)
        discount = task.discount.item(row)
        next_state = world.next_state.item(row)

        visits[state][action] += 1
        alpha = schedule(visits[state][action])
        Q[state][action] = q_learning_update(Q[state][action], reward, discount, Q[next_state], alpha)

        restarts = next(uniforms) < restart_probability
        state = _uniform_position(len(world.states), uniforms) if restarts else next_state
    return _result(task, choices, Q, visits)


def _epsilon_greedy(action_values: list[float], epsilon: float, uniforms: Iterator[float]) -> int:
    """The position of a random action with probability `epsilon`, and otherwise of a greedy one.

    It draws among the greedy actions. They all tie at first, and always taking the first would explore badly.
    """
    if next(uniforms) < epsilon:
        return _uniform_position(len(action_values), uniforms)
    best = max(action_values)
    greedy = [position for position, value in enumerate(action_values) if value == best]
    return greedy[_uniform_position(len(greedy), uniforms)]


def _uniform_position(count: int, uniforms: Iterator[float]) -> int:
    return int(next(uniforms) * count)


def _schedule(task: Task, step_size: Number | Callable[[int], Number] | None) -> Schedule:
    if step_size is None:
        # The plain average, α = 1/n, forgets its first targets far too slowly: its bias falls only as n^−(1−γ).
        horizon = _horizon(task)
        return lambda n: horizon / (horizon + n - 1)
    if callable(step_size):
        return lambda n: _checked_step_size(step_size(n))
    constant = _checked_step_size(step_size)
    return lambda n: constant


def _horizon(task: Task) -> float:
    """About how many steps ahead a reward still matters."""
    discounts = task.discount[task.world.probability > 0]
    if discounts.max() == 1:
        return EPISODE_HORIZON
    horizon = 1 / (1 - float(discounts.max()))
    return min(horizon, EPISODE_HORIZON) if discounts.min() == 0 else horizon


def _checked_step_size(step_size: Number) -> float:
    alpha = as_float(step_size, "The step size")
    if not 0 < alpha <= 1:
        raise ValueError(f"The step size is {step_size}, outside (0, 1].")
    return alpha


def _result(task: Task, choices: list[list[int]], Q: list[list[float]], visits: list[list[int]]) -> LearnedValues:
    world = task.world
    action_values = world.as_table(np.fromiter(chain.from_iterable(Q), float), unavailable=-np.inf)
    values = action_values.max(axis=1)
    greedy_choices = [
        available[estimates.index(max(estimates))] for available, estimates in zip(choices, Q, strict=True)
    ]
    return LearnedValues(
        action_values=action_values,
        policy=Choices(world, np.array(greedy_choices)),
        values=values,
        start_value=float(world.start @ values),
        visits=world.as_table(np.fromiter(chain.from_iterable(visits), float), unavailable=0).astype(np.intp),
    )
