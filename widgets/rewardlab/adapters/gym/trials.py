"""Holding a table against real, seeded steps of its environment.

A disagreement proves that the table is wrong. Finding none does not prove that it is right: something that happens
once in ten thousand steps may be missed.
"""

import random
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import bdtr, bdtrc

from rewardlab.adapters.gym.cores import Core
from rewardlab.adapters.gym.errands import Errands
from rewardlab.adapters.gym.sandbox import sandbox
from rewardlab.adapters.gym.tables import Outcome, live_states, plain_reward
from rewardlab.adapters.gym.wrappers import Director, Seen, refusal
from rewardlab.rounding import ROUNDING
from rewardlab.tasks.dynamics import Action, State, as_state

STEPS = 5_000
"""About how many steps go into each kind of trial: random episodes, errands, and single steps from chosen states."""

LONGEST_EPISODE = 1_000
REPEATS = 5
"""How often each action is tried in each state, if there is time."""

IMPLAUSIBLE = 1e-10
"""A count that is less likely than this is not put down to chance."""


def check_table(
    env: Any, core: Core, seen: Seen, start: Mapping[State, float], check_start: bool, timed: bool
) -> int | None:
    """Raise an error that shows the step, if `env` does something that the table does not.

    It gives the step at which episodes were truncated, if any was. If the task is `timed`, that step ends the episode
    in any case, so it may be called a termination too.
    """
    with sandbox(env):
        trial = _Trial(env, seen, start if check_start else None, timed)
        trial.run_episodes()
        live = live_states(seen.table, [*start, *trial.starts])
        trial.run_errands(Errands(core, seen, live))
        if core.fields:
            trial.try_each_choice(Director(env, core), set(live))
        trial.check_frequencies()
    return trial.truncated_at


class _Trial:
    def __init__(self, env: Any, seen: Seen, start: Mapping[State, float] | None, timed: bool) -> None:
        self.env, self.seen, self.start, self.timed = env, seen, start, timed
        self.random = random.Random(0)
        self.starts: Counter[State] = Counter()
        self.counts: dict[tuple[State, Action], Counter[int]] = {}
        self.steps_taken = 0  # in this episode
        self.longest_untruncated = 0
        self.truncated_at: int | None = None
        self.truncating_step = ""
        env.reset(seed=0)
        if hasattr(env, "action_space"):
            env.action_space.seed(0)

    def run_episodes(self) -> None:
        """Whole episodes show up whatever remembers earlier steps. Every other one is careful, so as to last long."""
        steps = 0
        while steps < STEPS:
            state, is_over = self._reset(), False
            is_careful = self.starts.total() % 2 == 0
            while not is_over and self.steps_taken < LONGEST_EPISODE:
                actions = self._safest(state) if is_careful else list(self.seen.table[state])
                state, is_over = self._step(state, self.random.choice(actions))
            steps += self.steps_taken

    def run_errands(self, errands: Errands) -> None:
        """Random episodes seldom reach a goal, whose reward may depend on how long they took or where they went."""
        steps = 0
        while steps < STEPS:
            state, is_over = self._reset(), False
            for target in errands.draw(self.random):
                patience = self.steps_taken + errands.patience(state, target)
                while not is_over and state != target and self.steps_taken < patience:
                    state, is_over = self._step(state, errands.action(state, target))
            steps += max(self.steps_taken, 1)

    def try_each_choice(self, director: Director, live: set[State]) -> None:
        """Single steps reach the transitions that episodes have missed."""
        names, table = self.seen.names, self.seen.table
        states = [state for state in director.core.table if names.get(state) in live]
        choices = [(state, action) for state in states for action in table[names[state]]] * REPEATS
        for state, action in choices[:STEPS] if len(choices) <= REPEATS * STEPS else self.random.sample(choices, STEPS):
            director.start_in(state)
            self.steps_taken = 0
            self._step(names[state], action)

    def _reset(self) -> State:
        state = as_state(self.env.reset()[0])
        if state not in self.seen.table or (self.start is not None and not self.start.get(state)):
            evidence = f"An episode began with the observation {state!r}, where the table never starts."
            raise refusal(self.env, f"{evidence} If only the start differs, pass start={{state: probability}}.")
        self.starts[state] += 1
        self.steps_taken = 0
        return state

    def _safest(self, state: State) -> list[Action]:
        row = self.seen.table[state]
        risks = {
            action: sum(outcome.probability for outcome in lines if outcome.terminated) for action, lines in row.items()
        }
        least = min(risks.values())
        return [action for action, risk in risks.items() if risk == least]

    def _step(self, state: State, action: Action) -> tuple[State, bool]:
        """The next state, and whether the episode is over."""
        observation, reward, done, truncated, _ = self.env.step(action)
        real, lines = (
            Outcome(1, as_state(observation), plain_reward(reward), bool(done)),
            self.seen.table[state][action],
        )
        self.steps_taken += 1
        if not done:
            self._check_truncation(state, action, truncated)
        line = _first_like(real, lines)
        if line is None and truncated and self.timed:
            self._check_truncation(state, action, truncated)
            line = _first_like(real._replace(terminated=False), lines)
        if line is None:
            expected = ", or ".join(dict.fromkeys(map(_describe, lines)))
            evidence = f"From state {state!r}, the action {action!r} {_describe(real)}. By the table, it {expected}."
            raise refusal(self.env, evidence)
        self.counts.setdefault((state, action), Counter())[line] += 1
        return real.next_state, real.terminated or truncated

    def _check_truncation(self, state: State, action: Action, truncated: bool) -> None:
        """A time limit cuts every episode off at the same step. Any other truncation is an ending that we lack."""
        if not truncated:
            self.longest_untruncated = max(self.longest_untruncated, self.steps_taken)
        elif self.truncated_at is None or self.steps_taken < self.truncated_at:
            self.truncated_at, self.truncating_step = self.steps_taken, f"From state {state!r}, the action {action!r}"
        if self.truncated_at is not None and self.truncated_at <= self.longest_untruncated:
            raise refusal(
                self.env,
                f"{self.truncating_step} truncated an episode at step {self.truncated_at}, though another went on "
                "past that step. If that is meant to end the episode, return it as terminated.",
            )

    def check_frequencies(self) -> None:
        for state, chance in (self.start or {}).items():
            self._check_count(self.starts[state], self.starts.total(), chance, f"An episode began in {state!r}")
        for (state, action), counts in self.counts.items():
            lines = self.seen.table[state][action]
            chances: dict[int, float] = {}
            for outcome in lines:
                line = _first_like(outcome, lines) or 0
                chances[line] = chances.get(line, 0) + outcome.probability
            for line, chance in chances.items():
                event = f"From state {state!r}, the action {action!r} {_describe(lines[line])}"
                self._check_count(counts[line], counts.total(), chance, event)

    def _check_count(self, count: int, tries: int, chance: float, event: str) -> None:
        chance = min(chance, 1)
        if min(bdtr(count, tries, chance), bdtrc(count - 1, tries, chance)) < IMPLAUSIBLE:
            evidence = f"{event} in {count:,} of {tries:,} tries. By the table, its probability is {chance:.3g}."
            raise refusal(self.env, evidence)


def _first_like(real: Outcome, lines: list[Outcome]) -> int | None:
    """The first of the `lines` that goes as `real` does."""
    for i, line in enumerate(lines):
        if (line.next_state, line.terminated) != (real.next_state, real.terminated):
            continue
        if line.reward == real.reward or np.allclose(line.reward, real.reward, rtol=ROUNDING, atol=0):
            return i
    return None


def _describe(outcome: Outcome) -> str:
    ending = " and ended" if outcome.terminated else ""
    return f"went to state {outcome.next_state!r} with the reward {outcome.reward}{ending}"
