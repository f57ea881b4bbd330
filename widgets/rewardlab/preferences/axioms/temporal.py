"""Searches against Axioms 5–7, which are about putting a transition first."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import islice

from rewardlab.arithmetic import spell
from rewardlab.preferences.axioms.findings import Witness
from rewardlab.preferences.axioms.probes import Probe, narrow
from rewardlab.preferences.axioms.rationality import Cases, changed
from rewardlab.preferences.comparisons import Comparison
from rewardlab.preferences.lotteries import Transition, mix, sure, temporal_lotteries

ROUND_DISCOUNTS = sorted({Fraction(k, n) for n in (12, 100) for k in range(n + 1)})
NEEDS = {1: "above", 0: "equal to", -1: "below"}
SHIFTS = [Fraction(1, 10**n) for n in (2, 4, 6, 8, 10)]


def temporal_indifference(probe: Probe) -> Cases:
    """Given Axioms 2 and 3, Axiom 5's two lotteries for A ≻ B and a guess g rank as γ(t) does against g."""
    first = probe.strict_pair()
    for t in probe.transitions:
        pairs = [first] if first else []
        tries = [(sure(t, *history), sure()) for history in (first.left if first else [()])]
        tries += [probe.pair(case) for case in range(0, probe.effort, 8)]
        for asked in (probe.ask(a, b) for a, b in tries if a != b):
            if asked.answer is not None:
                pairs.append(asked if asked.answer >= 0 else probe.ask(asked.right, asked.left))
        pairs.sort(key=lambda pair: pair.answer != 1)
        yield from [None] * (len(pairs) - 1)
        yield _no_single_discount(probe, t, pairs) if pairs else None


def _no_single_discount(probe: Probe, t: Transition, pairs: Sequence[Comparison]) -> Witness | None:
    @cache
    def weigh(pair: Comparison, g: Fraction) -> Comparison:
        return probe.ask(*temporal_lotteries(t, pair.left, pair.right, g))

    def objections(g: Fraction, tried: Sequence[Comparison]) -> Iterator[Witness]:
        lead, name = weigh(pairs[0], g), f"γ({t})"
        weighed = f"Axiom 5's two lotteries, with the guess {spell(g)} for {name},"
        for pair in tried:
            now = weigh(pair, g)
            if now.answer is None or (pair.answer == 0 and now.answer != 0):
                should = "tie" if pair.answer == 0 else "be comparable"
                yield Witness(
                    (pair, now), f"The second line has {weighed} for the pair in the first. They should {should}."
                )
            elif pair.answer == 1 and ((g == 0 and now.answer == -1) or (g == 1 and now.answer == 1)):
                need = f"It needs a discount {NEEDS[now.answer]} {g}."
                yield Witness((pair, now), f"The second line has {weighed} for the pair in the first. {need}")
            elif pair.answer == 1 and lead.answer is not None and now.answer != lead.answer:
                needs = f"One needs a discount {NEEDS[lead.answer]} {spell(g)}, and the other {NEEDS[now.answer]} it."
                witness = Witness(
                    (pairs[0], lead, pair, now), f"Lines 2 and 4 have {weighed} for the pairs above them. {needs}"
                )
                if (lead.answer and now.answer) or differ_beside_the_tie(pair, g):
                    yield witness
                else:
                    probe.doubt(witness)

    def differ_beside_the_tie(pair: Comparison, g: Fraction) -> bool:
        """One pair ties at g and the other does not. Is that because they need different discounts?

        It may only be that one has so little at stake that rounding hides its answer. If they really differ, then at
        a guess between their two discounts they give opposite answers.
        """
        tied, other = (pair, pairs[0]) if weigh(pair, g).answer == 0 else (pairs[0], pair)
        lines = [tied, weigh(tied, g), other, weigh(other, g)]
        if probe.margins.are_exact(lines) or weigh(tied, Fraction(0)).answer == weigh(tied, Fraction(1)).answer == 0:
            return True
        direction = weigh(other, g).answer or 0
        for between in (g + direction * shift for shift in SHIFTS if g + direction * shift >= 0):
            lines = [weigh(other, between), weigh(tied, between)]
            if [line.answer for line in lines] == [direction, -direction] and probe.margins.are_firm(lines):
                return True
        return False

    found: list[Witness] = []

    def side(g: Fraction) -> int | None:
        tried = pairs if g.denominator < 30 else pairs[:8]
        found.extend(islice(filter(probe.counts, objections(g, tried)), 1))
        return None if found else weigh(pairs[0], g).answer

    if side(Fraction(1)) and side(Fraction(0)):
        narrow(side, 24)
    if not found:
        return None
    # Without independence the answers can mislead, so look for a discount that gives ties all the same.
    closest = [narrow(lambda g: weigh(pair, g).answer, 24)[0] for pair in pairs[:4]]  # noqa: B023
    if any(all(weigh(pair, g).answer == 0 for pair in pairs) for g in closest + ROUND_DISCOUNTS):
        return None
    for g in closest:
        if not any(weigh(pair, g).answer != 0 and probe.margins.are_firm([weigh(pair, g)]) for pair in pairs):
            probe.doubt(found[0])  # this discount gives ties, but for rounding
            return None
    return Witness(found[0].comparisons, f"{found[0].reason} Given Axioms 2 and 3, no discount in [0, 1] fits.")


def _pairs_for_each_transition(probe: Probe) -> Iterator[tuple[int, Transition, Comparison]]:
    """One strict pair with every transition, which is enough for a Markov utility, and then random ones."""
    if first := probe.strict_pair():
        yield from ((0, t, first) for t in probe.transitions)
    for case in range(probe.effort):
        yield case, probe.transition(), probe.ask(*probe.pair(case))


def memorylessness(probe: Probe) -> Cases:
    for _, t, plain in _pairs_for_each_transition(probe):
        later = probe.ask(plain.left.after(t), plain.right.after(t))
        yield changed(plain, later, f"The second is the first with '{t}' put in front.")


def additivity(probe: Probe) -> Cases:
    for case, t, (a, b, _) in _pairs_for_each_transition(probe):
        p, c, d = (probe.weight(), probe.lottery(case), probe.lottery(case)) if case % 2 else (Fraction(1, 2), b, a)
        plain = probe.ask(mix(p, a, c), mix(p, b, d))
        later = probe.ask(mix(p, a.after(t), c), mix(p, b.after(t), d))
        yield changed(plain, later, f"The second is the first with '{t}' put before a share {spell(p)} of each side.")
