"""Every name that a reader can reach has a complete NumPy-style docstring."""

import ast
import inspect
import textwrap

import pytest
from numpydoc.validate import validate

import rewardlab as rl

RULES = {
    "GL06": "no unknown section",
    "GL07": "sections in the standard order",
    "GL08": "a docstring",
    "SS01": "a summary",
    "PR01": "every parameter",
    "PR02": "no parameter that does not exist",
    "PR03": "parameters in order",
    "PR04": "each parameter's type or shape",
    "RT01": "a Returns section",
    "YD01": "a Yields section",
    "EX01": "an example",
}


def defined_in(module):
    members = vars(module).items()
    return [name for name, value in members if getattr(value, "__module__", "") == module.__name__ and name[0] != "_"]


PUBLIC = {
    "rewardlab": [name for name in rl.__all__ if name not in ("figures", "worlds", "drawing", "theme", "gallery")],
    "rewardlab.worlds": [name for name in rl.worlds.__all__ if name != "gallery"],
    "rewardlab.figures": rl.figures.__all__,
    "rewardlab.worlds.gallery": defined_in(rl.gallery),
    "rewardlab.explorer.drawing": defined_in(rl.drawing),
}


def raises_an_error(function):
    tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    return any(isinstance(node, ast.Raise) for node in ast.walk(tree))


def faults(path, thing, excused=()):
    found = [f"{path}: {text}" for code, text in validate(path)["errors"] if code in RULES and code not in excused]
    if inspect.isfunction(thing) and raises_an_error(thing) and "Raises\n" not in (thing.__doc__ or ""):
        found.append(f"{path}: No Raises section found")
    return found


@pytest.mark.parametrize("path", [f"{module}.{name}" for module, names in PUBLIC.items() for name in names])
def test_docstring_is_complete(path):
    module, _, name = path.rpartition(".")
    thing = getattr(__import__(module, fromlist=[name]), name)
    if not inspect.isclass(thing):
        assert not faults(path, thing)
        return

    # A result lists its fields under Attributes. Its example is in the function that returns it.
    is_a_result = "Attributes\n" in (thing.__doc__ or "") and "Parameters\n" not in thing.__doc__
    is_an_error = issubclass(thing, Exception)
    found = faults(path, thing, excused=("PR01", "EX01") if is_a_result or is_an_error else ())
    if is_a_result:
        fields = getattr(thing, "_fields", None) or getattr(thing, "__dataclass_fields__", ())
        listed = {
            field.strip()
            for line in thing.__doc__.splitlines()
            if " : " in line
            for field in line.split(" : ")[0].split(",")
        }
        found += [
            f"{path}: {field} is not under Attributes" for field in fields if field[0] != "_" and field not in listed
        ]
    for method in vars(thing):
        function = getattr(thing, method, None)
        if method[0] != "_" and (inspect.isfunction(function) or inspect.ismethod(function)):
            found += faults(f"{path}.{method}", getattr(function, "__func__", function), excused=("EX01",))
    assert not found
