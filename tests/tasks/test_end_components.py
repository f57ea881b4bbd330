"""End components, against the closed loops of every policy that randomises over some set of choices."""

from itertools import product

import numpy as np
import pytest
from scipy import sparse

from rewardlab.tasks.end_components import end_components


@pytest.mark.parametrize("seed", range(10))
def test_against_every_set_of_choices(seed):
    random = np.random.default_rng(seed)
    state = np.arange(8) // 2
    leads_to = np.eye(4)[random.integers(4, size=(2, 8))].sum(axis=0)
    allowed = random.random(8) < 0.85
    expected = np.zeros(8, dtype=bool)
    for flags in product([False, True], repeat=8):
        kept = allowed & flags
        inside = np.bincount(state, kept) > 0
        steps = np.eye(4)[state[kept]].T @ leads_to[kept]
        paths = np.linalg.matrix_power(np.eye(4) + steps, 4)[inside]
        if paths[:, inside].all() and not paths[:, ~inside].any():
            expected |= kept
    can_recur, _ = end_components(state, sparse.csr_array(leads_to), allowed)
    assert can_recur.tolist() == expected.tolist()
