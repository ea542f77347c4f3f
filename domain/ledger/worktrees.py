"""The repository's other worktrees, whose ledgers tell who holds what."""

from typing import NamedTuple

from gatedeck.domain.git.client import Git
from gatedeck.domain.ledger.reader import Ledger
from gatedeck.domain.system.storage import Storage


class Worktree(NamedTuple):
    branch: str
    ledger: Ledger
    storage: Storage


def other_worktrees(git: Git) -> list[Worktree]:
    if not git.has_other_worktrees:
        return []
    others = ((Storage(root, is_other_worktree=True), branch) for root, branch in git.worktrees() if root != git.root)
    return [Worktree(branch, Ledger(storage, {}), storage) for storage, branch in others]
