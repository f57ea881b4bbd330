"""The sides of a comparison, in any of their forms, and the values that a given reward gives them."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import cache
from itertools import islice
from typing import Any, cast

import numpy as np

from rewardlab.arithmetic import WHOLE_FLOATS, spell
from rewardlab.preferences.comparisons import Limits, Vocabulary
from rewardlab.preferences.lotteries import History, Lottery, sure
from rewardlab.preferences.notation import lottery
from rewardlab.preferences.utilities import MarkovUtility, Utility
from rewardlab.rewards.auditing.naming import StepNames
from rewardlab.rewards.segments import Segment, rows_in
from rewardlab.rounding import ROUNDING, Measured
from rewardlab.tasks.chains import Chain
from rewardlab.tasks.graphs import reachable
from rewardlab.tasks.planning.evaluation import evaluate
from rewardlab.tasks.policies import Policy, as_mapping, choice_probabilities, mixture_parts
from rewardlab.tasks.task import Task

LIMITS = Limits(characters=5_000_000, comparisons=20_000, transitions=200_000, steps=10_000, total_steps=2_000_000)
"""As much as exact arithmetic can evaluate in about a minute."""

WORKING_DIGITS = 40
"""The digits kept in a sum of computed floats. What is dropped is far below the floats' own error."""

LONGEST_LABEL = 70
"""A side whose text is longer than this is cut short, so that a sentence about it can still be read."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """One `side` of a comparison, as a lottery, a mapping or a mixture of mappings, with its `measured` value."""

    side: Any
    measured: Measured

    @property
    def value(self) -> Fraction | float:
        """The value, as a fraction if it is exact."""
        return float(self.measured.value) if self.measured.error else self.measured.value


class Valuation:
    """The values that a task or a utility gives to outcomes. Each different outcome is evaluated once.

    >>> from rewardlab.worlds import driving
    >>> Valuation(driving(step_cost=1)).outcome("drive^5 crash").value
    Fraction(-55, 1)
    """

    def __init__(self, reward: Task | Utility) -> None:
        if not isinstance(reward, Task | Utility):
            hints = [f" Pass its .{name}." for name in ("task", "utility") if hasattr(reward, name)]
            raise TypeError(
                f"The reward must be a Task or a utility such as MarkovUtility, and not a {type(reward).__name__}."
                + "".join(hints[:1])
            )
        self.reward = reward
        self._step_numbers = cache(StepNames(reward).reward_and_discount) if isinstance(reward, Task) else None
        self._vocabulary = Vocabulary(LIMITS, "comparison")
        self._lotteries: dict[tuple[Lottery, float], Outcome] = {}
        self._policies: dict[tuple[tuple[Fraction, bytes], ...], Outcome] = {}
        self._seen: dict[int, tuple[Any, Outcome]] = {}  # Each side is kept, so that its id is never used again.

    def outcome(self, side: Any, number: int = 1) -> Outcome:
        """A side of the comparison with this `number`: text, a lottery, a history, a segment or a policy."""
        if id(side) not in self._seen:
            chances = self._as_lottery(side)
            outcome = self._of_policy(side) if chances is None else self._of_lottery(chances, number)
            self._seen[id(side)] = (side, outcome)
        return self._seen[id(side)][1]

    def gap(self, first: Outcome, second: Outcome) -> Measured:
        """How much better the first outcome is. Its `sign` is 0 if rounding could account for that."""
        gap = first.measured.minus(second.measured)
        are_lotteries = isinstance(first.side, Lottery) and isinstance(second.side, Lottery)
        may_be_rounding = bool(gap.error) and gap.sign == 0
        has_bounds = isinstance(self.reward, Task | MarkovUtility)
        if are_lotteries and (may_be_rounding or not has_bounds):  # The utility knows which errors cancel.
            return self._utility(first.side, second.side).gap(first.side, second.side)
        return gap

    def _as_lottery(self, side: Any) -> Lottery | None:
        """The lottery that a side stands for, or None if it may be a policy."""
        if isinstance(side, Lottery):
            return side
        if isinstance(side, str):
            return lottery(side)
        if isinstance(side, Segment):
            if isinstance(self.reward, Task):
                rows_in(self.reward, side)
            has_triples = isinstance(self.reward, MarkovUtility) and side.transitions[0] in self.reward.reward
            return sure(*side.transitions) if has_triples else side.lottery
        if not isinstance(side, list | tuple):
            return None
        if not isinstance(self.reward, Task):
            return sure(*side) if isinstance(side, tuple) or all(map(_is_a_step, side)) else None
        if not all(map(_is_a_step, side)):
            return None
        if _is_a_policy(self.reward, side):
            raise ValueError(
                f"{side!r:.60} could be a history or a policy. Write a history as text or with rl.sure, "
                "and a policy as {state: action} or as a NumPy array."
            )
        return sure(*side)

    def _of_lottery(self, chances: Lottery, number: int) -> Outcome:
        key = (chances, chances.rounding)
        if key not in self._lotteries:
            for history in chances:
                self._vocabulary.admit(number, history)
            self._lotteries[key] = Outcome(chances, _measure(self._utility(chances), chances))
        return self._lotteries[key]

    def _utility(self, *lotteries: Lottery) -> Utility:
        """The given utility, or else the task's utility for the steps that these lotteries take."""
        if self._step_numbers is None:
            return cast(Utility, self.reward)
        steps = dict.fromkeys(step for chances in lotteries for history in chances for step in history)
        rewards = {step: self._step_numbers(step)[0] for step in steps}
        discounts = {step: self._step_numbers(step)[1] for step in steps}
        return _TaskUtility(rewards, discounts)

    def _of_policy(self, policy: Any) -> Outcome:
        if not isinstance(self.reward, Task):
            raise TypeError(
                f"{policy!r:.60} is not text, a lottery, a history or a segment. If it is a policy, give the reward "
                "as a Task, since a policy's value depends on the dynamics."
            )
        parts = [(weight, as_mapping(self.reward.world, part)) for weight, part in mixture_parts(policy)]
        key = tuple((weight, choice_probabilities(self.reward.world, part).tobytes()) for weight, part in parts)
        if key not in self._policies:
            value = Fraction(0)
            error = 0.0
            for weight, part in parts:
                measured = _start_value(self.reward, part)
                value += weight * measured.value
                error += float(weight) * measured.error
            self._policies[key] = Outcome(parts[0][1] if len(parts) == 1 else parts, Measured(value, error))
        return self._policies[key]


class _TaskUtility(MarkovUtility):
    """A history with a computed float has no exact value, so its sum is rounded. Exact fractions would grow long."""

    def _discounted_reward(self, history: History) -> Fraction:
        if not any(self._rounding[step] for step in history):
            return super()._discounted_reward(history)
        total = Decimal(0)
        with localcontext(prec=WORKING_DIGITS):
            for step in reversed(history):
                reward = self._reward[step]
                discount = self._discount[step]
                total = (
                    Decimal(reward.numerator) / reward.denominator + total * discount.numerator / discount.denominator
                )
        return Fraction(total)


def _measure(utility: Utility, chances: Lottery) -> Measured:
    """A lottery's utility. That of a Markov utility comes with a bound on its rounding error."""
    if isinstance(utility, MarkovUtility):
        return utility.gap(chances, sure())  # The empty history has the utility 0.
    return Measured(utility(chances))


def _is_a_step(entry: object) -> bool:
    return isinstance(entry, str) or (isinstance(entry, tuple) and len(entry) == 3)


def _is_a_policy(task: Task, entries: Any) -> bool:
    if len(entries) != len(task.states):
        return False
    try:
        choice_probabilities(task.world, entries)
    except (TypeError, ValueError):
        return False
    return True


def _start_value(task: Task, policy: Policy) -> Measured:
    """Rewards that the policy never collects are left out, since a large one would widen the bound on the error."""
    chain = Chain(task.world, policy)
    is_visited = reachable(chain.matrix(task.discount), task.world.start > 0)
    collected = np.where(is_visited[task.world.state] & (chain.flow > 0), task.reward, 0)
    solution = evaluate(task.replace(reward=collected), policy)
    size = abs(solution.values[is_visited]).max() + chain.expect(abs(collected)).max()
    return Measured(Fraction(solution.start_value), float(solution.error_bound + ROUNDING * size))


def label(side: Any, beside: Any = None) -> str:
    """A side in a few words. A policy that stands `beside` another shows only the states in which they differ.

    >>> label({"rank": "wait", "road": "drive"}, beside={"rank": "go", "road": "drive"})
    "{'rank': 'wait', …}"
    """
    if isinstance(side, Lottery):
        text = str(side)
    elif isinstance(side, Mapping):
        is_beside_a_policy = isinstance(beside, Mapping) and not isinstance(beside, Lottery)
        other = beside if is_beside_a_policy else {}
        differing = (state for state in side if other.get(state) != side[state])
        states = list(islice(differing, LONGEST_LABEL)) or list(islice(side, LONGEST_LABEL))
        entries = [f"{state!r}: {side[state]!r}" for state in states]
        if len(states) < len(side):
            entries.append("…")
        text = "{" + ", ".join(entries) + "}"
    else:
        text = " + ".join(f"{spell(weight)} {label(part)}" for weight, part in side)
    if len(text) <= LONGEST_LABEL:
        return text
    half = LONGEST_LABEL // 2 - 1
    return f"{text[:half]} … {text[-half:]}"


def spell_values(*values: Fraction | float) -> list[str]:
    """Some values to four significant digits, or to as many more as tell the different ones apart.

    >>> spell_values(-55, 1 / 3), spell_values(1.00001, 1.00002)
    (['−55', '0.3333'], ['1.00001', '1.00002'])
    """
    numbers = [float(value) + 0.0 for value in values]
    digits = 4
    while len({f"{number:.{digits}g}" for number in numbers}) < len(set(numbers)):
        digits += 1
    return [_to_digits(number, digits) for number in numbers]


def _to_digits(number: float, digits: int) -> str:
    is_long_and_whole = 10**digits <= abs(number) < WHOLE_FLOATS
    text = f"{number:,.0f}" if is_long_and_whole else f"{number:,.{digits}g}"
    return text.replace("-", "−")
