import pytest

from rewardlab.preferences.spelling import nearly_same


@pytest.mark.parametrize(
    "pair",
    ["coffee cofee", "wait wiat", "Fare fare", "pick_up pickup", "fare fares", "drive drove", "long_wait long_wat"],
)
def test_a_slip_is_noticed(pair):
    first, second = pair.split()
    assert nearly_same(first, second)
    assert nearly_same(second, first)


@pytest.mark.parametrize(
    "pair", ["wait1 wait2", "wait wait2", "room_a room_b", "roomA roomB", "win bin", "a A", "north south", "tea coffee"]
)
def test_names_that_differ_on_purpose_are_left_alone(pair):
    assert not nearly_same(*pair.split())
