"""What holds for many figures at once: the forms of their inputs, and of their findings."""

import pickle
from decimal import Decimal
from fractions import Fraction

import pytest

import rewardlab as rl
from rewardlab.figures.discounting.race import SHIFTS
from rewardlab.figures.preferences.balance import find_weighing
from rewardlab.figures.preferences.interview import find_progress
from rewardlab.figures.preferences.markov_line import find_dots, find_fit
from rewardlab.figures.preferences.two_estimates import find_estimates

GAMBLER = rl.MarkovUtility({"win": 3, "lose": -2, "rest": "1/2"}, {"win": 1, "lose": "1/2", "rest": "3/10"})
STREAMS = rl.worlds.streams(SHIFTS)


@pytest.mark.parametrize("quarter", ["1/4", Fraction(1, 4), Decimal("0.25")])
@pytest.mark.parametrize("name", ["reversal", "prefix_map", "two_estimates"])
def test_a_figure_takes_any_kind_of_number(name, quarter):
    make = getattr(rl.figures, name)
    assert make(quarter).frame() == make(0.25).frame() != make(0.5).frame()


def test_findings_survive_pickle():
    half = Fraction(1, 2)
    findings = [
        find_weighing(GAMBLER, "rest", rl.lottery("win"), rl.lottery("()"), half),
        find_fit(find_dots(GAMBLER, "rest", [("win",)]), half, half),
        find_progress(["t"], half, (1,)),
        find_estimates(half, half),
    ]
    assert pickle.loads(pickle.dumps(findings)) == findings


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rl.figures.option_predictions(STREAMS), "also give its options"),
        (lambda: rl.figures.option_predictions(options={}), "at least one option"),
        (lambda: rl.figures.option_predictions(STREAMS, {"a": rl.Option({}, bool, [])}), "one state to start in"),
        (lambda: rl.figures.planning_sweeps(sweeps=-1), "sweeps is -1"),
        (lambda: rl.figures.race(STREAMS), "even number of policies"),
        (lambda: rl.figures.race(steps=0), "steps is 0"),
        (lambda: rl.figures.varying_traces(rl.worlds.baird()), "not 7 and 8"),
        (lambda: rl.figures.weight_paths(start=[1, 2]), "each of the 8 features"),
        (lambda: rl.figures.weight_paths(step_size=0), "step size is 0"),
        (lambda: rl.figures.weight_paths(steps=0), "steps is 0"),
        (lambda: rl.figures.sampled_paths(runs=0), "runs is 0"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
