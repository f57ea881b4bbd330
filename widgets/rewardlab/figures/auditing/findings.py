"""What the checks of an audit give back: findings, each with a sentence, a picture and a witness."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from rewardlab.explorer.frames import Figure
from rewardlab.explorer.tables import Table
from rewardlab.tasks.dynamics import State
from rewardlab.tasks.endings import EndlessLoopError
from rewardlab.tasks.planning.evaluation import evaluate
from rewardlab.tasks.policies import Choices, Policy
from rewardlab.tasks.task import Task

NO_VALUE = "no value: it loops for ever"


class Replayable(Protocol):
    """A witness: something that lets the reader confirm a finding without the check that found it."""

    def replay(self) -> Table:
        """The numbers behind the finding, computed afresh."""


@dataclass(frozen=True, repr=False, eq=False)
class Replay:
    """A witness that consists of some policies, and the tasks in which to evaluate them.

    Attributes
    ----------
    tasks : mapping from name to Task
    policies : mapping from name to policy
    start : state, optional
        The state whose value is wanted. By default, the value is that of each task's start distribution.

    Examples
    --------
    >>> from rewardlab import Dynamics
    >>> world = Dynamics([("rank", "wait", "rank", 1), ("rank", "drive", "rank", 1)], start={"rank": 1})
    >>> task = Task(world, reward=[0, 1], discount=0.9)
    >>> Replay({"value": task}, {"wait": {"rank": "wait"}, "drive": {"rank": "drive"}}).replay()
    policy  value
    wait    0.000
    drive   10.000
    """

    tasks: Mapping[str, Task]
    policies: Mapping[str, Policy]
    start: State | None = None

    def replay(self, places: int = 3) -> Table:
        """Evaluate each policy in each task afresh.

        Parameters
        ----------
        places : int
            The decimals to show.

        Returns
        -------
        Table
            A row for each policy, and a column for each task.
        """
        rows = []
        for name in self.policies:
            values = [self.value(name, task) for task in self.tasks]
            rows.append([name, *(NO_VALUE if value is None else value for value in values)])
        return Table(["policy", *self.tasks], rows, places)

    def value(self, policy: str, task: str) -> float | None:
        """One cell of the table that `replay` gives.

        Parameters
        ----------
        policy, task : str
            A name in `policies`, and a name in `tasks`.

        Returns
        -------
        float or None
            None if the policy has no value, because it collects reward for ever with no discount.
        """
        chosen = self.tasks[task]
        followed = self.policies[policy]
        if self.start is not None:
            if isinstance(followed, Choices) and followed.world is chosen.world:
                followed = chosen.world.choice_action[followed.chosen]  # another MDP would read it state by state
            world = chosen.world.starting({self.start: 1})
            chosen = Task(world, reward=chosen.reward, discount=chosen.discount)
        try:
            return evaluate(chosen, followed).start_value
        except EndlessLoopError:
            return None

    def __repr__(self) -> str:
        start = "" if self.start is None else f", start={self.start!r}"
        return f"Replay(tasks={list(self.tasks)}, policies={list(self.policies)}{start})"


@dataclass(frozen=True, repr=False, eq=False)
class AuditFinding:
    """One thing that an audit found.

    Attributes
    ----------
    check : str
        The name of the check that found it.
    is_alarm : bool
        Whether it is a sign of a flaw. Otherwise it is a note.
    sentence : str
    figure : dict
        A plotly figure that shows it.
    witness : Replay
        `witness.replay()` computes the numbers behind the sentence afresh.
    """

    check: str
    is_alarm: bool
    sentence: str
    figure: Figure
    witness: Replayable

    def __repr__(self) -> str:
        return f"{'Alarm' if self.is_alarm else 'Note'} ({self.check}): {self.sentence}"


@dataclass(frozen=True, eq=False)
class CheckResult:
    """The outcome of one check.

    Attributes
    ----------
    check : str
        The check's name.
    checked : str
        A sentence on exactly what was examined, or on why it could not be.
    findings : list of AuditFinding
    ran : bool
        False if the check could not be made.
    caveat : str
        What the check could not judge although it ran, if the reader should be told.
    """

    check: str
    checked: str
    findings: list[AuditFinding] = field(default_factory=list)
    ran: bool = True
    caveat: str = ""
