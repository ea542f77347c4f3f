"""`isolate` and `finish`."""

import pytest
from changes import change, tick
from repo import Repo

GATE = "gates: {t: '! cat *.txt | grep -c clash | grep -qv ^[01]$'}"


def branches(repo):
    return repo.git("for-each-ref", "--format=%(refname:short) %(objectname)", "refs/heads")


def state(repo):
    return repo("status", "--json").json["missions"][0]["state"]


@pytest.fixture(params=["branch", "worktree"])
def trees(request, repo):
    """The main checkout, and the one with finished work on a change that was never committed on main."""
    change(repo.write("base.txt", "base\n").commit(), settings=GATE).approve("notes")
    work = Repo(repo.ok("isolate", "notes", "--json", *["--worktree"] * (request.param == "worktree")).json["root"])
    assert (work.git("branch", "--show-current"), work.state("plan")) == ("notes\n", "passed")
    work.ok("start", "notes")
    tick(work).write("work.txt", "clash\n").commit().ok("review", "notes", "--verdict", "pass")
    return repo, work


def commit_on_main(repo, path, text):
    here = repo.git("branch", "--show-current").strip()
    repo.switch("main").write(path, text).git("add", path)
    repo.git("commit", "-qm", "Theirs")
    repo.switch(here)


def test_finish_merges_closes_and_tidies_up(trees):
    repo, work = trees
    commit_on_main(repo, "theirs.txt", "calm\n")
    assert "Merged notes into main" in work.ok("finish", "notes").out
    assert (repo.git("status", "--porcelain", "--branch"), len(branches(repo).splitlines())) == ("## main\n", 1)
    assert len(repo.git("log", "-1", "--format=%P").split()) == 2
    assert "[x]" in (repo / "changes/notes/tasks.md").read_text()
    assert state(repo) == state(repo.clone()) == "closed"
    assert work.root.exists() == (work.root == repo.root.resolve())


@pytest.mark.parametrize(("path", "said"), [("theirs.txt", "notes/t: exit 1"), ("work.txt", "conflict in work.txt")])
def test_a_merged_result_that_fails_moves_nothing(trees, path, said):
    repo, work = trees
    work.ok("complete", "notes")
    commit_on_main(repo, path, "clash, theirs\n")
    before = branches(repo)
    result = work("finish", "notes")
    assert result.code == 1
    assert said in result.text
    assert (branches(repo), work.git("branch", "--show-current"), (work / "work.txt").read_text()) == (
        before,
        "notes\n",
        "clash\n",
    )
    assert state(work) != "closed"
    assert not (work / "theirs.txt").exists()


def test_uncommitted_work_is_refused(trees):
    assert "commit the work first: loose.py" in trees[1].write("loose.py")("finish", "notes").err


def test_an_accepted_risk_is_merged_only_on_a_humans_say(trees, monkeypatch):
    repo, work = trees
    work.write("more.txt", "clash\n").commit().ok("review", "notes", "--verdict", "pass")
    work.ok("accept-risk", "t", "--reason", "Known", "--confirm")
    before = branches(repo)
    assert "accepted risks" in work("finish", "notes").err
    with monkeypatch.context() as patch:
        patch.setenv("CLAUDECODE", "1")
        assert "only a human" in work("finish", "notes", "--confirm").err
    assert branches(repo) == before
    work.ok("finish", "notes", "--confirm")
    assert "finished by Reviewer, with its accepted risks" in repo("history").out


@pytest.mark.parametrize("trees", ["worktree"], indirect=True)
def test_nobodys_files_are_lost(trees):
    repo, work = trees
    repo.write(".git/info/exclude", ".env\n").write("changes/notes/proposal.md", "edited on main meanwhile")
    work.write(".env", "secret")
    before = branches(repo)
    assert repo("finish", "notes").code == 1
    assert branches(repo) == before
    assert state(work) != "closed"
    assert (repo / "changes/notes/proposal.md").read_text() == "edited on main meanwhile"
    assert repo.records("approval")
    change(repo)
    assert "is kept: it holds files that are in no commit: .env" in repo.ok("finish", "notes").out
    assert (work / ".env").read_text() == "secret"


def test_a_git_ignored_change_folder_is_carried_there_and_back(repo):
    change(repo.write(".gitignore", "changes/\n").commit()).approve("notes")
    work = Repo(repo.ok("isolate", "notes", "--worktree", "--json").json["root"])
    tick(work).write("a").commit().ok("review", "notes", "--verdict", "pass")
    repo.ok("finish", "notes")
    assert "[x]" in (repo / "changes/notes/tasks.md").read_text()
    assert not work.root.exists()
    assert state(repo) == "closed"


def test_finish_needs_nothing_to_merge(repo):
    repo.files("a").commit().ok("start", "fix", "--scope", "Mend it")
    assert repo("finish", "fix").code == 1
    assert "nothing to merge" in repo.write("a", "2").ok("finish", "fix", "--verify", "true").out
    assert state(repo.write("a", "3")) == "closed"


def test_a_sub_mission_is_finished_and_its_mission_goes_on(repo):
    repo.files("f").mission(
        "sub_missions: {a: {allowed_paths: a/, gates: {u: ls a}}, b: {depends_on: a, gates: {u: ls}}}"
    ).commit()
    work = Repo(repo.ok("isolate", "a", "--worktree", "--json").json["root"])
    work.ok("start", "a")
    work.write("a/1").commit()
    repo.write("f", "theirs").commit().ok("finish", "a")
    assert repo.progress() == {"a": "done", "b": "ready"}


def test_isolate_takes_over_nothing(repo, tmp_path):
    repo.files("f").mission("gates: {t: ls}").commit().git("branch", "m")
    (tmp_path / "full").mkdir()
    (tmp_path / "full/mine").touch()
    for words in ([], ["--branch=-x"], ["--branch", "new", "--path", tmp_path / "full"]):
        assert repo("isolate", *words).code == 1
    assert len(branches(repo).splitlines()) == 2


@pytest.fixture
def fix(repo):
    """A direct change in a worktree, with one commit."""
    repo.files("a").write(".gitignore", "local.cfg\ntarget\n").commit().ok("start", "fix", "--scope", "Mend it")
    return Repo(repo.ok("isolate", "fix", "--worktree", "--json").json["root"]).files("b").commit()


def test_edits_after_a_completion_are_held_to_the_fence(repo):
    repo.files("f").mission("sub_missions: {a: {allowed_paths: a/, gates: {u: ls}}}").commit().ok("start", "a")
    repo.ok("isolate", "a")
    repo.files("a/1").ok("complete", "a")
    assert "outside the fence: stray" in repo.files("stray").commit()("finish", "a").out
    assert repo("check", "a").code == repo("report", "a").code == 1
    repo.ok("accept-risk", "a/scope", "--reason", "It is harmless", "--confirm")
    repo.ok("finish", "a", "--confirm")


def test_folder_gates_cover_commits_from_before_the_start(repo):
    repo.write("a", "good").write("MUSTS.yml", "checks: {t: {uses: command, with: {run: grep good a}}}").commit()
    repo.switch("-c", "fix").write("a", "bad").commit().ok("start", "fix", "--scope", "Mend it")
    assert "root/t: exit 1" in repo("finish", "fix", "--verify", "true").out
    assert repo.git("show", "main:a") == "good"


@pytest.mark.parametrize("staged", ["b", "."])
def test_work_on_a_branch_that_is_not_checked_out_is_judged_and_merged_from_main(repo, staged):
    repo.files("a").ok("start", "fix", "--scope", "Mend it")
    repo.commit().ok("isolate", "fix")
    repo.files("b").git("add", staged)
    repo.git("commit", "-qm", "Work")
    assert repo.switch("main")("finish", "fix", "--verify", "test ! -e b").code == 1
    assert not repo.records("closing")
    repo.ok("finish", "fix", "--verify", "test -e b")
    assert (state(repo), repo.git("status", "--porcelain"), (repo / "b").exists()) == ("closed", "", True)


def test_the_targets_new_file_does_not_overwrite_an_ignored_one_in_the_worktree(repo, fix):
    repo.write("local.cfg", "default").git("add", "-f", "local.cfg")
    repo.git("commit", "-qm", "Theirs")
    assert "in no commit: local.cfg" in fix.write("local.cfg", "mine").ok("finish", "fix", "--verify", "true").out
    assert (fix / "local.cfg").read_text() == "mine"


@pytest.mark.parametrize("command", ["echo 3 > a", "git commit -q --allow-empty -m Mine"])
def test_what_is_done_in_the_worktree_during_the_checks_is_kept_and_stops_the_merge(repo, fix, command):
    commit_on_main(repo, "a", "2")
    before = repo.git("rev-parse", "main")
    assert "edited while the checks ran" in fix("finish", "fix", "--verify", f"cd {fix.root} && {command}").err
    assert (fix.git("branch", "--show-current"), repo.git("rev-parse", "main")) == ("fix\n", before)
    assert (fix / "a").read_text() == "3\n" or fix.git("log", "-1", "--format=%s") == "Mine\n"


@pytest.mark.parametrize("path", ["data/target", "changes/other/proposal.md"])
def test_a_worktree_with_other_files_is_kept_and_they_are_not_merged(repo, fix, path):
    assert "is kept" in fix.files(path).ok("finish", "fix", "--verify", "true").out
    assert (fix / path).exists()
    assert not (repo / path).exists()


def test_an_edit_that_git_was_told_to_overlook_is_not_lost(fix):
    fix.git("update-index", "--skip-worktree", "a")
    assert "commit the work first: a" in fix.write("a", "mine")("finish", "fix", "--verify", "true").err


@pytest.mark.parametrize("has_own_commit", [True, False])
def test_a_submodule_keeps_a_worktree_only_for_commits_that_exist_nowhere_else(repo, fix, tmp_path, has_own_commit):
    fix.git("submodule", "-q", "add", Repo.create(tmp_path / "lib").files("s").commit().root, "lib")
    if has_own_commit:
        Repo(fix / "lib").switch("-c", "mine").files("t").commit().switch("main")
        repo.write("lib/in the way")
    said = fix.commit().ok("finish", "fix", "--verify", "true").out
    assert ("commits of the submodule lib" in said, fix.root.exists()) == (has_own_commit, has_own_commit)
    assert (repo / "lib/s").exists() != has_own_commit


def test_an_ignored_change_folder_overwrites_no_edit_on_its_way_back(repo):
    change(repo.write(".gitignore", "changes/\n").commit()).approve("notes")
    work = Repo(repo.ok("isolate", "notes", "--worktree", "--json").json["root"])
    tick(work).write("a").commit().ok("review", "notes", "--verdict", "pass")
    repo.write("changes/notes/proposal.md", "A later note")
    work.ok("finish", "notes")
    assert (repo / "changes/notes/proposal.md").read_text() == "A later note"


def test_isolate_names_what_it_leaves_and_a_failure_leaves_no_branch(repo):
    repo.files("a").commit().ok("start", "fix", "--scope", "Mend it")
    assert repo("isolate", "--path", repo / "a/below").code == 2
    assert len(branches(repo).splitlines()) == 1
    assert "stay here: a" in repo.write("a", "2").ok("isolate", "--worktree").err


@pytest.mark.parametrize("late", [False, True])
def test_finishing_a_mission_holds_its_whole_branch_to_the_fences(repo, late):
    repo.files("f").mission("sub_missions: {a: {allowed_paths: a/, gates: {u: ls}}}").commit().switch("-c", "work")
    if late:
        repo.files("stray").commit()
    repo.ok("start", "a")
    assert repo.files("a/1")("complete", "a").code == late
    assert "outside the fence: stray" in repo.files("stray").commit()("finish", "M").out
    assert "stray" not in repo.git("ls-tree", "main")
    repo.git("rm", "stray")
    repo.commit().ok("finish", "M")


def test_a_finished_mission_stays_closed_after_a_pull_with_rebase(repo):
    mine = repo.files("f").mission("allowed_paths: [a]\ngates: {t: ls}").commit().clone()
    mine.switch("-c", "work").files("a").commit().ok("finish")
    repo.write("f", "theirs").commit()
    mine.git("pull", "--rebase")
    assert state(mine) == state(mine.clone("another")) == "closed"
