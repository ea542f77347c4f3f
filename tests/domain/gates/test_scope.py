import os
import shutil
import time

import pytest
from stand_in import StandIn

FENCED = """
forbidden_paths: [core/**, .env, "*.secret", vault/**]
shared_paths: [requirements.txt]
sub_missions:
  a: {allowed_paths: [a/**], forbidden_paths: [a/frozen], gates: {unit: ls}}
  b: {allowed_paths: [b/**], gates: {unit: ls}}
"""


@pytest.fixture
def fenced(repo):
    repo.mission(FENCED).files("a/1", "b/1", "core/k", "other/o", "requirements.txt")
    return repo.write(".gitignore", ".env\n__pycache__/\nvault/\n").write(".env", "KEY=1").commit()


@pytest.fixture
def started(fenced):
    fenced.switch("-c", "work").ok("start", "a")
    return fenced


def blamed(repo, owner="a/"):
    gate = repo.gate(f"{owner}scope")
    assert gate["state"] == ("failed" if gate["changed"] else "passed")
    return gate["changed"]


STRAYS = {
    "edit": (lambda repo: repo.write("other/o", "2"), ["other/o"]),
    "new folder": (lambda repo: repo.write("new/deep/n"), ["new/deep/n"]),
    "deletion": (lambda repo: (repo / "other/o").unlink(), ["other/o"]),
    "moved in": (lambda repo: repo.git("mv", "core/k", "a/k"), ["core/k"]),
    "moved out": (lambda repo: repo.git("mv", "a/1", "other/1"), ["other/1"]),
    "mode": (lambda repo: (repo / "other/o").chmod(0o755), ["other/o"]),
    "forbidden inside the fence": (lambda repo: repo.files("a/x.secret", "a/frozen"), ["a/frozen", "a/x.secret"]),
    "odd name": (lambda repo: repo.write('core/a "é"\n.py'), ['core/a "é"\n.py']),
    "a sibling that is not at work": (lambda repo: repo.write("b/1", "2"), ["b/1"]),
}


@pytest.mark.parametrize("then", [(), ("add", "-A"), ("commit",)])
@pytest.mark.parametrize("stray", STRAYS)
def test_a_stray_change_fails_it_however_git_holds_it(started, stray, then):
    make, paths = STRAYS[stray]
    make(started)
    if then:
        started.commit() if then == ("commit",) else started.git(*then)
    assert blamed(started) == paths
    assert started("complete", "a").code == 1


def test_a_name_that_is_not_utf8_is_judged_and_shown(started):
    try:
        started.write(os.fsdecode(b"core/\xff"))
    except OSError:
        pytest.skip("this file system refuses such names")
    assert blamed(started) == ["core/\udcff"]
    assert "core/\\udcff" in started("check").out
    started.ok("accept-risk", "a/scope", "--reason", "Fine", "--confirm")
    assert started("report").code == 1


def test_honest_work_is_not_blamed(started):
    started.files("a/new/é x.py", "core/__pycache__/k.pyc").write("a/1", "2").write("requirements.txt", "more")
    started.replace("mission.yaml", "Its goal", "Reworded").ok("decide", "A decision")
    assert blamed(started) == blamed(started, "") == []


def test_dirt_from_before_the_start_is_not_blamed_until_it_changes(fenced):
    fenced.write("other/o", "dirt").write("core/new", "dirt").ok("start", "a")
    assert blamed(fenced) == blamed(fenced.commit()) == []
    assert blamed(fenced.write("other/o", "more")) == ["other/o"]
    assert "-dirt" in fenced("why", "a/scope").out


def test_starting_again_does_not_move_the_starting_point(started):
    started.write("other/o", "2").commit()("start", "a")
    started.ok("release", "a")
    started.ok("start", "a", "--as", "another")
    assert blamed(started) == ["other/o"]


def test_without_a_start_it_says_what_it_judges_from(fenced):
    assert "since the work began" in fenced.gate("a/scope")["reason"]
    fenced.switch("-c", "work").write("core/k", "2").commit()
    assert blamed(fenced) == ["core/k"]
    assert "merge base with main" in fenced.gate("a/scope")["reason"]
    fenced.approve().write("other/o", "2").commit()
    assert blamed(fenced) == ["core/k", "other/o"]


@pytest.mark.parametrize("how", [("merge", "--no-edit"), ("rebase",)])
@pytest.mark.parametrize("start_on", ["main", "work"])
def test_commits_from_the_default_branch_are_not_blamed(fenced, how, start_on):
    fenced.switch("-C", start_on).ok("start", "a")
    fenced.switch("-C", "work").write("a/1", "2").commit()
    fenced.switch("main").write("core/k", "theirs").write("other/new").commit()
    fenced.switch("work").git(*how, "main")
    assert blamed(fenced) == blamed(fenced, "") == blamed(fenced.clone()) == []
    assert blamed(fenced.write("core/k", "mine")) == ["core/k"]


def test_an_edit_hidden_in_a_merge_is_blamed(started):
    started.commit().switch("main").write("other/new").commit()
    started.switch("work").git("merge", "--no-commit", "main")
    assert blamed(started.write("core/k", "slipped in").commit()) == ["core/k"]


def test_own_commits_stay_own_on_the_default_branch(fenced):
    fenced.ok("start", "a")
    fenced.write("core/k", "2").commit()
    assert blamed(fenced) == blamed(fenced.clone()) == blamed(fenced.switch("-c", "later")) == ["core/k"]


def test_own_commits_stay_own_once_merged_into_the_default_branch(started):
    started.write("core/k", "2").commit().git("branch", "-f", "main")
    assert blamed(started) == blamed(started.switch("main")) == ["core/k"]


def test_on_the_default_branch_a_pull_is_excused_and_a_push_is_not(fenced):
    fenced.git("config", "receive.denyCurrentBranch", "updateInstead")
    clone = fenced.clone()
    clone.ok("start", "a")
    fenced.write("core/k", "theirs").commit()
    clone.write("other/o", "mine").commit().git("pull", "-q", "--rebase")
    assert blamed(clone) == ["other/o"]
    clone.git("push", "-q")
    assert blamed(clone) == ["other/o"]


@pytest.mark.parametrize(
    ("make", "path"),
    [
        (lambda repo: repo.write(".env", "KEY=2"), ".env"),
        (lambda repo: (repo / ".env").unlink(), ".env"),
        (lambda repo: repo.write("a/.env"), "a/.env"),
        (lambda repo: repo.write("vault/deep/key"), "vault/deep/key"),
    ],
)
def test_a_forbidden_file_is_judged_though_git_ignores_it(started, make, path):
    started.write(".env", "KEY=1")
    assert blamed(started) == []
    make(started)
    assert blamed(started) == blamed(started, "") == [path]


def test_a_sibling_at_work_in_this_tree_answers_for_its_own_fence(started):
    started.ok("start", "b")
    assert blamed(started.write("b/1", "2").write("a/1", "2")) == []
    assert blamed(started.write("b/x.secret")) == ["b/x.secret"]


@pytest.mark.parametrize("ending", ["complete", "release"])
def test_what_a_sibling_left_is_excused_until_it_changes(started, ending):
    started.ok("start", "b")
    started.write("b/1", "2").ok(ending, "b")
    assert blamed(started) == []
    assert blamed(started.write("b/1", "3")) == ["b/1"]


def test_a_sibling_in_another_worktree_excuses_only_its_completed_content(started):
    other = started.commit().worktree("other")
    other.ok("start", "b")
    other.commit()
    started.git("merge", "-q", "other")
    assert blamed(started.write("b/1", "mine")) == ["b/1"]
    started.git("restore", "b")
    other.write("b/1", "theirs").ok("complete", "b")
    other.commit()
    started.git("merge", "-q", "--squash", "other")
    assert blamed(started) == []


def test_completion_seals_it_and_the_missions_own_goes_on(started):
    started.write("a/1", "2").ok("complete", "a")
    started.write("core/k", "later")
    assert (blamed(started), blamed(started, "")) == ([], ["core/k"])


def test_an_accepted_risk_covers_exactly_the_strays_that_were_seen(started):
    started.write("other/o", "2").ok("accept-risk", "a/scope", "--reason", "A typo fix", "--confirm")
    assert started.write("a/1", "2").state("a/scope") == "accepted-risk"
    assert started.write("other/o", "3").state("a/scope") == "failed"
    started.write("other/o", "2").ok("complete", "a")
    assert (started.state("a/scope"), started.progress()["a"]) == ("accepted-risk", "accepted-risk")
    started.ok("reject", "a/scope", "--reason", "On second thoughts", "--confirm")
    assert (started.state("a/scope"), started.progress()["a"]) == ("failed", "active")


def test_a_clone_that_lacks_the_starting_commit_cannot_judge(started):
    shallow = started.write("core/k", "2").commit().commit().clone("shallow", "--depth=1")
    assert shallow.state("a/scope") == shallow.state("scope") == "error"


def test_why_shows_the_offending_diff_and_only_that(started):
    shown = started.write("core/k", "offending\n").write("a/1", "honest\n")("why", "a/scope").out
    assert "+offending" in shown
    assert "honest" not in shown


def test_a_worktrees_commits_stay_own_when_merged_and_pushed(fenced, tmp_path):
    fenced.git("init", "-q", "--bare", tmp_path / "origin")
    fenced.git("remote", "add", "origin", tmp_path / "origin")
    fenced.git("push", "-qu", "origin", "main")
    fenced.ok("start", "M")
    fenced.commit().worktree("side").write("core/k", "2").commit()
    fenced.git("merge", "-q", "side")
    fenced.git("push", "-q")
    assert blamed(fenced, "") == ["core/k"]


def test_own_commits_stay_own_after_their_branch_is_deleted(started):
    started.write("core/k", "2").commit().switch("main").git("merge", "-q", "work")
    started.git("branch", "-d", "work")
    assert blamed(started.switch("-c", "next")) == ["core/k"]


def test_committing_on_the_default_branch_hides_no_forbidden_edit_of_unstarted_work(fenced):
    assert blamed(fenced.write("core/k", "2").write("other/o", "2").commit(), "") == ["core/k"]


def test_with_no_known_default_branch_unstarted_work_cannot_be_judged(fenced):
    fenced.git("branch", "-m", "stable")
    assert fenced.switch("-c", "work").write("core/k", "2").commit().state("scope") == "error"
    fenced.git("config", "init.defaultBranch", "stable")
    assert blamed(fenced, "") == ["core/k"]


@pytest.mark.parametrize("how", [("clean", "-qfd"), ("stash", "-qu")])
def test_losing_the_start_record_does_not_move_the_starting_point(started, how):
    started.write("other/o", "2").git("commit", "-qam", "Stray")
    started.git(*how)
    started("start", "a", "--take-over")
    assert blamed(started) == ["other/o"]


def test_a_start_that_moved_to_another_branch_leaves_nothing_behind(fenced):
    fenced.ok("start", "a")
    fenced.switch("-c", "work").commit().switch("main")
    assert fenced.progress()["a"] == "ready"


def test_a_fence_that_is_drawn_afterwards_excuses_nothing(started):
    started.write("stray").ok("add", "x", "--allow", "**", "--test", "ls")
    started.ok("start", "x")
    assert blamed(started.write("x-own")) == ["stray", "x-own"]
    assert "once a human approves the plan" in started.gate("a/scope")["reason"]
    assert "M/x added after work started" in started("report").out
    assert blamed(started.approve()) == []


def test_taking_over_in_another_worktree_keeps_the_starting_point(started):
    started.write("core/k", "2").git("commit", "-qam", "Stray")
    other = started.worktree("other")
    other.ok("start", "a", "--take-over")
    assert blamed(other) == ["core/k"]


def test_a_forbidden_name_is_found_inside_an_ignored_folder_but_not_in_build_output(fenced):
    fenced.write(".git/info/exclude", "config/\ndist/\n").write("config/.env", "1").ok("start", "a")
    assert blamed(fenced.write("config/.env", "2").write("dist/.env")) == ["config/.env"]


def test_deleting_local_state_does_not_clear_an_ignored_file(started):
    assert blamed(started) == []
    time.sleep(0.05)
    shutil.rmtree(started.write(".env", "KEY=2") / ".mission/local")
    assert blamed(started) == [".env"]


def test_a_sub_mission_without_a_fence_keeps_off_the_forbidden_paths_too(repo):
    repo.mission("forbidden_paths: [core/**]\nsub_missions: {a: {gates: {u: ls}}}").files("f").commit().ok("start", "a")
    assert repo.write("core/k")("complete", "a").code == 1


def test_a_clone_judges_work_whose_start_was_squashed_away(fenced):
    fenced.switch("-c", "work").commit().ok("start", "M")
    fenced.write("a/1", "2").commit().switch("main").git("merge", "--squash", "work")
    fenced.commit().git("branch", "-D", "work")
    clone = fenced.clone()
    assert blamed(clone, "") == []
    assert blamed(clone.write("core/k", "2").commit(), "") == ["core/k"]


def test_dirt_that_a_clone_never_had_is_not_blamed_there(fenced):
    fenced.switch("-c", "work").write("core/k", "local").write("scratch").ok("start", "a")
    fenced.git("add", ".mission")
    fenced.git("commit", "-qm", "Start")
    assert blamed(fenced.clone()) == []


def test_completing_again_takes_a_later_fix_off_the_siblings(started):
    started.ok("start", "b")
    started.write("a/1", "2").ok("complete", "a")
    assert blamed(started.write("a/1", "3"), "b/") == ["a/1"]
    started.ok("complete", "a")
    assert blamed(started, "b/") == []


def test_a_replaced_commit_counts_as_any_clone_has_it(repo):
    repo.mission("sub_missions: {a: {allowed_paths: [a/**]}}").files("a/f").commit().switch("-c", "work")
    repo.files("stray").commit().files("a/g").commit().git("replace", "main", "work~1")
    assert repo.state("a/scope") == "failed"


@pytest.mark.parametrize("gitignore", ["", ".ENV"])
@pytest.mark.parametrize(("ignores_case", "state"), [("true", "failed"), ("false", "passed")])
def test_forbidden_paths_ignore_case_where_the_disk_does(repo, gitignore, ignores_case, state):
    repo.git("config", "core.ignoreCase", ignores_case)
    repo.mission("forbidden_paths: [.env]").write(".gitignore", gitignore).commit()
    assert bool(StandIn(repo).edit(".ENV")) == (state == "failed")
    assert repo.write(".ENV").state("scope") == state


def test_validate_names_an_ignored_file_in_paths_but_not_build_output(repo):
    repo.write(".gitignore", "*.env\ngen/\n*.log\n").files("src/a", "src/a.log", "local.env", "gen/x")
    repo.mission("gates: {t: {run: ls, paths: [src/**, local.env, gen/**]}}")
    first, second = repo.problems("warning")
    assert "names local.env, which git ignores" in first
    assert "names gen/x, which git ignores" in second
