"""A branch that is to be merged: what goes into the merge, and whether its own gates allow that."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from gatedeck.domain.actions.decide.common import as_human
from gatedeck.domain.actions.work.complete import choose_command, complete, is_only_work
from gatedeck.domain.actions.work.finish.locate import Request
from gatedeck.domain.actions.work.finish.uncommitted import (
    commit_work,
    ignored_metadata,
    metadata_entries,
    uncommitted_work,
)
from gatedeck.domain.agents.conflicts import unresolved_files
from gatedeck.domain.agents.launches import LaunchFiles
from gatedeck.domain.checkouts.private import private_checkout
from gatedeck.domain.checkouts.update import checkout_of, refuse_if_busy
from gatedeck.domain.errors import ChangedError, RefusedError
from gatedeck.domain.evaluation.current_work import work_in_hand
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.git.client import Git
from gatedeck.domain.git.merge import Merger
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.board import ACCEPTED_RISK, CLOSED, Board, GateStatus
from gatedeck.domain.model.definitions import Mission, Owner
from gatedeck.domain.model.paths import LEDGER, OWN_FOLDERS
from gatedeck.domain.model.pending_merge import PendingMerge, PendingRecord
from gatedeck.domain.model.record_data import ClosingData
from gatedeck.domain.model.records import BINDING_LENGTH, CLOSING, COMPLETION, ISOLATION, Record, stem
from gatedeck.domain.recorder import append
from gatedeck.domain.text import join_first, shell_word
from gatedeck.domain.work.review_drafts import read_draft
from gatedeck.domain.workspace import Workspace


class RiskError(RefusedError):
    """The work rests on an accepted risk, and no human has said to merge it all the same."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}; a human can finish it all the same, with --confirm")
        self.cause = cause


class UncommittedError(RefusedError):
    """The work has files that are not committed, and nobody has said to commit them."""

    def __init__(self, paths: Sequence[str]) -> None:
        super().__init__(f"commit the work first: {join_first(paths)}; or finish with --commit MESSAGE")
        self.paths = paths


class ConflictError(RefusedError):
    """Git cannot merge a branch into its target by itself."""

    def __init__(self, paths: Sequence[str], remedy: str) -> None:
        super().__init__(f"cannot merge: they conflict in {join_first(paths)}; {remedy}")
        self.paths = paths


class Choices(NamedTuple):
    """What the user asked of `finish`. `commit` is the message for uncommitted work."""

    actor: Actor
    verify: str = ""
    commit: str = ""
    with_risks: bool = False
    keep: bool = False
    # The only commit of the branch that may be merged, if a human has passed just that one.
    tip: str = ""

    def refuse_other_tip(self, branch: str, tip: str) -> None:
        if self.tip and self.tip != tip:
            raise ChangedError(f"{branch} has a new commit since you passed it; look at it again")


def close(evaluation: Evaluation, owner: Owner, completion: Record, board: Board, choices: Choices) -> None:
    """Records that the completed work is finished. An accepted risk needs a human's say."""
    context, actor = evaluation.context(owner), choices.actor
    risks = dict(completion.risks) | {one.id: one.reason for one in board.gates if one.state == ACCEPTED_RISK}
    if risks:
        if not choices.with_risks:
            raise RiskError(f"{owner.id} rests on accepted risks ({join_first(risks)})")
        actor = as_human(context, actor, f"finish {shell_word(owner.id)}")
    closes = isinstance(owner, Mission) and not owner.notes.is_permanent
    if closes or risks:
        append(context, CLOSING, owner.id, actor, ClosingData(risks=risks, closes=closes), bound_to=completion.id)


def gates_to_meet(evaluation: Evaluation, owner: Owner) -> Board:
    """Gives the owner's gates, and those that judge all that a merge of the branch would bring."""
    board, folders, changed = evaluation.narrowed(owner), evaluation.workspace_context, evaluation.inputs.changed_files
    touched = [one for one in folders.statuses.values() if any(path in folders.scope(one.gate) for path in changed)]
    weakened = [one for one in evaluation.board.unmet if one.traits.guards_definitions and one.changed]
    weakened = [one for one in weakened if not evaluation.inputs.known_changes.keys().isdisjoint(one.changed or ())]
    return board._replace(gates=list({one.id: one for one in (*board.gates, *touched, *weakened)}.values()))


def commit_or_refuse(source: Workspace, message: str) -> None:
    paths = uncommitted_work(source)
    if paths and message.strip():
        commit_work(source.git, paths, message)
        paths = uncommitted_work(source)
    if paths:
        raise UncommittedError(paths)


def refuse_unsent_comments(source: Workspace, branch: str, owner: Owner) -> None:
    """They would be lost with the worktree, and they may be objections."""
    for one in owner.owners if isinstance(owner, Mission) else [owner]:
        if read_draft(source.storage, branch, one.id).comments:
            raise RefusedError(
                f"a review of {branch} has comments that are not sent; in the dashboard, v opens it, "
                "and X sends them or d deletes one"
            )


class Verdict(NamedTuple):
    """`completion` is None if the work may not be merged; `board.unmet` then says why."""

    board: Board
    completion: Record | None = None
    records: Sequence[PendingRecord] = ()


class Candidate:
    def __init__(self, workspace: Workspace, request: Request, choices: Choices) -> None:
        self._workspace, self._choices = workspace, choices
        self.branch, self.into = request.branch, request.into
        git = workspace.git
        root = checkout_of(git, self.branch)
        # gatedeck begins a merge for a launched agent, whose sandbox may keep it from committing that.
        if root and LaunchFiles(Git(root)).read() and (unresolved := unresolved_files(Git(root), self.into)):
            raise ConflictError(unresolved, f"resolve that in {root}, leave no conflict marker, and finish again")
        for name in (self.branch, self.into):
            refuse_if_busy(git, name)
        if not git.resolve(f"refs/heads/{self.into}"):
            raise RefusedError(f"there is no local branch '{self.into}'; name the target with --into")
        # The user's checkout of the branch, if there is one.
        self.source = Workspace(root) if root else None
        if self.source:
            commit_or_refuse(self.source, choices.commit)
        self.tip = git.commit(f"refs/heads/{self.branch}")
        choices.refuse_other_tip(self.branch, self.tip)
        # The tip with the uncommitted metadata that goes into the merge.
        self.commit = self.tip
        self.ignored_files = ignored_metadata(self.source or workspace)
        with self._opened() as there:
            self._read(there, request.owner_id)
        refuse_unsent_comments(self.source or workspace, self.branch, self.owner)

    @contextmanager
    def _opened(self) -> Iterator[Workspace]:
        """Gives a checkout of the branch: the user's, or else a private one."""
        if self.source:
            yield self.source.going_into(self.into)
            return
        with private_checkout(self._workspace) as private:
            there = private.check_out(self.commit, stands_for=self.branch)
            there.storage.write_all(self.ignored_files)
            yield there.going_into(self.into)

    def _take_records_left_here(self, there: Workspace, mission: Mission) -> None:
        """Records that were never committed stay behind when the user switches to another branch."""
        here, prefixes = self._workspace.storage, tuple(f"{stem(subject)}." for subject in mission.subjects())
        listed = self._workspace.git.run("ls-files", "-z", "--others", "--", LEDGER).split("\0")
        there.storage.write_all(
            {path: here.read(path) for path in listed if os.path.basename(path).startswith(prefixes)}
        )

    def _read(self, there: Workspace, owner_id: str) -> None:
        evaluation = there.evaluate()
        owner = work_in_hand(evaluation, owner_id or None)
        if self.source is None:
            self._take_records_left_here(there, evaluation.context(owner).mission)
            evaluation = there.evaluate()
        self.is_closed = evaluation.mission_status(owner).state == CLOSED
        if self._choices.verify.strip() and not self.is_closed:
            choose_command(evaluation.context(owner), owner, self._choices.verify.strip(), self._choices.actor)
            evaluation = there.evaluate()
        self.evaluation, self.owner = evaluation, evaluation.owner(owner.id)
        self.mission = evaluation.context(owner).mission
        self.is_all_work = isinstance(owner, Mission) and is_only_work(evaluation, self.mission.id)
        self.changed_paths = list(evaluation.inputs.known_changes)
        isolation = evaluation.context(owner).isolation(owner.id)
        self.carried: Mapping[str, str] = isolation.data_of(ISOLATION)["carried"] if isolation else {}
        self.metadata = metadata_entries(there, evaluation, self.mission)
        if self.metadata:
            merger = Merger(self._workspace.git)
            self.commit = merger.commit(merger.tree_with(self.tip, self.metadata), [self.tip], "Record the work")

    def is_merged(self, target: str) -> bool:
        """Whether the target's commit has all of the branch's files, and the record of its completion."""
        git = self._workspace.git
        if not self.mission.notes.is_permanent:
            binding = self.mission.digest[:BINDING_LENGTH] if isinstance(self.owner, Mission) else ""
            names = git.run("ls-tree", "--name-only", "-z", target, "--", f"{LEDGER}/").split("\0")
            own = (name for name in names if name.startswith(f"{LEDGER}/{stem(self.owner.id)}."))
            if not any(f".{COMPLETION}.{binding}" in name for name in own):
                return False
        records = tuple(git.layout.prefix + folder for folder in OWN_FOLDERS)
        merger = Merger(git)
        return merger.adds_nothing(self.commit, target, except_under=records) and merger.has_landed(self.tip, target)

    def judge(self, results: Mapping[str, GateStatus] | None) -> Verdict:
        """Completes and closes the work, with the commands' results from the merged files. It writes no record.

        Without `results`, it only finds out whether anything but a command is in the way.
        """
        pending = PendingMerge(results)
        with self._opened() as there:
            there = there.going_into(self.into, pending)
            done = complete(there, self.owner.id, actor=self._choices.actor)
            evaluation = there.evaluate()
            tree, earlier = evaluation.checkout.tree, self.evaluation.checkout.tree
            if self.source and (tree.head, tree.dirty) != (earlier.head, earlier.dirty):
                raise RefusedError(f"{self.branch} was edited while the checks ran, so nothing is merged; finish again")
            board = gates_to_meet(evaluation, self.owner)
            if done.record is None or not board.done:
                return Verdict(board)
            if results is not None or not self._choices.with_risks:
                close(evaluation, self.owner, done.record, board, self._choices)
            return Verdict(board, done.record, pending.records)
