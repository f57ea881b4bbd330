"""Homogeneous linear inequalities, decided exactly.

Each row asks that d·x be > 0, ≥ 0 or = 0. By Motzkin's theorem exactly one of two things exists: an x that satisfies
every row, or multipliers y with Σ yᵢdᵢ = 0 that are not negative on inequalities and sum to 1 on the strict rows.
Adding the rows up with those multipliers gives 0 > 0.

A floating-point solver suggests which it is. Only fractions are believed.
"""

import math
import time
from collections.abc import Hashable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

ZERO = Fraction(0)


class OutOfTime(Exception):
    """The deadline passed before there was an answer."""


class Deadline:
    """A moment, `seconds` from now, that long computations keep an eye on."""

    def __init__(self, seconds: float = math.inf) -> None:
        self._end = time.monotonic() + seconds

    def left(self) -> float:
        """The seconds left. Raises `OutOfTime` if there are none."""
        if (seconds := self._end - time.monotonic()) <= 0:
            raise OutOfTime
        return seconds


NEVER = Deadline()


class Row(NamedTuple):
    """Σ terms[v]·x[v] must be `sense` 0, where `sense` is ">", ">=" or "="."""

    terms: Mapping[Any, Fraction]
    sense: str

    def holds(self, x: Mapping[Any, Fraction]) -> bool:
        value = sum((c * x.get(v, 0) for v, c in self.terms.items()), ZERO)
        return value > 0 if self.sense == ">" else value >= 0 if self.sense == ">=" else value == 0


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
    if solution := quick_solution(rows, deadline):
        return Decision(solution, None)
    if multipliers := quick_refutation(rows, deadline):
        return Decision(None, multipliers)
    return exact_decision(rows, deadline)


def quick_solution(rows: Sequence[Row], deadline: Deadline = NEVER) -> dict[Any, Fraction] | None:
    """An exact solution in small numbers, if floats lead to one. None proves nothing."""
    variables, matrix = _as_floats(rows)
    if not variables:
        return None
    strict, equal = (np.array([row.sense == sense for row in rows]) for sense in (">", "="))
    both = sparse.hstack([matrix, -matrix], format="csr")  # x = x⁺ − x⁻, and the smallest x has the least Σ x⁺ + x⁻
    bounds = {"A_ub": -both[~equal], "b_ub": -1.0 * strict[~equal], "A_eq": both[equal], "b_eq": np.zeros(equal.sum())}
    found = _linprog(np.ones(both.shape[1]), bounds, deadline)
    if found is None:
        return None
    x = found[: len(variables)] - found[len(variables) :]
    slack = abs(matrix @ x) / max(1, abs(x).max())
    tight = [row for row, s in zip(rows, slack, strict=True) if row.sense == "=" or (row.sense == ">=" and s < 1e-9)]
    pivots = _eliminated(tight, deadline)
    for denominator in (1, 10, 1_000, 10**9):
        guess = {v: Fraction(value).limit_denominator(denominator) for v, value in zip(variables, x, strict=True)}
        guess |= {v: sum((c * guess[w] for w, c in terms.items()), ZERO) for v, terms in pivots.items()}
        if all(deadline.left() and row.holds(guess) for row in rows):
            return guess
    return None


def quick_refutation(rows: Sequence[Row], deadline: Deadline = NEVER) -> dict[int, Fraction] | None:
    """Exact multipliers, if floats lead to a few rows that have them. None proves nothing."""
    columns = list(_columns(rows))
    _, matrix = _as_floats(rows)
    signed = sparse.diags_array([float(sign) for _, sign in columns]) @ matrix[[i for i, _ in columns]]
    strict = np.array([[rows[i].sense == ">" for i, _ in columns]], dtype=float)
    bounds = {"A_eq": sparse.vstack([signed.T, strict]), "b_eq": [0] * matrix.shape[1] + [1]}
    found = _linprog(np.ones(len(columns)), bounds, deadline)
    if found is None:
        return None
    used = sorted({columns[k][0] for k in np.flatnonzero(found > 0)})
    multipliers = exact_decision([rows[i] for i in used], deadline).multipliers
    return {used[k]: y for k, y in multipliers.items()} if multipliers else None


def _linprog(cost: Any, constraints: dict[str, Any], deadline: Deadline) -> Any:
    result = linprog(cost, **constraints, method="highs-ds", options={"time_limit": min(deadline.left(), 1e9)})
    return result.x if result.status == 0 else None


def _as_floats(rows: Sequence[Row]) -> tuple[list[Hashable], Any]:
    """The variables, and the rows as a matrix in which each is scaled to have a largest entry of 1."""
    index: dict[Hashable, int] = {}
    values, across, down = [], [], []
    for i, row in enumerate(rows):
        largest = max(map(abs, row.terms.values()), default=0) or 1
        for variable, c in row.terms.items():
            values.append(float(c / largest))
            across.append(index.setdefault(variable, len(index)))
            down.append(i)
    return list(index), sparse.csr_array((values, (down, across)), shape=(len(rows), len(index)))


def _add(target: dict[Any, Fraction], factor: Fraction, terms: Mapping[Any, Fraction]) -> None:
    for key, c in terms.items():
        if value := target.get(key, 0) + factor * c:
            target[key] = value
        else:
            target.pop(key, None)


def _eliminated(equations: Sequence[Row], deadline: Deadline) -> dict[Any, dict[Any, Fraction]]:
    """The equations solved for some variables, each as a combination of the others."""
    pivots: dict[Any, dict[Any, Fraction]] = {}
    for row in equations:
        terms = {v: c for v, c in row.terms.items() if c}
        for v in [v for v in terms if v in pivots]:
            deadline.left()
            _add(terms, terms.pop(v), pivots[v])
        if terms:
            v = max(terms, key=lambda w: abs(terms[w]))
            c = terms.pop(v)
            solved = {w: -d / c for w, d in terms.items()}
            for other in (other for other in pivots.values() if v in other):
                deadline.left()
                _add(other, other.pop(v), solved)
            pivots[v] = solved
    return pivots


def _columns(rows: Sequence[Row]) -> Iterator[tuple[int, int]]:
    """(row number, sign) for each multiplier that must not be negative. An equation has one of each sign."""
    return ((i, sign) for i, row in enumerate(rows) for sign in ((1, -1) if row.sense == "=" else (1,)))


def exact_decision(rows: Sequence[Row], deadline: Deadline = NEVER) -> Decision:
    """Look for the multipliers by the first phase of the simplex method, with Bland's rule so that it ends.

    If they exist it stops at a vertex, whose rows are an irreducible conflict. If not, its prices are a solution.
    """
    columns = list(_columns(rows))
    variables = list(dict.fromkeys(v for row in rows for v in row.terms))
    position, n, rhs = {v: k for k, v in enumerate(variables)}, len(columns), -1
    tableau: list[dict[int, Fraction]] = [{} for _ in range(len(variables) + 1)]  # the last is Σ strict y = 1
    for j, (i, sign) in enumerate(columns):
        for v, c in rows[i].terms.items():
            _add(tableau[position[v]], Fraction(sign), {j: c})
        _add(tableau[-1], Fraction(rows[i].sense == ">"), {j: Fraction(1)})
    tableau[-1][rhs] = Fraction(1)
    cost: dict[int, Fraction] = {}
    for k, line in enumerate(tableau):
        _add(cost, Fraction(-1), line)
        line[n + k] = Fraction(1)
    basis = [n + k for k in range(len(tableau))]

    while rhs in cost and (entering := [j for j, c in cost.items() if c < 0 and 0 <= j < n]):
        j = min(entering)
        _, _, k = min((line.get(rhs, 0) / line[j], basis[k], k) for k, line in enumerate(tableau) if line.get(j, 0) > 0)
        pivot = tableau[k] = {key: c / tableau[k][j] for key, c in tableau[k].items()}
        basis[k] = j
        for line in (line for line in [*tableau, cost] if line is not pivot and j in line):
            deadline.left()
            _add(line, -line[j], pivot)

    if rhs in cost:
        return Decision({v: cost.get(n + k, ZERO) - 1 for k, v in enumerate(variables)}, None)
    used = sorted((j, line[rhs]) for j, line in zip(basis, tableau, strict=True) if rhs in line)
    return Decision(None, {columns[j][0]: columns[j][1] * y for j, y in used})
