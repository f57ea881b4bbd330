"""Homogeneous linear inequalities, decided exactly.

Each row asks that d·x be > 0, ≥ 0 or = 0. By Motzkin's theorem exactly one of two things exists: an x that satisfies
every row, or multipliers y with Σ yᵢdᵢ = 0 that are not negative on inequalities and sum to 1 on the strict rows.
Adding the rows up with those multipliers gives 0 > 0.

SciPy's floating-point solver suggests which it is. Only fractions are believed.

SymPy has an exact elimination and an exact simplex method too. We have our own because SymPy's cannot be stopped at a
deadline, and one system can take minutes. We also need to choose the pivots, and to read the simplex method's prices.
"""

import math
from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import linprog

from rewardlab.preferences.deadlines import NEVER, Deadline

Terms: TypeAlias = dict[Any, Fraction]
"""A linear combination, as a coefficient for each variable. A missing coefficient is 0."""

ZERO = Fraction(0)
ONE = Fraction(1)

TIGHT = 1e-9
"""A weak inequality that the float solution meets this narrowly is solved as an equation, so rounding cannot break it.

This only guides a guess, which is then checked in fractions.
"""

DENOMINATORS = (1, 10, 1_000, 10**9)
"""A float solution is rounded to fractions with each of these limits in turn, so that the simplest is found first."""

LONGEST_TIME_LIMIT = 1e9
"""Seconds that stand for no limit, so that SciPy's solver is always given a finite number."""


class Row(NamedTuple):
    """Σ terms[v]·x[v] must be `sense` 0, where `sense` is ">", ">=" or "="."""

    terms: Mapping[Any, Fraction]
    sense: str

    def holds(self, x: Mapping[Any, Fraction]) -> bool:
        """Whether `x` satisfies the row. A variable that it leaves out is 0."""
        return allows(self.sense, _value(self.terms, x))


def allows(sense: str, value: Fraction | int) -> bool:
    """Whether `value` is `sense` 0."""
    if sense == ">":
        return value > 0
    if sense == ">=":
        return value >= 0
    return value == 0


class Decision(NamedTuple):
    """A `solution`, or else `multipliers` by row number. The rows that have one conflict, and none can be spared."""

    solution: dict[Any, Fraction] | None
    multipliers: dict[int, Fraction] | None


def decide(rows: Sequence[Row], deadline: Deadline = NEVER) -> Decision:
    """Solve `rows`, or prove that they have no solution.

    >>> half = Fraction(1, 2)
    >>> decide([Row({"x": half}, ">"), Row({"y": half}, ">"), Row({"x": -2 * half}, ">=")]).multipliers
    {0: Fraction(1, 1), 2: Fraction(1, 2)}
    """
    solution = quick_solution(rows, deadline)
    if solution:
        return Decision(solution, None)
    multipliers = quick_refutation(rows, deadline)
    if multipliers:
        return Decision(None, multipliers)
    return exact_decision(rows, deadline)


def quick_solution(rows: Sequence[Row], deadline: Deadline = NEVER) -> dict[Any, Fraction] | None:
    """An exact solution in small numbers, if floats lead to one. None proves nothing."""
    variables, matrix = _as_matrix(rows)
    if not variables:
        return None
    x = smallest_solution([row.sense for row in rows], matrix, deadline)
    if x is None:
        return None

    # Rounding would break an equation, so only the variables that the equations leave free are rounded.
    slacks = abs(matrix @ x) / max(1, abs(x).max())
    equations = []
    for row, slack in zip(rows, slacks, strict=True):
        if row.sense == "=" or (row.sense == ">=" and slack < TIGHT):
            equations.append(row)
    dependent = eliminate(equations, deadline)

    for denominator in DENOMINATORS:
        guess = {v: Fraction(value).limit_denominator(denominator) for v, value in zip(variables, x, strict=True)}
        guess = completed(guess, dependent)
        if _all_hold(rows, guess, deadline):
            return guess
    return None


def quick_refutation(rows: Sequence[Row], deadline: Deadline = NEVER) -> dict[int, Fraction] | None:
    """Exact multipliers, if floats lead to a few rows that have them. None proves nothing."""
    signed_rows = _signed_rows(rows)
    _, matrix = _as_matrix(rows)
    signs = sparse.diags_array([float(signed.sign) for signed in signed_rows])
    signed_matrix = signs @ matrix[[signed.number for signed in signed_rows]]
    is_strict = np.array([[rows[signed.number].sense == ">" for signed in signed_rows]], dtype=float)
    constraints = {
        "A_eq": sparse.vstack([signed_matrix.T, is_strict]),  # Σ yᵢdᵢ = 0, and the strict rows' y sum to 1
        "b_eq": np.append(np.zeros(matrix.shape[1]), 1),
    }
    y = _least_sum(len(signed_rows), constraints, deadline)
    if y is None:
        return None

    used = sorted({signed_rows[k].number for k in np.flatnonzero(y > 0)})
    multipliers = exact_decision([rows[number] for number in used], deadline).multipliers
    if not multipliers:
        return None
    return {used[k]: multiplier for k, multiplier in multipliers.items()}


def exact_decision(rows: Sequence[Row], deadline: Deadline = NEVER) -> Decision:
    """Look for the multipliers by the first phase of the simplex method, with Bland's rule so that it ends.

    If they exist it stops at a vertex, whose rows are an irreducible conflict. If not, its prices are a solution.
    """
    tableau = _Tableau(rows)
    while not tableau.is_feasible():
        column = tableau.entering_column()
        if column is None:
            return Decision(tableau.prices(), None)
        tableau.pivot(column, deadline)
    return Decision(None, tableau.multipliers())


def _value(terms: Mapping[Any, Fraction], x: Mapping[Any, Fraction]) -> Fraction:
    return sum((coefficient * x.get(variable, 0) for variable, coefficient in terms.items()), ZERO)


def _all_hold(rows: Sequence[Row], x: Mapping[Any, Fraction], deadline: Deadline) -> bool:
    for row in rows:
        deadline.check()
        if not row.holds(x):
            return False
    return True


def _add_multiple(target: Terms, factor: Fraction, terms: Mapping[Any, Fraction]) -> None:
    """Add `factor` times `terms` to `target`, in place. Coefficients that become 0 are dropped."""
    for variable, coefficient in terms.items():
        total = target.get(variable, 0) + factor * coefficient
        if total:
            target[variable] = total
        else:
            target.pop(variable, None)


class _SignedRow(NamedTuple):
    """A row's `number`, and the `sign` with which it is added up."""

    number: int
    sign: int


def _signed_rows(rows: Sequence[Row]) -> list[_SignedRow]:
    """One entry for each multiplier that must not be negative. An equation has one of each sign."""
    signed_rows = []
    for number, row in enumerate(rows):
        signed_rows.append(_SignedRow(number, 1))
        if row.sense == "=":
            signed_rows.append(_SignedRow(number, -1))
    return signed_rows


def _as_matrix(rows: Sequence[Row]) -> tuple[list[Hashable], sparse.csr_array]:
    """The variables, and the rows as a matrix of floats in which each is scaled to have a largest entry of 1."""
    column: dict[Hashable, int] = {}
    entries = []
    row_numbers = []
    column_numbers = []
    for number, row in enumerate(rows):
        largest = max(map(abs, row.terms.values()), default=0) or 1
        for variable, coefficient in row.terms.items():
            entries.append(float(coefficient / largest))
            row_numbers.append(number)
            column_numbers.append(column.setdefault(variable, len(column)))
    matrix = sparse.csr_array((entries, (row_numbers, column_numbers)), shape=(len(rows), len(column)))
    return list(column), matrix


def smallest_solution(senses: Sequence[str], matrix: sparse.csr_array, deadline: Deadline) -> NDArray[Any] | None:
    """The x with the least Σ |x| for which each row of `matrix` · x has its sense, in floating point.

    A strict row is met with a margin of 1.
    """
    margins = np.array([float(sense == ">") for sense in senses])
    is_equation = np.array([sense == "=" for sense in senses])
    split = sparse.hstack([matrix, -matrix], format="csr")  # x = x⁺ − x⁻, so that Σ |x| is Σ x⁺ + x⁻
    constraints = {
        "A_ub": -split[~is_equation],
        "b_ub": -margins[~is_equation],
        "A_eq": split[is_equation],
        "b_eq": margins[is_equation],
    }
    parts = _least_sum(split.shape[1], constraints, deadline)
    if parts is None:
        return None
    positive, negative = np.split(parts, 2)
    return np.asarray(positive - negative)


def _least_sum(size: int, constraints: dict[str, Any], deadline: Deadline) -> NDArray[Any] | None:
    """The vertex with the least sum, among vectors that are not negative and meet the `constraints`."""
    options = {"time_limit": min(deadline.left(), LONGEST_TIME_LIMIT)}
    result = linprog(np.ones(size), **constraints, method="highs-ds", options=options)
    return np.asarray(result.x) if result.success else None


def eliminate(equations: Sequence[Row], deadline: Deadline) -> dict[Any, Terms]:
    """Gauss–Jordan elimination: the equations solved for some variables, each as a combination of the others.

    Each equation is solved for its largest term, so that rounding the other variables changes that one little. The work
    is done in whole numbers, which are several times quicker than fractions.

    >>> eliminate([Row({"x": Fraction(1), "y": Fraction(-3)}, "=")], NEVER)
    {'y': {'x': Fraction(1, 3)}}
    """
    solved: dict[Any, dict[Any, int]] = {}
    for equation in equations:
        terms = {variable: c for variable, c in in_whole_numbers(equation.terms).items() if c}
        for variable in list(terms):
            if variable in solved:
                deadline.check()
                terms = _cancelled(terms, variable, solved[variable])
        if not terms:  # it follows from the earlier equations
            continue
        pivot = max(terms, key=lambda variable: abs(terms[variable]))
        for variable, earlier in solved.items():
            if pivot in earlier:
                deadline.check()
                solved[variable] = _cancelled(earlier, pivot, terms)
        solved[pivot] = terms
    return {
        pivot: {variable: Fraction(-c, terms[pivot]) for variable, c in terms.items() if variable != pivot}
        for pivot, terms in solved.items()
    }


def in_whole_numbers(terms: Mapping[Any, Fraction]) -> dict[Any, int]:
    """The `terms` times their least common denominator."""
    denominator = math.lcm(*(c.denominator for c in terms.values()))
    return {variable: c.numerator * (denominator // c.denominator) for variable, c in terms.items()}


def _cancelled(terms: Mapping[Any, int], variable: Any, other: Mapping[Any, int]) -> dict[Any, int]:
    """The combination of two equations in which `variable` cancels, with no common factor."""
    own_factor = other[variable]
    other_factor = terms[variable]
    combined = {v: own_factor * c for v, c in terms.items()}
    for v, c in other.items():
        combined[v] = combined.get(v, 0) - other_factor * c
    common = math.gcd(*combined.values())
    return {v: c // common for v, c in combined.items() if c}


def completed(guess: Mapping[Any, Fraction], dependent: Mapping[Any, Terms]) -> dict[Any, Fraction]:
    """The `guess`, with each variable that `eliminate` solved for worked out from the others."""
    return {**guess} | {variable: _value(terms, guess) for variable, terms in dependent.items()}


RIGHT_SIDE = -1
"""The column of a tableau that holds the right-hand sides."""


class _Tableau:
    """The simplex tableau of the equations Σ yᵢdᵢ = 0, one for each variable, and Σ strict yᵢ = 1.

    It has a column for each multiplier, and then an artificial column for each equation. The cost is the sum of the
    artificial variables, so it can fall to 0 exactly when the multipliers exist. Entries of 0 are not stored.
    """

    def __init__(self, rows: Sequence[Row]) -> None:
        self.signed_rows = _signed_rows(rows)
        self.first_artificial = len(self.signed_rows)

        balances: dict[Any, Terms] = {}
        strict_sum: Terms = {RIGHT_SIDE: ONE}
        for column, (number, sign) in enumerate(self.signed_rows):
            for variable, coefficient in rows[number].terms.items():
                balance = balances.setdefault(variable, {})
                _add_multiple(balance, Fraction(sign), {column: coefficient})
            if rows[number].sense == ">":
                strict_sum[column] = ONE
        self.variables = list(balances)
        self.equations = [*balances.values(), strict_sum]

        self.reduced_costs: Terms = {}
        self.basis: list[int] = []
        for artificial, equation in enumerate(self.equations, start=self.first_artificial):
            _add_multiple(self.reduced_costs, -ONE, equation)
            equation[artificial] = ONE
            self.basis.append(artificial)

    def is_feasible(self) -> bool:
        """Whether the cost has fallen to 0."""
        return RIGHT_SIDE not in self.reduced_costs

    def entering_column(self) -> int | None:
        """The first multiplier whose increase would lower the cost, if there is one."""
        improving = [
            column for column, cost in self.reduced_costs.items() if cost < 0 and 0 <= column < self.first_artificial
        ]
        return min(improving, default=None)

    def pivot(self, column: int, deadline: Deadline) -> None:
        """Bring `column` into the basis."""
        leaving = self._leaving_equation(column)
        entry = self.equations[leaving][column]
        scaled = {key: coefficient / entry for key, coefficient in self.equations[leaving].items()}
        self.equations[leaving] = scaled
        self.basis[leaving] = column
        for other in [*self.equations, self.reduced_costs]:
            if other is not scaled and column in other:
                deadline.check()
                _add_multiple(other, -other[column], scaled)

    def _leaving_equation(self, column: int) -> int:
        """The ratio test. By Bland's rule, a tie goes to the equation whose basic column comes first."""
        ratios = {}
        for position, equation in enumerate(self.equations):
            if equation.get(column, 0) > 0:
                ratios[position] = equation.get(RIGHT_SIDE, 0) / equation[column]
        return min(ratios, key=lambda position: (ratios[position], self.basis[position]))

    def prices(self) -> dict[Any, Fraction]:
        """The solution of the original rows, once the cost can fall no further and is not 0."""
        prices = {}
        for artificial, variable in enumerate(self.variables, start=self.first_artificial):
            prices[variable] = self.reduced_costs.get(artificial, ZERO) - 1
        return prices

    def multipliers(self) -> dict[int, Fraction]:
        """The multipliers that are not 0, in order of row number, once the cost is 0."""
        multipliers = {}
        for column, equation in zip(self.basis, self.equations, strict=True):
            if RIGHT_SIDE in equation:
                number, sign = self.signed_rows[column]
                multipliers[number] = sign * equation[RIGHT_SIDE]
        return dict(sorted(multipliers.items()))
