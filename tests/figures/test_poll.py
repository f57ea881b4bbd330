import pytest

import rewardlab as rl

CLEAN = "Time,First,Second\n9:00,safe,risky\n9:01,safe,safe\n9:02,safe,\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffPoll, week 1\r\n\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n") + ";;\r\n",
        "Week 1,,\n" + CLEAN.replace("First", "Safe or risky (1)").replace("Second", "A: 4000 or B: 3000"),
        CLEAN.upper().replace(",", "\t"),
        CLEAN.replace("safe", '"B: 3,000"').replace("risky", "Option A"),
    ],
)
def test_a_poll_as_it_is_really_saved(tmp_path, text):
    (tmp_path / "poll.csv").write_text(text)
    figure, sentence = rl.figures.poll(tmp_path / "poll.csv").frame()
    assert figure["data"][0]["y"] == [1, 1, 0, 0]
    assert sentence == "Of 2 people, 1 (50%) broke independence. Left out for missing an answer: 1."


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "9:03,safe,maybe\n", "'maybe' under 'Second'"),
        ("x,y,z\nA,B,A\n", "columns="),
        ("x,y\n1,2\n", "no header"),
    ],
)
def test_an_unclear_poll_names_the_cause(tmp_path, text, message):
    (tmp_path / "poll.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        rl.figures.poll(tmp_path / "poll.csv")
