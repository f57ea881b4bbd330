"""The commands outside the checkout: from a wheel, and without the extra."""

import os
import subprocess
import sys
import zipfile

import pytest
from uv import find_uv_bin

from rewardlab.publishing.sources import ROOT, pages


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([find_uv_bin(), "build", "--wheel", "--out-dir", folder, ROOT], check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_the_book_and_nothing_private(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {f"rewardlab/_source/{page.as_posix()}" for page in pages()} <= set(names)
    assert not [name for name in names if "assignments" in name or "checkpoint" in name]


def test_the_wheel_builds_a_page_from_its_own_files(wheel, tmp_path):
    zipfile.ZipFile(wheel).extractall(tmp_path / "installed")
    code = "import rewardlab.cli as cli; assert 'installed' in cli.__file__; cli.app()"
    command = [sys.executable, "-c", code, "book", "--no-open", "--only", "index"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "rl-explorer" in (tmp_path / "_build/html/book/index.html").read_text()


COLAB = ["ipywidgets==7.7.1", "traitlets==5.7.1", "ipykernel==6.17.1", "ipython==7.34.0"]

EVERY_WIDGET = """
import ipywidgets, traitlets
import rewardlab as rl
from rewardlab.explorer.typed import Typed

assert (ipywidgets.__version__, traitlets.__version__) == ("7.7.1", "5.7.1")
explorer = rl.explore(
    lambda n, pick, weights: ({"data": []}, f"{n} {pick} {weights[0]}"),
    n=rl.Slider(0, 3, play=True),
    pick=rl.Choice(["x", "y"], at=lambda pick: (pick, None)),
    weights=rl.Mixture(["a", "b"]),
)
explorer.widgets["n"].value = 2
explorer.widgets["weights"].sliders[1].index = 9
explorer.view.plot.request = {"changes": {"pick": [1]}}
assert "2 y 1/10" in explorer.view.plot.frame

dialogue = rl.figures.interview()
dialogue.view.buttons.children[0].click()
assert len(dialogue.view.answers) == 1

box = Typed(str.upper, "a", "Text")
box.view.box.value = "fare"
box.view.button.click()
assert "FARE" in box.view.output.value

for shown in (explorer, dialogue, box, rl.predict("Which?", [1, 2], explanation="So.")):
    data, _ = shown._repr_mimebundle_()
    assert data["application/vnd.jupyter.widget-view+json"]["model_id"] == shown.view.model_id
"""


@pytest.fixture(scope="module")
def python(wheel, tmp_path_factory):
    """A plain install, on top of the versions that Colab has."""
    environment = tmp_path_factory.mktemp("plain")
    python = environment / "bin/python"
    subprocess.run([find_uv_bin(), "venv", "--python", sys.executable, environment], check=True, capture_output=True)
    for packages in (COLAB, [wheel]):
        command = [find_uv_bin(), "pip", "install", "--no-config", "--python", python, *packages]
        subprocess.run(command, check=True, capture_output=True)
    return python


def test_a_plain_install_keeps_colabs_widgets_and_works_with_them(python):
    result = subprocess.run([python, "-c", EVERY_WIDGET], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_a_plain_install_computes_and_says_how_to_get_the_extra(python, wheel, tmp_path):
    subprocess.run(
        [python, "-c", "import rewardlab as rl; rl.figures.allais().to_html('a.html')"], cwd=tmp_path, check=True
    )
    for command in ("book", "lab"):
        result = subprocess.run([python.with_name("rewardlab"), command], cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 1
        assert f'"rewardlab[book] @ {wheel.as_uri()}"' in result.stderr
