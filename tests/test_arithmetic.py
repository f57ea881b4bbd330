from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rewardlab.arithmetic import as_float, as_floats, decimal_places, exact, in_unit_interval, show, spell


@pytest.mark.parametrize(
    "number", [0.8, np.float64(0.8), np.float32(0.8), Decimal("0.80"), "0.8", "4/5", "80 %", " 8e-1"]
)
def test_four_fifths_however_it_is_typed(number):
    assert exact(number) == Fraction(4, 5)


@settings(derandomize=True)
@given(st.fractions(-100, 100, max_denominator=1000))
def test_a_simple_fraction_survives_a_float_and_a_text(value):
    assert exact(float(value)) == exact(spell(value)) == exact(show(value).replace(",", "")) == value


@pytest.mark.parametrize("number", [float("nan"), float("inf"), None, "0,5", "1/0", "1e999999999", 1j])
def test_what_is_not_a_number_is_named(number):
    with pytest.raises(ValueError, match="The fare is"):
        exact(number, "The fare")


@pytest.mark.parametrize(
    ("number", "text"),
    [(0.99995, "0.99995"), (1.0004, "1.0004"), (-0.004, "−0.004"), (1 - 1e-15, "1.00"), (-1e-17, "0.00")],
)
def test_rounding_never_fakes_zero_or_one(number, text):
    assert show(number, 2) == text


def test_floats_are_read_from_any_form():
    assert as_floats([["1/4", Fraction(1, 2)], [Decimal("0.75"), -np.inf]]).tolist() == [[0.25, 0.5], [0.75, -np.inf]]
    assert as_floats("25%").shape == ()
    assert as_float("−1/8") == -0.125


@pytest.mark.parametrize("read", [as_float, as_floats, lambda number, what: as_floats([1, number], what)])
@pytest.mark.parametrize("number", ["a third", "1/0", None, "nan"])
def test_what_is_not_a_float_is_named(read, number):
    with pytest.raises((ValueError, TypeError), match="The fare is"):
        read(number, "The fare")


def test_a_probability_may_miss_an_end_only_by_rounding():
    assert in_unit_interval(1 + 2e-16, "p") == 1
    assert in_unit_interval(-1e-17, "p") == 0
    assert in_unit_interval(0.9**400, "p") > 0
    for number in (1 + 1e-12, "1.00000000000000001", Fraction(-1, 10**20)):
        with pytest.raises(ValueError, match="outside"):
            in_unit_interval(number, "p")


@pytest.mark.parametrize("digits", [3, 22, 23, 700])
def test_many_places_are_counted_exactly(digits):
    assert show(1 - Fraction(1, 10**digits), 2) == "0." + "9" * digits
    assert show(Fraction(-6, 10**digits), -1) == "−0." + "0" * (digits - 2) + "1"
    assert decimal_places(Fraction(1, 2 * 5**digits)) == decimal_places(Fraction(1, 5 * 2**digits)) == digits
    assert decimal_places(Fraction(1, 5**digits + 2)) is None
