"""With only a project file, every task is held to the project's checks, and nobody runs a command for that."""

import pytest
from stand_in import StandIn, queue

MAKEFILE = "test:\n\t@! grep -r bad src\n"


@pytest.fixture
def project(repo):
    repo.write("Makefile", MAKEFILE).files("src/a", "secret/key").commit().ok("init")
    repo.replace("gatedeck.yaml", "  # forbidden_paths: [\".env\"]", "  forbidden_paths: [secret/]")
    repo.ok("install", "claude")
    return repo.commit()


def test_three_tasks_in_a_row_are_each_held_until_the_checks_pass(project):
    for task in ("one", "two", "three"):
        agent = StandIn(project, session=task)
        agent.edit(f"src/{task}", "bad")
        assert "gatedeck run project/tests" in agent.stop()
        assert agent("run").code == 1
        assert "project/tests is failed" in agent.stop()
        agent.edit(f"src/{task}", "good")
        assert agent("run").code == 0
        assert agent.stop() == ""
        agent.hook("end")
        project.commit().ok("check")
    assert queue(project) == []


def test_a_one_line_fix_adds_no_file_of_gatedecks_to_git(project):
    agent = StandIn(project)
    agent.edit("src/a", "fixed")
    assert "Completed the change: verified, 1 file changed." in agent("complete").out
    assert agent.stop() == ""
    assert project.git("status", "--porcelain", "--untracked-files=all") == " M src/a\n"


def test_an_agent_that_changes_nothing_is_let_go(project):
    project.write("src/a", "bad, and the human's")
    assert StandIn(project).stop() == ""


@pytest.mark.parametrize(
    ("file", "old", "new"), [("gatedeck.yaml", "make test", "ls"), ("Makefile", "! grep -r bad src", "ls")]
)
def test_an_agent_cannot_weaken_a_check_but_a_human_can(project, file, old, new):
    agent = StandIn(project)
    project.replace(file, old, new).write("src/a", "bad").commit()
    assert agent("complete").code == 1
    assert agent.stop() == ""
    assert "project/plan" in queue(project)[0]
    assert StandIn(project, session="two")("complete").code == 1
    project.approve("project").ok("complete")


def test_what_a_human_does_between_sessions_is_not_blamed(project):
    agent = StandIn(project)
    assert agent.stop() == ""
    project.replace("gatedeck.yaml", "make test", "ls").write("secret/key", "new").commit().write("secret/other")
    agent.hook("prompt", prompt="Next")
    agent.edit("src/a", "good")
    assert agent("complete").code == 0


@pytest.mark.parametrize("hiding", ["amend", "new session", "new branch", "push", "late mission"])
def test_nothing_that_an_agent_ordinarily_does_hides_a_forbidden_edit(project, hiding):
    mine = project.clone()
    agent = StandIn(mine)
    assert "forbidden paths of project" in agent.edit("secret/key")
    mine.write("secret/key", "by a script").commit()
    if hiding == "amend":
        mine.git("commit", "--amend", "-m", "Other words")
    elif hiding == "new session":
        agent.hook("end")
        agent = StandIn(mine, session="two")
    elif hiding == "new branch":
        mine.switch("-c", "work")
    elif hiding == "push":
        project.switch("--detach")
        mine.git("push")
    else:
        assert agent("start", "small", "--scope", "A small change").code == 0
    assert "forbidden: secret/key" in agent("complete").out


def test_a_direct_change_cannot_pass_on_its_own_command_alone(project):
    agent = StandIn(project)
    agent("start", "small", "--scope", "A small change")
    agent.edit("src/a", "bad")
    assert agent("complete", "small", "--verify", "true").code == 1


@pytest.mark.parametrize("is_known", [True, False])
def test_a_check_that_fails_on_the_base_is_never_done_and_holds_once(project, is_known):
    project.write("src/old", "bad").commit()
    if is_known:
        project("run")
    agent = StandIn(project)
    agent.edit("src/a", "good")
    assert "it fails on the base too" in agent("complete").out
    assert "If fixing it is not your task" in agent.stop()
    assert agent.stop() == ""
    assert (queue(project), project("check").code) == ([], 1)


def test_a_failure_that_the_work_caused_is_not_put_down_to_the_base(project):
    agent = StandIn(project)
    agent.edit("src/a", "bad")
    agent("run")
    assert not project.gate("project/tests")["fails_on_base"]


def test_a_branch_is_finished_and_its_run_is_shared(project):
    work = project.worktree("work").write("src/a", "bad").commit()
    assert work("finish").code == 1
    assert "Merged work into main" in work.write("src/a", "good").commit().ok("finish").out
    assert project.ok("check").out.startswith("Done")
    assert project.git("ls-files", ".mission") == ""
