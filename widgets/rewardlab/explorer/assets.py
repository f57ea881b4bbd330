"""The script, the style sheet and plotly.js, for whichever place is drawing."""

import json
from importlib.resources import files

from rewardlab.explorer import theme

_STATIC = files("rewardlab.explorer") / "static"


def plotly_script() -> str:
    """plotly.js, from the plotly wheel, told to leave a page's MathJax alone."""
    library = (files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8")
    return 'window.PlotlyConfig = {MathJaxConfig: "local"};\n' + library


def script(place: str) -> str:
    """The theme, the renderer, and what drives it in `place`: "page" or "lab"."""
    constants = f"const THEME = {json.dumps({'layout': theme.LAYOUT, 'dark': theme.DARK})};"
    sources = [(_STATIC / f"{name}.js").read_text(encoding="utf-8") for name in ("renderer", place)]
    text = "\n".join([constants, *sources])
    return f"{{\n{text}\n}}" if place == "page" else text  # a block keeps a page's globals clean; a module has its own


def style() -> str:
    """The style sheet, with the theme's colours as variables."""
    names = {"ink": theme.INK, "grey": theme.GREY, "faint": theme.FAINT, "paper": theme.PAPER}
    names |= {"accent": theme.BLUE, "alarm": theme.ORANGE}
    light = "".join(f"--rl-{name}:{colour};" for name, colour in names.items())
    dark = "".join(f"--rl-{name}:{theme.DARK[colour]};" for name, colour in names.items())
    sheet = (_STATIC / "explorer.css").read_text(encoding="utf-8")
    return f".rl-explorer{{{light}color-scheme:light}}\n.rl-explorer.rl-dark{{{dark}color-scheme:dark}}\n{sheet}"
