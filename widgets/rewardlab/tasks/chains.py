"""The Markov chain that a policy induces in an MDP."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from rewardlab.arithmetic import as_floats
from rewardlab.tasks.dynamics import Dynamics, Floats
from rewardlab.tasks.policies import Policy, choice_probabilities


class Chain:
    """The Markov chain that a stationary policy induces in an MDP.

    J(s, a, s′) = π(a | s) Pr(s′ | s, a)

    Every matrix in the book is a sum Σₐ J·f, for some function f of the transition.

    Parameters
    ----------
    world : Dynamics
    policy : mapping, or array of shape (states,) or (states, actions)

    Attributes
    ----------
    world : Dynamics
    rows : array of int
        The rows whose action the policy may take, sorted by state.

    Raises
    ------
    ValueError
        If the policy takes an unavailable action, or its probabilities do not sum to 1.

    Examples
    --------
    >>> world = Dynamics([(0, "stay", 0, 1), (0, "go", 1, 1), (1, "go", 0, 1)], start={0: 1})
    >>> Chain(world, {0: {"stay": "1/4", "go": "3/4"}}).matrix().toarray()
    array([[0.25, 0.75],
           [1.  , 0.  ]])
    """

    def __init__(self, world: Dynamics, policy: Policy) -> None:
        self.world = world
        probabilities = choice_probabilities(world, policy)
        taken = (probabilities != 0).nonzero()[0]
        self.rows, counts = world.rows_of(taken)
        self._flow = probabilities[taken].repeat(counts) * world.probability[self.rows]
        self._is_deterministic = len(taken) == len(world.states)
        # Where each state's rows begin. Short indices are quicker.
        self._boundaries: NDArray[Any] = np.zeros(len(taken) + 1, dtype=np.int32 if len(world) < 2**31 else np.intp)
        counts.cumsum(out=self._boundaries[1:])
        if not self._is_deterministic:
            first_choices = world.choice_state[taken].searchsorted(np.arange(len(world.states) + 1))
            self._boundaries = self._boundaries[first_choices]

    @cached_property
    def flow(self) -> Floats:
        """J: the probability of taking each row from its state."""
        flow = np.zeros(len(self.world))
        flow[self.rows] = self._flow
        return flow

    def matrix(self, factor: Floats | float = 1, merged: bool = True) -> sparse.csr_array:
        """The matrix Σₐ J·factor. With the discount as `factor`, this is P_γ.

        Parameters
        ----------
        factor : number, or array of shape (rows,)
        merged : bool
            If False, rows that join the same two states may stay apart. That is quicker, and alike in any product.

        Returns
        -------
        sparse array of shape (states, states)
            From the state to the next state.
        """
        states = len(self.world.states)
        entries = self._flow * as_floats(self._taken(factor), "The factor")
        next_states = self.world.next_state[self.rows].astype(self._boundaries.dtype)
        matrix = sparse.csr_array((entries, next_states, self._boundaries.copy()), shape=(states, states))
        if entries.min() <= 0:
            matrix.eliminate_zeros()
        if merged or not self._is_deterministic:
            matrix.sum_duplicates()
        return matrix

    def _taken(self, values: ArrayLike) -> NDArray[Any]:
        """One number for each row, or one for all, at the rows that may be taken."""
        array = np.asarray(values)
        if array.shape not in [(), (len(self.world),)]:
            raise ValueError(f"Give one number, or one a row ({len(self.world):,} in all), not shape {array.shape}.")
        return array[self.rows] if array.shape else array

    def expect(self, values: NDArray[Any]) -> Floats:
        """The mean of `values` over the step from each state. With the reward as `values`, this is r_π.

        Parameters
        ----------
        values : array of shape (rows,)

        Returns
        -------
        array of shape (states,)
        """
        return np.asarray(np.add.reduceat(self._flow * self._taken(values), self._boundaries[:-1]), dtype=float)
