"""The small taxi's streets, for figures to draw on."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from rewardlab.explorer.drawing import Panel, blank
from rewardlab.explorer.theme import BLUE, FAINT, GREY, INK, ORANGE, tint
from rewardlab.tasks.dynamics import Dynamics, State
from rewardlab.worlds.small_taxi import START, taxi

SPOTS = {
    "empty": (0, 1),
    "rank": (1, 1),
    "bridge": (2.5, 1),
    "garage": (3.3, 1.8),
    "park": (1.7, 0),
    "school": (2.6, 0),
    "market": (3.5, 0),
    "airport": (4.2, 1),
}
ROUTES = {"shortcut": ["rank", "bridge", "airport"], "slow road": ["rank", "park", "school", "market", "airport"]}
DETOUR = ["bridge", "garage", "airport"]
_SIDES = {"rank": "above", "bridge": "above left", "garage": "left", "airport": "below right"}


def is_taxi(world: Dynamics) -> bool:
    return set(world.states) == set(taxi().states)


def spot(state: State) -> str:
    """Where a state is drawn. The empty taxi has a spot of its own, beside the rank."""
    return "empty" if state == START else state[0]  # type: ignore[index]


def streets(title: str = "", *, loop: bool = True) -> Panel:
    """The bare map. With `loop`, also the empty taxi, and the drop-off that leads back to it."""
    panel = Panel(title, x=blank(-0.5 if loop else 0.55, 5.05), y=blank(-0.55, 2.75 if loop else 2.2), square=True)
    for road in [*ROUTES.values(), DETOUR] + [["empty", "rank"]] * loop:
        drive(panel, road, FAINT, 7)
    if loop:
        turn = np.linspace(0, np.pi, 30)
        x, y = 2.1 + 2.1 * np.sign(np.cos(turn)) * abs(np.cos(turn)) ** 0.4, 1 + 1.35 * abs(np.sin(turn)) ** 0.4
        panel.line(x, y, GREY, 1.5, "dot")
        panel.label((2.1, 2.35), "drop off", GREY, "above", 12, gap=1)
    return panel


def drive(panel: Panel, names: Iterable[str], colour: str, width: float = 7, dash: str = "solid") -> None:
    """Paint the road through the named spots."""
    panel.path([SPOTS[name] for name in names], colour, width, dash)


def places(panel: Panel, *, loop: bool = True, gap: float = 8) -> None:
    """The spots and their names. Call it after painting the roads."""
    names = [name for name in SPOTS if loop or name != "empty"]
    panel.dots([SPOTS[name][0] for name in names], [SPOTS[name][1] for name in names], INK, 9)
    for name in names:
        side = _SIDES.get(name, "below")
        panel.label(SPOTS[name], name, GREY, side, 12, gap=gap / 2 if " " in side else gap)


def discs(panel: Panel, amounts: Mapping[str, float], describe: Any, colour: str = BLUE) -> None:
    """A disc on each spot, with an area in proportion to its amount; 1 is 64 pixels across."""
    x, y = zip(*(SPOTS[name] for name in amounts), strict=True)
    sizes = [round(64 * max(amount, 0) ** 0.5, 1) for amount in amounts.values()]
    panel.dots(x, y, tint(colour, 0.55), sizes, hover=[describe(name, amount) for name, amount in amounts.items()])


def require_taxi(world: Dynamics) -> None:
    if not is_taxi(world):
        raise ValueError("This figure draws the small taxi's streets. Give it a task made by rl.worlds.taxi(...).")


def follow(panel: Panel, policy: Mapping[Any, Any]) -> str:
    """Paint what a deterministic policy does from the start, and return it in words."""
    if policy[START] == "wait":
        panel.points([SPOTS["empty"]], tint(ORANGE, 0.6), 34)
        return "waits at the rank for ever"
    who = policy[START].removeprefix("pick up ")
    route = policy["rank", who]
    if route == "set down":
        panel.arrow((0, 1.12), (1, 1.12), ORANGE, 2.5, 7)
        panel.arrow((1, 0.88), (0, 0.88), ORANGE, 2.5, 7)
        return f"picks the {who} up and sets them down, for ever, and delivers nobody"
    drive(panel, ["empty", *ROUTES[route]], BLUE)
    if route == "shortcut":
        drive(panel, DETOUR, BLUE, 2, "dot")
    return f"takes the {who} to the airport by the {route}"
