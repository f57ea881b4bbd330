import json

import pytest
from typer.testing import CliRunner

from rewardlab.cli import app


def run(tmp_path, content, *options):
    (tmp_path / "goal.txt").write_bytes(content)
    return CliRunner().invoke(app, ["diagnose", str(tmp_path / "goal.txt"), *options])


def test_json_for_yes_and_no(tmp_path):
    text = b"\xef\xbb\xbfx > ()\r\nw ~ ()\r\nw x ~ 1/3 x + 2/3 ()"
    yes, no = (run(tmp_path, text, "--json", *options) for options in ([], ["--discount", "0.9"]))
    assert (yes.exit_code, no.exit_code) == (0, 0)
    assert (
        json.loads(yes.stdout).items() >= {"verdict": "yes", "reward": {"x": "1", "w": "0"}, "conflict": None}.items()
    )
    assert json.loads(yes.stdout)["discount"]["w"] == "1/3"
    assert json.loads(no.stdout).items() >= {"verdict": "no", "reward": None, "conflict": [1, 2, 3]}.items()


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"title\na > b", [], "Line 1"),
        ("a > b".encode("utf-16"), [], "UTF-8"),
        (b"a > b", ["--discount", "2"], "outside"),
    ],
)
def test_bad_input_has_status_two(tmp_path, content, options, message):
    result = run(tmp_path, content, *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_near_duplicate_name_is_pointed_out_beside_the_verdict(tmp_path):
    result = run(tmp_path, b"coffee > tea\ntea > cofee", "--json")
    assert json.loads(result.stdout)["verdict"] == "yes"
    assert "“coffee” and “cofee”" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "folder"),
    [(["--", "--port", "8947"], "rewardlab-notebooks"), (["notes", "--no-open", "--", "--port", "8947"], "notes")],
)
def test_options_after_the_dashes_go_to_jupyterlab(tmp_path, monkeypatch, arguments, folder):
    started = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("rewardlab.publishing.notebooks.trust", lambda files: None)
    monkeypatch.setattr("rewardlab.publishing.notebooks.start_lab", lambda *given: started.append(given))
    assert CliRunner().invoke(app, ["lab", *arguments]).exit_code == 0
    assert [path.name for path in tmp_path.iterdir()] == [folder]
    assert started[0][2] == ["--port", "8947"]


def test_a_pdf_with_no_browser_is_refused_before_the_build(tmp_path, monkeypatch):
    monkeypatch.setenv("CHROMIUM", "no-such-browser")
    result = CliRunner().invoke(app, ["book", "--pdf", "--output", str(tmp_path / "site")])
    assert result.exit_code == 1
    assert "needs Chromium" in result.stderr
    assert not (tmp_path / "site").exists()
