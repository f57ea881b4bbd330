"""Random models for property tests."""

from fractions import Fraction
from itertools import product

import numpy as np
from hypothesis import strategies as st

import rewardlab as rl

rewards = st.sampled_from([0, 0, 1, -1, Fraction(1, 10**9), 10**12]) | st.fractions(-10, 10, max_denominator=50)
discounts = st.sampled_from([0, 1, 0.99995, Fraction(1, 10**9)]) | st.fractions(0, 1, max_denominator=100)


@st.composite
def markov_utilities(draw):
    names = "abcd"[: draw(st.integers(1, 4))]
    return rl.MarkovUtility({t: draw(rewards) for t in names}, {t: draw(discounts) for t in names})


def random_task(seed, states=4, actions=2, successors=2, discounts=(0, 0.5, 0.9, 0.99)):
    """Probabilities are eighths, and successors may repeat."""
    rng = np.random.default_rng(seed)
    rows = [
        (s, a, int(rng.integers(states)), (1 + eighths) / 8)
        for s in range(states)
        for a in range(actions)
        for eighths in rng.multinomial(8 - successors, [1 / successors] * successors)
    ]
    world = rl.Dynamics(rows, start={0: 1})
    return rl.Task(world, reward=rng.integers(-5, 6, len(rows)), discount=rng.choice(discounts, len(rows)))


def random_objectives(seed, objectives, discount, states=4, actions=3):
    """With `discount` None, each row has its own."""
    task = random_task(seed, states, actions)
    rewards = np.random.default_rng(seed).random((objectives, len(task.world))).round(2)
    return task.replace(objectives={f"o{i}": r for i, r in enumerate(rewards)}, discount=discount or task.discount)


def every_point(task):
    """The start values of all stationary deterministic policies, by dense linear algebra."""
    world, points = task.world, []
    for actions in product(world.actions, repeat=len(world.states)):
        flow = world.probability * (np.array(actions)[world.state] == world.action)
        matrix = np.zeros((len(actions), len(actions)))
        np.add.at(matrix, (world.state, world.next_state), flow * task.discount)
        visits = np.linalg.solve(np.eye(len(actions)) - matrix.T, world.start)
        points.append([visits[world.state] @ (flow * r) for r in task.objectives.values()])
    return np.array(points)


def task_of(*rows):
    """From rows of (state, action, next state, probability, reward, discount), starting in the first state."""
    world = rl.Dynamics([row[:4] for row in rows], start={rows[0][0]: 1})
    return rl.Task(world, reward=[row[4] for row in rows], discount=[row[5] for row in rows])
