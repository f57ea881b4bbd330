"""A constant that is added to every learned reward: the answers cannot see it, and the policy depends on it."""

import math
from fractions import Fraction
from itertools import pairwise
from statistics import median_high
from typing import Any, NamedTuple

import numpy as np

from rewardlab.arithmetic import Number, as_float, exact, listed, show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREEN, GREY, INK, ORANGE, PINK, tint
from rewardlab.figures.learning.constant_sweep import LARGEST_DENOMINATOR, Line, ShiftedReward, exact_answers, switches
from rewardlab.figures.shared.axes import ends
from rewardlab.figures.shared.words import shortened
from rewardlab.progress import shows_progress
from rewardlab.rewards.consequences import Consequence
from rewardlab.rewards.features import RewardForm
from rewardlab.rewards.raters import MODELS
from rewardlab.rewards.segments import require_a_task
from rewardlab.tasks.policies import Choices
from rewardlab.tasks.task import Task
from rewardlab.worlds.rated import last_fare

STOPS = 15
"""The slider has this many equal steps on each side of 0."""

BOOK_REACH = 1.5
"""How far the slider goes for the book's task. That shows both raters' thresholds."""

LONGEST_NAME = 40
"""A longer name of an action is cut short in the key."""

FEW_ROWS = 3
"""With at most this many transitions, the sentence gives each learned reward."""


@shows_progress("Learning and planning")
def hidden_constant(
    task: Task | None = None, answers: Any = None, reward: RewardForm = "action", reach: Number | None = None
) -> Explorer:
    """Add a constant c to every learned reward, and show the likelihood of the answers and the policy's true regret.

    If two segments have the same length and the same discounts, c adds the same to both partial returns, so no answer
    can reveal it. But it adds c Σ Γₖ to a policy's value, which is more for a policy that lasts longer.

    Where the answers hide the constant, c is the learned reward of the truly best action at the start. Otherwise c = 0
    is the fit, and the likelihood has a peak.

    Parameters
    ----------
    task : Task, optional
        By default `rl.worlds.last_fare()`.
    answers : list of (segment, segment, answer), or anything that `rl.fit` takes, optional
        They are fitted with a penalty of 1. By default, simulated raters compare single steps, and the fit is to their
        exact shares of answers, with no penalty.
    reward : str, mapping or function, default "action"
        The form of the reward, as for `rl.learn_reward`.
    reach : number, optional
        The slider goes from −reach to reach. By default it goes beyond the largest learned reward.

    Returns
    -------
    Explorer
        With the control `c`, and `rater` if the answers are simulated.

    Raises
    ------
    ValueError
        If `reach` is not above 0, or if the answers are not about the task.

    Examples
    --------
    >>> print(hidden_constant().frame(c=0).sentence)  # doctest: +NORMALIZE_WHITESPACE
    At c = 0, the learned rewards are 1.00 for “end the shift” and 0.00 for “take a fare”.
    The answers are as likely as at any other c. The planner chooses “end the shift”, which truly earns 2.00 of a
    possible 10.00: a regret of 8.00.
    """
    if task is None:
        task = last_fare()
        reach = BOOK_REACH if reach is None and answers is None else reach
    require_a_task(task)
    if reach is not None and not 0 < as_float(reach, "The reach") < math.inf:
        raise ValueError(f"The reach is {reach}, and must be a finite number above 0.")
    if answers is None:
        raters = {model: ShiftedReward(task, exact_answers(task, model), reward, None) for model in MODELS}
    else:
        raters = {"your answers": ShiftedReward(task, answers, reward, 1)}

    step = _round_step(list(raters.values())) if reach is None else exact(reach) / STOPS
    even_stops = [float(step * count) for count in range(-STOPS, STOPS + 1)]
    ties = [c for shifted in raters.values() for c in switches(shifted, even_stops)]
    by_text = {_shift_text(c): float(exact(c)) for c in [*ties, *even_stops]}  # as the slider will read them
    stops = sorted(by_text.values())
    sweeps = {name: find_sweep(shifted, stops) for name, shifted in raters.items()}
    first = next(iter(raters.values()))
    least = min(_badness(first.consequence(c)) for c in stops)
    opening = median_high(c for c in stops if _badness(first.consequence(c)) == least)
    values = ends([0, *(value for sweep in sweeps.values() for value in sweep.best_values)], 0.15)

    def draw(rater: str, c: float) -> tuple[Figure, str]:
        return _draw(sweeps[rater], c, values), _describe(sweeps[rater], c)

    label = "Constant c, added to every learned reward"
    return explore(
        draw,
        rater=Choice(list(raters), label="The simulated rater judges by"),
        c=Slider(stops, value=opening, label=label, text=_shift_text, at=lambda c: (c, None), panel=[0, 1, 2]),
    )


class Sweep(NamedTuple):
    """At each of the `stops` of c: the `log_likelihoods`, and the `lines` of the policies that are optimal there."""

    shifted: ShiftedReward
    stops: list[float]
    log_likelihoods: list[float]
    lines: list[Line | None]

    @property
    def consequences(self) -> list[Consequence]:
        """What planning achieves at each stop."""
        return [self.shifted.consequence(c) for c in self.stops]

    @property
    def best_values(self) -> list[float]:
        """The optimal value under the shifted reward, at each stop that has one."""
        return [line.level + line.slope * c for line, c in zip(self.lines, self.stops, strict=True) if line]


def find_sweep(shifted: ShiftedReward, stops: list[float]) -> Sweep:
    """The likelihood and the optimal policy at each value of c."""
    lines: list[Line | None] = []
    for c in stops:
        previous = lines[-1] if lines else None
        is_the_same = previous is not None and previous.policy == shifted.consequence(c).policy
        lines.append(previous if is_the_same else shifted.line(c))
    return Sweep(shifted, stops, [shifted.log_likelihood(c) for c in stops], lines)


def _round_step(raters: list[ShiftedReward]) -> Fraction:
    """A step of 1, 2 or 5 times a power of ten, with which the slider passes the largest learned reward."""
    largest = max(max(abs(shifted.reward).max(), abs(shifted.fitted_shift)) for shifted in raters) or 1
    power = Fraction(10) ** math.floor(math.log10(largest / STOPS))
    return next(digit * power for digit in (1, 2, 5, 10, 20) if digit * power * STOPS > largest)


def _badness(found: Consequence) -> float:
    return math.inf if found.policy is None else float(f"{found.regret_range[1]:.6g}")


def _shift_text(c: float) -> str:
    value = exact(c)
    is_simple = value.denominator <= LARGEST_DENOMINATOR
    return show(value) if is_simple else show(float(f"{c:.7g}"))


def _draw(sweep: Sweep, c: float, values: tuple[float, float]) -> Figure:
    panels = [_likelihood_panel(sweep, c), _value_panel(sweep, c, values), _regret_panel(sweep, c)]
    return figure(*panels, height=220, narrow=(80, 140, 110))


def _panel(title: str, quantity: str, heights: tuple[float, float], sweep: Sweep, c: float) -> Panel:
    """A panel over c, with an upright line at the present value."""
    across = axis("constant c", *ends(sweep.stops, 0.03), nticks=5)
    panel = Panel(title, x=across, y=axis(quantity, *heights, nticks=4))
    panel.line([c, c], heights, GREY, 1, "dot")
    panel.key("the slider's c", "dot", GREY)
    return panel


def _likelihood_panel(sweep: Sweep, c: float) -> Panel:
    heights = ends([*sweep.log_likelihoods, 0, -math.log(2)])
    panel = _panel("Fit to the answers", "log-likelihood", heights, sweep, c)
    panel.line(sweep.stops, sweep.log_likelihoods, GREEN, name="mean log-likelihood of an answer", legend=True)
    fitted = sweep.shifted.fitted_shift
    if sweep.stops[0] <= fitted <= sweep.stops[-1]:
        name = "the fit's own c, which makes the rewards smallest" if sweep.shifted.is_hidden else "the fit's own c"
        panel.dots([fitted], [sweep.shifted.log_likelihood(fitted)], GREEN, 16, "diamond", name=name, legend=True)
    here = sweep.log_likelihoods[sweep.stops.index(c)]
    panel.dots([c], [here], INK, name="at this c", legend=True)
    return panel


def _value_panel(sweep: Sweep, c: float, heights: tuple[float, float]) -> Panel:
    panel = _panel("The planner's view", "learned value", heights, sweep, c)
    different = {(f"{line.level:.9g}", f"{line.slope:.9g}", line.regret == 0): line for line in sweep.lines if line}
    for line in different.values():
        colour = BLUE if line.regret == 0 else ORANGE
        name = _line_name(line)
        values = [line.level + line.slope * stop for stop in sweep.stops]
        panel.line(sweep.stops, values, colour, 2.5 if len(different) <= 4 else 1.2, name=name)
        panel.key(name, "line", colour)
    present = sweep.lines[sweep.stops.index(c)]
    if present:
        panel.dots(
            [c],
            [present.level + present.slope * c],
            INK,
            name="at this c, the highest value, which the planner takes",
            legend=True,
        )
    _shade_where_unplanned(panel, sweep, heights)
    return panel


def _line_name(line: Line) -> str:
    action = _only_decision(line.policy)
    if action is None:
        return "a truly optimal policy" if line.regret == 0 else "a policy with regret"
    return f"“{shortened(action, LONGEST_NAME)}”, which is truly {'best' if line.regret == 0 else 'worse'}"


def _only_decision(policy: Choices) -> str | None:
    """The policy's action, if only one state has a choice to make."""
    world = policy.world
    deciding = np.flatnonzero(np.bincount(world.choice_state) > 1)
    return str(policy[world.states[deciding[0]]]) if len(deciding) == 1 else None


def _regret_panel(sweep: Sweep, c: float) -> Panel:
    regrets = [regret for found in sweep.consequences for regret in found.regret_range]
    largest = max([regret for regret in regrets if math.isfinite(regret)], default=0) or 1
    ceiling = 1.25 * largest  # where an infinite regret is drawn
    heights = ends([0, ceiling if math.inf in regrets else largest])
    panel = _panel("True regret", "regret", heights, sweep, c)

    points: list[tuple[float | None, float | None]] = []
    for stop, found in zip(sweep.stops, sweep.consequences, strict=True):
        previous = (points[-1][1] if points else 0) or 0
        extremes = sorted(set(found.regret_range), key=lambda regret: abs(regret - previous))
        points += [(stop, regret) for regret in extremes if math.isfinite(regret)] or [(None, None)]
    panel.path(points, PINK, name="the best true value, minus that of the planner's policy", legend=True)
    endless = [
        stop for stop, found in zip(sweep.stops, sweep.consequences, strict=True) if math.inf in found.regret_range
    ]
    if endless:
        hover = [f"at c = {_shift_text(stop)} the regret can be infinite" for stop in endless]
        panel.dots(endless, [ceiling] * len(endless), PINK, 12, "triangle-up", name="infinite", hover=hover)
        panel.key("infinite: the policy never ends", "triangle-up", PINK)

    found = sweep.shifted.consequence(c)
    if found.policy is not None:
        here = sorted({min(regret, ceiling) for regret in found.regret_range})
        hover = [f"regret at this c: {_amount(regret)}" for regret in sorted(set(found.regret_range))]
        name = "at this c" if len(here) == 1 else "at this c, for the best and worst ways to break the tie"
        panel.dots([c] * len(here), here, INK, name=name, hover=hover, legend=True)
    _shade_where_unplanned(panel, sweep, heights)
    return panel


def _shade_where_unplanned(panel: Panel, sweep: Sweep, heights: tuple[float, float]) -> None:
    """Shade around each stop at which the shifted reward has no optimal policy."""
    edges = [sweep.stops[0], *((a + b) / 2 for a, b in pairwise(sweep.stops)), sweep.stops[-1]]
    corners: list[tuple[float | None, float | None]] = []
    low, high = heights
    for left, right, found in zip(edges, edges[1:], sweep.consequences, strict=False):
        if found.policy is None:
            corners += [(left, low), (right, low), (right, high), (left, high), (None, None)]
    if corners:
        panel.area(corners, GREY, 0.2)
        panel.key("no optimal policy: a loop pays for ever", "area", tint(GREY, 0.3))


def _amount(number: float) -> str:
    """Two decimals, or two significant digits of a smaller number."""
    if number == math.inf:
        return "∞"
    return show(float(f"{number:.2g}")) if 0 < abs(number) < 0.1 else show(number, 2)


def _describe(sweep: Sweep, c: float) -> str:
    shifted = sweep.shifted
    world = shifted.task.world
    opening = f"At c = {_shift_text(c)},"
    if shifted.is_hidden:
        fit = "answers are as likely as at any other c"
    else:
        here = show(shifted.log_likelihood(c), 3)
        fit = f"mean log-likelihood is {here}"
        fit += ", and the answers do reveal c" if c == 0 else f", against {show(shifted.log_likelihood(0), 3)} at c = 0"
    if len(world.states) == 1 and len(world) == len(world.actions) <= FEW_ROWS:
        rewards = zip(shifted.reward + c, world.transitions(), strict=True)
        amounts = listed(f"{show(round(amount, 6), 2)} for “{action}”" for amount, (_, action, _) in rewards)
        opening += f" the learned rewards are {amounts}. The"
    else:
        opening += " the"
    return f"{opening} {fit}. {_describe_policy(shifted.consequence(c), shifted.optimal.start_value)}"


def _describe_policy(found: Consequence, best: float) -> str:
    if found.policy is None:
        return "The planner finds no optimal policy, because a loop with no discount pays for ever."
    low, high = found.regret_range
    if low < high:
        return (
            f"The planner faces a tie, and the regret is from {_amount(low)} to {_amount(high)}, by how it breaks it."
        )
    action = _only_decision(found.policy)
    subject = "The planner's policy" if action is None else f"The planner chooses “{action}”, which"
    if found.regret == 0:
        return f"{subject} truly earns the best possible, {_amount(best)}: no regret."
    if found.regret == math.inf:
        return f"{subject} may never end, and keeps paying, so the regret is infinite."
    return f"{subject} truly earns {_amount(found.value)} of a possible {_amount(best)}: a regret of {_amount(high)}."
