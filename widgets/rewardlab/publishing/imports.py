"""Loading Jupyter's libraries without a wait that serves no purpose here."""

import sys
from importlib import import_module

IRI_PARSER = "rfc3987_syntax"
"""An optional part of jsonschema, which comes with JupyterLab. It takes about two seconds to compile its grammar."""


def load_jsonschema_quickly() -> None:
    """Import jsonschema as if its parser of IRIs were not installed. No schema of Jupyter's asks for an IRI.

    Call this before anything imports nbformat, and only in a process that is ours, such as a command's.
    """
    if IRI_PARSER in sys.modules:
        return
    sys.modules[IRI_PARSER] = None  # type: ignore[assignment]  # this is how Python is told to refuse an import
    try:
        import_module("jsonschema")
    finally:
        del sys.modules[IRI_PARSER]
