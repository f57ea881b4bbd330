"""Dynamics, tasks and policies, and the errors that name a place in them."""

import numpy as np
import pytest

import rewardlab as rl

ROWS = [("a", "left", "a", 1), ("a", "right", "b", 1), ("b", "left", "a", 0.5), ("b", "left", "b", 0.5)]
WORLD = rl.Dynamics(ROWS, start={"a": 1})
TASK = rl.Task(WORLD, reward=[0, 1, 2, 3], discount=0.5)
NAN = float("nan")


def test_columns_give_the_same_world_as_rows():
    world = rl.Dynamics.from_columns(*zip(*ROWS, strict=True), start={"a": 1})
    assert list(world.transitions()) == list(WORLD.transitions()) == [row[:3] for row in ROWS]
    assert world.available("b") == ("left",)


def test_replacing_leaves_the_original():
    assert TASK.replace(discount=lambda s, a, s2: s == s2).discount.tolist() == [1, 0, 0, 1]
    assert TASK.discount.tolist() == [0.5] * 4


def test_objectives_are_weighted_by_name_or_in_order():
    task = TASK.replace(objectives={"time": -1, "fare": [0, 1, 2, 3]})
    assert task.weighted({"fare": 2}).reward.tolist() == [0, 2, 4, 6]
    assert task.replace(discount=0).weighted([1, 1]).reward.tolist() == [-1, 0, 1, 2]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: rl.Dynamics([((0, 3), "left", (0, 3), 0.9)], {(0, 3): 1}), r"'left' in state \(0, 3\) .* sum to 0.9"),
        (lambda: rl.Dynamics([("a", "go", "a", NAN)], {"a": 1}), "from 'a' by 'go' to 'a' is nan"),
        (lambda: rl.Dynamics([("a", "go", "end", 1)], {"a": 1}), "'end' has no action"),
        (lambda: rl.Dynamics([("a", "go", "a")], {"a": 1}), "A row is"),
        (lambda: rl.Dynamics(ROWS, {"c": 1}), "'c' is not in this world"),
        (lambda: rl.Dynamics(ROWS, {"a": 0.5}), "start probabilities sum to 0.5"),
        (lambda: rl.Dynamics.from_columns([0], [0], [0, 0], [1], {0: 1}), "shapes"),
        (lambda: TASK.replace(discount=[1, 1.5, 1, 1]), "from 'a' by 'right' to 'b' is 1.5, outside"),
        (lambda: TASK.replace(reward=lambda s, a, s2: NAN if s == "b" else 0), "reward of the step from 'b'"),
        (lambda: TASK.replace(reward=np.ones((2, 2))), r"one number a row \(4 in all\).* shape \(2, 2\)"),
        (lambda: TASK.replace(reward=[1]), r"shape \(1,\)"),
        (lambda: TASK.replace(interest=[1, -1]), "interest of state 'b' is -1"),
        (lambda: rl.solve(TASK.replace(objectives={"time": 1})), r"task.weighted"),
        (lambda: rl.evaluate(TASK, {"a": "left", "b": "right"}), "takes 'right' in state 'b'"),
        (lambda: rl.evaluate(TASK, {}), "no action for state 'a'"),
        (lambda: rl.evaluate(TASK, {"a": {"left": 0.3}}), "in state 'a' sum to 0.3"),
    ],
)
def test_errors_name_the_place(make, message):
    with pytest.raises(ValueError, match=message):
        make()
