import json
import math
from functools import partialmethod

import pytest
from tqdm import tqdm
from typer.testing import CliRunner

import rewardlab as rl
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


def fit(tmp_path, content, *options):
    (tmp_path / "votes.csv").write_text(content, encoding="utf-8")
    return CliRunner().invoke(app, ["fit", str(tmp_path / "votes.csv"), *options])


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


VOTES = "model_a,model_b,winner,count\nCommand R+,model-3.5,model_a,9\nCommand R+,model-3.5,model_b,1"

DELAYS = "a,b,wins_a,wins_b\n£8,(),90,10\nwait^2 £8,(),75,25"


def test_fit_prints_json_alone_with_progress_beside_it(tmp_path, monkeypatch):
    monkeypatch.setattr("rewardlab.progress.QUIET_SECONDS", 0)
    monkeypatch.setattr(tqdm, "__init__", partialmethod(tqdm.__init__, disable=False))
    result = fit(tmp_path, VOTES, "--json")
    assert strict(result.stdout)["reward"] == pytest.approx({"Command R+": math.log(3), "model-3.5": -math.log(3)})
    assert "Reading" in result.stderr


def test_fit_takes_known_rewards(tmp_path):
    found = strict(fit(tmp_path, DELAYS, "--reward", "wait=0", "--reward", '"£8" = 16/2', "--json").stdout)
    assert (found["scale"], found["discount"]["wait"]) == pytest.approx((math.log(9) / 8, math.sqrt(0.5)), rel=1e-4)


def test_fit_prints_every_row(tmp_path):
    votes = "".join(f"bot{number} ~ bot{number + 1}\n" for number in range(22))
    printed = fit(tmp_path, votes, "--discount", "1").stdout
    assert all(f"r(bot{number})" in printed for number in range(23))


def test_fit_compares_models(tmp_path):
    result = fit(tmp_path, DELAYS, "--compare", "--discount", "0.1", "--reward", "wait=0", "--json")
    models = ["constant", "transition", "hyperbolic", "0.1"]
    assert strict(result.stdout) == rl.compare_models(DELAYS, models, reward={"wait": 0}).as_json()


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a,b,winner\np,q,1\np,q,0", [], "Line 2"),
        ("a,b,winner\nwait fare,fare,a", [], "--cells"),
        (VOTES, ["--cells", "both"], "'names' or 'histories'"),
        (VOTES, ["--discount", "steep"], "'hyperbolic'"),
        (VOTES, ["--ties", "none"], "'davidson'"),
        (VOTES, ["--penalty", "-1"], "penalty"),
        (VOTES, ["--reward", "wait"], "NAME=NUMBER"),
        (VOTES, ["--reward", "wait=lots"], "reward of 'wait'"),
        (VOTES, ["--reward", "wait=0", "--reward", "wait=1"], "two different"),
    ],
)
def test_fit_has_status_two_for_bad_input(tmp_path, content, options, message):
    result = fit(tmp_path, content, *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_diagnose_takes_known_rewards(tmp_path):
    text = "£80 ~ wait £100".encode()
    result = run(tmp_path, text, "--json", "--reward", "wait=0", "--reward", "£80=80", "--reward", "£100=100")
    assert json.loads(result.stdout)["discount"]["wait"] == "4/5"
