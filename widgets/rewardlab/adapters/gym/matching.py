"""Matching the rows of an imported task to the outcomes in its environment's table.

`from_gymnasium` writes the rows of a state and an action in the order of their outcomes. An outcome that ends the
episode has one row for each state in which the next episode can begin. Any other outcome has one row.

A time limit or a reward machine adds a memory, and makes each state a pair (state, memory). A task may have several
memories, one pair inside another. The innermost state is the environment's observation.
"""

import math
from itertools import islice
from typing import Any, cast

from rewardlab.adapters.gym.tables import Outcome, Table, describe_choice, first_match, same_up_to_rounding
from rewardlab.progress import counting
from rewardlab.tasks.dynamics import Action, State
from rewardlab.tasks.task import Task

PROBABILITY_TOLERANCE = 1e-6
"""How far a task's probability may be from the table's, relative to its size. A table may be in single precision."""


def mismatch(evidence: str) -> ValueError:
    """The error for a task that was not imported from this environment."""
    return ValueError(
        f"This task does not match this environment. {evidence} "
        "Make the task from rl.from_gymnasium(env), with the same options and wrappers on env."
    )


class Matching:
    """Which row of `task` stands for each outcome in `table`.

    `rows[state][action]` lists one row for each outcome, in the table's order. Here `state` is a state of the task.
    """

    def __init__(self, task: Task, table: Table) -> None:
        self.task = task
        self.table = table
        self._transitions = list(task.world.transitions())
        self._starts = task.world.starts()
        self.memories = _count_memories(next(iter(self._starts)), table)
        self._start_by_observation = {self.observation(state): state for state in self._starts}
        self.rows = {state: self._match_state(state) for state in counting(task.states, "states")}

    def observation(self, state: State) -> State:
        """What the environment shows when the task is in `state`."""
        observation: Any = state
        for _ in range(self.memories):
            if not _is_a_pair(observation):
                raise mismatch(f"Its state {state!r} is not a pair (observation, memory), though its start is.")
            observation = observation[0]
        return cast(State, observation)

    def first_state(self, observation: State) -> State:
        """The task's state when an episode begins with `observation`."""
        if self.memories == 0 and observation in self.rows:
            return observation
        if observation not in self._start_by_observation:
            raise mismatch(f"An episode began with the observation {observation!r}, where the task never starts.")
        return self._start_by_observation[observation]

    def next_state(self, row: int) -> State:
        """The state that `row` leads to, which is its ending if it has one."""
        return self._transitions[row][2]

    def _match_state(self, state: State) -> dict[Action, list[int]]:
        world = self.task.world
        observation = self.observation(state)
        if observation not in self.table:
            raise mismatch(f"It has the state {state!r}, and the environment does not.")

        rows = [row for row in world.leaving(state) if world.probability[row] > 0]
        rows_by_action: dict[Action, list[int]] = {}
        for row in rows:
            action = self._transitions[row][1]
            rows_by_action.setdefault(action, []).append(row)
        if rows_by_action.keys() != self.table[observation].keys():
            raise mismatch(
                f"In state {state!r} it has the actions {list(rows_by_action)}, and the environment has "
                f"{list(self.table[observation])}."
            )

        is_out_of_time = self.memories > 0 and all(row in world.endings for row in rows)
        matched = {}
        for action, outcomes in self.table[observation].items():
            groups = _split(rows_by_action[action], outcomes, is_out_of_time)
            if not self._agree(groups, outcomes, is_out_of_time):
                raise mismatch(self._describe_difference(state, action, rows_by_action[action], outcomes))
            matched[action] = [group[0] for group in groups]
            self._require_observable(groups, outcomes)
        return matched

    def _agree(self, groups: list[list[int]], outcomes: list[Outcome], is_out_of_time: bool) -> bool:
        """Whether each group of rows has the probability, the next state and the termination of its outcome."""
        world = self.task.world
        if len(groups) != len(outcomes):
            return False
        for rows, outcome in zip(groups, outcomes, strict=True):
            probability = sum(world.probability[row] for row in rows)
            if not math.isclose(probability, outcome.probability, rel_tol=PROBABILITY_TOLERANCE):
                return False
            for row in rows:
                if self.observation(self.next_state(row)) != outcome.next_state:
                    return False
                if (row in world.endings) != (outcome.terminated or is_out_of_time):
                    return False
        return True

    def _describe_difference(self, state: State, action: Action, rows: list[int], outcomes: list[Outcome]) -> str:
        world = self.task.world
        in_task = [Outcome(world.probability[row], self.next_state(row), None, row in world.endings) for row in rows]
        return (
            f"{describe_choice(state, action)} leads to {_destinations(in_task)} in the task, but to "
            f"{_destinations(outcomes)} in the environment."
        )

    def _require_observable(self, groups: list[list[int]], outcomes: list[Outcome]) -> None:
        """The wrapper sees only what a step returns, so the task must depend on nothing else."""
        for rows, outcome in zip(groups, outcomes, strict=True):
            paid_row = groups[cast(int, first_match(outcome, outcomes))][0]
            for row in rows:
                if row != paid_row and not self._are_alike(row, paid_row):
                    raise ValueError(
                        f"Rows {paid_row} and {row} are both {self.task.world.describe(row)}, and the task treats them "
                        "differently. The environment returns the same for both, so a wrapper cannot tell which one "
                        "happened. Give them the same reward and the same discount."
                    )
                self._require_fresh_memory(row)

    def _are_alike(self, row: int, other: int) -> bool:
        task = self.task
        rewards = list(task.objectives.values()) or [task.reward]
        same_numbers = all(same_up_to_rounding(column[row], column[other]) for column in [*rewards, task.discount])
        return same_numbers and self.next_state(row) == self.next_state(other)

    def _require_fresh_memory(self, row: int) -> None:
        """A reset clears the memory. That changes no value, unless the discount lets the next episode count."""
        world = self.task.world
        if self.memories == 0 or row not in world.endings or self.task.discount[row] == 0:
            return
        if world.states[world.next_state[row]] not in self._starts:
            raise ValueError(
                f"The task carries its memory into the next episode after {world.describe(row)}, but the wrapper "
                "clears the memory at every reset. Give that step a discount of 0."
            )


def _is_a_pair(state: Any) -> bool:
    return isinstance(state, tuple) and len(state) == 2


def _count_memories(start: State, table: Table) -> int:
    """How many pairs lie round the observation in the task's state `start`."""
    memories = 0
    inside: Any = start
    while inside not in table:
        if not _is_a_pair(inside):
            raise mismatch(f"It starts in {start!r}, but the environment has observations like {next(iter(table))!r}.")
        inside = inside[0]
        memories += 1
    return memories


def _split(rows: list[int], outcomes: list[Outcome], is_out_of_time: bool) -> list[list[int]]:
    """The `rows` of each of the `outcomes`, or an empty list if their numbers do not fit."""
    ends = [outcome.terminated or is_out_of_time for outcome in outcomes]
    restarting_rows = len(rows) - ends.count(False)
    rows_per_ending = restarting_rows // max(ends.count(True), 1)
    sizes = [rows_per_ending if is_an_ending else 1 for is_an_ending in ends]
    if min(sizes) < 1 or sum(sizes) != len(rows):
        return []
    remaining = iter(rows)
    return [list(islice(remaining, size)) for size in sizes]


def _destinations(outcomes: list[Outcome]) -> str:
    """Where the `outcomes` lead, and how likely each place is, for a message."""
    probabilities: dict[str, float] = {}
    for outcome in outcomes:
        place = f"an end in {outcome.next_state!r}" if outcome.terminated else repr(outcome.next_state)
        probabilities[place] = probabilities.get(place, 0) + outcome.probability
    return " or ".join(f"{place} (probability {probability:.6g})" for place, probability in probabilities.items())
