"""Small worlds in which a goal escapes Markov reward. The first four follow Bowling et al. (2023), sections 6 and 7.

The dynamics of their Figure 1 are reconstructed from the prose, and the totals of Figure 2 are from a preprint.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from rewardlab.tasks.dynamics import Dynamics
from rewardlab.tasks.task import Task


def alternation(discount: float = 0.5) -> Task:
    """Two states that alternate whatever is done: a or b in state 0, and c or d in state 1. There is no reward yet."""
    rows = [(0, "a", 1, 1), (0, "b", 1, 1), (1, "c", 0, 1), (1, "d", 0, 1)]
    return Task(Dynamics(rows, start={0: 1}), reward=0, discount=discount)


def stay_or_go(discount: float = 0.5) -> Task:
    """A policy that stays in state 0 never meets the choice in state 1."""
    rows = [(0, "go", 1, 1), (0, "stay", 0, 1), (1, "c", 0, 1), (1, "d", 0, 1)]
    return Task(Dynamics(rows, start={0: 1}), reward=0, discount=discount)


def two_turns() -> Task:
    """Left or right, twice. Each of the four histories has a total of pay and of safety."""
    totals = {"LL": (1, -1), "LR": (0, -1), "RL": (1, -1), "RR": (0, 1)}
    rows = [("start", turn, turn, 1) for turn in "LR"] + [(name[0], name[1], "start", 1) for name in totals]
    objectives = {name: [0, 0, *(total[i] for total in totals.values())] for i, name in enumerate(["pay", "safety"])}
    return Task(Dynamics(rows, start={"start": 1}), objectives=objectives, discount=[1, 1, 0, 0, 0, 0])


def coin_then_choice() -> Task:
    """A fair coin pays 0 or 1, and then the agent picks 0 or 1. Its state at the choice does not show the coin."""
    rows = [("start", "toss", f"paid {x}", 0.5) for x in (0, 1)] + [(f"paid {x}", "walk", "choice", 1) for x in (0, 1)]
    rows += [("choice", f"take {x}", "start", 1) for x in (0, 1)]
    return Task(Dynamics(rows, start={"start": 1}), reward=[0, 1, 0, 0, 0, 1], discount=[1, 1, 1, 1, 0, 0])


def opposite_of_the_coin(history: Any, state: str) -> str:
    """A policy with memory for `coin_then_choice`, whose return is always 1."""
    if state == "choice":
        return "take 1" if history[-1][0] == "paid 0" else "take 0"
    return "toss" if state == "start" else "walk"


def one_choice(
    options: Mapping[str, Sequence[Any]], objectives: Sequence[str] | None = None, discount: float = 0
) -> Task:
    """One state, "here", in which each action pays one of its listed outcomes, all equally likely.

    With `objectives`, an outcome is a tuple with one number for each.
    """
    world = Dynamics(
        [("here", name, "here", 1 / len(faces)) for name, faces in options.items() for _ in faces], {"here": 1}
    )
    paid = [face for faces in options.values() for face in faces]
    if objectives is None:
        return Task(world, reward=paid, discount=discount)
    return Task(
        world, objectives={name: [face[i] for face in paid] for i, name in enumerate(objectives)}, discount=discount
    )


def three_ranks() -> Task:
    """Three places to wait for a fare. Each beats the next more often than not, and the last beats the first."""
    return one_choice({"hotel": [2], "station": [1, 1, 4], "airport": [0, 3, 3]})


def ratings(middle: float = 0.5) -> Task:
    """Five driving styles, and how ten passengers rate each: poor (0), fair (`middle`) or good (1)."""
    counts = {"fast": (5, 0, 5), "steady": (0, 10, 0), "brisk": (3, 5, 2), "jerky": (6, 1, 3), "sleepy": (2, 8, 0)}
    return one_choice({name: [0] * poor + [middle] * fair + [1] * good for name, (poor, fair, good) in counts.items()})
