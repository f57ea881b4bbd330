"""Small MDPs with goals that no Markov reward expresses. The first four follow Bowling et al. (2023), §6 and §7.

The dynamics of their Figure 1 are reconstructed from the prose, and the totals of Figure 2 are from a preprint.
"""

from collections.abc import Mapping, Sequence, Sized
from typing import Any

from rewardlab.arithmetic import Number, as_floats
from rewardlab.progress import shows_progress
from rewardlab.tasks.dynamics import Dynamics
from rewardlab.tasks.task import Task


def alternation(discount: Number = 0.5) -> Task:
    """Two states that alternate whatever is done: a or b in state 0, and c or d in state 1. There is no reward yet.

    Parameters
    ----------
    discount : number

    Returns
    -------
    Task

    Examples
    --------
    >>> list(alternation().world.transitions())
    [(0, 'a', 1), (0, 'b', 1), (1, 'c', 0), (1, 'd', 0)]
    """
    rows = [(0, "a", 1, 1), (0, "b", 1, 1), (1, "c", 0, 1), (1, "d", 0, 1)]
    return Task(Dynamics(rows, start={0: 1}), reward=0, discount=discount)


def stay_or_go(discount: Number = 0.5) -> Task:
    """Two states, where a policy that stays in state 0 never meets the choice in state 1. There is no reward yet.

    Parameters
    ----------
    discount : number

    Returns
    -------
    Task

    Examples
    --------
    >>> list(stay_or_go().world.transitions())
    [(0, 'go', 1), (0, 'stay', 0), (1, 'c', 0), (1, 'd', 0)]
    """
    rows = [(0, "go", 1, 1), (0, "stay", 0, 1), (1, "c", 0, 1), (1, "d", 0, 1)]
    return Task(Dynamics(rows, start={0: 1}), reward=0, discount=discount)


def two_turns() -> Task:
    """Left or right, twice. Each of the four histories has a total of pay and of safety.

    The totals are (1, −1) for LL and RL, (0, −1) for LR, and (0, 1) for RR.

    Returns
    -------
    Task
        Its objectives are "pay" and "safety". The states are "start", "L" and "R".

    Examples
    --------
    >>> from rewardlab import objective_values
    >>> objective_values(two_turns(), {"start": "R", "L": "L", "R": "R"}).tolist()
    [0.0, 1.0]
    """
    rows = [
        ("start", "L", "L", 1),
        ("start", "R", "R", 1),
        ("L", "L", "start", 1),
        ("L", "R", "start", 1),
        ("R", "L", "start", 1),
        ("R", "R", "start", 1),
    ]
    objectives = {"pay": [0, 0, 1, 0, 1, 0], "safety": [0, 0, -1, -1, -1, 1]}
    return Task(Dynamics(rows, start={"start": 1}), objectives=objectives, discount=[1, 1, 0, 0, 0, 0])


def coin_then_choice() -> Task:
    """A fair coin pays 0 or 1, and then the agent takes 0 or 1. Its state at the choice does not show the coin.

    Returns
    -------
    Task

    Examples
    --------
    >>> from rewardlab import evaluate
    >>> evaluate(coin_then_choice(), {"choice": "take 1"}).start_value
    1.5
    """
    rows = [
        ("start", "toss", "paid 0", 0.5),
        ("start", "toss", "paid 1", 0.5),
        ("paid 0", "walk", "choice", 1),
        ("paid 1", "walk", "choice", 1),
        ("choice", "take 0", "start", 1),
        ("choice", "take 1", "start", 1),
    ]
    return Task(Dynamics(rows, start={"start": 1}), reward=[0, 1, 0, 0, 0, 1], discount=[1, 1, 1, 1, 0, 0])


def opposite_of_the_coin(history: Any, state: str) -> str:
    """A policy with memory for `coin_then_choice`, whose return is always 1."""
    if state == "choice":
        previous_state, _, _ = history[-1]
        return "take 1" if previous_state == "paid 0" else "take 0"
    return "toss" if state == "start" else "walk"


@shows_progress("Building the choice")
def one_choice(
    options: Mapping[str, Sequence[Any]], objectives: Sequence[str] | None = None, discount: Number = 0
) -> Task:
    """One state, "here", in which each action pays one of its listed outcomes, all equally likely.

    Parameters
    ----------
    options : mapping from str to sequence
        The outcomes of each action. An outcome is a number, or a tuple with one number for each objective.
    objectives : sequence of str, optional
        The names of the objectives, if there are several.
    discount : number
        With 0, each choice is an episode.

    Returns
    -------
    Task

    Raises
    ------
    ValueError
        If an outcome does not have one number for each objective.

    Examples
    --------
    >>> from rewardlab import solve
    >>> solve(one_choice({"safe": [1], "risky": [0, 3]})).start_value
    1.5
    """
    rows = []
    outcomes = []
    for action, listed in options.items():
        for outcome in listed:
            rows.append(("here", action, "here", 1 / len(listed)))
            outcomes.append(outcome)
    world = Dynamics(rows, start={"here": 1})
    if objectives is None:
        return Task(world, reward=as_floats(outcomes, "An outcome"), discount=discount)

    misfits = [outcome for outcome in outcomes if not isinstance(outcome, Sized) or len(outcome) != len(objectives)]
    if misfits:
        raise ValueError(f"The outcome {misfits[0]!r} needs one number for each of the objectives {list(objectives)}.")
    columns = as_floats(outcomes, "An outcome").T
    return Task(world, objectives=dict(zip(objectives, columns, strict=True)), discount=discount)


def three_ranks() -> Task:
    """Three places to wait for a fare. Each beats the next more often than not, and the last beats the first.

    The hotel pays 2. The station pays 1, 1 or 4, and the airport 0, 3 or 3, all equally likely.

    Returns
    -------
    Task

    Examples
    --------
    >>> three_ranks().world.actions
    ('hotel', 'station', 'airport')
    """
    return one_choice({"hotel": [2], "station": [1, 1, 4], "airport": [0, 3, 3]})


def ratings(middle: Number = 0.5) -> Task:
    """Five driving styles, and how ten passengers rate each: poor, fair or good.

    Parameters
    ----------
    middle : number
        The reward of a fair rating. A poor one pays 0, and a good one 1.

    Returns
    -------
    Task

    Examples
    --------
    >>> from rewardlab import solve
    >>> solve(ratings(0.2)).policy["here"], solve(ratings(0.8)).policy["here"]
    ('fast', 'steady')
    """
    counts = {"fast": (5, 0, 5), "steady": (0, 10, 0), "brisk": (3, 5, 2), "jerky": (6, 1, 3), "sleepy": (2, 8, 0)}
    options = {}
    for style, (poor, fair, good) in counts.items():
        options[style] = [0] * poor + [middle] * fair + [1] * good
    return one_choice(options)
