"""The finding of `hidden_constant`: what changes, and what does not, when c is added to every learned reward."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from rewardlab.arithmetic import exact
from rewardlab.rewards.answers import hides_a_constant, likelihood_of, read_answers
from rewardlab.rewards.consequences import FITTED_TIE, Consequence, consequence, start_value
from rewardlab.rewards.features import RewardForm, read_features
from rewardlab.rewards.learning import learn_reward
from rewardlab.rewards.raters import simulated_rater
from rewardlab.rewards.segments import all_segments
from rewardlab.rounding import cancelled
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.planning.solver import solve
from rewardlab.tasks.policies import Choices
from rewardlab.tasks.task import Task

ASKED = 100
"""How many times a simulated rater is asked each question."""

WIDEST_GAP = 10
"""The widest gap in a question, in temperatures. The loser of a wider one is too rarely chosen to fit it.
The temperature is 1 unless that would make the widest gap larger than this, or smaller than its inverse."""

MAX_ROWS = 5_000
"""The most transitions for which answers are simulated. A fit cannot have more unknowns."""

MAX_SWITCHES = 4
"""The slider gets a stop where the regret jumps, unless it does so more often than this."""

SAME_SHIFT = 1e-6
"""Values of c that differ by less than this part of the slider's reach are the same, within the fit's accuracy."""

LARGEST_DENOMINATOR = 20
"""A fraction with a larger denominator is easier to read as a decimal."""


class Line(NamedTuple):
    """A `policy` whose value under the learned reward is `level` + `slope` × c, and its true `regret`."""

    policy: Choices
    level: float
    slope: float
    regret: float


class ShiftedReward:
    """A reward that is learned from some answers, with a constant c to be added to it.

    If the answers hide the constant, c is the reward of the best action in the likeliest start. Otherwise c = 0 is the
    fit itself.

    Attributes
    ----------
    is_hidden : bool
        Whether the likelihood is the same for every c.
    reward : array of shape (rows,)
        The reward at c = 0.
    fitted_shift : float
        The c that gives the fit itself.
    """

    def __init__(self, task: Task, answers: Any, form: RewardForm, penalty: float | None) -> None:
        self.task = task
        self.optimal = solve(task)
        tally, is_seen = read_answers(task, answers)
        fitted = learn_reward(task, tally, reward=form, penalty=penalty).task.reward
        self.is_hidden = hides_a_constant(task, tally, is_seen)
        self.fitted_shift = self._first_reward(fitted) if self.is_hidden else 0.0
        self.reward = cancelled(fitted - self.fitted_shift, abs(fitted))

        # The likelihood has two weights, for this reward and for the constant.
        parts = read_features(task.world, {"reward": self.reward, "constant": 1})
        self._likelihood = likelihood_of(task, tally, parts, is_seen)
        self._consequences: dict[float, Consequence] = {}

    def _first_reward(self, reward: Floats) -> float:
        world = self.task.world
        choice = self.optimal.policy.chosen[world.start.argmax()]
        return float(world.expect(reward)[choice])

    def log_likelihood(self, c: float) -> float:
        """The mean log-likelihood of an answer."""
        basis = self._likelihood.model.basis
        weights = [1.0 if parameter.name == "reward" else c for parameter in basis.parameters]
        return self._likelihood.at(weights * basis.units).log_likelihood / float(self._likelihood.total.sum())

    def consequence(self, c: float) -> Consequence:
        """What planning with the shifted reward truly achieves."""
        if c not in self._consequences:
            shifted = self.task.replace(reward=cancelled(self.reward + c, abs(self.reward)))
            self._consequences[c] = consequence(self.task, self.optimal, shifted)
        return self._consequences[c]

    def plan_along(self, stops: list[float]) -> None:
        """Find the consequence at each of some rising values of c, by bisection.

        A policy's values are linear in c. So one that is optimal at two stops is optimal at all those between them.
        """
        first = self.consequence(stops[0])
        last = self.consequence(stops[-1])
        least, most = first.regret_range
        if first.policy is not None and first == last and least == most:  # a tie that matters may end in between
            self._consequences |= dict.fromkeys(stops, first)
        elif len(stops) > 2:
            middle = len(stops) // 2
            self.plan_along(stops[: middle + 1])
            self.plan_along(stops[middle:])

    def line(self, c: float) -> Line | None:
        """The line of the policy that is optimal at c. It is None if no policy is, or if that one never ends."""
        found = self.consequence(c)
        if found.policy is None:
            return None
        level = start_value(self.task.replace(reward=self.reward), found.policy)
        slope = start_value(self.task.replace(reward=1), found.policy)
        return Line(found.policy, level, slope, found.regret) if math.isfinite(level + slope) else None


def exact_answers(task: Task, model: str) -> list[Any]:
    """A simulated rater's expected answers about single steps. Each is compared with the next in order of score."""
    if len(task.world) > MAX_ROWS:
        raise ValueError(
            f"The task has {len(task.world):,} transitions, and answers are simulated for at most {MAX_ROWS:,}. "
            "Give answers of your own."
        )
    scores = simulated_rater(task, model).step_scores
    has_a_score = ~np.isnan(scores)  # A step into an endless loop has no regret.
    steps = [step for step in all_segments(task, length=1) if has_a_score[step.rows[0]]]
    steps.sort(key=lambda step: scores[step.rows[0]])
    if len(steps) < 2:
        raise ValueError("The task has only one transition that a rater can score, so there is nothing to compare.")
    widest = float(np.diff([scores[step.rows[0]] for step in steps]).max())
    temperature = min(max(1, widest / WIDEST_GAP), WIDEST_GAP * widest) or 1
    shares = simulated_rater(task, model, temperature).shares(pairwise(steps), ASKED)
    lotteries = {step: step.lottery for step in steps}  # each is in four rows
    return [(lotteries[a], lotteries[b], answer, count) for a, b, answer, count in shares]


def switches(shifted: ShiftedReward, stops: list[float]) -> list[float]:
    """The values of c, between neighbouring stops, at which two policies with different regrets tie."""
    shifted.plan_along(stops)
    jumps = [(a, b) for a, b in pairwise(stops) if _differ(shifted.consequence(a), shifted.consequence(b))]
    if len(jumps) > MAX_SWITCHES:
        return []
    error = SAME_SHIFT * stops[-1]
    found = []
    for low, high in jumps:
        before = shifted.line(low)
        after = shifted.line(high)
        if before and after and before.slope != after.slope:
            crossing = (before.level - after.level) / (after.slope - before.slope)
            if low + error < crossing < high - error:
                found.append(_simplified(crossing))
    return found


def _simplified(c: float) -> float:
    """A simple fraction such as 1/9, if `c` is one within the fit's accuracy."""
    simple = float(exact(c).limit_denominator(LARGEST_DENOMINATOR))
    return simple if math.isclose(simple, c, rel_tol=FITTED_TIE / 10) else c


def _differ(first: Consequence, second: Consequence) -> bool:
    return first.policy is not None and second.policy is not None and not math.isclose(first.regret, second.regret)
