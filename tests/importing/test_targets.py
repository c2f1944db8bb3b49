import pytest

from callsift import CallsiftError
from callsift.formats import targets


def test_a_quoted_cell_may_run_over_lines(tmp_path):
    (tmp_path / "t.csv").write_text('"Notes on\nthe call",target,instructions\n,owl,"Two\nnotes"')
    [(_, name, details)] = targets.read(tmp_path / "t.csv")
    assert (name, details["instructions"]) == ("owl", "Two\nnotes")


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("", "describes no targets"),
        ("owl,birds\n,frogs", "line 3: it names no target"),
        ("owl,birds\nOwl,frogs", "line 3: 'Owl' is listed above"),
    ],
)
def test_a_bad_table_of_targets(tmp_path, rows, cause):
    (tmp_path / "t.csv").write_text(f"target,group\n{rows}")
    with pytest.raises(CallsiftError, match=cause):
        targets.read(tmp_path / "t.csv")
