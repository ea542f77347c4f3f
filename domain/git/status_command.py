"""Starts `git status`. This imports little, so that git can read the tree while Python imports the rest."""

import os
from collections.abc import Callable
from contextlib import suppress

from gatedeck.domain.errors import GitError
from gatedeck.domain.git.client import BRANCHES, LAYOUT, Git
from gatedeck.domain.model.paths import OWN_FOLDERS

# `scan` looks inside each submodule itself, where no setting can hide an edit.
_STATUS = (
    *("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"),
    *("--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty"),
    *("--", ".", *(f":(exclude){folder}" for folder in OWN_FOLDERS)),
)


def start_git_status(folder: str) -> None:
    """Starts git early, for a process that is about to evaluate. If git cannot start, the evaluation reports why."""
    if os.path.exists(f"{folder}/.git"):
        with suppress(GitError):
            git = Git(os.path.realpath(folder))
            git.begin_early(*_STATUS)
            git.begin_early(*LAYOUT)
            git.begin_early(*BRANCHES)


def begin_status(git: Git, *, staged: bool) -> Callable[[], str]:
    # A pre-commit hook of `git commit -a` is shown the coming commit in an index of its own.
    if staged and (index := os.environ.get("GIT_INDEX_FILE")):
        return git.start(*_STATUS, env={"GIT_INDEX_FILE": os.path.abspath(index)})
    return git.start(*_STATUS)
