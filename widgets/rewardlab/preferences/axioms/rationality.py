"""Searches against Axioms 1–4, and Axiom 8, which follows from Axiom 3. Each yields a witness or None for each case."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise, permutations, product

from rewardlab.arithmetic import spell
from rewardlab.preferences.axioms.findings import Witness
from rewardlab.preferences.axioms.probes import Probe, narrow
from rewardlab.preferences.comparisons import Comparison
from rewardlab.preferences.lotteries import continued, mix

Cases = Iterator[Witness | None]


def changed(plain: Comparison, other: Comparison, difference: str) -> Witness | None:
    """A witness, if the answer changed with a `difference` that an axiom calls irrelevant."""
    if other.answer == plain.answer:
        return None
    return Witness((plain, other), f"{difference} The answer should not change.")


def completeness(probe: Probe) -> Cases:
    for case in range(probe.effort):
        asked = probe.ask(*probe.pair(case))
        back = probe.ask(asked.right, asked.left)
        swapped = Witness((asked, back), "Swapping the two lotteries should swap the answer.")
        if back.answer != (asked.answer and -asked.answer) and probe.counts(swapped):
            raise ValueError(f"compare is not a preference: swapping its arguments gives both {asked} and {back}.")
        yield Witness((asked,), "Neither is at least as good as the other.") if asked.answer is None else None


def transitivity(probe: Probe) -> Cases:
    for case in range(0, probe.effort, max(1, probe.effort // 40)):
        ends = [probe.lottery(case) for _ in range(6)]
        pool = list(dict.fromkeys(ends + [mix(0.5, a, b) for a, b in pairwise(ends)]))  # small steps can add up
        asked = {(i, j): probe.ask(pool[i], pool[j]) for i, j in permutations(range(len(pool)), 2)}
        for i, j, k in permutations(range(len(pool)), 3):
            steps = asked[i, j], asked[j, k], asked[i, k]
            broken = [step.answer in (0, 1) for step in steps] == [True, True, False]
            yield Witness(steps, "The first two should make the third ≻ or ∼.") if broken else None


def independence(probe: Probe) -> Cases:
    for case in range(2 * probe.effort):
        plain, c, p = probe.ask(*probe.pair(case // 2)), probe.lottery(case // 2), probe.weight()
        mixed = probe.ask(mix(p, plain.left, c), mix(p, plain.right, c))
        reason = f"The second is the first, with both sides given weight {spell(p)} and mixed with '{c}'."
        yield changed(plain, mixed, reason)


def continuity(probe: Probe) -> Cases:
    for case in range(0, probe.effort, 2):
        if trio := probe.ranked(case):
            yield _missing_tie(probe, probe.ask(trio[0], trio[1]), probe.ask(trio[1], trio[2]))


def _missing_tie(probe: Probe, upper: Comparison, lower: Comparison) -> Witness | None:
    """Evidence that no mixture of the best and the worst ties with the middle. No finite evidence is a proof."""

    def against(p: Fraction) -> Comparison:
        return probe.ask(upper.right, mix(p, upper.left, lower.right))

    low, high = narrow(lambda p: against(p).answer, 10)
    if low == high:
        gap = against(low)
        reason = "Where a tie should lie between better and worse, the mixture is incomparable. One may lie elsewhere."
        return Witness((upper, lower, gap), reason) if gap.answer is None else None
    for end, inward in [(low, 1), (high, -1)]:
        at, near = against(end), against(end + inward * Fraction(1, 10**6))
        if near.answer == -inward == against(end + inward * Fraction(1, 10**700)).answer:
            reason = (
                f"The answer jumps at the weight {spell(end)} with no tie, "
                "and still does 700 decimal places closer in. "
                "Finitely many questions cannot rule out a tie closer still."
            )
            return Witness((upper, lower, at, near), reason)
    return None


def sequential_consistency(probe: Probe) -> Cases:
    for case, _ in product(range(probe.effort), range(2)):
        t = probe.transition()
        a, b = probe.pair(case, t)
        c = mix(probe.weight(), probe.history(0).after(t), probe.lottery(case))
        alone = probe.ask(a.after(t), b.after(t))
        within = probe.ask(continued(c, (t,), a), continued(c, (t,), b))
        reason = f"Both choose how to go on after '{t}'. What happens when '{t}' does not should make no difference."
        yield Witness((alone, within), reason) if (alone.answer or 0) != (within.answer or 0) else None
