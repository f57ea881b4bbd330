"""One chapter in Firefox. Playwright needs its own build of Firefox, so this speaks WebDriver BiDi to the usual one."""

import json
import os
import shutil
import subprocess
import time
from itertools import count

import pytest
from websocket import create_connection

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
SECONDS = 120

READING = """(async () => {
  const until = async (test) => { while (!test()) await new Promise((resolve) => setTimeout(resolve, 100)); };
  const explorer = document.querySelector(".rl-explorer"), sentence = explorer.querySelector("[role=status]");
  await until(() => explorer.querySelector(".trace path") && document.querySelector("mjx-container"));
  const before = sentence.textContent, slider = explorer.querySelector("input[type=range]");
  slider.value = slider.max;
  slider.dispatchEvent(new Event("input"));
  await until(() => location.search);
  document.querySelector(".rl-options button").click();
  return JSON.stringify({
    changed: sentence.textContent !== before,
    unfolded: document.querySelector(".rl-explanation").open,
    keyed: document.querySelector(".rl-key li") !== null,
    fits: explorer.scrollWidth <= explorer.clientWidth,
  });
})()"""


@pytest.fixture
def firefox(tmp_path):
    """Gives a function that sends a command, and the list of errors that the page has reported."""
    if not FIREFOX:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("Firefox is not on PATH.")
    command = [FIREFOX, "--headless", "--no-remote", "--profile", tmp_path, "--remote-debugging-port", "0"]
    process = subprocess.Popen(command, env=os.environ | {"HOME": str(tmp_path)}, stderr=subprocess.DEVNULL)
    try:
        announcement = tmp_path / "WebDriverBiDiServer.json"
        deadline = time.monotonic() + SECONDS
        while not (announcement.exists() and announcement.read_text()):
            assert process.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.2)
        address = "ws://{ws_host}:{ws_port}/session".format(**json.loads(announcement.read_text()))
        socket = create_connection(address, timeout=SECONDS, suppress_origin=True, http_no_proxy=["*"])
        numbers, errors = count(), []

        def send(method, **params):
            number = next(numbers)
            socket.send(json.dumps({"id": number, "method": method, "params": params}))
            while True:
                message = json.loads(socket.recv())
                if message.get("id") == number:
                    assert message["type"] == "success", message
                    return message["result"]
                if message["params"].get("level") == "error":
                    errors.append(message["params"]["text"])

        yield send, errors
    finally:
        process.terminate()
        process.wait()


def test_a_chapter_works_in_firefox(site, firefox):
    send, errors = firefox
    send("session.new", capabilities={})
    send("session.subscribe", events=["log.entryAdded"])
    tab = send("browsingContext.create", type="tab")["context"]
    page = site / "book/preferences/02-rationality-axioms.html"
    send("browsingContext.navigate", context=tab, url=page.as_uri(), wait="complete")
    reply = send("script.evaluate", expression=READING, target={"context": tab}, awaitPromise=True)
    assert reply["type"] == "success", reply
    assert json.loads(reply["result"]["value"]) == {"changed": True, "unfolded": True, "keyed": True, "fits": True}
    assert not errors
