"""The numbers that the multi-objective figures state, against closed forms and brute force in fractions."""

import pickle
from decimal import Decimal
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest

import rewardlab as rl
from rewardlab.figures.objectives.bandit import find_progress
from rewardlab.figures.objectives.covers import find_cover
from rewardlab.figures.objectives.duels import find_margins
from rewardlab.figures.objectives.fronts import find_dominated
from rewardlab.figures.objectives.middle_level import find_candidates, find_optimal
from rewardlab.figures.objectives.questions import Question, Questioner
from rewardlab.figures.objectives.regret import find_regret, policy_regrets, weights_to_draw
from rewardlab.figures.objectives.weights import CHEBYSHEV, WEIGHTED_SUM, aiming_weights, find_optima
from tests.benchmarks.models import model

# The published front of deep-sea treasure, as (treasure, time).
TREASURE = [(1, -1), (2, -3), (3, -5), (5, -7), (8, -8), (16, -9), (24, -13), (50, -14), (74, -17), (124, -19)]
# (4, 7) lies inside an edge of the convex hull, and (7, 2) lies below the hull.
BENT = [(0, 9), (2, 8), (4, 7), (6, 6), (7, 2), (9, 0)]
# (500, 751) wins a weighted sum only for weights from 0.3324 to 0.3334, which lie between two notches of the slider.
NARROW = [(0, 1000), (500, 751), (700, 651), (1000, 0)]
RANKS = {"hotel": [2], "station": [1, 1, 4], "airport": [0, 3, 3]}
DICE = {"red": [2, 4, 9], "green": [1, 6, 8], "blue": [3, 4, 7, 7]}


def choice_among(points):
    """A task of one step, in which action i pays the vector points[i]."""
    world = rl.Dynamics([("here", action, "here", 1) for action in range(len(points))], {"here": 1})
    return rl.Task(world, objectives=dict(zip("xyz", zip(*points, strict=True), strict=False)), discount=0)


def fronts(points):
    task = rl.worlds.deep_sea_treasure() if points is TREASURE else choice_among(points)
    return rl.pareto_front(task, "deterministic"), rl.pareto_front(task, "mixed")


def dominates(u, v):
    return u != v and u[0] >= v[0] and u[1] >= v[1]


@pytest.mark.parametrize(
    ("points", "along", "value"),
    [
        (TREASURE, 0, (1, -1)),
        (TREASURE, 0.2, (25.6, -4.6)),
        (TREASURE, 0.5, (62.5, -10)),
        (TREASURE, 1, (124, -19)),
        (TREASURE, 23 / 123, (24, -1 - 18 * 23 / 123)),
        (TREASURE, 2 / 3, (83, -13)),
        (BENT, 1 / 3, (4, 7)),
        (BENT, 0.75, (7.5, 3)),
    ],
)
def test_a_mixture_dominates_the_points_below_it_and_not_one_that_it_equals(points, along, value):
    found = find_dominated(*fronts(points), along)
    assert found.value == pytest.approx(value)
    assert found.dominated.tolist() == [dominates(value, point) for point in points]
    assert np.array([1 - found.chance, found.chance]) @ found.vertices == pytest.approx(value)


def traces(frame, name):
    return [trace for trace in frame.figure["data"] if trace["name"] == name]


def points_of(frame, name):
    return [point for trace in traces(frame, name) for point in zip(trace["x"], trace["y"], strict=True)]


def key_of(frame):
    return [entry["label"] for panel in frame.figure["layout"]["meta"]["panels"] for entry in panel["key"]]


def test_the_coins_that_the_reader_can_set_dominate_all_but_the_two_ends():
    explorer = rl.figures.front_and_mixture()
    name = "dominated policy"
    dominated = {point for values in explorer.grid() for point in points_of(explorer.frame(**values), name)}
    assert np.array(sorted(dominated)) == pytest.approx(np.array(TREASURE[1:-1]))
    assert name not in key_of(explorer.frame(along=0))
    for along in ("23/123", "2/3"):
        assert pytest.approx((24, -13)) in points_of(explorer.frame(along=along), name)


def test_the_cover_opens_with_some_points_left_out():
    assert points_of(rl.figures.cover().frame(), "left out")


def test_all_that_a_cover_shades_is_inside_the_axes():
    explorer = rl.figures.cover()
    for values in explorer.grid():
        figure = explorer.frame(**values).figure
        for trace, letter in product(figure["data"], "xy"):
            assert max(filter(None, trace[letter])) <= figure["layout"][f"{letter}axis"]["range"][1]


@pytest.mark.parametrize(("points", "offsets"), [(TREASURE, (0, 20)), (BENT, (0, 0))])
def test_a_cover_is_as_small_as_any_subset_that_covers(points, offsets):
    front, _ = fronts(points)
    shifted = [(x + offsets[0], y + offsets[1]) for x, y in points]

    def covers(subset, epsilon):
        return all(any((1 + epsilon) * a >= x and (1 + epsilon) * b >= y for a, b in subset) for x, y in shifted)

    for epsilon in map(Fraction, ["0", "0.1", "0.3", "0.5", "2"]):
        found = find_cover(front, float(epsilon))
        subsets = (subset for size in range(1, len(points) + 1) for subset in combinations(shifted, size))
        smallest = next(subset for subset in subsets if covers(subset, epsilon))
        assert found.offsets.tolist() == list(offsets)
        assert len(found.kept) == len(smallest)
        assert covers(found.kept.round().astype(int).tolist(), epsilon)


def exact_scores(points, rule, w):
    xs, ys = zip(*points, strict=True)
    gaps = [(Fraction(max(xs) - x, max(xs) - min(xs)), Fraction(max(ys) - y, max(ys) - min(ys))) for x, y in points]
    combine = sum if rule == WEIGHTED_SUM else max
    return [combine([w * first, (1 - w) * second]) for first, second in gaps]


@pytest.mark.parametrize("rule", [WEIGHTED_SUM, CHEBYSHEV])
@pytest.mark.parametrize("points", [TREASURE, BENT, NARROW], ids=["treasure", "bent", "narrow"])
def test_the_optima_have_the_lowest_score_and_all_lower_weights_are_counted(points, rule):
    deterministic, mixed = fronts(points)
    sole_winners = set()
    for w in sorted([*(Fraction(k, 997) for k in [*range(0, 997, 23), 332, 997]), Fraction(1, 3), Fraction(1, 2)]):
        scores = exact_scores(points, rule, w)
        found = find_optima(deterministic, mixed, rule, float(w))
        assert found.positions == [i for i, score in enumerate(scores) if score == min(scores)]
        assert found.score == pytest.approx(min(scores))
        if scores.count(min(scores)) == 1:
            sole_winners.add(scores.index(min(scores)))
        assert set(np.flatnonzero(found.picked_so_far)) >= sole_winners
        assert not found.picked_so_far[found.positions[0] + 1 :].any()
    assert set(np.flatnonzero(found.picked_so_far)) == sole_winners


def test_a_point_that_wins_only_between_two_notches_is_counted():
    sentence = rl.figures.weights_on_a_front(choice_among(NARROW)).frame(w=0.34).sentence
    assert sentence.endswith("At lower weights, 2 other policies are the single best.")


@pytest.mark.parametrize(
    ("rule", "w", "count", "words"),
    [
        (WEIGHTED_SUM, 0.2, 0, "no other policy is"),
        (WEIGHTED_SUM, 0.5, 0, "no other policy is"),
        (WEIGHTED_SUM, 0.51, 1, "1 other policy is"),
        (CHEBYSHEV, 1, 9, "9 other policies are"),
    ],
)
def test_the_sentence_counts_the_points_that_are_marked_as_optimal_at_a_lower_weight(rule, w, count, words):
    frame = rl.figures.weights_on_a_front().frame(rule=rule, w=w)
    assert len(points_of(frame, "optimal at a lower weight")) == count
    assert frame.sentence.endswith(f"At lower weights, {words} the single best.")


@pytest.mark.parametrize("unit", [1, 1e-9, 0.1, 1e9])
def test_a_tie_for_the_optimum_is_called_a_tie_in_any_unit(unit):
    explorer = rl.figures.weights_on_a_front(choice_among([(x * unit, y * unit) for x, y in [(0, 3), (1, 2), (3, 0)]]))
    frame = explorer.frame(w=0.5)
    assert "3 policies tie" in frame.sentence
    assert len(points_of(frame, "optimal, tied")) == 3
    assert len(points_of(explorer.frame(w=0.51), "optimal")) == 1


def test_the_submarines_tie_shows_both_routes_and_the_ideal_point():
    frame = rl.figures.weights_on_a_front().frame(rule="a weighted sum", w=0.5)
    assert "two policies tie" in frame.sentence
    assert len(traces(frame, "route")) == 2
    assert points_of(frame, "ideal point") == [pytest.approx((124, -1))]


def test_a_click_on_any_treasure_makes_it_the_only_chebyshev_optimum():
    places = aiming_weights(fronts(TREASURE)[0])
    assert np.array(list(places.values())) == pytest.approx(np.array(TREASURE))
    for position, w in enumerate(places):
        scores = exact_scores(TREASURE, CHEBYSHEV, rl.exact(w))
        assert [i for i, score in enumerate(scores) if score == min(scores)] == [position]


def contest_of(dice):
    return rl.duels(rl.worlds.one_choice(dice), {name: {"here": name} for name in dice}, steps=1)


def margins_by_rolling(dice, weights):
    def margin(mine, theirs):
        return Fraction(sum((a > b) - (a < b) for a, b in product(mine, theirs)), len(mine) * len(theirs))

    return {
        name: sum(weight * margin(mine, theirs) for weight, mine in zip(weights, dice.values(), strict=True))
        for name, theirs in dice.items()
    }


@pytest.mark.parametrize("dice", [RANKS, DICE])
@pytest.mark.parametrize("sevenths", [(7, 0, 0), (0, 2, 5), (1, 3, 3), (4, 2, 1)])
def test_a_mixtures_margins_are_those_of_all_the_rolls(dice, sevenths):
    weights = [Fraction(k, 7) for k in sevenths]
    expected = margins_by_rolling(dice, weights)
    found = find_margins(contest_of(dice), weights)
    assert found.over == expected
    assert found.loses_to == [name for name in dice if expected[name] < 0]


@pytest.mark.parametrize(
    ("weights", "words"),
    [
        (("1/3", "1/3", "1/3"), "ties with hotel, beats station by 0.074 and loses to airport by 0.074."),  # 2/27
        (("1/7", "3/7", "3/7"), "so it is optimal."),
        (("1/14", "1/2", "3/7"), "loses to hotel by 0.024, loses to station by 0.024 and beats airport by 0.032."),
    ],
)
def test_equal_shares_and_the_optimal_mixture_can_both_be_set(weights, words):
    assert words in rl.figures.duel_mixture().frame(weights=weights).sentence


def test_a_contest_of_equals_is_all_ties():
    contest = contest_of({"a": [1], "b": [1], "c": [1]})
    frame = rl.figures.duel_mixture(contest).frame()
    assert frame.sentence.startswith("This mixture ties with a, b and c.")
    assert [note["text"] for note in frame.figure["layout"]["annotations"]].count("tie") == 3


@pytest.mark.parametrize("dice", [RANKS, DICE])
def test_the_learners_exploitability_is_that_of_its_latest_average(dice):
    mixtures = np.random.default_rng(0).dirichlet([1, 1, 1], size=20)
    averages = np.array([mixtures[:n].mean(axis=0) for n in range(1, 21)])
    for rounds in (1, 7, 20):
        found = find_progress(contest_of(dice), averages, rounds)
        assert len(found.averages) == rounds
        assert found.mixtures == pytest.approx(mixtures[:rounds])
        margins = margins_by_rolling(dice, averages[rounds - 1])
        assert found.exploitabilities[-1] == pytest.approx(-min(margins.values()))


@pytest.mark.parametrize(
    ("middle", "optimal"), [(0.2, ["fast"]), (0.5, ["fast", "steady"]), (0.55, ["steady"]), (0.95, ["steady"])]
)
def test_the_best_driving_style_has_the_highest_mean_rating(middle, optimal):
    fair_and_good = {"fast": (0, 5), "steady": (10, 0), "brisk": (5, 2), "jerky": (1, 3), "sleepy": (8, 0)}
    candidates = find_candidates(rl.ordered_rewards(rl.worlds.ratings()), None)
    found = find_optimal(candidates, middle)
    assert candidates.names == list(fair_and_good)
    assert found.values == pytest.approx([(fair * middle + good) / 10 for fair, good in fair_and_good.values()])
    assert [candidates.names[i] for i in np.flatnonzero(found.is_optimal)] == optimal
    assert candidates.is_ruled_out.tolist() == [False, False, False, True, True]


def test_the_counts_of_the_levels_are_discounted():
    world = rl.Dynamics([(0, "a", 1, 1), (0, "b", 0, 1), (1, "back", 0, 1)], {0: 1})
    task = rl.Task(world, reward=[-5, 3, 40], discount=0.5)
    candidates = find_candidates(rl.ordered_rewards(task), None)
    assert candidates.counts == pytest.approx(np.array([[2 / 3, 2 / 3], [2, 0]]))
    assert find_optimal(candidates, 1 / 3).is_optimal.tolist() == [True, True]


def test_a_policy_is_not_ruled_out_by_its_equal():
    task = rl.worlds.one_choice({"a": [0, 2], "b": [2, 0], "c": [1], "d": [0, 1]})
    frame = rl.figures.middle_level(task).frame()
    assert "a and b tie as optimal, with the value 0.5." in frame.sentence
    assert frame.sentence.endswith("rules out d.")
    assert "1, 2" in [note["text"] for note in frame.figure["layout"]["annotations"]]  # equal points share a label
    assert set("abcd") <= set(key_of(frame))


@pytest.mark.parametrize("tenths", [(10, 0, 0), (5, 5, 0), (2, 3, 5), (0, 0, 10)])
@pytest.mark.parametrize("points", [BENT, [(5, 5), (10, 0), (7, 2), (4, 3)]])
def test_regret_is_measured_from_the_best_of_all_policies(points, tenths):
    def regret_of(x, y, w):
        return max(w * (best_x - x) + (1 - w) * (best_y - y) for best_x, best_y in points)

    mixed = np.array(points[1:4], dtype=float)
    mixture = [Fraction(k, 10) for k in tenths]
    x, y = np.array(tenths) @ mixed / 10
    front = rl.pareto_front(choice_among(points))
    weights = weights_to_draw(front)
    expected = [regret_of(x, y, w) for w in weights]
    finely = np.linspace(0, 1, 301)

    found = find_regret(policy_regrets(front, mixed, weights), mixture)
    assert np.interp(finely, weights, found.of_mixture) == pytest.approx([regret_of(x, y, w) for w in finely])
    assert found.of_mixture == pytest.approx(expected)
    assert found.is_worst.tolist() == np.isclose(expected, max(expected)).tolist()
    assert found.max_regret == pytest.approx(max(regret_of(x, y, w) for w in finely))
    assert found.least_max_regret_alone == pytest.approx(min(max(regret_of(*p, w) for w in finely) for p in mixed))


def test_a_candidate_may_be_an_array_or_a_mixture():
    policies = {"fast": np.array([0]), "coin": [("1/2", {"here": "fast"}), ("1/2", np.array([1]))]}
    candidates = find_candidates(rl.ordered_rewards(rl.worlds.ratings()), policies)
    assert candidates.counts == pytest.approx(np.array([[0.5, 0.5], [0.75, 0.25]]))


def test_the_readers_policies_are_used_with_the_books_task():
    explorer = rl.figures.regret(policies={"jerky": {"here": "jerky"}, "sleepy": {"here": "sleepy"}})
    assert "is 0.6. That is higher than the 0.5 of sleepy" in explorer.frame().sentence


def test_ties_in_regret_are_called_ties():
    assert "is 0.3. That ties with the 0.3 of brisk" in rl.figures.regret().frame(mixture=(0.6, 0.4, 0)).sentence
    explorer = rl.figures.regret(policies={style: {"here": style} for style in ("fast", "steady")})
    frame = explorer.frame(mixture=(0.5, 0.5))
    assert "lower than the 0.5 of fast and steady, which tie" in frame.sentence
    assert points_of(frame, "your mixture&#39;s maximum") == [(0, 0.25), (1, 0.25)]


@pytest.mark.parametrize("knock_out", [True, False])
@pytest.mark.parametrize("weights", [(0.7, 0.2, 0.1), (0.1, 0.8, 0.1), (0.1, 0.2, 0.7), (0.3, 0.35, 0.35)])
def test_truthful_answers_lead_to_the_best_point(weights, knock_out):
    points = [(9, 0, 1), (0, 9, 0), (1, 1, 8), (4, 4, 4), (2, 2, 2)]
    task = choice_among(points)
    candidates = rl.pareto_front(task) if knock_out else None
    questioner = Questioner(task, candidates)
    answers = []
    found, _ = questioner.find_next(answers)
    while isinstance(found, Question):
        assert found.number == len(answers) + 1
        answers.append(bool(found.a @ weights >= found.b @ weights))
        found, _ = questioner.find_next(answers)
    assert found.values == pytest.approx(max(points, key=lambda point: np.dot(point, weights)))
    assert found.queries == len(answers) > 0


def test_questions_that_go_on_from_a_sweep_are_those_of_a_search_from_the_beginning():
    task = model(9, "grid", 0.5, objectives=2)
    questioner = Questioner(task, None)
    for answers in [answers for count in range(5) for answers in product([True, False], repeat=count)]:
        found, corners = questioner.find_next(answers)
        afresh, expected_corners = Questioner(task, None).find_next(answers)
        assert repr(found) == repr(afresh)
        assert np.array_equal(corners, expected_corners)


def test_the_weights_that_fit_are_cut_where_the_two_vectors_tie():
    dialogue = rl.figures.questions()
    first_tie = 2 / (2 + 7.5)  # between (0.7, −1) and (8.2, −3)
    second_tie = 2 / (2 + 3.3)  # between (8.2, −3) and (11.5, −5)
    frame = dialogue.frame("B is better")
    assert traces(frame, "A is better")[0]["x"] == pytest.approx([first_tie, second_tie])
    assert traces(frame, "B is better")[0]["x"] == pytest.approx([second_tie, 1])
    assert points_of(frame, "ruled out") == [pytest.approx((0.7, -1))]
    assert max(len(answers) for answers in dialogue.turns()) == 8


@pytest.mark.parametrize("epsilon", [0.5, "1/2", Fraction(1, 2), Decimal("0.5")])
def test_the_tolerance_is_any_kind_of_number(epsilon):
    dialogue = rl.figures.questions(choice_among([(9, 1), (7, 7), (1, 9)]), epsilon)
    assert dialogue.frame().sentence == "Your choice from the cover has x 7 and y 7. Questions asked: 0."


def test_a_finding_survives_pickling():
    found = find_margins(contest_of(DICE), [1, 0, 0])
    assert pickle.loads(pickle.dumps(found)) == found


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rl.figures.cover(choice_among([(1, 2, 3)])), "two objectives, and the task has 3"),
        (lambda: rl.figures.duel_mixture(contest_of({"a": [1], "b": [2]})), "three policies, not 2"),
        (lambda: rl.figures.middle_level(rl.worlds.one_choice({"a": [1, 2]})), "and the task has 2"),
        (lambda: rl.figures.middle_level(policies={}), "at least one policy"),
        (lambda: rl.figures.regret(choice_among(BENT)), "two to four policies"),
        (lambda: rl.figures.questions(epsilon=-1), "negative"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
