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


def test_a_plain_install_computes_and_says_how_to_get_the_extra(wheel, tmp_path):
    python = tmp_path / "venv/bin/python"
    subprocess.run(
        [find_uv_bin(), "venv", "--python", sys.executable, tmp_path / "venv"], check=True, capture_output=True
    )
    subprocess.run([find_uv_bin(), "pip", "install", "--python", python, wheel], check=True, capture_output=True)
    subprocess.run(
        [python, "-c", "import rewardlab as rl; rl.figures.allais().to_html('a.html')"], cwd=tmp_path, check=True
    )
    for command in ("book", "lab"):
        result = subprocess.run([python.with_name("rewardlab"), command], cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 1
        assert f'"rewardlab[book] @ {wheel.as_uri()}"' in result.stderr
