"""The point that a fit reports, out of all those that fit equally well, and what the answers determine about it."""

from functools import cached_property

import numpy as np
from scipy import sparse

from rewardlab.preferences.counts import Floats, Positions
from rewardlab.preferences.fitting.identification import NullSpace, floating_groups, indicators, linked_sets
from rewardlab.preferences.fitting.likelihood import Evaluation, Likelihood
from rewardlab.preferences.fitting.maxima import Maximum, maximise, penalised, search
from rewardlab.preferences.fitting.models import Matrix
from rewardlab.preferences.fitting.questions import Flags

EQUALLY_LIKELY = 1e-4
"""Two maxima tie if their log-likelihoods differ by less than this. The search finds each to about 10⁻⁶."""

DISAGREE = 0.01
"""Two maxima disagree about a quantity if its values differ by more than this."""


class Estimate:
    """A fitted point. Whatever is not needed for the point itself is worked out on first use.

    Parameters
    ----------
    likelihood : Likelihood
    penalty : float or None
        With None, there is a penalty only if the likelihood has no finite maximum.

    Attributes
    ----------
    best : Evaluation
    penalty : float
    """

    def __init__(self, likelihood: Likelihood, penalty: float | None) -> None:
        self.likelihood = likelihood
        self.model = likelihood.model
        self.was_asked_for_a_penalty = bool(penalty)
        if penalty:
            self.best = search(likelihood, penalty)[0]
            self.penalty = penalty
        elif self.maximum.is_finite:
            self.best = self.maximum.peaks[0]
            self.penalty = 0.0
            self._shorten()
        elif penalty is None:
            self.best, self.penalty = penalised(likelihood, self.maximum)
            self._centre()
        else:
            raise ValueError(
                "No finite estimate exists: the likelihood keeps rising as some rewards grow. Give a positive penalty, "
                "or leave it out to have one chosen."
            )

    @cached_property
    def maximum(self) -> Maximum:
        """The maximum of the likelihood with no penalty."""
        return maximise(self.likelihood)

    @cached_property
    def null_space(self) -> NullSpace:
        """The changes to the estimate that no answer can see."""
        return NullSpace(self.likelihood.jacobian(self.best), self.model.linear)

    @cached_property
    def groups(self) -> list[Positions]:
        """The sets of parameters that are known only up to a common constant."""
        return floating_groups(self.model, self.best.design, self.null_space)

    @cached_property
    def anchors(self) -> list[Positions]:
        """For each group, the members whose mean is set to 0.

        That is all of them, unless a few run away from the rest. The mean of all would then be infinite.
        """
        if not self.groups or self.was_asked_for_a_penalty or self.maximum.is_finite:
            return self.groups
        design = self.best.design[np.flatnonzero(~self.maximum.ruled_out)]
        group_of = {member: number for number, group in enumerate(self.groups) for member in group.tolist()}
        anchors = list(self.groups)
        for part in linked_sets(design, np.concatenate(self.groups)):
            number = group_of[part[0]]
            if len(part) > len(self.groups[number]) / 2:
                anchors[number] = part
        return anchors

    @cached_property
    def _centring(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Two matrices with a row for each group. The first marks its members, and the second takes its mean."""
        size = len(self.model.parameters)
        means = indicators(self.anchors, size)
        means.data /= np.repeat(np.diff(means.indptr), np.diff(means.indptr))
        return indicators(self.groups, size), means

    def centred(self, quantity: Floats) -> Floats:
        """The vector c whose c·point is the quantity after each group has been centred."""
        members, means = self._centring
        return np.asarray(quantity - means.T @ (members @ quantity))

    def centred_point(self, point: Floats) -> Floats:
        """The point with each group centred. Each column of a matrix is taken as a point."""
        members, means = self._centring
        return np.asarray(point - members.T @ (means @ point))

    @cached_property
    def ties(self) -> list[Evaluation]:
        """The other maxima that are as likely as the estimate."""
        if self.was_asked_for_a_penalty or not self.maximum.is_finite:
            return []
        best, *others = self.maximum.peaks
        return [peak for peak in others if peak.log_likelihood > best.log_likelihood - EQUALLY_LIKELY]

    def is_determined(self, quantities: Matrix) -> Flags:
        """For each row c, whether the answers fix c·point near the estimate, once the groups are centred."""
        return self._null_space_when_centred.identifies(quantities)

    @cached_property
    def is_identified(self) -> Flags:
        """For each parameter, whether it is determined, and no equally likely maximum disagrees about it."""
        identified = self.is_determined(sparse.eye_array(len(self.model.parameters), format="csr"))
        for other in self.ties:
            identified &= abs(self.centred_point(other.point) - self.best.point) <= DISAGREE
        return identified

    @cached_property
    def _null_space_when_centred(self) -> NullSpace:
        return self.null_space.centred(*self._centring) if self.groups else self.null_space

    def _centre(self) -> None:
        self.best = self.likelihood.at(self.centred_point(self.best.point), self.best.design)

    def _shorten(self) -> None:
        """Of the rewards that fit equally well at these discounts, take the smallest."""
        unbounded = np.flatnonzero(np.isinf(self.model.low))
        is_everything = len(unbounded) == len(self.model.parameters)
        null_space = self.null_space if is_everything else NullSpace(self.best.design[:, unbounded], len(unbounded))
        point = self.best.point.copy()
        point[unbounded] = null_space.shortest(point[unbounded])
        self.best = self.best._replace(point=point)
