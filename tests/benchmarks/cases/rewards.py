"""Designing, comparing and auditing rewards, and planning with a KL penalty."""

import numpy as np

import rewardlab as rl
from tests.benchmarks.models import MODELS, SHAPES, model
from tests.benchmarks.sweep import by_threes, case

STATES = by_threes(10, 1_000_000)
EXACT_STATES = by_threes(3, 100)
DISCOUNTED = [(shape, discount) for shape, discount in MODELS if discount != 1]
"""With no discount, a policy that is drawn at random may never end, and then it has no occupancy."""

HISTORY_STEPS = 8


def true_and_proxy(states, shape, discount):
    """A task, and the same with each choice's reward off by up to a half. With no discount, every step still costs."""
    true = model(states, shape, discount)
    error = np.random.default_rng(1).uniform(-0.5, 0.5, len(true.world.choice_state))
    return true, true.replace(reward=true.reward + error[true.world.choice])


def random_policies(task, count):
    actions = np.random.default_rng(1).integers(len(task.world.actions), size=(count, len(task.states)))
    return list(actions)


def random_histories(task, count):
    """Different lists of transitions. A history is scored as it is written, so its steps need not join."""
    transitions = list(task.world.transitions())
    rows = np.random.default_rng(1).integers(len(transitions), size=(count, HISTORY_STEPS))
    return list(dict.fromkeys(tuple(transitions[row] for row in history) for history in rows))


def goal_of(task, kind, count):
    """The arguments for a goal on `count` policies or histories. The task's own reward realises an order."""
    if kind == "acceptable":
        return {"acceptable": random_policies(task, count), "everywhere": True}
    if kind == "order":
        policies = {rl.evaluate(task, policy).start_value: policy for policy in random_policies(task, count)}
        return {"order": [policies[value] for value in sorted(policies, reverse=True)]}
    utility = rl.utility_of(task)
    return {"trajectories": sorted(random_histories(task, count), key=lambda history: -utility(rl.sure(*history)))}


GOALS_BY_STATES = [(kind, *each) for kind in ("acceptable", "order", "trajectories") for each in DISCOUNTED]
GOALS_BY_COUNT = [(kind, shape) for kind in ("acceptable", "order", "trajectories") for shape in SHAPES]


@case("design_reward", "states", EXACT_STATES, GOALS_BY_STATES)
def design_for_more_states(states, kind, shape, discount):
    task = model(states, shape, discount)
    goal = goal_of(task, kind, 1 if kind == "acceptable" else 3)
    return lambda: rl.design_reward(task, **goal)


@case("design_reward", "policies or histories", by_threes(3, 1_000), GOALS_BY_COUNT)
def design_for_a_larger_goal(count, kind, shape):
    task = model(4 if kind == "acceptable" else 9, shape, 0.9)
    goal = goal_of(task, kind, count)
    return lambda: rl.design_reward(task, **goal)


@case("check_reward", "states", EXACT_STATES, GOALS_BY_STATES)
def check_for_more_states(states, kind, shape, discount):
    task = model(states, shape, discount)
    goal = goal_of(task, kind, 1 if kind == "acceptable" else 3)
    return lambda: rl.check_reward(task, **goal)


@case("check_reward", "lines", by_threes(10, 10_000))
def check_more_lines(lines):
    steps = np.random.default_rng(0).integers(1, 100, size=(lines, 2))
    text = "\n".join(f"drive^{safe} arrive > drive^{unsafe} crash" for safe, unsafe in steps)
    task = rl.worlds.driving()
    return lambda: rl.check_reward(task, text)


@case("indifference_point", "steps", by_threes(10, 3_000))
def indifference_point(steps):
    task = rl.worlds.driving()
    return lambda: rl.indifference_point(task, f"drive^{steps} crash", f"wait^{steps}", f"drive^{steps} arrive")


def changes_of_action():
    return rl.RewardMachine(0, lambda last, state, action, next_state: (action, int(action != last)))


@case("RewardMachine", "states", by_threes(10, 30_000), [(shape,) for shape in SHAPES])
def machine_product(states, shape):
    task = model(states, shape, 0.9)
    return lambda: changes_of_action().product(task)


@case("RewardMachine", "steps", by_threes(10, 1_000_000))
def machine_rewards(steps):
    history = [(0, step % 3, 0) for step in range(steps)]
    return lambda: changes_of_action().rewards(history)


@case("shape", "states", STATES, [(shape,) for shape in SHAPES])
def shaping(states, shape):
    task = model(states, shape, 0.9)
    potential = {state: number % 7 for number, state in enumerate(task.states)}
    return lambda: rl.shape(task, potential)


def of_one_task(name, function, sizes=STATES):
    @case(name, "states", sizes, MODELS)
    def prepare(states, shape, discount):
        task = model(states, shape, discount)
        return lambda: function(task.replace())


def of_two_tasks(name, function, sizes=STATES):
    @case(name, "states", sizes, MODELS)
    def prepare(states, shape, discount):
        true, proxy = true_and_proxy(states, shape, discount)
        return lambda: function(true.replace(), proxy.replace())


of_one_task("soft_solve", lambda task: rl.soft_solve(task, beta=0.3))
of_one_task("canonical_task", rl.canonical_task)
of_one_task("discount_changes", rl.discount_changes, by_threes(3, 1_000_000))
of_one_task("reward_ranges", rl.reward_ranges, by_threes(3, 1_000_000))
of_two_tasks("compare_rewards", rl.compare_rewards)
of_two_tasks("epic_distance", rl.epic_distance)
of_two_tasks("goodhart_curve", rl.goodhart_curve)
of_two_tasks("figures.goodhart", lambda true, proxy: rl.figures.goodhart(true, proxy).frame())
of_one_task("figures.added_constant", lambda task: rl.figures.added_constant(task).frame(), by_threes(3, 100_000))


@case("audit", "states", by_threes(3, 100_000), [(given, *each) for given in ("alone", "intended") for each in MODELS])
def audit(states, given, shape, discount):
    true, proxy = true_and_proxy(states, shape, discount)
    return lambda: rl.audit(proxy.replace(), intended=true.replace() if given == "intended" else None)


@case("figures.reward_map", "cells", by_threes(10, 10_000))
def reward_map(cells):
    side = int(cells**0.5)
    marks = ["S", *["."] * (side**2 - 2), "G"]
    task = rl.worlds.maze("\n".join(" ".join(marks[row * side : (row + 1) * side]) for row in range(side)))
    return lambda: rl.figures.reward_map(task.replace(), task.reward - 0.01).frame()


def on_the_books_model(name):
    @case(f"figures.{name}")
    def prepare(_):
        return lambda: getattr(rl.figures, name)().frame()


for explorer in ("added_constant", "crash_tolerance", "goodhart", "hungry_thirsty", "reward_map"):
    on_the_books_model(explorer)
