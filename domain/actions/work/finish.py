"""Merges finished work, after its gates have held on the merged result, and closes its mission."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from gatedeck.domain.actions.decide.common import as_human
from gatedeck.domain.actions.work.complete import Completion, complete, is_only_work
from gatedeck.domain.actions.work.trial_merge import (
    advance,
    checkout_of,
    commit_merge,
    remove_worktree,
    trial_merge,
    uncommitted,
)
from gatedeck.domain.activity import evaluate_to_act, work_merged
from gatedeck.domain.errors import RefusedError
from gatedeck.domain.evaluation.current_work import work_in_hand
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.git.client import path_lines
from gatedeck.domain.git.reflog import FINISH_ACTION
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.ledger.reader import JOURNAL
from gatedeck.domain.model.board import ACCEPTED_RISK, CLOSED, Board
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.definitions import PROJECT, Mission, Owner
from gatedeck.domain.model.outcome import Outcome
from gatedeck.domain.model.paths import ASSETS, DECISIONS, LEDGER, SNAPSHOTS
from gatedeck.domain.model.record_data import ClosingData
from gatedeck.domain.model.records import CLOSING, ISOLATION, Record, stem
from gatedeck.domain.recorder import append
from gatedeck.domain.runner.options import DEFAULTS, RunOptions, RunReport
from gatedeck.domain.runner.scheduler import run_targets
from gatedeck.domain.sources.registry import FORMATS
from gatedeck.domain.text import join_first, shell_word
from gatedeck.domain.work.location import isolated_in, unmerged_isolation
from gatedeck.domain.workspace import Workspace


class RiskError(RefusedError):
    """The work rests on an accepted risk, and no human has said to merge it all the same."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}; a human can finish it all the same, with --confirm")
        self.cause = cause


class FinishResult(NamedTuple):
    """`summary` is empty if the work is not finished; `board.unmet` then says why."""

    summary: str
    board: Board
    outcomes: Sequence[Outcome]
    merge: str = ""


def _where_the_work_is(
    workspace: Workspace, evaluation: Evaluation, name: str | None
) -> tuple[Workspace, Evaluation, Owner]:
    owner = work_in_hand(evaluation, name)
    if worktree := isolated_in(evaluation.context(owner), owner.id):
        there = Workspace(worktree.storage.root)
        evaluation = there.evaluate()
        return there, evaluation, evaluation.owner(owner.id)
    if branch := unmerged_isolation(evaluation.context(owner), owner.id):
        raise RefusedError(f"{owner.id} is on the branch {branch}, which is not merged; switch to it, and finish there")
    return workspace, evaluation, owner


def _metadata_to_merge(evaluation: Evaluation, owner: Owner, uncommitted: Sequence[str]) -> list[str]:
    """Picks the uncommitted metadata that goes into the merge. The drafts of other missions stay out."""
    mission = evaluation.context(owner).mission
    own_folders = tuple(f"{folder}/" for folder in (LEDGER, ASSETS, DECISIONS, SNAPSHOTS))

    def goes_along(path: str) -> bool:
        if path == mission.file or path.startswith(own_folders):
            return True
        return path in evaluation.checkout.metadata and any(known.merges_with(path, mission) for known in FORMATS)

    return list(filter(goes_along, uncommitted))


class _Finisher:
    def __init__(
        self, source: Workspace, owner: Owner, actor: Actor, options: RunOptions, verify: str, with_risks: bool
    ) -> None:
        self._source, self._owner, self._actor = source, owner, actor
        self._options, self._verify, self._with_risks = options, verify, with_risks
        self._closing: Record | None = None

    def _folder_gates(self) -> RunReport:
        """Runs those that the whole change touches. For a sub-mission, the merge may bring more than its own files."""
        evaluation = self._source.evaluate()
        context, merged = evaluation.workspace_context, evaluation.inputs.changed_files
        touched = [s.gate for s in context.statuses.values() if any(path in context.scope(s.gate) for path in merged)]
        if not touched:
            return RunReport((), Board())
        outcomes, evaluation = run_targets(self._source, evaluation, touched, self._actor, self._options)
        return RunReport(outcomes, evaluation.covering(touched))

    def verified(self) -> Completion:
        """Completes the work on the current files, and closes its mission."""
        outcomes, board = self._folder_gates()
        if board.unmet:
            return Completion(None, board, outcomes)
        done = complete(self._source, self._owner.id, verify=self._verify, actor=self._actor, options=self._options)
        done = done._replace(outcomes=[*outcomes, *done.outcomes])
        if done.record is None:
            return done
        evaluation = self._source.evaluate()
        context, actor = evaluation.context(self._owner), self._actor
        risks = dict(done.record.risks) | {s.id: s.reason for s in board.gates if s.state == ACCEPTED_RISK}
        if risks:
            if not self._with_risks:
                raise RiskError(f"{self._owner.id} rests on accepted risks ({join_first(risks)})")
            actor = as_human(context, actor, f"finish {shell_word(self._owner.id)}")
        closes = isinstance(self._owner, Mission) and not self._owner.notes.is_permanent
        if closes or risks:
            data: ClosingData = {"risks": risks, "closes": closes}
            self._closing = append(context, CLOSING, self._owner.id, actor, data, bound_to=done.record.id)
        return done

    def take_back(self) -> None:
        if self._closing:
            self._source.storage.remove(f"{LEDGER}/{self._closing.file_name}")


def _copy_runs_of_checks(evaluation: Evaluation, target: Workspace) -> None:
    """The runs of the project's checks are in no commit, so they would be lost with the worktree."""
    source = evaluation.checkout.storage
    prefixes = tuple(f"{stem(gate.id)}." for gate in evaluation.project.gates if gate.command)
    for name in source.names(JOURNAL):
        if name.startswith(prefixes):
            target.storage.write(f"{JOURNAL}/{name}", source.read(f"{JOURNAL}/{name}"))


def _tidy_up(
    source: Workspace, target: Workspace | None, branch: str, into: str, records: list[str], remove: Callable[..., str]
) -> str:
    if target is None:
        # The merge has these already. Staged, they are no obstacle to switching to it.
        source.git.run("update-index", "--add", "--remove", "--stdin", stdin=path_lines(records))
        if source.git.query("switch", "--quiet", "--no-overwrite-ignore", into) is None:
            return f"You are still on {branch}."
    elif not source.git.layout.is_linked_worktree:
        return f"You are still on {branch}."
    elif kept := remove(source, target):
        return f"The worktree {source.root} is kept: {kept}."
    (target or source).git.query("branch", "--quiet", "--delete", branch)
    return (
        f"Removed the branch and its worktree; go on in {target.root}."
        if target
        else f"You are on {into}, and {branch} is deleted."
    )


class MergePreview(NamedTuple):
    """What `finish` would merge, for a human to read first. `changes` is empty with nothing to merge."""

    source: Workspace
    evaluation: Evaluation
    into: str
    changes: Changes
    risks: Sequence[str]


def preview_merge(workspace: Workspace, name: str) -> MergePreview:
    source, evaluation, owner = _where_the_work_is(workspace, workspace.evaluate(), name)
    target = evaluation.checkout.target
    changes = {} if target.is_checked_out else evaluation.inputs.known_changes
    risks = [f"{s.id}: {s.reason}" for s in evaluation.narrowed(owner).gates if s.state == ACCEPTED_RISK]
    return MergePreview(source, evaluation, target.name, changes, risks)


def finish(
    workspace: Workspace,
    name: str | None = None,
    *,
    into: str = "",
    verify: str = "",
    with_risks: bool = False,
    keep: bool = False,
    actor: Actor | None = None,
    options: RunOptions = DEFAULTS,
) -> FinishResult:
    """On any failure, both branches and the worktree are as they were. `with_risks` is a human's say-so."""
    source, evaluation, owner = _where_the_work_is(workspace, evaluate_to_act(workspace, actor), name)
    if evaluation.mission_status(owner).state == CLOSED:
        raise RefusedError(f"{owner.id} is closed already")
    git, branch, isolation = source.git, evaluation.checkout.tree.branch, evaluation.context(owner).isolation(owner.id)
    into = into or evaluation.checkout.target.name
    finisher = _Finisher(source.going_into(into), owner, actor or Actor.here(git), options, verify, with_risks)
    if branch and branch == into:
        record, board, outcomes = finisher.verified()
        return FinishResult(f"Finished {owner.id}, with nothing to merge." if record else "", board, outcomes)

    if not branch or not (before := git.resolve(f"refs/heads/{into}")):
        raise RefusedError(f"there is no local branch '{into}'; see --into" if branch else "HEAD is on no branch")
    if loose := [
        path
        for path in sorted({*uncommitted(git), *evaluation.checkout.tree.dirty})
        if path not in evaluation.checkout.metadata
    ]:
        raise RefusedError(f"commit the work first: {join_first(loose)}")
    target = checkout_of(git, into)
    carried = isolation.data_of(ISOLATION)["carried"] if isolation else {}
    try:
        with trial_merge(git, branch, before):
            record, board, outcomes = finisher.verified()
            if record is None:
                return FinishResult("", board, outcomes)
            if moved := [
                path for path in uncommitted(git, "--untracked-files=no") if path not in evaluation.checkout.metadata
            ]:
                raise RefusedError(
                    f"{join_first(moved)} changed meanwhile, so the gates did not see what would be merged"
                )
            records = _metadata_to_merge(evaluation, owner, uncommitted(git))
            message = f"Merge {branch}" if owner.id == PROJECT else f"Merge {branch}: {' '.join(owner.title.split())}"
            merge = commit_merge(git, before, evaluation.checkout.tree.head, records, message)
        if target:
            advance(target, merge, carried)
        else:
            git.run("update-ref", "-m", f"{FINISH_ACTION}: {branch}", f"refs/heads/{into}", merge, before)
    except BaseException:
        finisher.take_back()
        raise
    mission = evaluation.context(owner).mission
    if target:
        _copy_runs_of_checks(evaluation, target)
    is_all_work = isinstance(owner, Mission) and is_only_work(evaluation, mission.id)
    merged_paths = evaluation.inputs.known_changes
    work_merged((target or source).inputs(), into, merged_paths, [record.id], is_all_work=is_all_work)
    remove = partial(remove_worktree, folder=mission.notes.folder, carried=carried, merged=records)
    after = "" if keep else _tidy_up(source, target, branch, into, records, remove)
    return FinishResult(f"Merged {branch} into {into}, as {merge[:12]}. {after}".strip(), board, outcomes, merge)
