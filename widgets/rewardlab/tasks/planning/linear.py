"""The sparse linear algebra under everything here: x = b + Mx for a matrix M with no negative entry."""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, bicgstab, lgmres

from rewardlab.arithmetic import ConvergenceError
from rewardlab.rounding import EPSILON, ROUNDING
from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.planning.factors import Solver, has_few_forks, is_narrow, sparse_factors, thin_factors

NEARLY_ONE = 0.9999
"""With rows that sum to more than this, 1/(1 − sum) is too loose a bound on the horizon."""

TINY = 1e-300
"""Below this, floats begin to lose digits to underflow."""

MAX_PASSES = 60
"""Each pass of an iterative solver settles at least eight more orders of magnitude, and floats have 400."""

FEW_PASSES = 3
"""More passes than this cost more than factors that stay sparse."""

STRIDE = 5
"""BiCGSTAB works on this power of M, so that its own arithmetic is spread over more products. It is odd, because an
even power would make a chain that alternates between two states look like one that stays."""

MOST_STEPS = 40
"""BiCGSTAB is restarted after this many steps, which repairs most of its breakdowns."""

RESTARTS = 3
"""After this many runs of BiCGSTAB, LGMRES takes over. It is slower, but does not break down."""

LGMRES_STEPS = 1_000

LAST_RESORT = 10_000
"""If LGMRES fails too, up to this many states are factorised. That may take a minute, and a gigabyte."""

STATES_FOR_A_RUN = 700
"""A random graph that mixes slowly is hard for Krylov methods. For each run of BiCGSTAB that falls short, it pays to
factorise this many more states, however much the factors fill in."""

SWEEPS_FOR_A_SIDE = 1.5
"""Iterating on a grid beats factorising it if the grid's side is at least this many times the horizon."""

PADDING = 0.01
"""`bound` adds this part of the largest entry to every entry, so that none is 0."""

ROUGH = 1e-9
"""Enough accuracy for a sum that is needed only for its size, with a horizon of up to a hundred million steps."""


class Series:
    """Sums b + Mb + M²b + …, which must converge. Each entry is accurate at its own scale, however small that is.

    LU factors of a large random graph fill in, while Krylov methods solve it in a few dozen steps. For a path, or for
    a grid with a long horizon, it is the other way round. With `many_sums`, sparse factors always repay their cost.
    """

    def __init__(self, matrix: sparse.csr_array, many_sums: bool = False) -> None:
        self.matrix = matrix
        self._many_sums = many_sums

    @cached_property
    def _solver(self) -> Solver | None:
        return thin_factors(self.matrix)

    @cached_property
    def _narrow(self) -> bool:
        return is_narrow(self.matrix)

    @cached_property
    def _row_sums(self) -> Floats:
        return np.asarray(self.matrix @ np.ones(self.matrix.shape[0]))

    def sum(self, b: Floats, accuracy: float = ROUNDING) -> Floats:
        """The solution x of x = b + Mx. Each equation holds to within `accuracy` times the size of its terms."""
        if not b.any():
            return np.zeros(len(b))
        if self._solver is None and self._suits_krylov():
            x = self._iterate(b, accuracy)
            if x is not None:
                return x
        if self._solver is None:
            self._solver = sparse_factors(self.matrix)
        return np.asarray(self._solver(b))

    def _suits_krylov(self) -> bool:
        states = self.matrix.shape[0]
        if has_few_forks(self.matrix):
            return False
        chance_of_ending = 1 - self._row_sums.mean()
        has_a_short_horizon = not self._many_sums and chance_of_ending * states**0.5 >= SWEEPS_FOR_A_SIDE
        return bool(has_a_short_horizon or not self._narrow)

    def _iterate(self, b: Floats, accuracy: float) -> Floats | None:
        """The sum by Krylov methods, or None if factorising is the better way.

        One pass is accurate only relative to the largest entry. Further passes correct the smaller ones.
        """
        x = np.zeros(len(b))
        residual = b
        allowed = accuracy * abs(b).max()
        for passes in range(MAX_PASSES):
            if _needs_many_passes(x, passes) and self._narrow:
                return None
            unit = abs(residual).max()
            correction = self._krylov(residual / unit, max(allowed / unit, EPSILON))
            if correction is None:
                return None
            x += unit * correction
            residual = b + self.matrix @ x - x
            rounding = accuracy * (abs(b) + self.matrix @ abs(x)) + TINY
            is_unsettled = abs(residual) > rounding
            if not is_unsettled.any():
                return x
            residual[~is_unsettled] = 0
            allowed = rounding[is_unsettled].min() / 4
        raise self._failure()

    def _krylov(self, b: Floats, aim: float) -> Floats | None:
        """One pass, for a `b` whose largest entry is 1. It aims at a residual of `aim`, and settles for rounding."""
        x = np.zeros(len(b))
        residual = b
        for runs in range(1, RESTARTS + 1):
            with np.errstate(all="ignore"):
                correction = self._bicgstab(residual, aim)
            if np.isfinite(correction).all():
                x += correction
            residual = b + self.matrix @ x - x
            if _is_near_enough(x, residual, aim):
                return x
            if len(b) <= runs * STATES_FOR_A_RUN or self._narrow:
                return None
        return self._lgmres(b, x, aim)

    def _bicgstab(self, b: Floats, aim: float) -> Floats:
        """With k the stride, it finds y = b + Mᵏy. The sum is then y + My + … + Mᵏ⁻¹y."""
        matrix = self.matrix

        def minus_power(y: Floats) -> Floats:
            later = y
            for _ in range(STRIDE):
                later = matrix @ later
            return np.subtract(y, later, out=later)

        unit = abs(b).max()  # SciPy takes any small number for a breakdown, whatever the scale of b
        system = LinearOperator(matrix.shape, minus_power, dtype=float)
        y, _ = bicgstab(system, b / unit / EPSILON, rtol=0, atol=aim / unit / EPSILON, maxiter=MOST_STEPS)
        x = y
        for _ in range(STRIDE - 1):
            x = y + matrix @ x
        return np.asarray(unit * EPSILON * x)

    def _lgmres(self, b: Floats, x: Floats, aim: float) -> Floats | None:
        """It goes on from `x`, a step at a time, since the residual that rounding allows depends on the answer."""
        system = sparse.eye_array(len(b), format="csr") - self.matrix
        directions: list[tuple[Floats, Floats]] = []  # what each step hands on to the next
        for _ in range(LGMRES_STEPS):
            with np.errstate(all="ignore"):
                x, _ = lgmres(system, b, x0=x, rtol=0, atol=aim, maxiter=1, outer_v=directions)
            if _is_near_enough(x, b - system @ x, aim):
                return x
        if len(b) <= LAST_RESORT:
            return None
        raise self._failure()

    def _failure(self) -> ConvergenceError:
        states = self.matrix.shape[0]
        return ConvergenceError(
            f"A linear system in {states:,} states did not converge. Its discounts may be too near 1."
        )

    def bound(self, b: Floats) -> float:
        """An upper bound on the largest entry of the sum, for a `b` with no negative entry."""
        largest = b.max()
        if not largest:
            return 0.0
        largest_sum = self._row_sums.max()
        if largest_sum < NEARLY_ONE:
            return float(largest / (1 - largest_sum))
        # A sum for a positive right side vouches for itself: put back in the equation, it shows how far it falls short.
        padded = b + PADDING * largest
        total = self.sum(padded, ROUGH)
        shortfall = ((total - self.matrix @ total) / padded).min()
        if shortfall > 0 and total.min() > 0:
            return float(total.max() / shortfall)
        return np.inf


def _needs_many_passes(x: Floats, passes: int) -> bool:
    """Whether they have been many already, or most entries are still lost in the rounding of the largest."""
    is_lost = abs(x) < ROUNDING * abs(x).max()
    return bool(passes >= FEW_PASSES or is_lost.mean() > 1 / 2)


def _is_near_enough(x: Floats, residual: Floats, aim: float) -> bool:
    """Whether the residual is about as small as the `aim`, or as the rounding of the largest entry of `x`."""
    return bool(abs(residual).max() <= 10 * max(aim, ROUNDING * abs(x).max()))


def accumulate(matrix: sparse.csr_array, b: Floats) -> Floats:
    """The sum b + Mb + M²b + …, which must converge."""
    return Series(matrix).sum(b)


def horizon(matrix: sparse.csr_array) -> float:
    """An upper bound on the expected discounted number of steps from any state, which is the norm of (I − M)⁻¹."""
    return Series(matrix).bound(np.ones(matrix.shape[0]))
