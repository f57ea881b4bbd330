"""A name in plain text for each row of an MDP, so that answers about its transitions can be saved and read back."""

import dataclasses
import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable
from weakref import WeakKeyDictionary

from rewardlab.progress import shows_progress
from rewardlab.tasks.dynamics import Dynamics
from rewardlab.tasks.task import Task

ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
"""Where an object lies in memory. Python prints it, and it changes from run to run."""

_NAMES: WeakKeyDictionary[Dynamics, tuple[str, ...]] = WeakKeyDictionary()


def transition_names(world: Dynamics | Task) -> tuple[str, ...]:
    """A different name for each row: "state, action → next state".

    Rows that would read alike, even apart from case, are numbered in the order of the table. The names depend only on
    the table, so answers that were saved in one run can be fitted in another.

    Parameters
    ----------
    world : Dynamics or Task

    Returns
    -------
    tuple of str
        One for each row. A row that has an ending gives that as its next state.

    Examples
    --------
    >>> rows = [("rank", "wait", "rank", 0.5), ("rank", "wait", "rank", 0.5), ("rank", "quit", "rank", 1)]
    >>> transition_names(Dynamics(rows, start={"rank": 1}, endings={2: "home"}))
    ('rank, wait → rank [1]', 'rank, wait → rank [2]', 'rank, quit → home')
    """
    if isinstance(world, Task):
        world = world.world
    if world not in _NAMES:
        with shows_progress("Naming the transitions"):
            _NAMES[world] = tuple(told_apart(transition_texts(world)))
    return _NAMES[world]


def transition_texts(world: Dynamics) -> list[str]:
    """Each row as "state, action → next state". Several rows may read alike."""
    states = {state: as_text(state) for state in (*world.states, *world.endings.values())}
    actions = {action: as_text(action) for action in world.actions}
    return [f"{states[state]}, {actions[action]} → {states[end]}" for state, action, end in world.transitions()]


def as_text(thing: Hashable) -> str:
    """A state or an action on one line, with no double quote, and the same in every run.

    >>> as_text((2, "north", frozenset({"key", "coin"})))
    '(2, north, {coin, key})'
    """
    if isinstance(thing, tuple):
        return f"({', '.join(map(as_text, thing))})"
    if isinstance(thing, frozenset):  # The order of a set changes from run to run.
        return "{" + ", ".join(sorted(map(as_text, thing))) + "}"
    if dataclasses.is_dataclass(thing) and type(thing).__str__ is object.__str__:
        return as_text(tuple(getattr(thing, field.name) for field in dataclasses.fields(thing) if field.repr))
    text = thing if type(thing) is str else ADDRESS.sub("", str(thing))
    printable = "".join(character if character.isprintable() else " " for character in text)
    return unicodedata.normalize("NFC", " ".join(printable.replace('"', "'").split())) or "''"


def told_apart(names: Iterable[str]) -> list[str]:
    """The names, with a number after any that equal another apart from case.

    >>> told_apart(["Go", "go", "stop"])
    ['Go [1]', 'go [2]', 'stop']
    """
    given = list(names)
    uses = Counter(name.casefold() for name in given)
    numbers: Counter[str] = Counter()
    distinct = []
    for name in given:
        key = name.casefold()
        if uses[key] == 1:
            distinct.append(name)
            continue
        numbers[key] += 1
        while f"{key} [{numbers[key]}]" in uses:
            numbers[key] += 1
        distinct.append(f"{name} [{numbers[key]}]")
    return distinct
