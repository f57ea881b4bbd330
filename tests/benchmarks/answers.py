"""Seeded noisy answers of any number, each as (a, b, 1 or −1), in plain Python data."""

import numpy as np

import rewardlab as rl

DISCOUNT = 0.9


def games(count, players, seed=0):
    """Each side is the name of a player."""
    rng = np.random.default_rng(seed)
    strength = rng.normal(size=players) / 2
    first = rng.integers(players, size=count)
    second = (first + rng.integers(1, players, size=count)) % players
    names = np.array([f"player{number}" for number in range(players)], dtype=object)
    return list(zip(names[first], names[second], _answers(strength[first] - strength[second], rng), strict=True))


def segments(count, transitions, steps=8, seed=0):
    """Each side is a tuple of the names of its steps."""
    rng = np.random.default_rng(seed)
    walks = rng.integers(transitions, size=(2, count, steps))
    returns = rng.normal(size=transitions)[walks] @ DISCOUNT ** np.arange(steps) / 2
    names = np.array([f"step{number}" for number in range(transitions)], dtype=object)
    first, second = [map(tuple, side) for side in names[walks].tolist()]
    return list(zip(first, second, _answers(returns[0] - returns[1], rng), strict=True))


def _answers(gaps, rng):
    return np.where(rng.logistic(size=len(gaps)) < gaps, 1, -1).tolist()


def as_rows(answers):
    """The answers with a lottery in place of each tuple."""
    if isinstance(answers[0][0], str):
        return answers
    return [(rl.sure(*a), rl.sure(*b), answer) for a, b, answer in answers]


def as_text(answers):
    return "\n".join(f"{a} {'>' if answer > 0 else '<'} {b}" for a, b, answer in as_rows(answers))
