"""Discounted counts in floating point, for many comparisons at once.

The gap in utility between a comparison's two sides is linear in the rewards:

    u(better) − u(worse) = Σ d(t) r(t),

where d(t) is how much more often the better side has the transition t, with each occurrence weighted by its probability
and by the discounts before it. A search for rewards and discounts needs d again and again, for different discounts.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rewardlab.arithmetic import as_floats
from rewardlab.preferences.comparisons import Comparison, transitions_in
from rewardlab.preferences.lotteries import History, Transition

Floats: TypeAlias = NDArray[np.float64]
Positions: TypeAlias = NDArray[np.intp]


class CountMatrix:
    """The matrix of d(t), with a row for each comparison and a column for each transition.

    The steps of all the different histories are laid end to end, once. After that, each method takes a time in
    proportion to the number of steps in the comparisons.

    Parameters
    ----------
    comparisons : sequence of Comparison
        Between lotteries. A row is for the better side less the worse, and in a tie for the left less the right.

    Attributes
    ----------
    transitions : list
        The order of the columns, of the rewards and of the discounts. It is the order of first use.

    Examples
    --------
    >>> from rewardlab.preferences.comparisons import read_comparisons
    >>> matrix = CountMatrix(read_comparisons("wait wait fare > fare"))
    >>> matrix.transitions
    ['wait', 'fare']
    >>> matrix.counts(discount=0.5).toarray().tolist()
    [[1.5, -0.75]]

    With r(wait) = 0 and r(fare) = 8, the gap is 8γ² − 8, and its derivative is 16γ.

    >>> matrix.gaps([0, 8], 0.5).tolist(), matrix.discount_derivative([0, 8], 0.5).toarray().tolist()
    ([-6.0], [[8.0]])
    """

    def __init__(self, comparisons: Sequence[Comparison]) -> None:
        self.transitions: list[Transition] = transitions_in(comparisons)
        histories, probability_gaps = _probability_gaps(comparisons)

        column = {t: position for position, t in enumerate(self.transitions)}
        steps = []
        for history in histories:
            steps += [column[t] for t in history]
        self._step_transition = np.array(steps, dtype=np.intp)
        bounds = np.cumsum([0, *map(len, histories)])  # history i has the steps from bounds[i] up to bounds[i + 1]
        self._later_steps = _later_steps(bounds)

        # A step's weight in a comparison is the gap in the probability of its history.
        layout = (np.ones(len(steps)), np.arange(len(steps)), bounds)
        steps_of_history = sparse.csr_array(layout, shape=(len(histories), len(steps)))
        self._weights = probability_gaps @ steps_of_history  # comparisons × steps

    def counts(self, discount: Any) -> sparse.csr_array:
        """The matrix itself. It is also the derivative of the gaps with respect to the rewards.

        Parameters
        ----------
        discount : number, or array of shape (transitions,)

        Returns
        -------
        sparse array of shape (comparisons, transitions)
        """
        return self._by_transition(self._discount_before(self._step_discounts(discount)))

    def gaps(self, reward: Any, discount: Any) -> Floats:
        """u(better) − u(worse) for each comparison. It equals `counts(discount) @ reward`, and is quicker.

        Parameters
        ----------
        reward : array of shape (transitions,)
        discount : number, or array of shape (transitions,)

        Returns
        -------
        array of shape (comparisons,)
        """
        before = self._discount_before(self._step_discounts(discount))
        return self._by_comparison(before * self._step_rewards(reward))

    def discount_derivative(self, reward: Any, discount: Any) -> sparse.csr_array:
        """The derivative of the gaps with respect to the discounts.

        ∂u(h)/∂γ(t) sums, over the occurrences of t in h, the discount before it times the utility after it.
        Nothing is divided, so this holds at a discount of 0 too.

        Parameters
        ----------
        reward : array of shape (transitions,)
        discount : number, or array of shape (transitions,)

        Returns
        -------
        sparse array of shape (comparisons, transitions)
            If `discount` is one number, there is one column.
        """
        discounts = self._step_discounts(discount)
        terms = self._discount_before(discounts) * self._utility_after(self._step_rewards(reward), discounts)
        if np.ndim(discount) == 0:
            return sparse.csr_array(self._by_comparison(terms)[:, np.newaxis])
        return self._by_transition(terms)

    def _step_rewards(self, reward: Any) -> Floats:
        return self._for_each_step(as_floats(reward, "A reward"), "reward")

    def _step_discounts(self, discount: Any) -> Floats:
        discounts = as_floats(discount, "A discount")
        if discounts.ndim == 0:
            return np.full(len(self._step_transition), discounts)
        return self._for_each_step(discounts, "discount")

    def _for_each_step(self, by_transition: Floats, what: str) -> Floats:
        if by_transition.shape != (len(self.transitions),):
            raise ValueError(
                f"The {what} has shape {by_transition.shape}, and there are {len(self.transitions):,} transitions."
            )
        return by_transition[self._step_transition]

    def _discount_before(self, discounts: Floats) -> Floats:
        """For each step, the product of the discounts of the earlier steps in its history."""
        before = np.ones(len(discounts))
        for steps in self._later_steps:
            previous = steps - 1
            before[steps] = before[previous] * discounts[previous]
        return before

    def _utility_after(self, rewards: Floats, discounts: Floats) -> Floats:
        """For each step, the utility of the rest of its history."""
        after = np.zeros(len(rewards))
        for steps in reversed(self._later_steps):
            after[steps - 1] = rewards[steps] + discounts[steps] * after[steps]
        return after

    def _by_comparison(self, terms: Floats) -> Floats:
        """Add up a term for each step, with the step's weight in each comparison."""
        return np.asarray(self._weights @ terms)

    def _by_transition(self, terms: Floats) -> sparse.csr_array:
        """The same sums as `_by_comparison`, with a column for each transition's steps.

        A transition may have several entries in a row. SciPy takes their sum whenever it uses the matrix.
        """
        steps = self._weights.indices
        entries = self._weights.data * terms[steps]
        columns = self._step_transition[steps]
        row_bounds = self._weights.indptr.copy()  # SciPy changes this in place if it merges the entries
        shape = (self._weights.shape[0], len(self.transitions))
        return sparse.csr_array((entries, columns, row_bounds), shape=shape)


def _probability_gaps(comparisons: Sequence[Comparison]) -> tuple[list[History], sparse.csr_array]:
    """The different histories, and the matrix of comparisons × histories whose rows are the comparisons' `gap`."""
    column: dict[History, int] = {}
    entries = []
    columns = []
    row_bounds = [0]
    for comparison in comparisons:
        for history, difference in comparison.gap.items():
            entries.append(float(difference))
            columns.append(column.setdefault(history, len(column)))
        row_bounds.append(len(entries))
    matrix = sparse.csr_array((entries, columns, row_bounds), shape=(len(comparisons), len(column)), dtype=float)
    return list(column), matrix


def _later_steps(bounds: Positions) -> list[Positions]:
    """The positions of all the second steps, then of all the third steps, and so on.

    A history drops out when it ends, so one long history does not make the short ones cost more.
    """
    steps = bounds[:-1] + 1
    ends = bounds[1:]
    layers: list[Positions] = []
    while True:
        goes_on = steps < ends
        if not goes_on.any():
            return layers
        layers.append(steps[goes_on])
        steps = steps[goes_on] + 1
        ends = ends[goes_on]
