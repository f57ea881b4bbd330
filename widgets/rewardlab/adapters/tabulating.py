"""The natural table of each kind of model and result, as a list of columns."""

import re
from collections.abc import Mapping
from fractions import Fraction
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from rewardlab.arithmetic import as_float
from rewardlab.explorer.tables import Table
from rewardlab.objectives.duelling import Duels
from rewardlab.objectives.fronts import Front
from rewardlab.objectives.scalarisation import Levels
from rewardlab.preferences.axioms.findings import Report
from rewardlab.preferences.lotteries import Lottery, spell_history
from rewardlab.tasks.analysis.approximation import Errors
from rewardlab.tasks.analysis.long_run import LongRun
from rewardlab.tasks.columns import SUM_TOLERANCE
from rewardlab.tasks.dynamics import Dynamics
from rewardlab.tasks.learning.control import LearnedValues
from rewardlab.tasks.learning.prediction import Run
from rewardlab.tasks.planning.evaluation import Solution
from rewardlab.tasks.task import Task

Columns: TypeAlias = list[tuple[Any, Any]]
"""A heading and its cells, for each column. A list, since a reader's own names may repeat one of our headings."""

OBJECTIVE_PREFIX = "reward: "
"""What comes before an objective's name in the heading of its rewards."""


def tabulate(thing: Any) -> Columns:
    """The columns that `to_frame` gives for `thing`."""
    match thing:
        case Task():
            return _task(thing)
        case Dynamics():
            return _transitions(thing) + _starts_and_endings(thing)
        case Solution():
            return [("state", list(thing.states)), ("value", thing.values), *_actions(thing.policy, thing.states)]
        case LongRun():
            return [("state", list(thing.states)), ("gain", thing.gain), ("bias", thing.bias)]
        case LearnedValues():
            return _learned_values(thing)
        case Front():
            return list(zip(thing.objectives, thing.values.T, strict=True))
        case Duels():
            margins = np.array(thing.margins, dtype=float)
            return [("policy", list(thing.names)), *zip(thing.names, margins.T, strict=True)]
        case Run():
            weights = [(f"weight {position}", path) for position, path in enumerate(thing.path.T)]
            return [("step", thing.steps), *weights]
        case Table():
            return [(title, _shown_cells(thing, position)) for position, title in enumerate(thing.header)]
        case Errors() | Levels():
            return [(name, [float(number)]) for name, number in thing._asdict().items()]
        case Report():
            return _findings(thing)
        case Lottery():
            return [("history", list(map(spell_history, thing))), ("probability", _floats(thing.values()))]
        case Mapping() if _is_return_distribution(thing):
            return _returns(thing)
        case Mapping() if _is_policy(thing):
            return [("state", list(thing)), *_actions(thing, list(thing))]
        # The other results are known by the fields that they have.
        case object(policy=Mapping() as policy):
            return [("state", list(policy)), *_actions(policy, list(policy))]
        case object(reward=Mapping()):
            return _rewards_and_discounts(thing)
        case object(verdict="yes", task=Task() as task):
            return _task(task)
        case object(verdict=str() as verdict):
            raise TypeError(f"The verdict is {verdict!r}, so there is no reward to put in a table.")
    raise TypeError(f"There is no table for this {type(thing).__name__}. The help for to_frame lists what has one.")


def _transitions(world: Dynamics) -> Columns:
    return [
        ("state", [world.states[state] for state in world.state.tolist()]),
        ("action", [world.actions[action] for action in world.action.tolist()]),
        ("next_state", [world.states[state] for state in world.next_state.tolist()]),
        ("probability", world.probability),
    ]


def _starts_and_endings(world: Dynamics) -> Columns:
    columns: Columns = [("start_probability", world.start[world.state])]
    if world.endings:
        columns.append(("ending", [world.endings.get(row) for row in range(len(world))]))
    return columns


def _task(task: Task) -> Columns:
    columns = _transitions(task.world)
    if task.objectives:
        columns += [(f"{OBJECTIVE_PREFIX}{name}", reward) for name, reward in task.objectives.items()]
    else:
        columns.append(("reward", task.reward))
    columns.append(("discount", task.discount))
    if (task.interest != 1).any():
        columns.append(("interest", task.interest[task.world.state]))
    return columns + _starts_and_endings(task.world)


def _learned_values(learned: LearnedValues) -> Columns:
    world = learned.policy.world
    columns = [("state", list(world.states)), ("value", learned.values), *_actions(learned.policy, world.states)]
    for position, action in enumerate(world.actions):
        columns.append((f"Q({action})", learned.action_values[:, position]))
    return columns


def _actions(policy: Any, states: Any) -> Columns:
    """One column of actions, or a column of probabilities for each action if the policy is given by probabilities."""
    if not isinstance(policy, Mapping):  # A mixture has no one rule in a state, and an array does not name its actions.
        return []
    rules = [policy.get(state) for state in states]  # A state with one action may be left out.
    if not any(isinstance(rule, Mapping) for rule in rules):
        return [("action", rules)]

    probabilities: dict[Any, Any] = {}
    for position, rule in enumerate(rules):
        if rule is None:
            continue
        for action, chance in rule.items() if isinstance(rule, Mapping) else [(rule, 1)]:
            if action not in probabilities:
                probabilities[action] = np.array([np.nan if other is None else 0.0 for other in rules])
            probabilities[action][position] = as_float(chance)
    return [(f"π({action})", column) for action, column in probabilities.items()]


def _is_return_distribution(mapping: Mapping[Any, Any]) -> bool:
    """Whether the keys are returns, and the values are their probabilities. A policy's actions are never fractions."""
    for outcome, chance in mapping.items():
        parts = outcome if isinstance(outcome, tuple) else (outcome,)
        if not all(isinstance(part, Real) for part in parts) or not isinstance(chance, Fraction | float):
            return False
    return bool(abs(sum(mapping.values()) - 1) <= SUM_TOLERANCE)


def _is_policy(mapping: Mapping[Any, Any]) -> bool:
    """Whether the values could be actions, or their probabilities, and are not just numbers such as values."""
    return len(mapping) > 0 and not any(isinstance(rule, Fraction | float) for rule in mapping.values())


def _returns(distribution: Mapping[Any, Any]) -> Columns:
    returns = np.array(list(distribution), dtype=float)
    if returns.ndim == 1:
        columns: Columns = [("return", returns)]
    else:
        columns = [(f"return {position}", column) for position, column in enumerate(returns.T)]
    return [*columns, ("probability", _floats(distribution.values()))]


def _findings(report: Report) -> Columns:
    findings = list(report.values())
    return [
        ("axiom", [finding.axiom for finding in findings]),
        ("status", [finding.status for finding in findings]),
        ("tried", [finding.tried for finding in findings]),
    ]


def _rewards_and_discounts(result: Any) -> Columns:
    transitions = list(result.reward)
    discounts = result.discount or {}  # There are none if they could not be identified.
    return [
        ("transition", transitions),
        ("reward", _floats(result.reward.values())),
        ("discount", _floats(discounts.get(transition, np.nan) for transition in transitions)),
    ]


def _shown_cells(table: Table, position: int) -> Any:
    """A column of a `Table`, which keeps only text: as numbers if all its cells show one, and otherwise as text."""
    cells = [str(row[position]) for row in table.rows]
    special = {"–": np.nan, "nan": np.nan, "∞": np.inf, "−∞": -np.inf}
    numbers = []
    for cell in cells:
        try:
            numbers.append(special[cell] if cell in special else as_float(re.sub(r",(?=\d{3})", "", cell)))
        except ValueError:
            return cells
    return numbers


def _floats(numbers: Any) -> list[float]:
    return [float(number) for number in numbers]
