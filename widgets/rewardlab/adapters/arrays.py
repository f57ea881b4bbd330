"""Tasks from the arrays that pymdptoolbox and QuantEcon use, and back."""

import warnings
from collections.abc import Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rewardlab.adapters.layouts import Layout, as_array, read_transitions, read_values
from rewardlab.progress import shows_progress
from rewardlab.rounding import cancelled
from rewardlab.tasks.columns import SINGLE_ROUNDING, first
from rewardlab.tasks.dynamics import Dynamics, Flags, Floats, Indices
from rewardlab.tasks.task import Task

MAX_ENTRIES = 50_000_000
"""The most entries that a dense P may have. So many take 400 MB, and the discounts may take as much again."""


class Arrays(NamedTuple):
    """A task as dense arrays. States and actions are positions in `task.states` and `task.world.actions`.

    Attributes
    ----------
    P : array of shape (states, actions, states)
        Pr(s′ | s, a). It is all 0 for an unavailable action.
    R : array of shape (states, actions), or dict from name to such an array
        The expected reward, or −inf for an unavailable action. A task with objectives has one array for each.
    discount : float, or array of shape (states, actions, states)
        One number if all transitions have the same discount.
    start : array of shape (states,)
    """

    P: Floats
    R: Floats | dict[str, Floats]
    discount: float | Floats
    start: Floats


class _Entries(NamedTuple):
    """The entries of P that are not 0. Each becomes a row of the MDP."""

    pair: Indices
    next_state: Indices
    probability: NDArray[Any]


@shows_progress("Reading the arrays")
def from_arrays(
    P: Any, R: Any, discount: Any, start: Any = None, *, s_indices: Any = None, a_indices: Any = None
) -> Task:
    """The task of a Markov decision process that is given as arrays, dense or sparse.

    With S states and A actions, the states are 0, …, S − 1 and the actions are 0, …, A − 1. A terminal state is one
    that every action leaves unchanged, with reward 0. It works with a discount of 1 too. Probabilities must sum to 1
    up to the rounding of double or single precision. Sparse transitions are never made dense.

    Parameters
    ----------
    P : array
        Pr(s′ | s, a), in one of these forms.

        - Shape (S, A, S), dense or as a sparse COO array.
        - A list of A sparse matrices of shape (S, S), as in pymdptoolbox.
        - Shape (pairs, S), dense or sparse, with `s_indices` and `a_indices`, as in QuantEcon.
        - Shape (S·A, S), dense or sparse, in which line s·A + a is for state s and action a.
    R : array, or mapping from name to array
        The reward, with shape (S, A) or (S, A, S), or (S,) for the state that is left if S differs from A. It may
        also follow `P`: with the action first if `P` is a list of sparse matrices, or with one number or one line
        for each line of a two-dimensional `P`. A reward of −inf marks an unavailable action, whose probabilities are
        ignored. A mapping gives a multi-objective task.
    discount : number, or array
        An array is laid out as `R` may be, but not with one number a state.
    start : int, mapping from state to probability, or array of shape (S,), optional
        By default all states are equally likely, so that a start value is the mean of the values.
    s_indices, a_indices : array of shape (pairs,), optional
        The state and the action of each line of `P`. A pair that is not listed is unavailable.

    Returns
    -------
    Task

    Raises
    ------
    ValueError
        If a shape does not fit or could mean two things, if some probabilities are not a distribution, or if a state
        has no available action.

    Warns
    -----
    UserWarning
        If the order of the axes is unclear. See the notes.

    Notes
    -----
    pymdptoolbox orders a dense array as [a, s, s′]. That is refused, with a message that says how to transpose it.
    If S equals A, the shape cannot show the order. The mistake is still caught if `P` is a list of NumPy matrices,
    or if its empty lines match the −inf in `R` only when transposed. Otherwise both orders are valid models, and the
    array is read as [s, a, s′]. There is then a warning, unless the call has something that pymdptoolbox lacks: a
    `start`, an unavailable action or objectives.

    Examples
    --------
    The forest of pymdptoolbox grows older if we wait (action 0), unless it burns. We may also cut it (action 1).

    >>> from rewardlab import solve
    >>> P = [[[0.1, 0.9, 0], [1, 0, 0]], [[0.1, 0, 0.9], [1, 0, 0]], [[0.1, 0, 0.9], [1, 0, 0]]]
    >>> R = [[0, 0], [0, 1], [4, 2]]
    >>> solve(from_arrays(P, R, 0.9)).values.round(3)
    array([26.244, 29.484, 33.484])
    """
    _check_argument_order(P, R)
    layout, matrix = read_transitions(P, s_indices, a_indices)
    entries = _nonzero_entries(matrix)

    has_objectives = isinstance(R, Mapping) and not sparse.issparse(R)  # SciPy's DOK format is a mapping too.
    if has_objectives and not (R and all(isinstance(name, str) for name in R)):
        raise ValueError("A mapping R gives objectives, so it needs at least one name, and the names must be strings.")
    rewards = {}
    is_available = np.ones(len(layout.pair_state), dtype=bool)
    for name, given in R.items() if has_objectives else [("", R)]:
        rewards[name] = read_values(given, layout, f"R[{name!r}]" if has_objectives else "R", may_be_by_state=True)
        is_available &= ~_marked_unavailable(rewards[name], entries)
    _check_available(layout, entries, is_available)

    could_be_from_pymdptoolbox = start is None and is_available.all() and not has_objectives
    if could_be_from_pymdptoolbox:
        _warn_if_order_is_unclear(layout, matrix)

    is_kept = is_available[entries.pair]
    entries = _Entries(*(column[is_kept] for column in entries))
    world = Dynamics._from_positions(
        tuple(range(layout.n_states)),
        tuple(range(layout.n_actions)),
        layout.pair_state[entries.pair],
        layout.pair_action[entries.pair],
        entries.next_state,
        entries.probability,
        _start_mapping(start, layout.n_states),
    )

    discounts = _at_entries(read_values(discount, layout, "The discount", may_be_by_state=False), entries)
    by_row = {name: _at_entries(values, entries) for name, values in rewards.items()}
    if has_objectives:
        return Task(world, objectives=by_row, discount=discounts)
    return Task(world, reward=by_row[""], discount=discounts)


def to_arrays(task: Task) -> Arrays:
    """A task as dense arrays, in which every policy has the same values.

    Rows that share a state, an action and a next state are merged. With p for a row's probability::

        P[s, a, s′] = Σ p
        discount[s, a, s′] = Σ p γ / Σ p
        R[s, a] = Σ p r, over all the next states

    This keeps expected returns, but not their spread. Names, endings and interest are left behind.

    Parameters
    ----------
    task : Task

    Returns
    -------
    Arrays
        (P, R, discount, start), in the order that `from_arrays` takes them.

    Raises
    ------
    ValueError
        If P would have more than 50 million entries.

    Examples
    --------
    >>> world = Dynamics([("a", "bet", "a", 0.25), ("a", "bet", "a", 0.75)], start={"a": 1})
    >>> to_arrays(Task(world, reward=[8, 0], discount=[0, 1]))
    Arrays(P=array([[[1.]]]), R=array([[2.]]), discount=array([[[0.75]]]), start=array([1.]))
    """
    if not isinstance(task, Task):
        raise TypeError(f"to_arrays takes a Task, not a {type(task).__name__}.")
    world = task.world
    shape = (len(world.states), len(world.actions), len(world.states))
    n_entries = shape[0] * shape[1] * shape[2]
    if n_entries > MAX_ENTRIES:
        raise ValueError(
            f"P would have shape {shape}, which is {n_entries:,} entries, and the limit is {MAX_ENTRIES:,}. "
            "task.world.by_choice() gives the transitions as a sparse matrix."
        )

    cells = (world.state, world.action, world.next_state)
    P = np.zeros(shape)
    np.add.at(P, cells, world.probability)

    discount: float | Floats = float(task.discount[0])
    if (task.discount != discount).any():
        discount = np.zeros(shape)
        np.add.at(discount, cells, world.probability * task.discount)
        discount[cells] /= np.where(P[cells] > 0, P[cells], 1)

    def expected(reward: Floats) -> Floats:
        mean = cancelled(world.expect(reward), world.expect(abs(reward)))
        return world.as_table(mean, unavailable=-np.inf)

    by_objective = {name: expected(reward) for name, reward in task.objectives.items()}
    R = by_objective if task.objectives else expected(task.reward)
    return Arrays(P, R, discount, world.start.copy())


def _check_argument_order(P: Any, R: Any) -> None:
    """QuantEcon takes the rewards first, so its users may do the same here."""
    axes = (getattr(P, "ndim", None), getattr(R, "ndim", None))
    if axes in [(2, 3), (1, 2)] and P.shape == R.shape[:-1]:
        raise ValueError(f"P has shape {P.shape} and R has shape {R.shape}. They seem to be swapped: P comes first.")


def _warn_if_order_is_unclear(layout: Layout, matrix: Any) -> None:
    """A dense cube is a valid model in pymdptoolbox's order too, so only the caller knows which is meant."""
    size = layout.n_states
    if layout.given_by != "state" or layout.n_actions != size or sparse.issparse(matrix):
        return
    cube = matrix.reshape(size, size, size)
    if not np.array_equal(cube, cube.swapaxes(0, 1)):
        warnings.warn(
            f"P has {size} states and {size} actions, so its shape cannot show its order. It is read as P[s, a, s′]. "
            "If it is in pymdptoolbox's order, [a, s, s′], pass np.transpose(P, (1, 0, 2)). Check that P[0, 1] is "
            "what action 1 does in state 0. Once you are sure, pass a start, and this warning stops.",
            stacklevel=4,  # past `from_arrays` and its decorator
        )


def _nonzero_entries(matrix: Any) -> _Entries:
    """The entries of a matrix of pairs × next states, sorted by pair."""
    if sparse.issparse(matrix):
        compressed = sparse.csr_array(matrix, copy=True)
        compressed.eliminate_zeros()
        listed = compressed.tocoo()
        return _Entries(listed.row.astype(np.intp), listed.col.astype(np.intp), listed.data)
    pair, next_state = np.nonzero(matrix)
    return _Entries(pair, next_state, matrix[pair, next_state])


def _at_entries(values: Any, entries: _Entries) -> NDArray[Any]:
    """One value for each entry of P, from values by pair or by pair and next state."""
    if values.ndim == 1:
        return np.asarray(values[entries.pair])
    return np.asarray(values[entries.pair, entries.next_state])


def _marked_unavailable(reward: Any, entries: _Entries) -> Flags:
    """For each pair, whether −inf marks it: on a transition that can happen, or anywhere if none can."""
    if reward.ndim == 1:
        return np.asarray(reward == -np.inf)
    n_pairs = reward.shape[0]
    has_mark = (reward == -np.inf).sum(axis=1) > 0
    is_empty = np.bincount(entries.pair, minlength=n_pairs) == 0
    is_marked = has_mark & is_empty
    if len(entries.pair) > 0:
        is_marked[entries.pair[_at_entries(reward, entries) == -np.inf]] = True
    return np.asarray(is_marked)


def _check_available(layout: Layout, entries: _Entries, is_available: Flags) -> None:
    """Every state needs an available action, and each of those needs probabilities. `Dynamics` checks the rest."""
    totals = np.bincount(entries.pair, entries.probability, minlength=len(is_available)).astype(float)
    sums_to_one = abs(totals - 1) <= SINGLE_ROUNDING
    is_faulty = is_available & ~sums_to_one
    if is_faulty.any():
        pair = first(is_faulty)
        problem = f"{layout.describe(pair)} has probabilities that sum to {totals[pair]:.12g}, not 1."
        raise ValueError(problem + _advice_on_sums(layout, entries, is_available, totals, pair))

    has_action = np.bincount(layout.pair_state[is_available], minlength=layout.n_states) > 0
    if not has_action.all():
        raise ValueError(
            f"State {first(~has_action)} has no available action. If it is terminal, give it an action that stays "
            "there with reward 0."
        )


def _advice_on_sums(layout: Layout, entries: _Entries, is_available: Flags, totals: Floats, pair: int) -> str:
    """What may have made the probabilities of `pair` sum to something other than 1, if anything shows it."""
    size = layout.n_states
    if layout.given_by == "state" and layout.n_actions == size:
        transposed_totals = totals.reshape(size, size).T.ravel()
        if (abs(transposed_totals[is_available] - 1) <= SINGLE_ROUNDING).all():
            return " P seems to be in pymdptoolbox's order, [a, s, s′]. Pass np.transpose(P, (1, 0, 2))."
        first_and_last = layout.pair_state[entries.pair] * size + entries.next_state
        middle_totals = np.bincount(first_and_last, entries.probability, minlength=size * size)
        if (abs(middle_totals[is_available] - 1) <= SINGLE_ROUNDING).all():
            return " P seems to be in the order [s, s′, a]. Pass np.transpose(P, (0, 2, 1))."
    if totals[pair] == 0 or np.isnan(totals[pair]):
        return " If the action is unavailable, give it the reward -inf. If the state is terminal, let it stay there."
    if entries.probability.dtype == np.float16:
        return " Half precision is too coarse. Convert P to float64, and divide it by its sums."
    return ""


def _start_mapping(start: Any, n_states: int) -> Mapping[Any, Any]:
    if start is None:
        return dict.fromkeys(range(n_states), 1 / n_states)
    if hasattr(start, "items") and not sparse.issparse(start):  # a mapping, or a pandas Series
        return dict(start.items())
    if isinstance(start, Integral):
        return {int(start): 1}
    vector = as_array(start, "start")
    if vector.shape != (n_states,):
        raise ValueError(
            f"start must be a state from 0 to {n_states - 1}, a mapping from states to probabilities, or an array of "
            f"shape ({n_states},). It is {np.array2string(np.asarray(start), threshold=10)}."
        )
    return dict(enumerate(vector.toarray() if sparse.issparse(vector) else vector))
