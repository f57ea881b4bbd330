"""Noticing, inside the student's process, that the checks are no longer what they were.

This finds a check that has been replaced or patched, or a function that the checks rely on. It cannot stop code that
is written to get round it, since that code has the same powers as this.
"""

import sys
from collections.abc import Container, Iterator, Mapping
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

SHEETS = "rewardlab.classroom.sheets"
RELIED_ON = ("builtins", "math", "fractions", "itertools", "numpy", "numpy.linalg", "numpy.testing", __name__)
"""The modules outside the checks that could be changed so as to make a check pass."""

MISSING = object()


class _Namespace(NamedTuple):
    """A module or a class, with its attributes as they were at first."""

    label: str
    owner: Any
    before: dict[str, Any]


class _Function(NamedTuple):
    """A function, with its code and what that encloses, as they were at first."""

    label: str
    function: FunctionType
    before: list[Any]


class Watch:
    """The functions, classes and constants of the modules that are loaded now, to compare with later.

    `files` are those that came with the assignment, some of which may be modules.
    """

    def __init__(self, files: Container[str]) -> None:
        loaded = list(sys.modules.items())
        self._modules = {name: module for name, module in loaded if _is_watched(name, module, files)}
        self._namespaces = list(_namespaces(self._modules))
        self._functions = list(_our_functions(self._namespaces))

    def changes(self) -> str:
        """The name of something that has been replaced, or nothing."""
        for name, module in self._modules.items():
            if _is_replaced(name, module):
                return name
        for namespace in self._namespaces:
            attribute = _replaced_attribute(namespace) or _added_function(namespace)
            if attribute:
                return f"{namespace.label}.{attribute}"
        for label, function, before in self._functions:
            if any(old is not new for old, new in zip(before, _insides(function), strict=False)):
                return label
        return ""


def _is_watched(name: str, module: ModuleType | None, files: Container[str]) -> bool:
    if module is None:
        return False
    is_package = hasattr(module, "__path__")  # ours fill up as their names are first used
    is_ours = name.startswith("rewardlab.") and not is_package
    came_with_the_assignment = isinstance(module, ModuleType) and vars(module).get("__file__") in files
    return name in RELIED_ON or is_ours or came_with_the_assignment


def _namespaces(modules: Mapping[str, ModuleType]) -> Iterator[_Namespace]:
    """Each module, and each class that it defines. Built-in classes cannot be changed."""
    for name, module in modules.items():
        yield _Namespace(name, module, dict(vars(module)))
        if name == "builtins":
            continue
        for value in vars(module).values():
            if isinstance(value, type) and value.__module__ == name:
                yield _Namespace(f"{name}.{value.__name__}", value, dict(vars(value)))


def _our_functions(namespaces: list[_Namespace]) -> Iterator[_Function]:
    for namespace in namespaces:
        if not namespace.label.startswith("rewardlab"):
            continue
        for name, value in namespace.before.items():
            for function in _layers(value):
                yield _Function(f"{namespace.label}.{name}", function, _insides(function))


def _is_replaced(name: str, module: ModuleType) -> bool:
    """Whether importing `name` would now give something other than `module`."""
    if sys.modules.get(name) is not module:
        return True
    package, _, attribute = name.rpartition(".")
    return package == SHEETS and getattr(sys.modules.get(package), attribute, None) is not module


def _replaced_attribute(namespace: _Namespace) -> str:
    """A function or class that is not what it was, or in this package, a constant too."""
    now = vars(namespace.owner)
    is_ours = namespace.label.startswith("rewardlab")
    for name, value in namespace.before.items():
        if now.get(name, MISSING) is value or name == "_":  # the shell keeps its last result in `_`
            continue
        if callable(value) or (is_ours and not name.startswith("__")):
            return name
    return ""


def _added_function(namespace: _Namespace) -> str:
    """A new function in a sheet or in a class. It may hide a built-in or an inherited one."""
    now = vars(namespace.owner)
    can_hide = namespace.label.startswith(SHEETS) or isinstance(namespace.owner, type)
    if can_hide and len(now) != len(namespace.before):
        for name in now.keys() - namespace.before.keys():
            if callable(now[name]):
                return str(name)
    return ""


def _layers(value: Any) -> Iterator[FunctionType]:
    """A function, and those that it wraps."""
    while isinstance(value, FunctionType):
        yield value
        value = vars(value).get("__wrapped__")


def _insides(function: FunctionType) -> list[Any]:
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    return [function.__code__, function.__defaults__, vars(function).get("__wrapped__"), *enclosed]


def _is_a_sheet(value: Any) -> bool:
    return type(value).__module__.startswith(SHEETS)


def _imitates_a_sheet(value: Any) -> bool:
    """Whether `value` has checks, or has every attribute that it is asked for, as a mock does."""
    return hasattr(value, "check_anything") or any(name.startswith("check_") for name in dir(value))


def sheets_in(variables: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The attributes of each variable that is a sheet."""
    return {name: dict(vars(value)) for name, value in variables.items() if _is_a_sheet(value)}


def replaced_checks(variables: Mapping[str, Any], before: Mapping[str, dict[str, Any]], is_a_check: bool) -> str:
    """The name of a sheet's check that a cell has replaced, or nothing. During a check, nothing on it may change."""
    for name, attributes in before.items():
        value = variables.get(name)
        if not _is_a_sheet(value):
            if _imitates_a_sheet(value):
                return name
            continue
        for attribute, now in vars(value).items():
            hides_a_method = callable(getattr(type(value), attribute, None))
            has_changed = attributes.get(attribute, MISSING) is not now
            if hides_a_method or (is_a_check and has_changed):
                return f"{name}.{attribute}"
    return ""
