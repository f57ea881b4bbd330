"""`diagnose`: from text to a verdict, with a reward that fits or an irreducible conflict, and an explanation."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from rewardlab.arithmetic import Number, as_fraction, exact, in_unit_interval, spell
from rewardlab.preferences.comparisons import Comparison, read_comparisons
from rewardlab.preferences.diagnosis import algebraic
from rewardlab.preferences.diagnosis.algebraic import Root
from rewardlab.preferences.diagnosis.deciding import Conflict, Discounting, Fit, settle, simplest
from rewardlab.preferences.diagnosis.linear import utility_rows
from rewardlab.preferences.inequalities import Deadline, OutOfTime, decide
from rewardlab.preferences.utilities import MarkovUtility


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """The `verdict` is "yes", "no" or "unknown".

    With "yes", `reward` and `discount` give each transition a `Fraction`, or a `Root` if it is irrational.
    With "no", `conflict` lists line numbers from 1, and `breaks` is "expected utility", "Axiom 5", "constant discount"
    or "given discount". If time ran out after the proof, `irreducible` is False or `breaks` is None.
    """

    verdict: str
    explanation: str
    reward: Mapping[str, Fraction | Root] | None = None
    discount: Mapping[str, Fraction | Root] | None = None
    lines: Sequence[Comparison] = field(default=())
    breaks: str | None = None
    irreducible: bool = False

    @property
    def conflict(self) -> list[int] | None:
        return [c.line for c in self.lines] or None

    @property
    def utility(self) -> MarkovUtility | None:
        """The fit as a utility, if there is one and all its numbers are fractions."""
        reward: Any = self.reward
        discount: Any = self.discount
        if reward is None or any(isinstance(value, Root) for value in [*reward.values(), *discount.values()]):
            return None
        return MarkovUtility(reward, discount)

    def as_json(self) -> dict[str, Any]:
        """Plain data, with each number as exact text."""
        numbers = {"reward": self.reward, "discount": self.discount}
        written = {
            key: None
            if values is None
            else {t: str(v) if isinstance(v, Root) else as_fraction(v) for t, v in values.items()}
            for key, values in numbers.items()
        }
        return {"verdict": self.verdict, **written, "conflict": self.conflict, "explanation": self.explanation}

    def __repr__(self) -> str:
        reward, discount = self.reward or {}, self.discount or {}
        width = max(map(len, reward), default=0)
        rows = [f"  {t:{width}}  r = {_written(reward[t])},  γ = {_written(discount[t])}" for t in reward]
        rows += [f"  line {c.line}:  {c}" for c in self.lines]
        return "\n".join([textwrap.fill(f"{self.verdict.capitalize()}. {self.explanation}", 76), *rows])


def diagnose(text: str, discount: Number = "transition", seconds: float = 10) -> Diagnosis:
    """Can the comparisons in `text`, one a line, all come from a reward and a discount?

    `discount` is "transition" (unknown, one for each), "constant" (unknown, one for all) or a number.
    It answers "unknown" if it has no proof either way after `seconds`.

    >>> diagnose("fare > () \\n wait ~ () \\n wait fare ~ 0.9 fare + 0.1 ()").utility.discount["wait"]
    Fraction(9, 10)
    >>> diagnose("a > b \\n c > d \\n t b > t a").conflict
    [1, 3]
    """
    if not 0 < seconds < math.inf:
        raise ValueError(f"The time limit is {seconds}, and must be a positive number of seconds.")
    deadline, discounting = Deadline(seconds), read_discounting(discount)
    if not isinstance(text, str):
        raise TypeError(f"Give the comparisons as one text, with one a line, and not as a {type(text).__name__}.")
    comparisons = read_comparisons(text)
    try:
        result = settle(comparisons, discounting, deadline)
    except OutOfTime:
        advice = "Allow more time, or try fewer lines." if algebraic.available() else "The extra 'exact' decides more."
        return Diagnosis("unknown", f"In {seconds:g} seconds there was no fit, and no proof that none exists. {advice}")
    if isinstance(result, Fit):
        return _yes(comparisons, result, discounting, deadline)
    return _no(result, discounting, deadline)


def read_discounting(discount: Number) -> Discounting:
    word = discount.strip().lower() if isinstance(discount, str) else None
    if word in ("transition", "constant"):
        return "transition" if word == "transition" else "constant"
    try:
        exact(discount)
    except ValueError:
        raise ValueError(
            f"The discount is {discount!r}. Give 'transition', 'constant', or a number such as 0.9."
        ) from None
    return in_unit_interval(discount, "The discount")


def _written(value: Fraction | Root) -> str:
    return repr(value) if isinstance(value, Root) else spell(value)


def _yes(comparisons: Sequence[Comparison], fit: Fit, discounting: Discounting, deadline: Deadline) -> Diagnosis:
    remark = "Only an irrational discount was found, and time ran out in the search for a fraction. " * bool(fit.roots)
    with suppress(OutOfTime):
        other, excluded = fit, []
        while other.roots:  # rule out each irrational answer in turn, until there is a rational one or none
            excluded += other.roots
            outcome = algebraic.solve_system(comparisons, discounting == "constant", deadline.left(), excluded)
            if outcome.core is not None:
                remark = "Only an irrational discount fits, and it is given exactly. "
                break
            other = simplest(comparisons, Fit(outcome.reward, outcome.discount), deadline)
        else:
            fit, remark = other, ""
    if all(c.sense != ">" for c in comparisons):
        remark = "No line is strict, so it is enough to find everything equally good. "
    explanation = f"These values satisfy every line exactly. {remark}Other rewards may fit too."
    return Diagnosis("yes", explanation, fit.reward, fit.discount)


def _no(conflict: Conflict, discounting: Discounting, deadline: Deadline) -> Diagnosis:
    irreducible, breaks, reason = False, None, "Time ran out before it was clear which axiom is broken."
    with suppress(OutOfTime):
        # With a given discount the conflict is a vertex of the multipliers, and is irreducible already.
        for line in [] if isinstance(discounting, Fraction) else list(conflict):
            rest = [c for c in conflict if c is not line]
            if 0 < len(rest) < len(conflict) and not isinstance(smaller := settle(rest, discounting, deadline), Fit):
                conflict = smaller
        irreducible = True
        breaks, reason = _cause(conflict, discounting, deadline)
    conflict = sorted(conflict, key=lambda c: c.line)
    claim = f"Lines {', '.join(str(c.line) for c in conflict[:-1])} and {conflict[-1].line} cannot all hold"
    claim = {1: f"Line {conflict[0].line} cannot hold", 2: claim.replace(" all ", " both ")}.get(len(conflict), claim)
    spare = " Any smaller set of them can." if irreducible else " Time ran out while making this set smaller."
    explanation = f"{claim}.{spare * (len(conflict) > 1)} {reason}"
    return Diagnosis("no", explanation, lines=conflict, breaks=breaks, irreducible=irreducible)


def _cause(conflict: Conflict, discounting: Discounting, deadline: Deadline) -> tuple[str, str]:
    """The weakest assumption that the conflict breaks, and a sentence on it."""
    if multipliers := decide(utility_rows(conflict), deadline).multipliers:
        total = sum(map(abs, multipliers.values()))
        weights = ", ".join(f"{spell(abs(y) / total)} of line {conflict[i].line}" for i, y in multipliers.items())
        mixed = (
            f"mix {weights} (a tie may be read backwards), and"
            if min(multipliers.values()) < 0
            else f"mix {weights}, and"
        )
        return "expected utility", (
            f"This breaks expected utility (Axioms 1–4): {mixed * (len(conflict) > 1)} "
            "a lottery comes out strictly better than itself. No reward or memory can mend that."
        ).replace("  ", " ")
    if discounting == "transition" or not isinstance(settle(conflict, "transition", deadline), Fit):
        return "Axiom 5", (
            "An expected utility fits, but it breaks Axiom 5: no rewards and discounts on these transitions give it. "
            "Put what the goal needs to remember into the transitions' names."
        )
    if discounting == "constant" or not isinstance(settle(conflict, "constant", deadline), Fit):
        return "constant discount", "Only the constant discount is at fault: a discount for each transition fits them."
    return (
        "given discount",
        f"Only the given discount is at fault: a constant other than {spell(discounting)} fits them.",
    )
