"""Small random tasks that vary everything a user can vary, and their answers in fractions, from every policy."""

from fractions import Fraction
from functools import cache, cached_property
from itertools import combinations, product

import numpy as np
from sympy import QQ
from sympy.polys.matrices import DomainMatrix

import rewardlab as rl

DISCOUNTS = [[0], [0.5], [0.9], [0.999], [0, 0.5, 0.9, 0.99], [1, 1, 0], [1, 1, 1, 0.5, 0], [1, 0.9]]
SCALES = ["plain", "plain", "each objective", "a huge penalty", "one state"]


class Case:
    """A task with up to four states, of which the last may be unreachable, and up to three actions in each.

    Rows may repeat with other rewards. Rewards are a few whole numbers, so that ties are common, and are then scaled.
    A step with no discount never pays, so that no loop gains without bound, except where the start cannot reach it.
    """

    def __init__(self, seed, objectives=2):
        rng = np.random.default_rng(seed)
        n = int(rng.integers(1, 5))
        reachable = n - 1 if n > 2 and rng.random() < 0.3 else n
        rows = []
        for s in range(n):
            for a in rng.permutation(3)[: rng.choice([1, 2, 2, 3])]:
                parts = int(rng.integers(1, 4))
                for tenths in 1 + rng.multinomial(10 - parts, [1 / parts] * parts):
                    rows.append((s, "abc"[a], int(rng.integers(reachable if s < reachable else n)), int(tenths) / 10))
        rows = [rows[i] for i in rng.permutation(len(rows))]
        shares = rng.multinomial(rng.choice([1, 4, 10]), [1 / reachable] * reachable)
        world = rl.Dynamics(rows, {s: share / shares.sum() for s, share in enumerate(shares) if share})
        discount = rng.choice(DISCOUNTS[seed % len(DISCOUNTS)], len(rows))
        state = np.array([row[0] for row in rows])

        rewards = rng.choice([-2, -1, 0, 0, 1, 2, 5], (objectives, len(rows))).astype(float)
        if rng.random() < 0.5:
            rewards = rewards[:, np.unique(world.choice, return_index=True)[1]][:, world.choice]
        if (discount == 1).any():
            undiscounted = (np.bincount(world.choice, discount < 1) == 0)[world.choice] & (state < reachable)
            rewards[:, undiscounted] = np.minimum(rewards[:, undiscounted], 0) * (rng.random() < 0.7)
        self.scale = SCALES[seed % len(SCALES)]
        if self.scale == "each objective":
            rewards *= 10.0 ** rng.choice([-20, -6, 0, 9, 15], (objectives, 1))
        elif self.scale == "a huge penalty":
            rewards[rng.integers(objectives), world.choice == rng.integers(len(world.choice_state))] = -1e15
        elif self.scale == "one state":
            rewards[:, state == rng.integers(n)] *= 10.0 ** rng.choice([-3, 3])
        self.names = [f"o{i}" for i in range(objectives)]
        self.task = rl.Task(world, objectives=dict(zip(self.names, rewards, strict=True)), discount=discount)
        self.rows = [
            (s, a, s2, fraction(p), fraction(g), [fraction(r) for r in paid])
            for (s, a, s2, p), g, paid in zip(rows, discount, rewards.T, strict=True)
        ]
        self.start = {s: fraction(p) for s, p in world.starts().items()}
        self.states = list(world.states)
        self.policies = [
            dict(zip(self.states, actions, strict=True)) for actions in product(*map(world.available, self.states))
        ]

    def values(self, policy, objectives=None, absolute=False):
        """For each state a tuple of values, or None if from there the policy may pay for ever with no discount."""
        objectives = range(len(self.names)) if objectives is None else objectives
        onward = {s: dict.fromkeys(self.states, Fraction(0)) for s in self.states}
        paid = {s: [Fraction(0)] * len(objectives) for s in self.states}
        for s, a, s2, p, gamma, rewards in self.rows:
            rule = policy[s] if isinstance(policy[s], dict) else {policy[s]: 1}
            p = p * Fraction(rule.get(a, 0)) / sum(map(Fraction, rule.values()))
            onward[s][s2] += p * gamma
            mine = [abs(rewards[i]) if absolute else rewards[i] for i in objectives]
            paid[s] = [total + p * r for total, r in zip(paid[s], mine, strict=True)]
        reach = {s: {s} for s in self.states}
        for _ in self.states:
            reach = {s: reach[s] | {t for r in reach[s] for t in self.states if onward[r][t]} for s in self.states}
        closed = {s for s in self.states if all(s in reach[t] and sum(onward[t].values()) == 1 for t in reach[s])}
        endless = set() if absolute else {s for s in self.states if any(any(paid[t]) for t in reach[s] & closed)}
        system = [
            [(s == t) - onward[s][t] * (s not in closed) for t in self.states]
            + [r * (s not in closed) for r in paid[s]]
            for s in self.states
        ]
        solved = reduced(system)
        return {s: None if s in endless else tuple(solved[i][len(self.states) :]) for i, s in enumerate(self.states)}

    def point(self, policy, absolute=False):
        values = self.values(policy, absolute=absolute)
        if any(values[s] is None for s in self.start):
            return None
        return tuple(sum(p * values[s][i] for s, p in self.start.items()) for i in range(len(self.names)))

    @cached_property
    def points(self):
        return sorted({point for policy in self.policies if (point := self.point(policy)) is not None})

    def size(self, policy):
        """What the policy's values would be if no rewards cancelled: the scale at which to judge them."""
        return np.array(self.point(policy, absolute=True), dtype=float)


case = cache(Case)


def fraction(number):
    return Fraction(f"{number:.12g}")


def reduced(system):
    entries = [[QQ(Fraction(x).numerator, Fraction(x).denominator) for x in line] for line in system]
    solved = DomainMatrix(entries, (len(system), len(system[0])), QQ).rref()[0].to_list()
    return [[Fraction(int(x.numerator), int(x.denominator)) for x in line] for line in solved]


def undominated(points):
    return [p for p in points if not any(q != p and all(a >= b for a, b in zip(q, p, strict=True)) for q in points)]


def best_mixture(points, floors):
    """The most of coordinate 0 in a mixture whose other coordinates reach the floors, or None. It tries every basis."""
    best = None
    for count in range(1, len(floors) + 2):
        for mixed, tight in product(combinations(points, count), combinations(floors, count - 1)):
            solved = reduced([[1] * (count + 1)] + [[p[i] for p in mixed] + [floors[i]] for i in tight])
            shares = [line[-1] for line in solved]
            if all(solved[i][i] == 1 for i in range(count)) and min(shares) >= 0:
                value = [sum(w * p[i] for w, p in zip(shares, mixed, strict=True)) for i in range(len(points[0]))]
                if all(value[i] >= floor for i, floor in floors.items()) and (best is None or value[0] > best):
                    best = value[0]
    return best


def vertices(points):
    """The undominated points that no mixture of the others matches."""
    front, found = undominated(points), []
    for p in front:
        others = [q for q in front if q != p]
        best = best_mixture(others, dict(list(enumerate(p))[1:])) if others else None
        if best is None or best < p[0]:
            found.append(p)
    return found
