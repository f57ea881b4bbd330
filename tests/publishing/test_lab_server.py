from unittest.mock import Mock, patch

import pytest
from jupyter_server.gateway.connections import GatewayWebSocketConnection
from jupyter_server.serverapp import ServerApp
from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection

from rewardlab.publishing.lab_server import CONNECTION, PromptConnection, PromptServer


@pytest.mark.parametrize(
    ("configured", "used"),
    [(ZMQChannelsWebsocketConnection, PromptConnection), (GatewayWebSocketConnection, GatewayWebSocketConnection)],
)
def test_only_the_usual_connection_is_made_prompt(configured, used):
    server = PromptServer()
    server.web_app = Mock(settings={CONNECTION: configured})
    with patch.object(ServerApp, "start"):
        server.start()
    assert server.web_app.settings[CONNECTION] is used
