"""Simulated raters, which compare two segments by their partial return or by their regret (Knox et al. 2022)."""

import math
from collections.abc import Iterable

import numpy as np
from scipy.special import expit

from rewardlab.arithmetic import Number, as_float, in_unit_interval
from rewardlab.progress import counting, shows_progress
from rewardlab.rewards.segments import Pair, Segment, require_a_task, rows_in
from rewardlab.rounding import ROUNDING, cancelled
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.learning.sampling import uniform_numbers
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.solver import solve
from rewardlab.tasks.task import Task

MODELS = ("partial return", "regret")

STREAM = 24
"""Joined to a rater's seed, so that its noise is independent of segments that were drawn with the same seed."""


class SimulatedRater:
    """A noisy judge of segments, as `simulated_rater` makes it. Call it on two segments for an answer of 1, 0 or −1.

    Attributes
    ----------
    task : Task
    model : str
        "partial return" or "regret".
    temperature, lapse : float
    step_scores : array of shape (rows,)
        What each step adds to a segment's score, before discounting: its reward, or its optimal advantage.
    """

    def __init__(self, task: Task, model: str, temperature: float, lapse: float, seed: int) -> None:
        self.task = task
        self.model = model
        self.temperature = temperature
        self.lapse = lapse
        self.step_scores = task.reward
        self._step_errors = ROUNDING * abs(task.reward)
        if model == "regret":
            self.step_scores, self._step_errors = optimal_advantages(task)
        self._uniforms = uniform_numbers(np.random.SeedSequence([seed, STREAM]).generate_state(1).item())

    def score(self, segment: Segment) -> float:
        """The segment's partial return Σ Γₖ rₖ, or for a regret rater Σ Γₖ A*(sₖ, aₖ), which is at most 0.

        Parameters
        ----------
        segment : Segment

        Returns
        -------
        float
        """
        score, _ = self._score_and_error(segment)
        return score

    def probability(self, a: Segment, b: Segment) -> float:
        """The probability of choosing `a`. At temperature 0, a tie counts as half.

        Parameters
        ----------
        a, b : Segment

        Returns
        -------
        float
        """
        return self.lapse / 2 + (1 - self.lapse) * self._attentive_probability(a, b)

    @shows_progress("Answering")
    def answer(self, pairs: Iterable[Pair]) -> list[tuple[Segment, Segment, int]]:
        """One random answer for each pair.

        Parameters
        ----------
        pairs : iterable of (Segment, Segment)

        Returns
        -------
        list of (a, b, answer)
            The answer is 1 for a, −1 for b, and 0 for a tie, which only a rater at temperature 0 gives.
        """
        return [(a, b, self(a, b)) for a, b in counting(pairs, "pairs")]

    @shows_progress("Answering")
    def shares(self, pairs: Iterable[Pair], count: Number = 1) -> list[tuple[Segment, Segment, int, float]]:
        """The expected numbers of answers each way. They show what is learned when there is no sampling error.

        Parameters
        ----------
        pairs : iterable of (Segment, Segment)
        count : number
            How many times each pair is asked.

        Returns
        -------
        list of (a, b, answer, count)
            The counts need not be whole. An answer that is never given is left out.
        """
        times = as_float(count, "The count")
        rows = []
        for a, b in counting(pairs, "pairs"):
            rows.append((a, b, 1, times * self.probability(a, b)))
            rows.append((a, b, -1, times * self.probability(b, a)))
        return [row for row in rows if row[-1] != 0]

    def __call__(self, a: Segment, b: Segment) -> int:
        """One random answer: 1 for `a`, −1 for `b`, or 0 for a tie."""
        has_lapsed = next(self._uniforms) < self.lapse
        chance = 0.5 if has_lapsed else self._attentive_probability(a, b)
        uniform = next(self._uniforms)
        if self.temperature == 0 and chance == 0.5 and not has_lapsed:
            return 0
        return 1 if uniform < chance else -1

    def _attentive_probability(self, a: Segment, b: Segment) -> float:
        score_a, error_a = self._score_and_error(a)
        score_b, error_b = self._score_and_error(b)
        gap = score_a - score_b
        if abs(gap) <= error_a + error_b:
            return 0.5
        if self.temperature == 0:
            return float(gap > 0)
        return float(expit(gap / self.temperature))

    def _score_and_error(self, segment: Segment) -> tuple[float, float]:
        score = 0.0
        error = 0.0
        weight = 1.0
        for row in rows_in(self.task, segment):
            score += weight * self.step_scores.item(row)
            error += weight * self._step_errors.item(row)
            weight *= self.task.discount.item(row)
        if math.isnan(score):
            raise ValueError(
                f"{segment!r:.200} has no regret, because it may enter a state that has no optimal value: "
                "from there, reward is collected for ever with no discount."
            )
        return score, error

    def __repr__(self) -> str:
        return f"SimulatedRater({self.model}, temperature {self.temperature:g}, lapse {self.lapse:g})"


def optimal_advantages(task: Task) -> tuple[Floats, Floats]:
    """For each row, A*(s, a) = Q*(s, a) − V*(s), and a bound on its error. It is NaN where either has no value."""
    optimal = solve(task)
    bellman = Bellman(task)
    state_values = optimal.values[bellman.state]
    size = bellman.size + bellman.matrix @ abs(optimal.values) + abs(state_values)
    advantage = cancelled(bellman.choice_values(optimal.values) - state_values, size)
    error = ROUNDING * size + 2 * optimal.error_bound
    return np.minimum(advantage, 0)[task.world.choice], error[task.world.choice]


@shows_progress("Making a rater")
def simulated_rater(
    task: Task, model: str = "partial return", temperature: Number = 1, lapse: Number = 0, seed: int = 0
) -> SimulatedRater:
    """A simulated rater, who knows the task's reward and compares segments with noise.

    Pr(a is chosen) = lapse / 2 + (1 − lapse) σ((score(a) − score(b)) / temperature)

    Here σ is the logistic function. With Γₖ the product of the discounts before step k, the score is the partial return
    Σ Γₖ rₖ, or else Σ Γₖ A*(sₖ, aₖ). The optimal advantage A* = Q* − V* is minus the regret of one action.

    Parameters
    ----------
    task : Task
    model : {"partial return", "regret"}
        What the rater scores: the reward that a segment collected, or how good its decisions were.
    temperature : number
        The noise, in units of reward. At 0 the higher score always wins, and equal scores tie.
    lapse : number
        The probability of answering by the toss of a coin.
    seed : int
        The same seed gives the same answers to the same sequence of pairs.

    Returns
    -------
    SimulatedRater
        `rater(a, b)` gives one answer, `rater.answer(pairs)` gives many, and `rater.probability(a, b)` their chance.

    Raises
    ------
    ValueError
        If there is no such model, if the temperature is negative, or if the lapse is not a probability.
    EndlessLoopError
        For a regret rater, if the task's start has no optimal value.

    Examples
    --------
    Ending the shift pays 2 and a fare pays 1, but going on taking fares is worth 10.

    >>> import rewardlab as rl
    >>> task = rl.worlds.last_fare()
    >>> finish, stay = rl.all_segments(task, length=1)
    >>> round(simulated_rater(task).probability(finish, stay), 4)
    0.7311
    >>> round(simulated_rater(task, "regret").probability(finish, stay), 4)
    0.0003
    """
    require_a_task(task)
    if model not in MODELS:
        raise ValueError(f"There is no model {model!r} of a rater. The models are {MODELS}.")
    noise = as_float(temperature, "The temperature")
    if not 0 <= noise < np.inf:
        raise ValueError(f"The temperature is {temperature}, and must be a finite number from 0 up.")
    return SimulatedRater(task, model, noise, float(in_unit_interval(lapse, "The lapse")), seed)
