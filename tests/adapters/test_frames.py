"""Tables of transitions in pandas, and tables of results."""

import io
import subprocess
import sys
from fractions import Fraction

import gymnasium
import numpy as np
import pandas as pd
import pytest

import rewardlab as rl

# Rolling in "in" is worth v = 2/3 (3 + v), so 6, which beats the 5 for stopping. From "door" it costs 1 to go in.
GAME = """state,action,next_state,probability,reward,done
door,enter,in,1,-1,False
in,roll,in,2/3,3,False
in,roll,bust,1/3,0,True
in,stop,home,1,5,True
"""


def read(text=GAME, **options):
    return pd.read_csv(io.StringIO(text), **options)


def changed(column, value, row=2):
    frame = read().astype(object)
    frame.loc[row, column] = value
    return frame


@pytest.mark.parametrize(
    "frame",
    [
        read(),
        read(dtype=str),
        read().astype("category"),
        read().convert_dtypes(),
        read().iloc[:, ::-1].assign(note=["", None, "x", 3]),
        read().set_index(["state", "action"]),
        read().set_axis([" State", "ACTION", "Next State", "Prob", "Reward ", "Terminated"], axis=1),
        read().assign(probability=np.float32([1, 2 / 3, 1 / 3, 1]), done=[0, 0, 1, 1]),
        read().assign(probability=pd.array([1, 2 / 3, 1 / 3, 1], dtype="Float32"), done=["no", "No", "YES", "yes"]),
        read(GAME.replace(",", ", ")),
        read(GAME.replace("\nin,stop", "\n,,,,,\n , , , , , \n\nin,stop"), skip_blank_lines=False),
    ],
)
def test_tables_as_people_keep_them(frame):
    task = rl.from_frame(frame, discount=1, start="door")
    assert task.states == ("door", "in")
    assert rl.solve(task).values == pytest.approx([5, 6])
    assert task.world.endings == {2: "bust", 3: "home"}
    assert list(rl.Dynamics(frame, {"door": 1}).transitions()) == list(task.world.transitions())


def test_numbered_states_survive_blank_rows_and_named_endings():
    text = GAME.replace("door", "0").replace("\nin,", "\n1,").replace(",in,", ",1,") + ",,,,,\n"
    frame = read(text)
    assert (frame["state"][1], frame["next_state"][1]) == (1.0, "1")
    task = rl.from_frame(frame, 1, start=0)
    assert repr(task.states) == "(0, 1)"
    assert rl.solve(task).values == pytest.approx([5, 6])


def test_the_default_start_is_uniform_and_episodes_restart_there():
    task = rl.from_frame(read(), discount=1)
    assert rl.solve(task).start_value == pytest.approx(5.5)
    stops = task.world.action == task.world.actions.index("stop")
    assert (task.world.next_state[stops].tolist(), task.world.probability[stops].tolist()) == ([0, 1], [0.5, 0.5])


def test_columns_of_discounts_and_objectives():
    frame = read().assign(Discount=["1/2", 1, 1, 1], Time=-1)
    task = rl.from_frame(frame, start={"door": 1}, objectives=["reward", "time"])
    assert task.discount.tolist() == [0.5, 1, 0, 0]
    assert rl.objective_values(task, {"in": "roll"}) == pytest.approx([-1 + 6 / 2, -1 - 3 / 2])


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (changed("reward", None), "reward in the row with index 2 is missing"),
        (changed("probability", pd.NA), "probability in the row with index 2 is missing"),
        (changed("state", " "), "state in the row with index 2 is missing"),
        (read(GAME.replace("stop", "None")), "index 3 is missing.*keep_default_na"),
        (changed("probability", "0,33"), "probability in the row with index 2 is '0,33'"),
        (changed("reward", np.inf), "reward in the row with index 2 is inf"),
        (changed("done", "maybe"), "done in the row with index 2 is 'maybe'"),
        (changed("done", False), "index 2 is 'bust', which has no rows"),
        (changed("probability", 0.3), "'roll' in state 'in' has probabilities that sum to 0.96"),
        (read().drop(columns="reward"), "no column 'reward'"),
        (read(GAME.replace(",", ";")), "no column 'state'.*sep"),
        (read().assign(Reward=0), r"\['reward', 'Reward'\] all give"),
        (read().assign(discount=1), "has a column 'discount'"),
        (read().assign(interest=[1, 1, 2, 1]), "index 2 is 2.0, but an earlier row of state 'in' has 1.0"),
        (read().iloc[:0], "no rows"),
    ],
)
def test_mistakes_name_the_row_or_column(frame, message):
    with pytest.raises(ValueError, match=message):
        rl.from_frame(frame, discount=1, start="door")


@pytest.mark.parametrize(
    "task",
    [
        rl.worlds.taxi(),
        rl.from_gymnasium(gymnasium.make("FrozenLake-v1"), 0.9),
        rl.from_frame(read(), 0.5).replace(objectives={"state": 1, "time spent": [1, 2, 3, 4, 5, 6]}, interest=[0, 2]),
    ],
)
@pytest.mark.parametrize("through_a_file", [False, True])
def test_a_task_comes_back_from_its_table(task, through_a_file):
    frame = rl.to_frame(task)
    if through_a_file:
        frame = read(frame.to_csv(index=False))
    again = rl.from_frame(frame)
    name = str if through_a_file else repr
    assert [list(map(name, row)) for row in again.world.transitions()] == [
        list(map(name, row)) for row in task.world.transitions()
    ]
    assert again.world.next_state.tolist() == task.world.next_state.tolist()
    assert list(again.objectives) == list(task.objectives)
    for part in (
        lambda task: task.world.probability,
        lambda task: task.world.start,
        lambda task: task.discount,
        lambda task: task.interest,
        lambda task: np.array(list(task.objectives.values()) or task.reward),
    ):
        assert part(again) == pytest.approx(part(task), abs=1e-15)


TASK = rl.from_frame(read(), 1, "door")
TWO = TASK.replace(objectives={"money": TASK.reward, "time": -1})
ROLL = {"door": "enter", "in": "roll"}
STOP = {"door": "enter", "in": "stop"}


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: rl.solve(TASK), {"state": ["door", "in"], "value": [5, 6], "action": ["enter", "roll"]}),
        (
            lambda: rl.uniform_policy(TASK.world),
            {"state": ["door", "in"], "π(enter)": [1, 0], "π(roll)": [0, 0.5], "π(stop)": [0, 0.5]},
        ),
        (
            lambda: rl.evaluate(TASK, {"in": {"roll": "1/2", "stop": "1/2"}}),
            {"state": ["door", "in"], "value": [4.25, 5.25], "π(roll)": [np.nan, 0.5], "π(stop)": [np.nan, 0.5]},
        ),
        (lambda: rl.evaluate(TASK, [(0.5, ROLL), (0.5, STOP)]), {"state": ["door", "in"], "value": [4.5, 5.5]}),
        (lambda: rl.Constrained(STOP, {}), {"state": ["door", "in"], "action": ["enter", "stop"]}),
        (lambda: rl.Levels(1, 2, 3), {"per_reward": [1], "per_history": [2], "per_value": [3]}),
        (
            lambda: rl.Report(continuity=rl.Finding("continuity", "not_found", None, 7)),
            {"axiom": ["continuity"], "status": ["not_found"], "tried": [7]},
        ),
        (lambda: {0: 1, 1: 0}, {"state": [0, 1], "action": [1, 0]}),
        (lambda: rl.average_reward(TASK, STOP), {"state": ["door", "in"], "gain": [2, 2], "bias": [-1.5, 1.5]}),
        (lambda: rl.pareto_front(TWO), {"money": [4, 5], "time": [-2, -4]}),
        (lambda: rl.return_distribution(TASK, ROLL, 2), {"return": [-1, 2], "probability": [1 / 3, 2 / 3]}),
        (lambda: rl.return_distribution(TWO, STOP, 2), {"return 0": [4], "return 1": [-2], "probability": [1]}),
        (
            lambda: rl.Duels({"high": {(1, 1): Fraction(1)}, "low": {(0, 0): Fraction(1)}}),
            {"policy": ["high", "low"], "high": [0, -1], "low": [1, 0]},
        ),
        (
            lambda: rl.Table(["name", "n"], [["a", -1600], ["b", Fraction(1, 4)], ["c", 0.12345]], places=2),
            {"name": ["a", "b", "c"], "n": [-1600, 0.25, 0.12]},
        ),
        (lambda: rl.lottery("1/4 a b + 3/4 c"), {"history": ["a b", "c"], "probability": [0.25, 0.75]}),
        (lambda: rl.MarkovUtility({"a": 2}, "1/2"), {"transition": ["a"], "reward": [2], "discount": [0.5]}),
    ],
)
def test_results_as_tables(make, expected):
    found = rl.to_frame(make()).to_dict("list")
    assert list(found) == list(expected)
    for heading, cells in expected.items():
        assert found[heading] == pytest.approx(cells, nan_ok=True)


def test_a_run_has_a_row_for_each_record():
    run = rl.td(TASK, ROLL, np.eye(2), steps=50, step_size=0.1)
    frame = rl.to_frame(run)
    assert list(frame) == ["step", "weight 0", "weight 1"]
    assert frame.iloc[-1].tolist() == [50, *run.weights]


def test_learned_values_have_a_column_for_each_action():
    task = rl.from_arrays([[[1], [1]]], [[3, 5]], discount=0)
    frame = rl.to_frame(rl.q_learning(task, steps=500))
    expected = {"state": 0, "value": 5, "action": 1, "Q(0)": 3, "Q(1)": 5}
    assert frame.to_dict("records") == [pytest.approx(expected, abs=0.01)]


def test_a_table_can_be_edited_without_changing_the_task():
    frame = rl.to_frame(TASK)
    frame.loc[3, "reward"] = 9
    assert rl.solve(rl.from_frame(frame)).start_value == pytest.approx(8)
    assert TASK.reward[3] == 5


@pytest.mark.parametrize("thing", [3, [1, 2], {"a": 0.5}, rl.diagnose("a > b\nb > a")])
def test_other_things_have_no_table(thing):
    with pytest.raises(TypeError, match=r"no table|no reward"):
        rl.to_frame(thing)


def test_pandas_is_needed_only_to_make_a_table():
    code = "import sys; sys.modules['pandas'] = None; import rewardlab as rl; rl.to_frame(rl.worlds.taxi())"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "to_frame needs pandas" in run.stderr


@pytest.mark.parametrize("heading", ["Done?", "is_done", "terminal", "Is Terminal", "dones"])
@pytest.mark.parametrize(("no", "yes"), [("no", "yes"), ("N", "Y"), ("", "yes"), ("", "1"), ("", "TRUE")])
def test_the_ways_to_mark_an_ending(heading, no, yes):
    text = f"state,action,next_state,probability,reward,{heading}\na,go,b,1,1,{no}\nb,go,a,1,2,{yes}\n"
    task = rl.from_frame(read(text), discount=0.5, start="a")
    assert rl.solve(task).start_value == pytest.approx(1 + 0.5 * 2)


def test_a_blank_among_yes_and_no_is_refused():
    with pytest.raises(ValueError, match="done in the row with index 2 is missing"):
        rl.from_frame(read().assign(done=["no", "no", None, "yes"]), discount=1)


@pytest.mark.parametrize("cells", [["no", "yes"], [0, 1], [False, True]])
def test_yes_and_no_are_not_taken_for_the_names_of_endings(cells):
    frame = read("state,action,next_state,probability,reward\na,go,b,1,1\nb,go,a,1,1\n").assign(ending=cells)
    with pytest.raises(ValueError, match="name the column done"):
        rl.from_frame(frame, discount=0.9)


def test_endings_that_are_named_0_and_1_come_back_from_a_table():
    task = rl.Task.from_step(lambda state: {"toss": [(0.5, 0, 0, True), (0.5, 1, 1, True)]}, "in", discount=1)
    assert rl.from_frame(rl.to_frame(task)).world.endings == {0: 0, 1: 1}
