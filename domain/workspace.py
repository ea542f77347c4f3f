"""Opens a workspace: a folder with definitions in a git repository. Every command and the API start here."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Self

from gatedeck.domain.errors import GatedeckError, GitError
from gatedeck.domain.evaluation.recorded_definitions import with_recorded
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.git.client import Git
from gatedeck.domain.git.status import scan
from gatedeck.domain.git.tree import Tree
from gatedeck.domain.ledger import backups
from gatedeck.domain.ledger.reader import Ledger
from gatedeck.domain.ledger.record_cache import Key
from gatedeck.domain.ledger.worktrees import other_worktrees
from gatedeck.domain.model.base_branch import BaseBranch
from gatedeck.domain.model.board import Board
from gatedeck.domain.model.definitions import Definitions, Problem
from gatedeck.domain.model.metadata import Metadata
from gatedeck.domain.model.records import ISOLATION, Record
from gatedeck.domain.sources.loader import find_metadata, is_in_use, load_definitions
from gatedeck.domain.sources.registry import FORMATS
from gatedeck.domain.system.cache import Cache
from gatedeck.domain.system.storage import Storage

# The hook before each tool opens a workspace and judges nothing, so these are imported only for an evaluation.
if TYPE_CHECKING:
    from gatedeck.domain.evaluation.result import Evaluation
    from gatedeck.domain.model.pending_merge import PendingMerge
    from gatedeck.domain.work.context import MissionContext
    from gatedeck.domain.work.inputs import Inputs


def _is_root(folder: str) -> bool:
    if any(known.is_root(folder) for known in FORMATS):
        return True
    if not os.path.isfile(f"{folder}/.git"):
        return os.path.exists(f"{folder}/.git")
    # A linked worktree is a workspace of its own. A submodule is one only if it has checks.
    with open(f"{folder}/.git", "rb") as link:
        is_submodule = re.search(rb"/modules/(?!.*/worktrees/)", link.read())
    markers = (marker for known in FORMATS for marker in known.submodule_markers)
    return not is_submodule or any(os.path.exists(f"{folder}/{marker}") for marker in markers)


def _isolated_from(checkout: Checkout, ledger: Ledger) -> str:
    """Gives the branch that `isolate` made this one from, if it did. Another clone has only the record of that."""
    branch = checkout.tree.branch or checkout.branch_being_rebased
    if target := checkout.branches.isolated_from(branch):
        return target
    records = [record for record in ledger.readable(ledger.everything(ISOLATION)) if record.branch == branch]
    if not records:
        return ""
    return records[-1].data_of(ISOLATION)["into"]


class Workspace:
    """A folder with definitions. It keeps no state of the work: each `board` or `evaluate` reads that again."""

    def __init__(
        self,
        root: str,
        base_branch: BaseBranch | None = None,
        target: str = "",
        *,
        is_other_worktree: bool = False,
        stands_for: str = "",
        pending_merge: PendingMerge | None = None,
    ) -> None:
        """`stands_for` names the branch whose commit is checked out here, if HEAD is detached from it."""
        self.root = root
        self._stands_for, self._pending_merge = stands_for, pending_merge
        self._base_branch = base_branch
        self._target = target
        self.storage = Storage(root, is_other_worktree=is_other_worktree)
        self.git = Git(root)
        self.cache = Cache(self.storage)
        self._records: dict[Key, Record] = {}

    @classmethod
    def open(cls, path: str | os.PathLike[str] = ".") -> Self:
        """Opens the nearest folder that has definitions, from `path` up to the top of its checkout."""
        start = folder = os.path.realpath(path)
        if not os.path.isdir(start):
            raise GatedeckError(f"{os.fspath(path)} is not a folder")
        for private in (name for known in FORMATS for name in known.private_folders):
            folder = folder.partition(f"/{private}/")[0]
        while not _is_root(folder):
            if folder == os.path.dirname(folder):
                return cls(start)
            folder = os.path.dirname(folder)
        return cls(folder)

    def under(self, base_branch: BaseBranch) -> Workspace:
        """Gives the same folder, judged against a base branch as `verify` does it."""
        return Workspace(self.root, base_branch)

    def going_into(self, target: str, pending_merge: PendingMerge | None = None) -> Workspace:
        """Gives the same folder, with its work measured against this branch."""
        return Workspace(self.root, self._base_branch, target, stands_for=self._stands_for, pending_merge=pending_merge)

    @property
    def is_verifying(self) -> bool:
        return self._base_branch is not None

    def every_storage(self, evaluation: Evaluation | None = None) -> list[Storage]:
        """Gives this worktree's storage, and then those of the others. An evaluation saves asking git for them."""
        others = evaluation.inputs.elsewhere if evaluation else other_worktrees(self.git)
        return [self.storage, *(worktree.storage for worktree in others)]

    def is_in_use(self) -> bool:
        """Tells whether anything here could define a gate. It writes nothing, not even a cache."""
        return is_in_use(self.storage, self.git)

    def metadata(self) -> Metadata:
        return find_metadata(self.storage, self.cache)

    def checkout(self, *, staged: bool = False, meanwhile: Callable[[], object] = tuple) -> Checkout:
        found = scan(self.git, self.cache, staged=staged, meanwhile=meanwhile)
        tree = Tree(self.git, self.cache, found._replace(branch=found.branch or self._stands_for))
        return Checkout(
            self.storage,
            self.git,
            self.cache,
            tree,
            find_metadata(self.storage, self.cache, tree.sparse),
            staged=staged,
            base_branch=self._base_branch,
        )

    def ledger(self) -> Ledger:
        ledger = Ledger(self.storage, self._records)
        ledger.include(self._base_branch.refusals if self._base_branch else ())
        if self._pending_merge:
            ledger.include(pending.record for pending in self._pending_merge.records)
        return ledger

    def inputs(self, *, shared: bool = False, staged: bool = False, definitions: Definitions | None = None) -> Inputs:
        """Reads everything that an evaluation needs. If `definitions` are given, it does not read them again."""
        from gatedeck.domain.work.inputs import Inputs

        ledger = self.ledger()
        checkout = self.checkout(staged=staged, meanwhile=ledger.read_names)
        if not (shared or self._base_branch):
            ledger.recover(backups.lost(checkout))
        definitions = definitions or with_recorded(load_definitions(checkout), ledger)
        elsewhere = other_worktrees(self.git)
        checks = [gate.id for gate in definitions.project.gates if gate.command]
        if checks and not (shared or self._base_branch):
            for worktree in elsewhere:
                ledger.share_runs(worktree.storage, [*checks, f"{definitions.project.id}/integrity"])
        checkout.target_name = self._target or _isolated_from(checkout, ledger)
        return Inputs(checkout, ledger, definitions, elsewhere, shared=shared, pending_merge=self._pending_merge)

    def refreshed(self, context: MissionContext) -> MissionContext:
        """Gives the same mission against the current files and records, for far less than an evaluation."""
        from gatedeck.domain.work.context import contexts_for

        return contexts_for(self.inputs(definitions=context.inputs.definitions))(context.mission)

    def evaluate(self, inputs: Inputs | None = None, *, shared: bool = False, staged: bool = False) -> Evaluation:
        from gatedeck.domain.evaluation.result import Evaluation

        inputs = inputs or self.inputs(shared=shared, staged=staged)
        evaluation = Evaluation(inputs)
        inputs.checkout.save()
        inputs.ledger.save()
        return evaluation

    def board(
        self,
        target: str | None = None,
        *,
        strict: bool = False,
        shared: bool = False,
        staged: bool = False,
        with_conflicts: bool = False,
    ) -> Board:
        """Gives the whole board, or the part that `target` answers for.

        An error from git becomes one of its problems.
        """
        try:
            evaluation = self.evaluate(shared=shared, staged=staged)
        except GitError as error:
            return Board(problems=[Problem("error", ".", None, str(error))])
        board = evaluation.board
        if target is not None and not (board.errors and not board.missions and not board.gates):
            board = evaluation.covering(evaluation.find_all(target))
        if with_conflicts:
            board = board.with_conflicts(evaluation.conflicts)
        return board._replace(strict=strict)
