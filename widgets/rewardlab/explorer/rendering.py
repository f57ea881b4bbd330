"""The kit's HTML templates."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

_TEMPLATES = Environment(
    loader=PackageLoader("rewardlab.explorer"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, **values: Any) -> str:
    """One of the kit's templates, filled in. Every value is escaped."""
    return _TEMPLATES.get_template(f"{template}.html").render(**values)
