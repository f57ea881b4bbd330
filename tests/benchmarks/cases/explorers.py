"""The explorer kit, layouts, and the explorers of preferences, discounting, limits, practice and learning.

An explorer's time is that of making it and drawing its first frame.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import rewardlab as rl
from tests.benchmarks import taxi
from tests.benchmarks.models import MODELS, model
from tests.benchmarks.sweep import by_threes, case

STATES = by_threes(10, 100_000)
CELLS = by_threes(10, 100_000)
DISCOUNTED = [(shape, discount) for shape, discount in MODELS if discount != 1]

MAPS = [("field", 0), ("field", 0.1), ("corridor", 0)]
"""A map's shape, and how often a move slips."""

ON_ANY_MODEL = [
    *("constraint_flip", "contraction", "discount_map", "error_bound", "machine_run", "option_predictions"),
    *("planning_sweeps", "policy_map", "race", "rate", "reward_changes", "routes", "sampled_paths", "soft_termination"),
    *("variance_penalty", "weight_paths"),
]
ON_A_MAP = ["discount_map", "option_predictions", "planning_sweeps", "policy_map", "rate", "routes", "soft_termination"]
OF_ONE_SIZE = [
    *("allais", "balance", "noisy_rater", "occupancy_plane", "pickup_bonus", "prefix_map", "reversal", "route_choice"),
    *("triangle", "two_estimates", "varying_traces"),
]
ON_THE_BOOKS_MODEL = [
    *ON_ANY_MODEL,
    *("clones", "diagram", "discount_strip", "hidden_constant", "history_tree", "interview", "likelihood_profile"),
    *("markov_line", "overoptimisation", "poll", "three_balances", "tilting"),
]
"""The book's `axiom_gallery` and `active_queries` take seconds, so their cases below grow to what the book has."""


def first_frame(name, *arguments, **options):
    """The call to time. Each task is made anew, so that it has remembered nothing."""

    def call():
        fresh = [argument.replace() if isinstance(argument, rl.Task) else argument for argument in arguments]
        try:
            return getattr(rl.figures, name)(*fresh, **options).frame()
        except rl.ExplorerError as error:
            raise error.__cause__ from None  # the sweep knows a refusal by its type

    return call


def maze(cells, shape, slip):
    width = cells if shape == "corridor" else round(cells**0.5)
    rows = [["."] * width for _ in range(cells // width)]
    rows[0][0] = "S"
    rows[-1][-1] = "G"
    return rl.worlds.maze("\n".join(map("".join, rows)), step=-1, slip=slip, discount=0.9999)


def on_the_books_model(name):
    return lambda _: first_frame(name)


def on_any_model(name):
    return lambda *kind: first_frame(name, *taxi.ARGUMENTS[name](model(*kind)))


def on_a_map(name):
    return lambda *kind: first_frame(name, *taxi.ARGUMENTS[name](maze(*kind)))


for name in OF_ONE_SIZE + ON_THE_BOOKS_MODEL:
    case(f"figures.{name}")(on_the_books_model(name))
for name in ON_ANY_MODEL:
    kinds = DISCOUNTED if name == "machine_run" else MODELS  # with no discount, its machine pays for ever
    case(f"figures.{name}", "states", STATES, kinds)(on_any_model(name))
for name in ON_A_MAP:
    case(f"figures.{name}", "cells", CELLS, MAPS)(on_a_map(name))


@case("figures.hidden_constant", "states", by_threes(3, 300), MODELS)
def hidden_constant(states, shape, discount):
    return first_frame("hidden_constant", model(states, shape, discount))


@case("figures.active_queries", "states", by_threes(3, 300), MODELS)
def active_queries(states, shape, discount):
    return first_frame("active_queries", model(states, shape, discount), questions=10, runs=1, length=1)


@case("figures.active_queries", "runs", [1, 3, 10, 20])
def active_queries_of_the_book(runs):
    return first_frame("active_queries", runs=runs)


@case("figures.history_tree", "states", STATES, MODELS)
def history_tree(states, shape, discount):
    task = model(states, shape, discount)
    policies = {f"always {action}": dict.fromkeys(task.states, action) for action in (0, 1)}
    return first_frame("history_tree", task, policies, longest=2)


def ring(states):
    """Each state can stay or move on."""
    rows = [(s, action, (s + step) % states, 1) for s in range(states) for action, step in [("stay", 0), ("go", 1)]]
    return rl.Task(rl.Dynamics(rows, start={0: 1}), reward=np.arange(2 * states) % 3, discount=0.9)


@case("figures.diagram", "states", by_threes(1, 100))
def diagram(states):
    return first_frame("diagram", ring(states))


@case("figures.tilting", "states", by_threes(1, 100))
def tilting(states):
    return first_frame("tilting", ring(states))


@case("figures.machine_run", "steps", by_threes(10, 10_000))
def long_machine_run(steps):
    task = model(100, "random", 0.9)
    return first_frame("machine_run", task, taxi.changes_of_action(task), steps)


@case("figures.race", "steps", by_threes(10, 100_000))
def long_race(steps):
    return first_frame("race", steps=steps)


@case("figures.planning_sweeps", "sweeps", by_threes(1, 10_000))
def many_sweeps(sweeps):
    return first_frame("planning_sweeps", sweeps=sweeps)


@case("figures.sampled_paths", "steps", by_threes(10, 1_000_000))
def long_sampled_paths(steps):
    return first_frame("sampled_paths", steps=steps)


@case("figures.weight_paths", "steps", by_threes(10, 1_000_000))
def long_weight_paths(steps):
    return first_frame("weight_paths", steps=steps)


@case("figures.noisy_rater", "answers", by_threes(10, 100_000))
def noisy_rater(answers):
    return first_frame("noisy_rater", answers=answers)


@case("figures.axiom_gallery", "preferences", [1, 3, 10])
def axiom_gallery(count):
    named = [("undecided", lambda a, b: None), *rl.gallery.everything().items()]
    return first_frame("axiom_gallery", dict(named[:count]))


def utility(transitions):
    return rl.MarkovUtility({f"t{number}": number + 1 for number in range(transitions)}, 0.5)


@case("figures.markov_line", "transitions", by_threes(1, 10_000))
def markov_line(transitions):
    u = utility(transitions)
    return first_frame("markov_line", u, "t0", list(u.reward))


@case("figures.three_balances", "lotteries", by_threes(1, 300))
def three_balances(count):
    u = utility(count + 1)
    return first_frame("three_balances", {"yours": u}, "t0", list(u.reward)[1:])


@case("figures.interview", "transitions", by_threes(1, 300))
def interview(transitions):
    return first_frame("interview", list(utility(transitions).reward))


@case("figures.poll", "people", by_threes(10, 1_000_000))
def poll(people):
    answers = np.random.default_rng(0).choice(["safe", "risky"], size=(people, 2))
    text = "\n".join(["first,second", *map(",".join, answers)])

    def call():
        with TemporaryDirectory() as folder:
            path = Path(folder, "poll.csv")
            path.write_text(text)
            return rl.figures.poll(path).frame()

    return call


def waiting(lines):
    """Comparisons that a discount of one half satisfies."""
    return "\n".join(f"wait fare > 1/{line + 3} fare + {line + 2}/{line + 3} ()" for line in range(lines))


@case("figures.discount_strip", "lines", by_threes(1, 1_000))
def discount_strip(lines):
    return first_frame("discount_strip", waiting(lines))


@case("figures.diagnosis_box", "lines", by_threes(1, 1_000))
def diagnosis_box(lines):
    text = waiting(lines)
    return lambda: rl.figures.diagnosis_box(text).element()


@case("figures.likelihood_profile", "questions", by_threes(3, 30_000))
def likelihood_profile(questions):
    rng = np.random.default_rng(0)
    rows = []
    for _ in range(questions):
        first, second = (" ".join(rng.choice(["fare", "wait", "dent"], size=length)) for length in (6, 5))
        rows += [(first, second, 1, int(rng.integers(1, 9))), (first, second, -1, int(rng.integers(1, 9)))]
    return first_frame("likelihood_profile", rows)


@case("figures.clones", "rankings", by_threes(3, 10_000))
def clones(count):
    rng = np.random.default_rng(0)
    return first_frame("clones", {tuple(rng.permutation(list("abcdefghij")).tolist()): 1 for _ in range(count)})


@case("figures.overoptimisation", "responses", by_threes(3, 100_000))
def overoptimisation(responses):
    rng = np.random.default_rng(0)
    columns = rng.dirichlet(np.ones(responses)), rng.normal(size=responses), rng.normal(size=responses)
    return first_frame("overoptimisation", *(dict(enumerate(column.tolist())) for column in columns))


def curve(points, frames):
    def draw(n):
        panel = rl.drawing.Panel(x=rl.drawing.axis("step"), y=rl.drawing.axis("weight"))
        panel.line(range(points), np.linspace(0, 1, points) ** n, name="weight")
        return rl.drawing.figure(panel), f"The power is {n}."

    return rl.explore(draw, n=rl.Slider(range(frames)))


@case("explore", "points", by_threes(10, 1_000_000))
def explore(points):
    return lambda: curve(points, frames=10).frame()


@case("explore", "values of a slider", by_threes(10, 10_000))
def explore_many_values(frames):
    return lambda: curve(10, frames).frame(n=frames - 1)


@case("Explorer.to_html", "frames", by_threes(3, 3_000))
def to_html(frames):
    def call():
        with TemporaryDirectory() as folder:
            return curve(100, frames).to_html(Path(folder, "curve.html"))

    return call


@case("predict", "options", by_threes(3, 10_000))
def predict(options):
    return lambda: rl.predict("Which?", range(options), answer=1, explanation="It is the second.").element()


@case("Table", "rows", by_threes(10, 100_000))
def table(count):
    rows = [[f"row {number}", number, number / 7] for number in range(count)]
    return lambda: repr(rl.Table(["name", "whole", "float"], rows))


@case("worlds.with_layout", "states", STATES)
def with_layout(states):
    world = model(states, "chain", 0.9).world
    positions = {str(state): (state, 0) for state in world.states}
    return lambda: rl.worlds.with_layout(world, rl.worlds.Layout(rl.worlds.StreetMap(positions, [list(positions)])))


@case("worlds.layout_of")
def layout_of(_):
    world = rl.worlds.taxi().world
    return lambda: rl.worlds.layout_of(world)
