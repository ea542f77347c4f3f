"""`gatedeck.yaml`, as people write it."""

import pytest

GOOD = """\
project:
  checks:
    tests: grep good a
    web: {run: test -f page, dir: web, paths: ["web/**"]}
  forbidden_paths: [secret/]
"""


@pytest.fixture
def files(repo):
    return repo.write("a", "good").files("web/page")


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: b"\xef\xbb\xbf" + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: f"---\n{text}".replace("\n", "  \n\n").encode(),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(files, saved):
    files.write("gatedeck.yaml", saved(GOOD)).commit().ok("run")
    assert list(files.gates()) == ["project/scope", "project/tests", "project/web"]


@pytest.mark.parametrize(
    ("text", "line", "remedy"),
    [
        ("checks: {tests: ls}\n", 1, "checks"),
        ("project:\n  gates: {tests: ls}\n", 2, "checks"),
        ("project:\n  checks: {tests: ls}\n  merge: fast\n", 3, "squash"),
        ("project:\n  checks:\n    tests: {run: ls, dir: ../other}\n", 3, "relative"),
        ("Project: {}\n", 1, "did you mean 'project'"),
    ],
)
def test_a_mistake_is_named_with_its_line(files, text, line, remedy):
    [error] = files.write("gatedeck.yaml", text).problems("error")
    assert error.startswith(f"gatedeck.yaml:{line}: ")
    assert remedy in error
    assert files("check").code == 2


def test_a_project_without_checks_is_never_done(files):
    assert "the project has no checks" in files.write("gatedeck.yaml", "project: {}\n")("complete").text
    assert files("check").code == 2


def test_deleting_the_file_needs_a_human(files):
    files.write("gatedeck.yaml", GOOD).commit().ok("run")
    (files / "gatedeck.yaml").unlink()
    assert files.commit().gate("project/plan")["waiting_on"] == "human"


def test_the_checks_apply_to_a_mission_and_outlast_it(files):
    files.write("gatedeck.yaml", GOOD).mission("done_when: [{text: It works, gate: project/tests}]").commit()
    assert files.write("a", "bad")("complete", "M").code == 1
    files.write("a", "good again").ok("complete", "M")
    assert files.commit().write("a", "bad")("complete", "M").code == 1
    assert files("check").code == 1


def test_verify_runs_the_bases_checks(files):
    files.write("gatedeck.yaml", GOOD).commit().switch("-c", "work")
    files.write("a", "bad").replace("gatedeck.yaml", "grep good a", "ls").commit()
    assert "gate tests changed" in files("verify", "--base", "main").out
