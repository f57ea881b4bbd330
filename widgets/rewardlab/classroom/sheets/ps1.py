"""Axioms: preferences that break an assigned axiom and keep the earlier ones."""

from fractions import Fraction
from itertools import combinations_with_replacement, pairwise, product
from typing import Any

from rewardlab.arithmetic import in_unit_interval
from rewardlab.classroom.sheets.sheet import (
    SAME,
    USE_ARGUMENTS,
    CheckFailed,
    Sheet,
    advising,
    as_function,
    check,
    close,
    of_kind,
    require,
)
from rewardlab.preferences.axioms.checking import check_axioms
from rewardlab.preferences.axioms.findings import AXIOMS
from rewardlab.preferences.axioms.margins import Margins
from rewardlab.preferences.comparisons import Comparison, answered
from rewardlab.preferences.lotteries import Compare, Lottery, mix, sure, temporal_lotteries
from rewardlab.preferences.utilities import ExpectedUtility

WITNESSES = {1: "A B", 2: "A B C", 3: "A B C p", 5: "t A B C D g", 6: "t A B", 7: "t A B C D p"}


class Axioms(Sheet):
    def _draw(self) -> None:
        self.transitions = self._names(3)
        self.chance = Fraction(self._between(1, 19), 20)
        self.first, self.second, self.third = self._between(1, 2), 2 * self._between(1, 2) + 1, self._between(6, 7)

    @check
    def check_tie(self, utility: Any) -> None:
        u = of_kind(utility, ExpectedUtility, "`u`", "Make it with rl.ExpectedUtility, from a function of a history.")
        best, middle, worst = map(sure, self.transitions)
        with advising("Give rl.ExpectedUtility a function of a history, which is a tuple of names such as ('fare',)."):
            _require_values(u, [best, middle, worst])
        require(u(best) > u(worst), f"'{best}' should be better than '{worst}'.")
        found = (u(middle) - u(worst)) / (u(best) - u(worst))
        require(
            close(found, self.chance, SAME),
            f"'{middle}' ties with the gamble at {float(found):.6g}, and should at {float(self.chance)}.",
        )

    @check
    def check_gamble(self, as_gamble: Any) -> None:
        self._check_gamble(as_function(as_gamble, "as_gamble(lottery, transitions, chance)"))
        with advising(USE_ARGUMENTS):
            self._other("transitions", "chance")._check_gamble(as_gamble)

    def _check_gamble(self, as_gamble: Any) -> None:
        best, middle, worst = map(sure, self.transitions)
        levels = dict(zip([*best, *middle, *worst], (Fraction(1), self.chance, Fraction(0)), strict=True))
        u = ExpectedUtility(levels.__getitem__)
        for a in (middle, worst, best, mix(0.3, best, middle), mix(0.5, worst, mix(0.1, best, middle))):
            found = of_kind(as_gamble(a, list(self.transitions), self.chance), Lottery, "The result")
            gave = f"For '{a}' you gave '{found}'"
            require({*found} <= {*best, *worst}, "The gamble may have only the best and the worst in it.", f"{gave}.")
            require(
                close(u(found), u(a), SAME),
                "The gamble must be worth as much as the lottery.",
                f"{gave}, which is worth {float(u(found)):.6g} and not {float(u(a)):.6g}.",
            )

    @check
    def check_breaks(self, axiom: int, compare: Compare, witness: Any) -> None:
        require(not hasattr(compare, "compare"), "Give the utility's .compare, and not the utility itself.")
        as_function(compare, "compare(a, b)")
        for better, worse in pairwise(self.transitions):
            found = _ask(compare, sure(better), sure(worse)).answer
            require(found == 1, f"Your preference should rank '{better}' above '{worse}'.")
        samples = [sure(), *map(sure, self.transitions), sure(*self.transitions[:2])]
        for a, b in combinations_with_replacement([*samples, *(mix(0.5, x, y) for x, y in pairwise(samples))], 2):
            _require_mirrored(compare, a, b)
        kept = AXIOMS[: axiom - 1] or ("transitivity",)
        for finding in check_axioms(compare, self.transitions, axioms=kept).values():
            require(finding.status == "not_found" or finding.hangs_on_rounding, f"This axiom should hold. {finding}")
        parts = WITNESSES[axiom].split()
        require(
            isinstance(witness, tuple | list) and len(witness) == len(parts), f"Give the witness ({', '.join(parts)})."
        )
        given = dict(zip(parts, witness, strict=True))
        for name in set("ABCD") & {*given}:
            of_kind(given[name], Lottery, name, "Make one with rl.sure, rl.mix or rl.lottery.")
        require(given.get("t", self.transitions[0]) in self.transitions, f"t should be one of {self.transitions}.")
        asked = _replay(axiom, compare, given)
        require(
            Margins(compare, [(t,) for t in self.transitions], any_length=True).are_firm(asked),
            "Your witness hangs on rounding: one of its strict answers is a tie but for a float's last digits.",
            "Choose lotteries that differ clearly.",
        )
        nearby = [given[name] for name in "ABCD" if name in given]
        if axiom == 1:  # small steps from A towards B may each be comparable, and chain together
            nearby += [mix(Fraction(1, 2**k), given["B"], given["A"]) for k in range(1, 11)]
        _require_order(axiom, compare, [*samples, *nearby])


def _require_values(u: ExpectedUtility, lotteries: list[Lottery]) -> None:
    for lottery in lotteries:
        try:
            u(lottery)
        except (KeyError, TypeError, ValueError) as error:
            raise CheckFailed("Every transition needs a value.", f"For '{lottery}': {error!r}.") from None


def _ask(compare: Compare, left: Lottery, right: Lottery) -> Comparison:
    return answered(left, right, compare(left, right))


def _require_order(broken: int, compare: Compare, lotteries: list[Lottery]) -> None:
    """Axioms 1 and 2, unless `broken`, near the witness, where a random search seldom looks."""
    answers = {(a, b): _ask(compare, a, b).answer for a, b in product(lotteries, repeat=2)}
    for (a, b), answer in answers.items():
        require(broken == 1 or answer is not None, f"Axiom 1 should hold, but '{a}' and '{b}' are incomparable.")
    for a, b, c in product(lotteries, repeat=3):
        if broken != 2 and {answers[a, b], answers[b, c]} <= {0, 1} and answers[a, c] not in (0, 1):
            raise CheckFailed(f"Axiom 2 should hold, but '{a}' ≿ '{b}' ≿ '{c}', and not '{a}' ≿ '{c}'.")


def _require_mirrored(compare: Compare, a: Lottery, b: Lottery) -> None:
    forward, back = _ask(compare, a, b).answer, _ask(compare, b, a).answer
    require(a != b or forward == 0, f"'{a}' should be as good as itself, and your answer is {forward}.")
    require(
        back == (forward and -forward), f"'{a}' against '{b}' gives {forward}, but the other way round gives {back}."
    )


def _replay(axiom: int, compare: Compare, given: dict[str, Any]) -> list[Comparison]:
    a, b, c, d, t = (given.get(name, sure()) for name in "ABCDt")
    p = in_unit_interval(given.get("p", given.get("g", 0.5)), "The weight")
    pairs = {
        1: [(a, b)],
        2: [(a, b), (b, c), (a, c)],
        3: [(a, b), (mix(p, a, c), mix(p, b, c))],
        5: [(a, b), (c, d), temporal_lotteries(t, a, b, p), temporal_lotteries(t, c, d, p)],
        6: [(a, b), (a.after(t), b.after(t))],
        7: [(mix(p, a, c), mix(p, b, d)), (mix(p, a.after(t), c), mix(p, b.after(t), d))],
    }[axiom]
    require(axiom != 3 or 0 < p < 1, "p must be strictly between 0 and 1.")
    for left, right in pairs:
        _require_mirrored(compare, left, right)
    asked = [_ask(compare, left, right) for left, right in pairs]
    answers = [each.answer for each in asked]
    broken = {
        1: answers == [None],
        2: [answer in (0, 1) for answer in answers] == [True, True, False],
        5: answers[:2] == [1, 1] and len({*answers[2:]}) == 2,
    }.get(axiom, answers[0] != answers[-1])
    require(broken, f"These answers do not break Axiom {axiom}:\n" + "\n".join(f"  {each}" for each in asked))
    return asked
