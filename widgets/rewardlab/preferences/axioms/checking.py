"""`check_axioms`: run the searches, and report what each found."""

from collections.abc import Iterable

from rewardlab.preferences.axioms import rationality, temporal
from rewardlab.preferences.axioms.findings import AXIOMS, Finding, Report, Witness
from rewardlab.preferences.axioms.probes import STAGES, Probe
from rewardlab.preferences.lotteries import Compare, Transition, distinct
from rewardlab.progress import counting, shows_progress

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
    "However, rounding error may explain these answers, because a tiny change in the probabilities changes one of "
    "them. To be sure, make your function compute with exact fractions."
)

LEAST_EFFORT = len(STAGES)
"""With less effort, some kinds of lottery would never be tried."""


@shows_progress("Checking the axioms")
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
    against it is "inconclusive". A witness against Axiom 5 relies on Axioms 2 and 3, and says so.

    A witness counts only if rounding cannot explain it. If `compare` is a bare function, and every witness found
    may be due to rounding error, the finding is "inconclusive", with that reason.

    Parameters
    ----------
    compare : function of two lotteries
        It gives 1 if the first is better, 0 for a tie, −1 if the second is better, and None if they are incomparable.
    transitions : iterable of transitions
        What histories are made of.
    axioms : iterable of str
        Some of "completeness", "transitivity", "independence", "continuity", "temporal_indifference",
        "memorylessness", "additivity" and "sequential_consistency", which are Axioms 1–8. By default, all of them.
    seed : int
        The same seed tries the same lotteries.
    effort : int
        About how many cases to try for each axiom. It is at least 10.
    steps : int, optional
        With it, Axioms 1–4 are tried only on histories of this length.

    Returns
    -------
    Report
        A `Finding` for each axiom, by name.

    Raises
    ------
    ValueError
        If an axiom is unknown, the effort is too small, or `compare` is not a preference: it gives some other answer,
        or does not reverse its answer when the two lotteries change places.

    Examples
    --------
    >>> from rewardlab import MarkovUtility
    >>> check_axioms(MarkovUtility({"fare": 1}, discount=0).compare, ["fare"])["memorylessness"]
    Axiom 6 (memorylessness): violated
      fare  ≻  ()
      fare fare  ∼  fare
    The second comparison is made from the first by putting 'fare' in front of
    every history. Memorylessness requires the same answer in both
    comparisons. But in the first the left lottery is preferred, and in the
    second the two lotteries are equally good.
    """
    names = distinct(transitions)
    if effort < LEAST_EFFORT:
        raise ValueError(f"The effort is {effort}, and must be at least {LEAST_EFFORT}.")
    if isinstance(axioms, str):
        axioms = [axioms]
    report = Report()
    for axiom in counting(axioms, "axioms"):
        if axiom not in SEARCHES:
            raise ValueError(f"There is no axiom {axiom!r}. The axioms are {', '.join(AXIOMS)}.")
        probe = Probe(compare, names, f"{seed} {axiom}", effort, steps)
        report[axiom] = _search(axiom, probe)
    return report


def _search(axiom: str, probe: Probe) -> Finding:
    """Try cases until one gives a witness that rounding cannot explain."""
    tried = 0
    for witness in SEARCHES[axiom](probe):
        tried += 1
        if witness and probe.accepts(witness):
            status = "inconclusive" if axiom == "continuity" else "violated"
            return Finding(axiom, status, witness, tried)
    if probe.doubtful is None:
        return Finding(axiom, "not_found", None, tried)
    witness = Witness(probe.doubtful.comparisons, f"{probe.doubtful.reason} {HANGS_ON_ROUNDING}")
    return Finding(axiom, "inconclusive", witness, tried, hangs_on_rounding=True)
