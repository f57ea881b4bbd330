"""Run a notebook, and store what the tests compare: its text outputs and the values of its `{eval}` roles."""

import os
import re
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode

EVAL = re.compile(r"\{eval\}`([^`]+)`")
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


class CellError(RuntimeError):
    """A cell or an `{eval}` failed."""


def refreshed(path: Path) -> NotebookNode:
    """The notebook at `path` after a fresh run."""
    notebook: NotebookNode = nbformat.read(path, as_version=4)
    client = NotebookClient(
        notebook,
        allow_errors=True,
        record_timing=False,
        coalesce_streams=True,
        resources={"metadata": {"path": path.parent}},
    )
    with client.setup_kernel(env=os.environ | {"TQDM_DISABLE": "1"}):
        for index, cell in enumerate(notebook.cells):
            place = f"{path.name}, cell {index + 1}"
            if cell.cell_type == "code":
                client.execute_cell(cell, index, execution_count=client.code_cells_executed + 1)
                cell.outputs = [_text_only(output, place) for output in cell.outputs]
                if "solution" in cell.metadata.get("tags", []):  # folded in JupyterLab, as on the page
                    cell.metadata["jupyter"] = {"source_hidden": True, "outputs_hidden": True}
            else:
                cell.metadata.pop("user_expressions", None)
                if expressions := EVAL.findall(cell.source):
                    cell.metadata["user_expressions"] = _evaluated(client, expressions, place)
    notebook.metadata = nbformat.from_dict(METADATA)
    return notebook


def refresh(path: Path) -> None:
    nbformat.write(refreshed(path), path)


def _text_only(output: NotebookNode, place: str) -> NotebookNode:
    if output.output_type == "error":
        raise CellError(f"{place} failed. {output.ename}: {output.evalue}")
    if "data" in output:
        output.data, output.metadata = {"text/plain": output.data["text/plain"]}, {}
    return output


def _evaluated(client: Any, expressions: list[str], place: str) -> list[dict[str, Any]]:
    """Values in the form that jupyterlab-myst saves, so that it shows them before the notebook has run."""
    reply = client.wait_for_reply(client.kc.execute("", silent=True, user_expressions={e: e for e in expressions}))
    results = reply["content"]["user_expressions"]
    for expression, result in results.items():
        if result["status"] != "ok":
            raise CellError(f"{place}: {{eval}}`{expression}` failed. {result['ename']}: {result['evalue']}")
    return [{"expression": expression, "result": results[expression]} for expression in expressions]
