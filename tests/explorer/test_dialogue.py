import json

import pytest

from rewardlab.explorer.dialogue import Answer, Dialogue, Turn


def coin(n):
    """Thirty questions have a billion answer sequences, and 31 states."""
    answers = {side: Answer(n + 1, [{"y": [n], "name": side}], f"{side}.") for side in ("Heads", "Tails")}
    return Turn({"data": [{"y": [0], "name": "now"}]}, f"Toss {n + 1}?", answers if n < 30 else {})


def test_marks_and_notes_stay():
    figure, sentence = Dialogue(coin, 0).frame("Heads", "Tails")
    assert [trace["name"] for trace in figure["data"]] == ["Heads", "Tails", "now"]
    assert sentence == "Heads. Tails. Toss 3?"


def test_a_recording_grows_with_the_states():
    assert len(Dialogue(coin, 0).element()) < 5_000


def test_a_dialogue_without_end_is_refused():
    with pytest.raises(ValueError, match="more than 3,000 states"):
        Dialogue(lambda n: Turn({"data": []}, "", {"On": Answer(n + 1)}), 0).element()


def test_lab_buttons_answer_and_undo():
    view = Dialogue(coin, 28).view
    heads, tails, undo, again = view.buttons.children
    for button, sentence in [
        (tails, "Tails. Toss 30?"),
        (undo, "Toss 29?"),
        (heads, "Heads. Toss 30?"),
        (heads, "Heads. Heads. Toss 31?"),
        (tails, "Heads. Heads. Toss 31?"),
        (again, "Toss 29?"),
    ]:
        button.click()
        assert json.loads(view.plot.frame)["sentence"] == sentence


def test_each_turn_is_found_once_and_a_frame_is_the_callers_own():
    asked = []
    dialogue = Dialogue(lambda n: asked.append(n) or coin(n), 0)
    for count in range(4):
        dialogue.frame(*["Heads"] * count).figure["data"][-1]["y"].append(1)
    assert dialogue.frame("Tails").figure["data"][-1]["y"] == [0]
    assert asked == [0, 1, 2, 3]
