"""The JupyterLab server that `rewardlab lab` starts."""

from typing import Any

from jupyter_server.serverapp import ServerApp
from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection
from jupyterlab.labapp import LabApp

CONNECTION = "kernel_websocket_connection_class"


class PromptConnection(ZMQChannelsWebsocketConnection):
    """A connection to a kernel that sends each message to the browser at once.

    By default TCP holds a small message back until the one before it is acknowledged (Nagle's algorithm), and the
    browser's side may wait 40 ms to acknowledge. Each frame of an explorer comes just after a small status message.
    """

    def connect(self) -> Any:
        """Open the connection."""
        self.websocket_handler.set_nodelay(True)
        return super().connect()


class PromptServer(ServerApp):
    """Jupyter's server, with prompt connections in place of the usual ones."""

    def start(self) -> None:
        """Serve until the reader stops it."""
        settings = self.web_app.settings
        if settings[CONNECTION] is ZMQChannelsWebsocketConnection:  # and not one to a gateway, or the reader's own
            settings[CONNECTION] = PromptConnection
        super().start()


def serve(arguments: list[str]) -> None:
    """Run JupyterLab with these command-line arguments."""
    LabApp.serverapp_class = PromptServer
    LabApp.launch_instance(argv=arguments)
