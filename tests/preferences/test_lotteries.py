from decimal import Decimal
from fractions import Fraction

import pytest

import rewardlab as rl
from rewardlab.preferences.lotteries import continued


def test_a_lottery_is_an_exact_read_only_mapping():
    a = rl.Lottery([(("x",), 0.1), (("y",), 0.7), (("x",), 0.2), (("z",), 0)])
    assert a == {("x",): Fraction(3, 10), ("y",): Fraction(7, 10)}
    assert hash(a) == hash(rl.lottery("0.7 y + 0.3 x"))
    with pytest.raises(TypeError):
        a["x",] = 1


def test_mixing_prefixing_and_continuing():
    a = rl.mix(1 / 3, rl.lottery("1/2 a + 1/2 ()"), rl.sure("a"))
    assert a.after("s", "t") == rl.lottery("5/6 s t a + 1/6 s t")
    assert continued(rl.lottery("0.2 a + 0.3 a b + 0.5 b a"), ("a",), rl.sure("c")) == rl.lottery("0.5 a c + 0.5 b a")


def test_a_discount_weighs_only_what_follows():
    u = rl.MarkovUtility({"a": 1, "b": 10, "c": 100}, {"a": 0.5, "b": 0.2, "c": 0})
    assert u("a b c a") == 1 + 0.5 * 10 + 0.1 * 100


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: rl.Lottery({("a",): 0.5, ("b",): 0.4}), r"'0.5 a \+ 0.4 b' sum to 0.9"),
        (lambda: rl.Lottery({("a",): float("nan")}), "probability of 'a' is nan"),
        (lambda: rl.Lottery({("a",): -1, ("b",): 2}), "probability of 'a' is -1"),
        (lambda: rl.Lottery({"wait": 1}), "tuple of transitions"),
        (lambda: rl.mix(1.5, rl.sure(), rl.sure()), "weight of a mixture is 1.5"),
        (lambda: rl.temporal_lotteries("t", rl.sure(), rl.sure(), -1), "discount is -1, and must not be negative"),
        (lambda: rl.Lottery({("a",): "0.975"}), "sum to 0.975, not 1. Write an exact fraction"),
        (lambda: rl.diagnose("a > b", seconds="soon"), "time limit is 'soon'"),
        (lambda: rl.worlds.driver()("drive fly"), "'fly' is unknown"),
        (lambda: rl.MarkovUtility({"a": float("nan")}), "reward of 'a' is nan"),
        (lambda: rl.MarkovUtility({"a": 1}, 1.1), "discount of 'a' is 1.1"),
        (lambda: rl.MarkovUtility({"a": 1}, {"b": 1}), "'a' has no discount"),
    ],
)
def test_errors_name_the_culprit(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


@pytest.mark.parametrize("quarter", ["1/4", "25%", Fraction(1, 4), Decimal("0.25")])
def test_every_parameter_that_is_a_number_takes_any_form(quarter):
    a, b = rl.sure("a"), rl.sure("b")
    gamble = rl.lottery("0.25 a + 0.75 b")
    assert rl.mix(quarter, a, b) == rl.Lottery({("a",): quarter, ("b",): "3/4"}) == gamble
    assert rl.Lottery(gamble, rounding=quarter).rounding == 0.25
    assert rl.temporal_lotteries("t", a, b, quarter)[0] == rl.lottery("0.8 t a + 0.2 b")
    assert gamble.expect(lambda _: quarter) == 0.25
    for kind in (rl.Utility, rl.ExpectedUtility):
        assert kind(lambda _: quarter)(gamble) == 0.25
        assert kind(lambda _: quarter).compare(gamble, a) == 0
    u = rl.MarkovUtility({"a": quarter}, quarter)
    assert u("a a") == rl.MarkovUtility({"a": quarter}, {"a": quarter})("a a") == Fraction(5, 16)
    assert rl.elicit(u.compare, ["a"], tolerance=quarter).discount == {"a": 0.25}
    assert rl.next_question(["a"], [], tolerance=quarter).about == "order"
    assert rl.diagnose("a >= b", seconds=quarter).verdict == "yes"
    assert rl.diagnose("a > b", discount=quarter).discount == {"a": 0.25, "b": 0.25}


@pytest.mark.parametrize("kind", [rl.Utility, rl.ExpectedUtility])
def test_a_score_in_text_is_compared_like_the_fraction(kind):
    """With a computed probability, a utility also needs the sizes of its scores."""
    rounded = rl.mix(0.9**40, rl.sure("a"), rl.sure())
    as_text = kind(lambda thing: f"{len(thing)}/3").gap(rounded, rl.sure())
    assert as_text == kind(lambda thing: Fraction(len(thing), 3)).gap(rounded, rl.sure())
    assert as_text.error > 0
