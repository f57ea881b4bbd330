"""The corners of polytopes of weights, against every meeting of faces in fractions, and the questions they save."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

import rewardlab as rl
from rewardlab.objectives.polytopes import Polytope, envelope_corners
from tests.brute_force import reduced


def exact_corners(faces):
    """Each w with Σw = 1 where enough of the faces meet, if it is on the right side of them all."""
    size = len(faces[0])
    corners = set()
    for meeting in combinations(faces, size - 1):
        solved = reduced([[1] * (size + 1), *([*face, 0] for face in meeting)])
        weights = [line[-1] for line in solved]
        is_one_point = all(solved[i][i] == 1 for i in range(size))
        if is_one_point and all(np.dot(face, weights) >= 0 for face in faces):
            corners.add(tuple(weights))
    return corners


def rounded(corners):
    """To nine digits of each weight, however small that weight is."""
    return sorted(tuple(float(f"{float(weight):.8e}") for weight in corner) for corner in corners)


@pytest.mark.parametrize("exponents", [(0, 0, 0), (0, 0, 0, 0), (-20, 0, 15), (9, -6, 0, 15)])
@pytest.mark.parametrize("seed", range(4))
def test_cuts_keep_every_weights_own_digits(exponents, seed):
    """Small whole numbers make many faces meet in one corner."""
    rng = np.random.default_rng(seed)
    size = len(exponents)
    inside = rng.dirichlet(np.ones(size))
    faces = np.eye(size, dtype=int).tolist()
    polytope = Polytope(size)
    while len(faces) < size + 6:
        face = rng.integers(-2, 3, size)
        if face @ inside > 0 > face.min():
            faces.append([int(entry) * Fraction(10) ** power for entry, power in zip(face, exponents, strict=True)])
            polytope.cut(np.array(faces[-1], dtype=float))
    assert rounded(polytope.corners) == rounded(exact_corners(faces))


def test_a_very_thin_polytope_keeps_its_corners():
    faces = [[1, -1, 0], [-1, 1 + Fraction(1, 10**7), 0], [1, 1, -1]]
    polytope = Polytope(3)
    for face in faces:
        polytope.cut(np.array(face, dtype=float))
    assert rounded(polytope.corners) == rounded(exact_corners([*np.eye(3, dtype=int).tolist(), *faces]))


@pytest.mark.parametrize("seed", range(4))
def test_an_envelopes_corners_are_those_of_the_regions_where_each_point_is_best(seed):
    points = np.random.default_rng(seed).dirichlet(np.ones(3), 5) * 1000 // 1
    expected = set()
    for point in points:
        expected |= exact_corners(np.vstack([np.eye(3), point - points]).astype(int).tolist())
    assert rounded(envelope_corners(points / 1000)) == rounded(expected)


def test_a_question_that_earlier_answers_settle_is_not_asked():
    """To prefer A to B is to have w₂ ≥ 2w₁, and then A is better than C and D too."""
    points = {"A": [(0, 10)], "B": [(2, 9)], "C": [(3, 7)], "D": [(4, 0)]}
    task = rl.worlds.one_choice(points, ["x", "y"])

    def prefer(u, v):
        return u[1] >= v[1]

    for found in (rl.choose_from(rl.pareto_front(task), prefer), rl.interactive_value_iteration(task, prefer)):
        assert (found.policy, found.queries) == ({"here": "A"}, 1)
