"""Small seeded tasks for the learners and the environments."""

import numpy as np

import rewardlab as rl


def random_task(seed, scale=1):
    """It has unavailable actions, repeated rows, and discounts from 0 to 0.9. Odd seeds add an absorbing state."""
    rng = np.random.default_rng(seed)
    states = int(rng.integers(3, 6))
    rows = []
    for state in range(states):
        if seed % 2 and state == states - 1:
            rows.append((state, "a", state, 1))
            continue
        for action in rng.choice(["a", "b", "c"], rng.integers(1, 4), replace=False).tolist():
            chances = rng.dirichlet(np.ones(rng.integers(1, 4)))
            rows += [(state, action, int(rng.integers(states)), chance) for chance in chances]
    reward = rng.normal(rng.choice([-3, 0, 3]), 1, len(rows))
    discount = rng.choice([0, 0.5, 0.8, 0.9], len(rows))
    return rl.Task(rl.Dynamics(rows, start={0: 0.25, 1: 0.75}), reward=scale * reward, discount=discount)
