"""`audit`: every check of a reward, in one report to read before a training run."""

import textwrap
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rewardlab.arithmetic import ConvergenceError, counted, listed
from rewardlab.explorer.core import Explorer, explore
from rewardlab.explorer.sections import Document, Passage
from rewardlab.figures.auditing.behaviour import EARLY_ENDINGS, LOOPS, check_loops, check_quitting
from rewardlab.figures.auditing.comparison_checks import CHECK as COMPARISONS
from rewardlab.figures.auditing.comparison_checks import check_comparisons
from rewardlab.figures.auditing.findings import AuditFinding, CheckResult
from rewardlab.figures.auditing.intended import CHECK as INTENDED
from rewardlab.figures.auditing.intended import check_intended
from rewardlab.figures.auditing.sensitivity import DISCOUNTS, RANGES, check_discounts, check_ranges
from rewardlab.progress import counting, shows_progress
from rewardlab.rewards.auditing.episodes import same_table
from rewardlab.rewards.matching import on_same_rows
from rewardlab.tasks.endings import EndlessLoopError
from rewardlab.tasks.task import PerRow, Task

LINE_WIDTH = 76
"""Printed lines of this length fit the book's pages."""

CAUTION = "An audit finds only the flaws that it looks for."


class Audit(Document):
    """What `audit` found, and what it examined.

    Print it for the alarms, and the first note of each check. Show it as a cell's last line for every finding with its
    picture, or write that to one file that works offline with `to_html(path)`.

    Attributes
    ----------
    checks : list of CheckResult
        Each has the name of its `check`, whether it `ran`, a sentence on what it `checked`, and its `findings`.
    findings : list of AuditFinding
        The alarms, and then the notes. Each has a `sentence`, a `figure` and a `witness` to replay.
    alarms : list of AuditFinding
        The findings that are signs of a flaw.
    """

    def __init__(self, checks: list[CheckResult]) -> None:
        self.checks = checks
        found = [finding for check in checks for finding in check.findings]
        self.alarms = [finding for finding in found if finding.is_alarm]
        self.findings = self.alarms + [finding for finding in found if not finding.is_alarm]

    def __repr__(self) -> str:
        paragraphs = [self._headline(), *map(repr, self.alarms)]
        for check in self.checks:
            notes = [finding for finding in check.findings if not finding.is_alarm]
            if notes:
                others = f" ({len(notes) - 1} more in .findings.)" if len(notes) > 1 else ""
                paragraphs.append(f"{notes[0]!r}{others}")
        made = [check.check for check in self.checks if check.ran]
        if made:
            paragraphs.append(f"Checked: {listed(made)}.")
        paragraphs += [f"Limit ({check.check}): {check.caveat}" for check in self.checks if check.caveat]
        paragraphs += [f"Not checked ({check.check}): {check.checked}" for check in self.checks if not check.ran]
        return "\n".join(textwrap.fill(paragraph, LINE_WIDTH, subsequent_indent="  ") for paragraph in paragraphs)

    def _headline(self) -> str:
        alarms = counted(len(self.alarms), "alarm") if self.alarms else "no alarm"
        notes = counted(len(self.findings) - len(self.alarms), "note")
        return f"Audit: {alarms}, {notes}. {CAUTION}"

    def _parts(self) -> list[Passage | Explorer]:
        parts: list[Passage | Explorer] = [Passage(self._headline())]
        for number, finding in enumerate(self.findings):
            kind = "Alarm" if finding.is_alarm else "Note"
            parts.append(Passage(f"{kind}: {finding.check}", is_urgent=finding.is_alarm))
            parts.append(explore(partial(_frame, finding)))
            parts.append(_witness(finding, number))
        for title, ran in [("What was checked", True), ("What was not checked", False)]:
            chosen = [check for check in self.checks if check.ran == ran]
            points = [f"{check.check.capitalize()}. {check.checked} {check.caveat}".strip() for check in chosen]
            if points:
                parts.append(Passage(title, points))
        return parts


def _frame(finding: AuditFinding) -> tuple[Any, str]:
    return finding.figure, finding.sentence


def _witness(finding: AuditFinding, number: int) -> Passage:
    title = f"The witness: findings[{number}].witness.replay()"
    try:
        return Passage(title, table=finding.witness.replay(), is_folded=True)
    except ConvergenceError as error:
        return Passage(title, [str(error)], is_folded=True)


@shows_progress("Auditing the reward")
def audit(task: Task, intended: Task | PerRow | None = None, comparisons: Any = None) -> Audit:
    """Look for flaws in a task's reward, and report what was checked.

    An *alarm* is a sign of a flaw, and a *note* is something to know. No report shows that a reward is right.

    **Loops.** An *ending* is a step with discount 0, or into a terminal state. A *loop* is a reachable set of states
    that a policy never leaves, with no ending. It is an alarm if staying in one is optimal, even in a tie, or if one
    gains reward for ever with no discount. A loop that pays but is not optimal is a note. In a task with no ending,
    loops are not judged. If lasting for ever is the goal although episodes can end, say so with `intended`.

    If each state is (place, steps), as with a time limit, loops and early endings are judged with the count left out.

    **Early endings.** It is an alarm if an optimal action may end the episode, or enter a dead end, where

    - that ending pays at most 0, and a later one that pays more is still in reach,
    - another action has less risk of giving that up, and
    - the agent welcomes the outcome: r + γ v(s′) ≥ v(s). So a risk that is taken on the way to a goal is no alarm.

    If the early ending pays more than 0, it may be a goal of its own, and it is a note. Endings that pay the same can
    be told apart only with `intended`. An ending's pay is the reward of its last step, which shaping changes. So audit
    a reward with several endings before it is shaped, or give `intended`.

    **Discounts and ranges.** The discounts at which the optimal policy changes, and how far each reward, or a constant
    that is added to all, can move before it does.

    Parameters
    ----------
    task : Task
        It has the reward to audit.
    intended : Task, or a reward as for `Task`, optional
        The reward that is really meant. The audit then adds the regret, a pair of policies that the two rewards order
        oppositely, and a Goodhart curve. It also lets this task say which steps finish, and which endings are failures.
    comparisons : str, Path or list, optional
        Comparisons that the reward should agree with. The audit reports those that it fails.

    Returns
    -------
    Audit
        A check that cannot be made, as when the task has no optimal value, is listed with the reason.

    Raises
    ------
    TypeError
        If `task` is not a `Task`.
    ValueError
        If the task has several objectives, or if `intended` or `comparisons` does not fit it.

    Examples
    --------
    With 3 added to every reward, the taxi never delivers.

    >>> from rewardlab.worlds import taxi
    >>> report = audit(taxi().replace(reward=taxi().reward + 3))
    >>> report.alarms[0].check
    'loops'
    >>> report.alarms[0].witness.replay()
    policy            value
    stay in the loop  20.000
    finish            18.229
    """
    if not isinstance(task, Task):
        raise TypeError(f"An audit needs a Task, not a {type(task).__name__}. For an environment, use from_gymnasium.")
    task = task.replace(reward=task.reward)  # a task with several objectives is refused here
    if intended is not None and not isinstance(intended, Task):
        intended = task.replace(reward=intended)
    elif intended is not None and not same_table(task.world, intended.world):
        intended = on_same_rows(task, intended)

    checks = {
        # The reader's own input comes first, so that a mistake in it is reported at once.
        COMPARISONS: partial(_against_comparisons, task, comparisons),
        INTENDED: partial(_against_intended, task, intended),
        LOOPS: partial(check_loops, task, intended),
        EARLY_ENDINGS: partial(check_quitting, task, intended),
        DISCOUNTS: partial(check_discounts, task),
        RANGES: partial(check_ranges, task),
    }
    results = {name: _attempt(name, check) for name, check in counting(checks.items(), "checks")}
    return Audit([results[name] for name in (LOOPS, EARLY_ENDINGS, COMPARISONS, INTENDED, DISCOUNTS, RANGES)])


def _attempt(name: str, check: Callable[[], CheckResult]) -> CheckResult:
    """The result of a check, or else the reason why this task does not allow it."""
    try:
        return check()
    except EndlessLoopError as error:
        return CheckResult(name, f"The task has no optimal value. {error}", ran=False)
    except ConvergenceError as error:
        return CheckResult(name, str(error), ran=False)


def _against_comparisons(task: Task, comparisons: Any) -> CheckResult:
    if comparisons is None:
        return CheckResult(COMPARISONS, "None were given.", ran=False)
    return check_comparisons(task, comparisons)


def _against_intended(task: Task, intended: Task | None) -> CheckResult:
    """Rewards can be compared only under the same discounts. The other checks can still use the intended endings."""
    if intended is None:
        return CheckResult(INTENDED, "None was given.", ran=False)
    if not np.array_equal(task.discount, intended.discount):
        return CheckResult(INTENDED, "Its discounts differ, so the two rewards were not compared.", ran=False)
    return check_intended(task, intended)
