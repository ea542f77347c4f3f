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
    assert (
        len(repo.git("log", "-1", "--format=%P").split()) == 2
        and "[x]" in (repo / "changes/notes/tasks.md").read_text()
    )
    assert state(repo) == state(repo.clone()) == "closed" and work.root.exists() == (work.root == repo.root.resolve())


@pytest.mark.parametrize(("path", "said"), [("theirs.txt", "notes/t: exit 1"), ("work.txt", "conflict in work.txt")])
def test_a_merged_result_that_fails_moves_nothing(trees, path, said):
    repo, work = trees
    work.ok("complete", "notes")
    commit_on_main(repo, path, "clash, theirs\n")
    before = branches(repo)
    result = work("finish", "notes")
    assert result.code == 1 and said in result.text
    assert (branches(repo), work.git("branch", "--show-current"), (work / "work.txt").read_text()) == (
        before,
        "notes\n",
        "clash\n",
    )
    assert state(work) != "closed" and not (work / "theirs.txt").exists()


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
    assert repo("finish", "notes").code == 1 and branches(repo) == before and state(work) != "closed"
    assert (repo / "changes/notes/proposal.md").read_text() == "edited on main meanwhile" and repo.records("approval")
    change(repo)
    assert "is kept: it holds files that are in no commit: .env" in repo.ok("finish", "notes").out
    assert (work / ".env").read_text() == "secret"


def test_a_git_ignored_change_folder_is_carried_there_and_back(repo):
    change(repo.write(".gitignore", "changes/\n").commit()).approve("notes")
    work = Repo(repo.ok("isolate", "notes", "--worktree", "--json").json["root"])
    tick(work).write("a").commit().ok("review", "notes", "--verdict", "pass")
    repo.ok("finish", "notes")
    assert "[x]" in (repo / "changes/notes/tasks.md").read_text() and not work.root.exists() and state(repo) == "closed"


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
