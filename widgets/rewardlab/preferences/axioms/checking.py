"""The search over all eight axioms."""

from collections.abc import Iterable
from numbers import Integral

from rewardlab.preferences.answers import distinct_transitions
from rewardlab.preferences.axioms import prefixes, rationality
from rewardlab.preferences.axioms.discounts import temporal_indifference
from rewardlab.preferences.axioms.findings import AXIOMS, Finding, Report, conclude
from rewardlab.preferences.axioms.search import Search
from rewardlab.preferences.lotteries import Compare, Transition

MAX_EFFORT = 100_000

REFUTABLE = {
    "completeness": rationality.completeness,
    "transitivity": rationality.transitivity,
    "independence": rationality.independence,
    "memorylessness": prefixes.memorylessness,
    "additivity": prefixes.additivity,
    "sequential_consistency": prefixes.sequential_consistency,
}


def check_axioms(
    compare: Compare,
    transitions: Iterable[Transition],
    *,
    axioms: Iterable[str] | str = AXIOMS,
    seed: int = 0,
    effort: int = 100,
) -> Report:
    """Search for violations of `axioms` by the preference `compare`, on histories of up to about ten `transitions`.

    Each finding has one of three statuses:

    - "violated": its witness holds a few answers that contradict the axiom. For Axiom 5 the contradiction also uses
      transitivity and independence, and no violation of those was found.
    - "inconclusive": its witness is evidence, but no proof. Continuity can get no further than this.
    - "not_found": all the cases tried obey the axiom, which does not prove it.

    The number of cases grows in proportion to `effort`. Ties must be exact, so `compare` should use no floats.

    >>> from rewardlab import MarkovUtility
    >>> u = MarkovUtility(reward={"fare": 1, "wait": 0}, discount={"fare": 0, "wait": 0.9})
    >>> report = check_axioms(u.compare, u.transitions)
    >>> report["temporal_indifference"].status
    'not_found'
    >>> report["memorylessness"].witness.comparisons
    (fare  ≻  (), fare fare  ∼  fare)
    """
    wanted = [axioms] if isinstance(axioms, str) else list(axioms)
    for axiom in wanted:
        if axiom not in AXIOMS:
            raise ValueError(f"There is no axiom {axiom!r}. The axioms are {', '.join(AXIOMS)}.")
    if not isinstance(effort, Integral) or not 1 <= effort <= MAX_EFFORT:
        raise ValueError(f"The effort is {effort!r}, not a whole number from 1 to {MAX_EFFORT:,}.")
    search = Search(compare, distinct_transitions(transitions), seed, effort)
    return Report(_finding(search, axiom) for axiom in AXIOMS if axiom in wanted)


def _finding(search: Search, axiom: str) -> Finding:
    if axiom == "temporal_indifference":
        return temporal_indifference(search)
    if axiom == "continuity":
        return conclude(axiom, rationality.continuity(search), "inconclusive")
    return conclude(axiom, REFUTABLE[axiom](search))
