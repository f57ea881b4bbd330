"""The corners of polytopes of weights. Weights are never negative and sum to 1, so they lie in a simplex.

There are two methods, because neither can do the other's job.

`envelope_corners` has hundreds of faces at once, and a point that is well inside them all. That suits SciPy's Qhull,
which is 100 to 1,000 times as fast there as cutting by one face at a time.

`Polytope` gets one face at a time, and becomes very thin. If one objective is 10¹⁵ times another, then a weight of
10⁻¹⁵ matters. Qhull's errors are relative to the largest coordinate, so it loses such a weight, or fails. Cutting finds
each new corner as a weighted mean of two old ones. Nothing cancels, and so every weight keeps its own digits.
"""

from itertools import product

import numpy as np
from scipy.spatial import HalfspaceIntersection

from rewardlab.rounding import ROUNDING
from rewardlab.tasks.dynamics import Flags, Floats

ON_A_FACE = 1e-11
"""A corner lies on a face if c·w is this small beside its terms. Each corner inherits the rounding of earlier ones."""

QHULL_OPTIONS = "Qx Q12"
"""These let Qhull merge faces that rounding cannot tell apart, where it would otherwise stop with an error."""


def envelope_corners(points: Floats) -> Floats:
    """The weights at the corners of the envelope, which is max over the `points` p of w·p, as a function of w.

    They are the vertices of {(w, t): t ≥ w·p for every p}. The result is corners × objectives.

    >>> sorted(envelope_corners(np.array([[3.0, 0.0], [0.0, 1.0]])).round(9).tolist())
    [[0.0, 1.0], [0.25, 0.75], [1.0, 0.0]]
    """
    count, objectives = points.shape
    free = objectives - 1  # the last weight is 1 less the others
    lid = points.max() + 2  # Qhull needs a bounded set, so t is cut off well above the envelope

    # The coordinates are x = (the free weights, t). A row (a, b) stands for the half-space a·x + b ≤ 0.
    above_the_points = np.column_stack([points[:, :-1] - points[:, -1:], -np.ones(count), points[:, -1]])
    free_weights_not_negative = -np.eye(free, free + 2)
    last_weight_not_negative = np.append(np.ones(free), [0, -1])
    below_the_lid = np.append(np.zeros(free), [1, -lid])
    halfspaces = np.vstack([above_the_points, free_weights_not_negative, last_weight_not_negative, below_the_lid])

    inside = np.append(np.full(free, 1 / objectives), lid - 1)
    vertices = HalfspaceIntersection(halfspaces, inside, qhull_options=QHULL_OPTIONS).intersections
    is_on_the_envelope = vertices[:, -1] < lid - 0.5
    free_weights = vertices[is_on_the_envelope, :-1]
    weights = np.column_stack([free_weights, 1 - free_weights.sum(axis=1)])
    return np.where(weights > ROUNDING, weights, 0)


class Polytope:
    """The weights w with c·w ≥ 0 for each row c of `faces`, together with its `corners`. It begins as the simplex.

    >>> weights = Polytope(objectives=2)
    >>> weights.cut(np.array([3.0, -1.0]))
    >>> weights.corners.tolist()
    [[1.0, 0.0], [0.25, 0.75]]
    """

    def __init__(self, objectives: int) -> None:
        self.corners: Floats = np.eye(objectives)
        self.faces: Floats = np.eye(objectives)

    def cut(self, face: Floats) -> None:
        """Keep the weights with face·w ≥ 0. This is one step of the double description method.

        The corners on the wrong side are dropped, and there is a new corner wherever an edge crosses the new face.
        """
        heights = self._heights(face)
        lies_on = self._heights(self.faces.T) == 0  # corners × faces

        crossings = []
        for above, below in product(np.flatnonzero(heights > 0), np.flatnonzero(heights < 0)):
            if self._is_an_edge(lies_on, shared_faces=lies_on[above] & lies_on[below]):
                between = heights[above] * self.corners[below] - heights[below] * self.corners[above]
                crossings.append(between / (heights[above] - heights[below]))

        self.corners = np.vstack([self.corners[heights >= 0], *crossings])
        self.faces = np.vstack([self.faces, face / abs(face).max()])

    def _heights(self, faces: Floats) -> Floats:
        """c·w for each corner w, and for one face c or each column of several. It is 0 if w lies on the face."""
        heights = self.corners @ faces
        sizes = self.corners @ abs(faces)
        return np.where(abs(heights) <= ON_A_FACE * sizes, 0, heights)

    def _is_an_edge(self, lies_on: Flags, shared_faces: Flags) -> bool:
        """Two corners are joined by an edge if no third corner lies on all the faces that they share."""
        objectives = self.corners.shape[1]
        if np.count_nonzero(shared_faces) < objectives - 2:  # too few faces to meet in a line
            return False
        return bool(np.count_nonzero(lies_on[:, shared_faces].all(axis=1)) == 2)
