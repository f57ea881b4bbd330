"""Noticing, inside the student's process, that the checks are no longer what they were.

This finds a check that has been replaced or patched, or a function that the checks rely on. It cannot stop code that
is written to get round it, since that code has the same powers as this.
"""

import sys
from collections.abc import Container, Iterator, Mapping
from types import FunctionType, ModuleType
from typing import Any

SHEETS = "rewardlab.classroom.sheets"
RELIED_ON = ("builtins", "math", "fractions", "itertools", "numpy", "numpy.linalg", "numpy.testing", __name__)
MISSING = object()


class Watch:
    """The functions, classes and constants of the modules that are loaded now, to compare with later."""

    def __init__(self, files: Container[str]) -> None:
        """`files` are those that came with the assignment, some of which may be modules."""
        self._modules = {name: module for name, module in list(sys.modules.items()) if _is_watched(name, module, files)}
        self._spaces = [(label, owner, dict(vars(owner))) for label, owner in self._namespaces()]
        self._functions = [
            (f"{label}.{name}", function, _insides(function))
            for label, _, before in self._spaces
            if label.startswith("rewardlab")
            for name, value in before.items()
            for function in _layers(value)
        ]

    def _namespaces(self) -> Iterator[tuple[str, Any]]:
        for name, module in self._modules.items():
            yield name, module
            for value in vars(module).values():
                if name != "builtins" and isinstance(value, type) and value.__module__ == name:
                    yield f"{name}.{value.__name__}", value

    def changes(self) -> str:
        """The name of something that has been replaced, or nothing."""
        for name, module in self._modules.items():
            if sys.modules.get(name) is not module:
                return name
            package, _, attribute = name.rpartition(".")
            if package == SHEETS and getattr(sys.modules.get(package), attribute, None) is not module:
                return name
        for label, owner, before in self._spaces:
            now, is_a_sheets = vars(owner), label.startswith(SHEETS)
            for name, value in before.items():
                matters = callable(value) or (label.startswith("rewardlab") and not name.startswith("__"))
                if matters and name != "_" and now.get(name, MISSING) is not value:
                    return f"{label}.{name}"
            if len(now) != len(before) and (is_a_sheets or isinstance(owner, type)):
                for name in now.keys() - before.keys():  # a new name may hide a built-in or an inherited one
                    if callable(now[name]):
                        return f"{label}.{name}"
        for label, function, insides in self._functions:
            if any(a is not b for a, b in zip(insides, _insides(function), strict=False)):
                return label
        return ""


def _is_watched(name: str, module: ModuleType | None, files: Container[str]) -> bool:
    is_package = hasattr(module, "__path__")  # ours fill up as their names are first used
    came_with_the_assignment = isinstance(module, ModuleType) and vars(module).get("__file__") in files
    is_ours = name.startswith("rewardlab.") and not is_package
    return module is not None and (name in RELIED_ON or is_ours or came_with_the_assignment)


def _layers(value: Any) -> Iterator[FunctionType]:
    """A function, and those that it wraps."""
    while isinstance(value, FunctionType):
        yield value
        value = vars(value).get("__wrapped__")


def _insides(function: FunctionType) -> list[Any]:
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    return [function.__code__, function.__defaults__, vars(function).get("__wrapped__"), *enclosed]


def sheets_in(variables: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The attributes of each variable that is a sheet."""
    return {name: dict(vars(value)) for name, value in variables.items() if type(value).__module__.startswith(SHEETS)}


def replaced_checks(variables: Mapping[str, Any], before: Mapping[str, dict[str, Any]], is_a_check: bool) -> str:
    """The name of a sheet's check that a cell has replaced, or nothing. During a check, nothing on it may change."""
    for name, attributes in before.items():
        value = variables.get(name)
        if not type(value).__module__.startswith(SHEETS):
            is_a_stand_in = hasattr(value, "check_anything") or any(word.startswith("check_") for word in dir(value))
            if is_a_stand_in:
                return name
            continue
        for attribute, now in vars(value).items():
            hides_a_method = callable(getattr(type(value), attribute, None))
            if hides_a_method or (is_a_check and attributes.get(attribute, MISSING) is not now):
                return f"{name}.{attribute}"
    return ""
