"""Small Markov chains that show how TD learning with linear features converges or diverges."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from rewardlab.arithmetic import Number, as_float, in_unit_interval
from rewardlab.progress import shows_progress
from rewardlab.tasks.analysis.approximation import Prediction
from rewardlab.tasks.dynamics import Action, Dynamics, State
from rewardlab.tasks.task import Task


def two_states(discount: Number = 0.99) -> Prediction:
    """States 1 and 2, each entered with probability ½, with no reward. The one feature is the state's number.

    Parameters
    ----------
    discount : number

    Returns
    -------
    Prediction

    Examples
    --------
    >>> two_states().task
    Task(2 states, 4 rows, discount 0.99)
    """
    rows = [(1, "go", 1, 0.5), (1, "go", 2, 0.5), (2, "go", 1, 0.5), (2, "go", 2, 0.5)]
    task = Task(Dynamics(rows, start={1: 1}), reward=0, discount=discount)
    return Prediction(task, policy={}, features=[1, 2])


def theta_to_two_theta(discount: Number = 0.9, right: Number = 0.5) -> Prediction:
    """Two states whose estimates are θ and 2θ, on which off-policy TD can diverge (Sutton, Mahmood and White 2016).

    There is no reward. The target policy always goes right, to state 2.

    Parameters
    ----------
    discount : number
    right : number
        The probability that the behaviour policy goes right. Otherwise it goes left, to state 1.

    Returns
    -------
    Prediction

    Examples
    --------
    >>> theta_to_two_theta(right="1/4").behaviour[1]
    {'left': 0.75, 'right': 0.25}
    """
    goes_right = float(in_unit_interval(right, "The probability of going right"))
    rows = [(1, "left", 1, 1), (1, "right", 2, 1), (2, "left", 1, 1), (2, "right", 2, 1)]
    task = Task(Dynamics(rows, start={1: 1}), reward=0, discount=discount)
    behaviour = {state: {"left": 1 - goes_right, "right": goes_right} for state in (1, 2)}
    return Prediction(task, policy={1: "right", 2: "right"}, features=[1, 2], behaviour=behaviour)


def baird(discount: Number = 0.99) -> Prediction:
    """Baird's star, as Sutton and Barto (2018) give it: seven states, eight features and no reward.

    The target policy always goes to the centre, which is state 7. The behaviour policy goes to every state equally
    often.

    Parameters
    ----------
    discount : number

    Returns
    -------
    Prediction

    Examples
    --------
    >>> features = baird().features
    >>> features[0].tolist(), features[6].tolist()
    ([2, 0, 0, 0, 0, 0, 0, 1], [0, 0, 0, 0, 0, 0, 1, 2])
    """
    outer_states = range(1, 7)
    centre = 7
    states = [*outer_states, centre]
    rows = []
    for state in states:
        rows += [(state, "scatter", next_state, 1 / 6) for next_state in outer_states]
        rows.append((state, "centre", centre, 1))
    task = Task(Dynamics(rows, start=dict.fromkeys(states, 1 / 7)), reward=0, discount=discount)

    own_features = np.diag([2, 2, 2, 2, 2, 2, 1])
    shared_feature = [1, 1, 1, 1, 1, 1, 2]
    features = np.column_stack([own_features, shared_feature])
    behaviour = {state: {"scatter": 6 / 7, "centre": 1 / 7} for state in states}
    return Prediction(task, dict.fromkeys(states, "centre"), features, behaviour)


@shows_progress("Building the walk")
def random_walk(states: int = 19) -> Task:
    """A fair walk along a line, from the middle.

    Stepping off the left end pays −1, and off the right end 1. Either step has discount 0, and leads back to the
    middle. Every other step pays 0, with discount 1. So with n states, v(s) = 2s/(n + 1) − 1.

    Parameters
    ----------
    states : int
        How many states there are. They are numbered from 1.

    Returns
    -------
    Task

    Raises
    ------
    ValueError
        If `states` is less than 1.

    Examples
    --------
    >>> from rewardlab import evaluate
    >>> evaluate(random_walk(4), {}).values.round(2).tolist()
    [-0.6, -0.2, 0.2, 0.6]
    """
    if states < 1:
        raise ValueError(f"states is {states}, and must be at least 1.")
    middle = (states + 1) // 2
    exit_rewards = {0: -1, states + 1: 1}
    rows = []
    rewards = []
    discounts = []
    for state in range(1, states + 1):
        for target in (state - 1, state + 1):
            steps_off = target in exit_rewards
            rows.append((state, "go", middle if steps_off else target, 0.5))
            rewards.append(exit_rewards.get(target, 0))
            discounts.append(0 if steps_off else 1)
    return Task(Dynamics(rows, start={middle: 1}), reward=rewards, discount=discounts)


@shows_progress("Building the streams")
def streams(rewards: Mapping[str, tuple[Sequence[Number], Sequence[Number]]], discount: Number = 1) -> Task:
    """One choice, in the state "start", among named streams of rewards.

    Parameters
    ----------
    rewards : mapping from str to (sequence of numbers, sequence of numbers)
        For each stream, its first few rewards, and those that then repeat for ever.
    discount : number

    Returns
    -------
    Task
        Each stream's name is an action in "start".

    Raises
    ------
    ValueError
        If a stream has nothing to repeat.

    Examples
    --------
    >>> from rewardlab import solve
    >>> task = streams({"now": ([3], [0]), "later": ([0], [1])}, discount=0.9)
    >>> solve(task).policy["start"]
    'later'
    """
    rows: list[tuple[State, Action, State, int]] = []
    row_rewards = []
    for name, (first, repeated) in rewards.items():
        if not repeated:
            raise ValueError(f"The stream {name!r} has nothing to repeat. To stop paying, repeat [0].")
        opening = first or repeated  # the loop must not go through "start", where the choice would come again
        stream = [*opening, *repeated]
        later_states = [(name, step) for step in range(1, len(stream))]
        top_of_loop = (name, len(opening))
        for state, next_state in pairwise(["start", *later_states, top_of_loop]):
            action = name if state == "start" else "go on"
            rows.append((state, action, next_state, 1))
        row_rewards += [as_float(reward, f"A reward of the stream {name!r}") for reward in stream]
    return Task(Dynamics(rows, start={"start": 1}), reward=row_rewards, discount=discount)
