"""A penalty on the variance of the return, under which a policy with memory can beat every stationary policy."""

from collections.abc import Mapping
from fractions import Fraction
from itertools import cycle
from typing import NamedTuple

from rewardlab.arithmetic import Number, exact, listed, show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import GREY, HUES, INK
from rewardlab.figures.shared.axes import apart, ends
from rewardlab.figures.shared.words import chance_in_words, short, shortened
from rewardlab.progress import counting, shows_progress
from rewardlab.tasks.analysis.returns import return_distribution
from rewardlab.tasks.policies import AnyPolicy
from rewardlab.tasks.task import Task
from rewardlab.worlds.counterexamples import coin_then_choice, opposite_of_the_coin

NOTCHES = 40
"""The slider for κ takes this many steps."""

ROW_PIXELS = 100
"""The height of one policy's distribution."""

TALLEST_BAR = 0.35
"""The height of a bar for probability 1, as a share of its row. The rest holds the texts."""

ROOM_FOR_PERCENT = 0.16
"""The share of the axis of returns that a printed probability needs."""


class Returns(NamedTuple):
    """The `distribution` of a policy's return, from each return to its probability, with its `mean` and `variance`."""

    distribution: Mapping[Fraction, Fraction]
    mean: Fraction
    variance: Fraction

    def score(self, kappa: Number) -> Fraction:
        """The mean, less κ times the variance."""
        return self.mean - exact(kappa) * self.variance


class PenalisedScores(NamedTuple):
    """Each policy's score at the penalty `kappa`, and the names of the `best`. There are several if they tie."""

    kappa: Number
    scores: dict[str, Fraction]
    best: list[str]


def returns_of(task: Task, policy: AnyPolicy, steps: int) -> Returns:
    """A policy's return over `steps` steps, exactly."""
    single_reward = task.replace(reward=task.reward)  # this refuses a multi-objective task
    distribution = return_distribution(single_reward, policy, steps)
    mean = sum((probability * value for value, probability in distribution.items()), Fraction(0))
    variance = sum((probability * (value - mean) ** 2 for value, probability in distribution.items()), Fraction(0))
    return Returns(distribution, mean, variance)


def penalised_scores(returns: Mapping[str, Returns], kappa: Number) -> PenalisedScores:
    """Score the named policies by their mean, less κ times their variance."""
    scores = {name: found.score(kappa) for name, found in returns.items()}
    highest = max(scores.values())
    return PenalisedScores(kappa, scores, [name for name, score in scores.items() if score == highest])


def _returns_panel(returns: Mapping[str, Returns]) -> Panel:
    """A row for each policy, with a bar at each of its returns."""
    low, high = ends((value for found in returns.values() for value in found.distribution), 0.2)
    panel = Panel("Distribution of the return", x=axis("return", low, high, showgrid=False), y=blank(-len(returns), 0))
    for row, (name, colour) in enumerate(zip(returns, cycle(HUES))):
        found = returns[name]
        base = -row - 0.86
        moments = f"mean {short(float(found.mean), 2)}, variance {short(float(found.variance), 2)}"
        panel.label((low, -row), f"{shortened(name, 38)}\n{moments}", colour, "below right", 12, gap=1)
        panel.line([low, high], [base, base], GREY, 1)
        _draw_distribution(panel, name, found, colour, base, ROOM_FOR_PERCENT * (high - low))
        panel.dots([found.mean], [base - 0.085], colour, 11, "triangle-up")
    panel.key("probability of that return", text_sample="%")
    panel.key("mean", "triangle-up", GREY)
    return panel


def _draw_distribution(panel: Panel, name: str, found: Returns, colour: str, base: float, room: float) -> None:
    """Bars that stand on `base`. If two are less than `room` apart, only the tallest has its number."""
    chances = {float(value): float(chance) for value, chance in found.distribution.items()}
    printed: list[float] = []
    for value in sorted(chances, key=lambda value: -chances[value]):
        if all(abs(value - other) > room for other in printed):
            printed.append(value)

    is_crowded = len(printed) < len(chances)
    if is_crowded:  # many small probabilities would all look like 0
        panel.key("thin bars are stretched to fill their row", "line", GREY)
        printed = printed[:1]
    full_height = max(chances.values()) if is_crowded else 1
    tops = {value: base + TALLEST_BAR * chance / full_height for value, chance in chances.items()}
    strokes = [point for value, top in tops.items() for point in [(value, base), (value, top), (None, None)]]
    panel.path(strokes, colour, 2 if is_crowded else 16)
    words = [chance_in_words(chance) if value in printed else "" for value, chance in chances.items()]
    hover = [f"return {show(value)}: probability {show(chance)}" for value, chance in chances.items()]
    panel.words(tops, [top + 0.08 for top in tops.values()], words, INK, 12, name=f"returns of {name}", hover=hover)


def _scores_panel(returns: Mapping[str, Returns], found: PenalisedScores, largest: float, height: int) -> Panel:
    """Each score as a line that is drawn as far as the present κ, so that the reader finds where the lines cross."""
    low, high = ends((each.score(kappa) for each in returns.values() for kappa in (0, largest)), 0.15)
    ticks = [largest * quarter / 4 for quarter in range(5)]
    x = axis("penalty κ", -0.06 * largest, 1.35 * largest, tickvals=ticks)
    panel = Panel("Score: mean − κ × variance", x=x, y=axis("score", low, high, narrow={"title": {"text": ""}}))

    heights = apart(list(found.scores.values()), gap=15 * (high - low) / height)
    for name, colour, label_height in zip(returns, cycle(HUES), heights):
        score = found.scores[name]
        hover = [f"{name}\nscore {show(returns[name].score(k), 2)} at κ = {show(k)}" for k in (0, found.kappa)]
        panel.line([0, found.kappa], [returns[name].mean, score], colour, name=name, hover=hover, legend=True)
        panel.dots([found.kappa], [score], colour, 12)
        panel.label((found.kappa, min(max(label_height, low), high)), show(score, 2), colour, "right", 12, gap=13)
    panel.dots([found.kappa], [found.scores[found.best[0]]], INK, 20, "circle-open")
    panel.key("best score at this κ", "circle-open", INK)
    return panel


def _penalty_picture(returns: Mapping[str, Returns], rows: Panel, found: PenalisedScores, largest: float) -> Figure:
    height = ROW_PIXELS * max(len(returns), 2)
    scores_height = 130 + 20 * len(returns)
    scores = _scores_panel(returns, found, largest, scores_height)
    return figure(rows, scores, height=height, narrow=(ROW_PIXELS * len(returns), scores_height))


def _penalty_sentence(found: PenalisedScores) -> str:
    scores = listed(f"“{name}” scores {show(score, 2)}" for name, score in found.scores.items())
    best = listed(f"“{name}”" for name in found.best)
    verdict = f"{best} is best" if len(found.best) == 1 else f"{best} tie for best"
    return f"At κ = {show(found.kappa)}, {scores}. So {verdict}."


@shows_progress("Finding the returns")
def variance_penalty(
    task: Task | None = None,
    policies: Mapping[str, AnyPolicy] | None = None,
    steps: int = 3,
    largest_penalty: Number = 4,
) -> Explorer:
    """The distributions of some policies' returns G, and their scores E[G] − κ Var[G] over the penalty κ.

    Parameters
    ----------
    task : Task, optional
        By default, `rl.worlds.coin_then_choice()`.
    policies : mapping from str to policy, optional
        Each is anything that `rl.return_distribution` takes, so it may have memory. They are needed with your own task.
    steps : int
        How many steps the return adds up.
    largest_penalty : number, default 4
        Where the slider for κ ends.

    Returns
    -------
    Explorer

    Raises
    ------
    ValueError
        If a task comes without policies, or `largest_penalty` is not positive.

    Examples
    --------
    >>> variance_penalty().frame(kappa=3).sentence
    'At κ = 3, “always take 1” scores 0.75 and “take the opposite” scores 1.00. So “take the opposite” is best.'
    """
    if task is None:
        task = coin_then_choice()
        policies = {"always take 1": {"choice": "take 1"}, "take the opposite": opposite_of_the_coin}
    if not policies:
        raise ValueError("With your own task, also give the policies to compare, by name.")
    largest = exact(largest_penalty, "The largest penalty")
    if largest <= 0:
        raise ValueError(f"largest_penalty is {largest_penalty}, and must be positive.")
    penalties = [float(largest * notch / NOTCHES) for notch in range(NOTCHES + 1)]
    returns = {name: returns_of(task, policy, steps) for name, policy in counting(policies.items(), "policies")}
    rows = _returns_panel(returns)

    def draw(kappa: float) -> tuple[Figure, str]:
        found = penalised_scores(returns, kappa)
        return _penalty_picture(returns, rows, found, float(largest)), _penalty_sentence(found)

    slider = Slider(penalties, value=penalties[NOTCHES // 8], label="Penalty κ", at=lambda k: (k, None), panel=1)
    return explore(draw, kappa=slider)
