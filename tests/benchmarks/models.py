"""Large seeded models with four actions. With `varying`, each row has its own discount, up to 0.99."""

import numpy as np

import rewardlab as rl


def _task(state, action, next_state, probability, varying, rng):
    world = rl.Dynamics.from_columns(state, action, next_state, probability, start={0: 1})
    reward = rng.normal(size=len(world.choice_state))[world.choice]
    return rl.Task(world, reward=reward, discount=rng.uniform(0.9, 0.99, len(world)) if varying else 0.99)


def random_model(states, varying=False):
    """Five successors a choice, drawn from all states."""
    rng = np.random.default_rng(0)
    state, action, _ = np.indices((states, 4, 5)).reshape(3, -1)
    probability = rng.dirichlet(np.ones(5), states * 4).ravel()
    return _task(state, action, rng.integers(states, size=len(state)), probability, varying, rng)


def grid_model(states, varying=False):
    """A square grid on which a move slips one time in five."""
    side = round(states**0.5)
    row, column, action, move = np.indices((side, side, 4, 4)).reshape(4, -1)
    down, across = np.array([-1, 0, 1, 0])[move], np.array([0, 1, 0, -1])[move]
    next_state = (row + down).clip(0, side - 1) * side + (column + across).clip(0, side - 1)
    probability = np.where(move == action, 0.8, 0.2 / 3)
    return _task(row * side + column, action, next_state, probability, varying, np.random.default_rng(0))
