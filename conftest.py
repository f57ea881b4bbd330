"""Settings for the whole test run, notebooks included."""

import compileall
import os

import pytest

# Tests run side by side, and their matrices are small: more threads only get in each other's way.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ["TQDM_DISABLE"] = "1"  # a progress bar on a slow machine would be an unexpected output

pytest_plugins = ["tests.stored_values"]

LONGEST = "tests/browser/test_pages.py"
LONG = ("tests/browser/", "tests/classroom/", "tests/publishing/", "tests/test_install.py", "book/")


def pytest_configure(config):
    """Prepare what all the workers share."""
    config.option.loadscopereorder = False  # xdist would hand out first the files that have the most tests
    if not hasattr(config, "workerinput"):
        # Hundreds of kernels and confined processes import the package, and not all of them may store its bytecode.
        compileall.compile_dir(config.rootpath / "widgets/rewardlab", quiet=2)


def pytest_collectstart(collector):
    """Notebooks store text outputs only, so nbval has no HTML to compare."""
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("text/html",)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Put long files first, so that the workers end together, and leave each of them work while the site is built."""
    need_the_site = {item.path for item in items if "site" in getattr(item, "fixturenames", ())}

    def turn(item):
        if item.nodeid.startswith(LONGEST):
            return 0
        if item.path in need_the_site:
            return 2
        return 1 if item.nodeid.startswith(LONG) else 3

    items.sort(key=turn)
