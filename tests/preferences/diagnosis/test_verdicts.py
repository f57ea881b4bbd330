from fractions import Fraction

import pytest

from rewardlab.preferences.comparisons import read_comparisons
from rewardlab.preferences.deadlines import OutOfTime
from rewardlab.preferences.diagnosis import algebraic
from rewardlab.preferences.diagnosis.problems import Problem
from rewardlab.preferences.diagnosis.roots import Root
from rewardlab.preferences.diagnosis.verdicts import diagnose
from tests.benchmarks.random_comparisons import KINDS, random_comparisons

ALLAIS = "# Allais\nsure > 0.33 more + 0.66 sure + 0.01 ()\n0.33 more + 0.67 () > 0.34 sure + 0.66 ()"
ENTAILMENT = "a d > a c\nb c > b d"
DOLLARS = f"x > w y\n{'w ' * 101}y > {'w ' * 100}x"
BASE = "w ~ ()\nx > ()\n"
HOLE = BASE + "16/19 w w x + 3/19 x > 16/19 w x + 3/19 ()"
TWO_DISCOUNTS = "a ~ ()\nb ~ ()\nx > ()\na x ~ 0.9 x + 0.1 ()\nb x ~ 1/2 x + 1/2 ()"
NONLINEAR = TWO_DISCOUNTS + "\na b x ~ 1/2 x + 1/2 ()"
FOR_Z3 = BASE + "v ~ ()\nw w x ~ 1/2 x + 1/2 ()\nv w x ~ 1/3 x + 2/3 ()"
"""Two discounts, both irrational."""
ALLOWED = {">": {1}, ">=": {0, 1}, "~": {0}, "<=": {0, -1}, "<": {-1}}
PLENTY = 120


def check_fit(text, discount="transition"):
    found = diagnose(text, discount, PLENTY)
    assert found.verdict == "yes", found
    assert all(found.utility.compare(c.left, c.right) in ALLOWED[c.relation] for c in read_comparisons(text))
    assert discount == "transition" or len(set(found.discount.values())) == 1
    return found


@pytest.mark.parametrize("discount", ["transition", "constant", 0.9, 1])
@pytest.mark.parametrize(
    ("text", "conflict", "breaks"),
    [
        (ALLAIS, [2, 3], "expected utility"),
        ("a > b\nx > y\nb > c\nc >= a", [1, 3, 4], "expected utility"),
        ("a > a", [1], "expected utility"),
        ("() > ()", [1], "expected utility"),
        (ENTAILMENT, [1, 2], "Axiom 5"),
        (DOLLARS, [1, 2], "Axiom 5"),
        ("a > ()\na a < ()", [1, 2], "Axiom 5"),
    ],
    ids=["allais", "cycle", "itself", "empty", "entailment", "dollars", "signs"],
)
def test_known_conflicts(text, conflict, breaks, discount):
    found = diagnose(text, discount, PLENTY)
    assert (found.verdict, found.conflict, found.breaks, found.irreducible) == ("no", conflict, breaks, True)


def test_the_allais_multipliers_are_a_half_each():
    assert "the probabilities 0.5 for line 2 and 0.5 for line 3" in diagnose(ALLAIS).explanation


def test_only_a_discount_for_each_transition_fits():
    found = check_fit(TWO_DISCOUNTS)
    assert (found.discount["a"], found.discount["b"]) == (Fraction(9, 10), Fraction(1, 2))
    refused = diagnose(TWO_DISCOUNTS, "constant", PLENTY)
    assert (refused.conflict, refused.breaks) == ([1, 2, 3, 4, 5], "constant discount")


def test_the_discounts_that_fit_may_have_a_hole():
    for k in range(17):
        found = diagnose(HOLE, Fraction(k, 16), PLENTY)
        assert (found.verdict, found.breaks) == (("no", "given discount") if 4 <= k <= 12 else ("yes", None))
    check_fit(HOLE, "constant")


@pytest.mark.parametrize("discount", ["transition", "constant"])
@pytest.mark.parametrize(
    ("line", "written", "value"),
    [
        ("w w x ~ 1/2 x + 1/2 ()", "√2/2", 0.5**0.5),
        ("1/2 w w x + 1/2 w x ~ 1/2 x + 1/2 ()", "(-1 + √5)/2", (5**0.5 - 1) / 2),
        ("w w w x ~ 1/2 x + 1/2 ()", "the root of 2x^3 - 1 nearest 0.7937005259841", 0.5 ** (1 / 3)),
    ],
)
def test_an_irrational_discount_is_given_exactly(line, written, value, discount):
    found = diagnose(BASE + line, discount, PLENTY)
    assert (found.verdict, found.as_json()["discount"]["w"], found.utility) == ("yes", written, None)
    assert float(found.discount["w"]) == pytest.approx(value, abs=1e-15)
    assert "Only an irrational discount fits" in found.explanation


@pytest.mark.parametrize(
    ("coefficients", "near", "written"),
    [
        ((1, -3, 1), "0.38", "(3 - √5)/2"),
        ((-1, 3, -1), "2.62", "(3 + √5)/2"),
        ((-8, 0, 9), "-0.94", "-2√2/3"),
        ((-1, 2, 1), "0.41", "(-1 + √2)"),
        ((1, -1, 0, -1), "0.68", "the root of -x^3 - x + 1 nearest 0.68"),
    ],
)
def test_how_a_root_is_written(coefficients, near, written):
    margin = Fraction(1, 100)
    assert repr(Root(coefficients, Fraction(near) - margin, Fraction(near) + margin)) == written


def test_a_window_too_narrow_for_floats_is_found():
    low, high = Fraction(1, 3), Fraction(1, 3) + Fraction(1, 10**30)
    found = check_fit(f"{BASE}w x > {low} x + {1 - low} ()\nw x < {high} x + {1 - high} ()")
    assert low < found.discount["w"] < high


def test_weak_lines_alone_always_fit():
    assert set(check_fit("a >= b\nb >= c\nc ~ a a").reward.values()) == {0}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
def test_ten_random_lines_are_decided_and_a_conflict_is_irreducible(kind, seed):
    text = random_comparisons(seed, 3 + seed, 10, kind)
    found = diagnose(text, seconds=PLENTY)
    if found.verdict == "yes" or "flipped" not in kind:
        check_fit(text)
    else:
        check_irreducible(text, found)


@pytest.mark.parametrize("seed", [1, 7, 9, 10])
def test_random_lines_that_do_conflict(seed):
    """One flipped line in ten seldom makes a conflict. With these seeds it does."""
    text = random_comparisons(seed, 3, 10, "ties and flipped")
    check_irreducible(text, diagnose(text, seconds=PLENTY))


def check_irreducible(text, found):
    assert (found.verdict, found.irreducible) == ("no", True)
    lines = text.splitlines()
    for spared in found.conflict:
        check_fit("\n".join(["a ~ a", *(lines[n - 1] for n in found.conflict if n != spared)]))


def test_without_time_or_without_z3_the_answer_is_unknown(monkeypatch):
    assert diagnose(TWO_DISCOUNTS, "constant", seconds=1e-9).verdict == "unknown"
    monkeypatch.setattr(algebraic, "available", lambda: False)
    found = diagnose(FOR_Z3, seconds=0.2)
    assert found.verdict == "unknown"
    assert "'exact'" in found.explanation


def test_z3_is_stopped_at_the_deadline(monkeypatch):
    """A worker that never answers. If it were not stopped, this test would not end."""
    run = algebraic.subprocess.run
    endless = [algebraic.sys.executable, "-c", "import time; time.sleep(1e6)"]
    monkeypatch.setattr(algebraic.subprocess, "run", lambda command, **options: run(endless, **options))
    assert diagnose(FOR_Z3, seconds=0.7).verdict == "unknown"
    with pytest.raises(OutOfTime):  # on a slow machine, the time above may run out before z3's turn
        algebraic.solve_system(Problem(read_comparisons(NONLINEAR), "transition", {}), seconds=0.05)


@pytest.mark.parametrize(
    ("discount", "message"), [("konstant", "Give 'transition'"), (1.5, "outside"), ("0,9", "such as 0.9")]
)
def test_a_bad_discount_is_named(discount, message):
    with pytest.raises(ValueError, match=message):
        diagnose("a > b", discount)


def test_a_very_long_fraction_is_printed_rounded_and_kept_exact():
    fare = Fraction(2 * 10**60 + 1, 3 * 10**60)
    found = diagnose("fare > ()", reward={"fare": fare})
    assert found.reward["fare"] == fare
    assert "r = about 0.666667," in repr(found)


def test_a_discount_that_multiplies_nothing_is_1_and_not_where_the_search_left_it():
    """No one discount fits a and b, so the search runs. Nothing ever follows x or y."""
    lines = ["a ~ ()", "b ~ ()", "x > ()", "y < ()", "a x > 0.7 x + 0.3 ()", "a x < 0.8 x + 0.2 ()"]
    lines += ["b x > 0.2 x + 0.8 ()", "b x < 0.3 x + 0.7 ()"]
    discount = diagnose("\n".join(lines)).utility.discount
    assert discount["x"] == discount["y"] == 1
