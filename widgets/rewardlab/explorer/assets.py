"""The script, the style sheet and plotly.js, for whichever place is drawing."""

import json
from importlib.resources import files

from rewardlab.explorer import theme

_STATIC = files("rewardlab.explorer") / "static"

_STYLE_COLOURS = {
    "ink": theme.INK,
    "grey": theme.GREY,
    "faint": theme.FAINT,
    "paper": theme.PAPER,
    "accent": theme.BLUE,
    "alarm": theme.ORANGE,
}


def plotly_script() -> str:
    """The text of plotly.js, from the plotly wheel, told to leave a page's MathJax alone."""
    library = (files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8")
    return 'window.PlotlyConfig = {MathJaxConfig: "local"};\n' + library


def script(place: str) -> str:
    """The theme, the renderer, and what drives it in `place`: "page" or "lab"."""
    theme_as_json = json.dumps({"layout": theme.LAYOUT, "dark": theme.DARK})
    source = "\n".join([f"const THEME = {theme_as_json};", _read("renderer.js"), _read(f"{place}.js")])
    if place == "page":
        return "{\n" + source + "\n}"  # a block keeps our names out of the page's globals
    return source  # JupyterLab loads it as a module, which has names of its own


def style() -> str:
    """The style sheet, with the theme's colours as variables."""
    light = "".join(f"--rl-{name}:{colour};" for name, colour in _STYLE_COLOURS.items())
    dark = "".join(f"--rl-{name}:{theme.DARK[colour]};" for name, colour in _STYLE_COLOURS.items())
    light_rule = ".rl-explorer{" + light + "color-scheme:light}"
    dark_rule = ".rl-explorer.rl-dark{" + dark + "color-scheme:dark}"
    return "\n".join([light_rule, dark_rule, _read("explorer.css")])


def _read(name: str) -> str:
    return (_STATIC / name).read_text(encoding="utf-8")
