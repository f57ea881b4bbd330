"""Choose the unknowns for which some polynomial equations are solved, so that only linear systems need solving.

A basis has one unknown for each independent equation, and determines them once the others are given. Its equations fall
into blocks that can be solved one after another: the block triangular form of Dulmage and Mendelsohn. A block is linear
unless one of its terms multiplies two of its own unknowns, which is a clash. A random walk among the bases, which
prefers those with few clashes, looks for one that has none. It then goes on to look for one with short fractions.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from graphlib import TopologicalSorter
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components, maximum_bipartite_matching

from rewardlab.preferences.counts import Floats, Positions
from rewardlab.preferences.deadlines import Deadline

DEPENDENT = 1e-9
"""An equation is taken to follow from the others if no more than this share of its gradient is new."""

LEAST_PIVOT = 1e-3
"""An unknown takes another's place only if it moves that one this much. Otherwise rounding errors would grow large."""

EXCHANGES_FOR_EACH_EQUATION = 12
"""The length of the walk. If some basis has no clash, a few exchanges for each equation usually find it."""

TEMPERATURE = 0.6
"""An exchange that costs c more is kept with the probability exp(−c / this), so that the walk can leave a dip."""

LENGTH_COST = 5
"""The cost of fractions that are twice as long, where a clash costs 1."""

SHORT = 20
"""A solution that is only this many times as long as the given fractions is not worth shortening."""


class Block(NamedTuple):
    """Some `equations`, by number, and as many `unknowns` that they are solved for."""

    equations: list[int]
    unknowns: list[int]


class _Form(NamedTuple):
    """For each equation, the unknown that is `matched` to it and the number of its `block`. Also the `clashes`."""

    matched: Positions
    block: Positions
    clashes: Positions


class _Pattern:
    """Which unknowns each equation `uses`, and as `products`, each equation with two unknowns that it multiplies."""

    def __init__(self, equations: Sequence[Iterable[tuple[int, ...]]], unknown_count: int) -> None:
        self.uses = np.zeros((len(equations), unknown_count), dtype=bool)
        products = set()
        for number, terms in enumerate(equations):
            for factors in terms:
                self.uses[number, list(factors)] = True
                products |= {(number, *pair) for pair in combinations(factors, 2)}
        self.products = np.array(sorted(products), dtype=np.intp).reshape(-1, 3)

    def form(self, basis: Positions) -> _Form:
        """The block triangular form. Equations are in one block if each needs the other's unknown, even indirectly."""
        matched = basis[maximum_bipartite_matching(sparse.csr_array(self.uses[:, basis]), perm_type="column")]
        _, block = connected_components(sparse.csr_array(self.uses[:, matched], dtype=float), connection="strong")
        block_of_unknown = np.full(self.uses.shape[1], -1)
        block_of_unknown[matched] = block
        equations = self.products[:, :1]
        pairs = self.products[:, 1:]
        return _Form(matched, block, pairs[(block_of_unknown[pairs] == block[equations]).all(axis=1)])

    def in_order(self, form: _Form) -> list[list[int]]:
        """The equations of each block, after those of the blocks whose unknowns they use."""
        members = defaultdict(list)
        for equation, block in enumerate(form.block.tolist()):
            members[block].append(equation)
        sorter: TopologicalSorter[int] = TopologicalSorter({block: [] for block in members})
        for block, earlier in form.block[np.argwhere(self.uses[:, form.matched])].tolist():
            if block != earlier:
                sorter.add(block, earlier)
        return [members[block] for block in sorter.static_order()]

    def length(self, form: _Form) -> float:
        """About how many times as long the solution's fractions are as the given ones.

        By Cramer's rule, a block's solution is about as long as all the numbers in its equations together.
        """
        lengths = np.ones(self.uses.shape[1])
        for equations in self.in_order(form):
            lengths[form.matched[equations]] = lengths[self.uses[equations].any(axis=0)].sum()
        return float(lengths.max())


def linear_blocks(
    equations: Sequence[Iterable[tuple[int, ...]]], jacobian: Floats, preference: Floats, deadline: Deadline
) -> list[Block]:
    """Linear blocks in the order in which they can be solved, or an empty list if none are found.

    Each equation is given by the factors of its terms, and the `jacobian` is taken at a solution. The walk starts from
    unknowns with a high `preference`.

    >>> xy_and_x = [[(0, 1), ()], [(0,), ()]]
    >>> linear_blocks(xy_and_x, np.array([[3.0, 2.0], [1.0, 0.0]]), np.ones(2), Deadline())
    [Block(equations=[1], unknowns=[0]), Block(equations=[0], unknowns=[1])]
    """
    triangle, order = linalg.qr(jacobian.T, mode="r", pivoting=True)
    new_parts = abs(triangle.diagonal())
    independent = order[: np.count_nonzero(new_parts > DEPENDENT * new_parts[0])]
    if not len(independent):
        return []
    _, order = linalg.qr(jacobian[independent] * preference, mode="r", pivoting=True)
    pattern = _Pattern([equations[number] for number in independent], jacobian.shape[1])
    walk = _Walk(pattern, jacobian[independent], order[: len(independent)], deadline)
    walk.lower(lambda form: len(form.clashes))
    if len(walk.form.clashes):
        return []
    walk.lower(lambda form: math.inf if len(form.clashes) else LENGTH_COST * math.log2(pattern.length(form) / SHORT))
    return [Block(independent[rows].tolist(), walk.form.matched[rows].tolist()) for rows in pattern.in_order(walk.form)]


class _Walk:
    """A `basis` that changes one unknown at a time, and its `form`.

    As in the simplex method, the `tableau` says how much each unknown moves each one of the basis.
    """

    def __init__(self, pattern: _Pattern, jacobian: Floats, basis: Positions, deadline: Deadline) -> None:
        self.pattern = pattern
        self.basis = basis
        self.form = pattern.form(basis)
        self.tableau = np.linalg.lstsq(jacobian[:, basis], jacobian)[0]
        self.deadline = deadline
        self.rng = np.random.default_rng(0)

    def lower(self, cost: Callable[[_Form], float]) -> None:
        """Walk until the cost is 0, or for a limited number of steps.

        Half the exchanges take out an unknown that clashes. The others may split a block somewhere else.
        """
        present = cost(self.form)
        for step in range(EXCHANGES_FOR_EACH_EQUATION * len(self.basis)):
            if present <= 0:
                return
            self.deadline.check()
            leaving = self.rng.choice(self.form.clashes.ravel() if step % 2 and len(self.form.clashes) else self.basis)
            row = self.basis.tolist().index(leaving)
            candidates = np.flatnonzero(abs(self.tableau[row]) > LEAST_PIVOT)
            candidates = candidates[candidates != leaving]
            if not len(candidates):
                continue
            entering = self.rng.choice(candidates)
            basis = np.where(self.basis == leaving, entering, self.basis)
            form = self.pattern.form(basis)
            proposed = cost(form)
            if proposed - present <= self.rng.exponential(TEMPERATURE):
                self.basis = basis
                self.form = form
                present = proposed
                self._pivot(row, entering)

    def _pivot(self, row: int, column: int) -> None:
        scaled = self.tableau[row] / self.tableau[row, column]
        self.tableau -= np.outer(self.tableau[:, column], scaled)
        self.tableau[row] = scaled
