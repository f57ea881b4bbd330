"""Every explorer that takes a model, on Gymnasium's Taxi: how quickly it draws, or how quickly it refuses.

    python -m tests.benchmarks.taxi [NAME ...] [--world rainy] [--discount 1]

The first frame includes making the explorer. Each later frame is timed on its first visit, as far as the JSON text that
goes to the browser.
"""

import argparse
import json
import random
import statistics
import time

import numpy as np

import rewardlab as rl

LATER_FRAMES = 24
"""At most this many settings are tried, which is all of them for most explorers."""

FEATURES = 10

WORLDS = {
    "taxi": ("Taxi", {}),
    "rainy": ("Taxi", {"is_rainy": True}),
    "lake": ("FrozenLake", {"map_name": "8x8"}),
    "cliff": ("CliffWalking", {}),
}


def gymnasium_task(world, discount):
    import gymnasium  # the sweep borrows ARGUMENTS, and needs none of it

    name, options = WORLDS[world]
    version = gymnasium.envs.registration.find_highest_version(None, name)
    return rl.from_gymnasium(gymnasium.make(f"{name}-v{version}", **options), discount=discount)


def two_objectives(task):
    """The task's reward, against the use of its first action."""
    return task.replace(objectives={"reward": task.reward, "thrift": -1.0 * (task.world.action == 0)})


def policies(task, count):
    """An optimal policy, and others that now and then act at random."""
    world = task.world
    uniform = world.as_table(1 / np.bincount(world.choice_state)[world.choice_state], unavailable=0)
    optimal = world.as_table(np.isin(range(len(world.choice_state)), rl.solve(task.replace()).policy.chosen), 0)
    return {f"{share:.0%} random": (1 - share) * optimal + share * uniform for share in [0, 0.2, 0.5][:count]}


def features(task):
    return np.random.default_rng(0).normal(size=(len(task.states), FEATURES)) / FEATURES**0.5


def prediction(task):
    _, _, target = policies(task, 3).values()
    return rl.Prediction(task, target, features(task), rl.uniform_policy(task.world))


def options(task):
    """Each follows a policy from anywhere, and stops in every tenth state."""
    stops = set(task.states[::10])
    return {name: rl.Option(policy, stops.__contains__, task.states) for name, policy in policies(task, 2).items()}


def changes_of_action(task):
    """A machine that pays for switching between the first action and any other."""
    first = task.world.actions[0]
    return rl.RewardMachine(False, lambda was, state, action, _: (action == first, int(was != (action == first))))


def duels(task):
    return rl.duels(two_objectives(task), policies(task, 3), 3)


ARGUMENTS = {
    "active_queries": lambda task: [task],
    "added_constant": lambda task: [task],
    "constraint_flip": lambda task: [two_objectives(task), policies(task, 3)],
    "contraction": lambda task: [task],
    "cover": lambda task: [two_objectives(task)],
    "diagram": lambda task: [task],
    "discount_map": lambda task: [task],
    "duel_mixture": lambda task: [duels(task)],
    "duelling_bandit": lambda task: [duels(task)],
    "error_bound": lambda task: [task, None, features(task)],
    "front_and_mixture": lambda task: [two_objectives(task)],
    "goodhart": lambda task: [task, task.replace(reward=task.reward + 0.5 * (task.world.action == 0))],
    "hidden_constant": lambda task: [task],
    "history_tree": lambda task: [task, policies(task, 2)],
    "machine_run": lambda task: [task, changes_of_action(task)],
    "middle_level": lambda task: [task, policies(task, 3)],
    "occupancy_plane": lambda task: [task],
    "option_predictions": lambda task: [task, options(task)],
    "pickup_bonus": lambda task: [task],
    "planning_sweeps": lambda task: [task, options(task)],
    "policy_map": lambda task: [task],
    "questions": lambda task: [two_objectives(task)],
    "race": lambda task: [task, policies(task, 2)],
    "rate": lambda task: [task],
    "regret": lambda task: [two_objectives(task), policies(task, 3)],
    "reward_changes": lambda task: [task, policies(task, 3)],
    "reward_map": lambda task: [task],
    "routes": lambda task: [task],
    "sampled_paths": lambda task: [prediction(task)],
    "soft_termination": lambda task: [task],
    "tilting": lambda task: [task],
    "variance_penalty": lambda task: [task, policies(task, 2)],
    "varying_traces": lambda task: [prediction(task)],
    "weight_paths": lambda task: [prediction(task)],
    "weights_on_a_front": lambda task: [two_objectives(task)],
}
"""For each explorer that takes a model, its arguments for a given task."""


def _later_frames(explorer):
    """A call for each frame after the first. A dialogue always gets the first answer on offer."""
    if isinstance(explorer, rl.Explorer):
        grid = list(explorer.grid())
        for values in random.Random(0).sample(grid, min(len(grid), LATER_FRAMES)):
            yield lambda values=values: explorer.frame(**values)
    elif hasattr(explorer, "after"):
        given = []
        while len(given) < LATER_FRAMES and (offered := explorer.after(*given)[1]):
            given.append(offered[0])
            yield lambda: explorer.frame(*given)


def _milliseconds(frame):
    began = time.process_time()
    json.dumps(frame())
    return 1000 * (time.process_time() - began)


def _row(name, task):
    make = getattr(rl.figures, name)
    arguments = ARGUMENTS[name](task.replace())
    began = time.process_time()
    try:
        explorer = make(*arguments)
        json.dumps(explorer.frame())
    except (ValueError, rl.ConvergenceError, rl.ExplorerError) as error:
        return [name, 1000 * (time.process_time() - began), "", "", f"refused: {str(error)[:60]}"]
    first = 1000 * (time.process_time() - began)
    later = [_milliseconds(frame) for frame in _later_frames(explorer)] or [0]
    return [name, first, statistics.median(later), max(later), ""]


def taxi(names=(), world="taxi", discount=0.99):
    task = gymnasium_task(world, discount)
    header = ["explorer", "first frame, ms", "median later, ms", "slowest later, ms", ""]
    return rl.Table(header, [_row(name, task) for name in names or ARGUMENTS], places=0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--world", choices=WORLDS, default="taxi")
    parser.add_argument("--discount", type=float, default=0.99)
    print(taxi(**vars(parser.parse_args())))
