"""Answers about a task's segments, in the form that `fit` takes, and their likelihood under a model of the reward."""

from typing import Any

import numpy as np

from rewardlab.preferences.fitting.likelihood import Likelihood
from rewardlab.preferences.fitting.models import Model
from rewardlab.preferences.fitting.questions import as_matrix, gather
from rewardlab.preferences.tallies import Tally
from rewardlab.preferences.tally_reading import read_tally
from rewardlab.rewards.features import Features, read_features
from rewardlab.rewards.names import transition_names
from rewardlab.tasks.dynamics import Flags
from rewardlab.tasks.task import Task


def read_answers(task: Task, answers: Any) -> tuple[Tally, Flags]:
    """The tally of some answers, and for each row of the task whether they mention it.

    The answers are anything that `fit` takes, with a segment allowed in place of a lottery.
    """
    tally = read_tally(answers)
    histories = as_matrix(tally.options).histories
    names = transition_names(task.world)
    row_of: dict[Any, int] = {name: row for row, name in enumerate(names)}
    unknown = [name for name in histories.transitions if name not in row_of]
    if unknown:
        raise ValueError(
            f"The answers mention {unknown[0]!r:.100}, which is not a transition of this task. "
            f"Its transitions have names such as {names[0]!r}, and transition_names(task.world) lists them."
        )
    ends = [name for name in histories.followed if task.discount[row_of[name]] == 0]
    if ends:
        raise ValueError(f"An answer goes on after {ends[0]!r}, which ends an episode in this task.")
    is_seen = np.zeros(len(names), dtype=bool)
    is_seen[[row_of[name] for name in histories.transitions]] = True
    return tally, is_seen


def likelihood_of(task: Task, tally: Tally, features: Features, is_described: Flags) -> Likelihood:
    """The likelihood of the answers, with the task's discounts. It has a weight for each feature of some rows."""
    names = transition_names(task.world)
    rows = np.flatnonzero(is_described).tolist()
    options = as_matrix(tally.options)
    discount = {names[row]: task.discount[row] for row in rows}
    model = Model(options.histories, discount, features={names[row]: features.of_row(row) for row in rows})
    return Likelihood(model, options, gather(tally))


def hides_a_constant(task: Task, tally: Tally, is_seen: Flags) -> bool:
    """Whether adding a constant to every reward changes no answer's probability, as when lengths are always equal."""
    likelihood = likelihood_of(task, tally, read_features(task.world, {"constant": 1}), is_seen)
    return bool(abs(likelihood.at(likelihood.model.start()).design).sum() == 0)
