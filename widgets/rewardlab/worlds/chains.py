"""Small chains on which learning with linear features does something worth seeing."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from rewardlab.arithmetic import Number
from rewardlab.tasks.analysis.approximation import Prediction
from rewardlab.tasks.dynamics import Dynamics
from rewardlab.tasks.task import Task


def two_states(discount: float = 0.99) -> Prediction:
    """States 1 and 2, each entered with probability ½, with no reward. The one feature is the state's number."""
    world = Dynamics([(s, "go", s2, 0.5) for s in (1, 2) for s2 in (1, 2)], start={1: 1})
    return Prediction(Task(world, reward=0, discount=discount), {}, [1, 2])


def theta_to_two_theta(discount: float = 0.9, right: float = 0.5) -> Prediction:
    """The policy always goes right, to state 2.

    The behaviour does with probability `right` (Sutton, Mahmood and White 2016).
    """
    world = Dynamics([(s, action, s2, 1) for s in (1, 2) for action, s2 in [("left", 1), ("right", 2)]], start={1: 1})
    behaviour = {s: {"left": 1 - right, "right": right} for s in (1, 2)}
    return Prediction(Task(world, reward=0, discount=discount), {1: "right", 2: "right"}, [1, 2], behaviour)


def baird(discount: float = 0.99) -> Prediction:
    """Baird's star, as Sutton and Barto (2018) give it.

    The policy always goes to state 7, and the behaviour anywhere.
    """
    states = range(1, 8)
    rows = [row for s in states for row in [*((s, "scatter", s2, 1 / 6) for s2 in range(1, 7)), (s, "centre", 7, 1)]]
    features = np.column_stack([np.diag([2] * 6 + [1]), [1] * 6 + [2]])
    behaviour = {s: {"scatter": 6 / 7, "centre": 1 / 7} for s in states}
    task = Task(Dynamics(rows, start=dict.fromkeys(states, 1 / 7)), reward=0, discount=discount)
    return Prediction(task, dict.fromkeys(states, "centre"), features, behaviour)


def random_walk(states: int = 19) -> Task:
    """A fair walk from the middle. Stepping off an end pays −1 or 1, has discount 0, and leads back to the middle."""
    middle, steps = (states + 1) // 2, [(s, s + move) for s in range(1, states + 1) for move in (-1, 1)]
    exits = [(end > states) - (end < 1) for _, end in steps]
    world = Dynamics(
        [(s, "go", middle if off else end, 0.5) for (s, end), off in zip(steps, exits, strict=True)], {middle: 1}
    )
    return Task(world, reward=exits, discount=[off == 0 for off in exits])


def streams(rewards: Mapping[str, tuple[Sequence[Number], Sequence[Number]]], discount: Number = 1) -> Task:
    """One choice, at "start", among named streams of rewards.

    Each is (the first few, those that then repeat for ever).
    """
    rows, paid = [], []
    for name, (first, repeated) in rewards.items():
        if not repeated:
            raise ValueError(f"The stream {name!r} has nothing to repeat. To stop paying, repeat [0].")
        first = first or repeated
        stream = [*first, *repeated]
        stops = ["start", *((name, n) for n in range(1, len(stream))), (name, len(first))]
        rows += [(here, name if here == "start" else "go on", there, 1) for here, there in pairwise(stops)]
        paid += stream
    return Task(Dynamics(rows, start={"start": 1}), reward=paid, discount=discount)  # type: ignore[arg-type]
