"""Axiom 5 as a pair of scales. Each pan holds one of its two lotteries, and the better one is the heavier.

For a transition t, lotteries A and B, and a guess g at the discount of t, let w = 1 / (1 + g). The two lotteries are

    left = w (t·A) + (1 − w) B,    right = w (t·B) + (1 − w) A.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from rewardlab.arithmetic import show
from rewardlab.explorer.controls import Choice, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GOLD
from rewardlab.figures.preferences.scales import Load, draw_loads, draw_scales
from rewardlab.figures.shared.words import percent
from rewardlab.preferences.lotteries import Lottery, Transition, spell_history, sure, temporal_lotteries
from rewardlab.preferences.notation import lottery
from rewardlab.preferences.utilities import MarkovUtility, Utility
from rewardlab.worlds.small_taxi import driver


def balance(
    utility: MarkovUtility | None = None, transition: Transition = "wait", a: str = "fare", b: str = "()"
) -> Explorer:
    """Find the discount of a transition by levelling the scales, and see that its reward never tips them.

    The pans hold the two lotteries of Axiom 5, for your guess g at the discount of the transition t::

        u(left) − u(right) = (γ(t) − g) (u(A) − u(B)) / (1 + g)

    Parameters
    ----------
    utility : MarkovUtility, optional
        By default, a taxi driver whose discount for waiting is for you to find.
    transition : hashable, default "wait"
        The transition t.
    a, b : str, optional
        The lotteries A and B, in the text notation.

    Returns
    -------
    Explorer
        Its controls are `guess`, and `reward`, which replaces the reward of t.

    Raises
    ------
    TypeError
        If `utility` is not a `MarkovUtility`. `three_balances` takes any utility.
    ValueError
        If `a` and `b` are equally good, or either has `transition` in it.

    Examples
    --------
    >>> u = MarkovUtility({"win": 3, "rest": 1}, {"win": 1, "rest": "1/2"})
    >>> balance(u, "rest", a="win").frame(guess=0).sentence
    'At g = 0 the left lottery is better by 1.50: your guess is too low. The reward adds 1.00 to both pans.'
    """
    u = utility or MarkovUtility(driver().reward, {**driver().discount, "wait": 0.7})
    if not isinstance(u, MarkovUtility):
        raise TypeError(f"The balance needs a MarkovUtility, not {type(u).__name__}. Use three_balances for any other.")
    first = lottery(a)
    second = lottery(b)
    if u.compare(first.after(transition), second.after(transition)) == 0 and u.compare(first, second) == 0:
        raise ValueError(f"'{a}' and '{b}' are equally good, so every guess would level the scales. Choose others.")
    if any(transition in history for history in [*first, *second]):
        raise ValueError(f"Choose lotteries without {transition!r} in them, so that its reward does not change them.")

    scale = abs(u(first)) + abs(u(second))
    guesses = {Fraction(twentieths, 20) for twentieths in range(21)} | {u.discount[transition]}
    rewards = [u.reward[transition] + tenths * scale / 10 for tenths in range(-4, 7)]

    def draw(guess: Fraction, reward: Fraction) -> tuple[Figure, str]:
        changed = MarkovUtility({**u.reward, transition: reward}, u.discount)
        weighing = find_weighing(changed, transition, first, second, guess)
        return _draw_weighing(weighing, transition, scale), _weighing_sentence(weighing, transition)

    return explore(
        draw,
        guess=Slider(sorted(guesses), value=0.2, label="Your guess g"),
        reward=Slider(rewards, value=u.reward[transition], label=f"Reward for {transition}"),
    )


class Side(NamedTuple):
    """One of Axiom 5's two lotteries, w (t·late) + (1 − w) prompt, and the three terms of its utility.

    Attributes
    ----------
    whole, late, prompt : Lottery
    late_term : Fraction
        w γ(t) u(late).
    prompt_term : Fraction
        (1 − w) u(prompt).
    reward_term : Fraction
        w r(t), which is the same on both sides.
    """

    whole: Lottery
    late: Lottery
    prompt: Lottery
    late_term: Fraction
    prompt_term: Fraction
    reward_term: Fraction

    @property
    def utility(self) -> Fraction:
        """The utility of the whole lottery."""
        return self.late_term + self.prompt_term + self.reward_term


class Weighing(NamedTuple):
    """The two sides of Axiom 5, for one guess.

    Attributes
    ----------
    guess, discount : Fraction
        The guess, and the transition's true discount.
    left, right : Side
    gap : Fraction
        How much better the left side is than the right.
    """

    guess: Fraction
    discount: Fraction
    left: Side
    right: Side
    gap: Fraction


def find_weighing(u: MarkovUtility, transition: Transition, a: Lottery, b: Lottery, guess: Fraction) -> Weighing:
    """Weigh Axiom 5's two lotteries against each other, for a `guess` at the discount of `transition`."""
    w = 1 / (1 + guess)
    discount = u.discount[transition]

    def side(whole: Lottery, late: Lottery, prompt: Lottery) -> Side:
        return Side(
            whole,
            late,
            prompt,
            late_term=w * discount * u(late),
            prompt_term=(1 - w) * u(prompt),
            reward_term=w * u.reward[transition],
        )

    left_lottery, right_lottery = temporal_lotteries(transition, a, b, guess)
    left = side(left_lottery, late=a, prompt=b)
    right = side(right_lottery, late=b, prompt=a)
    return Weighing(guess, discount, left, right, gap=left.utility - right.utility)


def _draw_weighing(weighing: Weighing, transition: Transition, scale: Fraction) -> Figure:
    panel = Panel(x=blank(-1.5, 1.5), y=blank(-0.66, 1.3))
    left_pan, right_pan = draw_scales(panel, weighing.gap, scale)
    for side, pan, caption_x in [(weighing.left, left_pan, -0.9), (weighing.right, right_pan, 0.9)]:
        loads = [
            Load(side.late_term, f"late {side.late}", BLUE),
            Load(side.prompt_term, f"prompt {side.prompt}", BLUE),
            Load(side.reward_term, str(transition), GOLD),
        ]
        draw_loads(panel, pan, loads, scale)
        panel.label((caption_x, -0.3), _one_history_a_line(side.whole), side="below", gap=0)
    return figure(panel, height=300, narrow=[290])


def _one_history_a_line(whole: Lottery) -> str:
    lines = []
    for history, probability in whole.items():
        name = spell_history(history) if history else "nothing"
        lines.append(f"{percent(probability)}  {name}")
    return "\n".join(lines)


def _weighing_sentence(weighing: Weighing, transition: Transition) -> str:
    if weighing.gap == 0:
        each_side = show(weighing.left.utility, 2)
        result = f"the scales are level, with {each_side} on each side: γ({transition}) = {show(weighing.discount)}"
    else:
        better = "left" if weighing.gap > 0 else "right"
        fault = "low" if weighing.guess < weighing.discount else "high"
        result = f"the {better} lottery is better by {show(abs(weighing.gap), 2)}: your guess is too {fault}"
    reward_term = show(weighing.left.reward_term, 2)
    return f"At g = {show(weighing.guess)} {result}. The reward adds {reward_term} to both pans."


def three_balances(
    utilities: Mapping[str, Utility] | None = None,
    transition: Transition = "wait",
    lotteries: Sequence[str] = ("fare", "wait fare", "wait wait fare"),
) -> Explorer:
    """Try one guess at the discount of a transition on several pairs of scales.

    Each pair holds the two lotteries of Axiom 5, with its own A, and with the empty history as B. The axiom holds only
    if one guess levels them all.

    Parameters
    ----------
    utilities : mapping from str to Utility, optional
        The drivers to choose from, by name. By default, one whose discount is 2/3.
    transition : hashable, default "wait"
    lotteries : sequence of str, optional
        The lottery A for each pair of scales, in the text notation. None may be as good as the empty history.

    Returns
    -------
    Explorer
        Its controls are `guess`, and `u` if there are several utilities.

    Examples
    --------
    >>> three_balances(lotteries=["fare", "wait fare"]).frame(guess="2/3").sentence
    'g = 2/3 levels 2 of the 2 scales. It is right for “fare”, right for “wait fare”.'
    """
    named = utilities or {"steady": MarkovUtility({"wait": 0, "fare": 10}, Fraction(2, 3))}

    def draw(guess: Fraction, u: Utility) -> tuple[Figure, str]:
        trials = [find_trial(u, transition, text, guess) for text in lotteries]
        panels = [_draw_trial(trial) for trial in trials]
        return figure(*panels, height=150, narrow=[105] * len(panels)), _trials_sentence(trials, guess)

    return explore(
        draw,
        u=Choice(named, label="Driver"),
        guess=Slider(0, 1, step=Fraction(1, 12), value=0.25, label="Your guess g", text=str),
    )


class Trial(NamedTuple):
    """One guess, tried on Axiom 5's lotteries for some A and the empty history.

    Attributes
    ----------
    a : str
        The lottery A, as it was written.
    left, right : Lottery
        The axiom's two lotteries.
    left_utility, right_utility : Fraction
    gap : Fraction
        How much better the left lottery is than the right. It is 0 if they differ only by rounding.
    stake : Fraction
        How much better A is than the empty history.
    verdict : str
        Whether the guess is "right", "too low" or "too high".
    """

    a: str
    left: Lottery
    right: Lottery
    left_utility: Fraction
    right_utility: Fraction
    gap: Fraction
    stake: Fraction
    verdict: str


def find_trial(u: Utility, transition: Transition, a: str, guess: Fraction) -> Trial:
    """Try a `guess` at the discount of `transition` on the lottery `a`, against the empty history."""
    prize = lottery(a)
    nothing = sure()
    if u.compare(prize, nothing) == 0:
        raise ValueError(f"'{a}' is as good as the empty history, so there is nothing to weigh.")
    stake = u(prize) - u(nothing)

    left, right = temporal_lotteries(transition, prize, nothing, guess)
    left_utility = u(left)
    right_utility = u(right)
    if u.compare(left, right) == 0:
        gap = Fraction(0)
        verdict = "right"
    else:
        gap = left_utility - right_utility
        # Too low a guess makes delay seem to matter more than it does, so the gap then has the sign of the stake.
        verdict = "too low" if gap / stake > 0 else "too high"
    return Trial(a, left, right, left_utility, right_utility, gap, stake, verdict)


def _draw_trial(trial: Trial) -> Panel:
    panel = Panel(f"A = {trial.a}", x=blank(-1.6, 1.6), y=blank(-0.8, 0.85))
    left_pan, right_pan = draw_scales(panel, trial.gap, abs(trial.stake) / 2)
    sides = [(left_pan, trial.left, trial.left_utility), (right_pan, trial.right, trial.right_utility)]
    for pan, whole, utility in sides:
        panel.box((pan.x - 0.36, pan.x + 0.36), (pan.y, pan.y + 0.36), BLUE, 0.4)
        number = show(utility, 2)
        panel.words([pan.x], [pan.y + 0.18], [number], size=12, hover=[f"{whole}: {number}"])
    panel.label((0, -0.62), "level" if trial.gap == 0 else f"g is {trial.verdict}")
    return panel


def _trials_sentence(trials: Sequence[Trial], guess: Fraction) -> str:
    level = sum(trial.gap == 0 for trial in trials)
    verdicts = ", ".join(f"{trial.verdict} for “{trial.a}”" for trial in trials)
    return f"g = {show(guess)} levels {level} of the {len(trials)} scales. It is {verdicts}."
