"""The benchmarks cover everything public, and still run."""

import inspect

import pytest

import rewardlab as rl
from tests.benchmarks.sweep import all_cases

CASES = all_cases()


def test_every_public_function_and_explorer_has_a_benchmark():
    public = set()
    for prefix, module in [("", rl), ("figures.", rl.figures), ("worlds.", rl.worlds)]:
        public |= {prefix + name for name in module.__all__ if inspect.isfunction(getattr(module, name))}
    assert sorted(public - {case.name for case in CASES}) == []


@pytest.mark.parametrize("case", CASES, ids=[case.name for case in CASES])
def test_a_benchmark_computes_something_at_its_smallest_size(case):
    call = case.prepare(case.sizes[0], *case.kinds[0])
    assert call() is not None
