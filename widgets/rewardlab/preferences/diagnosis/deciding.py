"""Decide one set of comparisons, by methods in order of cost.

1. Comparisons whose rewards are all known, and that have one discount, are conditions on the signs of polynomials.
2. A free utility for each history, with t·A ≻ t·B implying A ≻ B. If that linear system fails, the answer is no.
3. A few round discounts, then a numerical search that keeps the ties. Whatever is found must pass in fractions: yes.
4. If one discount is unknown, an exact walk along it.
5. Branch and bound on the signs of the rewards and the ranges of the discounts, which can only say no.
6. z3, which decides any polynomial system, given time.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain, islice
from typing import Any, TypeAlias

from rewardlab.preferences.comparisons import Comparison, transitions_in
from rewardlab.preferences.deadlines import Deadline, OutOfTime
from rewardlab.preferences.diagnosis import algebraic
from rewardlab.preferences.diagnosis.branching import Branching
from rewardlab.preferences.diagnosis.linear import linear_conflict, quick_fit, settle_given_discounts
from rewardlab.preferences.diagnosis.one_discount import settle_by_walking, settle_known_lines
from rewardlab.preferences.diagnosis.problems import Conflict, Fit, Problem
from rewardlab.preferences.diagnosis.roots import Root
from rewardlab.preferences.diagnosis.search import Attempt, Search
from rewardlab.preferences.diagnosis.terms import Expansion
from rewardlab.preferences.diagnosis.ties import discounts_for_ties

Method: TypeAlias = Callable[[Problem, Deadline], Fit | Conflict | None]

ROUND_DISCOUNTS = (Fraction(1), Fraction(9, 10), Fraction(1, 2), Fraction(0))
"""Constant discounts that are tried first, since they often fit and are easy to read."""

FIRST_DESCENTS = 4
"""The length of the numerical search's first turn. Each later turn is twice as long as the one before."""

FIRST_WALK_SECONDS = 0.2
"""The length of the walk's first turn. It is short, because a walk that is not quick is usually very slow."""

LONG_HISTORY = 20
"""With this many steps, or with known rewards, the walk goes first. The search is then slow, or the range narrow.

Nor are such histories multiplied out, for branch and bound or for ties, since that takes their length squared.
"""

FIRST_CUTS = 200
"""The length of the first turn of branch and bound. It takes about twice as long as the numerical search's."""

FAR = 2.0
"""If every descent ends with a larger error than this, there is probably no fit. A line with no margin adds 1/2."""

LONGER_IF_FAR = 5
"""Branch and bound then has turns that are this many times as long."""

LINES_FOR_EACH_EFFORT = 15
"""z3 seldom decides many lines. So while branch and bound goes on, z3 waits until the effort suits their number."""

FEW_TRANSITIONS = 4
"""With no more than this, z3 is quick however many lines there are, and does not wait."""

FIRST_Z3_SECONDS = 0.7
"""The length of z3's first turn, which allows for starting its process. Its turns double too."""

NEARBY_DENOMINATOR = 10**6
"""The limit on the denominator of a fraction that is tried in place of an irrational discount."""


def settle(problem: Problem, deadline: Deadline) -> Fit | Conflict:
    """A fit, or some of the comparisons that no fit satisfies. Raises `OutOfTime` if there is no answer."""
    names = transitions_in(problem.comparisons)
    problem = problem._replace(known={t: problem.known[t] for t in names if t in problem.known})
    if isinstance(problem.discounting, Fraction):
        return settle_given_discounts(problem, dict.fromkeys(names, problem.discounting), deadline)
    if problem.zero_fits:
        return Fit(dict.fromkeys(names, Fraction(0)), dict.fromkeys(names, Fraction(1)))

    result = _within(deadline.left() / 2, settle_known_lines, problem, deadline) if problem.known else None
    result = result or linear_conflict(problem, deadline)
    result = result or _first_fit(problem, [dict.fromkeys(names, gamma) for gamma in ROUND_DISCOUNTS], deadline)
    return result or _take_turns(problem, deadline)


def simplest(problem: Problem, fit: Fit, deadline: Deadline) -> Fit:
    """`fit`, or if it has an irrational number, a fit in fractions near it if there is one."""
    if fit.is_rational:
        return fit
    nearby = {}
    for t, gamma in fit.discount.items():
        nearby[t] = gamma.low.limit_denominator(NEARBY_DENOMINATOR) if isinstance(gamma, Root) else gamma
    result = settle_given_discounts(problem, nearby, deadline)
    return result if isinstance(result, Fit) else fit


def _within(seconds: float, method: Method, problem: Problem, deadline: Deadline) -> Fit | Conflict | None:
    """What a method finds in a turn of so many seconds."""
    turn = Deadline(min(seconds, deadline.left()))
    with suppress(OutOfTime):
        return method(problem, turn)
    return None


def _first_fit(problem: Problem, candidates: Iterable[Mapping[Any, Fraction]], deadline: Deadline) -> Fit | None:
    """A fit with the first of the candidate discounts for which rewards are quickly found."""
    fits = (quick_fit(problem, discount, deadline) for discount in candidates)
    return next(filter(None, fits), None)


def _take_turns(problem: Problem, deadline: Deadline) -> Fit | Conflict:
    """The methods take ever longer turns, until one has an answer or the deadline passes."""
    can_walk = problem.has_one_discount()
    steps = max((len(history) for comparison in problem.comparisons for history in comparison.gap), default=0)
    if can_walk and (problem.known or steps >= LONG_HISTORY):
        result = _within(deadline.left() / 4, settle_by_walking, problem, deadline)
        if result:
            return result

    search = Search(problem.comparisons, problem.discounting == "constant", deadline, problem.known)
    attempts = search.attempts()
    expansion = Expansion(problem, deadline) if steps < LONG_HISTORY else None
    branching = Branching(expansion, deadline) if expansion else None
    failed: list[Attempt] = []
    effort = 1
    z3_seconds = FIRST_Z3_SECONDS
    while True:
        result = _search(problem, search, islice(attempts, FIRST_DESCENTS * effort), failed, expansion)
        if not result and can_walk:
            result = _within(FIRST_WALK_SECONDS * effort, settle_by_walking, problem, deadline)
        if result:
            return result
        best = min(failed, key=lambda attempt: attempt.error)
        if branching:
            result = branching.advance(FIRST_CUTS * effort * (LONGER_IF_FAR if best.error > FAR else 1))
        z3_waits = branching and not branching.has_ended and not _suits_z3(problem, effort)
        if not result and not z3_waits and algebraic.available():
            result = _ask_z3(problem, best.unmet, z3_seconds, deadline)
            z3_seconds *= 2
        if result:
            return result
        effort *= 2


def _suits_z3(problem: Problem, effort: int) -> bool:
    has_few_unknowns = len(transitions_in(problem.comparisons)) <= FEW_TRANSITIONS
    return has_few_unknowns or len(problem.comparisons) <= LINES_FOR_EACH_EFFORT * effort


def _search(
    problem: Problem,
    search: Search,
    attempts: Iterable[Attempt],
    failed: list[Attempt],
    expansion: Expansion | None,
) -> Fit | None:
    """A fit near one of the attempts, with round discounts if possible. Those that give none are added to `failed`."""
    deadline = search.deadline
    promising = []
    for attempt in attempts:
        fit = _first_fit(problem, attempt.discounts, deadline)
        if fit:
            return fit
        failed.append(attempt)
        if attempt.discounts:
            promising.append(attempt)
    if not (promising and expansion and search.is_tie.any()):
        return None
    best, *others = sorted(promising, key=lambda attempt: attempt.error)
    points = chain([best.x], search.with_more_zeros(best), (attempt.x for attempt in others))
    candidates = (discount for x in points for discount in discounts_for_ties(expansion, x, deadline))
    return _first_fit(problem, candidates, deadline)


def _ask_z3(
    problem: Problem, hardest: Sequence[Comparison], seconds: float, deadline: Deadline
) -> Fit | Conflict | None:
    """One turn of z3, which may end with no answer. If the `hardest` comparisons are few, it tries them alone first."""
    if 0 < len(hardest) < len(problem.comparisons) / 2:
        with suppress(OutOfTime):
            outcome = algebraic.solve_system(problem.about(hardest), min(seconds, deadline.left()))
            if outcome.core:
                return outcome.core
    with suppress(OutOfTime):
        outcome = algebraic.solve_system(problem, min(seconds, deadline.left()))
        if outcome.core:
            return outcome.core
        return simplest(problem, Fit(outcome.reward, outcome.discount), deadline)
    return None
