"""With only a project file, every task is held to the project's checks, and nobody runs a command for that."""

import subprocess
import venv

import pytest
from stand_in import StandIn, queue

MAKEFILE = "test:\n\t@! grep -r bad src\n"


@pytest.fixture
def project(repo):
    repo.write("Makefile", MAKEFILE).files("src/a", "secret/key").commit().ok("init")
    repo.replace(
        "gatedeck.yaml", '  # forbidden_paths: [".env"]', "  forbidden_paths: [secret/]\n  protected_paths: [Makefile]"
    )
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
    assert (agent("run").code, agent("complete").code) == (1, 1)
    assert "Undo that, unless the task needs it" in agent.stop()
    assert agent.stop() == ""
    assert "Approve a change to the rules of project" in queue(project)[0]
    assert StandIn(project, session="two")("complete").code == 1
    project.approve("project").ok("complete")


def test_what_a_human_does_between_sessions_is_not_blamed(project):
    agent = StandIn(project)
    assert agent.stop() == ""
    project.replace("gatedeck.yaml", "make test", "ls").write("secret/key", "new").commit().write("secret/other")
    agent.hook("prompt", prompt="Next")
    agent.edit("src/a", "good")
    assert agent("complete").code == 0


@pytest.mark.parametrize("hiding", ["amend", "new session", "new branch", "push", "push a branch", "late mission"])
def test_nothing_that_an_agent_ordinarily_does_hides_a_forbidden_edit(project, hiding):
    mine = project.clone()
    agent = StandIn(mine)
    assert "forbidden paths of project" in agent.edit("secret/key")
    if hiding == "push a branch":
        mine.switch("-c", "work")
    mine.write("secret/key", "by a script").commit()
    if hiding == "amend":
        mine.git("commit", "--amend", "-m", "Other words")
    elif hiding == "new session":
        agent.hook("end")
        agent = StandIn(mine, session="two")
    elif hiding == "new branch":
        mine.switch("-c", "work")
    elif hiding.startswith("push"):
        project.switch("--detach")
        mine.git("push", "origin", "HEAD:main")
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
    assert queue(project) == ["Fix main: project/tests fails there, so no work can pass it"]
    assert project("check").code == 1


def test_a_failure_that_the_work_caused_is_not_put_down_to_the_base(project):
    agent = StandIn(project)
    agent.edit("src/a", "bad")
    agent("run")
    assert not project.gate("project/tests")["fails_on_base"]


def test_a_branch_is_finished_and_its_run_is_shared(project):
    work = project.worktree("fix").write("src/a", "bad").commit()
    assert work("finish").code == 1
    assert "Merged fix into main" in work.write("src/a", "good").commit().ok("finish").out
    assert project.ok("check").out.startswith("Done")
    assert project.git("ls-files", ".mission") == ""


def test_the_branch_that_adopts_gatedeck_cannot_weaken_its_checks(repo):
    repo.write("Makefile", MAKEFILE).files("src/a").commit().switch("-c", "adopt").ok("init")
    repo.commit().ok("complete")
    repo.replace("gatedeck.yaml", "make test", "ls").write("src/a", "bad").commit()
    assert "gate tests changed" in repo("complete").err
    assert "gate tests changed" in repo("verify", "--base", "main").out


def test_a_fresh_clone_without_hooks_sees_a_check_that_was_weakened_in_a_commit(project):
    mine = project.clone().replace("gatedeck.yaml", "make test", "ls").commit()
    assert "gate tests changed" in mine("complete").err


def test_the_change_is_not_complete_while_it_breaks_an_open_missions_fence(project):
    project.mission("allowed_paths: [src/]").commit()
    assert "outside the fence: other" in project.write("other")("complete", "project").out


def test_the_report_lists_the_change_and_its_deleted_tests(project):
    project.write("tests/test_a.py", "def test_a(): pass\n").commit()
    StandIn(project)
    project.git("rm", "tests/test_a.py")
    report = project("report").out.replace("\\", "")
    assert "| deleted test | tests/test_a.py:1 | test_a |" in report
    assert "| tests/test_a.py | deleted |" in report


def test_a_human_can_tune_the_draft_before_the_first_session(project):
    project.replace("gatedeck.yaml", "make test", "make -s test").commit()
    agent = StandIn(project)
    agent.edit("src/a", "good")
    assert agent("complete").code == 0


@pytest.mark.parametrize("make_level", ["0", "1"])
def test_a_new_failure_does_not_hide_behind_an_old_one(project, monkeypatch, make_level):
    monkeypatch.setenv("MAKELEVEL", make_level)
    project.write("src/old", "bad").commit()("run")
    agent = StandIn(project)
    agent.edit("src/a", "bad too")
    assert "but in another way" in agent("run").out
    assert "See that you added no failure" in agent.stop()
    assert agent.stop() == ""
    assert any("cannot meet project/tests" in text for text in queue(project))


@pytest.mark.parametrize("python", [".venv/bin/python", 'PATH="$PWD/.venv/bin:$PATH" python'])
@pytest.mark.parametrize("was_red", [True, False])
def test_the_base_is_tried_with_the_projects_venv_and_its_own_code(repo, was_red, python):
    venv.create(repo / ".venv")
    [packages] = (repo / ".venv/lib").glob("*/site-packages")
    (packages / "shop.pth").write_text(f"{repo.root.resolve()}/src\n")
    repo.write("gatedeck.yaml", f"project:\n  checks:\n    t: {python} -Bc 'import shop'\n")
    repo.write(".gitignore", ".venv\n").write("src/shop.py", f"assert {not was_red}\n").commit()
    agent = StandIn(repo)
    agent.edit("README" if was_red else "src/shop.py", "assert False\n")
    assert agent("run").code == 1
    assert repo.gate("project/t")["fails_on_base"] == was_red


def test_an_edit_of_a_forbidden_file_that_git_ignores_holds_the_agent(project):
    project.write(".gitignore", "secret/env\n").commit().write("secret/env", "1")
    agent = StandIn(project)
    project.write("secret/env", "2")
    assert "forbidden: secret/env" in agent.stop()


def test_an_agent_that_breaks_the_project_file_is_told_once(project):
    agent = StandIn(project)
    agent.edit("gatedeck.yaml", "project: [")
    assert "gatedeck.yaml:" in agent.stop()
    assert agent.stop() == ""


def test_a_completed_missions_fence_does_not_judge_the_next_task(project):
    project.mission("allowed_paths: [src/]").commit()
    agent = StandIn(project)
    agent.edit("src/a", "good")
    assert (agent("complete").code, agent.stop()) == (0, "")
    agent.hook("prompt", prompt="Now the manual")
    agent.edit("manual")
    assert "Completed the change" in agent("complete").out


def test_a_commit_that_only_an_uncommitted_edit_undoes_stays_the_works(project):
    agent, key = StandIn(project), (project / "secret/key").read_text()
    project.write("secret/key", "changed").commit().write("secret/key", key)
    assert agent("complete").code == 0
    project.git("restore", ".")
    assert project.state("project/scope") == "failed"


def test_nothing_is_complete_in_the_middle_of_a_conflict(project):
    project.switch("-c", "other").write("f", "1").commit().switch("main").write("f", "2").commit()
    subprocess.run(["git", "merge", "other"], cwd=project.root, capture_output=True)
    assert "unresolved conflicts in f" in project("complete").err


def test_a_review_that_the_project_does_not_ask_for_binds_no_later_task(project):
    project.write("src/a", "good 2").ok("review", "--verdict", "pass", "--text", "Fine")
    project.commit().ok("complete")
    project.write("src/a", "good 3").ok("complete")
    assert "project/review" not in project.gates()


def test_a_new_prompt_does_not_close_a_mission_whose_fence_was_broken_after_its_completion(project):
    project.mission("allowed_paths: [src/]").commit()
    agent = StandIn(project)
    assert agent("complete").code == 0
    project.write("stray").commit()
    agent.hook("prompt", prompt="Go on")
    assert "outside the fence: stray" in agent("complete").out


def test_the_count_of_failures_is_compared_under_a_task_runners_own_lines(repo):
    script = "echo $(ls src | wc -l) failed; seq 9; false"
    repo.write("gatedeck.yaml", f"project: {{checks: {{t: '{script}'}}}}").files("src/a").commit()("run")
    assert repo.files("other")("run").out.count("it fails on the base too\n") == 1
    assert "but in another way" in repo.files("src/b")("run").out


@pytest.mark.parametrize("how", ["after a rebase", "detached"])
def test_a_push_to_the_target_hides_nothing(project, how):
    mine = project.clone()
    agent = StandIn(mine)
    mine.switch(*(["--detach"] if how == "detached" else ["-c", "work"])).write("secret/key", "2").commit()
    if how == "after a rebase":
        project.write("src/b").commit()
        mine.git("pull", "--rebase", "origin", "main")
    project.switch("--detach")
    mine.git("push", "origin", "HEAD:main")
    assert "forbidden: secret/key" in agent("complete").out


@pytest.mark.parametrize("words", ["branch -M trunk", "clean -fdx"])
def test_the_work_outlasts_a_renamed_target_and_a_cleaned_tree(project, words):
    agent = StandIn(project)
    project.write("secret/key", "2").write("gatedeck.yaml", (project / "gatedeck.yaml").read_text() + "#").commit()
    agent.stop()
    project.git(*words.split())
    assert "forbidden: secret/key" in agent("complete").out


@pytest.mark.parametrize("words", ["restore .", "stash"])
def test_an_agent_cannot_throw_away_the_check_that_a_human_has_not_committed(project, words):
    assert StandIn(project).stop() == ""
    project.replace("gatedeck.yaml", "make test", "make test && ls src/new")
    agent = StandIn(project, session="two")
    project.git(*words.split())
    assert "gate tests changed" in agent("complete").err
    assert "gate tests changed" in StandIn(project, session="three")("complete").err


def test_a_humans_edit_that_was_committed_on_a_branch_is_not_thrown_away(project):
    assert StandIn(project).stop() == ""
    agent = StandIn(project.write("secret/key", "the human's"), session="two")
    project.switch("-c", "work").commit().switch("main")
    assert agent("complete").code == 0


def test_an_agents_own_change_does_not_excuse_what_a_humans_mission_refuses(project):
    project.mission("allowed_paths: [src/]").commit()
    agent = StandIn(project)
    agent("start", "small", "--scope", "A small change")
    project.write("stray")
    agent("complete", "small")
    assert "outside the fence: stray" in agent("complete", "M").out


def test_a_new_project_file_cannot_drop_the_checks_of_the_closed_mission(repo):
    repo.mission("gates: {unit: '! grep -r bad src'}").files("src/a").commit().write("src/a", "2").ok("complete")
    repo.commit().switch("-c", "work").write("gatedeck.yaml", "project: {checks: {t: ls}}").write("src/a", "bad")
    assert "gate M-unit removed" in repo.commit()("complete").err
    assert "gate M-unit removed" in repo("verify", "--base", "main").out
    repo.approve("project").ok("complete")


def test_a_tools_cache_has_no_forbidden_readme(project):
    project.replace("gatedeck.yaml", "[secret/]", "[README.md]").write(".gitignore", ".cache/\n").commit()
    agent = StandIn(project)
    project.files(".cache/CACHEDIR.TAG", ".cache/README.md")
    assert agent("complete").code == 0
