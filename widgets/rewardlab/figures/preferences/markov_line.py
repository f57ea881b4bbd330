"""u(t·h) against u(h), one dot a history. A utility is Markov when, for each t, the dots lie on a line."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import product

from rewardlab.arithmetic import exact, show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREEN, INK, ORANGE, tint
from rewardlab.figures.shared.layout import ends
from rewardlab.preferences.lotteries import Transition, spell_history, sure
from rewardlab.preferences.utilities import Utility
from rewardlab.rounding import Measured
from rewardlab.worlds.small_taxi import driver, twice_shy

MAX_DOTS = 400


def markov_line(
    utilities: Mapping[str, Utility] | Utility | None = None,
    transition: Transition = "dent",
    transitions: Sequence[Transition] = ("drive", "dent", "fare"),
) -> Explorer:
    """Fit a reward and a discount for `transition`, over the short histories made of `transitions`."""
    utilities = utilities or {"the usual driver": driver(), "a twice-shy driver": twice_shy()}
    named = utilities if isinstance(utilities, Mapping) else {"": utilities}
    longest = max(n for n in (0, 1, 2, 3) if len(transitions) ** n <= MAX_DOTS)
    histories = [h for n in range(longest + 1) for h in product(transitions, repeat=n)]
    gaps = {
        name: [(u.gap(sure(*h), sure()), u.gap(sure(transition, *h), sure())) for h in histories]
        for name, u in named.items()
    }
    dots = {name: [(x.value, y.value) for x, y in cloud] for name, cloud in gaps.items()}
    across, up = (ends(dot[i] for cloud in dots.values() for dot in cloud) for i in (0, 1))
    true_rewards = {cloud[0][1] for cloud in dots.values()}
    unit = max(map(abs, true_rewards)) / 6 or Fraction(1)
    slopes = set()
    for cloud in gaps.values():
        before, after = max(cloud, key=lambda dot: abs(dot[0].value))
        if before.sign:
            slope = (after.value - cloud[0][1].value) / before.value
            slopes.add(exact(float(slope)) if after.error else slope)

    def draw(name: str, reward: Fraction, gamma: Fraction) -> tuple[Figure, str]:
        misses = []
        for before, after in gaps[name]:
            miss = after.minus(Measured(reward + gamma * before.value, before.error))
            misses.append(miss.value if miss.sign else Fraction(0))
        xs, ys = zip(*dots[name], strict=True)
        panel = Panel(x=axis("u(h)", *across, zeroline=True), y=axis(f"u({transition} · h)", *up, zeroline=True))
        stems = [(a, end) for a, b, miss in zip(xs, ys, misses, strict=True) for end in (b, b - miss, None) if miss]
        panel.line([a for a, _ in stems], [b for _, b in stems], tint(ORANGE, 0.5), 1)
        panel.line(across, [reward + gamma * exact(end) for end in across], INK, 2)
        names = [
            f"h = {spell_history(h)}: {show(a, 2)} becomes {show(b, 2)}"
            for h, a, b in zip(histories, xs, ys, strict=True)
        ]
        panel.dots(
            xs,
            ys,
            [BLUE if miss else GREEN for miss in misses],
            11,
            ["circle" if m else "diamond" for m in misses],
            hover=names,
        )
        panel.label((across[0], up[1]), f"the line: {show(reward)} + {show(gamma)} u(h)", side="below right")

        hits = misses.count(Fraction(0))
        finding = (
            f"misses by as much as {show(max(map(abs, misses)), 2)}"
            if any(misses)
            else f"so these are the reward and discount of {transition}"
        )
        sentence = (
            f"The line with r = {show(reward)} and γ = {show(gamma)} passes through {hits} of the {len(misses)} "
            f"histories, and {finding}."
        )
        return figure(panel, height=260), sentence

    return explore(
        draw,
        reward=Slider(sorted({k * unit for k in range(-10, 7)} | true_rewards), value=0, label="Intercept r"),
        gamma=Slider(
            sorted({Fraction(k, 10) for k in range(11)} | {s for s in slopes if 0 <= s <= 1}),
            value=0.5,
            label="Slope γ",
        ),
        name=Choice(list(named), label="Driver"),
    )
