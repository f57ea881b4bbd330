"""A pytest plugin that checks, in nbval's own run of a notebook, the two things that nbval passes over.

Those are the order of a cell's outputs, and the stored value of each `{eval}` in the text below the cell.
"""

import pytest
from nbval.plugin import IPyNbCell, coalesce_streams

from rewardlab.publishing.plain_markdown import EVAL

SECONDS = 600


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    result = yield
    if isinstance(item, IPyNbCell):
        fault = fault_of_outputs(item) or fault_of_values(item)
        if fault:
            item.raise_cell_error(f"{fault}\nCheck the change, then run: rewardlab refresh {item.path}")
    return result


def kinds(outputs):
    with_text = [output for output in outputs if "data" not in output or "text/plain" in output["data"]]
    return [output.get("name", output["output_type"]) for output in coalesce_streams(with_text)]


def fault_of_outputs(item):
    stored, fresh = kinds(item.cell.outputs), kinds(item.test_outputs)
    return "" if stored == fresh else f"The outputs are {fresh}, and the stored ones are {stored}."


def texts_after(item):
    """The text cells between this code cell and the next. The first code cell also takes those above it."""
    code_cells = 0
    for cell in item.parent.nb.cells:
        if cell.cell_type == "code":
            code_cells += 1
        elif max(code_cells - 1, 0) == item.cell_num:
            yield cell


def fault_of_values(item):
    for cell in texts_after(item):
        expressions = EVAL.findall(cell.source)
        results = evaluated(item.parent.kernel, expressions)
        fresh = [{"expression": expression, "result": results[expression]} for expression in expressions]
        stored = cell.metadata.get("user_expressions", [])
        if fresh != stored:
            new = [value for value in fresh if value not in stored]
            return f"The text below this cell has {{eval}} values that are not the stored ones: {new or fresh}"
    return ""


def evaluated(kernel, expressions):
    if not expressions:
        return {}
    named = {expression: expression for expression in expressions}
    reply = kernel.kc.execute("", silent=True, user_expressions=named, reply=True, timeout=SECONDS)
    return reply["content"]["user_expressions"]
