"""A scope leaves out only what a format in use owns."""

import pytest

CHANGE = "changes/notes/proposal.md"


@pytest.mark.parametrize(
    ("path", "sign_of_use", "is_owned"),
    [
        ("changes/archive/store.py", "", False),
        ("changes/archive/old/store.py", "", False),
        ("changes/v2/design.md", "", False),
        ("openspec/settings.yaml", "", False),
        ("changes/archive/store.py", CHANGE, False),
        ("changes/notes/helper.py", CHANGE, False),
        ("openspec/settings.yaml", CHANGE, False),
        ("openspec/tool.py", "openspec/config.yaml", False),
        ("changes/notes/design.md", CHANGE, True),
        ("changes/archive/old/notes.txt", CHANGE, True),
        ("changes/archive/old/notes.txt", "changes/archive/old/tasks.md", True),
        ("openspec/specs/cart/spec.md", "", True),
    ],
)
def test_a_file_is_in_the_default_scope_unless_a_format_in_use_owns_it(repo, path, sign_of_use, is_owned):
    repo.mission("gates: {unit: 'true'}").files("a.py", path, *filter(None, [sign_of_use])).commit().ok("run", "M")
    assert repo.write(path, "edited\n").state("M/unit") == ("passed" if is_owned else "stale")


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("changes/archive/release-1.0.txt", 2),
        ("changes/archive/2020/notes.md", 2),
        ("openspec/changes/archive/.gitkeep", 2),
        ("openspec/changes/archive/2020-01-01-old/proposal.md", 0),
    ],
)
def test_an_archive_stands_for_finished_work_only_if_it_holds_a_change(repo, path, code):
    assert repo.files("a.py", path).commit()("check").code == code
