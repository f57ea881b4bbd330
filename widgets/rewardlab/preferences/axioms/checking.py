"""`check_axioms`: run the searches, and report what each found."""

from collections.abc import Iterable

from rewardlab.preferences.axioms import rationality, temporal
from rewardlab.preferences.axioms.findings import AXIOMS, Finding, Report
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
        tried, witness = 0, None
        for witness in SEARCHES[axiom](Probe(compare, names, f"{seed} {axiom}", effort, steps)):
            tried += 1
            if witness:
                break
        status = "not_found" if witness is None else "inconclusive" if axiom == "continuity" else "violated"
        report[axiom] = Finding(axiom, status, witness, tried)
    return report
