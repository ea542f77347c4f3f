"""The queue asks for a review at the right time, a decision stays made, and comments follow their lines."""

import pytest
from repo import Repo
from stand_in import queue

PLAN = """
review: {per: sub-mission, by: human}
shared_paths: [NEWS]
sub_missions:
  a: {allowed_paths: [a*.py], gates: {unit: grep -q good a*.py}}
  b: {allowed_paths: [b.py], gates: {unit: grep -q good b.py}}
"""
CODE = "".join(f"line_{number} = {number}\n" for number in range(1, 21))
NEWS = "".join(f"news {number}\n" for number in range(20))


@pytest.fixture
def main(repo):
    return repo.mission(PLAN).write("a.py", CODE).write("NEWS", NEWS).files("b.py", "version").commit()


@pytest.fixture
def part(main):
    main.ok("isolate", "a", "--worktree")
    part = Repo(f"{main.root}-m-a")
    part.ok("start", "a", "--as", "worker")
    return part


@pytest.fixture
def offered(part):
    part.replace("a.py", "line_10 = 10", "line_10 = 'good'").replace("NEWS", "news 2\n", "news 2\nof a\n").commit()
    part.ok("run", "M/a/unit")
    return part


def comments(repo):
    return [(one["id"], one["path"], one["line"]) for one in repo.ok("review", "a", "--json").json["comments"]]


def test_a_review_is_queued_once_there_is_work_that_passes_its_checks(main, part):
    assert queue(main) == []
    part.write("a.py", "bad\n")("run", "M/a/unit")
    assert queue(main) == []
    part.write("a.py", "good\n").ok("run", "M/a/unit")
    assert queue(main) == ["Review M/a: 1 file changed, and it is ready"]


def test_a_check_that_fails_on_the_target_is_queued_until_it_passes(repo):
    repo.write("gatedeck.yaml", "project: {checks: {tests: grep -q good a.py}}").write("a.py", "bad\n").commit()
    repo("run")
    assert queue(repo) == ["Fix main: project/tests fails there, so no work can pass it"]
    repo.write("a.py", "good\n").commit().ok("run")
    assert queue(repo) == []
    # An edit that is under way is to blame for this failure.
    repo.write("a.py", "bad\n")("run")
    assert queue(repo) == []


@pytest.mark.parametrize("catch_up", ["merge", "rebase"])
def test_a_review_survives_the_targets_edits_to_its_own_files(main, offered, catch_up):
    main.ok("review", "a", "--verdict", "pass")
    offered.commit()
    main.write("version", "2\n").replace("NEWS", "news 15\n", "news 15\nof b\n").commit()
    offered.git(catch_up, "main")
    assert offered.state("a/review") == "passed"
    main.ok("finish", "a")
    assert (main.state("a/review"), queue(main)) == ("passed", [])


def test_a_review_is_asked_again_for_a_new_edit_and_shows_only_that(main, offered):
    main.ok("review", "a", "--verdict", "pass")
    offered.replace("a.py", "line_18 = 18", "line_18 = 0")
    assert offered.state("a/review") == "stale"
    assert main("finish", "a", "--commit", "More").code == 1
    [since] = main.ok("review", "a", "--json").json["files_since"]
    assert "+line_18 = 0" in since["diff"]
    assert "good" not in since["diff"]


def test_a_comment_follows_its_line_through_edits_and_a_rename(main, offered):
    main.ok("review", "a", "--comment", "a.py:10: Why a string? [bold]")
    assert comments(main) == [("c1", "a.py", 10)]
    offered.replace("a.py", "line_1 = 1\n", "import os\nimport sys\nline_1 = 1\n")
    assert comments(main) == [("c1", "a.py", 12)]
    offered.git("mv", "a.py", "a2.py")
    assert comments(main) == [("c1", "a2.py", 12)]
    assert "[c1] a2.py:12: Why a string? [bold]" in offered.ok("review", "a").out


def test_a_humans_comment_keeps_the_work_open_until_a_human_closes_it(main, offered, monkeypatch):
    main.ok("review", "a", "--comment", "a.py:9-10: Name these")
    offered.replace("a.py", "line_9", "width").ok("run", "M/a/unit")
    with monkeypatch.context() as agent:
        agent.setenv("CLAUDECODE", "1")
        offered.ok("review", "a", "--reply", "c1", "--text", "Renamed")
        assert offered("review", "a", "--resolve", "c1").code == 1
        assert offered("review", "a", "--verdict", "pass").code == 1
        assert offered("complete", "a").code == 1
    assert "Renamed" in main.ok("review", "a").out
    assert queue(main)[0].startswith("Review M/a again")
    main.ok("review", "a", "--verdict", "pass")
    assert comments(main) == []
    assert offered("complete", "a").code == 0


def test_a_comment_opens_work_that_no_rule_asks_to_review(repo):
    repo.write("gatedeck.yaml", "project: {checks: {tests: grep -q good a.txt}}").files("a.txt").commit()
    repo.switch("-c", "task").write("a.txt", "good\n").commit().ok("run")
    repo.ok("review", "--comment", "a.txt:1: Say why")
    repo.write("a.txt", "good, since\n").commit()
    assert repo("finish").code == 1
    repo.ok("review", "--verdict", "pass")
    repo.ok("finish")


@pytest.mark.parametrize(
    ("comment", "cause"),
    [("nope.py:1: x", "no file nope.py"), ("a.py:99: x", "has no line 99"), ("just words", "FILE:LINE: TEXT")],
)
def test_a_comment_without_a_place_is_refused(main, offered, comment, cause):
    result = main("review", "a", "--comment", comment)
    assert result.code == 2
    assert cause in result.err
    assert not offered.records("review")
