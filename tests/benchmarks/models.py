"""Seeded models of any size, with four actions: a slippery grid, a slippery chain and a random graph."""

from itertools import product

import numpy as np

import rewardlab as rl

SHAPES = ["grid", "chain", "random"]
DISCOUNTS = [0.9, 0.999, 1, "mixed"]
MODELS = list(product(SHAPES, DISCOUNTS))

STATES_FOR_EACH_GOAL = 1_000


def model(states, shape, discount, objectives=0, seed=0):
    """A task that starts in state 0, with one normal reward for each choice, or that many `objectives`, "a", "b", ….

    With a discount of 1, every step costs from 0.5 to 1.5, and a step into a goal ends the episode. With "mixed", each
    row has a discount of 0.9, 0.999 or 1, or one time in fifty, of 0.
    """
    rng = np.random.default_rng(seed)
    world = rl.Dynamics.from_columns(*COLUMNS[shape](states, rng), start={0: 1})
    choices = len(world.choice_state)

    def reward():
        by_choice = -rng.uniform(0.5, 1.5, choices) if discount == 1 else rng.normal(size=choices)
        return by_choice[world.choice]

    discounts = _discounts(world, discount, rng)
    if objectives:
        return rl.Task(world, objectives={name: reward() for name in "abcdefgh"[:objectives]}, discount=discounts)
    return rl.Task(world, reward=reward(), discount=discounts)


def goal_model(states, shape, discount, step_reward, goal_reward):
    """A task whose last state is a goal, which is never left and pays nothing more."""
    state, action, next_state, probability = COLUMNS[shape](states, np.random.default_rng(0))
    goal = state.max()
    next_state = np.where(state == goal, goal, next_state)
    world = rl.Dynamics.from_columns(state, action, next_state, probability, start={0: 1})
    reward = np.where(world.next_state == goal, goal_reward, step_reward) * (world.state != goal)
    return rl.Task(world, reward=reward, discount=discount)


def _discounts(world, discount, rng):
    if discount == "mixed":
        return rng.choice([0, 0.9, 0.999, 1], p=[0.02, 0.33, 0.33, 0.32], size=len(world))
    if discount == 1:
        states = len(world.states)
        goals = rng.choice(world.next_state, size=states // STATES_FOR_EACH_GOAL + 1)
        return np.where(np.isin(world.next_state, goals), 0, 1)
    return discount


def _random(states, rng):
    """Five successors a choice, drawn from all states."""
    state, action, _ = np.indices((states, 4, 5)).reshape(3, -1)
    probability = rng.dirichlet(np.ones(5), states * 4).ravel()
    return state, action, rng.integers(states, size=len(state)), probability


def _grid(states, rng):
    """A square grid on which a move slips one time in five."""
    side = round(states**0.5)
    row, column, action, move = np.indices((side, side, 4, 4)).reshape(4, -1)
    next_row = (row + np.array([-1, 0, 1, 0])[move]).clip(0, side - 1)
    next_column = (column + np.array([0, 1, 0, -1])[move]).clip(0, side - 1)
    return row * side + column, action, next_row * side + next_column, np.where(move == action, 0.8, 0.2 / 3)


def _chain(states, rng):
    """A line on which a move of one or two places, either way, slips one time in five."""
    state, action, move = np.indices((states, 4, 4)).reshape(3, -1)
    next_state = (state + np.array([-2, -1, 1, 2])[move]).clip(0, states - 1)
    return state, action, next_state, np.where(move == action, 0.8, 0.2 / 3)


COLUMNS = {"grid": _grid, "chain": _chain, "random": _random}
