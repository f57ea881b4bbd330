"""The script, the style sheet and plotly.js, for whichever place is drawing."""

import json
from importlib.resources import files

from rewardlab.explorer import plotly_js, theme

_STATIC = files("rewardlab.explorer") / "static"

_FIGURE = ("common", "key", "tables", "steering", "modules", "changes", "plotting", "renderer")
_SCRIPTS = {
    "page": (*_FIGURE, "prediction", "address", "page"),
    "lab": (*_FIGURE, "notebook", "library", "lab"),
    "lab library": ("common", "library", "lab-library"),
    "lab prediction": ("common", "prediction", "notebook", "lab-prediction"),
    "lab box": ("notebook", "lab-box"),
}
"""The files that make up each script, in order."""

_STYLE_COLOURS = {
    "ink": theme.INK,
    "grey": theme.GREY,
    "faint": theme.FAINT,
    "paper": theme.PAPER,
    "accent": theme.BLUE,
    "alarm": theme.ORANGE,
}


def plotly_script() -> str:
    """The text of plotly.js, for a page."""
    library = plotly_js.with_internals(plotly_js.installed())
    return plotly_js.with_modules_unstarted(library).decode()


def script(place: str) -> str:
    """The script for a "page", or for one of JupyterLab's widgets."""
    theme_as_json = json.dumps({"layout": theme.LAYOUT, "dark": theme.DARK})
    parts = [_read(f"{name}.js") for name in _SCRIPTS[place]]
    source = "\n".join([f"const THEME = {theme_as_json};", *parts])
    if place == "page":
        return "{\n" + source + "\n}"  # a block keeps our names out of the page's globals
    return source  # JupyterLab loads it as a module, which has names of its own


def style() -> str:
    """The style sheet, with the theme's colours as variables."""
    light = "".join(f"--rl-{name}:{colour};" for name, colour in _STYLE_COLOURS.items())
    dark = "".join(f"--rl-{name}:{theme.DARK[colour]};" for name, colour in _STYLE_COLOURS.items())
    light_rule = ":is(.rl-explorer,.rl-picture){" + light + "color-scheme:light}"
    dark_rule = ":is(.rl-explorer,.rl-picture).rl-dark{" + dark + "color-scheme:dark}"
    return "\n".join([light_rule, dark_rule, _read("explorer.css")])


def _read(name: str) -> str:
    return (_STATIC / name).read_text(encoding="utf-8")
