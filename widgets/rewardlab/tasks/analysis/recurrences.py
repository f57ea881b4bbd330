"""The signs that a linear recurrent sequence takes for ever, read from its recurrence's largest roots."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

MAX_PERIOD = 420
"""The longest period to look for. Any loops of up to seven steps repeat together within it."""

DIGITS = 50
"""The precision of the roots."""

ROOT_STEPS = 2_000
"""The most steps that SymPy may take to find them. Roots that lie close together need many."""

NEGLIGIBLE = 1e-35
"""A relative difference that is only the error of the roots. It allows for the loss of 15 of their digits."""

NO_TURN = 1e-30
"""A root whose angle is under this part of a circle is a positive number."""

WHOLE_TURN = 1e-12
"""The rounding that a root's angle, as a float, may show after `MAX_PERIOD` steps."""


class UndecidedError(RuntimeError):
    """Neither the limits nor the exact analysis gave an answer."""


def lasting_signs(terms: Sequence[Fraction], may_split: bool = True) -> set[int]:
    """The signs, other than 0, that a linear recurrent sequence takes for ever. Give twice its order in terms."""
    coefficients = _recurrence(terms)
    if len(coefficients) == 1:
        return set()
    radius, turns = _largest_roots(coefficients)
    if min(map(abs, turns)) > NO_TURN:
        return {1, -1}  # with no positive root among the largest, a sequence changes sign for ever

    if len(turns) == 1:
        sign = _sign_of_leading_term(terms, coefficients, radius)
        if sign:
            return {sign}
    elif may_split:
        period = _period(turns)
        if period:  # each phase of the period is a sequence with one largest root
            longer = _extended(terms, coefficients, length=2 * len(coefficients) * period)
            by_phase = [lasting_signs(longer[phase::period], may_split=False) for phase in range(period)]
            return set().union(*by_phase)
    raise UndecidedError("The gap between the policies oscillates with no period, and its sign could not be settled.")


def _recurrence(terms: Sequence[Fraction]) -> list[Fraction]:
    """The shortest q with q₀ = 1 and Σ qₖ·terms[n − k] = 0 throughout, by Berlekamp and Massey's method.

    SymPy's `find_linear_recurrence` takes a determinant for each order in turn, which costs far more.
    """
    q = [Fraction(1)]
    order = 0
    # What q was before its order last grew, by how much it then missed, and how many terms ago that was.
    earlier_q = [Fraction(1)]
    earlier_miss = Fraction(1)
    shift = 1
    for n in range(len(terms)):
        miss = _convolution(q, terms, n)
        if miss:
            mended = _padded(q, shift + len(earlier_q))
            for k, coefficient in enumerate(earlier_q):
                mended[k + shift] -= miss / earlier_miss * coefficient
            if 2 * order <= n:
                order = n + 1 - order
                earlier_q = q
                earlier_miss = miss
                shift = 0
            q = mended
        shift += 1
    return _padded(q, order + 1)[: order + 1]


def _convolution(q: Sequence[Fraction], terms: Sequence[Fraction], n: int) -> Fraction:
    """Σ qₖ·terms[n − k], over k ≤ n."""
    return sum((coefficient * terms[n - k] for k, coefficient in enumerate(q[: n + 1]) if coefficient), Fraction(0))


def _padded(coefficients: list[Fraction], length: int) -> list[Fraction]:
    return coefficients + [Fraction(0)] * (length - len(coefficients))


def _largest_roots(coefficients: list[Fraction]) -> tuple[Any, list[float]]:
    """The largest size of a root, and the angle of each root of that size, as a part of a circle."""
    import sympy

    _, factors = sympy.Poly(coefficients, sympy.Symbol("x")).factor_list()  # a factor's roots cost far less to find
    roots = [root for factor, _ in factors for root in factor.nroots(n=DIGITS, maxsteps=ROOT_STEPS)]
    radius = max(map(abs, roots))
    largest = [root for root in roots if radius - abs(root) < NEGLIGIBLE * radius]
    return radius, [float(sympy.arg(root) / (2 * sympy.pi)) for root in largest]


def _sign_of_leading_term(terms: Sequence[Fraction], q: list[Fraction], radius: Any) -> int:
    """The sign of the generating function p(z)/q(z), as z rises to its first pole, 1/radius. It is 0 if in doubt."""
    import sympy

    p = [_convolution(q, terms, n) for n in range(len(q) - 1)]
    parts = [sympy.Rational(coefficient) / radius**n for n, coefficient in enumerate(p)]
    total = sum(parts)
    if abs(total) <= NEGLIGIBLE * max(map(abs, parts)):
        return 0
    return 1 if total > 0 else -1


def _period(turns: list[float]) -> int | None:
    """The fewest steps in which each of these roots goes round a whole number of times."""
    for period in range(2, MAX_PERIOD + 1):
        if all(abs(period * turn - round(period * turn)) < WHOLE_TURN for turn in turns):
            return period
    return None


def _extended(terms: Sequence[Fraction], q: list[Fraction], length: int) -> list[Fraction]:
    """The sequence, carried on by its recurrence."""
    longer = list(terms)
    while len(longer) < length:
        longer.append(-_convolution(q[1:], longer, len(longer) - 1))
    return longer
