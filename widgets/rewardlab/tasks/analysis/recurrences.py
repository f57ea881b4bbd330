"""The signs that a linear recurrent sequence takes for ever, read from its recurrence's largest roots."""

from collections.abc import Sequence
from fractions import Fraction

MAX_PERIOD = 420


class UndecidedError(RuntimeError):
    """Neither the limits nor the exact analysis gave an answer."""


def _recurrence(terms: Sequence[Fraction]) -> list[Fraction]:
    """The shortest q with q₀ = 1 and Σ qₖ·terms[n − k] = 0 throughout, by Berlekamp and Massey's method."""
    q, last, last_miss, length, shift = [Fraction(1)], [Fraction(1)], Fraction(1), 0, 1
    for n in range(len(terms)):
        if miss := sum(c * terms[n - k] for k, c in enumerate(q) if k <= n):
            mended = q + [Fraction(0)] * (shift + len(last) - len(q))
            for k, c in enumerate(last):
                mended[k + shift] -= miss / last_miss * c
            if 2 * length <= n:
                last, last_miss, length, shift = q, miss, n + 1 - length, 0
            q = mended
        shift += 1
    return [*q, *[Fraction(0)] * length][: length + 1]


def lasting_signs(terms: Sequence[Fraction], may_split: bool = True) -> set[int]:
    """The signs, other than 0, that a linear recurrent sequence takes for ever. Give twice its order in terms."""
    import sympy

    q = _recurrence(terms)
    if len(q) == 1:
        return set()
    roots = sympy.Poly(q, sympy.Symbol("x")).sqf_part().nroots(n=50, maxsteps=2_000)
    radius = max(map(abs, roots))
    turns = [
        float(sympy.arg(root) / (2 * sympy.pi)) for root in roots if abs(root) > radius * (1 - sympy.Float("1e-35", 50))
    ]
    if min(map(abs, turns)) > 1e-30:
        return {1, -1}  # with no positive root among the largest, a sequence changes sign for ever
    if len(turns) == 1:  # the sign of its generating function, p(z)/q(z), as z rises to its first pole
        p = [sum(q[k] * terms[n - k] for k in range(n + 1)) for n in range(len(q) - 1)]
        parts = [sympy.Rational(c) / radius**n for n, c in enumerate(p)]
        if abs(sum(parts)) > 1e-35 * max(map(abs, parts)):
            return {1 if sum(parts) > 0 else -1}
    elif may_split:  # if the largest roots turn by whole fractions of a circle, look at each phase by itself
        for period in range(2, MAX_PERIOD + 1):
            if all(abs(period * turn - round(period * turn)) < 1e-12 for turn in turns):
                longer = list(terms)
                while len(longer) < 2 * len(q) * period:
                    longer.append(-sum((c * longer[-k] for k, c in enumerate(q) if k), Fraction(0)))
                return set().union(*(lasting_signs(longer[phase::period], False) for phase in range(period)))
    raise UndecidedError("The gap between the policies oscillates with no period, and its sign could not be settled.")
