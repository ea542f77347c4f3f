"""Does the git work of `finish`: a trial merge that can be undone, and then the move of the target branch."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from gatedeck.domain.actions.work.isolate import files_under
from gatedeck.domain.errors import GitError, RefusedError
from gatedeck.domain.git.client import Git, path_lines
from gatedeck.domain.git.reflog import FINISH_ACTION
from gatedeck.domain.model.paths import LOCAL, STATE
from gatedeck.domain.text import join_first, one_line
from gatedeck.domain.workspace import Workspace

# Folders that installers and test runs can make again. They are known by their name, or by a file in them.
_DISPOSABLE_FOLDERS = ("__pycache__", "node_modules")
_DISPOSABLE_MARKERS = ("CACHEDIR.TAG", "pyvenv.cfg")


def uncommitted(git: Git, *options: str) -> list[str]:
    """Lists the uncommitted files of the whole checkout, as paths relative to the workspace."""
    rows = git.run("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", *options).split("\0")
    return [os.path.relpath(row[3:], git.layout.prefix or ".") for row in rows if row]


def checkout_of(git: Git, branch: str) -> Workspace | None:
    return next((Workspace(root) for root, there in git.worktrees() if there == branch), None)


def _refuse_overwriting_ignored(git: Git, target: str) -> None:
    """Refuses a merge that would overwrite an ignored file.

    Git treats such a file as expendable, and a true merge has no option to prevent that.
    """
    added = git.run("diff", "--name-only", "-z", "--no-renames", "--diff-filter=A", f"HEAD...{target}").split("\0")
    tracked = set(git.run("ls-files", "-z", "--full-name", ":/").split("\0"))
    top = git.run("rev-parse", "--show-toplevel").removesuffix("\n")
    if in_the_way := [path for path in added if path not in tracked and os.path.isfile(f"{top}/{path}")]:
        raise RefusedError(
            f"the merge would overwrite {join_first(in_the_way)}, which is in no commit; move it away first"
        )


def _leave_trial(git: Git, branch: str, trial: str, merged: str) -> None:
    has_commits = git.commit(trial) != merged
    if git.query("switch", "--quiet", branch) is None:
        git.run("stash", "push", "--quiet", "--message", "gatedeck: edited during a trial merge")
        git.run("switch", "--quiet", branch)
        if not has_commits:
            git.query("branch", "--quiet", "-D", trial)
        raise RefusedError("files were edited during the trial merge, so nothing is merged; `git stash` has the edits")
    if has_commits:
        raise RefusedError(f"somebody committed during the trial merge, so nothing is merged; {trial} has the commits")
    git.run("branch", "--quiet", "-D", trial)


@contextmanager
def trial_merge(git: Git, branch: str, target: str) -> Iterator[None]:
    """Checks out the merged result in the work's own checkout, where its tools are installed. Neither branch moves."""
    if git.is_ancestor(target, "HEAD"):
        yield
        return
    _refuse_overwriting_ignored(git, target)
    trial = f"gatedeck-trial/{branch}"
    merged = git.commit("HEAD")
    if git.query("switch", "--quiet", "--create", trial) is None:
        raise RefusedError(f"{trial} is left from an earlier trial merge; take what you need from it, and delete it")
    try:
        try:
            git.run("merge", "--quiet", "--no-edit", "--no-ff", "--no-verify", "--no-gpg-sign", target)
        except GitError as error:
            conflicts = git.run("diff", "--name-only", "--diff-filter=U").splitlines()
            git.query("merge", "--abort")
            cause = f"they conflict in {join_first(conflicts)}" if conflicts else one_line(str(error), 300)
            remedy = f"merge the target into {branch} yourself, and finish again"
            raise RefusedError(f"cannot merge: {cause}; {remedy}") from None
        merged = git.commit("HEAD")
        yield
    finally:
        _leave_trial(git, branch, trial, merged)


def _commit(git: Git, start: str, files: list[str], parents: list[str], message: str) -> str:
    """Makes a commit of `start` plus these uncommitted files. The commit is on no branch."""
    with TemporaryDirectory(prefix="gatedeck-") as scratch:
        index = {"GIT_INDEX_FILE": f"{scratch}/index"}
        git.run("read-tree", start, env=index)
        git.run("update-index", "--add", "--remove", "--stdin", stdin=path_lines(files), env=index)
        tree = git.run("write-tree", env=index).strip()
    options = []
    if git.query("config", "--bool", "commit.gpgSign") == "true":
        options.append("-S")
    for parent in dict.fromkeys(parents):
        options += ["-p", parent]
    return git.run("commit-tree", *options, "-m", message, tree).strip()


def commit_merge(git: Git, target: str, work: str, records: list[str], message: str) -> str:
    """Makes the merge of two commits, with the content of HEAD and these uncommitted files. It is on no branch yet."""
    if records:
        # A rebase drops merge commits, so the records get a commit of their own.
        work = _commit(git, work, records, [work], "Record the completion")
    return _commit(git, "HEAD", records, [target, work], message)


def _set_aside(checkout: Workspace, merge: str, carried: Mapping[str, str]) -> dict[str, bytes]:
    """Clears the uncommitted files that the merge brings anyway, and gives their contents.

    These are the files that are the same in the merge, and those that `isolate` copied.
    """
    git = checkout.git
    storage = checkout.storage
    paths = [path for path in uncommitted(git) if not path.startswith("../") and os.path.isfile(storage.path(path))]
    incoming = set(git.run("diff", "--name-only", "-z", "--no-renames", "--relative", "HEAD", merge).split("\0"))
    paths = [path for path in paths if path in incoming]
    aside = {}
    for path, blob in zip(paths, git.hash_files(paths), strict=True):
        if blob in (carried.get(path), git.resolve(f"{merge}:./{path}")):
            aside[path] = storage.read(path)
            storage.write(f"{STATE}/before-finish/{path}", aside[path])
            if git.query("restore", "--source=HEAD", "--staged", "--worktree", "--", f":(literal){path}") is None:
                storage.remove(path)
    return aside


def advance(checkout: Workspace, merge: str, carried: Mapping[str, str]) -> None:
    """Moves a checked-out branch to the merge. Git refuses if the branch has moved, or if an edit is in the way."""
    aside = _set_aside(checkout, merge, carried)
    try:
        options = ("--quiet", "--ff-only", "--no-overwrite-ignore")
        checkout.git.run("merge", *options, merge, env={"GIT_REFLOG_ACTION": FINISH_ACTION})
    except GitError as error:
        for path, content in aside.items():
            checkout.storage.write(path, content)
        raise RefusedError(f"the target could not move, in {checkout.root}: {one_line(str(error), 400)}") from None


def _is_disposable(workspace: Workspace, path: str) -> bool:
    return (
        path.startswith(LOCAL)
        or os.path.basename(path) in _DISPOSABLE_FOLDERS
        or any(sign in workspace.storage.names(path) for sign in _DISPOSABLE_MARKERS)
    )


def _copy_back(source: Workspace, target: Workspace, folder: str, carried: Mapping[str, str]) -> list[str]:
    """Copies a git-ignored change folder back to the target. Gives the files that were edited there too."""
    files = files_under(source, folder)
    differing = [path for path in files if target.storage.content(path) not in (None, source.storage.read(path))]
    blobs = zip(differing, target.git.hash_files(differing), source.git.hash_files(differing), strict=True)
    edited_at_target = {
        path: source_blob for path, target_blob, source_blob in blobs if target_blob != carried.get(path)
    }
    for path in files:
        if path not in edited_at_target:
            target.storage.write(path, source.storage.read(path))
    return [path for path, source_blob in edited_at_target.items() if source_blob != carried.get(path)]


def _has_only_files_of(workspace: Workspace, path: str, folder: str) -> bool:
    """Tells whether there are files under `path`, and all of them are in `folder`."""
    files = files_under(workspace, path)
    return bool(files) and all(file.startswith(f"{folder}/") for file in files)


def remove_worktree(
    source: Workspace, target: Workspace, folder: str, carried: Mapping[str, str], merged: Collection[str]
) -> str:
    """Removes a worktree, or gives the reason for keeping it.

    Ignored files are in no commit, so only those that are known to be disposable may be removed with it.
    """
    if os.path.isdir(f"{source.git.layout.git_dir}/modules"):
        return "its submodules may hold commits that no other clone has"
    loose = uncommitted(source.git)
    ignored = sorted(set(uncommitted(source.git, "--ignored=matching")) - set(loose))
    unsaved = [path for path in ignored if not _is_disposable(source, path)]
    if folder and any(f"{folder}/".startswith(f"{path}/") for path in unsaved):
        conflicts = _copy_back(source, target, folder, carried)
        unsaved = conflicts + [path for path in unsaved if not _has_only_files_of(source, path, folder)]
    unsaved += [path for path in loose if path not in merged]
    if unsaved:
        return f"it holds files that are in no commit: {join_first(unsaved)}"
    top = source.git.run("rev-parse", "--show-toplevel").removesuffix("\n")
    if target.git.query("worktree", "remove", "--force", top) is None:
        return "git would not remove it"
    return ""
