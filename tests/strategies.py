"""Random models for property tests."""

from fractions import Fraction

import numpy as np
from hypothesis import strategies as st

import rewardlab as rl

rewards = st.sampled_from([0, 0, 1, -1, Fraction(1, 10**9), 10**12]) | st.fractions(-10, 10, max_denominator=50)
discounts = st.sampled_from([0, 1, 0.99995, Fraction(1, 10**9)]) | st.fractions(0, 1, max_denominator=100)


@st.composite
def markov_utilities(draw):
    names = "abcd"[: draw(st.integers(1, 4))]
    return rl.MarkovUtility({t: draw(rewards) for t in names}, {t: draw(discounts) for t in names})


def random_task(seed, states=4, actions=2, successors=2, discounts=(0, 0.5, 0.9, 0.99)):
    """Probabilities are eighths, and successors may repeat."""
    rng = np.random.default_rng(seed)
    rows = [
        (s, a, int(rng.integers(states)), (1 + eighths) / 8)
        for s in range(states)
        for a in range(actions)
        for eighths in rng.multinomial(8 - successors, [1 / successors] * successors)
    ]
    world = rl.Dynamics(rows, start={0: 1})
    return rl.Task(world, reward=rng.integers(-5, 6, len(rows)), discount=rng.choice(discounts, len(rows)))
