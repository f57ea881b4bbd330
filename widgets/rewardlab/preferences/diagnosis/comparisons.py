"""Reading comparisons, one a line: `sure > 0.33 more + 0.66 sure + 0.01 ()`.

Each side is a lottery in the text notation. A `#` starts a comment. Nothing is ever evaluated as Python.
"""

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from rewardlab.preferences.lotteries import History, Lottery
from rewardlab.preferences.notation import NotationError, lottery

MAX_CHARACTERS, MAX_COMPARISONS, MAX_TRANSITIONS, MAX_STEPS = 300_000, 2_000, 300, 500

SPELLINGS = {">": "> ≻", ">=": ">= ≥ ≿ ⪰ ≽ ⩾", "~": "~ ∼ = ==", "<=": "<= ≤ ≾ ⪯ ≼ ⩽", "<": "< ≺"}
RELATIONS = {spelling: relation for relation, spellings in SPELLINGS.items() for spelling in spellings.split()}
_SIGNS = re.compile(f"([{''.join(RELATIONS)}!≠≈]+)")


class Comparison(NamedTuple):
    """One line. `relation` is one of >, >=, ~, <= and <."""

    line: int
    left: Lottery
    relation: str
    right: Lottery

    def __str__(self) -> str:
        return f"{self.left} {self.relation} {self.right}"

    @property
    def gap(self) -> dict[History, Fraction]:
        """The better side's probabilities less the worse side's, where they differ."""
        return self.right.minus(self.left) if "<" in self.relation else self.left.minus(self.right)

    @property
    def sense(self) -> str:
        """How the utility of `gap` must compare with 0: ">", ">=" or "="."""
        return self.relation.replace("<", ">").replace("~", "=")


def read_comparisons(text: str) -> list[Comparison]:
    """The comparisons in `text`, with their line numbers from 1.

    >>> [first] = read_comparisons("# Patience\\nwait fare ≺ 90% fare + 10% ε")
    >>> first.line, str(first)
    (2, 'wait fare < 0.9 fare + 0.1 ()')
    """
    if not isinstance(text, str):
        raise TypeError(f"Give the comparisons as one text, with one a line, and not as a {type(text).__name__}.")
    if len(text) > MAX_CHARACTERS:
        raise NotationError(f"The text has more than {MAX_CHARACTERS:,} characters, which is the limit.")
    lines = enumerate(re.split(r"\r\n?|\n", text.removeprefix("\ufeff")), start=1)
    written = [(number, content) for number, line in lines if (content := line.partition("#")[0].strip())]
    if not written:
        raise NotationError("There is no comparison. Write one a line, such as: fare > wait fare")
    if len(written) > MAX_COMPARISONS:
        raise NotationError(f"There are {len(written):,} comparisons, and the limit is {MAX_COMPARISONS:,}.")
    comparisons = []
    names: dict[str, tuple[str, int]] = {}
    for number, content in written:
        try:
            comparisons.append(_comparison(number, content))
            _check_names(comparisons[-1], names)
        except NotationError as error:
            raise NotationError(f"Line {number}: {error}") from None
    return comparisons


def transitions_in(comparisons: Iterable[Comparison]) -> list[str]:
    """Every name, in order of first use."""
    return list(dict.fromkeys(str(t) for c in comparisons for history in [*c.left, *c.right] for t in history))


def _comparison(number: int, content: str) -> Comparison:
    parts = _SIGNS.split(content)
    if len(parts) == 1:
        raise NotationError(f"'{content[:60]}' has no >, >=, ~, <= or <. If it is a title or a note, start it with #.")
    if unknown := [sign for sign in parts[1::2] if sign not in RELATIONS]:
        raise NotationError(f"'{unknown[0][:10]}' is not a relation. Use >, >=, ~, <= or <. Start a note with #.")
    if len(parts) > 3:
        raise NotationError("There is more than one relation. Write a > b > c as two lines, a > b and b > c.")
    left, sign, right = parts
    return Comparison(number, lottery(left), RELATIONS[sign], lottery(right))


def _check_names(comparison: Comparison, seen: dict[str, tuple[str, int]]) -> None:
    if (steps := max(map(len, [*comparison.left, *comparison.right]))) > MAX_STEPS:
        raise NotationError(f"A history has {steps:,} steps, and the limit is {MAX_STEPS}.")
    for name in transitions_in([comparison]):
        first, line = seen.setdefault(name.casefold(), (name, comparison.line))
        if first != name:
            raise NotationError(
                f"'{name}' differs only in case from '{first}' on line {line}. "
                "Spell them alike if they are one transition, and rename one if they are two."
            )
    if len(seen) > MAX_TRANSITIONS:
        raise NotationError(f"There are more than {MAX_TRANSITIONS} different transitions, which is the limit.")
