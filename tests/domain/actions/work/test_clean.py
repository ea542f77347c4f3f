"""`clean` removes what has landed, and nothing else."""

import shutil

import pytest
from repo import Repo


@pytest.fixture
def project(repo):
    repo.write("gatedeck.yaml", "project: {checks: {t: ls}, setup: mkdir -p built && date > built/out}")
    repo.write(".gitignore", ".env\nbuilt/\nnode_modules/\n*.db\n__pycache__\n").write(".worktreeinclude", ".env\n")
    return repo.files("base").commit().write(".env", "secret")


@pytest.fixture
def work(project):
    work = Repo(project.ok("isolate", "fix", "--worktree", "--json").json["root"])
    return work.write("new", "one\n").commit().write("new", "two\n").commit()


def branches(repo):
    return repo.git("branch", "--format=%(refname:short)").split()


@pytest.mark.parametrize("edited_later", [False, True])
@pytest.mark.parametrize("words", ["merge --no-edit fix", "merge --squash fix", "cherry-pick fix~1 fix"])
def test_work_that_landed_by_any_kind_of_merge_goes(project, work, words, edited_later):
    project.write("theirs").commit().git(*words.split())
    project.commit()
    if edited_later:
        project.write("new", "three\n").commit()
    assert "Would remove fix" in project.ok("clean", "--dry-run").out
    assert work.root.exists()
    assert "Removed fix" in work.ok("clean").out
    assert (branches(project), work.root.exists()) == (["main"], False)


def test_work_that_landed_only_on_the_remote_goes(project):
    mine = project.clone().switch("-c", "fix").write("new").commit().switch("main")
    project.write("new").commit()
    mine.git("fetch")
    mine.ok("clean")
    assert branches(mine) == ["main"]


def test_work_that_is_unmerged_partly_merged_or_not_begun_stays(project, work):
    project.ok("isolate", "fresh", "--worktree")
    project.git("branch", "bookmark")
    project.git("cherry-pick", "fix~1")
    assert project.ok("clean").out == "No branch has work that has landed.\n"


@pytest.mark.parametrize(
    "path", ["node_modules/a/index.js", "src/__pycache__/a.pyc", ".cache/CACHEDIR.TAG", ".venv/pyvenv.cfg", "twin.db"]
)
def test_what_can_be_had_again_keeps_nothing(project, work, path):
    work.files(path).write(".cache/.gitignore", "*").files(".cache/CACHEDIR.TAG")
    project.files("twin.db").git("merge", "fix")
    project.ok("clean")
    assert not work.root.exists()


@pytest.mark.parametrize("path", [".env", "built/out", "built/mine", "data.db", "notes", "new"])
def test_a_file_that_exists_nowhere_else_keeps_its_worktree(project, work, path):
    project.git("merge", "fix")
    work.write(path, "my only copy")
    assert f"in no commit: {path}." in project.ok("clean").out
    assert ((work / path).read_text(), branches(project)) == ("my only copy", ["fix", "main"])


def test_a_version_that_is_only_staged_keeps_its_worktree(project, work):
    project.git("merge", "fix")
    work.write("new", "staged").git("add", "new")
    work.write("new", "two\n")
    assert "in no commit: new." in project.ok("clean").out


def test_a_locked_worktree_stays_and_a_deleted_one_is_forgotten(project, work):
    project.git("merge", "fix")
    project.git("worktree", "lock", work.root)
    assert "it is locked" in project.ok("clean").out
    project.git("worktree", "unlock", work.root)
    shutil.rmtree(work.root)
    project.ok("clean")
    assert (branches(project), project.git("worktree", "list").count("\n")) == (["main"], 1)


def test_a_branch_that_other_work_goes_into_stays(project, work):
    work.ok("isolate", "on-top", "--worktree")
    project.git("merge", "fix")
    project.ok("clean")
    assert branches(project) == ["fix", "main", "on-top"]


def test_commits_that_undo_each_other_have_not_landed(project, work):
    work.git("rm", "new")
    work.commit()
    assert project.ok("clean").out == "No branch has work that has landed.\n"


def test_an_old_folder_that_was_moved_in_keeps_its_worktree(project, tmp_path):
    Repo(tmp_path).files("older/data.db")
    work = Repo(project.ok("isolate", "fix", "--worktree", "--json").json["root"]).files("new").commit()
    (tmp_path / "older").rename(work / "older")
    assert "in no commit: older/data.db" in project.ok("finish", "fix").out
