"""The git of `finish`: a trial merge that can be taken back, and then moving the target branch."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from ..errors import GitError, RefusedError
from ..git import Git, path_lines
from ..selection import bookkeeping
from ..storage import STATE
from ..words import one_line, some
from ..workspace import Workspace
from .isolating import files_under

# What installers and test runs leave in a checkout, and can make again.
_DISPOSABLE = (
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    "node_modules",
    "target",
    ".venv",
    "build",
    "dist",
)


def uncommitted(git: Git, *options: str) -> list[str]:
    """Of the whole checkout, as paths from the workspace."""
    rows = git.run("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", *options).split("\0")
    return [os.path.relpath(row[3:], git.layout.prefix or ".") for row in rows if row]


def checkout_of(git: Git, branch: str) -> Workspace | None:
    for block in git.run("worktree", "list", "--porcelain").split("\n\n"):
        if f"branch refs/heads/{branch}" in block.split("\n"):
            return Workspace(
                os.path.realpath(f"{block.partition(chr(10))[0].removeprefix('worktree ')}/{git.layout.prefix}")
            )
    return None


@contextmanager
def trial_merge(git: Git, branch: str, target: str) -> Iterator[None]:
    """Holds the merged result in the work's own checkout, where its tools are installed. Neither branch moves."""
    if git.ask("merge-base", "--is-ancestor", target, "HEAD") is not None:
        yield
        return
    trial = f"gatedeck-trial/{branch}"
    git.run("switch", "--quiet", "--force-create", trial)
    try:
        try:
            git.run("merge", "--quiet", "--no-edit", "--no-ff", "--no-verify", "--no-gpg-sign", target)
        except GitError as error:
            conflicts = git.run("diff", "--name-only", "--diff-filter=U").splitlines()
            git.ask("merge", "--abort")
            cause = f"they conflict in {some(conflicts)}" if conflicts else one_line(str(error), 300)
            raise RefusedError(
                f"cannot merge: {cause}; merge the target into {branch} yourself, and finish again"
            ) from None
        yield
    finally:
        git.run("switch", "--quiet", branch)
        git.run("branch", "--quiet", "-D", trial)


def commit_merge(git: Git, parents: list[str], message: str) -> str:
    """A commit, on no branch yet, of HEAD with the uncommitted bookkeeping."""
    with TemporaryDirectory(prefix="gatedeck-") as scratch:
        index = {"GIT_INDEX_FILE": f"{scratch}/index"}
        git.run("read-tree", "HEAD", env=index)
        paths = path_lines([path for path in uncommitted(git) if bookkeeping(path)])
        git.run("update-index", "--add", "--remove", "--stdin", stdin=paths, env=index)
        tree = git.run("write-tree", env=index).strip()
    signing = ["-S"] * (git.ask("config", "--bool", "commit.gpgSign") == "true")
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
        if blob in (carried.get(path), git.ask("rev-parse", "--verify", "--quiet", f"{merge}:./{path}")):
            aside[path] = storage.read(path)
            storage.write(f"{STATE}/before-finish/{path}", aside[path])
            if git.ask("restore", "--source=HEAD", "--staged", "--worktree", "--", f":(literal){path}") is None:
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


def remove_worktree(source: Workspace, target: Workspace, folder: str) -> str:
    """Gives the reason, if it is kept. Ignored files are in no commit, so only known litter may go with it."""
    ignored = set(uncommitted(source.git, "--ignored=matching")) - set(uncommitted(source.git))
    precious = [
        path
        for path in sorted(ignored)
        if os.path.basename(path) not in _DISPOSABLE and not path.startswith(".mission/local")
    ]
    if folder and any(f"{folder}/".startswith(f"{path}/") for path in precious):
        # A change folder that git ignores goes back by hand, and what it replaces is kept.
        for path in files_under(source, folder):
            if os.path.isfile(target.storage.path(path)):
                target.storage.write(f"{STATE}/before-finish/{path}", target.storage.read(path))
            target.storage.write(path, source.storage.read(path))
        precious = [
            path
            for path in precious
            if not all(file.startswith(f"{folder}/") for file in files_under(source, path) or [""])
        ]
    precious += [path for path in uncommitted(source.git) if not bookkeeping(path)]
    if precious:
        return f"it holds files that are in no commit: {some(precious)}"
    top = source.git.run("rev-parse", "--show-toplevel").removesuffix("\n")
    return "" if target.git.ask("worktree", "remove", "--force", top) is not None else "git would not remove it"
