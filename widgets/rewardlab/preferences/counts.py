"""Discounted counts in floating point, for many comparisons at once.

The gap in utility between a comparison's two sides is linear in the rewards:

    u(better) − u(worse) = Σ d(t) r(t),

where d(t) is how much more often the better side has the transition t, with each occurrence weighted by its probability
and by the discounts before it. A search for rewards and discounts needs d again and again, for different discounts.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import lapack

from rewardlab.arithmetic import as_floats
from rewardlab.preferences.comparisons import Comparison, transitions_in
from rewardlab.preferences.histories import Histories
from rewardlab.preferences.lotteries import History, Transition

Floats: TypeAlias = NDArray[np.float64]
Positions: TypeAlias = NDArray[np.intp]

NEARLY_UNDISCOUNTED = 1e-7
"""If n(1 − γ) is below this, the derivative of 1 + γ + … + γⁿ⁻¹ is taken at γ = 1, since its formula would cancel."""


class HistoryCounts:
    """Weighted sums of the discounted counts of some histories.

    The histories are laid end to end, once, as *runs* of one transition: `wait^157 fare` has two. After that, each
    method takes a time in proportion to the number of runs in the sums.

    Parameters
    ----------
    histories : Histories
        Their transitions give the order of the columns, the rewards and the discounts.
    weights : sparse array of shape (sums, histories)

    Attributes
    ----------
    longest : int
        The most steps in a history.
    size : int
        How many terms the sums have.
    """

    def __init__(self, histories: Histories, weights: sparse.csr_array) -> None:
        self._width = len(histories.transitions)
        self.longest = histories.longest
        steps = histories.steps.astype(np.int32)
        first_steps = histories.bounds

        starts_a_run = np.ones(len(steps) + 1, dtype=bool)  # with one more, to mark the end of the last run
        starts_a_run[1:-1] = steps[1:] != steps[:-1]
        starts_a_run[first_steps] = True
        run_starts = np.flatnonzero(starts_a_run)
        first_runs = np.cumsum(starts_a_run)[first_steps] - 1  # history i has the runs up to first_runs[i + 1]
        self._transition = steps[run_starts[:-1]]
        self._length = np.diff(run_starts)
        self._delay = run_starts[:-1] - np.repeat(first_steps[:-1], np.diff(first_runs))
        self._repeats = np.flatnonzero(self._length > 1)
        self._goes_on = np.roll(self._delay > 0, -1)

        # A run's weight in a sum is that of its history.
        runs = len(self._transition)
        runs_of_history = sparse.csr_array((np.ones(runs), np.arange(runs), first_runs), shape=(len(histories), runs))
        self._weights = weights @ runs_of_history  # sums × runs
        self.size: int = self._weights.nnz

    def counts(self, discount: Any) -> sparse.csr_array:
        """The discounted counts. They are also the derivative of the gaps with respect to the rewards.

        Parameters
        ----------
        discount : number, or array of shape (transitions,)

        Returns
        -------
        sparse array of shape (sums, transitions)
        """
        return self._by_transition(self._run_counts(self._run_discounts(discount)))

    def gaps(self, reward: Any, discount: Any) -> Floats:
        """The weighted sums of the histories' utilities. They equal `counts(discount) @ reward`, and are quicker.

        Parameters
        ----------
        reward : array of shape (transitions,)
        discount : number, or array of shape (transitions,)

        Returns
        -------
        array of shape (sums,)
        """
        return self._by_sum(self._run_counts(self._run_discounts(discount)) * self._run_rewards(reward))

    def discount_derivative(self, reward: Any, discount: Any) -> sparse.csr_array:
        """The derivative of the gaps with respect to the discounts.

        ∂u(h)/∂γ(t) sums, over the occurrences of t in h, the discount before it times the utility after it.
        It holds at discounts of 0 and 1 too.

        Parameters
        ----------
        reward : array of shape (transitions,)
        discount : number, or array of shape (transitions,)

        Returns
        -------
        sparse array of shape (sums, transitions)
            If `discount` is one number, there is one column.
        """
        if np.ndim(discount) == 0:
            return sparse.csr_array(self.gap_slopes(reward, discount)[:, np.newaxis])
        return self._by_transition(self._run_slopes(reward, discount))

    def gap_slopes(self, reward: Any, discount: float) -> Floats:
        """The one column of `discount_derivative` for a constant discount."""
        return self._by_sum(self._run_slopes(reward, discount))

    def counts_by_delay(self, weight: Floats) -> sparse.csr_array:
        """The counts if a step that comes after k others has `weight[k]`, whatever those others are.

        Parameters
        ----------
        weight : array of shape (longest,)

        Returns
        -------
        sparse array of shape (sums, transitions)
        """
        from_here_on = np.append(np.cumsum(weight[::-1])[::-1], 0)
        return self._by_transition(from_here_on[self._delay] - from_here_on[self._delay + self._length])

    def _run_rewards(self, reward: Any) -> Floats:
        return self._for_each_run(as_floats(reward, "A reward"), "reward")

    def _run_discounts(self, discount: Any) -> Floats:
        discounts = as_floats(discount, "A discount")
        if discounts.ndim == 0:
            return np.full(len(self._transition), discounts)
        return self._for_each_run(discounts, "discount")

    def _for_each_run(self, by_transition: Floats, what: str) -> Floats:
        if by_transition.shape != (self._width,):
            raise ValueError(f"The {what} has shape {by_transition.shape}, and there are {self._width:,} transitions.")
        return by_transition[self._transition]

    def _run_counts(self, gamma: Floats) -> Floats:
        total, power = self._total_and_power(gamma)
        return self._discount_before(power) * total

    def _run_slopes(self, reward: Any, discount: Any) -> Floats:
        rewards = self._run_rewards(reward)
        gamma = self._run_discounts(discount)
        total, power = self._total_and_power(gamma)
        total_slope, power_slope = self._slopes(gamma, total)
        after = self._utility_after(rewards * total, power)
        return self._discount_before(power) * (rewards * total_slope + power_slope * after)

    def _total_and_power(self, gamma: Floats) -> tuple[Floats, Floats]:
        """For each run of n steps, 1 + γ + … + γⁿ⁻¹ and γⁿ."""
        total = np.ones(len(gamma))
        power = gamma.copy()
        if len(self._repeats):
            g = gamma[self._repeats]
            n = self._length[self._repeats]
            power[self._repeats] = g**n
            with np.errstate(divide="ignore", invalid="ignore"):  # each formula is used only where it holds
                lost = np.where(g > 0, -np.expm1(n * np.log(g)), 1 - power[self._repeats])  # 1 − γⁿ, accurately
                total[self._repeats] = np.where(g == 1, n, lost / (1 - g))
        return total, power

    def _slopes(self, gamma: Floats, total: Floats) -> tuple[Floats, Floats]:
        """The derivatives of the total and of the power."""
        total_slope = np.zeros(len(gamma))
        power_slope = np.ones(len(gamma))
        g = gamma[self._repeats]
        n = self._length[self._repeats]
        power_slope[self._repeats] = n * g ** (n - 1)
        with np.errstate(divide="ignore", invalid="ignore"):
            by_formula = (total - power_slope)[self._repeats] / (1 - g)
        total_slope[self._repeats] = np.where(n * abs(1 - g) < NEARLY_UNDISCOUNTED, n * (n - 1) / 2, by_formula)
        return total_slope, power_slope

    def _discount_before(self, power: Floats) -> Floats:
        """For each run, the product of the discounts of the earlier steps in its history."""
        return _recurrence((self._delay == 0).astype(float), power * self._goes_on, backwards=False)

    def _utility_after(self, run_utility: Floats, power: Floats) -> Floats:
        """For each run, the utility of the rest of its history."""
        from_here_on = _recurrence(run_utility, power * self._goes_on, backwards=True)
        return np.where(self._goes_on, np.roll(from_here_on, -1), 0.0)

    def _by_sum(self, terms: Floats) -> Floats:
        """Add up a term for each run, with the run's weight in each sum."""
        return np.asarray(self._weights @ terms)

    def _by_transition(self, terms: Floats) -> sparse.csr_array:
        """The same sums as `_by_sum`, with a column for each transition's runs.

        A transition may have several entries in a row. SciPy takes their sum whenever it uses the matrix.
        """
        runs = self._weights.indices
        entries = self._weights.data * terms[runs]
        row_bounds = self._weights.indptr.copy()  # SciPy changes this in place if it merges the entries
        shape = (self._weights.shape[0], self._width)
        return sparse.csr_array((entries, self._transition[runs], row_bounds), shape=shape)


class HistorySums:
    """Weighted sums of histories, whose runs are found only if a discount is unknown.

    Known discounts need the counts only once, and finding the runs would take longer than that.

    Parameters
    ----------
    histories : Histories
    weights : sparse array of shape (sums, histories)
    """

    def __init__(self, histories: Histories, weights: sparse.csr_array) -> None:
        self.longest = histories.longest
        self._histories = histories
        self._weights = weights

    @cached_property
    def runs(self) -> HistoryCounts:
        """The counts as a function of the discounts."""
        return HistoryCounts(self._histories, self._weights)

    def known_counts(self, discount: Floats) -> tuple[sparse.csr_array, Floats]:
        """The counts for a discount of each transition, and the total size of the terms in each of their columns."""
        histories = self._histories
        weights = self._weights
        uses = np.bincount(weights.indices, abs(weights.data), len(histories)).astype(float)
        are_single_steps = self.longest == 1 and len(histories.steps) == len(histories)
        if are_single_steps and np.array_equal(histories.steps, np.arange(len(discount))):
            return weights, uses  # history i is transition i, as in a league
        by_history = discounted_counts(histories.steps, histories.bounds, discount)
        return weights @ by_history, by_history.T @ uses


def discounted_counts(steps: Positions, bounds: Positions, discount: Floats) -> sparse.csr_array:
    """A row for each history, with an entry for each of its steps: the product of the discounts before that step.

    History i has the `steps` from `bounds[i]` up to `bounds[i + 1]`. Each is a column, and has that column's discount.

    >>> discounted_counts(np.array([0, 0, 1, 1]), np.array([0, 3, 4]), np.array([0.5, 1])).toarray().tolist()
    [[1.5, 0.25], [0.0, 1.0]]
    """
    lengths = np.diff(bounds)
    if len(steps) and np.ptp(lengths) == 0 and np.ptp(discount) == 0:  # all the rows have the same weights
        weights = np.tile(np.cumprod(np.append(1, np.full(lengths[0] - 1, discount[0]))), len(lengths))
    else:
        is_first = np.zeros(len(steps) + 1)
        is_first[bounds] = 1
        weights = _recurrence(is_first[:-1], discount[steps] * (1 - is_first[1:]), backwards=False)
    layout = (weights, steps.astype(np.int32), bounds.astype(np.int32))
    return sparse.csr_array(layout, shape=(len(lengths), len(discount)))


def _recurrence(own: Floats, link: Floats, backwards: bool) -> Floats:
    """x[i + 1] = own[i + 1] + link[i] x[i], or backwards x[i] = own[i] + link[i] x[i + 1].

    This is a triangular system with two diagonals, which LAPACK solves in one pass.
    """
    if not link.any():
        return own
    diagonals = np.ones((2, len(own)), order="F")
    diagonals[1] = -link
    solution, _ = lapack.dtbtrs(diagonals, own, uplo="L", trans="T" if backwards else "N", diag="U")
    return np.ravel(solution)


class CountMatrix(HistoryCounts):
    """The matrix of d(t), with a row for each comparison and a column for each transition.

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
        column = {t: position for position, t in enumerate(self.transitions)}
        histories, weights = _probability_gaps(comparisons)
        super().__init__(Histories.of(histories).renumbered(column), weights)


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
