"""Memory: the smallest reward machine for a rule. The world has one state, and the actions a, b and c."""

from itertools import combinations
from typing import Any

from rewardlab.classroom.sheets.sheet import Sheet, check, of_kind, require
from rewardlab.tasks.machines import RewardMachine

ACTIONS, MAX_MEMORIES = "abc", 500


def _step(machine: RewardMachine, memory: Any, action: str) -> Any:
    return machine.step(memory, "here", action, "here")


def _memories(machine: RewardMachine) -> dict[Any, str]:
    """Each memory that can be reached, with a shortest word that reaches it."""
    reached, waiting = {machine.start: ""}, [machine.start]
    for memory in waiting:
        for action in ACTIONS:
            if (after := _step(machine, memory, action)[0]) not in reached:
                reached[after] = reached[memory] + action
                waiting.append(after)
        require(len(reached) <= MAX_MEMORIES, f"Your machine has more than {MAX_MEMORIES} memories.")
    return reached


def _disagreement(first: RewardMachine, second: RewardMachine) -> str | None:
    """A shortest word whose last step the two machines pay differently, if there is one."""
    words = {(first.start, second.start): ""}
    for one, other in (waiting := list(words)):
        for action in ACTIONS:
            (a, paid), (b, also_paid) = _step(first, one, action), _step(second, other, action)
            if paid != also_paid:
                return words[one, other] + action
            if (a, b) not in words:
                words[a, b] = words[one, other] + action
                waiting.append((a, b))
    return None


class Memory(Sheet):
    def _draw(self) -> None:
        stem = "".join(ACTIONS[self._between(0, 2)] for _ in range(self._between(3, 4)))
        self.word, self.every, self.payments = stem + stem[0], self._between(2, 3), self._between(3, 9)

    def rule(self, every: int = 1) -> RewardMachine:
        """Pays 1 at every `every`-th completion of the word. It remembers far more than it needs to."""

        def step(memory: Any, state: Any, action: str, next_state: Any) -> tuple[Any, int]:
            recent, count = memory
            done = recent + action == self.word
            return ((recent + action)[1 - len(self.word) :], (count + done) % every), int(done and count == every - 1)

        return RewardMachine(("", 0), step)

    @check
    def check_history(self, actions: Any) -> None:
        paid = self.rule().rewards(tuple(("here", a, "here") for a in of_kind(actions, str, "The answer")))
        require(paid.count(1) == self.payments, f"'{actions}' is paid {paid.count(1)} times, and not {self.payments}.")
        require(len(actions) < self.payments * len(self.word), "Let the completions overlap, so that it is shorter.")

    def _check_smallest(self, machine: Any, rule: RewardMachine) -> None:
        memories = _memories(of_kind(machine, RewardMachine, "The answer"))
        word = _disagreement(machine, rule)
        require(word is None, f"Your machine and the rule pay differently at the last step of '{word}'.")
        for (a, to_a), (b, to_b) in combinations(memories.items(), 2):
            differ = _disagreement(machine._replace(start=a), machine._replace(start=b))
            require(
                differ, f"It pays rightly, but is not smallest: the memories after '{to_a}' and '{to_b}' act alike."
            )

    @check
    def check_machine(self, machine: Any) -> None:
        self._check_smallest(machine, self.rule())

    @check
    def check_minimiser(self, smallest: Any) -> None:
        def step(total: int, state: Any, action: str, next_state: Any) -> tuple[int, float]:
            total = (total + ACTIONS.index(action)) % (6 * self.payments)
            return total, {0: 2.5, 1: -1}.get(total % (2 * self.payments), 0)

        for machine in (self.rule(self.every), RewardMachine(3, step)):
            self._check_smallest(smallest(machine, ACTIONS), machine)
