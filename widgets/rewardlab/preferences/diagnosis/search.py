"""A floating-point search for discounts that might fit. It only suggests; whatever it finds is checked exactly."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import least_squares

from rewardlab.preferences.comparisons import Comparison, transitions_in
from rewardlab.preferences.inequalities import Deadline


class Attempt(NamedTuple):
    """Where one descent ended: round discounts near it, simplest first, and the comparisons that it left unmet."""

    discounts: list[dict[str, Fraction]]
    unmet: list[Comparison]
    error: float


class Search:
    """Least squares over rewards and discounts, on how far each comparison is from holding with a margin of 1."""

    def __init__(self, comparisons: Sequence[Comparison], constant: bool) -> None:
        self.comparisons, self.names = comparisons, transitions_in(comparisons)
        number, n = {name: i for i, name in enumerate(self.names)}, len(self.names)
        entries = [(i, history, float(c)) for i, line in enumerate(comparisons) for history, c in line.gap.items()]
        # Histories are padded with a transition number n, whose reward is 0.
        self.steps = np.full((len(entries), max((len(h) for _, h, _ in entries), default=0) + 1), n)
        for row, (_, history, _) in zip(self.steps, entries, strict=True):
            row[: len(history)] = [number[str(t)] for t in history]
        self.line = np.array([i for i, _, _ in entries], dtype=int)
        self.weight = np.array([c for _, _, c in entries])
        self.margin = np.array([float(c.sense == ">") for c in comparisons])
        self.equal = np.array([c.sense == "=" for c in comparisons])
        self.tied = np.ones((n, 1)) if constant else np.eye(n)  # from the free discounts to each transition's

    def _misses(self, x: Any) -> tuple[Any, Any]:
        """Each comparison's shortfall, and its derivatives in x = (rewards, free discounts)."""
        n = len(self.names)
        r, gamma = np.append(x[:n], 0)[self.steps], np.append(self.tied @ x[n:], 0)[self.steps]
        before = self.weight[:, None] * np.cumprod(np.insert(gamma[:, :-1], 0, 1, axis=1), axis=1)
        after = np.zeros_like(r)
        for k in reversed(range(r.shape[1] - 1)):
            after[:, k] = r[:, k + 1] + gamma[:, k + 1] * after[:, k + 1]
        places = np.repeat(self.line, r.shape[1]), self.steps.ravel()
        by_r, by_gamma = (
            sparse.coo_array((terms.ravel(), places), shape=(len(self.margin), n + 1)).toarray()[:, :n]
            for terms in (before, before * after)
        )
        miss = by_r @ x[:n] - self.margin
        active = self.equal | (miss < 0)
        return miss * active, np.hstack([by_r, by_gamma @ self.tied]) * active[:, None]

    def attempts(self, deadline: Deadline) -> Iterator[Attempt]:
        """Descents from seeded random starts, without end."""
        n, free = self.tied.shape
        rng = np.random.default_rng(0)
        bounds = [-np.inf] * n + [0] * free, [np.inf] * n + [1] * free

        def misses(x: Any) -> Any:
            deadline.left()
            return self._misses(x)[0]

        while True:
            start = np.concatenate([rng.normal(size=n) * 10 ** rng.uniform(0, 2), rng.random(free)])
            with np.errstate(all="ignore"):
                end = least_squares(misses, start, lambda x: self._misses(x)[1], bounds, x_scale="jac", max_nfev=60)
            gamma = self.tied @ end.x[n:]
            rounded = dict.fromkeys(
                tuple(Fraction(g).limit_denominator(d) for g in gamma) for d in (2, 10, 100, 10**4, 10**7)
            )
            close = abs(end.fun).max() < 0.99
            unmet = [c for c, miss in zip(self.comparisons, end.fun, strict=True) if abs(miss) > 1e-4]
            yield Attempt([dict(zip(self.names, g, strict=True)) for g in rounded if close], unmet, end.cost)
