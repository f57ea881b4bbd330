"""Make a conflict irreducible, and say in words which assumption it breaks."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from rewardlab.arithmetic import spell
from rewardlab.preferences.comparisons import Comparison, transitions_in
from rewardlab.preferences.deadlines import Deadline, OutOfTime
from rewardlab.preferences.diagnosis.deciding import settle
from rewardlab.preferences.diagnosis.linear import utility_rows
from rewardlab.preferences.diagnosis.problems import Conflict, Discounting, Fit, Known, Problem
from rewardlab.preferences.inequalities import decide
from rewardlab.progress import counting


class Examined(NamedTuple):
    """A `conflict`, whether it is `irreducible`, the weakest assumption that it `breaks`, and all that in words."""

    conflict: Conflict
    irreducible: bool
    breaks: str | None
    explanation: str


class _Cause(NamedTuple):
    """The weakest assumption that a conflict `breaks`, and the `reason` in words."""

    breaks: str | None
    reason: str


def examine(problem: Problem, conflict: Conflict, deadline: Deadline) -> Examined:
    """As much as can be found out about a conflict before the deadline."""
    irreducible = False
    cause = _Cause(None, "Time ran out before it was clear which axiom is violated.")
    with suppress(OutOfTime):
        # With a given discount and no known reward, the conflict is a vertex of the multipliers, and so irreducible.
        if problem.known or not isinstance(problem.discounting, Fraction):
            for suspect in counting(list(conflict), "lines of a conflict"):
                conflict = _without_if_possible(problem, conflict, suspect, deadline)
        irreducible = True
        cause = _cause(problem.about(conflict), deadline)
    claim = _claim(line_numbers(conflict), irreducible)
    return Examined(conflict, irreducible, cause.breaks, f"{claim} {cause.reason}")


def line_numbers(comparisons: Sequence[Comparison]) -> list[int]:
    """The lines, or the rows, that the comparisons were read from."""
    return [comparison.line for comparison in comparisons if comparison.line is not None]


def _without_if_possible(problem: Problem, conflict: Conflict, suspect: Comparison, deadline: Deadline) -> Conflict:
    """A smaller conflict that leaves out `suspect`, if there is one, and otherwise the same conflict."""
    rest = [comparison for comparison in conflict if comparison is not suspect]
    if len(rest) in (0, len(conflict)):
        return conflict
    result = settle(problem.about(rest), deadline)
    return conflict if isinstance(result, Fit) else result


def _claim(numbers: Sequence[int], irreducible: bool) -> str:
    """The sentences that name the lines of a conflict."""
    *others, last = numbers
    if not others:
        return f"The comparison on line {last} cannot hold, even by itself."
    listed = ", ".join(map(str, others))
    together = "both" if len(numbers) == 2 else "all"
    if irreducible:
        smaller = "If any one of them is removed, the rest of this set can be satisfied."
    else:
        smaller = "Time ran out before it was clear whether a smaller set of them also conflicts."
    return f"The comparisons on lines {listed} and {last} cannot {together} hold. {smaller}"


def _cause(problem: Problem, deadline: Deadline) -> _Cause:
    """Try the assumptions from the weakest to the strongest, until the problem's comparisons break one."""
    conflict = list(problem.comparisons)
    discounting = problem.discounting
    known = {t: problem.known[t] for t in transitions_in(conflict) if t in problem.known}

    def fits(weaker: Discounting, rewards: Known) -> bool:
        if (weaker, rewards) == (discounting, known):
            return False
        return isinstance(settle(Problem(conflict, weaker, rewards), deadline), Fit)

    multipliers = decide(utility_rows(conflict), deadline).multipliers
    if multipliers:
        return _Cause("expected utility", _against_expected_utility(conflict, multipliers))
    if not fits("transition", {}):
        return _Cause(
            "Axiom 5",
            "Some expected utility over whole histories fits, but every such utility violates Axiom 5, so no Markov "
            "reward and discount on these transitions can express it. If the goal depends on what happened earlier, "
            "give a transition a different name in each situation that the goal must tell apart.",
        )
    if known and not fits("transition", known):
        return _Cause(
            "known rewards",
            "The cause is the known rewards. With them, no discounts fit the comparisons listed below. "
            "With other rewards, some do.",
        )

    rewards = "the known rewards fit" if known else "some reward fits"
    if isinstance(discounting, Fraction) and fits("constant", known):
        cause = _Cause(
            "given discount",
            f"The cause is the given discount, {spell(discounting)}. "
            f"With a different constant discount, {rewards} the comparisons listed below.",
        )
    else:
        cause = _Cause(
            "constant discount",
            "The cause is the requirement that the discount is constant. "
            f"If each transition may have its own discount, then {rewards} the comparisons listed below.",
        )
    with suppress(OutOfTime):
        if known and fits(discounting, {}):
            return cause._replace(reason=f"{cause.reason} Changing the known rewards would also mend the conflict.")
    return cause


def _against_expected_utility(conflict: Conflict, multipliers: Mapping[int, Fraction]) -> str:
    """The sentences that give the mixture of lines in which a lottery is strictly better than itself."""
    absurdity = "It says that a lottery is strictly better than itself."
    if len(conflict) > 1:
        total = sum(map(abs, multipliers.values()))
        *others, last = [f"{spell(abs(y) / total)} for line {conflict[row].line}" for row, y in multipliers.items()]
        mixture = f"{', '.join(others)} and {last}"
        if min(multipliers.values()) < 0:
            mixture += " (in a tie, either side may be taken as the better one)"
        absurdity = (
            f"To see why, mix the better sides of the comparisons with the probabilities {mixture}, and mix the worse "
            "sides in the same way. The two mixtures are the same lottery, which would have to be strictly better "
            "than itself."
        )
    return (
        f"This violates expected utility (Axioms 1–4). {absurdity} "
        "So no reward fits, even one that depends on the whole history."
    )
