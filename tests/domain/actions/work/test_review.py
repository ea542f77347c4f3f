"""The queue asks for a review at the right time, a decision stays made, and comments follow their lines."""

import pytest
from gatedeck.domain import api
from gatedeck.domain.errors import ChangedError
from repo import Repo, wait_until
from stand_in import StandIn, queue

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
    assert queue(main) == ["Review M/a: 1 file changed"]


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


@pytest.fixture
def project(repo):
    return repo.write("gatedeck.yaml", "project:\n  checks:\n    t: ls\n").files("a.txt", "b.txt").commit()


@pytest.mark.parametrize("target_moves", [False, True])
def test_a_review_does_not_cover_the_same_lines_in_another_place(main, part, target_moves):
    alike = "def {}():\n    begin()\n{}    end()\n\n\n"

    def code(guarded):
        return "".join(alike.format(name, "    good()\n" * (name == guarded)) for name in ("drop", "show")) + CODE

    main.write("a.py", code("")).commit()
    part.commit().git("merge", "main")
    part.write("a.py", code("drop")).commit().ok("review", "a", "--verdict", "pass")
    part.write("a.py", code("show")).commit()
    if target_moves:
        main.replace("a.py", "line_20", "last").commit()
        part.git("merge", "main")
    assert part.state("a/review") == "stale"


def test_passing_one_task_leaves_the_comments_on_another_open(project):
    one, other = project.worktree("one"), project.worktree("other")
    one.write("a.txt", "bad\n").commit().ok("review", "--comment", "a.txt:1: Wrong")
    other.write("b.txt", "2\n").commit().ok("review", "--comment", "b.txt:1: A nit")
    other.write("b.txt", "3\n").commit().ok("review", "--verdict", "pass")
    project.ok("finish", "other")
    one.git("merge", "main")
    assert one("finish").code == 1
    assert "a.txt:1: Wrong" in one.ok("review").out


def test_a_comment_on_a_dropped_task_holds_no_other(project):
    project.switch("-c", "one").write("a.txt", "2\n").commit().ok("review", "--comment", "a.txt:1: Wrong")
    project.commit().switch("-c", "other", "main").write("b.txt", "2\n").commit().ok("finish")


def test_comments_from_two_clones_are_both_kept(project):
    project.switch("-c", "one").write("a.txt", "2\n").commit()
    clone = project.clone("clone", "-b", "one")
    clone.git("branch", "main", "origin/main")
    for there, text in ((project, "Mine"), (clone, "Theirs")):
        there.ok("review", "--comment", f"a.txt:1: {text}")
        there.commit()
    project.git("pull", "-q", "--no-rebase", "--no-edit", clone.root, "one")
    assert sorted(one["text"] for one in project.ok("review", "--json").json["comments"]) == ["Mine", "Theirs"]


@pytest.mark.parametrize("is_rejected", [False, True])
def test_the_last_decision_on_a_protected_file_outlasts_a_merge(project, is_rejected):
    project.replace("gatedeck.yaml", "  checks", "  protected_paths: [NEWS]\n  checks").write("NEWS", NEWS).commit()
    project.switch("-c", "one").replace("NEWS", "news 2\n", "unsafe\n").commit().approve("project")
    if is_rejected:
        project.ok("reject", "project", "--confirm", "--reason", "No, after all")
    project.commit().switch("main").replace("NEWS", "news 18", "later").commit().switch("one").git("merge", "main")
    assert project("finish").code == is_rejected


def test_an_approval_does_not_cover_dropping_a_check_that_the_target_gained_later(project):
    project.switch("-c", "one").replace("gatedeck.yaml", "t: ls", "t: ls -a").commit().approve("project").commit()
    project.switch("main").replace("gatedeck.yaml", "t: ls\n", "t: ls\n    safe: 'false'\n").commit()
    project.switch("one").git("merge", "-s", "ours", "main")
    assert "gate safe removed" in project("finish").text
    assert "safe" in project.git("show", "main:gatedeck.yaml")


def test_a_judgment_that_a_check_needs_is_queued(repo):
    repo.mission("gates: {ok: {judge: human, ask: May it run?}, migrate: {run: ls, needs: [ok]}}").files("a").commit()
    assert queue(repo) == ["Judge M/ok: May it run?"]


def test_landing_merges_only_what_was_passed(project):
    task = project.worktree("one").write("a.txt", "seen\n")
    workspace = api.Workspace.open(str(task.root))
    page, human = api.review_page(workspace), api.Actor.here(workspace.git)
    passed = api.pass_page(workspace, None, page.binding, wake=False, actor=human)
    task.write("a.txt", "never shown\n")
    with pytest.raises(ChangedError):
        api.land(workspace, None, passed)
    page = api.review_page(workspace)
    task.ok("review", "--comment", "a.txt:1: From another reviewer")
    with pytest.raises(ChangedError):
        api.pass_page(workspace, None, page.binding, wake=False, actor=human)


def test_the_page_shows_the_edits_between_an_agents_turns_that_landing_would_commit(project):
    agent = StandIn(project.switch("-c", "one"))
    agent.edit("a.txt", "the agent's\n")
    agent("run")
    agent.stop()
    project.write("scratch.env", "TOKEN=x\n")
    assert [one["path"] for one in project.ok("review", "--json").json["files"]] == ["a.txt", "scratch.env"]


def test_an_edit_after_a_launched_agents_turn_is_its_work(project, scripted):
    project.write("gatedeck.yaml", scripted.project("  checks: {t: ls}\n  forbidden_paths: [b.txt]\n")).commit()
    scripted.script("some-task", "echo 2 > a.txt")
    project.ok("launch", "Some task", "--headless")
    wait_until(lambda: any("is done" in text for text in queue(project)))
    assert Repo(f"{project.root}-some-task").write("b.txt", "later\n").state("project/scope") == "failed"
