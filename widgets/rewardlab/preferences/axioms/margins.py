"""Whether a witness would stand in exact arithmetic, or hangs on rounding.

An expected utility shows its numbers, so its margins can be read. A bare `compare` function shows only its answers.
So unless the numbers are known to be exact, we also nudge each lottery slightly towards the best or the worst history
in sight. A real preference survives a small nudge, and one that rounding made does not.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache

from rewardlab.arithmetic import exact, reading_error
from rewardlab.preferences.comparisons import Comparison
from rewardlab.preferences.lotteries import Compare, History, Lottery, mix, sure
from rewardlab.preferences.utilities import ExpectedUtility, utility_behind
from rewardlab.rounding import ROUNDING

SAFETY = 100
"""A witness relates its lines by factors, such as a mixture's weight. So a margin is this many least changes."""

NUDGE = 10 * SAFETY * exact(ROUNDING)
"""The usual nudge. It allows for some rounding inside the reader's function that nothing outside it can see."""

CLEAR = 4
"""A margin that can be read must be this many times the largest error in its witness."""

FULL_LENGTH = 2**16
"""A float with fewer binary digits than this may well be exact, as 0.75 is."""

COARSE_NUDGES = [Fraction(1, 10**8), Fraction(1, 10**6), Fraction(1, 10**4)]
"""For a function that works in single precision, or has a tolerance of its own."""

INVISIBLE = Fraction(1, 10**400)
"""A probability that is 0 as a float. A function that notices it works in fractions."""


class Margins:
    """Tests the answers of `compare`. The `landmarks` are histories that show how large its numbers are."""

    def __init__(self, compare: Compare, landmarks: Sequence[History], any_length: bool) -> None:
        self.compare, self.landmarks, self.any_length = compare, landmarks, any_length
        utility = utility_behind(compare)
        self.utility = utility if isinstance(utility, ExpectedUtility) else None
        self._beats: Callable[[History, History], bool] = cache(lambda a, b: compare(sure(*a), sure(*b)) == 1)
        self._notices = cache(self._notices_afresh)

    def are_exact(self, lines: Sequence[Comparison]) -> bool:
        """Whether the answers are known to involve no rounding at all, so that even a tie can be believed."""
        return self.utility is not None and not any(self.utility.gap(line.left, line.right).error for line in lines)

    def are_firm(self, lines: Sequence[Comparison]) -> bool:
        """Whether every answer other than a tie is too clear to be rounding."""
        if self.are_exact(lines):
            return True
        if self.utility and not _are_clear(self.utility, lines):
            return False
        if self.is_grainy(lines):
            return False
        best, worst = self._extremes(lines)
        return all(self._is_firm(line, best, worst) for line in lines if line.answer != 0)

    def is_grainy(self, lines: Sequence[Comparison]) -> bool:
        """Whether a margin is no wider than the last digits of values that look to have lost some precision.

        A result in single precision, or one from which a large number was subtracted, ends in binary zeros.
        """
        utility = utility_behind(self.compare)
        if utility is None:
            return False
        histories = {history for line in lines for history in [*line.left, *line.right]}
        floats = [float(utility(sure(*h))) for h in histories if utility.gap(sure(*h), sure(*self.landmarks[0])).error]
        grain = max(map(_last_digit, floats), default=0)
        gaps = [utility.gap(line.left, line.right) for line in lines]
        return grain > max(gap.error for gap in gaps) and any(
            abs(gap.value) <= SAFETY * grain for gap in gaps if gap.sign
        )

    def _extremes(self, lines: Sequence[Comparison]) -> tuple[Lottery, Lottery]:
        histories = [history for line in lines for history in [*line.left, *line.right]]
        if self.any_length:  # their beginnings show the size of terms that cancel
            histories = [history[:length] for history in histories for length in range(len(history) + 1)]
        best = worst = histories[0]
        for history in dict.fromkeys([*self.landmarks, *histories]):
            if self._beats(history, best):
                best = history
            if self._beats(worst, history):
                worst = history
        return sure(*best), sure(*worst)

    def _is_firm(self, line: Comparison, best: Lottery, worst: Lottery) -> bool:
        noticed = (nudge for nudge in [NUDGE, *COARSE_NUDGES] if all(self._notices(nudge / SAFETY, best, worst)))
        nudge = next(noticed, COARSE_NUDGES[-1])
        # Rounding errors are erratic, and might survive a single nudge by luck.
        if all(self._survives(line, nudge / parts, best, worst) for parts in (1, 2, 3, 5)):
            return True
        if self._is_isolated(line, nudge, best, worst):
            return True
        # A margin may be narrower than any nudge and still be real, as when only the worst outcome counts.
        return any(self._notices(INVISIBLE, best, worst)) and not self._survives(line, INVISIBLE, best, worst)

    def _is_isolated(self, line: Comparison, nudge: Fraction, best: Lottery, worst: Lottery) -> bool:
        """Whether the answer is a rule about these very lotteries, such as that sure things come first.

        Then any change at all ends it. An answer that rounding made would survive a change in its own favour.
        """
        high, low = mix(Fraction(3, 4), best, worst), mix(Fraction(1, 4), best, worst)
        return all(
            self.compare(mix(1 - size, line.left, left), mix(1 - size, line.right, right)) != line.answer
            for size in (nudge, nudge / 3, INVISIBLE)
            for left, right in [(low, high), (high, low)]
        )

    def _survives(self, line: Comparison, nudge: Fraction, best: Lottery, worst: Lottery) -> bool:
        for left, right in [(worst, best), (best, worst)]:
            if self.compare(mix(1 - nudge, line.left, left), mix(1 - nudge, line.right, right)) != line.answer:
                return False
        return True

    def _notices_afresh(self, nudge: Fraction, best: Lottery, worst: Lottery) -> tuple[bool, bool]:
        """Whether a change of `nudge` in a probability shows, at the top of the range and at the bottom."""
        lowered, raised = mix(1 - nudge, best, worst), mix(nudge, best, worst)
        return self.compare(best, lowered) == 1, self.compare(raised, worst) == 1


def _are_clear(utility: ExpectedUtility, lines: Sequence[Comparison]) -> bool:
    gaps = [utility.gap(line.left, line.right) for line in lines]
    error = max(gap.error for gap in gaps)
    return all(abs(gap.value) > CLEAR * error for gap in gaps if gap.sign)


def _last_digit(number: float) -> float:
    """The value of the last binary digit that is not 0, or else 0 for a number that is short enough to be exact."""
    numerator, denominator = abs(number).as_integer_ratio()
    lowest = numerator & -numerator
    return lowest / denominator if numerator >= FULL_LENGTH * lowest > 0 and reading_error(number) else 0.0
