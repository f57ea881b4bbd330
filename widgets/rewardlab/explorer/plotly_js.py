"""plotly.js, from the plotly wheel, made quicker to load and to redraw with.

Its text is a row of definitions, `var a = lazy((x, y) => {…});`, each after those that it needs. The last of them
starts some fifty optional modules, such as those for maps and 3D scenes, and that takes most of the loading time.
Here they are left for `static/modules.js` to start, when a figure needs them. Three inner modules are also made
reachable, so that `static/plotting.js` can redraw part of a figure. A release of plotly.js that is written differently
is left as it is. It then starts all its modules, and draws each figure whole.
"""

import json
import re
from importlib.resources import files

COMMON_MODULES = 3
"""The first optional modules draw bars, boxes and heat maps. With the core, they are a quarter of the text."""

INTERNALS = {b"Plots": b"doCalcdata", b"Axes": b"redrawComponents", b"helpers": b"cleanData"}
"""The inner modules, by their names in plotly's source, each with a function that no other module defines."""

_START_OF_DEFINITION = rb"var %b=[\w$]+\(\([\w$,]*\)=>\{"
_START_ALL_MODULES = re.compile(rb"\.register\(\[((?:[\w$]+\(\),){20,}[\w$]+\(\))\]\)")
"""The call `.register([a(), b(), …])`, in which each function starts a module."""


def installed() -> bytes:
    """The text of plotly.js, told to leave a page's MathJax alone."""
    library = (files("plotly") / "package_data" / "plotly.min.js").read_bytes()
    return b'window.PlotlyConfig = {MathJaxConfig: "local"};\n' + library


def with_internals(library: bytes) -> bytes:
    """plotly.js, in which `Plotly.Plots.internals` holds the modules that `INTERNALS` names."""
    entries = []
    for name, function in INTERNALS.items():
        place = library.find(b".%b=function" % function)
        if place < 0:
            return library
        entries.append(b"%b:%b()" % (name, _definition_around(place, library)))
    return library.replace(b".Plots={resize:", b".Plots={internals:{%b},resize:" % b",".join(entries), 1)


def with_modules_unstarted(library: bytes) -> bytes:
    """plotly.js, in which `Plotly.unstartedModules` iterates over the functions that start its optional modules."""
    call = _START_ALL_MODULES.search(library)
    if call is None:
        return library
    modules = _array(_modules_in(call)) + b".values()"
    return library[: call.start()] + b".unstartedModules=" + modules + library[call.end() :]


def with_rare_modules_unread(library: bytes) -> bytes:
    """The same, with the definitions of all but the common modules in a string, which is read only if it is needed.

    That takes `eval`, which JupyterLab allows, but which the server of a page may forbid.
    """
    call = _START_ALL_MODULES.search(library)
    if call is None:
        return library
    modules = _modules_in(call)
    common = modules[:COMMON_MODULES]
    last_common = re.search(_START_OF_DEFINITION % re.escape(common[-1]) + rb"[^{}]*\}\);", library)
    start_of_last = library.rfind(b"});var ", 0, call.start()) + len(b"});")
    last = re.compile(_START_OF_DEFINITION % rb"[\w$]+" + rb"[^{}]*").fullmatch(library, start_of_last, call.start())
    if last_common is None or last is None:
        return with_modules_unstarted(library)

    rare_text = library[last_common.end() : last.start()] + _array(modules[COMMON_MODULES:])
    quoted = json.dumps(rare_text.decode()).encode()
    generator = b"function*(){yield*%b;yield*eval(%b)}()" % (_array(common), quoted)
    return b"".join([library[: last_common.end()], last[0], b".unstartedModules=", generator, library[call.end() :]])


def _definition_around(place: int, library: bytes) -> bytes:
    """The name of the definition that holds a place in the text."""
    body = library.rfind(b'=>{"use strict";', 0, place)
    start = library.rfind(b"var ", 0, body) + len(b"var ")
    return library[start : library.find(b"=", start)]


def _modules_in(call: re.Match[bytes]) -> list[bytes]:
    return call[1].replace(b"()", b"").split(b",")


def _array(names: list[bytes]) -> bytes:
    return b"[" + b",".join(names) + b"]"
