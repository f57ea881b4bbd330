"""Time against size, for every public function and explorer. Each file in `cases/` says how to call some of them.

    python -m tests.benchmarks.sweep [NAME ...] [--seconds 0.3] [--only WORD] [--save FILE]

A NAME is a public name, such as `solve` or `figures.race`, or a file in `cases/`. Sizes grow by factors of about three
until a call is refused, or it or the making of its input takes more than `--seconds`.
"""

import argparse
import gc
import importlib
import json
import math
import signal
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from rewardlab import ConvergenceError, UndecidedError
from tests.benchmarks.timing import best_seconds

GIVE_UP_SECONDS = 40
"""A call is stopped after this long."""

NOISE_FACTOR = 1.5
NOISE_SECONDS = 0.002
"""A smaller input counts as slower only if it is so by both of these margins."""


class Case(NamedTuple):
    """`prepare(size, *kind)` builds an input, which is not timed, and returns the call to time."""

    name: str
    prepare: Callable
    unit: str
    sizes: list
    kinds: list


class Curve(NamedTuple):
    """The `seconds` by size for one kind of input, and why it `ended` early, if it did."""

    case: Case
    kind: tuple
    seconds: dict
    ended: str

    @property
    def power(self):
        """The p for which the time grew as size to the power p, over the last two steps."""
        last = list(self.seconds.items())[-3:]
        if len(last) < 2:
            return math.nan
        (small, quick), (large, slow) = last[0], last[-1]
        return math.log(slow / quick) / math.log(large / small)

    @property
    def slower_sizes(self):
        """The sizes that took longer than the next larger one."""
        steps = pairwise(self.seconds.items())
        return [size for (size, own), (_, next_one) in steps if own > NOISE_FACTOR * next_one + NOISE_SECONDS]

    def as_json(self):
        about = {"name": self.case.name, "unit": self.case.unit, "kind": self.kind, "ended": self.ended}
        return json.dumps(about | {"seconds": list(self.seconds.items())}, default=str)

    def __str__(self):
        label = " ".join([self.case.name, *map(str, self.kind)])
        times = "  ".join(f"{size:,}: {1000 * seconds:.3g}" for size, seconds in self.seconds.items())
        remarks = [f"power {self.power:.1f}"] if len(self.seconds) > 1 else []
        remarks += [f"SLOWER at {size:,}" for size in self.slower_sizes]
        return f"{label} ({self.case.unit}: ms)  {times}  {'; '.join([*remarks, self.ended]).strip('; ')}"


_cases = []


def case(name, unit="", sizes=(1,), kinds=((),)):
    """Marks a function as the `prepare` of a case. A function whose input has no size needs only its name."""

    def register(prepare):
        _cases.append(Case(name, prepare, unit, list(sizes), list(kinds)))
        return prepare

    return register


def by_threes(smallest, largest):
    """1, 3, 10, 30, …, from `smallest` to `largest`."""
    every_size = [first * 10**power for power in range(10) for first in (1, 3)]
    return [size for size in every_size if smallest <= size <= largest]


def all_cases():
    for file in sorted(Path(__file__).with_name("cases").glob("*.py")):
        importlib.import_module(f"tests.benchmarks.cases.{file.stem}")
    return _cases


class GaveUp(BaseException):
    """Not an Exception, so that the code being timed does not catch it."""


def _give_up(*_):
    raise GaveUp


def curve(case, kind, most_seconds):
    signal.signal(signal.SIGALRM, _give_up)
    gc.collect()
    gc.freeze()  # or one call in many pays for a pass over all that the benchmarks have imported
    seconds = {}
    for size in case.sizes:
        preparing_began = time.process_time()
        call = case.prepare(size, *kind)
        began = time.process_time()
        signal.setitimer(signal.ITIMER_REAL, GIVE_UP_SECONDS)
        try:
            seconds[size] = best_seconds(call, repeat=1)
            if seconds[size] < most_seconds or len(seconds) == 1:  # a first call may have imports to pay for
                seconds[size] = best_seconds(call, repeat=2)
        except GaveUp:
            return Curve(case, kind, seconds, f"GAVE UP at {size:,}")
        except (ValueError, ConvergenceError, UndecidedError) as error:
            ended = f"refused {size:,} after {time.process_time() - began:.2f} s: {str(error)[:60]}"
            return Curve(case, kind, seconds, ended)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
        is_slow_to_prepare = began - preparing_began > most_seconds and len(seconds) > 2
        if seconds[size] > most_seconds or is_slow_to_prepare:
            break
    return Curve(case, kind, seconds, "")


def curves(names=(), most_seconds=0.3, only=()):
    for case in all_cases():
        file = case.prepare.__module__.rpartition(".")[2]
        if not names or case.name in names or file in names:
            for kind in case.kinds:
                if set(only) <= set(map(str, kind)):
                    yield curve(case, kind, most_seconds)


if __name__ == "__main__":
    from tests.benchmarks import sweep  # the cases register there, and not in this copy of the module

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seconds", type=float, default=0.3)
    parser.add_argument("--only", action="append", default=[], help="a word of the kind of input, such as grid or 0.9")
    parser.add_argument("--save", type=Path, help="a file to add the curves to, for `chart`")
    given = parser.parse_args()
    for found in sweep.curves(given.names, given.seconds, given.only):
        print(found, flush=True)
        if given.save:
            with given.save.open("a") as file:
                print(found.as_json(), file=file)
