"""Holding a table against real, seeded steps of its environment.

A disagreement proves that the table is wrong. Finding none does not prove that it is right: something that happens
once in ten thousand steps may be missed.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache
from typing import Any

from scipy.special import bdtr, bdtrc

from rewardlab.adapters.gym.cores import Core
from rewardlab.adapters.gym.director import Director
from rewardlab.adapters.gym.errands import Errands
from rewardlab.adapters.gym.sandbox import sandbox
from rewardlab.adapters.gym.tables import (
    Outcome,
    describe_choice,
    describe_surprise,
    first_match,
    live_states,
    plain_reward,
)
from rewardlab.adapters.gym.wrappers import AgentView, refusal
from rewardlab.tasks.dynamics import Action, State, as_state

STEPS = 5_000
"""About how many steps go into each kind of trial: random episodes, errands, and single steps from chosen states."""

LONGEST_EPISODE = 1_000
"""A random episode is stopped after this many steps, since it may never end by itself."""

REPEATS = 5
"""How often each action is tried in each state, if there is time."""

IMPLAUSIBLE = 1e-10
"""A count less likely than this is not put down to chance. Thousands of counts are tested, so it must be tiny."""


def check_table(
    env: Any, core: Core, view: AgentView, start: Mapping[State, float], *, check_start: bool, timed: bool
) -> int | None:
    """Raise an error that shows the step, if `env` does something that the table does not.

    It gives the step at which episodes were truncated, if any was. If the task is `timed`, that step ends the episode
    in any case, so it may be called a termination too.
    """
    with sandbox(env):
        trial = _Trial(env, view, start if check_start else None, timed)
        trial.run_episodes()
        live = live_states(view.table, [*start, *trial.start_counts])
        trial.run_errands(Errands(core, view, live))
        if core.state_attributes:
            trial.try_each_choice(Director(env, core), set(live))
        trial.check_frequencies()
    return trial.truncated_at


class _Trial:
    """Takes real steps, checks each against the table, and counts how often each outcome happens."""

    def __init__(self, env: Any, view: AgentView, start: Mapping[State, float] | None, timed: bool) -> None:
        self.env = env
        self.view = view
        self.start = start
        self.timed = timed
        self.generator = random.Random(0)

        # The present episode
        self.state: State = None
        self.is_over = False
        self.steps_taken = 0

        # All episodes so far
        self.start_counts: Counter[State] = Counter()
        self.outcome_counts: dict[tuple[State, Action], Counter[int]] = defaultdict(Counter)
        self.longest_untruncated = 0
        self.truncated_at: int | None = None
        self.truncating_choice = ""

        env.reset(seed=0)
        if hasattr(env, "action_space"):
            env.action_space.seed(0)

    def run_episodes(self) -> None:
        """Whole episodes show up whatever remembers earlier steps. Every other one is careful, so as to last long."""
        safest_actions = cache(self._safest_actions)
        total_steps = 0
        while total_steps < STEPS:
            self._reset()
            is_careful = self.start_counts.total() % 2 == 0
            while not self.is_over and self.steps_taken < LONGEST_EPISODE:
                actions = safest_actions(self.state) if is_careful else list(self.view.table[self.state])
                self._step(self.generator.choice(actions))
            total_steps += self.steps_taken

    def run_errands(self, errands: Errands) -> None:
        """Random episodes seldom reach a goal, whose reward may depend on how long they took or where they went."""
        total_steps = 0
        while total_steps < STEPS:
            self._reset()
            for target in errands.draw(self.generator):
                deadline = self.steps_taken + errands.patience(self.state, target)
                while not self.is_over and self.state != target and self.steps_taken < deadline:
                    self._step(errands.action(self.state, target))
            total_steps += max(self.steps_taken, 1)

    def try_each_choice(self, director: Director, live: set[State]) -> None:
        """Single steps reach the transitions that episodes have missed."""
        choices: list[tuple[State, Action]] = []
        for inner_state in director.core.table:
            observation = self.view.observations.get(inner_state)
            if observation in live:
                choices.extend((inner_state, action) for action in self.view.table[observation])

        repeated = choices * REPEATS
        has_time_for_each = len(choices) <= STEPS
        tried = repeated[:STEPS] if has_time_for_each else self.generator.sample(repeated, STEPS)

        for inner_state, action in tried:
            director.start_in(inner_state)
            self.state = self.view.observations[inner_state]
            self.steps_taken = 0
            self._step(action)

    def check_frequencies(self) -> None:
        """Each start and each outcome must have happened about as often as the table says."""
        if self.start is not None:
            episodes = self.start_counts.total()
            for state, probability in self.start.items():
                if _is_implausible(self.start_counts[state], episodes, probability):
                    event = f"An episode began in {state!r}"
                    raise self._wrong_frequency(event, self.start_counts[state], episodes, probability)

        for (state, action), counts in self.outcome_counts.items():
            outcomes = self.view.table[state][action]
            tries = counts.total()
            for position, probability in _merged_probabilities(outcomes).items():
                if _is_implausible(counts[position], tries, probability):
                    event = f"{describe_choice(state, action)} {outcomes[position].describe()}"
                    raise self._wrong_frequency(event, counts[position], tries, probability)

    def _wrong_frequency(self, event: str, count: int, tries: int, probability: float) -> ValueError:
        evidence = f"{event} in {count:,} of {tries:,} tries. By the table, its probability is {probability:.3g}."
        return refusal(self.env, evidence)

    def _reset(self) -> None:
        observation, _ = self.env.reset()
        state = as_state(observation)
        is_a_start = self.start is None or self.start.get(state, 0) != 0
        if state not in self.view.table or not is_a_start:
            evidence = f"An episode began with the observation {state!r}, where the table never starts."
            raise refusal(self.env, f"{evidence} If only the start differs, pass start={{state: probability}}.")
        self.start_counts[state] += 1
        self.state = state
        self.is_over = False
        self.steps_taken = 0

    def _safest_actions(self, state: State) -> list[Action]:
        """The actions that are least likely to end the episode."""
        risks = {}
        for action, outcomes in self.view.table[state].items():
            risks[action] = sum(outcome.probability for outcome in outcomes if outcome.terminated)
        least = min(risks.values())
        return [action for action, risk in risks.items() if risk == least]

    def _step(self, action: Action) -> None:
        """Take a real step, and find its outcome in the table."""
        observation, reward, terminated, truncated, _ = self.env.step(action)
        step = Outcome(1, as_state(observation), plain_reward(reward), bool(terminated))
        self.steps_taken += 1
        if not terminated:
            self._check_truncation(action, truncated)

        outcomes = self.view.table[self.state][action]
        position = first_match(step, outcomes)
        if position is None and truncated and self.timed:  # some time limits call their last step a termination too
            self._check_truncation(action, truncated)
            position = first_match(step._replace(terminated=False), outcomes)
        if position is None:
            raise refusal(self.env, describe_surprise(self.state, action, step, outcomes))

        self.outcome_counts[self.state, action][position] += 1
        self.state = step.next_state
        self.is_over = terminated or truncated

    def _check_truncation(self, action: Action, truncated: bool) -> None:
        """A time limit cuts every episode off at the same step. Any other truncation is an ending that we lack."""
        if not truncated:
            self.longest_untruncated = max(self.longest_untruncated, self.steps_taken)
        elif self.truncated_at is None or self.steps_taken < self.truncated_at:
            self.truncated_at = self.steps_taken
            self.truncating_choice = describe_choice(self.state, action)

        if self.truncated_at is not None and self.truncated_at <= self.longest_untruncated:
            raise refusal(
                self.env,
                f"{self.truncating_choice} truncated an episode at step {self.truncated_at}, though another went on "
                "past that step. If that is meant to end the episode, return it as terminated.",
            )


def _merged_probabilities(outcomes: list[Outcome]) -> dict[int, float]:
    """The probability of each outcome by position, where the first of any that look alike stands for them all."""
    probabilities: dict[int, float] = {}
    for own_position, outcome in enumerate(outcomes):
        position = first_match(outcome, outcomes)
        if position is None:  # a reward of NaN matches nothing, not even itself
            position = own_position
        probabilities[position] = probabilities.get(position, 0) + outcome.probability
    return probabilities


def _is_implausible(count: int, tries: int, probability: float) -> bool:
    """Whether `count` lies far out in either tail of the binomial distribution."""
    probability = min(probability, 1)  # a sum may pass 1 by rounding
    at_most = bdtr(count, tries, probability)
    at_least = bdtrc(count - 1, tries, probability)
    return bool(min(at_most, at_least) < IMPLAUSIBLE)
