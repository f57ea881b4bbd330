"""The kit's HTML templates."""

from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jinja2 import Environment


@cache
def _templates() -> "Environment":
    import jinja2  # slow to import, so in a notebook it waits until plotly.js is on its way to the browser

    return jinja2.Environment(
        loader=jinja2.PackageLoader("rewardlab.explorer"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render(template: str, **values: Any) -> str:
    """One of the kit's templates, filled in. Every value is escaped."""
    return _templates().get_template(f"{template}.html").render(**values)
