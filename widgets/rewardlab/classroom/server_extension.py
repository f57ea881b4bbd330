"""What a Jupyter server loads when it starts. It does nothing unless nbgrader is installed."""

from importlib.util import find_spec
from typing import Any


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    if find_spec("nbgrader"):
        from rewardlab.classroom.formgrader import guard_the_buttons

        guard_the_buttons()
