"""Checks a merged result in a private checkout."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from gatedeck.domain.actions.work.finish.candidate import Candidate, gates_to_meet
from gatedeck.domain.checkouts.private import PrivateCheckout
from gatedeck.domain.checkouts.removal import has_code_outside_git, preparation_of
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.gates.registry import kind_of
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.ledger.reader import JOURNAL
from gatedeck.domain.model.board import COMMAND, FAILED, PASSED, Board, GateStatus
from gatedeck.domain.model.outcome import Outcome
from gatedeck.domain.model.paths import LEDGER
from gatedeck.domain.model.run_options import Listener, RunOptions
from gatedeck.domain.runner.scheduler import run_targets
from gatedeck.domain.testing.store import results_files
from gatedeck.domain.workspace import Workspace


class MergedChecks(NamedTuple):
    """`board` has the gates that the merged result had to meet, and `statuses` has all of its gates."""

    board: Board
    outcomes: Sequence[Outcome]
    statuses: Mapping[str, GateStatus]
    # The records of its passes, by path: those to commit, and those for the journal.
    passes: Mapping[str, bytes] = {}
    local_passes: Mapping[str, bytes] = {}


def _is_about_the_files(status: GateStatus) -> bool:
    """Whether the files alone decide the gate. Any other is about the work's change, or rests on somebody's word."""
    traits, is_counted = status.traits, kind_of(status.gate).is_counted(status.gate)
    is_about_the_work = traits.names_offending_files or traits.judges_whole_work or is_counted
    return status.gate.is_runnable or not (is_about_the_work or status.takes_evidence)


class MergeChecker:
    """Checks the merge of some candidates into the target's commit."""

    def __init__(
        self, private: PrivateCheckout, batch: Sequence[Candidate], target: str, actor: Actor, options: RunOptions
    ) -> None:
        self._private, self._batch, self._target, self._actor = private, batch, target, actor
        sources = filter(None, (candidate.source for candidate in batch))
        is_forced = any(has_code_outside_git(one.git.top, preparation_of(one.storage)) for one in sources)
        # The records of the project's checks that have failed on the target alone, by their paths in the journal.
        self.failures_on_target: dict[str, bytes] = {}
        self._options = options._replace(tries_the_base=False, force=is_forced)

    def _check_out(self, commit: str) -> tuple[Workspace, Evaluation]:
        workspace = self._private.check_out(commit).going_into(self._batch[0].into)
        for candidate in self._batch:
            workspace.storage.write_all(candidate.ignored_files)
        return workspace, workspace.evaluate()

    def _run(
        self, workspace: Workspace, evaluation: Evaluation, statuses: Sequence[GateStatus]
    ) -> tuple[list[Outcome], Evaluation]:
        """Runs those of these gates that have no pass for the files that are checked out."""
        due = {status.id for status in statuses if self._must_run(status)}
        if not due:
            return [], evaluation
        self._private.prepare(evaluation.definitions.setup, self._options, self._batch[0].source)
        evaluation = workspace.evaluate()
        # The integrity gate judges the checks that have passed, so it can fall due with them.
        gates = [one.gate for one in evaluation.board.gates if one.id in due or one.gate.notes.runs_after_checks]
        if not gates:
            return [], evaluation
        return run_targets(workspace, evaluation, gates, self._actor, self._options)

    def _must_run(self, status: GateStatus) -> bool:
        is_doubted = self._options.force and bool(status.gate.command) and status.state == PASSED
        return status.gate.is_runnable and (is_doubted or not status.met())

    def _with_kept_log(self, outcome: Outcome) -> Outcome:
        name = f"{outcome.gate.id} with {self._batch[-1].branch}"
        return outcome._replace(log=self._private.keep_log(outcome.log, name))

    def _required(self, merged: Evaluation) -> set[str]:
        """Gives the ids of the project's checks, and of the gates of the work that is being finished."""
        ids = {status.id for status in merged.project_gates}
        for candidate in self._batch:
            ids |= {status.id for status in gates_to_meet(candidate.evaluation, candidate.owner).gates}
        folders, changed = merged.workspace_context, merged.inputs.changed_files
        return ids | {s.id for s in folders.statuses.values() if any(path in folders.scope(s.gate) for path in changed)}

    def _gained_from_target(self, merged: Evaluation) -> set[str]:
        """Gives the ids of the work's gates that the target has added or changed since the work left it."""
        ids: set[str] = set()
        for candidate in self._batch:
            judged = {status.id: status.gate.digest for status in candidate.evaluation.board.gates}
            # The target may have taken the work out of its plan.
            with suppress(GatedeckError):
                owner = merged.owner(candidate.owner.id)
                if merged.context(owner).mission.digest != candidate.mission.digest:
                    gates = merged.narrowed(owner).gates
                    ids |= {status.id for status in gates if judged.get(status.id) != status.gate.digest}
        return ids

    def _could_break(self, status: GateStatus, merged: Evaluation) -> bool:
        """Whether the merge changes what a gate of other work sees."""
        if not status.gate.is_runnable or (merged.checkout.content_above and not status.gate.paths):
            return True
        context = merged.context(status.gate)
        return context.base_binding(status.gate) != context.content_binding(status.gate)

    def _states_on_target(self, to_run: set[str]) -> dict[str, str]:
        workspace, evaluation = self._check_out(self._target)
        unknown = [one for one in evaluation.board.gates if one.id in to_run and not (one.state == FAILED and one.run)]
        self._options = self._options._replace(listener=self._on_target(self._options.listener))
        _, evaluation = self._run(workspace, evaluation, unknown)
        failed = (one.record for one in evaluation.project_gates if one.state == FAILED and one.record and one.run)
        self.failures_on_target = _contents(workspace, [f"{JOURNAL}/{run.file_name}" for run in failed])
        return {status.id: status.state for status in evaluation.board.gates}

    def _on_target(self, listener: Listener | None) -> Listener | None:
        if listener is None:
            return None
        return lambda outcome: listener(outcome._replace(detail=f"on {self._batch[0].into} alone: {outcome.detail}"))

    def check(self, commit: str) -> MergedChecks:
        """The required gates must be met. Any other gate must not start to fail."""
        workspace, merged = self._check_out(commit)
        committed = set(workspace.storage.names(LEDGER))
        gained = self._gained_from_target(merged)
        required = self._required(merged) | gained
        watched = [
            status
            for status in merged.board.gates
            if status.id in gained
            or (_is_about_the_files(status) and (status.id in required or self._could_break(status, merged)))
        ]
        outcomes, merged = self._run(workspace, merged, watched)
        # The integrity gate waits while any check of its run fails, and those of unfinished work may well fail.
        due = [status for status in merged.board.unmet if status.id in required and status.gate.is_runnable]
        if all(status.gate.notes.runs_after_checks and status.waiting_on == COMMAND for status in due):
            more, merged = self._run(workspace, merged, due)
            outcomes += more
        outcomes = list(map(self._with_kept_log, outcomes))
        statuses = {status.id: status for status in merged.board.gates}
        not_run = {outcome.gate.id: outcome.detail for outcome in outcomes if outcome.went_wrong and not outcome.ran}
        shown = {
            one.id: statuses[one.id]._replace(reason=not_run.get(one.id, statuses[one.id].reason))
            for one in watched
            if one.id in statuses
        }
        runs = [one.record for one in shown.values() if one.record and one.run and one.state == PASSED]
        in_ledger = [f"{LEDGER}/{run.file_name}" for run in runs if run.file_name not in committed]
        passes = _contents(workspace, in_ledger)
        local_passes = _contents(workspace, [f"{JOURNAL}/{run.file_name}" for run in runs])

        # Without them, the integrity gate would word a finding anew on the target, and ask about it again.
        storages = [workspace.storage, *(one.source.storage for one in self._batch if one.source)]
        for run in runs:
            local_passes |= results_files(storages, run.subject, run.binding)
        unmet = [status for status in shown.values() if not status.met()]
        others = {status.id for status in unmet if status.id not in required}
        # Whether a project's check fails on the target too only matters once the branch at fault is known.
        checks = {
            one.id
            for one in unmet
            if one.gate.notes.is_project_check and "exit_code" in one.run and len(self._batch) == 1
        }
        on_target = self._states_on_target(others | checks) if others or checks else {}
        into = self._batch[0].into
        for status in unmet:
            if status.id in others and on_target.get(status.id) != PASSED:
                del shown[status.id]
            elif status.id in others:
                shown[status.id] = status._replace(reason=f"{status.reason}, with the merge; it passes on {into}")
            elif status.id in gained:
                remedy = f"{into} has changed this gate, so merge {into} into the branch"
                shown[status.id] = status._replace(reason=f"{status.reason}; {remedy}", step=None)
            elif status.id in checks and on_target.get(status.id) == FAILED:
                shown[status.id] = status._replace(
                    reason=f"{status.reason}; it fails on {into} too", fails_on_base=True
                )
        # Running a command in the user's checkout would not try the merged files.
        shown = {key: one._replace(step=None) if one.gate.command else one for key, one in shown.items()}
        # A workspace that has nothing to check is judged where the work is.
        board = Board(gates=list(shown.values()), problems=merged.board.file_errors)
        outcomes = [outcome for outcome in outcomes if outcome.gate.id in shown]
        return MergedChecks(board, outcomes, statuses, passes, local_passes)


def _contents(workspace: Workspace, paths: Sequence[str]) -> dict[str, bytes]:
    """A pass that was reused from another checkout is in no file here."""
    return {path: content for path in paths if (content := workspace.storage.content(path))}
