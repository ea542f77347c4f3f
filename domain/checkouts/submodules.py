"""Checks out submodules, from the repository's other checkouts where they have them."""

import os
import re
import shutil
from collections.abc import Collection, Sequence
from contextlib import suppress

from gatedeck.domain.errors import GitError
from gatedeck.domain.git.client import NO_HOOKS, Git

# Fetching from a folder is safe here, since the folder is the user's own checkout.
_SETTINGS = (NO_HOOKS, "protocol.file.allow=always", "submodule.recurse=false", "fetch.recurseSubmodules=false")


def submodules_of(top: str) -> dict[str, str]:
    """Gives the commit that the index has for each submodule."""
    if not os.path.exists(f"{top}/.gitmodules"):
        return {}
    found = re.findall(r"(?:^|(?<=\0))160000 (\w+) 0\t([^\0]*)", Git(top).run("ls-files", "-z", "--stage"))
    return {path: commit for commit, path in found}


def is_checked_out(folder: str) -> bool:
    return os.path.exists(f"{folder}/.git")


def _clone(original: str, folder: str) -> None:
    """The clone gets the original's remote, so that it tells pushed commits from others as the original does."""
    Git(original, *_SETTINGS).run("clone", "--quiet", "--no-checkout", "--origin=origin", "--", original, folder)
    git = Git(folder, *_SETTINGS)
    git.run("fetch", "--quiet", "--prune", "--no-tags", original, "+refs/remotes/origin/*:refs/remotes/origin/*")
    if url := Git(original).query("config", "remote.origin.url"):
        git.run("config", "remote.origin.url", url)


def _check_out(top: str, path: str, commit: str, originals: Sequence[str], *, force: bool) -> None:
    folder = f"{top}/{path}"
    if not is_checked_out(folder) and not originals:
        Git(top).run("--literal-pathspecs", "submodule", "--quiet", "update", "--init", "--checkout", "--", path)
        return
    if not is_checked_out(folder):
        _clone(originals[0], folder)
        force = True
    git = Git(folder, *_SETTINGS)
    for place in (*originals, "origin"):
        if not git.resolve(f"{commit}^{{commit}}"):
            git.query("fetch", "--quiet", "--no-tags", place, commit)
    git.run("checkout", "--quiet", "--detach", "--force" if force else "--no-overwrite-ignore", commit)
    if force:
        git.run("clean", "-ffdxq")


def check_out_submodules(
    top: str, other_tops: Sequence[str], *, only: Collection[str] | None = None, force: bool = False
) -> list[str]:
    """Brings submodules to the index's commits, at any depth. Gives those for which that failed.

    `force` is for a private checkout. Without it, git refuses to overwrite an edit.
    """
    failed = []
    for path, commit in submodules_of(top).items():
        if only is not None and path not in only:
            continue
        originals = [f"{other}/{path}" for other in other_tops if is_checked_out(f"{other}/{path}")]
        with suppress(GitError):
            _check_out(top, path, commit, originals, force=force)
            if is_checked_out(f"{top}/{path}"):
                failed += [f"{path}/{inner}" for inner in check_out_submodules(f"{top}/{path}", originals, force=force)]
                continue
        failed.append(path)
        if force:
            # An empty submodule keeps the gates from running, where one at another commit would let them pass.
            shutil.rmtree(f"{top}/{path}", ignore_errors=True)
            os.makedirs(f"{top}/{path}", exist_ok=True)
    return failed
