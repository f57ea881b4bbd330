"""The ways in which a fit can discount. Each has some parameters φ in [0, 1], and φ = 1 means no discounting."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from rewardlab.arithmetic import Number, exact, in_unit_interval
from rewardlab.preferences.counts import Floats, HistoryCounts
from rewardlab.preferences.fitting.rewards import Parameter
from rewardlab.preferences.histories import Histories
from rewardlab.preferences.lotteries import Transition


class Given:
    """Discounts that are known. This is also the base of the other kinds, which each replace some methods."""

    name = "given"

    def __init__(self, values: Floats) -> None:
        self.values = values
        self.parameters: list[Parameter] = []

    def by_transition(self, phi: Floats) -> Floats:
        """γ(t) for each transition."""
        return self.values

    def counts(self, histories: HistoryCounts, phi: Floats) -> sparse.csr_array:
        """The discounted counts, with a column for each transition."""
        return histories.counts(self.by_transition(phi))

    def slopes(self, histories: HistoryCounts, reward: Floats, phi: Floats) -> Any:
        """The derivative of the gaps in utility, with a column for each parameter. Here there are none."""
        return histories.counts(self.values)[:, :0]

    def unfitted_slopes(self, histories: HistoryCounts, reward: Floats, phi: Floats) -> Floats:
        """The derivative of the gaps with respect to the unknown discounts that the answers never used."""
        if self.name == "given" or self.parameters:
            return np.zeros(0)
        return np.asarray(histories.discount_derivative(reward, 1).toarray())


class Constant(Given):
    """One unknown γ for all transitions."""

    name = "constant"

    def __init__(self, transitions: int, matters: bool) -> None:
        super().__init__(np.ones(transitions))
        if matters:
            self.parameters = [Parameter("discount")]

    def by_transition(self, phi: Floats) -> Floats:
        """γ(t) for each transition."""
        return self.values * float(phi.prod())

    def slopes(self, histories: HistoryCounts, reward: Floats, phi: Floats) -> Any:
        """The derivative of the gaps in utility, in one column."""
        return histories.gap_slopes(reward, phi[0])[:, np.newaxis]


class PerTransition(Given):
    """An unknown γ(t) for each transition that is ever followed by another. The others' discounts weigh nothing."""

    name = "transition"

    def __init__(self, transitions: Sequence[Transition], followed: set[Transition]) -> None:
        super().__init__(np.ones(len(transitions)))
        self.positions = [position for position, t in enumerate(transitions) if t in followed]
        self.parameters = [Parameter("discount", transitions[position]) for position in self.positions]

    def by_transition(self, phi: Floats) -> Floats:
        """γ(t) for each transition."""
        discounts = self.values.copy()
        discounts[self.positions] = phi
        return discounts

    def slopes(self, histories: HistoryCounts, reward: Floats, phi: Floats) -> Any:
        """The derivative of the gaps in utility, with a column for each parameter."""
        every = histories.discount_derivative(reward, self.by_transition(phi))
        return every if len(self.positions) == len(self.values) else every[:, self.positions]

    def unfitted_slopes(self, histories: HistoryCounts, reward: Floats, phi: Floats) -> Floats:
        """The derivative of the gaps with respect to the discounts of the transitions that were never followed."""
        every = histories.discount_derivative(reward, self.by_transition(phi)).toarray()
        return np.asarray(np.delete(every, self.positions, axis=1))


class Hyperbolic(Given):
    """A reward that comes after n steps has the weight 1/(1 + κn).

    The parameter is the weight after one step, φ = 1/(1 + κ), so that the weight is φ/(φ + (1 − φ)n).
    """

    name = "hyperbolic"

    def __init__(self, transitions: int, matters: bool) -> None:
        super().__init__(np.ones(transitions))
        if matters:
            self.parameters = [Parameter("rate")]

    def counts(self, histories: HistoryCounts, phi: Floats) -> sparse.csr_array:
        """The discounted counts, with a column for each transition."""
        first = phi.prod()
        delay = np.arange(1, histories.longest)
        return histories.counts_by_delay(np.append(1, first / (first + (1 - first) * delay)))

    def slopes(self, histories: HistoryCounts, reward: Floats, phi: Floats) -> Any:
        """The derivative of the gaps in utility, in one column."""
        delay = np.arange(1, histories.longest)
        weight_slope = np.append(0, delay / (phi[0] + (1 - phi[0]) * delay) ** 2)
        return (histories.counts_by_delay(weight_slope) @ reward)[:, np.newaxis]


def hyperbolic_rate(phi: float) -> float:
    """κ, from the weight φ = 1/(1 + κ) of a reward that comes one step later."""
    return np.inf if phi == 0 else (1 - phi) / phi


def _known_discount(discount: Number, t: Transition) -> float:
    if isinstance(discount, float) and 0 <= discount <= 1:  # exact arithmetic would only give it back, slowly
        return discount
    return float(in_unit_interval(discount, f"The discount of {t!r}"))


def read_discounts(
    discount: Number | Mapping[Any, Number], transitions: Sequence[Transition], histories: Histories
) -> Given:
    """The kind of discounting that `fit` was asked for."""
    if isinstance(discount, Mapping):
        missing = [t for t in transitions if t not in discount]
        if missing:
            raise ValueError(f"Transition {missing[0]!r} has no discount. Give one for each, or say 'transition'.")
        return Given(np.array([_known_discount(discount[t], t) for t in transitions]))

    word = discount.strip().lower() if isinstance(discount, str) else None
    if word == "transition":
        return PerTransition(transitions, set(histories.followed))
    if word in ("constant", "hyperbolic"):
        matters = histories.longest > 1
        return Constant(len(transitions), matters) if word == "constant" else Hyperbolic(len(transitions), matters)
    try:
        exact(discount)
    except (TypeError, ValueError):
        raise ValueError(
            f"The discount is {discount!r:.60}. Give 'constant', 'transition', 'hyperbolic', or a number such as 0.9."
        ) from None
    return Given(np.full(len(transitions), float(in_unit_interval(discount, "The discount"))))
