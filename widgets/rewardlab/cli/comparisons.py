"""The commands that read a file of comparisons: `diagnose` for exact ones, and `fit` for noisy ones."""

import json
import unicodedata
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any

import typer

from rewardlab.cli.failures import fail, reported

BAD_INPUT = 2
"""The exit status for input that cannot be read. It is also the one for a wrong option."""

DISCOUNT_MODELS = ("constant", "transition", "hyperbolic")

Rewards = Annotated[
    list[str] | None,
    typer.Option("--reward", metavar="NAME=NUMBER", help="A reward that is known, such as wait=0. Repeat it for more."),
]


def diagnose(
    file: Annotated[Path, typer.Argument(help="Comparisons, one a line, such as: fare > 0.9 wait fare + 0.1 ()")],
    discount: Annotated[str, typer.Option(help="'transition', 'constant', or a number.")] = "transition",
    rewards: Rewards = None,
    seconds: Annotated[float, typer.Option(help="Answer 'unknown' after this long.")] = 10,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print verdict, reward, discount and conflict as JSON.")
    ] = False,
) -> None:
    """Can these comparisons come from a reward? The exit status is 0 for any verdict, and 2 for bad input."""
    from rewardlab.preferences import comparisons
    from rewardlab.preferences.diagnosis import verdicts
    from rewardlab.preferences.spelling import spelling_note

    with reported(ValueError, status=BAD_INPUT):
        text = comparisons.text_of_file(file, comparisons.EXACT_LIMITS)
        found = verdicts.diagnose(text, discount, seconds, reward=_known_rewards(rewards))
    _print(_as_json(found) if as_json else repr(found))
    note = spelling_note(comparisons.transitions_in(comparisons.read_comparisons(text)))
    if note:
        _print(note, err=True)


def fit(
    file: Annotated[
        Path,
        typer.Argument(help="Comparisons, one a line, or a CSV file with headings such as model_a,model_b,winner."),
    ],
    discount: Annotated[str, typer.Option(help="'constant', 'transition', 'hyperbolic', or a number.")] = "constant",
    rewards: Rewards = None,
    ties: Annotated[str, typer.Option(help="'half' a win for each side, or a third answer: 'davidson'.")] = "half",
    penalty: Annotated[
        float | None, typer.Option(metavar="X", help="Subtract X/2 times the sum of the squared rewards.")
    ] = None,
    cells: Annotated[
        str | None, typer.Option(help="'names' or 'histories': what an option is, if the headings do not say.")
    ] = None,
    compare: Annotated[
        bool,
        typer.Option("--compare", help="Compare the kinds of discount, and any number given, on held-out answers."),
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Fit a reward and a discount to noisy choices. Known rewards are taken up to one common scale.

    The exit status is 2 for bad input, and 1 if the search does not converge.
    """
    from rewardlab.arithmetic import ConvergenceError
    from rewardlab.preferences.fitting import estimation, held_out
    from rewardlab.preferences.tally_reading import read_entries
    from rewardlab.progress import shows_progress

    try:
        with reported(ValueError, status=BAD_INPUT), shows_progress("Reading and fitting"):
            arguments: dict[str, Any] = {"reward": _known_rewards(rewards), "ties": ties, "penalty": penalty}
            tally = read_entries(file, cells)
            if compare:
                models = dict.fromkeys([*DISCOUNT_MODELS, discount.strip().lower()])
                compared = held_out.compare_models(tally, list(models), **arguments)
                report = _as_json(compared) if as_json else repr(compared)
            else:
                fitted = estimation.fit(tally, discount, **arguments)
                report = _as_json(fitted) if as_json else fitted.describe(rows=None)
    except ConvergenceError as error:
        fail(error)
    _print(report)
    if compare:  # a fit has these notes in its own report
        for note in tally.notes:
            _print(note, err=True)


def _known_rewards(options: list[str] | None) -> dict[str, Fraction] | None:
    """The rewards in options such as wait=0 and 'Command R+=1/2'."""
    from rewardlab.arithmetic import exact
    from rewardlab.preferences.names import without_quotes

    rewards: dict[str, Fraction] = {}
    for option in options or ():
        written, _, number = unicodedata.normalize("NFC", option).rpartition("=")
        if not written.strip():
            raise ValueError(
                f"--reward takes NAME=NUMBER, such as wait=0, and not {option!r}. "
                "In a shell, put single quotes around a name that has a $ or a space."
            )
        name = without_quotes(written.strip())
        value = exact(number, f"The reward of '{name}'")
        if rewards.setdefault(name, value) != value:
            raise ValueError(f"--reward gives '{name}' two different rewards.")
    return rewards or None


def _as_json(result: Any) -> str:
    return json.dumps(result.as_json(), ensure_ascii=False, indent=2, allow_nan=False)


def _print(text: str, err: bool = False) -> None:
    typer.echo(text.encode(errors="backslashreplace"), err=err)  # as UTF-8, whatever the terminal's encoding
