"""The loss of direct preference optimisation (DPO) for a table of logits, and its minimum by Newton's method.

The policy is π = softmax(logits). The loss depends on it through the implicit rewards β ln(π/π₀), and only through
their differences, in which the softmax's normaliser cancels. So each logit is written as ln π₀ + score/β, and the
search moves the scores. That is the same table in other units, and it keeps the search well scaled for every β.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import cg, spsolve

from rewardlab.arithmetic import ConvergenceError
from rewardlab.preferences.tallies import Tally
from rewardlab.progress import counting
from rewardlab.tasks.dynamics import Flags, Floats, Indices

MAX_NEWTON_STEPS = 500
"""Ten steps are usual, and forty with odds of a million million to one."""

SETTLED = 1e-7
"""Newton's method squares its error, so after a step this small the scores are right up to rounding."""

LONGEST_STEP = 4.0
"""A step that changes a winner's lead by more than this may overshoot to where the loss has almost no curvature."""

STEP_ACCURACY = 1e-10
"""The relative residual of each Newton step. The next step corrects what is left."""

QUICK_PRODUCTS = 50
"""On a graph of random comparisons, conjugate gradients settle within about this many products."""

NARROW = 30
"""A graph whose links span at most this many places, in the best order, has factors that are nearly as sparse."""


class Votes(NamedTuple):
    """Each vote has a `winner` and a `weight`. Each response that it passed over is a `loser` in some `vote`."""

    winner: Indices
    weight: Floats
    loser: Indices
    vote: Indices

    @property
    def beaten_by(self) -> Indices:
        """The winner over each loser."""
        return self.winner[self.vote]

    def against(self, kept: Flags) -> "Votes":
        """The same votes, as if only the `kept` losers had been offered."""
        return self._replace(loser=self.loser[kept], vote=self.vote[kept])


def votes_of(tally: Tally, response: Indices) -> Votes:
    """The votes in a tally, given the `response` that each option is. A tie is half a vote for each side."""
    offered = response[tally.offered]
    firsts = tally.bounds[:-1]
    entry = np.repeat(np.arange(len(firsts)), np.diff(tally.bounds))
    ties = firsts[tally.is_tie]
    count = np.where(tally.is_tie, tally.count / 2, tally.count)
    return Votes(
        winner=np.append(offered[firsts], offered[ties + 1]),
        weight=np.append(count, count[tally.is_tie]),
        loser=np.append(np.delete(offered, firsts), offered[ties]),
        vote=np.append(np.delete(entry, firsts), len(firsts) + np.arange(len(ties))),
    )


def mean_loss(votes: Votes, scores: Floats) -> float:
    """The mean over the votes of −ln Pr(the winner is chosen). For a pair, that is −ln σ(winner's − loser's score)."""
    return float(np.average(_losses(votes, scores), weights=votes.weight))


def _losses(votes: Votes, scores: Floats) -> Floats:
    losses = np.zeros(len(votes.winner))
    np.logaddexp.at(losses, votes.vote, scores[votes.loser] - scores[votes.beaten_by])
    return losses


def minimising_scores(votes: Votes, group: Indices) -> Floats:
    """The scores with the least loss, where the first response of each `group` has the score 0.

    Every vote must stay within a group, and a chain of wins must lead from each response to each other one of its
    group. Then the minimum is finite and unique.
    """
    scores = np.zeros(len(group))
    is_fixed = np.full(len(group), False)
    is_fixed[np.unique(group, return_index=True)[1]] = True
    for _ in counting(iter(range(MAX_NEWTON_STEPS)), "steps"):
        step = _newton_step(votes, scores, is_fixed)
        change = abs(step[votes.loser] - step[votes.beaten_by]).max(initial=0)
        if change <= SETTLED:
            return scores + step
        scores += step * _share_of_step(votes, scores, step, change)
    raise ConvergenceError(
        f"The DPO loss had not settled after {MAX_NEWTON_STEPS} steps. Some counts may be too large."
    )


def _share_of_step(votes: Votes, scores: Floats, step: Floats, change: float) -> float:
    """How much of a step to take, if all of it would `change` some winner's lead by so much. It must lower the loss."""
    # If no gap in a vote changes by more than x, the curvature grows at most eˣ times. So this share is sure to gain.
    safe = float(np.log1p(2 * change) / (2 * change))
    bold = min(1, LONGEST_STEP / change)
    is_better = mean_loss(votes, scores + bold * step) < mean_loss(votes, scores + safe * step)
    return bold if is_better else safe


def _newton_step(votes: Votes, scores: Floats, is_fixed: Flags) -> Floats:
    """The solution of Hessian · step = −gradient, with no step for the responses that are fixed."""
    size = len(scores)
    losses = _losses(votes, scores)
    chance_of_loser = np.exp(scores[votes.loser] - scores[votes.beaten_by] - losses[votes.vote])
    surprise = votes.weight[votes.vote] * chance_of_loser
    gradient = np.bincount(votes.loser, surprise, size) - np.bincount(votes.beaten_by, surprise, size)

    # The Hessian is the Laplacian of a graph, in which each vote joins two of its options by weight · p · p′.
    rows = np.append(np.arange(len(losses)), votes.vote)
    columns = np.append(votes.winner, votes.loser)
    chances = sparse.csr_array((np.append(np.exp(-losses), chance_of_loser), (rows, columns)), (len(losses), size))
    links = chances.T @ sparse.diags_array(votes.weight) @ chances
    links = sparse.csr_array(links - sparse.diags_array(links.diagonal()))
    degree = links.sum(axis=1)
    free = np.flatnonzero(~is_fixed)
    hessian = sparse.csr_array(sparse.diags_array(degree) - links)[free][:, free]

    step = np.zeros(size)
    step[free] = _solve(hessian, -gradient[free].astype(float))
    return step


def _solve(hessian: sparse.csr_array, right: Floats) -> Floats:
    """Random comparisons have dense factors, but suit conjugate gradients. A ladder is the other way round."""
    by_diagonal = sparse.diags_array(1 / hessian.diagonal())
    is_large = len(right) > QUICK_PRODUCTS
    solution, failure = cg(
        hessian, right, rtol=STEP_ACCURACY, M=by_diagonal, maxiter=QUICK_PRODUCTS if is_large else None
    )
    if failure and is_large:
        place = np.argsort(reverse_cuthill_mckee(hessian, symmetric_mode=True))
        rows, columns = hessian.nonzero()
        if abs(place[rows] - place[columns]).max() <= NARROW:
            solution = spsolve(hessian, right)
            failure = not np.isfinite(solution).all()
        else:
            solution, failure = cg(hessian, right, solution, rtol=STEP_ACCURACY, M=by_diagonal)
    if failure:
        raise ConvergenceError("A step towards the least DPO loss was lost to rounding. The counts differ too widely.")
    return np.asarray(solution)
