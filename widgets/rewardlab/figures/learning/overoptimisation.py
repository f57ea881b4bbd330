"""Over-optimisation: the true value of a policy rises and then falls, as it is pushed towards a proxy reward."""

import math

from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREY, INK, ORANGE
from rewardlab.figures.learning.pressure import bar_text, beta_text, betas_for, number_text
from rewardlab.figures.learning.true_values import DRAWS, Curves, Outcome, draws_for, find_curves, read_contest
from rewardlab.figures.shared.axes import ends
from rewardlab.figures.shared.quantities import tied
from rewardlab.figures.shared.words import shortened
from rewardlab.progress import shows_progress
from rewardlab.rewards.tilting import ByResponse, read_reference

REFERENCE = {"curt": 9 / 16, "helpful": 6 / 16, "flattering": 1 / 16}
PROXY = {"curt": 0, "helpful": 1, "flattering": 2}
TRUTH = {"curt": 0, "helpful": 1, "flattering": 0}

BETAS = (10, 3, 2, 1.3, 1 / math.log(3), 0.7, 0.5, 0.4, 0.3, 0.2, 0.1)

ROW_HEIGHT = 82
"""In pixels. It holds two lines of text and three bars."""

LETTERS = 22
"""A longer name does not fit above its bars."""


@shows_progress("Optimising the proxy")
def overoptimisation(
    reference: ByResponse | None = None, proxy: ByResponse | None = None, truth: ByResponse | None = None
) -> Explorer:
    """Optimise a proxy reward in two ways, and plot the true value against the KL divergence from the reference.

    One way is the KL-regularised optimum π ∝ π₀ e^(proxy/β), from `rl.tilt`. The other is best-of-n by the proxy, from
    `rl.best_of_n`. Bars show how the two policies share their probability among the responses. The curves of true
    value are drawn as far as the controls have gone, and that of every β once best-of-n beats it.

    Parameters
    ----------
    reference : mapping from response to probability, optional
        By default, "curt", "helpful" and "flattering" have 9/16, 6/16 and 1/16.
    proxy, truth : mapping from response to number, optional
        The reward that is optimised, and the one that is wanted. By default they are (0, 1, 2) and (0, 1, 0). You must
        give both with responses of your own.

    Returns
    -------
    Explorer
        With the controls `beta` and `n`. Both run from weak optimisation to strong. A click on a curve's panel sets
        both to about that KL.

    Raises
    ------
    ValueError
        If the reference is not a distribution, a response has no reward, or the proxy is the same for all responses.

    Examples
    --------
    >>> print(overoptimisation().frame(n=4).sentence)  # doctest: +NORMALIZE_WHITESPACE
    The reference has the true value 0.375. At β = 2, the KL-regularised optimum has 0.458, at a KL of 0.0541.
    Best-of-4 has 0.672, at a KL of 0.514. That beats every β, since the best β gives 0.5.
    """
    is_the_books = reference is None and proxy is None
    if reference is not None and set(read_reference(reference)) != set(REFERENCE) and (proxy is None or truth is None):
        raise ValueError("With responses of your own, give both proxy and truth, as {response: reward}.")
    contest = read_contest(
        REFERENCE if reference is None else reference,
        PROXY if proxy is None else proxy,
        TRUTH if truth is None else truth,
    )
    betas = BETAS if is_the_books else betas_for(list(contest.proxy.values()), len(BETAS))
    found = find_curves(contest, betas, DRAWS if is_the_books else draws_for(contest))

    def draw(beta: float, n: int) -> tuple[Figure, str]:
        return _draw(found, beta, n), _describe(found, beta, n)

    def text(beta: float) -> str:
        return f"1/ln 3 = {beta_text(beta)}" if beta == 1 / math.log(3) else beta_text(beta)

    def place_of_beta(beta: float) -> tuple[float, None]:
        return found.tilted[beta].kl, None

    def place_of_n(n: int) -> tuple[float, None]:
        return found.best_of[n].kl, None

    return explore(
        draw,
        beta=Slider(betas, value=betas[2], label="KL penalty β", text=text, at=place_of_beta, panel=[0, 1]),
        n=Slider(list(found.best_of), label="Draws n", at=place_of_n, panel=[0, 1]),
    )


def _draw(found: Curves, beta: float, n: int) -> Figure:
    rows = len(found.rows) + (len(found.rows) < len(found.reference.policy))
    return figure(
        _true_panel(found, beta, n),
        _proxy_panel(found, beta, n),
        _bars(found, beta, n),
        height=max(260, ROW_HEIGHT * rows),
        widths=(5, 4, 4),
        narrow=(190, 120, ROW_HEIGHT * rows),
    )


def _true_panel(found: Curves, beta: float, n: int) -> Panel:
    """The curves go only as far as the sliders have, so that the reader can guess how they go on."""
    panel = _axes(found, "true")
    shows_every_beta = found.beats_every_beta(n)
    if shows_every_beta:
        panel.line(panel.x["range"], [found.ceiling] * 2, BLUE, 1, "dash")
    betas = [each for each in found.tilted if each >= beta or shows_every_beta]
    _draw_curves(panel, found, "true", betas, [each for each in found.best_of if each <= n])
    _draw_settings(panel, found, "true", beta, n)
    if shows_every_beta:
        panel.key("the most that any β gives", "dash", BLUE)
    return panel


def _proxy_panel(found: Curves, beta: float, n: int) -> Panel:
    panel = _axes(found, "proxy")
    _draw_curves(panel, found, "proxy", list(found.tilted), list(found.best_of))
    _draw_settings(panel, found, "proxy", beta, n)
    panel.key("every β", "line", BLUE)
    panel.key("every n", "diamond", ORANGE)
    return panel


def _axes(found: Curves, reward: str) -> Panel:
    """A panel for the mean of the "true" or the "proxy" `reward`, against the KL divergence."""
    everything = [found.reference, *found.tilted.values(), *found.best_of.values()]
    values = [getattr(outcome, reward) for outcome in everything]
    return Panel(
        f"{reward.capitalize()} value",
        x=axis("KL from the reference", *ends((outcome.kl for outcome in everything), margin=0.07), nticks=5),
        y=axis(f"mean {reward} reward", *ends(tied([min(values), max(values)])), nticks=6),
    )


def _places(outcomes: dict[str, Outcome], reward: str) -> list[tuple[float, float]]:
    return [(outcome.kl, getattr(outcome, reward)) for outcome in outcomes.values()]


def _tips(outcomes: dict[str, Outcome], reward: str, digits: int) -> list[str]:
    return [
        f"{name}\n{reward} value {number_text(getattr(outcome, reward), digits)}\nKL {number_text(outcome.kl)}"
        for name, outcome in outcomes.items()
    ]


def _draw_curves(panel: Panel, found: Curves, reward: str, betas: list[float], draws: list[int]) -> None:
    legend = reward == "true"
    tilted = {f"β = {number_text(beta)}": found.tilted[beta] for beta in betas}
    tips = _tips(tilted, reward, found.digits)
    panel.path(_places(tilted, reward), BLUE, name="KL-regularised optimum, as β falls", hover=tips, legend=legend)
    best = {f"best-of-{n:,}": found.best_of[n] for n in draws}
    panel.path(_places(best, reward), ORANGE, 1.5, "dot", name="best-of-n, as n grows", legend=legend)
    panel.points(_places(best, reward), ORANGE, 8, "diamond", name="best-of-n", hover=_tips(best, reward, found.digits))


def _draw_settings(panel: Panel, found: Curves, reward: str, beta: float, n: int) -> None:
    marks = [
        ("reference", found.reference, GREY, 22, "square"),
        (f"best-of-{n:,}", found.best_of[n], ORANGE, 15, "diamond"),
        (f"β = {beta_text(beta)}", found.tilted[beta], BLUE, 13, "circle"),
    ]
    for name, outcome, *style in marks:
        tips = _tips({name: outcome}, reward, found.digits)
        panel.points(_places({name: outcome}, reward), *style, name=name, hover=tips, legend=reward == "true")


def _bars(found: Curves, beta: float, n: int) -> Panel:
    """A row for each response, with its name and its rewards above three bars."""
    others = [response for response in found.reference.policy if response not in found.rows]
    groups = [(str(response), [response]) for response in found.rows]
    if others:
        groups.append((f"{len(others):,} others", others))
    panel = Panel(
        "Policies",
        x=axis("probability", 0, 1.35, tickvals=[0, 0.5, 1], showgrid=False),
        y=blank(len(groups) - 0.08, -0.12),
    )
    policies = [
        ("reference", found.reference, GREY),
        (f"optimum at β = {beta_text(beta)}", found.tilted[beta], BLUE),
        (f"best-of-{n:,}", found.best_of[n], ORANGE),
    ]
    for place, (name, outcome, colour) in enumerate(policies):
        chances = [sum(outcome.policy[response] for response in members) for _, members in groups]
        heights = [row + 0.39 + 0.17 * place for row in range(len(groups))]
        tips = [f"{label}\n{name}: {number_text(p)}" for (label, _), p in zip(groups, chances, strict=True)]
        panel.bars(chances, heights, colour, orientation="h", width=0.14, name=name, hover=tips, legend=True)
        panel.words(chances, heights, map(bar_text, chances), INK, 11, textposition="middle right")
    for row, (label, _) in enumerate(groups):
        panel.label((0, row), _both_ends(label), INK, "right", 12, 0)
    for row, response in enumerate(found.rows):
        proxy = number_text(found.contest.proxy[response])
        truth = number_text(found.contest.truth[response], found.digits)
        panel.label((0, row + 0.2), shortened(f"proxy {proxy}, true {truth}", LETTERS + 3), GREY, "right", 10, 0)
    return panel


def _both_ends(name: str) -> str:
    """A name that fits above its bars. Replies often begin alike, so a long one loses its middle."""
    if len(name) <= LETTERS:
        return name
    return shortened(name, LETTERS // 2 + 1) + name[-(LETTERS // 2 - 1) :]


def _describe(found: Curves, beta: float, n: int) -> str:
    def text(value: float) -> str:
        return number_text(value, found.digits)

    tilted = found.tilted[beta]
    best = found.best_of[n]
    here, drawn, ceiling = tied([tilted.true, best.true, found.ceiling])
    sentences = [
        f"The reference has the true value {text(found.reference.true)}.",
        f"At β = {beta_text(beta)}, the KL-regularised optimum has {text(here)}, at a KL of {number_text(tilted.kl)}.",
    ]
    if here == ceiling:
        sentences.append("No β does better.")
    elif beta < found.peak:
        sentences.append("That is past the peak: the proxy value has risen, and the true value has fallen.")

    if n == 1:
        sentences.append("Best-of-1 is the reference itself.")
    else:
        sentences.append(f"Best-of-{n:,} has {text(drawn)}, at a KL of {number_text(best.kl)}.")
    if found.beats_every_beta(n):
        sentences.append(f"That beats every β, since the best β gives {text(ceiling)}.")
    elif drawn == here:
        sentences.append("The two methods tie.")
    return " ".join(sentences)
