import pytest
from gatedeck.domain.code.lost_tests import edited_tests, lost_tests, new_tests
from gatedeck.domain.code.types import FileChange

A = "def test_a():\n    assert discount(200, 0) == 200\n"
B = "def test_b():\n    assert discount(200, 10) == 180\n"
ROWS = "[(200, 0, 200), (200, 10, 180)]"
MERGED = "@pytest.mark.parametrize('a,p,w', ROWS)\ndef test_all(a, p, w):\n    assert discount(a, p) == w\n"


def outcome(*changes, renames=None):
    """The names of the lost, the new and the edited tests."""
    renames = renames or {}
    edited = [old for old, _ in edited_tests(changes, renames)]
    groups = lost_tests(changes, renames), new_tests(changes, renames), edited
    return tuple(" ".join(test.name for test in group) for group in groups)


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (A, ("test_b", "", "")),
        (None, ("test_a test_b", "", "")),
        (A + B.replace("test_b", "check_b"), ("test_b", "", "")),
        (A + B.replace("test_b", "test_c"), ("", "", "")),
        (A + B.replace("180", "190"), ("", "", "test_b")),
        (A + "def test_c():\n    assert discount(0, 0) == 0\n", ("test_b", "test_c", "")),
        (A + "    assert discount(200, 10) == 180\n", ("", "", "test_a")),
        (MERGED.replace("ROWS", ROWS), ("", "", "")),
        (f"ROWS = {ROWS}\n{MERGED}", ("", "", "")),
        (MERGED.replace("ROWS", "[(200, 0, 200)]"), ("test_b", "", "")),
    ],
)
def test_what_became_of_two_tests(new, expected):
    assert outcome(FileChange("test_a.py", A + B, new)) == expected


def test_a_later_test_of_the_same_name_hides_the_earlier_one():
    assert outcome(FileChange("test_a.py", A, A + "def test_a(): pass")) == ("", "", "test_a")


def test_a_move_loses_nothing_unless_no_runner_looks_there():
    removal = FileChange("tests/test_a.py", A, None)
    assert outcome(removal, FileChange("tests/test_b.py", None, A)) == ("", "", "")
    assert outcome(removal, FileChange("tests/old.py", None, A)) == ("test_a", "", "")


def test_following_a_rename_is_no_edit():
    change = FileChange("test_a.py", A, A.replace("discount", "rebate"))
    assert outcome(change, renames={"discount": "rebate"}) == ("", "", "")


def test_a_doctest_is_lost_only_if_its_function_stays():
    old = 'def f():\n    """\n    >>> f()\n    1\n    """\n'
    assert outcome(FileChange("a.py", old, "def f(): ...")) == ("f", "", "")
    assert outcome(FileChange("a.py", old, "")) == ("", "", "")
