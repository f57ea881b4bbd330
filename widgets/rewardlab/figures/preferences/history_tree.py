"""The lottery that a policy makes, step by step: each row splits the row above by what happens next."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from rewardlab.arithmetic import listed, show
from rewardlab.explorer.controls import Mixture, Slider
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.drawing import Panel, axis, blank, figure
from rewardlab.explorer.frames import Figure
from rewardlab.explorer.theme import BLUE, GREY, INK, ORANGE, PAPER, tint
from rewardlab.figures.shared.quantities import require_at_least_one
from rewardlab.figures.shared.words import shortened
from rewardlab.preferences.lotteries import History, Lottery
from rewardlab.progress import shows_progress
from rewardlab.tasks.analysis.lotteries import check_steps, histories, utility_of
from rewardlab.tasks.policies import AnyPolicy
from rewardlab.tasks.task import Task
from rewardlab.worlds.layouts import Layout, layout_of
from rewardlab.worlds.small_taxi import taxi, taxi_policy

MAX_HISTORIES = 200
"""With more histories than this, the boxes are too thin to see."""

MAX_LISTED = 6
"""The sentence gives only this many probabilities, the largest."""

LETTERS = 88
"""About this many letters fit across the picture. A box's name is cut short if it needs more room."""

PHONE_LETTERS = 40

ROW_PIXELS = 34

MAX_DIGITS = 4
"""A fraction that takes more characters than this is rounded."""


class HistoryTree(NamedTuple):
    """The histories of a mixture of policies.

    Attributes
    ----------
    levels : list of dicts from history to Fraction
        The probability of each history of one step, then of each history of two steps, and so on. The histories that
        begin alike are next to each other.
    """

    levels: list[dict[History, Fraction]]


def mixture_tree(lotteries: Sequence[Lottery], weights: Sequence[Fraction], steps: int) -> HistoryTree:
    """The tree when a coin with these `weights` picks one of `lotteries`, whose histories have `steps` steps."""
    weighted = []
    for weight, lottery in zip(weights, lotteries, strict=True):
        weighted += [(history, weight * probability) for history, probability in lottery.items()]
    mixture = Lottery(weighted)
    in_order = sorted(mixture, key=lambda history: [str(transition) for transition in history])

    levels = []
    for length in range(1, steps + 1):
        level: dict[History, Fraction] = defaultdict(Fraction)
        for history in in_order:
            level[history[:length]] += mixture[history]
        levels.append(dict(level))
    return HistoryTree(levels)


class Box(NamedTuple):
    """A history's place in its row. `transition` is its last, and the box is as wide as its `probability`."""

    transition: Any
    left: Fraction
    probability: Fraction

    @property
    def middle(self) -> Fraction:
        """Where its name goes."""
        return self.left + self.probability / 2


def _boxes(level: Mapping[History, Fraction]) -> list[Box]:
    boxes = []
    left = Fraction(0)
    for history, probability in level.items():
        boxes.append(Box(history[-1], left, probability))
        left += probability
    return boxes


def _number(number: Fraction) -> str:
    in_full = show(number)
    is_short = len(in_full) <= MAX_DIGITS or number == round(number, 3)
    return in_full if is_short else show(number, 3)


def _paint(panel: Panel, rows: Sequence[Sequence[Box]], rewards: Mapping[Any, Fraction]) -> None:
    """Fill the boxes: grey for the task's commonest reward, blue for more, and orange for less."""
    usual, _ = Counter(rewards.values()).most_common(1)[0]
    corners: dict[str, list[tuple[Any, Any]]] = {GREY: [], BLUE: [], ORANGE: []}
    on_show: dict[str, set[Fraction]] = defaultdict(set)
    for step, boxes in enumerate(rows, start=1):
        top = step - 0.45
        bottom = step + 0.45
        for box in boxes:
            reward = rewards[box.transition]
            colour = GREY
            if reward != usual:
                colour = BLUE if reward > usual else ORANGE
            right = box.left + box.probability
            corners[colour] += [(box.left, top), (right, top), (right, bottom), (box.left, bottom), (None, None)]
            on_show[colour].add(reward)

    for colour, shown in on_show.items():
        words = f"reward {_number(min(shown))}"
        if len(shown) > 1:
            words += f" to {_number(max(shown))}"
        opacity = 0.2 if colour == GREY else 0.4
        panel.area(corners[colour], colour, opacity)
        panel.key(words, "area", tint(colour, opacity))
    for step, boxes in enumerate(rows, start=1):
        for box in boxes[1:]:
            panel.line([box.left, box.left], [step - 0.5, step + 0.5], PAPER, 2)


def _name_row(panel: Panel, step: int, boxes: Sequence[Box], layout: Layout, rewards: Mapping[Any, Fraction]) -> None:
    """Write each box's name in it, as far as there is room. Its tooltip says it all."""
    captions = []
    hover = []
    for box in boxes:
        _, action, next_state = box.transition
        name = layout.step_name(action, next_state)
        on_a_phone = shortened(name, PHONE_LETTERS * box.probability)
        on_a_desktop = shortened(name, LETTERS * box.probability)
        if on_a_phone == on_a_desktop:
            captions.append(on_a_phone)
        else:
            captions.append("")
            panel.label((box.middle, step), on_a_desktop, size=12, narrow={"words": on_a_phone})
        hover.append(
            f"action: {action}\narrives at: {layout.place(next_state)}\nreward: {_number(rewards[box.transition])}\n"
            f"probability of the history: {_number(box.probability)}"
        )
    middles = [box.middle for box in boxes]
    panel.words(middles, [step] * len(boxes), captions, size=12, name=f"step {step}", hover=hover)


def _write_probabilities(panel: Panel, step: int, boxes: Sequence[Box]) -> None:
    """Write each history's probability under its last box, where there is room."""
    for box in boxes:
        number = _number(box.probability)
        if len(number) <= LETTERS * box.probability:
            on_a_phone = number if len(number) <= PHONE_LETTERS * box.probability else ""
            panel.label((box.middle, step + 0.45), number, INK, "below", 12, gap=1, narrow={"words": on_a_phone})


def _key_names(panel: Panel, rows: Sequence[Sequence[Box]], layout: Layout) -> None:
    """Say what the names in the boxes are. Most are places, and some stand for an action."""
    places = []
    for boxes in rows:
        for box in boxes:
            _, action, next_state = box.transition
            if action in layout.step_names:
                panel.key(f"is the action “{action}”", text_sample=shortened(layout.step_names[action], 12))
            else:
                places.append(layout.place(next_state))
    if places:
        panel.key("where the step ends", text_sample=shortened(places[0], 12))


def _picture(tree: HistoryTree, layout: Layout, rewards: Mapping[Any, Fraction], longest: int) -> Figure:
    x = blank(0, 1)
    y = axis("step", longest + 1.1, 0.5, showgrid=False, tickvals=list(range(1, longest + 1)))
    panel = Panel("Each history is a path\nfrom the top row to the bottom", x=x, y=y)
    rows = [_boxes(level) for level in tree.levels]
    _paint(panel, rows, rewards)
    for step, boxes in enumerate(rows, start=1):
        _name_row(panel, step, boxes, layout, rewards)
    _write_probabilities(panel, len(rows), rows[-1])

    _key_names(panel, rows, layout)
    likeliest = max(tree.levels[-1].values())
    panel.key("is a history's probability (its width)", text_sample=_number(likeliest))
    height = ROW_PIXELS * (longest + 1)
    return figure(panel, height=height, narrow=[height])


def _sentence(tree: HistoryTree) -> str:
    opening = f"By step {len(tree.levels)} the lottery has"
    probabilities = sorted(tree.levels[-1].values(), reverse=True)
    if len(probabilities) == 1:
        return f"{opening} one history, which is certain."
    largest = listed(_number(probability) for probability in probabilities[:MAX_LISTED])
    if len(probabilities) > MAX_LISTED:
        return f"{opening} {len(probabilities)} histories. The likeliest have probabilities {largest}."
    return f"{opening} {len(probabilities)} histories, with probabilities {largest}."


def _require_room(lotteries: Callable[[int], list[Lottery]], longest: int) -> None:
    """Refuse too many histories. Their number never falls, and may soar, so they are first counted for fewer steps."""
    check_steps(longest)
    steps = 0
    while steps < longest:
        steps = min(steps + 1 + steps // 4, longest)  # a long tree takes strides, or counting would outlast drawing
        count = sum(len(lottery) for lottery in lotteries(steps))
        if count > MAX_HISTORIES:
            raise ValueError(
                f"There are {count:,} histories by step {steps:,}, and a picture holds {MAX_HISTORIES}. "
                + ("Lower `longest`." if steps > 1 else "Give the task fewer starts, or use a smaller one.")
            )


@shows_progress("Listing the histories")
def history_tree(
    task: Task | None = None, policies: Mapping[str, AnyPolicy] | None = None, longest: int = 6
) -> Explorer:
    """The lottery over histories, step by step, when one coin at the start picks among two or three policies.

    Parameters
    ----------
    task : Task, optional
        By default, the small taxi.
    policies : mapping from str to policy, optional
        Each is anything that `rl.histories` takes. By default, the taxi's two routes.
    longest : int
        The most steps to show.

    Returns
    -------
    Explorer
        Its controls are `steps`, which a click on a row also sets, and `weights`, the policies' probabilities.

    Raises
    ------
    ValueError
        If a task comes without policies, `longest` is less than 1, or there are more than 200 histories.

    Examples
    --------
    >>> history_tree().frame(steps=3, weights=(0.5, 0.5)).sentence
    'By step 3 the lottery has 3 histories, with probabilities 0.5, 0.4 and 0.1.'
    """
    if task is not None and policies is None:
        raise ValueError("With your own task, also give two or three policies, by name.")
    require_at_least_one(longest, "longest")
    task = task or taxi()
    policies = policies or {route: taxi_policy(route) for route in ("shortcut", "slow road")}

    @cache
    def lotteries(steps: int) -> list[Lottery]:
        return [histories(task, policy, steps) for policy in policies.values()]

    _require_room(lotteries, longest)
    rewards = utility_of(task).reward

    def draw(steps: int, weights: tuple[Fraction, ...]) -> tuple[Figure, str]:
        tree = mixture_tree(lotteries(steps), weights, steps)
        return _picture(tree, layout_of(task.world), rewards, longest), _sentence(tree)

    first_only = [1] + [0] * (len(policies) - 1)
    return explore(
        draw,
        steps=Slider(range(1, longest + 1), value=min(3, longest), label="Steps", play=True, at=lambda n: (None, n)),
        weights=Mixture(list(policies), value=first_only, label="Probability of following each policy"),
    )
