"""Settings for the whole test run, notebooks included."""

import os

# Tests run side by side, and their matrices are small: more threads only get in each other's way.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ["TQDM_DISABLE"] = "1"  # a progress bar on a slow machine would be an unexpected output


def pytest_collectstart(collector):
    """Notebooks store text outputs only, so nbval has no HTML to compare."""
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("text/html",)
