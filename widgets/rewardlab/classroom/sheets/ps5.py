"""Memory: the smallest reward machine for a rule. The world has one state, and the actions a, b and c."""

from collections.abc import Hashable
from itertools import combinations
from typing import Any

from rewardlab.classroom.sheets.sheet import CheckFailed, Sheet, advising, as_function, check, of_kind, require
from rewardlab.rewards.machines import RewardMachine

ACTIONS, MAX_MEMORIES = "abc", 500
HASHABLE = "A memory must be hashable, such as a number, a string or a tuple."


def _step(machine: RewardMachine, memory: Any, action: str) -> Any:
    result = machine.step(memory, "here", action, "here")
    if not (isinstance(result, tuple) and len(result) == 2):
        raise CheckFailed("A machine's step must give (next memory, reward).", f"Yours gave {result!r}.")
    if not isinstance(result[0], Hashable):
        raise CheckFailed(HASHABLE, f"One is {result[0]!r}.")
    return result


def _memories(machine: RewardMachine, actions: str) -> dict[Any, str]:
    """Each memory that can be reached, with a shortest word that reaches it."""
    reached, waiting = {machine.start: ""}, [machine.start]
    for memory in waiting:
        for action in actions:
            if (after := _step(machine, memory, action)[0]) not in reached:
                reached[after] = reached[memory] + action
                waiting.append(after)
        require(len(reached) <= MAX_MEMORIES, "The machine must be smallest.", f"It has over {MAX_MEMORIES} memories.")
    return reached


def _disagreement(first: RewardMachine, second: RewardMachine, actions: str) -> str | None:
    """A shortest word whose last step the two machines pay differently, if there is one."""
    words = {(first.start, second.start): ""}
    for one, other in (waiting := list(words)):
        for action in actions:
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
        of_kind(actions, str, "`actions`", 'Write it as one string, such as "abca".')
        require(set(actions) <= set(ACTIONS), "Use only the letters a, b and c, with no spaces.")
        paid = self.rule().rewards(tuple(("here", a, "here") for a in actions))
        require(paid.count(1) == self.payments, f"'{actions}' is paid {paid.count(1)} times, and not {self.payments}.")
        require(len(actions) < self.payments * len(self.word), "Let the completions overlap, so that it is shorter.")

    def _check_smallest(self, machine: Any, rule: RewardMachine, actions: str = ACTIONS) -> None:
        of_kind(machine, RewardMachine, "The machine", "Make it with rl.RewardMachine(start, step).")
        as_function(machine.step, "step(memory, state, action, next_state)")
        require(isinstance(machine.start, Hashable), HASHABLE, f"The start is {machine.start!r}.")
        memories = _memories(machine, actions)
        word = _disagreement(machine, rule, actions)
        require(
            word is None, "The machine must pay as the given one does.", f"They differ at the last step of '{word}'."
        )
        for (a, to_a), (b, to_b) in combinations(memories.items(), 2):
            require(
                _disagreement(machine._replace(start=a), machine._replace(start=b), actions),
                "The machine must be smallest.",
                f"It pays rightly, but is not smallest: the memories after '{to_a}' and '{to_b}' act alike.",
            )

    @check
    def check_machine(self, machine: Any) -> None:
        self._check_smallest(machine, self.rule())

    @check
    def check_minimiser(self, smallest: Any) -> None:
        def step(total: int, state: Any, action: str, next_state: Any) -> tuple[int, float]:
            total = (total + ACTIONS.index(action)) % (6 * self.payments)
            return total, {0: 2.5, 1: -1}.get(total % (2 * self.payments), 0)

        def by_amount(place: int, state: Any, action: str, next_state: Any) -> tuple[int, float]:
            return (place + 1) % 12, [2, 2.25, 2, 2, 2, 3][place % 6] * (-1 if action == "b" else 1)

        period = 40 + self.payments

        def rarely(count: int, state: Any, action: str, next_state: Any) -> tuple[int, int]:
            return (count + (action == "c")) % (2 * period), int(action == "c" and count % period == period - 1)

        as_function(smallest, "smallest(machine, actions)")
        for machine, about in [
            (self.rule(self.every), "That was for sheet.rule(sheet.every)."),
            (RewardMachine(3, step), "That was for a machine that pays 2.5, 0 and −1."),
            (RewardMachine(0, by_amount), "That was for a machine whose memories differ only in how much they pay."),
            (RewardMachine(0, rarely), "That was for a machine whose memories pay alike for dozens of steps."),
        ]:
            with advising(about):
                self._check_smallest(smallest(machine, ACTIONS), machine)

        def parity(count: int, state: Any, action: str, next_state: Any) -> tuple[int, int]:
            require(action in ("x", "y"), "Try only the actions that the function is given.", f"You tried {action!r}.")
            return (count + (action == "y")) % 4, count % 2

        machine = RewardMachine(0, parity)
        with advising("That was for the actions x and y. Use the function's argument `actions`."):
            self._check_smallest(smallest(machine, "xy"), machine, "xy")
