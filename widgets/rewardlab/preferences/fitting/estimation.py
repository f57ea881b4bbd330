"""`fit`: from noisy answers to a reward and a discount."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

from rewardlab.arithmetic import Number, as_float
from rewardlab.preferences.fitting.estimates import Estimate
from rewardlab.preferences.fitting.likelihood import Likelihood
from rewardlab.preferences.fitting.models import Model
from rewardlab.preferences.fitting.questions import Options, Questions, as_matrix, gather
from rewardlab.preferences.fitting.results import Fitted
from rewardlab.preferences.fitting.rewards import Features
from rewardlab.preferences.tally_reading import read_entries
from rewardlab.progress import counting, shows_progress


def fit(
    comparisons: Any,
    discount: Number | Mapping[Any, Number] = "constant",
    *,
    reward: Mapping[Any, Number] | None = None,
    features: Features | None = None,
    ties: str = "half",
    penalty: Number | None = None,
    level: Number = 0.95,
    cells: str | None = None,
    progress: bool | None = None,
) -> Fitted:
    r"""The rewards and the discount that make some noisy choices most likely.

    Pr(A is chosen over B) = σ(u(A) − u(B)), where σ(x) = 1/(1 + e⁻ˣ) and u(t·h) = r(t) + γ(t) u(h).

    This is the Bradley–Terry model. Among more than two options it is Luce's rule: each has a probability in
    proportion to exp(u). The likelihood is not concave in the discount, so the search has several starts.

    Parameters
    ----------
    comparisons : str, Path, pandas.DataFrame, or iterable of rows
        Text as for `diagnose`, in which repeated lines count. Or a file of such text, or a CSV file or a table with two
        options, a winner, and optionally a count and a rater. Or rows `(a, b, answer)`, `(a, b, answer, count)`,
        `(a, b, answer, count, rater)` or `Selection`, with an answer of 1, 0 or −1. Each side is a lottery, its
        text, or a `Segment`.
    discount : "constant", "transition", "hyperbolic", a number, or a mapping from transition to number
        One unknown γ, an unknown γ for each transition, the weight 1/(1 + κ × delay) with κ unknown, or given.
    reward : mapping from transition to number, optional
        Rewards that are known up to one common scale, which is fitted. A known reward of 0 stays 0.
    features : mapping or function from transition to features, optional
        A transition's features are a mapping from names to numbers, or a list of numbers. Its reward is their weighted
        sum. A mapping may describe transitions that no answer uses, and any that it leaves out get their own rewards.
    ties : "half" or "davidson"
        A tie is half a win for each side, or else a third answer, with a probability in proportion to
        ν exp((u(A) + u(B))/2).
    penalty : number, optional
        Subtract α/2 times the sum of the squared rewards from the log-likelihood. For a feature or the scale, the
        square is of the largest amount that it adds to a reward. By default there is no penalty, unless no finite
        estimate exists. Then α is the largest of 1, 0.1, 0.01, … whose estimate a likelihood-ratio test accepts.
    level : number
        The confidence level of the intervals.
    cells : "names" or "histories", optional
        Whether each option in a table is one name, or is in the text notation. Usually the headings tell.
    progress : bool, optional
        Whether to show a progress bar while reading and fitting, and later while the intervals are found. By default
        there is one if the work takes long.

    Returns
    -------
    Fitted

    Raises
    ------
    NotationError
        If the comparisons cannot be read, or have more than 2,000,000 rows.
    ValueError
        If an argument is not valid, if there are more than 5,000 unknowns, or if `penalty` is 0 and no finite estimate
        exists.
    ConvergenceError
        If a search does not converge.

    Examples
    --------
    >>> round(fit("a > b\n" * 9 + "b > a").predict("a", "b"), 6)
    0.9
    >>> answers = [("fare", "()", 1, 36), ("fare", "()", -1, 4)]
    >>> answers += [("wait fare", "wait", 1, 30), ("wait fare", "wait", -1, 10)]
    >>> fitted = fit(answers, reward={"wait": 0})
    >>> round(fitted.reward["fare"], 4), round(fitted.discount["wait"], 4)
    (2.1972, 0.5)
    >>> [round(end, 2) for end in fitted.intervals.discount["wait"]]
    [0.18, 1.0]
    """
    confidence = as_float(level, "The level")
    if not 0 < confidence < 1:
        raise ValueError(f"The level is {level}, and must be between 0 and 1, such as 0.95.")
    strength = read_penalty(penalty)
    with shows_progress("Reading and fitting", progress):
        tally = read_entries(comparisons, cells)
        options = as_matrix(tally.options)
        questions = gather(tally)
        model = make_model(options, questions, discount, reward=reward, features=features, ties=ties)
        return Fitted(tally, Estimate(Likelihood(model, options, questions), strength), confidence, progress)


def fit_each_rater(
    comparisons: Any, discount: Number | Mapping[Any, Number] = "constant", **arguments: Any
) -> dict[Hashable, Fitted]:
    """A separate fit for each rater.

    Parameters
    ----------
    comparisons : Path, pandas.DataFrame, or iterable of rows
        As for `fit`, with a rater in each row.
    discount : "constant", "transition", "hyperbolic", a number, or a mapping from transition to number
    **arguments : keyword arguments
        As for `fit`.

    Returns
    -------
    dict from rater to Fitted
        The answers that name no rater are under None.

    Raises
    ------
    ValueError
        If no answer names its rater, or as `fit` does.

    Examples
    --------
    >>> rows = [("tea", "()", 1, 3, "first"), ("tea", "()", -1, 1, "first"), ("tea", "()", 0, 2, "second")]
    >>> {rater: round(fitted.predict("tea", "()"), 3) for rater, fitted in fit_each_rater(rows).items()}
    {'first': 0.75, 'second': 0.5}
    """
    with shows_progress("Reading and fitting", arguments.get("progress")):
        tally = read_entries(comparisons, arguments.pop("cells", None))
        if all(name is None for name in tally.raters):
            raise ValueError("No answer names its rater. Add a column called rater, or a fifth entry to each row.")
        return {name: fit(own, discount, **arguments) for name, own in counting(tally.by_rater().items(), "raters")}


def make_model(
    options: Options,
    questions: Questions,
    discount: Number | Mapping[Any, Number] = "constant",
    reward: Mapping[Any, Number] | None = None,
    features: Features | None = None,
    ties: str = "half",
) -> Model:
    """The model that `fit`'s arguments describe."""
    rule = str(ties).strip().lower()
    if rule not in ("half", "davidson"):
        raise ValueError(f"The argument ties is {ties!r}. Give 'half' or 'davidson'.")
    return Model(options.histories, discount, reward, features, rule == "davidson" and bool(questions.ties.any()))


def read_penalty(penalty: Number | None) -> float | None:
    """The penalty as a float, if there is one."""
    if penalty is None:
        return None
    strength = as_float(penalty, "The penalty")
    if not 0 <= strength < math.inf:
        raise ValueError(f"The penalty is {penalty}, and must be a finite number that is not negative.")
    return strength
