"""Tasks from pandas tables, and tables from tasks and results. pandas is imported only when a table is made."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from rewardlab.adapters.tabulating import OBJECTIVE_PREFIX, tabulate
from rewardlab.progress import shows_progress
from rewardlab.tasks.columns import read_start
from rewardlab.tasks.dynamics import Dynamics
from rewardlab.tasks.tables import TransitionTable, is_frame
from rewardlab.tasks.task import PerRow, Task, episodic_discount, per_row


@shows_progress("Reading the table")
def from_frame(
    frame: Any, discount: PerRow | None = None, start: Any = None, *, objectives: Sequence[str] | None = None
) -> Task:
    """The task of a pandas table with one transition in each row.

    Headings may have any letter case or spacing, and a number may be text such as "1/3". Blank rows and other columns
    are skipped. States and actions are listed in the order in which the rows first use them.

    Parameters
    ----------
    frame : pandas.DataFrame
        It needs the columns `state`, `action`, `next_state`, `probability` and `reward`. It may also have these.

        - `discount`: the discount of each step.
        - `done`, `terminated` or `terminal`: whether the step ends the episode. If so, it gets a discount of 0 and
          leads to the start, and its next state is kept as its ending. A cell says yes or no, true or false, or 1 or 0.
          If no cell says no, then a blank cell means no.
        - `start_probability` and `interest`, which describe the row's state, and `ending`. `to_frame` writes them.
    discount : number, or function of (state, action, next state), optional
        The discount of the steps that do not end an episode. Give it if, and only if, there is no such column.
    start : state, or mapping from state to probability, optional
        By default it is the column `start_probability`. Without that, all states are equally likely.
    objectives : list of str, optional
        Several columns of rewards, in place of `reward`. By default, a table with no column `reward` has an
        objective for each heading such as "reward: time".

    Returns
    -------
    Task

    Raises
    ------
    ValueError
        If a column is missing, if some probabilities are not a distribution, or if a cell is empty or cannot be read.
        The message gives that cell's label in the index.
    TypeError
        If `frame` is not a DataFrame.

    Examples
    --------
    >>> import pandas as pd
    >>> from rewardlab import solve
    >>> frame = pd.DataFrame(
    ...     [("in", "roll", "in", "5/6", 1, False), ("in", "roll", "out", "1/6", 0, True)],
    ...     columns=["State", "Action", "Next state", "Probability", "Reward", "Done"],
    ... )
    >>> round(solve(from_frame(frame, discount=1)).start_value, 6)
    5.0
    """
    if not is_frame(frame):
        raise TypeError(
            f"from_frame takes a pandas DataFrame, not a {type(frame).__name__}. Use pandas.read_csv first."
        )
    table = TransitionTable(frame)
    if discount is None and not table.has("discount"):
        raise ValueError("The table has no column 'discount', so pass one, as in discount=0.9.")
    if discount is not None and table.has("discount"):
        raise ValueError("The table has a column 'discount'. Leave out the argument discount, or drop that column.")

    restarted = table.transitions(_start(table, start))
    world = Dynamics(restarted.rows, restarted.start, restarted.endings, episodic=True)
    origin = np.array(restarted.origin)

    if discount is not None:
        discounts = episodic_discount(world, discount)
    else:
        discounts = per_row(world, table.numbers("discount")[origin], "discount", within=(0, 1))
        discounts = np.where(np.array(table.done)[origin], 0, discounts)
    interest = table.by_state("interest").__getitem__ if table.has("interest") else 1

    headings = _objective_headings(table, objectives)
    if headings:
        rewards = {name: table.numbers(heading)[origin] for name, heading in headings.items()}
        return Task(world, objectives=rewards, discount=discounts, interest=interest)
    return Task(world, reward=table.numbers("reward")[origin], discount=discounts, interest=interest)


@shows_progress("Making the table")
def to_frame(thing: Any) -> Any:
    """A `Dynamics`, a task or a result as a pandas table. Fractions become floats.

    Parameters
    ----------
    thing : object
        One of the following.

        - `Dynamics` or `Task`: a row for each transition. `from_frame` reads a task's table back.
        - `Solution`, `LongRun`, `LearnedValues`, a policy, or another result with a policy: a row for each state. A
          policy that randomises has a column of probabilities for each action.
        - `Front`: a row for each point. `Duels`: a row of margins for each policy. `Run`: a row for each record.
        - A return distribution or a `Lottery`: a row for each return or history.
        - `MarkovUtility`, `Elicited` or `Diagnosis`: a row for each transition. `Report`: a row for each axiom.
        - `Errors` or `Levels`: one row. `Table`: its cells, with the numbers rounded as it shows them.

    Returns
    -------
    pandas.DataFrame

    Raises
    ------
    TypeError
        If there is no natural table for `thing`.
    ImportError
        If pandas is not installed.

    Examples
    --------
    >>> from rewardlab import solve
    >>> world = Dynamics([("rank", "drive", "airport", 1), ("airport", "return", "rank", 1)], start={"rank": 1})
    >>> to_frame(solve(Task(world, reward=[-1, 10], discount=[0.9, 0])))
         state  value  action
    0     rank    8.0   drive
    1  airport   10.0  return
    """
    try:
        import pandas as pd
    except ImportError:
        raise ImportError("to_frame needs pandas. Install it with: pip install pandas") from None

    columns = tabulate(thing)
    series = []
    for heading, cells in columns:
        has_gaps = isinstance(cells, list) and any(cell is None for cell in cells)
        series.append(pd.Series(cells, name=heading, dtype=object if has_gaps else None))  # or 3 would become 3.0
    return pd.concat(series, axis=1)


def _start(table: TransitionTable, start: Any) -> Mapping[Hashable, float]:
    if start is not None:
        return read_start(start)
    if table.has("start_probability"):
        return read_start(table.by_state("start_probability"))
    return dict.fromkeys(table.states, 1 / len(table.states))


def _objective_headings(table: TransitionTable, objectives: Sequence[str] | None) -> dict[str, str]:
    """The heading of each objective's column. There are none if the task has one reward."""
    if isinstance(objectives, str):
        raise TypeError(f"objectives is a list of headings: write objectives=[{objectives!r}].")
    if objectives is not None:
        headings = {}
        for name in objectives:
            prefixed = f"{OBJECTIVE_PREFIX}{name}"
            headings[name] = prefixed if table.has(prefixed) else name
        return headings
    if table.has("reward"):
        return {}

    headings = {}
    for heading, _ in table.columns:
        prefix, _, name = str(heading).partition(":")
        if prefix.strip().lower() == "reward":
            headings[name.strip()] = heading
    return headings
