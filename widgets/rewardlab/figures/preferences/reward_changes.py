"""Scaling, shifting and shaping a reward, and what each does to the ranking of policies."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import HUES, INK
from rewardlab.figures.shared.layout import apart, ends, tied
from rewardlab.tasks.planning.evaluation import evaluate
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import PerState, Task, per_state
from rewardlab.worlds.small_taxi import START, taxi, taxi_policy

AMOUNTS = Slider(-3, 3, step=0.25, value=0, label="Amount c")


def reward_changes(
    task: Task | None = None, policies: Mapping[str, Policy] | None = None, potential: PerState | None = None
) -> Explorer:
    """The start values of named `policies`, as the reward is scaled by 1 + c/4, shifted by c, or shaped by
    c·`potential`.
    """
    if task is not None and policies is None:
        raise ValueError("With your own task, also give the policies to rank, by name.")
    task = task or taxi()
    policies = policies or {
        "shortcut": taxi_policy("shortcut"),
        "slow road": taxi_policy("slow road"),
        "just wait": taxi_policy() | {START: "wait"},
    }
    world = task.world
    phi = per_state(world, 1 + np.arange(len(world.states)) % 3 if potential is None else potential, "potential")
    additions = {
        "scale by 1 + c/4": task.reward / 4,
        "add c to every reward": np.ones(len(world)),
        "shape by c times a potential": task.discount * phi[world.next_state] - phi[world.state],
    }

    @cache
    def values(change: str, c: float) -> list[float]:
        changed = task.replace(reward=task.reward + c * additions[change])
        found = [evaluate(changed, policy) for policy in policies.values()]
        sizes = [
            evaluate(changed.replace(reward=abs(changed.reward)), policy).start_value for policy in policies.values()
        ]
        return list(tied([each.start_value for each in found], sizes).tolist())

    def ranking(worth: list[float]) -> str:
        ranked = sorted(zip(worth, policies, strict=True), reverse=True)
        return " ".join(
            f"{'∼' if v == above else '≻'} {name}"
            for (v, name), (above, _) in zip(ranked, [ranked[0], *ranked], strict=False)
        )[2:]

    def draw(change: str, c: float) -> tuple[Figure, str]:
        first, last = values(change, -3), values(change, 3)
        low, high = ends(first + last)
        panel = Panel(x=axis("c", -3.1, 4.6, tickvals=list(range(-3, 4))), y=axis("value at the start", low, high))
        panel.line([c, c], [low, high], INK, 1, "dot")
        for i, (name, height) in enumerate(zip(policies, apart(last, (high - low) / 14), strict=True)):
            colour = HUES[i % len(HUES)]
            panel.line([-3, 3], [first[i], last[i]], colour, name=name)
            panel.dots([c], [values(change, c)[i]], colour, 13)
            panel.label((3, height), name, colour, "right")
        before, after = ranking(values(change, 0)), ranking(values(change, c))
        verdict = "as it was" if before == after else f"where it was {before}"
        return figure(panel, height=240), f"At c = {show(c)} the ranking is {after}, {verdict}."

    return explore(draw, change=Choice(list(additions), label="Change"), c=AMOUNTS)
