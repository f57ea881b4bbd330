"""A tree of tokens: how a reward at the end of a reply changes the probability of every token before it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rewardlab.arithmetic import listed
from rewardlab.explorer.controls import Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, FAINT, GREEN, GREY, INK, ORANGE, tint
from rewardlab.figures.learning.pressure import bar_text, beta_text, betas_for, number_text
from rewardlab.figures.shared.diagram import state_name
from rewardlab.figures.shared.quantities import tied
from rewardlab.figures.shared.words import chance_in_words, shortened
from rewardlab.progress import counting, shows_progress
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.endings import EndlessLoopError
from rewardlab.tasks.planning.soft import SoftPlanner, reference_probabilities
from rewardlab.tasks.planning.textbook import action_values
from rewardlab.tasks.policies import Policy, choice_probabilities
from rewardlab.tasks.task import Task
from rewardlab.worlds.language import END, PROMPT, tiny_language_model, tiny_reference

BETAS = (100, 10, 5, 3, 2, 1.5, 1, 0.8, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1)

MAX_LINES = 40
"""A taller tree would not fit on two screens."""

LINE_HEIGHT = 29
"""In pixels. It holds two bars, each with its number."""

# The columns, on an axis from 0 to 1.
TREE_WIDTH = 0.42
INDENT = 0.05
BARS_START = 0.43
BARS_WIDTH = 0.22
VALUES_AT = 0.89

PHONE_LETTERS = 46
DESKTOP_LETTERS = 95
"""About how many letters fit across the whole figure."""


@shows_progress("Planning at each penalty")
def tilting(task: Task | None = None, reference: Policy | None = None) -> Explorer:
    """Show each token's probability under a reference policy and under the KL-regularised optimum, as β changes.

    Each line of the tree is a token, indented under the prefix that it follows. Beside it are π₀(a | s), π(a | s) and
    the soft action value Q(s, a), from `rl.soft_solve`. Where a token pays nothing and has the discount 1, Q is the
    soft value of the prefix that it completes. For an end token it is the reward. In every case π ∝ π₀ e^(Q/β).

    Parameters
    ----------
    task : Task, optional
        By default, `rl.worlds.tiny_language_model()`. In any other task, actions take the place of tokens. A state is
        opened once, and one that chance picks gets a line of its own. The tree may have 40 lines.
    reference : mapping or array, optional
        A stationary policy. By default it is `rl.worlds.tiny_reference()`, or uniform for your own task.

    Returns
    -------
    Explorer
        With the control `beta`, which runs from weak optimisation to strong.

    Raises
    ------
    ValueError
        If the tree is too large, or the reference is not a policy for the task.
    EndlessLoopError
        If the soft value of the start is infinite at every β of the slider.

    Examples
    --------
    >>> print(tilting().frame(beta=0.5).sentence)  # doctest: +NORMALIZE_WHITESPACE
    At β = 0.5, the likeliest first token is “Yes”, with 78% against the reference's 20%. The soft value at the start
    is 2.18, which is the expected reward 3.48 minus β times the KL of 2.6.
    """
    title = f"Responses to “{PROMPT}”" if task is None else ""
    if task is None:
        task = tiny_language_model()
        reference = tiny_reference() if reference is None else reference
        betas: tuple[float, ...] = BETAS
    else:
        betas = betas_for([0, *task.reward], len(BETAS))
    lines = tree_lines(task)
    noun = "token" if END in task.world.actions else "action"

    found = {}
    for beta in counting(betas, "penalties"):
        try:
            found[beta] = find_tilt(task, reference, beta)
        except EndlessLoopError:  # a loop pays for its penalty at this β, and so at every smaller one
            if not found:
                raise
            break

    def draw(beta: float) -> tuple[Figure, str]:
        return _draw(lines, found[beta], noun, title), _describe(lines, found[beta], noun)

    opening = betas[1] if betas[1] in found else betas[0]
    return explore(draw, beta=Slider(list(found), value=opening, label="KL penalty β", text=beta_text))


class Line(NamedTuple):
    """One line of the tree, under the line `parent`. It shows a `choice`, or else only a `state`.

    The `prefix` is the name of that state. A choice `is_final` if it is sure to end the episode.
    """

    words: str
    depth: int
    parent: int | None
    state: int
    choice: int | None = None
    prefix: str = ""
    is_final: bool = False


class Tilt(NamedTuple):
    """The optimum at one `beta`.

    Attributes
    ----------
    reference, policy, action_values : array of shape (choices,)
        π₀, π and the soft Q.
    values : array of shape (states,)
    start_value, expected_return, kl : float
    """

    beta: float
    reference: Floats
    policy: Floats
    action_values: Floats
    values: Floats
    start_value: float
    expected_return: float
    kl: float


def find_tilt(task: Task, reference: Policy | None, beta: float) -> Tilt:
    """The KL-regularised optimum, by choices."""
    world = task.world
    best, _ = SoftPlanner(task, reference).solve(beta)
    has_no_value = np.isnan(best.values)
    q = action_values(task, np.nan_to_num(best.values))[world.choice_state, world.choice_action]
    q[world.by_choice(task.discount) @ has_no_value > 0] = np.nan

    def without_noise(values: ArrayLike) -> Floats:
        return np.where(np.abs(values) <= best.error_bound, 0, values)

    return Tilt(
        beta,
        reference_probabilities(world, reference),
        choice_probabilities(world, best.policy),
        without_noise(q),
        without_noise(best.values),
        float(without_noise(best.start_value)),
        float(without_noise(best.expected_return)),
        best.kl,
    )


def tree_lines(task: Task) -> list[Line]:
    """The actions that can follow the start, depth first. Each state's actions are listed only once."""
    world = task.world
    lines: list[Line] = []
    opened: set[int] = set()

    def add(line: Line) -> int:
        if len(lines) == MAX_LINES:
            raise ValueError(f"This task's tree has more than {MAX_LINES} lines. Use soft_solve for its numbers.")
        lines.append(line)
        return len(lines) - 1

    def name(state: int) -> str:
        return state_name(world, world.states[state]) or "start"

    def add_state(state: int, parent: int | None, depth: int) -> None:
        line = add(Line(name(state) if parent is None else f"→ {name(state)}", depth, parent, state))
        if state not in opened:
            add_actions(state, line, depth + 1)

    def add_actions(state: int, parent: int, depth: int) -> None:
        opened.add(state)
        for choice in np.flatnonzero(world.choice_state == state).tolist():
            rows = (world.choice == choice) & (world.probability > 0)
            goes_on = rows & (task.discount > 0)
            next_states = np.unique(world.next_state[goes_on]).tolist()
            action = str(world.actions[world.choice_action[choice]])
            line = add(Line(action, depth, parent, state, choice, name(state), is_final=not next_states))
            if len(next_states) == 1 and next_states[0] not in opened and np.array_equal(rows, goes_on):
                add_actions(next_states[0], line, depth + 1)
            else:
                for next_state in next_states:
                    add_state(next_state, line, depth + 1)

    for start in np.flatnonzero(world.start).tolist():
        add_state(start, None, 0)
    return lines


def _first_lines(lines: list[Line]) -> list[int]:
    """The lines of the choices in the first state."""
    return [number for number, line in enumerate(lines) if line.parent == 0]


def _favourites(lines: list[Line], found: Tilt) -> list[int]:
    """The lines of the likeliest first choices. There are several if they tie."""
    firsts = _first_lines(lines)
    chances = tied([found.policy[lines[number].choice] for number in firsts])
    return [number for number, p in zip(firsts, chances, strict=True) if p == chances.max()]


def _draw(lines: list[Line], found: Tilt, noun: str, title: str) -> Figure:
    panel = Panel(title, x=blank(0, 1), y=blank(len(lines) - 0.4, -1.5))
    panel.label((0, -1), f"{noun.capitalize()}s", GREY, "right", 12, 0)
    panel.label((BARS_START, -1), "Probability", GREY, "right", 12, 0)
    panel.label((VALUES_AT, -1), "Soft value", GREY, size=12)
    for number, line in enumerate(lines):
        if line.depth <= 1:
            panel.line([0, 1], [number - 0.5] * 2, FAINT, 1)
    for number in _favourites(lines, found):
        panel.box((0, 1), (number - 0.5, number + 0.5), GREEN, 0.14)
    _draw_tree(panel, lines)
    _draw_bars(panel, lines, found)
    _draw_values(panel, lines, found, noun)
    panel.key(f"the likeliest first {noun}", "area", tint(GREEN, 0.3))
    if any(line.choice is None and line.depth for line in lines):
        panel.key("a state that the action may lead to", text_sample="→")
    height = LINE_HEIGHT * (len(lines) + 1)
    return figure(panel, height=height, narrow=[height], barmode="overlay")


def _draw_tree(panel: Panel, lines: list[Line]) -> None:
    indent = min(INDENT, TREE_WIDTH / 2 / max(line.depth for line in lines))
    for number, line in enumerate(lines):
        left = indent * line.depth
        if line.parent is not None:
            stem = left - 0.7 * indent
            panel.line([stem, stem, left], [line.parent + 0.32, number, number], GREY, 1)
        room = TREE_WIDTH - left
        on_a_phone = {"words": shortened(line.words, room * PHONE_LETTERS)}
        panel.label((left, number), shortened(line.words, room * DESKTOP_LETTERS), INK, "right", 13, 1, on_a_phone)


def _draw_bars(panel: Panel, lines: list[Line], found: Tilt) -> None:
    choices = {number: line for number, line in enumerate(lines) if line.choice is not None}
    policies = [
        ("reference π₀", found.reference, GREY, -0.21),
        (f"optimum π at β = {beta_text(found.beta)}", found.policy, BLUE, 0.21),
    ]
    for name, policy, colour, shift in policies:
        chances = [float(policy[line.choice]) for line in choices.values()]
        heights = [number + shift for number in choices]
        lengths = [BARS_WIDTH * p for p in chances]
        tips = [
            f"“{line.words}” after “{line.prefix}”\n{name}: {number_text(p)}"
            for line, p in zip(choices.values(), chances, strict=True)
        ]
        style = {"orientation": "h", "base": BARS_START, "width": 0.34}
        panel.bars(lengths, heights, colour, name=name, hover=tips, legend=True, **style)
        tips_of_bars = [BARS_START + length for length in lengths]
        panel.words(tips_of_bars, heights, map(bar_text, chances), colour, 11, textposition="middle right")


def _draw_values(panel: Panel, lines: list[Line], found: Tilt, noun: str) -> None:
    values = [found.values[line.state] if line.choice is None else found.action_values[line.choice] for line in lines]
    texts = ["not finite" if np.isnan(value) else number_text(value) for value in values]
    kinds = ["reward" if line.is_final else "soft value" for line in lines]
    tips = [f"“{line.words}”: {kind} {text}" for line, kind, text in zip(lines, kinds, texts, strict=True)]
    colours = [ORANGE if line.is_final else INK for line in lines]
    panel.words([VALUES_AT] * len(lines), range(len(lines)), texts, colours, 12, name="soft value", hover=tips)
    panel.key(f"soft value, once this {noun} is chosen", text_sample=texts[1])
    finals = [text for line, text in zip(lines, texts, strict=True) if line.is_final]
    if finals:
        panel.key(f"reward, at a last {noun}", colour=ORANGE, text_sample=finals[-1])


def _describe(lines: list[Line], found: Tilt, noun: str) -> str:
    favourites = [lines[number] for number in _favourites(lines, found)]
    names = listed(f"“{line.words}”" for line in favourites)
    chance = chance_in_words(float(found.policy[favourites[0].choice]))
    has_several_starts = sum(line.depth == 0 for line in lines) > 1
    where = f" in “{lines[0].words}”" if has_several_starts else ""
    if len(favourites) > 1:
        first = f"{names} tie as the likeliest first {noun}{where}, with {chance} each"
    else:
        before = chance_in_words(float(found.reference[favourites[0].choice]))
        first = f"the likeliest first {noun}{where} is {names}, with {chance} against the reference's {before}"
    return (
        f"At β = {beta_text(found.beta)}, {first}. The {'mean ' if has_several_starts else ''}soft value at the start "
        f"is {number_text(found.start_value)}, which is the expected reward {number_text(found.expected_return)} "
        f"minus β times the KL of {number_text(found.kl)}."
    )
