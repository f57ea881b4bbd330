"""Reward design: a Markov reward that realises a goal in a given world and discount, or a proof that there is none.

A policy's start value is its occupancy times the reward, and a trajectory's return is its discounted counts times
the reward. So each thing that a goal asks is one linear inequality in the reward (Abel et al. 2021), decided exactly.
"""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np

from rewardlab.arithmetic import spell
from rewardlab.preferences.inequalities import Row, decide
from rewardlab.preferences.lotteries import Lottery, sure
from rewardlab.preferences.utilities import discounted_counts
from rewardlab.tasks.analysis.lotteries import utility_of
from rewardlab.tasks.analysis.rational import exact_occupancy
from rewardlab.tasks.dynamics import Flags
from rewardlab.tasks.graphs import reachable
from rewardlab.tasks.planning.evaluation import evaluate
from rewardlab.tasks.planning.linear import ConvergenceError
from rewardlab.tasks.planning.solver import solve
from rewardlab.tasks.policies import Chain, Choices, Policy, choice_probabilities
from rewardlab.tasks.task import Task

MAX_STATES, MAX_POLICIES, MAX_REQUIREMENTS = 120, 2_000, 20_000


class Requirement(NamedTuple):
    """`better` must be worth more than `worse`, or as much if `relation` is "="."""

    better: Any
    relation: str
    worse: Any

    def __repr__(self) -> str:
        return f"{self.better}  {'∼' if self.relation == '=' else '≻'}  {self.worse}"


@dataclass(frozen=True, repr=False, eq=False)
class Design:
    """With the `verdict` "yes", a `task`. With "no", a `conflict` from which no requirement can be spared.

    Adding up the conflict's requirements, with the exact `weights`, gives 0 > 0. If the trouble is only a
    state that is never visited, `explanation` says so.
    """

    verdict: str
    task: Task | None = None
    conflict: list[Requirement] | None = None
    weights: list[Fraction] | None = None
    explanation: str = ""

    def __repr__(self) -> str:
        if not (self.conflict and self.weights):
            return "Yes: the reward of .task realises this goal, as planning confirms."
        if self.explanation:
            reason = self.explanation
        elif len(self.conflict) == 1:
            reason = "No reward can tell these apart: they take the same transitions, with the same discounted weights."
        else:
            reason = (
                f"Mixed with the weights {', '.join(map(spell, self.weights))}, "
                "the two sides are worth the same under any reward."
            )
        return "\n".join([textwrap.fill(f"No. {reason}", 76), *(f"  {requirement}" for requirement in self.conflict)])


def design_reward(
    task: Task,
    *,
    acceptable: Sequence[Policy] | None = None,
    order: Sequence[Any] | None = None,
    trajectories: Sequence[Any] | None = None,
    equal: bool = False,
    everywhere: bool = False,
) -> Design:
    """Find a reward for the task's world and discount. Its own reward is ignored. Give one of three kinds of goal.

    `acceptable` lists deterministic policies, each of which must beat every other deterministic policy from the
    start. With `equal`, they must also tie. `order` lists policies, best first. `trajectories` lists histories
    (tuples of (state, action, next state)) or lotteries, best first. For a partial order, give a list of such lists.

    Policies that differ only in states which they never visit have the same start value under every reward. With
    `everywhere`, a policy is judged by the mean of its values over all states, so that each of its actions counts.

    >>> from rewardlab.worlds import alternation
    >>> design_reward(alternation(), acceptable=[{0: "a", 1: "d"}, {0: "b", 1: "c"}]).verdict
    'no'
    """
    if [acceptable, order, trajectories].count(None) != 2 or not (acceptable or order or trajectories):
        raise ValueError("Give exactly one of acceptable=, order= and trajectories=, as a list that is not empty.")
    if isinstance(acceptable or order, Mapping):
        raise TypeError("Give a list of policies, even if there is only one.")
    if everywhere and trajectories:
        raise ValueError("everywhere=True is for policies. A trajectory already says where it starts.")
    task = original = task.replace(reward=0)
    if everywhere:
        uniform = dict.fromkeys(task.states, 1 / len(task.states))
        task = Task(task.world.starting(uniform), reward=0, discount=task.discount)
    if trajectories:
        wanted, discount = _chains(trajectories), utility_of(task).discount
        counts = {id(side): _counts(side, discount) for r in wanted for side in (r.better, r.worse)}
    else:
        if len(task.states) > MAX_STATES:
            raise ValueError(f"Exact design handles {MAX_STATES} states, and this world has {len(task.states):,}.")
        wanted = _separating(task, acceptable, equal) if acceptable else _chains(order or ())
        policies = {id(side): side for r in wanted for side in (r.better, r.worse)}
        if len(policies) > MAX_POLICIES:
            raise ValueError(f"This goal involves {len(policies):,} policies, and the limit is {MAX_POLICIES:,}.")
        if unseen := _unseen_difference(task, wanted):
            return unseen
        counts = {key: exact_occupancy(task, policy) for key, policy in policies.items()}

    def row(requirement: Requirement) -> Row:
        up, down = counts[id(requirement.better)], counts[id(requirement.worse)]
        return Row(
            {t: gap for t in up | down if (gap := up.get(t, Fraction(0)) - down.get(t, 0))}, requirement.relation
        )

    rows = list(map(row, wanted))
    plainest = next(({i: Fraction(1)} for i, r in enumerate(rows) if not r.terms and r.sense == ">"), None)
    reward, multipliers = (None, plainest) if plainest or not rows else decide(rows)
    if multipliers:
        return Design("no", conflict=[wanted[i] for i in multipliers], weights=list(multipliers.values()))
    designed = task.replace(reward=lambda *transition: (reward or {}).get(transition, 0))
    _confirm(designed, wanted, acceptable, bool(trajectories))
    return Design("yes", original.replace(reward=designed.reward))


def _unseen_difference(task: Task, wanted: Sequence[Requirement]) -> Design | None:
    """The refusal for a goal that ranks two policies which differ only where neither goes."""
    world = task.world
    visited: dict[int, Flags] = {}
    sides = {id(side): side for requirement in wanted for side in (requirement.better, requirement.worse)}
    chances = {key: choice_probabilities(world, policy) for key, policy in sides.items()}
    for requirement in (requirement for requirement in wanted if requirement.relation == ">"):
        better, worse = requirement.better, requirement.worse
        if id(better) not in visited:
            visited[id(better)] = reachable(Chain(world, better).matrix(task.discount), world.start > 0)
        differ = world.choice_state[chances[id(better)] != chances[id(worse)]]
        if len(differ) and not visited[id(better)][differ].any():
            states = list(dict.fromkeys(repr(world.states[s]) for s in differ))
            place = f"state {states[0]}," if len(states) == 1 else f"states such as {states[0]}, each of"
            explanation = (
                f"These two policies differ only in {place} which is never visited from the start before the episode "
                "ends. So they tie under every reward. To ask for a reward under which the action counts in every "
                "state, visited or not, pass everywhere=True."
            )
            return Design("no", conflict=[requirement], weights=[Fraction(1)], explanation=explanation)
    return None


def _as_lottery(trajectory: Any) -> Lottery:
    return trajectory if isinstance(trajectory, Lottery) else sure(*trajectory)


def _counts(trajectory: Any, discount: Mapping[Any, Fraction]) -> dict[Any, Fraction]:
    for t in (t for history in _as_lottery(trajectory) for t in history if t not in discount):
        raise ValueError(f"{t!r} is not a (state, action, next state) of this world.")
    return discounted_counts(_as_lottery(trajectory), discount)


def _chains(ranked: Sequence[Any]) -> list[Requirement]:
    chains = ranked if all(isinstance(item, list) for item in ranked) else [ranked]
    return [Requirement(better, ">", worse) for chain in chains for better, worse in pairwise(chain)]


def _separating(task: Task, acceptable: Sequence[Policy], equal: bool) -> list[Requirement]:
    """It is enough to beat the policies that differ from an acceptable one in a single state.

    From any policy, changes of one state at a time climb to a best policy without ever losing value. So if every way
    into the acceptable set is a step up from below all of it, every policy outside is below all of it.
    """
    world = task.world
    good: dict[tuple[int, ...], Policy] = {}
    for policy in acceptable:
        if len(chosen := np.flatnonzero(choice_probabilities(world, policy))) != len(world.states):
            raise ValueError(f"An acceptable policy must be deterministic, and {policy} is not.")
        good[tuple(chosen.tolist())] = policy

    def neighbours(chosen: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        return ((*chosen[:s], choice, *chosen[s + 1 :]) for choice, s in enumerate(world.choice_state.tolist()))

    others = dict.fromkeys(near for chosen in good for near in neighbours(chosen) if near not in good)
    if len(good) * len(others) > MAX_REQUIREMENTS:
        raise ValueError(
            f"This goal makes {len(good) * len(others):,} comparisons, and the limit is {MAX_REQUIREMENTS:,}."
        )
    bad = [
        {s: a for s, a in Choices(world, np.array(chosen)).items() if len(world.available(s)) > 1} for chosen in others
    ]
    ties = [Requirement(a, "=", b) for a, b in pairwise(good.values())] if equal else []
    return ties + [Requirement(a, ">", b) for a, b in product(good.values(), bad)]


def _confirm(task: Task, wanted: Sequence[Requirement], acceptable: Sequence[Policy] | None, histories: bool) -> None:
    """Check the rounded reward again, by a route that shares nothing with the inequalities."""
    u, sides = utility_of(task), {id(side): side for r in wanted for side in (r.better, r.worse)}
    value = {
        key: float(u(_as_lottery(side))) if histories else evaluate(task, side).start_value
        for key, side in sides.items()
    }
    gaps = [(value[id(r.better)] - value[id(r.worse)], r.relation) for r in wanted]
    noise = 1e-9 * max(map(abs, value.values()), default=0)
    holds = all(gap > 0 if relation == ">" else abs(gap) <= noise for gap, relation in gaps)
    if acceptable and holds:
        best = choice_probabilities(task.world, solve(task).policy)
        holds = any(np.array_equal(best, choice_probabilities(task.world, policy)) for policy in acceptable)
    if not holds:
        raise ConvergenceError("An exact reward exists, but its margins are too fine to survive rounding to floats.")
