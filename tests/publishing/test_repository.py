import subprocess

import pytest

from rewardlab.publishing.repository import Repository, find_repository


@pytest.fixture(autouse=True)
def outside_github_actions(monkeypatch):
    monkeypatch.delenv("GITHUB_REPOSITORY", raising=False)


@pytest.mark.parametrize(
    ("origin", "name"),
    [
        ("https://github.com/some-one/the.book", "some-one/the.book"),
        ("https://user:secret@github.com/some-one/book.git/", "some-one/book"),
        ("git@github.com:some-one/book.git", "some-one/book"),
        ("ssh://git@github.com/some-one/book.git", "some-one/book"),
        ("https://gitlab.com/some-one/book", None),
        ("https://github.com.example.org/some-one/book", None),
        ("folder/book", None),
    ],
)
def test_a_clones_origin_counts_if_it_is_on_github(tmp_path, origin, name):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    subprocess.run(["git", "-C", tmp_path, "remote", "add", "origin", origin], check=True)
    assert find_repository("", tmp_path) == (name and Repository(name))


def test_the_option_comes_before_github_actions(tmp_path, monkeypatch):
    assert find_repository("", tmp_path) is None
    monkeypatch.setenv("GITHUB_REPOSITORY", "from/actions")
    assert find_repository("", tmp_path).name == "from/actions"
    assert find_repository("from/option", tmp_path).name == "from/option"
    with pytest.raises(ValueError, match="OWNER/NAME"):
        find_repository('a/b"; rm', tmp_path)
