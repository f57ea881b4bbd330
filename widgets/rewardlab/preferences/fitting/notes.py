"""The sentences that say what a fit does not know, and what it assumes."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from rewardlab.arithmetic import listed, show
from rewardlab.preferences.counts import Positions
from rewardlab.preferences.fitting.checks import goodness_of_fit
from rewardlab.preferences.fitting.estimates import DISAGREE, Estimate
from rewardlab.preferences.fitting.maxima import FEW_UNKNOWNS
from rewardlab.preferences.fitting.profiles import Profiles
from rewardlab.preferences.fitting.rewards import Parameter
from rewardlab.preferences.tallies import Tally

NAMES_IN_A_NOTE = 6
"""A note lists at most this many names, and counts the rest."""

POOR_FIT = 0.001
"""A fit is called poor if chance would miss the answers so badly less often than this."""


def label(parameter: Parameter) -> str:
    """A parameter's name in a table or a sentence."""
    kind, name = parameter
    if kind == "reward":
        return f"r({name})"
    if kind == "weight":
        return f"weight of {name}"
    if kind == "discount":
        return "γ" if name is None else f"γ({name})"
    return {"scale": "scale", "tie": "ν", "rate": "κ"}[kind]


def rounded(value: float, places: int) -> str:
    """An estimate for a table or a sentence. It may be infinite."""
    if np.isinf(value):
        return "∞" if value > 0 else "−∞"
    return show(round(value, places), places)


def unidentified_names(estimate: Estimate) -> list[str]:
    """The parameters that are not identified, and then the discounts that never weigh anything."""
    return [label(parameter) for parameter in [*_undetermined(estimate), *_idle_discounts(estimate)]]


def _undetermined(estimate: Estimate) -> list[Parameter]:
    return [estimate.model.parameters[position] for position in np.flatnonzero(~estimate.is_identified)]


def _idle_discounts(estimate: Estimate) -> list[Parameter]:
    discounting = estimate.model.discounting
    if discounting.name == "transition":
        fitted = set(discounting.parameters)
        every = [Parameter("discount", t) for t in estimate.model.column]
        return [parameter for parameter in every if parameter not in fitted]
    if discounting.name == "given" or discounting.parameters:
        return []
    return [Parameter("rate" if discounting.name == "hyperbolic" else "discount")]


def some_listed(names: Sequence[str]) -> str:
    """Some names, joined as in a sentence.

    >>> some_listed(["a", "b", "c"]), some_listed(list("abcdefgh"))
    ('a, b and c', 'a, b, c, d, e and 3 more')
    """
    if len(names) > NAMES_IN_A_NOTE:
        names = [*names[: NAMES_IN_A_NOTE - 1], f"{len(names) - NAMES_IN_A_NOTE + 1:,} more"]
    return listed(names)


def notes_on(tally: Tally, estimate: Estimate, profiles: Profiles) -> list[str]:
    """All the notes that apply, with the most serious first."""
    notes = [
        _on_the_penalty(estimate),
        _on_identification(estimate),
        _on_other_maxima(estimate, profiles),
        _on_goodness_of_fit(estimate),
        _on_the_scale(estimate),
        _on_centring(estimate),
        _on_idle_discounts(estimate),
        _on_raters(tally),
        *tally.notes,
    ]
    return [note for note in notes if note]


def notes_without_intervals(tally: Tally, estimate: Estimate) -> list[str]:
    """The notes for a result that shows no intervals. They need no further fit, so they are quick."""
    unknown = int((~estimate.is_identified).sum())
    notes = [
        _penalised(estimate) if estimate.penalty else "",
        f"The answers do not identify {unknown:,} of the fit's unknowns. See .fitted.unidentified." if unknown else "",
        _on_centring(estimate),
        *tally.notes,
    ]
    return [note for note in notes if note]


def _penalised(estimate: Estimate) -> str:
    return f"These estimates are penalised, with α = {estimate.penalty:g}, which pulls the rewards towards 0."


def _on_the_penalty(estimate: Estimate) -> str:
    if not estimate.penalty:
        return ""
    consequence = f"{_penalised(estimate)} The intervals use no penalty"
    is_kept_inside = not estimate.was_asked_for_a_penalty and len(estimate.model.parameters) <= FEW_UNKNOWNS
    consequence += "." if is_kept_inside else ", so an estimate may lie nearer to 0 than its whole interval."
    maximum = estimate.maximum
    if maximum.is_finite:
        return consequence
    if estimate.likelihood.reproduces_every_answer(maximum.peaks[0]):
        cause = "The answers are perfectly consistent (separated), so larger rewards always fit better"
    elif maximum.ruled_out.any():
        cause = "Some of the answers are perfectly consistent (separated), so larger rewards always fit better"
    else:
        cause = "The likelihood keeps rising as the rewards grow and the discount makes up for it"
    return f"No finite estimate exists. {cause}. {consequence}"


def _on_identification(estimate: Estimate) -> str:
    names = [label(parameter) for parameter in _undetermined(estimate)]
    if not names:
        return ""
    return (
        f"The answers do not identify {some_listed(names)}: other values fit equally well. "
        "Ask other questions, or give a known reward or a discount."
    )


def _on_other_maxima(estimate: Estimate, profiles: Profiles) -> str:
    model = estimate.model
    if model.is_linear.all() or not estimate.maximum.is_finite:
        return ""
    can_differ = ~model.is_linear & estimate.is_determined(sparse.eye_array(len(model.parameters), format="csr"))
    best, *others = profiles.peaks
    for other in others:
        differences = abs(other.point - best.point) * can_differ
        position = int(np.argmax(differences))
        if differences[position] > DISAGREE:
            first, second = [rounded(model.in_own_units(position, peak.point[position]), 3) for peak in (best, other)]
            how = "equally" if any(other is tie for tie in estimate.ties) else "nearly as"
            return (
                f"The likelihood has more than one peak. Besides {label(model.parameters[position])} = {first}, "
                f"the value {second} fits {how} well. Each interval spans both."
            )
    return ""


def _on_goodness_of_fit(estimate: Estimate) -> str:
    test = goodness_of_fit(estimate.likelihood, estimate.maximum.peaks[0], estimate.null_space.rank)
    if test is None or test.p >= POOR_FIT:
        return ""
    return (
        f"The model misses the answers by more than chance explains (χ² = {test.statistic:,.1f}, where chance gives "
        f"about {test.freedom:,}), so do not trust the intervals. rl.axiom_tests says which assumption fails."
    )


def _on_the_scale(estimate: Estimate) -> str:
    model = estimate.model
    if Parameter("scale") not in model.parameters:
        return ""
    if estimate.best.point[model.parameters.index(Parameter("scale"))] == 0:
        return "The scale is 0: the answers do not favour the larger known rewards. Check the signs and the winners."
    note = "Each known reward is multiplied by the scale."
    if len(model.basis.parameters) > 1:
        note += " Divide the other rewards by it, to have them in the same units."
    return note


def _on_centring(estimate: Estimate) -> str:
    def names(positions: Positions) -> str:
        return some_listed([str(estimate.model.parameters[position].name) for position in positions])

    groups = estimate.groups
    if not groups:
        return ""
    if len(groups) > 1:
        examples = " and ".join(names(group[:1]) for group in groups[:2])
        note = (
            f"The rewards fall into {len(groups):,} groups that are not connected by comparisons. Each is centred on "
            f"its own mean, so rewards from different groups, such as {examples}, cannot be compared."
        )
    elif len(groups[0]) == len(estimate.model.basis.parameters):
        note = "Only differences between the rewards are identified, so their mean is set to 0."
    else:
        note = f"For {names(groups[0])}, only differences are identified, so their mean is set to 0."
    left_out = np.setdiff1d(np.concatenate(groups), np.concatenate(estimate.anchors))
    if len(left_out):
        note += f" The mean leaves out {names(left_out)}, with no finite estimate."
    return note


def _on_idle_discounts(estimate: Estimate) -> str:
    idle = _idle_discounts(estimate)
    if not idle:
        return ""
    if not estimate.model.discounting.parameters:
        return "No history has a second step, so the discount is not identified, and plays no part."
    names = some_listed([str(parameter.name) for parameter in idle])
    return f"No step ever follows {names}, so the discount there is not identified, and plays no part."


def _on_raters(tally: Tally) -> str:
    raters = sum(name is not None for name in tally.raters)
    if raters < 2:
        return ""
    return (
        f"The answers of {raters:,} raters are pooled, and treated as independent. So the intervals describe these "
        "raters together, and not each of them, nor other people."
    )
