"""`finish` merges into the right branch, only what was checked, and over nothing of the user's."""

import subprocess

import pytest
from repo import Repo, at_a_terminal, wait_until
from stand_in import StandIn

PARTS = """
gates: {whole: grep -q good shared}
sub_missions:
  a: {gates: {unit: ls a}}
  b: {gates: {unit: ls b}}
"""


@pytest.fixture
def runs(tmp_path):
    """The project's check adds a line to this file."""
    return tmp_path / "runs"


@pytest.fixture
def project(repo, runs):
    """Its check fails on a file that says `bad`, and on two that say `clash`."""
    repo.write("check.sh", f"echo >> {runs}\n! grep -r bad src && test $(grep -rl clash src | wc -l) -lt 2\n")
    return repo.write("gatedeck.yaml", "project:\n  checks: {tests: sh check.sh}\n").files("src/base").commit()


def branch_with(repo, name, text="good", path=""):
    repo.switch("-c", name).write(path or f"src/{name}", text).git("add", "-A")
    repo.git("commit", "-qm", f"Work on {name}")
    return repo.switch("main")


def isolated(repo, name):
    return Repo(repo.ok("isolate", name, "--worktree", "--json").json["root"])


def tip(repo, branch="main"):
    return repo.git("rev-parse", branch)


def hook(repo, name, script):
    (repo.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n") / f".git/hooks/{name}").chmod(0o755)


def test_a_green_batch_is_checked_once(project, runs):
    names = [f"w{number}" for number in range(8)]
    for name in names:
        branch_with(project, name)
    project.ok("finish", *names)
    assert (runs.read_text(), project.git("branch"), project.git("status", "-s")) == ("\n", "* main\n", "")
    assert len(list((project / "src").iterdir())) == 9
    project.ok("check")


def test_the_branch_at_fault_is_found_and_the_others_land(project):
    for name, text in {"a": "good", "b": "bad", "c": "clash", "d": "good", "e": "clash"}.items():
        branch_with(project, name, text)
    branch_with(project, "f", "other", "src/a")
    result = project("finish", *"abcdef", "--json")
    assert result.code == 1
    assert [one["branch"] for one in result.json["results"] if one["finished"]] == ["a", "c", "d"]
    assert "conflict in src/a" in result.json["results"][-1]["error"]
    assert project.git("branch", "--format=%(refname:short)").split() == ["b", "e", "f", "main"]
    project.ok("run")


def test_a_branch_that_conflicts_only_with_one_that_fails_lands(project):
    branch_with(branch_with(project, "a", "bad", "src/x"), "b", "good", "src/x")("finish", "a", "b")
    assert (project / "src/x").read_text() == "good"


def test_several_processes_at_once_all_land(project):
    works = [isolated(project, f"w{number}").write(f"src/{number}").commit() for number in range(4)]
    processes = [work.spawn("finish") for work in works]
    assert [(process.communicate(), process.returncode)[1] for process in processes] == [0] * 4
    assert (len(list((project / "src").iterdir())), project.git("status", "-s")) == (5, "")
    assert project.git("branch") == "* main\n"


def test_a_pass_on_identical_content_is_reused(project, runs):
    work = isolated(project, "fix").write("src/new").commit()
    work.ok("run")
    work.ok("finish")
    assert runs.read_text() == "\n"


def test_a_commit_on_the_target_during_the_checks_is_checked_too(repo, tmp_path):
    once = tmp_path / "once"
    commit = f"test -e {once} || (touch {once}; cd {repo.root}; echo > theirs; git add theirs; git commit -qm Theirs)"
    repo.write("gatedeck.yaml", f"project: {{checks: {{t: 'test ! -e theirs -o ! -e src/a; {commit}'}}}}").commit()
    assert "project/t: exit 1" in branch_with(repo, "a")("finish", "a").out
    assert repo.git("log", "-1", "--format=%s") == "Theirs\n"


def test_a_red_target_is_named(project):
    branch_with(project, "a").write("src/base", "bad").commit()
    assert "it fails on main too" in project("finish", "a").out


@pytest.mark.parametrize("before", ["good", "not yet"])
def test_a_missions_gate_may_not_start_to_fail(repo, before):
    work = isolated(repo.mission(PARTS).write("shared", before).commit(), "a")
    result = work.write("a").write("shared", "other").commit()("finish")
    assert result.code == (before == "good")
    assert ("it passes on main" in result.out) == (before == "good")


def test_two_parts_of_a_mission_land_together(repo):
    repo.mission(PARTS).write("shared", "good").commit()
    for name in "ab":
        isolated(repo, name).write(name).commit()
    repo.ok("finish", "a", "b")
    assert repo.progress() == repo.clone().progress() == {"a": "done", "b": "done"}
    assert "nothing to merge" in repo.ok("finish", "M").out


def test_a_weakening_of_another_mission_is_not_merged(repo):
    repo.mission("gates: {unit: grep good a}").files("a").commit().switch("-c", "fix").ok(
        "start", "fix", "--scope", "x"
    )
    repo.replace("mission.yaml", "grep good a", "ls").commit()
    assert "gate unit changed" in repo("finish", "fix", "--verify", "true").out
    repo.write("mission.yaml", repo.git("show", "main:mission.yaml"))
    assert "commit or restore mission.yaml" in repo("finish", "fix").err


@pytest.mark.parametrize("renamed", ["m", "next"])
def test_the_target_outlasts_a_rename(repo, renamed):
    repo.mission("gates: {unit: ls}").commit().switch("-c", "next").files("unreleased").commit().ok("isolate")
    repo.files("a").commit().git("branch", "-m", renamed, "other")
    assert f"into {'other' if renamed == 'next' else 'next'}," in repo.ok("finish").out
    assert repo.git("ls-tree", "--name-only", "main") == "mission.yaml\n"


def test_work_whose_target_is_gone_does_not_go_to_the_default_branch(repo):
    repo.mission("gates: {unit: ls}").commit().switch("-c", "next").files("unreleased").commit().ok("isolate")
    repo.files("a").commit().git("branch", "-D", "next")
    assert "no local branch 'next'" in repo("finish").err


def test_another_clone_does_not_guess_the_target_of_a_renamed_branch(repo):
    repo.mission("gates: {unit: ls}").commit().switch("-c", "next").files("unreleased").commit().ok("isolate")
    clone = repo.files("a").commit().switch("main").clone().switch("next").switch("-c", "other", "origin/m")
    assert "isolated from next, not main" in clone("finish").err


def test_the_default_branch_is_never_deleted(project):
    project.git("branch", "release")
    project.write("src/a").commit().ok("finish", "--into", "release")
    assert project.git("branch") == "* main\n  release\n"


@pytest.mark.parametrize(
    ("method", "subjects"),
    [("merge", ["Merge a"]), ("squash", ["a"]), ("rebase", ["Second", "Work on a"])],
)
def test_the_project_says_how_to_merge(project, method, subjects):
    project.replace("gatedeck.yaml", "project:", f"project:\n  merge: {method}").commit()
    branch_with(project, "a").switch("a").write("src/second").git("add", "-A")
    project.git("commit", "-qm", "Second", "--author", "Author <author@example.invalid>")
    before = tip(project.switch("main").write("src/theirs").commit()).strip()
    project.ok("finish", "a")
    assert project.git("log", "--first-parent", "--format=%s", f"{before}..").splitlines() == subjects
    assert ("Author" in project.git("log", "--format=%an")) == (method != "squash")
    assert (len(list((project / "src").iterdir())), project.git("branch")) == (4, "* main\n")


@pytest.mark.parametrize("method", ["squash", "rebase"])
def test_a_mission_closes_by_any_method(repo, method):
    repo.mission("gates: {unit: ls a}").write("gatedeck.yaml", f"project: {{merge: {method}}}").commit()
    isolated(repo, "M").write("a").commit()
    repo.write("theirs").commit().ok("finish", "M")
    assert repo.clone().ok("status", "--json").json["missions"][0]["state"] == "closed"
    assert repo.git("log", "--merges") == ""


def test_uncommitted_work_is_committed_on_request_and_not_past_a_hook(project):
    work = isolated(project, "fix").write("src/new")
    hook(project, "pre-commit", "echo 'Not so' >&2; exit 1")
    assert "Not so" in work("finish", "--commit", "Add it").err
    assert work.git("status", "-s") == "?? src/new\n"
    hook(project, "pre-commit", "exit 0")
    assert at_a_terminal(work, ["finish"], ("Not committed: src/new", "Add it"))[0] == 0
    assert "Add it" in project.git("log", "--format=%s")


@pytest.mark.parametrize("how", ["edited", "staged", "untracked", "ignored", "overlooked"])
def test_the_users_file_in_the_way_stops_the_merge_before_any_check(project, runs, how):
    path = "src/base" if how in ("edited", "staged", "overlooked") else "src/new"
    branch_with(project, "a", path=path).git("config", "merge.autoStash", "true")
    project.write(".git/info/exclude", "new\n" * (how == "ignored")).write(path, "mine")
    if how == "staged":
        project.git("add", path)
    if how == "overlooked":
        project.git("update-index", "--assume-unchanged", path)
    before = tip(project)
    assert f"would overwrite {path}" in project("finish", "a").err
    assert ((project / path).read_text(), tip(project), runs.exists()) == ("mine", before, False)


def test_the_users_other_edits_stay_as_they_are(project):
    branch_with(project, "a").write("src/base", "staged").git("add", "-A")
    project.write("src/base", "edited").write("notes").ok("finish", "a")
    assert project.git("status", "-s") == "MM src/base\n?? notes\n"


@pytest.mark.parametrize(
    ("name", "script"),
    [
        ("reference-transaction", 'test "$1" != prepared || ! grep -q refs/heads/main'),
        ("reference-transaction", 'test "$1" != prepared || ! grep -q refs/heads/main || test ! -e src/a'),
        ("post-merge", "git reset -q --hard HEAD~1"),
    ],
)
def test_no_hook_makes_it_report_a_merge_that_did_not_happen(project, name, script):
    before = tip(branch_with(project, "a"))
    hook(project, name, script)
    result = project("finish", "a")
    assert (result.code, result.out, tip(project), project.git("status", "-s")) == (1, "", before, "")
    assert tip(project, "a")


@pytest.mark.parametrize("options", ["--squash", "--no-commit", "--no-ff", "-s ours"])
def test_the_branchs_merge_options_change_nothing(project, options):
    branch_with(project, "a").git("config", "branch.main.mergeOptions", options)
    merge = project.ok("finish", "a", "--json").json["merge"]
    assert (tip(project).strip(), project.git("status", "-s")) == (merge, "")


@pytest.mark.parametrize("words", [["bisect", "start", "HEAD", "HEAD~2"], ["rebase", "--exec", "false", "HEAD~1"]])
def test_a_target_that_git_will_come_back_to_is_not_moved(project, words):
    work = isolated(project.commit().commit(), "fix").write("src/new").commit()
    subprocess.run(["git", *words], cwd=project.root, capture_output=True)
    assert "main is in the middle of a" in work("finish").err


def test_a_kept_branch_learns_that_it_is_merged(repo):
    work = isolated(repo.mission("gates: {unit: ls a}").commit(), "M").write("a").commit()
    repo.write("theirs").commit().ok("finish", "M", "--keep")
    assert (work.git("status", "-s"), work("status", "--json").json["missions"][0]["state"]) == ("", "closed")
    assert "main has all of m already" in repo.ok("finish", "M").out
    assert not work.root.exists()


def test_a_second_finish_does_not_merge_the_branch_that_the_first_switched_to(repo, tmp_path):
    gate = f"touch {tmp_path}/began; until test -e {tmp_path}/go; do sleep 0.05; done"
    repo.mission(f"gates: {{unit: '{gate}'}}").commit().switch("-c", "next").files("unreleased").commit().ok("isolate")
    first = repo.files("a").commit().spawn("finish")
    wait_until((tmp_path / "began").exists)
    second = repo.spawn("finish")
    assert "another `finish` is at work" in second.stderr.readline()
    (tmp_path / "go").touch()
    assert "Merged m into next" in first.communicate()[0]
    assert "the branch m is gone" in second.communicate()[1]


def test_the_worktree_of_a_live_agent_is_kept_until_it_has_left(project):
    work = isolated(project, "fix")
    agent = StandIn(work)
    agent.edit("src/new", "good")
    assert "claude is working there" in work.commit().ok("finish").out
    assert "Kept fix" in project.ok("clean").out
    agent.hook("end")
    assert "Removed fix" in project.ok("clean").out
    assert not work.root.exists()


def test_the_board_shows_conflicts_ahead_of_time(project):
    for name, path in {"a": "src/x", "b": "src/x", "c": "src/base", "d": "src/d"}.items():
        isolated(project, name).write(path, name).commit()
    objects = project.write("src/base", "main").commit().git("count-objects")
    found = project("status", "--json").json["conflicts"]
    assert [(one["branch"], one["other"], one["paths"]) for one in found] == [
        ("c", "main", ["src/base"]),
        ("a", "b", ["src/x"]),
    ]
    assert "src/base: conflicts between c and main; merge main into c" in project("status").out
    assert project.git("count-objects") == objects


def test_an_earlier_trials_output_cannot_pass_a_later_one(repo):
    check = "if test -e src/a; then cp src/a built; fi; grep good built"
    repo.write("gatedeck.yaml", f"project: {{checks: {{t: '{check}'}}}}").write(".gitignore", "built\n").commit()
    branch_with(repo, "a").ok("finish", "a")
    repo.switch("-c", "b").git("rm", "src/a")
    assert repo.commit()("finish").code == 1


def test_finishing_a_part_again_does_not_merge_its_target_onwards(repo):
    repo.mission(PARTS).write("shared", "good").commit().switch("-c", "next").files("unreleased").commit()
    isolated(repo, "a").write("a").commit().ok("finish")
    assert "nothing to merge" in repo.ok("finish", "a").out
    assert "unreleased" not in repo.git("ls-tree", "main")


def test_a_branch_gets_the_work_on_top_of_it_before_it_is_merged(project):
    isolated(isolated(project, "a").write("src/a").commit(), "b").write("src/b").commit()
    project.ok("finish", "a", "b")
    assert ((project / "src/b").exists(), project.git("branch")) == (True, "* main\n")


def test_a_new_branch_with_the_old_name_of_a_target_does_not_get_its_work(project):
    isolated(project.switch("-c", "release"), "old").write("src/old").commit()
    project.git("branch", "-m", "release", "release-1")
    isolated(project.switch("-c", "release"), "new")
    assert "into release-1," in project.ok("finish", "old").out


def test_committing_for_the_user_does_what_git_add_does(project, tmp_path):
    work = isolated(project.files(".env", "folder/file").commit(), "fix")
    work.git("rm", "-r", "--cached", ".env")
    work.git("rm", "-r", "folder")
    Repo(tmp_path).files("older/notes")
    (tmp_path / "older").rename(work / "older")
    work.write(".gitignore", ".env").write(".env", "secret").write("folder").ok("finish", "--commit", "Work")
    assert project.git("ls-files", ".env", "folder", "older").split() == ["folder", "older/notes"]


def test_a_project_that_is_a_submodule_has_its_checkout_updated(project, tmp_path):
    outer = Repo.create(tmp_path / "outer")
    outer.git("submodule", "add", project.root, "inner")
    inner = Repo(outer / "inner")
    isolated(inner, "fix").write("src/new").commit().ok("finish")
    assert ((inner / "src/new").exists(), inner.git("status", "-s")) == (True, "")


def test_a_submodules_commit_that_cannot_be_had_is_not_merged(project, tmp_path):
    project.git("submodule", "add", Repo.create(tmp_path / "lib").files("l").commit().root, "lib")
    branch_with(project.commit(), "a").ok("finish", "a")
    project.switch("-c", "b").git("update-index", "--cacheinfo", f"160000,{'1' * 40},lib")
    project.git("commit", "-m", "Another commit of lib")
    assert "this checkout lacks lib" in project.switch("main")("finish", "b").out


def test_a_pass_that_needed_an_ignored_source_file_is_not_reused(repo):
    repo.write("gatedeck.yaml", "project: {checks: {t: sh app}}").write(".gitignore", "lib/").write("app", "").commit()
    work = isolated(repo, "fix").write("lib/x.sh", "true").write("app", ". lib/x.sh").commit()
    work.ok("run")
    assert work("finish").code == 1
