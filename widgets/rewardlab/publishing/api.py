"""The API reference. An `{api}` directive lists modules, and stands for the public names that they define."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, NamedTuple

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

import rewardlab


class Name(NamedTuple):
    """A public function or class, the module from which readers take it, and how they write it."""

    thing: Callable[..., Any]
    module: str
    written: str

    @property
    def path(self) -> str:
        """Its name in full."""
        return f"{self.module}.{self.thing.__name__}"

    @property
    def summary(self) -> str:
        """The first line of its docstring."""
        return (inspect.getdoc(self.thing) or "").partition("\n")[0]


def public_names(modules: Sequence[str]) -> list[Name]:
    """The public functions and classes that are defined in `modules`, or under them, in the order of `modules`."""
    from rewardlab.explorer import dialogue

    homes: dict[str, ModuleType] = {
        "rl": rewardlab,
        "rl.worlds": rewardlab.worlds,
        "rl.gallery": rewardlab.gallery,
        "rl.figures": rewardlab.figures,
        "rl.drawing": rewardlab.drawing,
        "rl.theme": rewardlab.theme,
        "dialogue": dialogue,
    }
    found = []
    for written, home in homes.items():
        for name in sorted(getattr(home, "__all__", None) or _defined_in(home), key=str.lower):
            thing = getattr(home, name)
            if inspect.isfunction(thing) or inspect.isclass(thing):
                found.append(Name(thing, home.__name__, f"{written}.{name}"))
    return [name for module in modules for name in found if f"{name.thing.__module__}.".startswith(f"{module}.")]


def _defined_in(module: ModuleType) -> list[str]:
    members = vars(module).items()
    return [name for name, thing in members if name[0] != "_" and inspect.getmodule(thing) is module]


def summary_table(modules: Sequence[str], linked: bool = False) -> str:
    """A Markdown table of the names, each with the first line of its docstring."""
    rows = ["| Name | What it is |", "|---|---|"]
    for name in public_names(modules):
        written = f"{{py:obj}}`{name.written} <{name.path}>`" if linked else f"`{name.written}`"
        summary = name.summary.replace("|", r"\|")
        rows.append(f"| {written} | {summary} |")
    return "\n".join(rows)


class ApiDirective(SphinxDirective):
    """A summary table, and then each name's documentation."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        """The nodes of both, from Markdown that is written for the purpose."""
        modules = " ".join(self.content).split()
        lines = [summary_table(modules, linked=True), "", "```{eval-rst}"]
        for name in public_names(modules):
            is_a_class = inspect.isclass(name.thing)
            lines.append(
                f".. autoclass:: {name.path}\n   :members:\n" if is_a_class else f".. autofunction:: {name.path}\n"
            )
        body = nodes.container()
        self.state.nested_parse("\n".join([*lines, "```"]).splitlines(), self.content_offset, body)
        next(body.findall(nodes.table))["classes"].append("api-summary")
        return list(body.children)


def signature_as_written(
    app: Sphinx, kind: str, path: str, thing: Any, options: object, signature: str | None, returns: str | None
) -> tuple[str, str | None] | None:
    """Take a signature from the source, where a type has a short name such as `Policy`. Python would spell it out."""
    function = inspect.unwrap(
        vars(thing).get("__init__", thing) if kind == "class" else getattr(thing, "__func__", thing)
    )
    is_ours = inspect.isfunction(function) and not function.__code__.co_filename.startswith("<")
    if not is_ours:
        return (_fields_as_written(thing), None) if kind == "class" else None
    definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    assert isinstance(definition, ast.FunctionDef)
    for arguments in (definition.args.posonlyargs, definition.args.args):
        arguments[:] = [argument for argument in arguments if argument.arg not in ("self", "cls")]
    result = ast.unparse(definition.returns).strip("'") if definition.returns and kind != "class" else None
    return f"({ast.unparse(definition.args)})", result


def _fields_as_written(record: type) -> str:
    """The signature of a named tuple or a data class. A result has none, since its docstring lists its attributes."""
    if "Parameters\n" not in (record.__doc__ or ""):
        return ""
    definition = ast.parse(textwrap.dedent(inspect.getsource(record))).body[0]
    fields = [ast.unparse(node) for node in ast.iter_child_nodes(definition) if isinstance(node, ast.AnnAssign)]
    return f"({', '.join(fields)})"


def skip_tuple_fields(app: Sphinx, what: str, name: str, member: object, skip: bool, options: object) -> bool | None:
    """Python documents a named tuple's field as "Alias for field number 0". Its class's docstring says what it is."""
    if (member.__doc__ or "").startswith("Alias for field number"):
        return True
    return None


def setup(app: Sphinx) -> None:
    """Connect these steps to Sphinx."""
    app.add_directive("api", ApiDirective)
    app.connect("autodoc-process-signature", signature_as_written)
    app.connect("autodoc-skip-member", skip_tuple_fields)
