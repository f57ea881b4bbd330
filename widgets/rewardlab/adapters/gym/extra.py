"""Gymnasium is an optional extra, so `from rewardlab import *` and `help(rewardlab)` must work without it."""

from importlib.util import find_spec


def require_gymnasium(function: str) -> None:
    """Raise an error that says what to install, if Gymnasium is missing."""
    if find_spec("gymnasium") is None:
        raise ModuleNotFoundError(
            f"{function} needs Gymnasium. Install rewardlab with its `gym` extra, or run `pip install gymnasium`.",
            name="gymnasium",
        )
