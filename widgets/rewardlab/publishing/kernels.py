"""The client that runs a chapter for the site or for `rewardlab refresh`."""

import os
import secrets
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from myst_nb.core.execute.inline import ModifiedNotebookClient


class PrivateClient(ModifiedNotebookClient):
    """It talks to its kernel through socket files, or in cipher on Windows, which has none.

    The default is plain TCP. Every kernel warns about that, and two that start together may pick the same port.
    """

    def create_kernel_manager(self) -> Any:
        """The usual manager, with that transport."""
        manager = super().create_kernel_manager()
        if os.name == "nt":
            manager.transport_encryption = "auto"
        else:
            manager.transport = "ipc"
            manager.ip = str(Path(gettempdir(), f"rewardlab-{secrets.token_hex(6)}"))
        return manager
