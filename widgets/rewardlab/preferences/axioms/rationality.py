"""Searches against Axioms 1–4, and Axiom 8, which follows from Axiom 3. Each yields a witness or None for each case."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise, permutations
from typing import TypeAlias

from rewardlab.arithmetic import spell
from rewardlab.preferences.axioms.findings import Witness
from rewardlab.preferences.axioms.probes import Probe, narrow
from rewardlab.preferences.comparisons import Comparison
from rewardlab.preferences.lotteries import continued, mix

Cases: TypeAlias = Iterator[Witness | None]

OPPOSITE = {1: -1, 0: 0, -1: 1, None: None}
"""The answer that is due when the two lotteries change places."""

POOLS = 40
"""About how many pools of lotteries are searched for a cycle. They are few, since each has up to 990 triples."""

POOL_DRAWS = 6
"""How many random lotteries start a pool."""

NARROWING_STEPS = 10
"""How many guesses look for the weight that gives a tie. They are enough to hit a simple fraction."""

VISIBLE_STEP = Fraction(1, 10**6)
"""A change in a weight that is small, but can still be printed in a witness."""

CLOSEST_PLACES = 700
"""A jump is tried again this many decimal places away. No two floats differ by so large a factor."""


def changed(plain: Comparison, other: Comparison, difference: str) -> Witness | None:
    """A witness, if the answer changed with a `difference` that an axiom calls irrelevant."""
    if other.answer == plain.answer:
        return None
    return Witness((plain, other), f"{difference} The answer should not change.")


def completeness(probe: Probe) -> Cases:
    """Axiom 1: A ≿ B or B ≿ A."""
    for case in range(probe.effort):
        asked = probe.ask(*probe.pair(case))
        _require_the_opposite_when_swapped(probe, asked)
        if asked.answer is None:
            yield Witness((asked,), "Neither is at least as good as the other.")
        else:
            yield None


def _require_the_opposite_when_swapped(probe: Probe, asked: Comparison) -> None:
    swapped = probe.ask(asked.right, asked.left)
    if swapped.answer == OPPOSITE[asked.answer]:
        return
    if probe.accepts(Witness((asked, swapped), "Swapping the two lotteries should swap the answer.")):
        raise ValueError(f"compare is not a preference: swapping its arguments gives both {asked} and {swapped}.")


def transitivity(probe: Probe) -> Cases:
    """Axiom 2: if A ≿ B and B ≿ C, then A ≿ C."""
    stride = max(1, probe.effort // POOLS)
    for case in range(0, probe.effort, stride):
        drawn = [probe.lottery(case) for _ in range(POOL_DRAWS)]
        halfway = [mix(Fraction(1, 2), a, b) for a, b in pairwise(drawn)]  # small steps can add up
        pool = list(dict.fromkeys(drawn + halfway))
        positions = range(len(pool))
        asked = {(a, b): probe.ask(pool[a], pool[b]) for a, b in permutations(positions, 2)}
        for a, b, c in permutations(positions, 3):
            yield _broken_chain(asked[a, b], asked[b, c], asked[a, c])


def _broken_chain(first: Comparison, second: Comparison, overall: Comparison) -> Witness | None:
    at_least_as_good = (0, 1)
    is_a_chain = first.answer in at_least_as_good and second.answer in at_least_as_good
    if is_a_chain and overall.answer not in at_least_as_good:
        return Witness((first, second, overall), "The first two should make the third ≻ or ∼.")
    return None


def _each_case_twice(probe: Probe) -> Iterator[int]:
    """For an axiom about three lotteries and a weight, which needs more tries."""
    for case in range(probe.effort):
        yield case
        yield case


def independence(probe: Probe) -> Cases:
    """Axiom 3: A ≿ B exactly when pA + (1 − p)C ≿ pB + (1 − p)C."""
    for case in _each_case_twice(probe):
        a, b = probe.pair(case)
        c = probe.lottery(case)
        p = probe.weight()
        plain = probe.ask(a, b)
        mixed = probe.ask(mix(p, a, c), mix(p, b, c))
        difference = f"The second is the first, with both sides given weight {spell(p)} and mixed with '{c}'."
        yield changed(plain, mixed, difference)


def continuity(probe: Probe) -> Cases:
    """Axiom 4: if A ≿ B ≿ C, then B ∼ pA + (1 − p)C for some p."""
    for case in range(0, probe.effort, 2):
        ranked = probe.ranked(case)
        if ranked:
            upper = probe.ask(ranked.best, ranked.middle)
            lower = probe.ask(ranked.middle, ranked.worst)
            yield _missing_tie(probe, upper, lower)


def _missing_tie(probe: Probe, upper: Comparison, lower: Comparison) -> Witness | None:
    """Evidence that no mixture of the best and the worst ties with the middle. No finite evidence is a proof."""

    def middle_against(p: Fraction) -> Comparison:
        return probe.ask(upper.right, mix(p, upper.left, lower.right))

    low, high = narrow(lambda p: middle_against(p).answer, NARROWING_STEPS)
    if low == high:
        between = middle_against(low)
        if between.answer is not None:
            return None
        reason = "Where a tie should lie between better and worse, the mixture is incomparable. One may lie elsewhere."
        return Witness((upper, lower, between), reason)

    # The answer is 1 at the low end and −1 at the high end. It jumps if the least step inward reverses it.
    least_step = Fraction(1, 10**CLOSEST_PLACES)
    for end, inward in [(low, 1), (high, -1)]:
        at_the_end = middle_against(end)
        near_the_end = middle_against(end + inward * VISIBLE_STEP)
        if near_the_end.answer == -inward and middle_against(end + inward * least_step).answer == -inward:
            reason = (
                f"The answer jumps at the weight {spell(end)} with no tie, "
                f"and still does {CLOSEST_PLACES} decimal places closer in. "
                "Finitely many questions cannot rule out a tie closer still."
            )
            return Witness((upper, lower, at_the_end, near_the_end), reason)
    return None


def sequential_consistency(probe: Probe) -> Cases:
    """Axiom 8: t·A ≻ t·B exactly when C[t → A] ≻ C[t → B], for any C that may begin with t."""
    for case in _each_case_twice(probe):
        t = probe.transition()
        a, b = probe.pair(case, t)
        p = probe.weight()
        begins_with_t = probe.history(0).after(t)
        c = mix(p, begins_with_t, probe.lottery(case))
        alone = probe.ask(a.after(t), b.after(t))
        within = probe.ask(continued(c, (t,), a), continued(c, (t,), b))
        reason = f"Both choose how to go on after '{t}'. What would have happened otherwise should not matter."
        if _strict_part(alone) != _strict_part(within):
            yield Witness((alone, within), reason)
        else:
            yield None


def _strict_part(comparison: Comparison) -> int:
    """1 or −1 for a strict preference, and 0 both for a tie and for incomparable lotteries."""
    return comparison.answer or 0
