"""A point near the maximum, from which Newton's method usually needs only one step.

In a large fit, the time goes on products with the design matrix. Newton's method spends several on each step, solving
equations that the next step replaces. Nonlinear conjugate gradients take a step after every two products, and so get
as far with half as many. They cannot tell a maximum from a flat ridge, so Newton's method always has the last word.
"""

import numpy as np

from rewardlab.preferences.counts import Floats
from rewardlab.preferences.fitting.information import NO_INFORMATION, Jacobian
from rewardlab.preferences.fitting.likelihood import Likelihood

SLOWEST_FALL = 0.5
"""Each step must promise at most this share of the gain that the one before did, or Newton's method takes over."""

MOST_STEPS = 20
"""About ten steps are usual. This limit also keeps the gaps too small for their exponentials to overflow."""

LARGEST_CHANGE = 20.0
"""A step that changes a gap by more than this has left the region in which the curvature means anything."""

FIRST_STEP_ROUNDS = 3
"""The curvature is greatest at 0, so the first step falls short. Its length is corrected, in this many rounds."""


def warm_start(likelihood: Likelihood, jacobian: Jacobian, penalty: float, least_gain: float) -> Floats:
    """Climb from θ = 0 by Polak and Ribière's method, until the next step should gain less than `least_gain`.

    Each question must have two possible answers, and the parameters must have no bounds.
    """
    theta = np.zeros(jacobian.matrix.shape[1])
    gaps = np.zeros(len(likelihood.count))
    residual, curvature = _slopes_and_curvatures(likelihood, gaps)
    diagonal = jacobian.diagonal(curvature) + penalty
    is_informed = diagonal > NO_INFORMATION
    preconditioner = is_informed / np.where(is_informed, diagonal, 1)

    slope = jacobian.transposed @ residual
    direction = preconditioner * slope
    for step in range(MOST_STEPS):
        change = jacobian.matrix @ direction
        squares = change**2
        for _ in range(FIRST_STEP_ROUNDS if step == 0 else 1):  # Newton's method along one line
            rise = residual @ change - penalty * (theta @ direction)
            bend = curvature @ squares + penalty * (direction @ direction)
            if not abs(rise) * squares.max() ** 0.5 < LARGEST_CHANGE * bend:
                return theta
            length = rise / bend
            theta += length * direction
            gaps += length * change
            residual, curvature = _slopes_and_curvatures(likelihood, gaps)

        last_slope = slope
        slope = jacobian.transposed @ residual - penalty * theta
        uphill = preconditioner * slope
        gain = slope @ uphill  # what Newton's step would promise, if the information were this diagonal
        last_gain = last_slope @ (preconditioner * last_slope)
        if not least_gain < gain < SLOWEST_FALL * last_gain:
            break
        direction = uphill + max((slope - last_slope) @ uphill / last_gain, 0) * direction
    return theta


def _slopes_and_curvatures(likelihood: Likelihood, gaps: Floats) -> tuple[Floats, Floats]:
    """For each row, y − np and np(1 − p), where p = σ(gap)."""
    odds = np.exp(gaps)
    chance_of_reference = 1 / (1 + odds)
    expected = likelihood.total * odds * chance_of_reference
    return likelihood.count - expected, expected * chance_of_reference
