"""Roughly how long the parts of a fit take, going by its size.

A clock would make the output depend on the machine and its load. These figures are from one ordinary core.
"""

from scipy import sparse

from rewardlab.preferences.fitting.models import Matrix, Model

STEP_SECONDS = {"overhead": 3e-4, "term": 1.2e-7, "matrix entry": 2e-8, "factorising": 1e-11}
"""The time for one step of a climb, for each unit of its four parts."""

SPARSE_SECONDS = {"overhead": 2e-4, "pair of entries": 5e-9, "entry": 2e-9}
"""Forming JᵀJ takes the overhead, and a time for each pair of entries in a row. A product JᵀJv goes by the entries."""

DENSE_SECONDS = {"overhead": 0.0, "pair of entries": 1e-10, "entry": 3e-10}
"""The same, for a dense matrix."""

PRODUCT_OVERHEAD = 2.5e-5
"""The seconds that one round of conjugate gradients takes, however small the matrix is."""


def products_for_a_factorisation(jacobian: Matrix) -> int:
    """About how many products JᵀJv take as long as forming JᵀJ and factorising it."""
    rows, unknowns = jacobian.shape
    seconds = SPARSE_SECONDS if sparse.issparse(jacobian) else DENSE_SECONDS
    entries = jacobian.size  # for a sparse matrix, those that are stored
    forming = seconds["overhead"] + seconds["pair of entries"] * entries**2 / max(rows, 1)
    factorising = STEP_SECONDS["matrix entry"] * unknowns**2 + STEP_SECONDS["factorising"] * unknowns**3
    return int((forming + factorising) / (PRODUCT_OVERHEAD + seconds["entry"] * entries))


def step_seconds(model: Model, terms: int) -> float:
    """About how many seconds one step of a climb takes, if the gaps have so many `terms`."""
    unknowns = len(model.parameters)
    units = {"overhead": 1, "term": terms, "matrix entry": unknowns**2, "factorising": unknowns**3}
    return sum(STEP_SECONDS[part] * units[part] for part in units)


def profile_steps(model: Model, is_finite: bool) -> int:
    """About how many steps it takes to find both ends of one interval."""
    discounts = len(model.discounting.parameters)
    return [15, 30, 75][min(discounts, 2)] * (1 if is_finite else 8)
