"""How a call is timed."""

import math
import time

ENOUGH_SECONDS = 0.05
"""A quick call is repeated until this much time has gone on it."""

LONG_SECONDS = 2
"""A call that takes longer than this is not repeated."""


def best_seconds(action, repeat=3, clock=time.process_time):
    """The least time of several calls. By default it is processor time, which other programs disturb the least.

    Work that is done in another process, such as a browser, needs `clock=time.perf_counter`.
    """
    best = math.inf
    calls = 0
    spent = 0
    while calls < repeat or (repeat > 1 and spent < ENOUGH_SECONDS):
        began = clock()
        action()
        seconds = clock() - began
        best = min(best, seconds)
        calls += 1
        spent += seconds
        if seconds > LONG_SECONDS:
            break
    return best


def ratio(ours, theirs, turns=5):
    """Our least time over a peer's. The two take turns, so that a busy spell on the machine slows both."""
    our_seconds = []
    their_seconds = []
    while len(our_seconds) < turns or sum(their_seconds) < ENOUGH_SECONDS:
        our_seconds.append(best_seconds(ours, 1))
        their_seconds.append(best_seconds(theirs, 1))
        if sum(our_seconds) + sum(their_seconds) > LONG_SECONDS:
            break
    return min(our_seconds) / min(their_seconds)
