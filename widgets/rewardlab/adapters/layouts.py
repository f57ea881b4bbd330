"""The ways in which other packages lay a model out in arrays, each brought to one form.

That form is a matrix with a line for each state–action pair and a column for each next state. A sparse array stays
sparse.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rewardlab.arithmetic import as_floats
from rewardlab.tasks.columns import Indices, first

MAX_ACTIONS = 10_000_000
"""Every action up to the largest in `a_indices` gets a name, so a stray huge index would fill the memory."""


@dataclass(frozen=True)
class Layout:
    """The state and action of each pair, and how P was given: by "state", by "action" or by "pair"."""

    n_states: int
    n_actions: int
    pair_state: Indices
    pair_action: Indices
    given_by: str

    @classmethod
    def of_all_pairs(cls, n_states: int, n_actions: int, given_by: str) -> "Layout":
        """The layout in which pair number s·A + a is (s, a)."""
        pair_state, pair_action = np.divmod(np.arange(n_states * n_actions), n_actions)
        return cls(n_states, n_actions, pair_state, pair_action, given_by)

    def describe(self, pair: int) -> str:
        """A pair, for a message."""
        return f"Action {self.pair_action[pair]} in state {self.pair_state[pair]}"


def read_transitions(P: Any, s_indices: Any, a_indices: Any) -> tuple[Layout, Any]:
    """The layout of `P`, and `P` as a matrix of pairs × next states."""
    has_indices = s_indices is not None or a_indices is not None
    if _is_one_matrix_an_action(P) and not has_indices:
        matrix = _interleave(P, "P")
        return Layout.of_all_pairs(matrix.shape[1], len(P), given_by="action"), matrix

    array = as_array(P, "P")
    if 0 in array.shape:
        raise ValueError(f"P is empty: it has shape {array.shape}.")
    if has_indices:
        return _listed_pairs(array.shape, s_indices, a_indices), array

    if array.ndim == 2 and array.shape[0] % array.shape[1] == 0:
        n_pairs, n_states = array.shape
        return Layout.of_all_pairs(n_states, n_pairs // n_states, given_by="pair"), array

    _check_axes(array.shape)
    n_states, n_actions, _ = array.shape
    is_list_of_matrices = isinstance(P, list | tuple) and isinstance(P[0], np.ndarray)
    if is_list_of_matrices and n_states == n_actions and not np.array_equal(array, array.swapaxes(0, 1)):
        raise ValueError(
            f"P is a list of {n_states} square matrices of that same size. If there is one for each action, as in "
            "pymdptoolbox, pass np.stack(P, axis=1). If there is one for each state, pass np.stack(P)."
        )
    return Layout.of_all_pairs(n_states, n_actions, given_by="state"), array.reshape((-1, n_states))


def read_values(given: Any, layout: Layout, name: str, may_be_by_state: bool) -> Any:
    """Rewards or discounts as a vector with one number a pair, or else as a matrix of pairs × next states."""
    n_states = layout.n_states
    n_actions = layout.n_actions
    n_pairs = len(layout.pair_state)
    pair_codes = layout.pair_state * n_actions + layout.pair_action

    if _is_one_matrix_an_action(given) and len(given) == n_actions and np.shape(given[0]) == (n_states, n_states):
        return sparse.csr_array(_interleave(given, name))[pair_codes]

    array = as_array(given, name)
    if layout.given_by == "action":
        array = _with_states_first(given, array, layout, name)
    shape = array.shape

    if shape == ():
        return np.full(n_pairs, array)
    if layout.given_by == "pair" and shape == (n_pairs,):
        return _dense(array)
    if layout.given_by == "pair" and shape == (n_pairs, n_states):
        if n_pairs == n_states == n_actions > 1:
            raise ValueError(f"{name} could be by state and action, or by pair and next state. Give one number a pair.")
        return sparse.csr_array(array) if sparse.issparse(array) else array
    if shape == (n_states, n_actions):
        return _dense(array)[layout.pair_state, layout.pair_action]
    if shape == (n_states, n_actions, n_states):
        matrix = array.reshape((-1, n_states))
        if sparse.issparse(matrix):
            matrix = sparse.csr_array(matrix)
        return matrix[pair_codes] if layout.given_by == "pair" else matrix
    if shape == (n_states,) and may_be_by_state:
        if n_states == n_actions > 1:
            raise ValueError(
                f"{name} has {n_states} numbers, which could be one a state or one an action. Give it the shape "
                f"(states, actions). For one a state, that is np.column_stack([R] * {n_actions})."
            )
        return _dense(array)[layout.pair_state]
    raise ValueError(_wrong_shape(shape, layout, name))


def as_array(given: Any, name: str) -> Any:
    """A dense or sparse array of real numbers. Floats keep their precision."""
    if sparse.issparse(given):
        array = sparse.coo_array(given)
    else:
        try:
            array = np.asarray(given)
        except ValueError:
            raise ValueError(f"{name} is not a rectangular array: its parts differ in length.") from None
    if array.dtype.kind == "c":
        raise ValueError(f"{name} holds complex numbers.")
    if array.dtype.kind in "biuf":
        return array
    if given is None or isinstance(given, dict) or callable(given):
        raise TypeError(f"{name} must be given as numbers, not as {type(given).__name__}.")
    nested = given.tolist() if isinstance(given, np.ndarray) else given  # An object array may hold whole arrays.
    return as_floats(nested, f"An entry of {name}")


def _dense(array: Any) -> NDArray[Any]:
    return np.asarray(array.toarray() if sparse.issparse(array) else array)


def _is_one_matrix_an_action(given: Any) -> bool:
    """Whether `given` is pymdptoolbox's list of sparse matrices, or its object array of matrices."""
    if isinstance(given, np.ndarray) and given.dtype == object and given.ndim == 1:
        return len(given) > 0 and all(np.ndim(part) == 2 for part in given)
    return isinstance(given, list | tuple) and any(sparse.issparse(part) for part in given)


def _interleave(matrices: Any, name: str) -> Any:
    """From one matrix of states × next states for each action, the sparse matrix whose line s·A + a is pair (s, a)."""
    parts = [as_array(matrix, name) for matrix in matrices]
    n_actions = len(parts)
    n_states = parts[0].shape[0]
    for action, part in enumerate(parts):
        if part.shape != (n_states, n_states):
            raise ValueError(
                f"{name}[{action}] has shape {part.shape}. Each action needs a matrix of states × next states, "
                f"which here is {(n_states, n_states)}."
            )
    stacked = sparse.vstack([sparse.coo_array(part) for part in parts], format="coo")
    action, state = np.divmod(stacked.row.astype(np.intp), n_states)
    return sparse.coo_array((stacked.data, (state * n_actions + action, stacked.col)), shape=stacked.shape)


def _with_states_first(given: Any, array: Any, layout: Layout, name: str) -> Any:
    """When P has one matrix an action, pymdptoolbox lets the action come first in the rewards too."""
    n_states = layout.n_states
    n_actions = layout.n_actions
    if array.shape == (n_actions, n_states, n_states):
        return array.transpose((1, 0, 2))
    if array.shape == (n_states, n_actions, n_states):
        return array
    if array.shape in [(n_actions, n_states, 1), (n_actions, 1, n_states)]:
        return array.reshape((n_actions, n_states)).T

    is_list = isinstance(given, list | tuple) or getattr(given, "dtype", None) == np.dtype(object)
    if is_list and array.shape == (n_actions, n_states):
        if n_states == n_actions and not np.array_equal(array, array.T):
            raise ValueError(
                f"{name} is a square list, which could be by action and state, as in pymdptoolbox, or by state and "
                "action. Pass a NumPy array of states × actions."
            )
        return array.T
    return array


def _check_axes(shape: tuple[int, ...]) -> None:
    """Refuse a shape that is not (states, actions, states), and say what it seems to be."""
    if len(shape) == 3 and shape[0] == shape[2]:
        return
    problem = f"P has shape {shape}, but P[s, a, s′] needs (states, actions, states)."
    if len(shape) == 3 and shape[1] == shape[2]:
        raise ValueError(
            f"{problem} It seems to be in pymdptoolbox's order, [a, s, s′]. Pass np.transpose(P, (1, 0, 2)), and "
            "transpose R in the same way if it has three axes."
        )
    if len(shape) == 3 and shape[0] == shape[1]:
        raise ValueError(f"{problem} It seems to be in the order [s, s′, a]. Pass np.transpose(P, (0, 2, 1)).")
    if len(shape) == 2:
        raise ValueError(f"{problem} If it has a line for each available pair, pass s_indices and a_indices too.")
    raise ValueError(problem)


def _listed_pairs(shape: tuple[int, ...], s_indices: Any, a_indices: Any) -> Layout:
    """The layout of QuantEcon's state–action pairs."""
    if s_indices is None or a_indices is None:
        raise ValueError("Give both s_indices and a_indices, or neither.")
    if len(shape) != 2:
        raise ValueError(f"With s_indices and a_indices, P needs the shape (pairs, states), but it has {shape}.")
    n_pairs, n_states = shape
    pair_state = _read_indices(s_indices, "s_indices", n_pairs, below=n_states)
    pair_action = _read_indices(a_indices, "a_indices", n_pairs, below=MAX_ACTIONS)
    layout = Layout(n_states, int(pair_action.max()) + 1, pair_state, pair_action, given_by="pair")

    _, pairs, counts = np.unique(pair_state * layout.n_actions + pair_action, return_index=True, return_counts=True)
    if (counts > 1).any():
        raise ValueError(f"{layout.describe(pairs[first(counts > 1)])} is listed twice in s_indices and a_indices.")
    return layout


def _read_indices(given: Any, name: str, n_pairs: int, below: int) -> Indices:
    indices = _dense(as_array(given, name))
    if indices.shape != (n_pairs,):
        raise ValueError(f"{name} has shape {indices.shape}, but needs a number for each of the {n_pairs} lines of P.")
    is_valid = (indices >= 0) & (indices < below) & (indices == np.floor(indices))
    if not is_valid.all():
        raise ValueError(f"{name} holds {indices[first(~is_valid)]}, not a whole number from 0 to {below - 1:,}.")
    return indices.astype(np.intp)


def _wrong_shape(shape: tuple[int, ...], layout: Layout, name: str) -> str:
    by_choice = (layout.n_states, layout.n_actions)
    by_transition = (*by_choice, layout.n_states)
    message = f"{name} has shape {shape}, but needs {by_choice} for [s, a], or {by_transition} for [s, a, s′]."
    if layout.given_by == "pair":
        message += f" It may also have one number for each of the {len(layout.pair_state):,} lines of P."
    if shape == (layout.n_actions, layout.n_states):
        message += " It seems to have the action first: transpose it with np.transpose."
    if shape == (layout.n_actions, layout.n_states, layout.n_states):
        message += " It seems to be in pymdptoolbox's order, [a, s, s′]: use np.transpose with the axes (1, 0, 2)."
    return message
