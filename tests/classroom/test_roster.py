import pytest

from rewardlab.classroom.course import CourseError
from rewardlab.classroom.roster import read_roster

CLEAN = "name,id\nOne,1001\nTwo,1002\nThree,1003\n"


def read(tmp_path, text):
    (tmp_path / "roster.csv").write_text(text)
    return [(student.name, *student.ids) for student in read_roster(tmp_path / "roster.csv")]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "Email,staff@example.org\n" + CLEAN,
        "Email,staff@example.org\n\n" + CLEAN.replace(",", ";"),
        "ID,CS101\nTerm,Spring\n" + CLEAN,
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",,\r\n"),
        CLEAN.replace("Three", "name,id\nThree"),
        CLEAN.replace("id", "id,notes").replace("1002", '1002,"Joined late,\nin week 2"'),
        CLEAN.replace("id", "id,height").replace("1001", "1001,5'9\""),
        "Name,SIS user id,ID\n---,---,---\nOne,-,1001\nTwo,-,1002.0\nThree,,1003\n",
    ],
)
def test_a_roster_as_it_is_really_saved(tmp_path, text):
    assert read(tmp_path, text) == [("One", "1001"), ("Two", "1002"), ("Three", "1003")]


def test_no_id_is_lost_to_a_repeated_heading_or_student(tmp_path):
    assert read(tmp_path, "id,name,other id,other id\n1,One,a,b\n1,One,c,\n") == [("One", "1", "a", "b", "c")]
    assert read(tmp_path, 'id,name,email\n1,One,"a@x, b@x"\n') == [("One", "1", "a@x", "b@x", "a", "b")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("Two", '"Two'), "line 3 opens a quote"),
        (CLEAN.replace("One", '"One').replace("Three", '"Three'), "line 2 opens a quote"),
        (CLEAN.replace("One", '"One').replace("Three", 'Three"'), "line 2 opens a quote"),
        (CLEAN.replace("1003\n", '"1003'), "line 4 opens a quote"),
        ('"Class list\n' + CLEAN, "line 1 opens a quote"),
        (CLEAN.replace("Two", '"Two') + "More,1\n" * 30_000, "line 3 opens a quote"),
        ("name,id\nLast, First,1001\n", "line 2 has 3 cells.*put it in quotes"),
        ("name,id,email\nLast, First,1001\n", "line 2 has the id 'First'"),
        ('name,id,notes\nAnn,1,"late\nBob,2\nCy,3,5 ft 3"\n', "line 2 opens a quote"),
        ("name,id,section\nLee, Ann, 1001\nBob, 1002, A\n", "line 2 has the id 'Ann'"),
        ("Ann,1001\nBob,1002\nname,id\nZed,1003\n", "line 1 looks like a student"),
        ("id,name\n1001,One\n1002;Two\n", "line 3 has the id '1002;Two'"),
        ("nom,id\nOne,1001\nTwo,\n", "line 3, Two, has no id"),
        (CLEAN + "Four,1002\n", r"Two \(line 3\) and Four \(line 5\)"),
        (CLEAN + "id,name\n1004,Four\n", "lines 1 and 5 both look like the header"),
        ("Email,staff@example.org\nOne,1001\n", "no header"),
    ],
    ids=lambda value: value[:30],
)
def test_what_cannot_be_read_for_certain_names_its_line(tmp_path, text, message):
    with pytest.raises(CourseError, match=message):
        read(tmp_path, text)
