"""The client that runs a chapter for the site or for `rewardlab refresh`."""

from typing import Any

from myst_nb.core.execute.inline import ModifiedNotebookClient


class EncryptingClient(ModifiedNotebookClient):
    """It talks to its kernel in cipher. By default the talk is plain TCP, and every kernel warns about that."""

    def create_kernel_manager(self) -> Any:
        """The usual manager, with encryption wherever the kernel supports it."""
        manager = super().create_kernel_manager()
        manager.transport_encryption = "auto"
        return manager
