"""`check_axioms`: run the searches, and report what each found."""

from collections.abc import Iterable

from rewardlab.preferences.axioms import rationality, temporal
from rewardlab.preferences.axioms.findings import AXIOMS, Finding, Report, Witness
from rewardlab.preferences.axioms.probes import Probe
from rewardlab.preferences.lotteries import Compare, Transition, distinct

SEARCHES = {
    "completeness": rationality.completeness,
    "transitivity": rationality.transitivity,
    "independence": rationality.independence,
    "continuity": rationality.continuity,
    "temporal_indifference": temporal.temporal_indifference,
    "memorylessness": temporal.memorylessness,
    "additivity": temporal.additivity,
    "sequential_consistency": rationality.sequential_consistency,
}
HANGS_ON_ROUNDING = (
    "But this hangs on rounding: a tiny change in the probabilities changes an answer. "
    "To be sure, compute in fractions."
)


def check_axioms(
    compare: Compare,
    transitions: Iterable[Transition],
    *,
    axioms: Iterable[str] = AXIOMS,
    seed: int = 0,
    effort: int = 200,
    steps: int | None = None,
) -> Report:
    """Search for violations of `axioms` by `compare`, on lotteries over short histories of `transitions`.

    A finding of "not_found" is not a proof. Continuity cannot be refuted by finitely many questions, so evidence
    against it is "inconclusive". More `effort` tries more cases. With `steps`, Axioms 1–4 are tried only on
    histories of that length. A witness against Axiom 5 relies on Axioms 2 and 3, and says so.

    A witness counts only if rounding cannot explain it. If `compare` is a bare function, and every witness found
    hangs on rounding, the finding is "inconclusive", with that reason.

    >>> from rewardlab import MarkovUtility
    >>> check_axioms(MarkovUtility({"fare": 1}, discount=0).compare, ["fare"])["memorylessness"]
    Axiom 6 (memorylessness): violated
      fare  ≻  ()
      fare fare  ∼  fare
    The second is the first with 'fare' put in front. The answer should not
    change.
    """
    names, report = distinct(transitions), Report()
    if effort < 10:
        raise ValueError(f"The effort is {effort}, and must be at least 10.")
    for axiom in [axioms] if isinstance(axioms, str) else axioms:
        if axiom not in SEARCHES:
            raise ValueError(f"There is no axiom {axiom!r}. The axioms are {', '.join(AXIOMS)}.")
        report[axiom] = _search(axiom, Probe(compare, names, f"{seed} {axiom}", effort, steps))
    return report


def _search(axiom: str, probe: Probe) -> Finding:
    tried = 0
    for witness in SEARCHES[axiom](probe):
        tried += 1
        if witness and probe.counts(witness):
            return Finding(axiom, "inconclusive" if axiom == "continuity" else "violated", witness, tried)
    if probe.doubtful is None:
        return Finding(axiom, "not_found", None, tried)
    witness = Witness(probe.doubtful.comparisons, f"{probe.doubtful.reason} {HANGS_ON_ROUNDING}")
    return Finding(axiom, "inconclusive", witness, tried, hangs_on_rounding=True)
