"""Several objectives: constraints, fronts, duels, votes and questions."""

from fractions import Fraction
from itertools import product

import gymnasium as gym
import numpy as np

import rewardlab as rl
from tests.benchmarks.models import MODELS, SHAPES, model
from tests.benchmarks.programmes import binding_floors
from tests.benchmarks.sweep import by_threes, case

STATES = by_threes(30, 1_000_000)
FEW_STATES = [4, *by_threes(10, 3_000)]
POINTS = by_threes(100, 1_000_000)
POINT_SETS = list(product(["cloud", "front"], [2, 3, 5]))


def points(count, shape, objectives):
    """A cloud, in which few points are Pareto-optimal, or a piece of a sphere, on which all are."""
    cloud = abs(np.random.default_rng(0).normal(size=(count, objectives)))
    return cloud if shape == "cloud" else cloud / np.linalg.norm(cloud, axis=1, keepdims=True)


def by_weights(u, v):
    return (u - v) @ np.arange(1, len(u) + 1) >= 0


def fixed_policies(task, count):
    """Policies that take one action everywhere."""
    return {f"always {action}": dict.fromkeys(task.states, action) for action in range(count)}


def in_whole_numbers(task):
    """The task with small whole rewards and no discount, so that many histories share a return."""
    return task.replace(objectives={name: reward.round() for name, reward in task.objectives.items()}, discount=1)


@case("solve_constrained", "states", STATES, MODELS)
def solve_constrained(states, shape, discount):
    task = model(states, shape, discount, objectives=3)
    floors = binding_floors(task)
    return lambda: rl.solve_constrained(task.replace(), "a", floors)


def planning_case(name):
    @case(name, "states", STATES, MODELS)
    def prepare(states, shape, discount):
        task = model(states, shape, discount, objectives=3)
        return lambda: getattr(rl, name)(task.replace())


def policy_case(name):
    @case(name, "states", STATES, MODELS)
    def prepare(states, shape, discount):
        task = model(states, shape, discount, objectives=3)
        policy = rl.uniform_policy(task.world)
        return lambda: getattr(rl, name)(task.replace(), policy)


def order_case(name):
    @case(name, "points", POINTS, POINT_SETS)
    def prepare(count, shape, objectives):
        values = points(count, shape, objectives)
        return lambda: getattr(rl, name)(values)


for name in ["solve_lexicographic", "minimax_regret", "ideal_point"]:
    planning_case(name)
for name in ["occupancy", "objective_values"]:
    policy_case(name)
for name in ["pareto_optimal", "lorenz_optimal", "lexicographic_best"]:
    order_case(name)


@case(
    "pareto_front",
    "states",
    FEW_STATES,
    [(*kind, policies) for policies in ("mixed", "deterministic") for kind in MODELS],
)
def pareto_front(states, shape, discount, policies):
    task = model(states, shape, discount, objectives=2)
    return lambda: rl.pareto_front(task.replace(), policies)


@case("epsilon_cover", "points", POINTS, [(*kind, epsilon) for kind in POINT_SETS for epsilon in (0, 0.01, 0.1)])
def epsilon_cover(count, shape, objectives, epsilon):
    values = points(count, shape, objectives)
    return lambda: rl.epsilon_cover(values, epsilon)


def front_of(count, objectives):
    values = points(count, "front", objectives)
    return rl.Front(tuple("abc"[:objectives]), values[np.argsort(values[:, 0])], [{}] * count)


@case("Front", "points", POINTS, [(2,), (3,)])
def front_cover(count, objectives):
    front = front_of(count, objectives)
    return lambda: front.cover(0.05)


@case("choose_from", "points", by_threes(10, 100_000), [(2,), (3,)])
def choose_from(count, objectives):
    front = front_of(count, objectives)
    return lambda: rl.choose_from(front, by_weights)


@case("interactive_value_iteration", "states", [4, *by_threes(10, 100_000)], list(product(SHAPES, [0.9, "mixed"])))
def interactive_value_iteration(states, shape, discount):
    task = model(states, shape, 0.9, objectives=2)
    if discount == "mixed":
        task = task.replace(discount=np.random.default_rng(0).choice([0, 0.9, 0.999], len(task.world)))
    return lambda: rl.interactive_value_iteration(task.replace(), by_weights)


def with_levels(task, levels):
    """The task with this many different rewards, which depend on the action and the next state."""
    return task.replace(reward=(task.world.action + task.world.next_state) % levels)


@case("ordered_rewards", "states", STATES, [(shape,) for shape in SHAPES])
def ordered_rewards(states, shape):
    task = with_levels(model(states, shape, 0.9), 5)
    return lambda: rl.ordered_rewards(task)


@case("ordered_histories", "states", STATES, [(shape,) for shape in SHAPES])
def ordered_histories(states, shape):
    task = with_levels(model(states, shape, 0.9), 3)
    histories = [[task.world.transition(int(np.argmax(task.reward == level)))] for level in range(3)]
    return lambda: rl.ordered_histories(task, histories)


@case("scalarise", "steps", by_threes(1, 1_000), [("whole",), ("discounted",)])
def scalarise(steps, rewards):
    task = model(9, "grid", 0.9, objectives=2)
    task = in_whole_numbers(task) if rewards == "whole" else task
    policy = dict.fromkeys(task.states, 1)
    return lambda: rl.scalarise(task, policy, min, steps)


@case("duels", "steps", by_threes(1, 1_000), list(product(["whole", "discounted"], [1, 2])))
def duels(steps, rewards, objectives):
    task = model(9, "grid", 0.9, objectives=objectives)
    task = in_whole_numbers(task) if rewards == "whole" else task
    policies = fixed_policies(task, 3)
    return lambda: rl.duels(task, policies, steps)


def dice(policies, outcomes, objectives=1):
    """For each policy, a lottery over equally likely outcomes."""
    faces = np.random.default_rng(0).random((policies, outcomes, objectives)).tolist()
    return {str(i): dict.fromkeys(map(tuple, faces[i]), Fraction(1, outcomes)) for i in range(policies)}


@case("Duels", "outcomes", by_threes(10, 100_000), [(1,), (2,), (3,)])
def duels_of_large_lotteries(outcomes, objectives):
    lotteries = dice(3, outcomes, objectives)
    return lambda: rl.Duels(lotteries).margins


def verdicts(contest):
    return contest.condorcet_winners, contest.borda, contest.copeland, contest.cycle


@case("Duels", "policies", by_threes(3, 1_000), [("verdicts",), ("optimal_mixture",)])
def duels_of_many_policies(policies, asked):
    lotteries = dice(policies, 6)
    if asked == "verdicts":
        return lambda: verdicts(rl.Duels(lotteries))
    return lambda: rl.Duels(lotteries).optimal_mixture


@case("Duels", "rounds", by_threes(100, 1_000_000), [("bandit",)])
def bandit(rounds, _):
    contest = rl.Duels(dice(3, 6))
    return lambda: contest.bandit(rounds)


def rankings(raters, options):
    rng = np.random.default_rng(0)
    return {tuple(f"option {i}" for i in rng.permutation(options)): 1 for _ in range(raters)}


@case("vote", "raters", by_threes(10, 30_000), [("of 10 options",)])
def vote_of_many_raters(raters, _):
    given = rankings(raters, 10)
    return lambda: rl.vote(given)


@case("Votes", "options", by_threes(3, 500), [("verdicts",), ("maximal_lottery",)])
def vote_among_many_options(options, asked):
    given = rankings(11, options)
    if asked == "verdicts":
        return lambda: verdicts(rl.vote(given))
    return lambda: rl.vote(given).maximal_lottery


@case("ranking_rows", "raters", by_threes(10, 30_000))
def ranking_rows(raters):
    given = rankings(raters, 10)
    return lambda: rl.ranking_rows(given)


def from_gymnasium(name):
    """Gymnasium's lake or taxi. One objective is its reward, and the other is to avoid one of the moves."""
    task = rl.from_gymnasium(gym.make({"lake": "FrozenLake-v1", "taxi": "Taxi-v4"}[name]), 0.99)
    return task.replace(objectives={"reward": task.reward, "thrift": -1.0 * (task.world.action == 1)})


def book_case(name):
    @case(f"figures.{name}", kinds=[("book",)])
    def prepare(*_):
        return lambda: getattr(rl.figures, name)().frame()


def task_case(name, make):
    @case(f"figures.{name}", "states", FEW_STATES, [(shape, 0.9) for shape in SHAPES])
    def prepare(states, shape, discount):
        task = model(states, shape, discount, objectives=2)
        return lambda: make(task.replace()).frame()


for name in ["cover", "front_and_mixture", "weights_on_a_front", "questions"]:
    book_case(name)
    task_case(name, lambda task, name=name: getattr(rl.figures, name)(task))
for name in ["regret", "middle_level", "duel_mixture", "duelling_bandit"]:
    book_case(name)
task_case("regret", lambda task: rl.figures.regret(task, fixed_policies(task, 3)))
task_case("middle_level", lambda task: rl.figures.middle_level(with_levels(task, 3), fixed_policies(task, 3)))
