"""The repository's other worktrees, whose ledgers tell who holds what."""

import os
from typing import NamedTuple

from .git import Git
from .ledger import Ledger
from .storage import Storage


class Worktree(NamedTuple):
    branch: str
    ledger: Ledger
    storage: Storage


def other_worktrees(git: Git) -> list[Worktree]:
    if not os.path.isdir(f"{git.layout.common_dir}/worktrees"):
        return []
    found = []
    for block in git.run("worktree", "list", "--porcelain").split("\n\n"):
        fields = {key: value for key, _, value in (line.partition(" ") for line in block.split("\n"))}
        root = os.path.realpath(f"{fields.get('worktree')}/{git.layout.prefix}")
        if "worktree" in fields and root != git.root:
            branch = fields.get("branch", fields.get("HEAD", "")[:12]).removeprefix("refs/heads/")
            found.append(Worktree(branch, Ledger(storage := Storage(root), {}), storage))
    return found
