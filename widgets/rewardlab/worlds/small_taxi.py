"""The small taxi that runs through the book.

A taxi stands at the rank, where a commuter and a tourist both want the airport. The slow road is safe. The shortcut
crosses a narrow bridge, which may dent the taxi and send it through the garage.

                  garage
                 ↗      ↘
    rank → bridge ────→ airport → (drop off, and back to the rank)
        ↘                  ↗
         park → school → market

A state is (place, passenger). Every step costs 1, except that a dent costs 6 and the drop-off pays the fare.
"""

from typing import Any

from rewardlab.arithmetic import Number, exact
from rewardlab.preferences.lotteries import sure
from rewardlab.preferences.utilities import ExpectedUtility, MarkovUtility
from rewardlab.rewards.machines import RewardMachine
from rewardlab.tasks.dynamics import Action, Dynamics, State
from rewardlab.tasks.task import Task

START = ("rank", "empty")
FARES = {"commuter": 10, "tourist": 14}
STEP, DENT = -1, -6


def taxi(discount: float = 0.9, *, dropoff_discount: float = 0, risk: float = 0.2) -> Task:
    """The small taxi's task. The bridge dents the taxi with probability `risk`.

    >>> taxi()
    Task(15 states, 23 rows, discount from 0 to 0.9)
    """
    rows: list[tuple[State, Action, State, float]] = [(START, "wait", START, 1)]
    for who in FARES:
        roads = [
            ("rank", "shortcut", "bridge", 1),
            ("rank", "slow road", "park", 1),
            ("bridge", "drive", "airport", 1 - risk),
            ("bridge", "drive", "garage", risk),
            ("garage", "drive", "airport", 1),
            ("park", "drive", "school", 1),
            ("school", "drive", "market", 1),
            ("market", "drive", "airport", 1),
        ]
        rows += [(START, f"pick up {who}", ("rank", who), 1), (("rank", who), "set down", START, 1)]
        rows += [((here, who), action, (there, who), p) for here, action, there, p in roads]
        rows += [(("airport", who), "drop off", START, 1)]

    def reward(state: Any, action: Any, next_state: Any) -> float:
        return FARES[state[1]] if action == "drop off" else DENT if next_state[0] == "garage" else STEP

    return Task(
        Dynamics(rows, start={START: 1}),
        reward=reward,
        discount=lambda state, action, next_state: dropoff_discount if action == "drop off" else discount,
    )


def taxi_policy(route: str = "shortcut", passenger: str = "commuter") -> dict[State, Action]:
    """The policy that picks up `passenger` and takes `route`, which is "shortcut" or "slow road"."""
    return {START: f"pick up {passenger}"} | {("rank", who): route for who in FARES}


def driver() -> MarkovUtility:
    """The same goal as a preference over four named transitions, with the commuter's fare.

    >>> driver()("drive drive fare")
    Fraction(31, 5)
    """
    return MarkovUtility(
        reward={"wait": STEP, "drive": STEP, "dent": DENT, "fare": FARES["commuter"]},
        discount={"wait": 0.9, "drive": 0.9, "dent": 0.9, "fare": 0},
    )


def twice_shy(extra: Number = 6) -> ExpectedUtility:
    """The same driver, for whom a history with a second dent in it is worse by `extra`."""
    usual = driver()
    return ExpectedUtility(lambda history: usual(sure(*history)) - exact(extra) * (history.count("dent") > 1))


def taxi_objectives(discount: float = 1, risk: float = 0.2) -> Task:
    """One trip with two objectives: "time" is −1 a step, and "damage" is −1 a dent."""
    objectives = {"time": -1, "damage": lambda state, action, next_state: -(next_state[0] == "garage")}
    return taxi(discount, risk=risk).replace(objectives=objectives)


def take_turns() -> RewardMachine:
    """Fairness: a drop-off pays 10, but only if it was that passenger's turn. The memory is whose turn it is."""

    def step(turn: str, state: Any, action: str, next_state: Any) -> tuple[str, int]:
        if action == "drop off" and state[1] == turn:
            return next(who for who in FARES if who != turn), 10
        return turn, STEP

    return RewardMachine("commuter", step)
