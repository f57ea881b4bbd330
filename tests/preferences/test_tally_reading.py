"""Many answers, from rows, text, files and tables."""

import csv
import io
import random
from collections import Counter
from fractions import Fraction
from functools import partialmethod
from itertools import pairwise, repeat

import numpy as np
import pandas as pd
import pytest
from tqdm import tqdm

import rewardlab as rl
from rewardlab.preferences import tallying
from rewardlab.preferences.tally_columns import tally_of_columns
from rewardlab.preferences.tally_reading import read_tally


def counted(tally):
    """For each (options with the chosen first, is_tie, rater), the total count."""
    totals = Counter()
    for entry, (start, end) in enumerate(pairwise(tally.bounds)):
        options = tuple(tally.options[position] for position in tally.offered[start:end])
        totals[options, bool(tally.is_tie[entry]), tally.raters[tally.rater[entry]]] += tally.count[entry]
    return totals


def expected(rows):
    """The same totals, straight from rows (a, b, answer, count, rater) and selections, whose sides are lotteries."""
    totals = Counter()
    for row in rows:
        if isinstance(row, rl.Selection):
            totals[(row.chosen, *row.others), False, row.rater] += row.count
        else:
            a, b, answer, count, rater = row
            totals[(b, a) if answer == -1 else (a, b), answer == 0, rater] += count
    return +totals


NAMES = [rl.sure(name) for name in ["Claude 3 Opus", "Command R+", 'a, "b"; c|d', "gpt-3.5", "Café", "#1 seed"]]
HISTORIES = [rl.lottery(text) for text in ["()", "wait^157 £85", "£80", '1/3 "go home" + 2/3 wait £80']]


def random_rows(rng, options):
    return [
        (
            *rng.sample(options, 2),
            rng.choice([1, 0, -1]),
            rng.choice([0, 1, 1, 2.5, 40]),
            rng.choice([None, "r1", "r2"]),
        )
        for _ in range(rng.randint(15, 40))
    ]


@pytest.mark.parametrize("seed", range(15))
def test_rows_are_counted_and_split_by_rater(seed):
    rng = random.Random(seed)
    options = [*HISTORIES, rl.sure((0, "up", 1), 7)]
    rows = random_rows(rng, options)
    for _ in range(seed):
        chosen, *others = rng.sample(options, rng.randint(2, 5))
        rows.insert(rng.randrange(len(rows)), rl.Selection(chosen, others, rng.choice([0, 1, 3]), "r1"))
    tally = read_tally(iter(rows))
    assert counted(tally) == expected(rows)
    assert len(set(tally.options)) == len(tally.options)
    assert read_tally(tally) is tally
    assert set(tally.by_rater()) == {rater for _, _, rater in expected(rows)}
    for rater, own in tally.by_rater().items():
        assert counted(own) == {key: count for key, count in expected(rows).items() if key[2] == rater}
        assert set(own.options) == {option for offered, _, _ in counted(own) for option in offered}


@pytest.mark.parametrize("seed", range(40))
def test_any_way_of_saving_a_table_gives_the_same_tally(seed, tmp_path):
    rng = random.Random(seed)
    has_names = seed % 2
    rows = random_rows(rng, NAMES if has_names else HISTORIES)
    first, second = [f"{'model' if has_names else 'history'}_{side}" for side in "ab"]
    words = rng.choice([(first, second, "tie (bothbad)"), ("A", "B", "Draw"), ("left", "right", "both_bad"), None])
    records = []
    for a, b, answer, count, rater in rows:
        left, right = [next(iter(side))[0] if has_names else str(side) for side in (a, b)]
        winner = (words or (left, right, "tie"))[[1, -1, 0].index(answer)]
        talk = rng.choice(["", 'He said "a, b"\n\n# and > so; on', "long " * 30_000 if seed == 1 else "ok"])
        records.append({first: left, second: right, "winner": winner, "count": count, "judge": rater, "talk": talk})
    frame = pd.DataFrame(records)[rng.sample(list(records[0]), 6)]
    if list(frame).index(first) > list(frame).index(second):
        frame["winner"] = frame["winner"].replace({"left": "a", "right": "b"})
    frame.columns = [rng.choice([str, str.upper, lambda text: text.replace("_", " ")])(heading) for heading in frame]

    saved = io.StringIO()
    writer = csv.writer(saved, delimiter=rng.choice(",;\t|"), lineterminator=rng.choice(["\n", "\r\n"]))
    title = rng.choice([[], [["Votes = final", "2024"], []]])
    writer.writerows([*title, frame.columns, [""] * 6, *frame.fillna("").to_numpy(), []])
    path = tmp_path / "votes.csv"
    path.write_bytes(saved.getvalue().encode(rng.choice(["utf-8", "utf-8-sig"])))
    limit = csv.field_size_limit()
    for source in (frame, path, str(path), saved.getvalue()):
        assert counted(read_tally(source)) == expected(rows)
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize(
    "table",
    [
        "model_a,model_b,winner_model_a,winner_model_b,winner_tie\np,q,1,0,0\nq,p,0,1,0\np,q,0,0,1",
        "left,right,winner\np,q,left\nq,p,right\np,q,tie",
        "Item X,Item Y,Winner\np,q,x\nq,p,y\np,q,draw",
        "winner,loser,draw,n\np,q,,2\np,q,TRUE,1",
        "winner_id,winner_name,loser_id,loser_name,result\n1,p,2,q,won\n1,p,2,q,won\n1,p,2,q,draw",
        "chosen,rejected,is_tie\np,q,0\np,q,0\np,q,1",
        "a;b;winner;count\np;q;a;1,5\np;q;a;0.5\np;q;tie;1",
        "a,b,answer\np,q,1\nq,p,-1\np,q,0",
        "a,b,a_wins\np,q,1\nq,p,0\np,q,0.5",
        "a,b,b_won\np,q,false\nq,p,true\np,q,0.5",
        "player1,player2,winner\np,q,1\nq,p,2\np,q,tie",
        "left,right,choice\np,q,1\nq,p,2\np,q,same",
        "option_0,option_1,choice\np,q,0\nq,p,1\np,q,tie",
        "White,Black,Result\np,q,1-0\nq,p,0-1\np,q,1/2-1/2",
        "home_team,away_team,winner\np,q,home\nq,p, P \np,q,draw",
        "team_a,team_b,wins_a,wins_b,ties,n\np,q,2,0,1,3\np,z,0,0,0,0",
        "response_a,response_b,model_a,model_b,winner\nHi there,No,p,q,a\nx,y,q,p,b\nx,y,p,q,tie",
        "a,b,winner\np,q,a\n# a second file, joined on\na,b,winner\nq,p,b\np,q,tie",
        "# a, b, winner\np > q\nq < p # again\np ~ q",
    ],
)
def test_the_usual_exports(table):
    assert counted(read_tally(table)) == counted(read_tally([("p", "q", 1, 2), ("p", "q", 0)]))


def test_a_winner_may_be_a_name_that_is_also_a_side_if_the_column_shows_it():
    assert counted(read_tally("left,right,winner\nB,A,A\nA,C,C")) == counted(read_tally("A > B\nC > A"))
    numbered = pd.DataFrame({"left": [2, 7.0], "right": [1, 2], "winner": [1, 7], "rater": [5, 5]})
    assert counted(read_tally(numbered)) == counted(read_tally([('"1"', '"2"', 1, 1, 5), ('"7"', '"2"', 1, 1, 5)]))


@pytest.mark.parametrize(
    ("table", "cells", "options"),
    [
        ("model_a,model_b,winner\nwait fare,b,a", None, ['"wait fare"', "b"]),
        ("lottery_a,lottery_b,winner\nwait fare,c,a", None, ["wait fare", "c"]),
        ("a,b,winner\nGemini Pro,Claude 3 Opus,a", None, ['"Gemini Pro"', '"Claude 3 Opus"']),
        ("a,b,winner\nwait fare,wait^2 fare,a", None, ["wait fare", "wait wait fare"]),
        ("a,b,winner\nwait fare,c,a", "names", ['"wait fare"', "c"]),
        ("model_a,model_b,winner\nwait fare,c,a", "histories", ["wait fare", "c"]),
        ('Claude 3 Opus > "a > b"', "names", ['"Claude 3 Opus"', '"a > b"']),
        ([("Command R+", "c", 1)], "names", ['"Command R+"', "c"]),
    ],
)
def test_what_a_cell_is(table, cells, options):
    assert list(map(str, read_tally(table, cells).options)) == options


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("a,b,winner\nwait fare,fare,a", "Line 2: 'wait fare' could be one name.*cells=\"names\".*--cells"),
        ("a,b,winner\nwait 5,wait wait fare,a", "could be one name"),
        ("a,b,winner\n0.5 p + 0.4 q,p,a", "Line 2: .* sum to 0.9"),
        ("a,b,winner\np,q,1\nq,p,0", "Line 2: The numbers under 'winner' do not say .* a_wins"),
        ("a,b,winner\np,q,1\nq,p,-1\np,q,0", "do not say who won"),
        ("a,b,label\np,q,1\nq,p,0.5", "do not say who won"),
        ("a,b,winner\np,q,1", "do not say who won"),
        ("player1,player2,winner\np,q,1\np,q,2\np,q,0", "do not say who won"),
        ("a,b,winner\nB,A,A\nA,B,A", "Line 2: The winner 'A' could be a side"),
        ("a,b,winner\nB,A,A\nC,D,A\nC,D,C", "could be a side"),
        ("b,a,winner\np,q,left", "neither of the options"),
        ("a,b,winner\ntie,scarf,tie", "could be a tie"),
        ("a,b,winner\np,q,a\n\np,q,z", "Line 4: The winner 'z' is neither"),
        ("a,b,winner\np,q", "Line 2: The cell under 'winner' is empty"),
        ("a,b,winner\np,,a", "under 'b' is empty"),
        ("a,b,winner,count\np,q,a,1,000", "Line 2: There are 5 cells"),
        ("a;b;winner;count\np;q;a;1.000", "could be 1000"),
        ("a\tb\twinner\tcount\np\tq\ta\t1,500", "not a count"),
        ("a,b,winner,count\np,q,a,nan", "count is nan"),
        ('a,b,winner,note\np,q,a,"x\ny"\np,q,a,"5 inch\np,q,b,', "Line 4: A quote"),
        ('a,b,winner,note\np,q,a,"5 inch\np,q,b,12"', "Line 2: A quote"),
        ('model_a,model_b,winner\n"p,q,a\np",q,b', "Line 2: A quote"),
        ("a,b,winner_a,winner_b\np,q,0,0", "Exactly one"),
        ("a,b,winner,winner\np,q,a,b", "Line 1: Two columns"),
        ("a,b,choice,label\np,q,a,b", "could be in 'choice' or in 'label'"),
        ("model_a,model_b,team_a,team_b,winner\np,q,r,s,a", "The options could be"),
        ("model_a,model_b,winner\nGPT,q,a\ngpt,q,a", "Line 3: .* only in case"),
        ("p,q,p\nq,r,r", "Line 1: .* model_a, model_b, winner"),
        ("a,b,winner\n", "no comparison"),
        ("", "no comparison"),
        ("Votes, part 1\na > b", "Line 1: .* start it with #"),
        ("a^100001 > b", "limit is 100,000"),
        (pd.DataFrame({"x": [1]}), "The columns are x"),
        (pd.DataFrame({"winner": ["p", "q"], "loser": ["q", None]}), "Row 2: .* 'loser' is empty"),
        ([("a", "b", 1, 0)], "Every count is 0"),
        ([("a", "b", 1, -1)], "Row 1: The count is -1"),
        ([("a", "b", 1, "r1")], "count is 'r1'"),
        ([("a", "b", True)], "answer is True"),
        ([("a", "b", np.int64(257))], "not 1, 0 or -1"),
        ([("a", "b", 1, 10**400)], "Row 1: The count"),
        ([(rl.sure(*"a" * 100_001), rl.sure(), 1)], "Row 1: .* limit is 100,000"),
        ([("a", "b", 1, 1, [])], "cannot serve as a name"),
        ([(["a"], "b", 1)], "not a lottery"),
        ([("a", "b")], "not a row"),
        ([rl.Selection("a", "bc")], "as a list"),
        ([rl.Selection("a", [])], "at least one other"),
        ([("a", "b", 1)] * 2_000_001, "more than 2,000,000"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_what_is_unclear_or_wrong_is_named(source, message):
    with pytest.raises(rl.NotationError, match=message):
        read_tally(source)


def test_an_endless_source_is_refused(monkeypatch):
    monkeypatch.setattr(tallying, "TALLY_LIMITS", tallying.TALLY_LIMITS._replace(comparisons=50))
    with pytest.raises(rl.NotationError, match="Row 51: There are more than 50"):
        read_tally(repeat(("a", "b", 1)))


def test_equal_answers_merge_and_keep_their_first_line():
    tally = read_tally("# Votes\ncoffee > b\nb ~ cofee\nb <= 1 coffee\ncoffee>=b")
    assert (tally.count.tolist(), tally.line.tolist(), tally.is_tie.tolist()) == ([3, 1], [2, 3], [False, True])
    weak, spelling = tally.notes
    assert "counted as a win, on line 4 and 1 more" in weak
    assert "“coffee” and “cofee”" in spelling


@pytest.mark.parametrize(
    ("table", "note"),
    [
        ("a,b,winner\np,q,1\np,q,2", "1 is read as a win for 'a'"),
        ("a,b,winner,weight\np,q,a,3", "'weight' is read as how many times"),
        ("a,b,winner\nClaude 3,q,a", "read as one name"),
        ("a,b,a_wins,b_wins\np,q,1,0\np,q,0,0\np,q,0,0", "If such rows are ties"),
    ],
)
def test_a_reading_that_the_headings_leave_open_is_noted(table, note):
    [only] = read_tally(table).notes
    assert note in only


def test_a_frame_may_hold_lotteries():
    a, b = rl.sure((0, "up")), rl.mix(0.5, rl.sure(1), rl.sure())
    frame = pd.DataFrame([(a, b, b), (a, b, "tie")], columns=["a", "b", "winner"])
    assert counted(read_tally(frame)) == counted(read_tally([(a, b, -1), (a, b, 0)]))


def test_numbers_of_any_kind():
    rows = [(np.str_("a"), "b", np.int8(-1), np.float32(0.5), np.int64(3)), ("b", "a", 1.0, Fraction(1, 4), 3)]
    tally = read_tally([*rows, ("a", "b", 0, 1, np.nan)])
    assert (tally.count.tolist(), repr(tally.raters)) == ([0.75, 1], "[3, None]")


def test_the_name_of_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("votes", "seed=1.txt"):
        (tmp_path / name).write_text("a > b")
        assert list(read_tally(name).options) == [rl.sure("a"), rl.sure("b")]
    assert list(read_tally("a.txt > b.txt").options) == [rl.sure("a.txt"), rl.sure("b.txt")]
    for name in ("my votes.csv", "~/no/such/votes", tmp_path / "other"):
        with pytest.raises(FileNotFoundError, match="There is no file"):
            read_tally(name)
    (tmp_path / "votes").write_bytes(("a,b,winner\n" + "p,q,a\n" * 50_000 + "café,q,a").encode("latin-1"))
    with pytest.raises(rl.NotationError, match="not UTF-8"):
        read_tally("votes")


@pytest.mark.parametrize("source", ["a > b", "winner,loser\na,b", [("a", "b", 1)]])
def test_progress_goes_to_stderr(source, capsys, monkeypatch):
    monkeypatch.setattr("rewardlab.progress.QUIET_SECONDS", 10**6)
    monkeypatch.setattr(tqdm, "__init__", partialmethod(tqdm.__init__, disable=False))
    for progress in (True, False, None):
        read_tally(source, progress=progress)
        printed = capsys.readouterr()
        assert (printed.out, "Reading" in printed.err) == ("", bool(progress))
        fitted = rl.fit(source, progress=progress)
        assert ("fitting" in capsys.readouterr().err) == bool(progress)
        fitted.intervals.reward["a"]
        assert ("interval" in capsys.readouterr().err) == bool(progress)


@pytest.mark.parametrize("seed", range(18))
def test_a_list_reads_as_its_rows_do_one_at_a_time(seed):
    rng = random.Random(seed)
    texts = ["a", " a", "b", "a b", "a^2", "a a", "e\u0301", "é", "()"]
    sides = [*texts, "0.5 a + 0.5 b"] if seed % 2 else list(map(rl.lottery, texts))
    if seed > 14:
        sides = ["a", "b", "£5"]
    width = 3 + seed % 3
    rows = [row[:width] for _ in range(3) for row in random_rows(rng, sides)]
    assert tally_of_columns(rows, has_names=False) is not None
    quick, slow = read_tally(rows), read_tally(iter(rows))
    assert list(quick.options) == list(slow.options)
    assert set(quick.options) <= {rl.lottery(str(side)) for side in sides}
    for field in ("offered", "bounds", "is_tie", "count", "line", "rater", "raters", "notes"):
        assert list(getattr(quick, field)) == list(getattr(slow, field))
    for wrong in [(rl.sure("a"), rl.sure("A"), 1), (sides[0], sides[1], 2), (sides[0], None, 1)]:
        with pytest.raises(rl.NotationError, match=f"Row {len(rows) + 1}"):
            read_tally([*rows, (*wrong, 1, None)[:width]])


@pytest.mark.parametrize("form", [list, iter])
def test_a_tuple_is_refused_since_it_could_be_one_transition_or_a_history(form):
    with pytest.raises(ValueError, match=r"Row 1: .* is not a lottery"):
        read_tally(form([(("rank", "drive", "airport"), ("rank", "wait", "rank"), 1)]))
