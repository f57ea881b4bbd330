from decimal import Decimal
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from rewardlab import Choice, Mixture, Slider, explore, predict
from tests.explorer.mixture_moves import MIXTURE_MOVES


def test_steps_are_exact():
    assert Slider(0, 1, step=0.05).values == tuple(float(f"{k * 5}e-2") for k in range(21))


@pytest.mark.parametrize(
    ("slider", "values"),
    [
        (Slider(1, 4), (1, 2, 3, 4)),
        (Slider(0, 1, step=Fraction(1, 3)), (Fraction(0), Fraction(1, 3), Fraction(2, 3), Fraction(1))),
        (Slider(0, 0.99, step=0.5), (0.0, 0.5, 0.99)),
        (Slider(np.arange(2)), (0, 1)),
        (Slider(np.array([0.5, 0.25])), (0.5, 0.25)),
    ],
)
def test_values_keep_their_type(slider, values):
    assert [(v, type(v)) for v in slider.values] == [(v, type(v)) for v in values]


def test_a_value_near_one_is_never_shown_as_one():
    assert Slider([0.9, 0.99995, 1]).texts == ("0.9", "0.99995", "1")
    assert Slider([1 - 2**-20]).texts == ("0.999999",)


def test_long_floats_are_rounded_but_stay_apart():
    assert Slider(np.linspace(0, 0.4, 5)).texts == ("0", "0.1", "0.2", "0.3", "0.4")
    assert Slider([np.pi, np.pi + 1e-5]).texts == ("3.14159", "3.14160")


def test_a_start_with_rounding_error_is_found():
    assert Slider(0, 1, step=0.1, value=0.1 + 0.2).value == 0.3


def test_a_choice_passes_any_object():
    arrays = {"short": np.zeros(2), "long": np.zeros(3)}
    assert Choice(arrays, value=arrays["long"]).start == Choice(arrays, value="long").start == (1,)


def test_a_mixture_has_every_way_to_share_its_steps():
    mixture = Mixture(["a", "b", "c", "d"], step=0.2)
    expected = {p for p in product(range(6), repeat=4) if sum(p) == 5}
    assert set(mixture.positions()) == expected
    assert mixture.size == len(expected)
    for position, moved, new in product(expected, range(4), range(6)):
        after = mixture.rebalanced((*position[:moved], new, *position[moved + 1 :]), moved)
        assert after in expected
        assert after[moved] == new


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Slider(1, 0), "1 is not below 0"),
        (lambda: Slider(0, 1, step=0), "must be positive"),
        (lambda: Slider(0, float("nan")), "nan, not a finite number"),
        (lambda: Slider(0, 1, step=1e-300), "10,001 values"),
        (lambda: Slider(0, 1, step=0.25, value=0.3, label="γ"), "'γ' has no value 0.3. It offers 0, 0.25"),
        (lambda: Slider([]), "no values"),
        (lambda: Slider([0.5, 0.5]), "two of its values as '0.5'"),
        (lambda: Slider(3), "two ends"),
        (lambda: Choice("ab"), "list of options"),
        (lambda: Mixture(["a"]), "two or more"),
        (lambda: Mixture(["a", "b"], step=0.3), "must divide 1"),
        (lambda: Mixture(["a", "b"], value=(0.5, 0.4)), "sum to 0.9, not 1"),
        (lambda: Mixture(["a", "b"], value=(1,)), "needs 2 weights"),
    ],
)
def test_bad_controls_name_the_cause(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


@pytest.mark.parametrize("quarter", ["1/4", "25%", Fraction(1, 4), Decimal("0.25")])
def test_any_kind_of_number_makes_and_sets_a_control(quarter):
    assert Slider(quarter, 1, step=quarter, value=quarter).values == (0.25, 0.5, 0.75, 1)
    assert Slider(0, 1, step=0.125).position_of(quarter) == (2,)
    assert Mixture(["a", "b"], step=quarter).position_of((quarter, "3/4")) == (1, 3)


def test_a_mixture_starts_as_even_as_it_can():
    assert Mixture(["a", "b", "c"]).value == (Fraction(4, 10), Fraction(3, 10), Fraction(3, 10))


def test_in_lab_a_mixture_keeps_the_weights_that_were_set_last():
    mixture = Mixture(["first", "second", "third"], step=0.25)
    widget = explore(lambda weights: ({"data": []}, ""), weights=mixture).widgets["weights"]
    for part, quarters, weights in MIXTURE_MOVES:
        widget.sliders[mixture.parts.index(part)].index = quarters
        assert " ".join(map(str, widget.value)) == weights


def test_places_that_are_not_pairs_are_refused():
    with pytest.raises(TypeError, match="`at` is a function"):
        Slider(0, 1, at=[(0, 0), (1, 1)])
    with pytest.raises(ValueError, match="no panel -1"):
        Choice(["a", "b"], panel=-1)
    with pytest.raises(ValueError, match="for x = 0 it gave 0"):
        explore(lambda x: ({"data": []}, ""), x=Slider(0, 2, at=lambda x: x)).element()


@pytest.mark.parametrize(
    ("options", "answer", "message"),
    [(["a"], None, "two or more"), (["1", 1], None, "that differ"), (["a", "b"], "c", "'c' is not one of")],
)
def test_a_prediction_that_cannot_be_answered_is_refused(options, answer, message):
    with pytest.raises(ValueError, match=message):
        predict("Which?", options, answer=answer, explanation="Because.")
