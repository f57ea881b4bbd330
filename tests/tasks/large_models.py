"""Large seeded models at γ = 0.99. With `varying`, each row has its own discount, from 0.9 to 0.99."""

import numpy as np

from tests.benchmarks.models import model


def _large(states, shape, varying):
    task = model(states, shape, 0.99)
    if varying:
        return task.replace(discount=np.random.default_rng(1).uniform(0.9, 0.99, len(task.world)))
    return task


def random_model(states, varying=False):
    return _large(states, "random", varying)


def grid_model(states, varying=False):
    return _large(states, "grid", varying)
