from rewardlab.publishing.notebooks import copy_pages
from rewardlab.publishing.sources import ROOT, pages


def test_a_second_copy_keeps_edits_and_restores_only_what_is_missing(tmp_path):
    edited, deleted, *_ = copied = copy_pages(tmp_path).new
    assert len(copied) == len(pages())
    for page in ("index.ipynb", "preferences/01-reward-hypothesis.ipynb", "reference/teaching.md"):
        assert (tmp_path / page).read_bytes() == (ROOT / "book" / page).read_bytes()
    edited.write_text("my notes")
    deleted.unlink()
    assert copy_pages(tmp_path) == ([deleted], [edited])
    assert edited.read_text() == "my notes"
