"""The lottery that a policy makes, step by step: each row splits the row above by what happens next."""

from collections import Counter
from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from typing import Any

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Mixture, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREY, ORANGE, PAPER
from rewardlab.figures.shared import taxi_map
from rewardlab.figures.shared.strips import percent
from rewardlab.preferences.lotteries import History, Lottery
from rewardlab.tasks.analysis.lotteries import histories, utility_of
from rewardlab.tasks.policies import Policy
from rewardlab.tasks.task import Task
from rewardlab.worlds.small_taxi import taxi, taxi_policy

MAX_HISTORIES = 200


def history_tree(task: Task | None = None, policies: Mapping[str, Policy] | None = None, longest: int = 6) -> Explorer:
    """The histories of up to `longest` steps, when one coin at the start picks among two or three named `policies`."""
    if task is not None and policies is None:
        raise ValueError("With your own task, also give two or three policies, by name.")
    task = task or taxi()
    policies = policies or {route: taxi_policy(route) for route in ("shortcut", "slow road")}
    if longest < 1:
        raise ValueError(f"longest is {longest}, and must be at least 1.")
    is_taxi = taxi_map.is_taxi(task.world)
    name = taxi_map.spot if is_taxi else str
    rewards: dict[Any, float] = {t: float(r) for t, r in utility_of(task).reward.items()}
    usual = Counter(rewards.values()).most_common(1)[0][0]

    @cache
    def lotteries(steps: int) -> list[Lottery]:
        return [histories(task, policy, steps) for policy in policies.values()]

    if (count := sum(map(len, lotteries(longest)))) > MAX_HISTORIES:
        raise ValueError(f"There are {count:,} histories, and a picture holds {MAX_HISTORIES}. Lower `longest`.")

    def draw(steps: int, weights: tuple[Fraction, ...]) -> tuple[Figure, str]:
        whole = Lottery((h, w * p) for w, part in zip(weights, lotteries(steps), strict=True) for h, p in part.items())
        x = axis("probability", 0, 1, showgrid=False)
        panel = Panel(x=x, y=axis("step", longest + 0.5, 0.5, showgrid=False, dtick=1))
        for n in range(1, steps + 1):
            prefixes: dict[History, Fraction] = {}
            for history in sorted(whole, key=lambda h: [str(t) for t in h]):
                prefixes[history[:n]] = prefixes.get(history[:n], 0) + whole[history]
            left = Fraction(0)
            for prefix, p in prefixes.items():
                last: Any = prefix[-1]
                colour = GREY if rewards[last] == usual else BLUE if rewards[last] > usual else ORANGE
                words = "fare" if is_taxi and last[1] == "drop off" else name(last[2])
                panel.box((left, left + p), (n - 0.45, n + 0.45), colour, 0.2 if colour == GREY else 0.4)
                panel.line([left, left], [n - 0.5, n + 0.5], PAPER, 2)
                hover = f"step {n}: {last[1]}, to {name(last[2])}, {percent(p)}"
                panel.words([left + p / 2], [n], [words if len(words) <= 48 * p else ""], size=12, hover=[hover])
                left += p
        chances = ", ".join(show(p) for p in sorted(whole.values(), reverse=True)[:6]) + (
            ", …" if len(whole) > 6 else ""
        )
        found = (
            f"{len(whole)} histories, with probabilities {chances}"
            if len(whole) > 1
            else "one history, which is certain"
        )
        return figure(panel, height=36 * longest), f"By step {steps} the lottery has {found}."

    return explore(
        draw,
        steps=Slider(range(1, longest + 1), value=min(3, longest), label="Steps"),
        weights=Mixture(list(policies), value=[1] + [0] * (len(policies) - 1), label="Chance of following each policy"),
    )
