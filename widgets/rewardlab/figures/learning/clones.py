"""Add slightly worse copies of one option, and watch the pooled rewards change while the maximal lottery does not."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from rewardlab.arithmetic import counted, exact, listed, show
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, FAINT, GOLD, GREY, INK, ORANGE
from rewardlab.figures.shared.axes import ends
from rewardlab.figures.shared.words import percent, places_apart, shortened
from rewardlab.objectives.voting import Rankings, Votes, ranking_rows, vote
from rewardlab.preferences.fitting.estimation import fit
from rewardlab.preferences.lotteries import Lottery
from rewardlab.progress import counting, shows_progress

MOST_CLONES = 5
MAX_OPTIONS = 30
"""With more options, and a row for each, the figure would be several screens tall."""

SAME_REWARD = 1e-6
"""Fitted rewards are in units of log-odds, whatever the data. The fit cannot tell apart two that are this close."""

ROW_PIXELS = 38

LETTERS = 26
"""The longest name that fits on a phone, with its number."""


@shows_progress("Pooling the rankings")
def clones(rankings: Rankings | None = None, clone: Hashable | None = None) -> Explorer:
    """Add clones of one option, and compare the pooled Bradley–Terry rewards with the maximal lottery.

    Every rater ranks the clones directly below the original, and changes nothing else. With every pair compared
    equally often, the pooled rewards have the order of the Borda scores. So of two options, the one with no clones
    needs more than (k + 1)/(k + 2) of the raters to win against one with k. The maximal lottery does not move.

    Parameters
    ----------
    rankings : mapping from tuple to number, optional
        For each ranking, from the best option down, how many raters gave it. By default, 100 simulated raters compare
        two replies to a taxi's passenger, "short" and "detailed".
    clone : hashable, optional
        The option to clone. By default, the one with the second highest pooled reward, or "detailed".

    Returns
    -------
    Explorer
        With the control `k`, the number of clones. The default raters also have `share`, the share who prefer "short".

    Raises
    ------
    ValueError
        If `rl.vote` would refuse the rankings, if they have more than 30 options, or if `clone` is not one of them.

    Examples
    --------
    >>> print(clones().frame(k=1).sentence)  # doctest: +NORMALIZE_WHITESPACE
    With 1 clone of “detailed”, the highest pooled reward goes to “detailed”: 0.62, against 0.31 for “short”. Yet 60%
    of the raters prefer “short” to “detailed”. The maximal lottery still gives 100% to “short”.
    """
    electorates: dict[Any, Rankings]
    if rankings is None:
        share = Slider(0.5, 0.9, step=0.05, value=0.6, label="Raters who prefer “short”", text=percent)
        electorates = {p: _two_replies(exact(p)) for p in share.values}
        original = "detailed" if clone is None else clone
    else:
        share = Slider([0])  # a control with one value is not shown
        electorates = {0: _by_name(rankings)}
        original = _runner_up(electorates[0]) if clone is None else _name(clone)

    found = {}
    for p, electorate in electorates.items():
        for k, result in enumerate(find_results(electorate, original)):
            found[p, k] = result
    reward_ends = ends([reward for result in found.values() for reward in result.reward.values()], margin=0.1)

    def draw(k: int, share: float) -> tuple[Figure, str]:
        result = found[share, k]
        return _draw(result, reward_ends), _describe(result)

    label = f"Clones of “{shortened(original, LETTERS)}”"
    return explore(draw, k=Slider(0, MOST_CLONES, label=label, play=True), share=share)


def _two_replies(share: Fraction) -> Rankings:
    return {("short", "detailed"): 100 * share, ("detailed", "short"): 100 * (1 - share)}


def _name(option: Hashable) -> Hashable:
    """A lottery is called by its text, so that it gets one reward of its own."""
    return str(option) if isinstance(option, Lottery) else option


def _by_name(rankings: Rankings) -> Rankings:
    ranking_rows(rankings)  # this checks them
    named = {tuple(map(_name, ranking)): count for ranking, count in rankings.items()}
    options = len(set().union(*named))
    if options > MAX_OPTIONS:
        raise ValueError(f"There are {options:,} options, and this figure can show {MAX_OPTIONS}. Use rl.vote instead.")
    return named


def _runner_up(rankings: Rankings) -> Hashable:
    reward = fit(ranking_rows(rankings)).reward
    return sorted(reward, key=reward.__getitem__, reverse=True)[1]


@dataclass(frozen=True)
class Clone:
    """A copy of an option. It is no text, so that it cannot be mistaken for an option of the reader's."""

    number: int

    def __str__(self) -> str:
        return f"clone {self.number}"


def with_clones(rankings: Rankings, original: Hashable, k: int) -> Rankings:
    """The rankings, with k clones directly below the original in each that has it."""
    cloned = {}
    for ranking, count in rankings.items():
        longer = list(ranking)
        if original in ranking:
            after = ranking.index(original) + 1
            longer[after:after] = [Clone(number) for number in range(1, k + 1)]
        cloned[tuple(longer)] = count
    return cloned


class Result(NamedTuple):
    """What the two rules make of some rankings.

    Attributes
    ----------
    original : hashable
        The option that was cloned.
    k : int
    votes : Votes
    reward : dict from option to float
        The pooled Bradley–Terry rewards, with the mean 0.
    is_finite : bool
        If not, the rewards are penalised.
    lottery : dict from option to Fraction
        A maximal lottery.
    is_unmoved : bool
        Whether it is the same as with no clones.
    """

    original: Hashable
    k: int
    votes: Votes
    reward: dict[Any, float]
    is_finite: bool
    lottery: dict[Any, Fraction]
    is_unmoved: bool

    @property
    def winners(self) -> list[Any]:
        """The options that tie for the highest pooled reward."""
        top = max(self.reward.values())
        return [name for name in self.votes.names if self.reward[name] > top - SAME_REWARD]


def find_results(rankings: Rankings, original: Hashable) -> list[Result]:
    """The results with 0 to 5 clones. Of several maximal lotteries, the first is kept for as long as it is one."""
    uncloned = vote(rankings)
    if original not in uncloned.names:
        raise ValueError(f"There is no option {original!r} to clone. The options are {uncloned.names}.")
    first_lottery = uncloned.maximal_lottery

    results = []
    for k in counting(range(MOST_CLONES + 1), "fits"):
        rows = ranking_rows(with_clones(rankings, original, k))
        votes = vote(rows)
        fitted = fit(rows)
        is_unmoved = min(votes.against(first_lottery).values()) >= 0
        lottery = dict.fromkeys(votes.names, Fraction(0)) | first_lottery if is_unmoved else votes.maximal_lottery
        results.append(Result(original, k, votes, fitted.reward, fitted.is_finite, lottery, is_unmoved))
    return results


def is_the_only_one(votes: Votes, lottery: Mapping[Any, Fraction]) -> bool:
    """Whether there is no other maximal lottery.

    It must beat every option that it does not use, and the margins among those that it uses must determine it.
    """
    margins = votes.against(lottery)
    if any(margins[name] == 0 and lottery[name] == 0 for name in votes.names):
        return False
    used = [position for position, name in enumerate(votes.names) if lottery[name]]
    among_them = np.array(votes.margins, dtype=float)[np.ix_(used, used)]
    return bool(np.linalg.matrix_rank(among_them) == len(used) - 1)


def _draw(result: Result, reward_ends: tuple[float, float]) -> Figure:
    """Every clone has a row from the start, so that nothing moves when one is added."""
    options = [name for name in result.votes.names if not isinstance(name, Clone)]
    rows = [*options, *(Clone(number) for number in range(1, MOST_CLONES + 1))]
    y = blank(len(rows) - 0.7, -0.8)

    title = "Pooled Bradley–Terry" if result.is_finite else "Pooled, with a penalty"
    rewards = Panel(title, x=axis("reward", *reward_ends, zeroline=True, showgrid=False, nticks=8), y=y)
    places = _places(result)
    texts = {name: _reward_text(reward, places) for name, reward in result.reward.items()}
    _draw_rows(rewards, rows, result.reward, texts, result.original, "reward")
    winners = result.winners
    beyond_the_bar = 0.05 * (reward_ends[1] - reward_ends[0])
    stars = [(result.reward[name] + beyond_the_bar, rows.index(name)) for name in winners]
    meaning = "highest reward" if len(winners) == 1 else "tied for the highest reward"
    rewards.points(stars, INK, 17, "star", name=meaning, hover=[f"{name}: {meaning}" for name in winners], legend=True)
    rewards.key("the option that is cloned", "area", ORANGE)
    if result.k:
        rewards.key("a clone, which every rater ranks just below it", "area", GOLD)
    rewards.key("another option", "area", BLUE)

    x = axis("probability", -0.04, 1.06, tickvals=[0, 0.5, 1], tickformat=".0%", showgrid=False)
    lottery = Panel("The maximal lottery", x=x, y=y)
    texts = {name: percent(chance) for name, chance in result.lottery.items()}
    _draw_rows(lottery, rows, result.lottery, texts, result.original, "probability")
    height = ROW_PIXELS * len(rows)
    return figure(rewards, lottery, height=height, widths=(4, 3), narrow=[round(0.85 * height)] * 2)


def _draw_rows(
    panel: Panel, rows: Sequence[Any], lengths: Mapping[Any, Any], texts: Mapping[Any, str], original: Any, what: str
) -> None:
    """A bar for each option, under its name and its number."""
    left, right = panel.x["range"]
    for row, name in enumerate(rows):
        is_present = name in lengths
        words = f"{shortened(name, LETTERS)}: {texts[name]}" if is_present else f"{name}: not added"
        panel.label((left, row), words, INK if is_present else GREY, "above right", 12, gap=6)
        panel.line([left, right], [row + 0.3] * 2, FAINT, 1)
    present = [name for name in rows if name in lengths]
    colours = [GOLD if isinstance(name, Clone) else ORANGE if name == original else BLUE for name in present]
    hover = [f"{name}: {what} {texts[name]}" for name in present]
    amounts = [float(lengths[name]) for name in present]
    panel.bars(amounts, range(len(present)), colours, orientation="h", width=0.32, name=what, hover=hover)


def _contenders(result: Result) -> list[Any]:
    """The options that are not clones and do not have the highest reward, from the best down."""
    others = [name for name in result.reward if name not in result.winners and not isinstance(name, Clone)]
    return sorted(others, key=result.reward.__getitem__, reverse=True)


def _places(result: Result) -> int:
    """Enough decimals to tell the highest reward from the next."""
    others = _contenders(result)
    return places_apart(max(result.reward.values()), result.reward[others[0]]) if others else 2


def _reward_text(reward: float, places: int) -> str:
    return show(reward if abs(reward) > SAME_REWARD else 0, places)


def _quoted(name: Any) -> str:
    return f"“{name}”"


def _describe(result: Result) -> str:
    added = counted(result.k, "clone") if result.k else "no clones"
    sentences = [f"With {added} of “{result.original}”, {_describe_rewards(result)}.", _describe_majority(result)]
    if not result.is_finite:
        sentences.append("The rewards are penalised, since no finite estimate exists.")

    chances = listed(f"{percent(chance)} to {_quoted(name)}" for name, chance in result.lottery.items() if chance)
    gives = "still gives" if result.k and result.is_unmoved else "gives"
    if is_the_only_one(result.votes, result.lottery):
        sentences.append(f"The maximal lottery {gives} {chances}.")
    else:
        sentences.append(f"Several maximal lotteries tie, and the one shown {gives} {chances}.")
    return " ".join(sentences)


def _describe_rewards(result: Result) -> str:
    places = _places(result)
    winners = listed(map(_quoted, result.winners))
    top = _reward_text(max(result.reward.values()), places)
    if len(result.winners) > 1:
        return f"{winners} tie for the highest pooled reward, at {top}"
    second = _contenders(result)[0]
    against = f"{_reward_text(result.reward[second], places)} for {_quoted(second)}"
    return f"the highest pooled reward goes to {winners}: {top}, against {against}"


def _describe_majority(result: Result) -> str:
    """The head-to-head vote between the pooled winner and its strongest rival."""
    names = result.votes.names
    winner = names.index(result.winners[0])
    rivals = [position for position, name in enumerate(names) if position != winner and not isinstance(name, Clone)]
    shares = result.votes.shares[winner]
    rival = min(rivals, key=shares.__getitem__)
    first = _quoted(names[winner])
    second = _quoted(names[rival])
    if shares[rival] == Fraction(1, 2):
        return f"The raters split evenly between {first} and {second}."
    if shares[rival] < Fraction(1, 2):
        return f"Yet {percent(1 - shares[rival])} of the raters prefer {second} to {first}."
    return f"In their own contest, {percent(shares[rival])} of the raters prefer {first} to {second}."
