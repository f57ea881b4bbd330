"""Numbering in blocks, against a plain dict."""

import numpy as np
import pytest

from rewardlab.preferences.histories import Histories
from rewardlab.preferences.numbering import BLOCK, numbered, numbered_with_rare_repeats


@pytest.mark.parametrize("number", [numbered, numbered_with_rare_repeats])
@pytest.mark.parametrize("different", [0, 1, BLOCK - 1, BLOCK, BLOCK + 1])
@pytest.mark.parametrize("more", [[], [(5,), (-1,), (0,), (-2,), (5,), (-2,)]])  # −1 and −2 have the same hash
def test_items_are_numbered_in_order_of_first_use(number, different, more):
    items = [(item,) for item in range(different)] + more
    found, positions = number(items)
    assert found == list(dict.fromkeys(items))
    assert [found[position] for position in positions] == items


@pytest.mark.parametrize("lengths", [[], [0], [1], [0] * 9_000 + [3 * BLOCK, 0, 1], [0, 1, 7] * 2_000])
def test_histories_of_any_lengths_read_back(lengths):
    rng = np.random.default_rng(0)
    given = [tuple(rng.integers(300, size=length).tolist()) if length else () for length in lengths]
    histories = Histories.of(given)
    assert histories.lengths.tolist() == lengths
    assert [histories.transitions[step] for step in histories.steps] == [step for steps in given for step in steps]
