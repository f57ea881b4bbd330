"""The canonical form of a reward: what is left when everything that is only shaping has been taken out.

Let F[s′, (s, a)] = [s = s′] − Pr(s′ | s, a) γ(s, a, s′). Occupancies are the x ≥ 0 with Fx = start, and a policy's
value is x · r̄, where r̄(s, a) is the expected reward. So only the part of r̄ in the kernel of F tells policies apart.
Shaping by a potential Φ adds −FᵀΦ to r̄, and the canonical form is the shortest of all the shaped rewards:

    c = r̄ − FᵀΦ,    where FFᵀΦ = F r̄
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import norm
from scipy.sparse.linalg import LinearOperator, cg, splu

from rewardlab.arithmetic import ConvergenceError
from rewardlab.progress import shows_progress
from rewardlab.rewards.matching import require_task
from rewardlab.rounding import EPSILON, ROUNDING, cancelled
from rewardlab.tasks.dynamics import Flags, Floats
from rewardlab.tasks.endings import EndlessLoopError, describe_loop, state_graph
from rewardlab.tasks.graphs import closed_classes, reachable
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.factors import HUB, is_narrow
from rewardlab.tasks.task import Task

ACCURACY = 1e-9
"""A projection is done when one more pass moves it by less than this part. Its error is then far smaller still."""

MAX_PASSES = 40
"""Two or three passes are usual. More are needed only when some discounts are very near 1."""

GAIN_OF_A_PASS = 1e-10
"""Conjugate gradients cut the residual to this part in one pass, which rounding still allows."""

MAX_STEPS = 20_000
"""Conjugate gradients need about a hundred steps in an MDP that mixes quickly. Others are factorised."""

TINY_MDP = 150
"""Up to this many states, even dense factors cost less than an iteration."""

SMALL_MDP = 2_000
"""Up to this many states, dense factors are affordable, so they take over where an iteration would struggle."""

PATIENT_STEPS = 400
"""In a small MDP, conjugate gradients get only this many steps."""

RARE_ENDING = 1e-5
"""With a smaller mean chance of ending than this, conjugate gradients are less accurate than factors."""

TOO_NEAR_ONE = "The canonical form did not converge. Discounts very near 1, or very rare endings, magnify rounding."


class CanonicalForm(NamedTuple):
    """The `reward` c of each choice, the `potential` of each state that shapes r̄ into it, and a bound on its `error`.

    The error is the length of what rounding may have added. If that could be all of c, then c is exactly 0.
    """

    reward: Floats
    potential: Floats
    error: float

    @property
    def length(self) -> float:
        """The Euclidean norm ‖c‖."""
        return float(norm(self.reward))

    @property
    def direction(self) -> Floats:
        """The unit vector ĉ = c / ‖c‖, or 0 if c is 0."""
        return self.reward / (self.length or 1)


@shows_progress("Taking out the shaping")
def canonical_task(task: Task) -> Task:
    """The task whose reward is the canonical form: the shortest reward that differs from this one only by shaping.

    c(s, a) = r̄(s, a) + Σ Pr(s′ | s, a) γ(s, a, s′) Φ(s′) − Φ(s), with the potential Φ that minimises Σ c(s, a)²

    Here r̄ is the expected reward of a state and an action. Two rewards order all policies alike exactly when their
    canonical forms are positive multiples. A reward that ties every policy has the form 0.

    Parameters
    ----------
    task : Task

    Returns
    -------
    Task
        Each row from s by a pays c(s, a). That is 0 in a state that the start cannot reach through positive discounts.

    Raises
    ------
    EndlessLoopError
        If the start can reach states that pay, and from which no policy ever ends.
    ConvergenceError
        If discounts are so near 1 that rounding hides the answer.

    Examples
    --------
    >>> from rewardlab import Dynamics
    >>> world = Dynamics([("s", action, "s", 1) for action in "abc"], start={"s": 1})
    >>> 9 * canonical_task(Task(world, reward=[3, 0, 1], discount=[0, 0, 0.5])).reward
    array([ 13., -14.,   2.])
    """
    require_task(task)
    return task.replace(reward=canonical_form(task).reward[task.world.choice])


def canonical_form(task: Task) -> CanonicalForm:
    """The canonical form by choices. Its entries may be larger than a task's rewards are allowed to be."""
    bellman, is_live = live_part(task)
    return Projection(bellman, is_live).canonical(bellman.reward, bellman.size)


def live_part(task: Task) -> tuple[Bellman, Flags]:
    """The task within its *live* states, and which those are. Any other state ends the episode, and pays nothing.

    A state is live if the start reaches it through positive discounts, unless it is absorbing: one of a set with no
    way out, no discount and no reward. So from each live state, the uniform policy is sure to end.
    """
    bellman = Bellman(task)
    graph = state_graph(bellman)
    is_reached = reachable(graph, task.world.start > 0)
    loop = closed_classes(graph, leaks=np.bincount(bellman.state, bellman.leaks) > 0)
    is_absorbing = is_reached & (loop >= 0)
    pays_for_ever = is_absorbing & (np.bincount(bellman.state, bellman.reward != 0) > 0)
    if pays_for_ever.any():
        raise EndlessLoopError(
            f"{describe_loop(task.world, loop == loop[pays_for_ever.argmax()])}, collecting reward, and no action "
            "leads out. Give one of those steps a discount below 1, or give them all a reward of 0."
        )
    is_live = is_reached & ~is_absorbing
    return bellman.within(is_live), is_live


class Projection:
    """The orthogonal projection onto the kernel of F, for any reward in one MDP.

    `drop` is Fᵀ, with a row for each choice and a column for each live state. Its product with a potential is how far
    each choice lowers that potential.
    """

    def __init__(self, bellman: Bellman, is_live: Flags) -> None:
        choices = np.arange(len(bellman.state))
        own_state = sparse.csr_array((np.ones(len(choices)), (choices, bellman.state)), shape=bellman.matrix.shape)
        self.is_live = is_live
        self.drop = (own_state - bellman.matrix)[:, is_live]
        self._terms = (own_state + bellman.matrix)[:, is_live]
        states = is_live.sum()
        self._is_small = states <= SMALL_MDP
        self._uses_factors = (
            states <= TINY_MDP
            or (self._is_small and 1 - bellman.expected_discount[is_live[bellman.state]].mean() < RARE_ENDING)
            or is_narrow(state_graph(bellman)[is_live][:, is_live])
        )

    @cached_property
    def _factors(self) -> Callable[[Floats], Floats]:
        return _by_factors(self.drop)

    def _solve(self, reward: Floats) -> Floats:
        """The Φ that solves FFᵀΦ = Fr."""
        if not self._uses_factors:
            potential = _by_conjugate_gradients(self.drop, reward, PATIENT_STEPS if self._is_small else MAX_STEPS)
            if potential is not None:
                return potential
            if not self._is_small:
                raise ConvergenceError(TOO_NEAR_ONE)
            self._uses_factors = True
        return self._factors(reward)

    def canonical(self, reward: Floats, size: Floats) -> CanonicalForm:
        """The canonical form of an expected `reward` for each choice, which was made from terms of that `size`.

        One solve leaves an error in proportion to the potential. So what is left is projected again, until it settles.
        """
        potential = np.zeros(len(self.is_live))
        for _ in range(MAX_PASSES):
            correction = self._solve(reward)
            shaping = self.drop @ correction
            reward = reward - shaping
            potential[self.is_live] += correction
            terms = size + self._terms @ abs(potential[self.is_live])
            if norm(shaping) <= ACCURACY * norm(reward) + EPSILON * norm(size):
                error = float(ROUNDING * norm(terms))
                if norm(reward) <= error:
                    return CanonicalForm(np.zeros(len(reward)), potential, error)
                return CanonicalForm(cancelled(reward, EPSILON / ROUNDING * terms), potential, error)
        raise ConvergenceError(TOO_NEAR_ONE)


def _by_factors(drop: sparse.csr_array) -> Callable[[Floats], Floats]:
    """A function that solves FFᵀΦ = Fr for Φ, by sparse LU factors. They suit a grid or a corridor.

    A choice with very many next states would fill FFᵀ with their pairs, so it gets an unknown of its own.
    """
    states = drop.shape[1]
    if states == 0:
        return lambda _: np.zeros(0)
    is_wide = np.diff(drop.indptr) > HUB
    if is_wide.sum() > states:
        is_wide[:] = False
    narrow = drop[~is_wide]
    wide = drop[is_wide]
    system = sparse.block_array([[narrow.T @ narrow, wide.T], [wide, -sparse.eye_array(wide.shape[0])]], format="csc")
    has_a_hub = np.diff(system.indptr).max() > SMALL_MDP  # Minimum degree is a better order, but a hub slows it.
    try:
        factors = splu(
            system,
            permc_spec="COLAMD" if has_a_hub else "MMD_AT_PLUS_A",
            diag_pivot_thresh=ACCURACY if is_wide.any() else 0,
            options={"SymmetricMode": True},
        )
    except RuntimeError:
        raise ConvergenceError(TOO_NEAR_ONE) from None
    return lambda reward: np.asarray(factors.solve(np.append(drop.T @ reward, np.zeros(wide.shape[0])))[:states])


def _by_conjugate_gradients(drop: sparse.csr_array, reward: Floats, most_steps: int) -> Floats | None:
    """That Φ, in an MDP that mixes quickly, whose factors would be dense. It is None if the steps run out."""
    flow = drop.T.tocsr()
    system = LinearOperator((flow.shape[0], flow.shape[0]), lambda potential: flow @ (drop @ potential), dtype=float)
    scaling = sparse.diags_array(1 / flow.power(2).sum(axis=1))
    unit = norm(reward) or 1
    b = flow @ reward / unit
    potential, failed = cg(system, b, rtol=GAIN_OF_A_PASS, atol=ROUNDING, maxiter=most_steps, M=scaling)
    return None if failed else np.asarray(unit * potential)
