"""`diagnose`: from text to a verdict, with a reward that fits or an irreducible conflict, and an explanation."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any, cast

from rewardlab.arithmetic import Number, as_float, spell
from rewardlab.preferences.comparisons import Comparison, Source, read_comparisons, transitions_in
from rewardlab.preferences.deadlines import Deadline, OutOfTime
from rewardlab.preferences.diagnosis import algebraic
from rewardlab.preferences.diagnosis.conflicts import examine, line_numbers
from rewardlab.preferences.diagnosis.deciding import settle, simplest
from rewardlab.preferences.diagnosis.noise import noise_note
from rewardlab.preferences.diagnosis.one_discount import find_range, owner
from rewardlab.preferences.diagnosis.problems import Conflict, Fit, Problem, read_discounting, read_known
from rewardlab.preferences.diagnosis.ranges import DiscountRange, exact_text
from rewardlab.preferences.diagnosis.roots import Root
from rewardlab.preferences.lotteries import spell_history
from rewardlab.preferences.utilities import MarkovUtility
from rewardlab.progress import shows_progress

WIDTH = 76
"""The explanation is printed in lines this long, so that it fits on a page of the book."""

LONGEST_NUMBER = 40
"""Many ties can need fractions of a thousand digits. A number with more characters than this is printed rounded."""

SECONDS_TO_PRINT = 1.0
"""Printing a diagnosis waits at most this long for the range of discounts."""


class _RangeSearch:
    """Finds a problem's range of discounts when it is first asked for, and remembers that, or how long it tried."""

    def __init__(self, problem: Problem, seconds: float) -> None:
        self.problem = problem
        self.seconds = seconds
        self.found: DiscountRange | None = None
        self._tried = 0.0

    def within(self, seconds: float) -> DiscountRange | None:
        """The range, or None if it takes longer than this or than the diagnosis's own limit."""
        seconds = min(seconds, self.seconds)
        if self.found is None and seconds > self._tried:
            try:
                with shows_progress("Finding the discounts that fit"):
                    self.found = find_range(self.problem, Deadline(seconds))
            except OutOfTime:
                self._tried = seconds
        return self.found

    @property
    def failure(self) -> str:
        """What to say if the time was not enough."""
        advice = "Allow more time with the argument `seconds`."
        if self._tried < self.seconds:
            advice = "Ask for `.discount_range` to search for longer."
        return f"The exact range of discounts that fit was not found in {self._tried:g} s. {advice}"


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """Whether some comparisons can come from a reward and a discount, and the evidence.

    Attributes
    ----------
    verdict : str
        "yes", "no" or "unknown".
    explanation : str
        The finding in a few sentences.
    reward, discount : mapping from transition to number, or None
        With "yes", values that satisfy every line. Each is a `Fraction`, or if it is irrational a `Root`, which prints
        exactly and converts with `float`.
    lines : sequence of Comparison
        With "no", comparisons that cannot all hold.
    breaks : str or None
        With "no", the weakest assumption that they break: "expected utility", "Axiom 5", "known rewards",
        "constant discount" or "given discount". It is None if time ran out before that was clear.
    irreducible : bool
        Whether no line can be left out of the conflict. It is False if time ran out before that was clear.
    discount_range : DiscountRange or None
        If one discount is unknown, exactly those of its values with which some reward fits.
    """

    verdict: str
    explanation: str
    reward: Mapping[str, Fraction | Root] | None = None
    discount: Mapping[str, Fraction | Root] | None = None
    lines: Sequence[Comparison] = ()
    breaks: str | None = None
    irreducible: bool = False
    _range: _RangeSearch | None = field(default=None, compare=False)

    @property
    def conflict(self) -> list[int] | None:
        """The numbers of the lines that cannot all hold, from 1, or None if the verdict is not "no"."""
        return line_numbers(self.lines) or None

    @property
    def discount_range(self) -> DiscountRange | None:
        """Exactly the discounts that fit, as a union of intervals. It is empty if the verdict is "no".

        It is None unless one discount is unknown: a constant one, or that of the only transition whose discount
        matters. It is worked out on first use, with a time limit as long as that of the diagnosis.

        Raises
        ------
        TimeoutError
            If that time is not enough.
        """
        if self._range is None:
            return None
        found = self._range.within(math.inf)
        if found is None:
            raise TimeoutError(self._range.failure)
        return found

    @property
    def utility(self) -> MarkovUtility | None:
        """The fit as a utility, if there is one and all its numbers are fractions."""
        if self.reward is None or self.discount is None or not Fit(self.reward, self.discount).is_rational:
            return None
        return MarkovUtility(cast(Mapping[str, Fraction], self.reward), cast(Mapping[str, Fraction], self.discount))

    def as_json(self) -> dict[str, Any]:
        """Plain data, with each number as exact text.

        Returns
        -------
        dict
            With the keys "verdict", "reward", "discount", "conflict", "explanation" and "discount_range". The last is
            None, or has a "transition", a "text" and "intervals". If time ran out, "intervals" is None and "text"
            says so.

        Examples
        --------
        >>> diagnose("fare > ()", discount="1/3").as_json()["discount"]
        {'fare': '1/3'}
        """
        return {
            "verdict": self.verdict,
            "reward": _as_exact_text(self.reward),
            "discount": _as_exact_text(self.discount),
            "conflict": self.conflict,
            "explanation": self.explanation,
            "discount_range": self._range_as_json(),
        }

    def _range_as_json(self) -> dict[str, Any] | None:
        if self._range is None:
            return None
        found = self._range.within(math.inf)
        if found is None:
            return DiscountRange((), owner(self._range.problem)).as_json() | {
                "text": self._range.failure,
                "intervals": None,
            }
        return found.as_json()

    def __repr__(self) -> str:
        rows = [textwrap.fill(f"{self.verdict.capitalize()}. {self.explanation}", WIDTH)]
        if self.reward and self.discount:
            names = {t: spell_history((t,)) for t in self.reward}
            name_width = max(map(len, names.values()))
            for t, reward in self.reward.items():
                rows.append(f"  {names[t]:{name_width}}  r = {_spelled(reward)},  γ = {_spelled(self.discount[t])}")
        if self.verdict == "yes" and self._range:
            found = self._range.within(SECONDS_TO_PRINT)
            rows.append(
                textwrap.fill(self._range.failure if found is None else f"All the discounts that fit: {found}.", WIDTH)
            )
        for comparison in self.lines:
            rows.append(f"  line {comparison.line}:  {comparison}")
        return "\n".join(rows)


def _spelled(number: Fraction | Root) -> str:
    if isinstance(number, Root):
        return repr(number)
    in_full = spell(number)
    if len(in_full) <= LONGEST_NUMBER:
        return in_full
    return f"about {Decimal(number.numerator) / number.denominator:.6g}"


def _as_exact_text(numbers: Mapping[str, Fraction | Root] | None) -> dict[str, str] | None:
    if numbers is None:
        return None
    return {str(t): exact_text(number) for t, number in numbers.items()}


@shows_progress("Diagnosing")
def diagnose(
    text: Source, discount: Number = "transition", seconds: Number = 10, reward: Mapping[Any, Number] | None = None
) -> Diagnosis:
    r"""Whether the comparisons in `text` can all come from a reward and a discount.

    It looks for rewards r(t) and discounts γ(t) in [0, 1] whose utility, u(t·h) = r(t) + γ(t) u(h), agrees with every
    line. Both "yes" and "no" are proved in exact arithmetic.

    Parameters
    ----------
    text : str, Path, or iterable of (left, right, answer)
        One comparison a line: two lotteries, written as for `lottery`, with >, >=, ~, <= or < between them.
        A `#` starts a comment. A `Path` names a file of such text. In a triple, the answer is 1, 0 or −1.
    discount : "transition", "constant" or a number
        The discount is unknown with one for each transition, or unknown with one for all, or given.
    seconds : number
        The verdict is "unknown" if there is no proof either way after this long.
    reward : mapping from transition to number, optional
        Some or all of the rewards, if they are already known. A "yes" keeps them as they are. A name that no line
        uses is passed over, unless it looks like a misspelling of a transition whose reward is not given.

    Returns
    -------
    Diagnosis

    Raises
    ------
    NotationError
        If a line cannot be read. The limits are 2,000 comparisons, 300 transitions, 4,000 steps in a history,
        2,000,000 steps in all, and 300,000 characters.
    ValueError
        If the discount, the time limit or a known reward is not valid.
    TypeError
        If `text` or `reward` is of the wrong kind.

    Examples
    --------
    >>> diagnose("fare > () \n wait ~ () \n wait fare ~ 0.9 fare + 0.1 ()").utility.discount["wait"]
    Fraction(9, 10)
    >>> diagnose("a > b \n c > d \n t b > t a").conflict
    [1, 3]
    >>> money = {"wait": 0, "£50": 50, "£60": 60, "£90": 90}
    >>> diagnose("£50 > wait^30 £60 \n £50 < wait^30 £90", reward=money).discount_range
    0.98060 < γ(wait) < 0.99394 (rounded)
    """
    time_limit = as_float(seconds, "The time limit")
    if not 0 < time_limit < math.inf:
        raise ValueError(f"The time limit is {seconds}, and must be a positive number of seconds.")
    deadline = Deadline(time_limit)
    discounting = read_discounting(discount)
    comparisons = read_comparisons(text)
    problem = Problem(comparisons, discounting, read_known(reward, transitions_in(comparisons)))
    search = _RangeSearch(problem, time_limit) if _has_a_range(problem) else None
    try:
        result = settle(problem, deadline)
    except OutOfTime:
        return _unknown(time_limit, search)
    if isinstance(result, Fit):
        return _yes(problem, result, deadline, search)
    return _no(problem, result, deadline, search)


def _has_a_range(problem: Problem) -> bool:
    if problem.discounting == "transition":
        return len(problem.discounts_that_matter()) == 1
    return problem.discounting == "constant"


def _unknown(seconds: float, search: _RangeSearch | None) -> Diagnosis:
    if algebraic.available():
        advice = "Allow more time with the argument `seconds`, or try fewer comparisons."
    else:
        advice = "Installing rewardlab with its extra 'exact' adds a solver that can decide more cases."
    outcome = f"In {seconds:g} seconds, the search found neither a reward that fits nor a proof that none exists."
    return Diagnosis("unknown", f"{outcome} {advice}", _range=search)


def _yes(problem: Problem, fit: Fit, deadline: Deadline, search: _RangeSearch | None) -> Diagnosis:
    sentences = ["The rewards r and discounts γ below satisfy every comparison exactly."]
    try:
        rational = _with_rational_discounts(problem, fit, deadline)
    except OutOfTime:
        sentences.append("A discount below is irrational. Time ran out in the search for a rational one that fits.")
    else:
        if rational is None:
            sentences.append("Only an irrational discount fits, and it is given exactly.")
        else:
            fit = rational
    if problem.zero_fits:
        sentences.append("No comparison is strict, so they all hold if every lottery is equally good.")
    if not problem.known:
        sentences.append("Other rewards may fit too.")
    elif len(problem.known) < len(fit.reward):
        sentences.append("The known rewards are as you gave them. For the rest, other rewards may fit too.")
    else:
        sentences.append("The rewards are those that you gave.")
    return Diagnosis("yes", " ".join(sentences), fit.reward, fit.discount, _range=search)


def _with_rational_discounts(problem: Problem, fit: Fit, deadline: Deadline) -> Fit | None:
    """Rule out each irrational answer in turn, until there is a rational one or none."""
    if fit.must_be_irrational:
        return None
    ruled_out = []
    while fit.irrational_discounts:
        ruled_out += fit.irrational_discounts
        outcome = algebraic.solve_system(problem, deadline.left(), ruled_out)
        if outcome.core is not None:
            return None
        fit = simplest(problem, Fit(outcome.reward, outcome.discount), deadline)
    return fit


def _no(problem: Problem, conflict: Conflict, deadline: Deadline, search: _RangeSearch | None) -> Diagnosis:
    lines, irreducible, breaks, explanation = examine(problem, conflict, deadline)
    explanation = f"{explanation} {noise_note(problem.comparisons, lines)}".rstrip()
    if search:
        search.found = DiscountRange((), owner(problem))
    return Diagnosis("no", explanation, lines=lines, breaks=breaks, irreducible=irreducible, _range=search)
