"""Run a notebook, and store what the tests compare: its text outputs and the values of its `{eval}` roles."""

import os
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode

from rewardlab.progress import counting, shows_progress
from rewardlab.publishing.kernels import PrivateClient
from rewardlab.publishing.plain_markdown import EVAL

METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


class CellError(RuntimeError):
    """A cell or an `{eval}` failed."""


@shows_progress("Running the notebook")
def refreshed(path: Path) -> NotebookNode:
    """The notebook at `path` after a fresh run."""
    notebook: NotebookNode = nbformat.read(path, as_version=4)
    client = PrivateClient(
        notebook,
        allow_errors=True,
        record_timing=False,
        coalesce_streams=True,
        resources={"metadata": {"path": path.parent}},
    )
    with client.setup_kernel(env=os.environ | {"TQDM_DISABLE": "1"}):
        for index, cell in enumerate(counting(notebook.cells, "cells")):
            place = f"{path.name}, cell {index + 1}"
            if cell.cell_type == "code":
                client.execute_cell(cell, index, execution_count=client.code_cells_executed + 1)
                tidy(cell, place)
            else:
                _refresh_text(client, cell, place)
    notebook.metadata = nbformat.from_dict(METADATA)
    return notebook


def refresh(path: Path) -> None:
    """Run the notebook at `path`, and save it. If anything fails, the file stays as it was."""
    nbformat.write(refreshed(path), path)


def tidy(cell: NotebookNode, place: str) -> None:
    """Put a code cell that has run into the form in which it is stored. `place` names it in an error."""
    with_text = [output for output in cell.outputs if "data" not in output or "text/plain" in output.data]
    cell.outputs = [_text_only(output, place) for output in with_text]
    if "solution" in cell.metadata.get("tags", []):  # folded in JupyterLab, as on the page
        cell.metadata["jupyter"] = {"source_hidden": True, "outputs_hidden": True}


def _refresh_text(client: NotebookClient, cell: NotebookNode, place: str) -> None:
    cell.metadata.pop("user_expressions", None)
    expressions = EVAL.findall(cell.source)
    if expressions:
        cell.metadata["user_expressions"] = _evaluated(client, expressions, place)


def _text_only(output: NotebookNode, place: str) -> NotebookNode:
    if output.output_type == "error":
        raise CellError(f"{place} failed. {output.ename}: {output.evalue}")
    if "data" in output:
        output.data = {"text/plain": output.data["text/plain"]}
        output.metadata = {}
    return output


def _evaluated(client: Any, expressions: list[str], place: str) -> list[dict[str, Any]]:
    """Each expression with the kernel's reply. The readers' copies take their numbers from these."""
    named = {expression: expression for expression in expressions}
    request = client.kc.execute("", silent=True, user_expressions=named)
    reply = client.wait_for_reply(request)
    results = reply["content"]["user_expressions"]
    for expression, result in results.items():
        if result["status"] != "ok":
            raise CellError(f"{place}: {{eval}}`{expression}` failed. {result['ename']}: {result['evalue']}")
    return [{"expression": expression, "result": results[expression]} for expression in expressions]
