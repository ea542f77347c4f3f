"""The git of `finish`: a trial merge that can be taken back, and then moving the target branch."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from gatedeck.domain.actions.work.isolate import files_under
from gatedeck.domain.errors import GitError, RefusedError
from gatedeck.domain.git.client import Git, path_lines
from gatedeck.domain.model.paths import LOCAL, STATE
from gatedeck.domain.text import join_first, one_line
from gatedeck.domain.workspace import Workspace

# What installers and test runs leave in a checkout, and can make again: by its name, or by a file in it.
_LITTER = ("__pycache__", "node_modules")
_SIGNS_OF_LITTER = ("CACHEDIR.TAG", "pyvenv.cfg")


def uncommitted(git: Git, *options: str) -> list[str]:
    """Of the whole checkout, as paths from the workspace."""
    rows = git.run("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", *options).split("\0")
    return [os.path.relpath(row[3:], git.layout.prefix or ".") for row in rows if row]


def checkout_of(git: Git, branch: str) -> Workspace | None:
    return next((Workspace(root) for root, there in git.worktrees() if there == branch), None)


def _refuse_overwriting_ignored(git: Git, target: str) -> None:
    """Git takes an ignored file for expendable, and a true merge has no option against that."""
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
    """Holds the merged result in the work's own checkout, where its tools are installed. Neither branch moves."""
    if git.is_ancestor(target, "HEAD"):
        yield
        return
    _refuse_overwriting_ignored(git, target)
    trial, merged = f"gatedeck-trial/{branch}", git.commit("HEAD")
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


def commit_merge(git: Git, parents: list[str], records: list[str], message: str) -> str:
    """A commit, on no branch yet, of HEAD with these uncommitted files."""
    with TemporaryDirectory(prefix="gatedeck-") as scratch:
        index = {"GIT_INDEX_FILE": f"{scratch}/index"}
        git.run("read-tree", "HEAD", env=index)
        git.run("update-index", "--add", "--remove", "--stdin", stdin=path_lines(records), env=index)
        tree = git.run("write-tree", env=index).strip()
    signing = ["-S"] if git.query("config", "--bool", "commit.gpgSign") == "true" else []
    return git.run(
        "commit-tree", *signing, *(word for parent in parents for word in ("-p", parent)), "-m", message, tree
    ).strip()


def _set_aside(checkout: Workspace, merge: str, carried: Mapping[str, str]) -> dict[str, bytes]:
    """Clear the uncommitted files that the merge brings anyway: those it has alike, and those that `isolate` copied."""
    git, storage = checkout.git, checkout.storage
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
    """Move a checked-out branch to the merge. Git refuses if it has moved, or if an edit is in the way."""
    aside = _set_aside(checkout, merge, carried)
    try:
        checkout.git.run("merge", "--quiet", "--ff-only", "--no-overwrite-ignore", merge)
    except GitError as error:
        for path, content in aside.items():
            checkout.storage.write(path, content)
        raise RefusedError(f"the target could not move, in {checkout.root}: {one_line(str(error), 400)}") from None


def _is_litter(workspace: Workspace, path: str) -> bool:
    return (
        path.startswith(LOCAL)
        or os.path.basename(path) in _LITTER
        or any(sign in workspace.storage.names(path) for sign in _SIGNS_OF_LITTER)
    )


def _carry_back(source: Workspace, target: Workspace, folder: str, carried: Mapping[str, str]) -> list[str]:
    """A change folder that git ignores goes back by hand. Gives the files that were edited at the target too."""
    files = files_under(source, folder)
    differing = [path for path in files if target.storage.content(path) not in (None, source.storage.read(path))]
    blobs = zip(differing, target.git.hash_files(differing), source.git.hash_files(differing), strict=True)
    theirs = {path: ours for path, blob, ours in blobs if blob != carried.get(path)}
    for path in files:
        if path not in theirs:
            target.storage.write(path, source.storage.read(path))
    return [path for path, ours in theirs.items() if ours != carried.get(path)]


def remove_worktree(
    source: Workspace, target: Workspace, folder: str, carried: Mapping[str, str], merged: Collection[str]
) -> str:
    """Gives the reason, if it is kept. Ignored files are in no commit, so only known litter may go with it."""
    if os.path.isdir(f"{source.git.layout.git_dir}/modules"):
        return "its submodules may hold commits that no other clone has"
    loose = uncommitted(source.git)
    ignored = sorted(set(uncommitted(source.git, "--ignored=matching")) - set(loose))
    precious = [path for path in ignored if not _is_litter(source, path)]
    if folder and any(f"{folder}/".startswith(f"{path}/") for path in precious):
        precious = _carry_back(source, target, folder, carried) + [
            path
            for path in precious
            if not all(file.startswith(f"{folder}/") for file in files_under(source, path) or [""])
        ]
    if precious := precious + [path for path in loose if path not in merged]:
        return f"it holds files that are in no commit: {join_first(precious)}"
    top = source.git.run("rev-parse", "--show-toplevel").removesuffix("\n")
    return "" if target.git.query("worktree", "remove", "--force", top) is not None else "git would not remove it"
