"""Runs the integrity gate, and records what it found."""

from contextlib import ExitStack
from functools import partial
from threading import Event

from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.gates.integrity import passed_checks
from gatedeck.domain.gates.integrity_text import DETAILS, Details
from gatedeck.domain.integrity.inspection import Inspection, inspect
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.board import COMMAND, GateStatus
from gatedeck.domain.model.outcome import CANCELLED, STARTED, VOID, WAITING, Outcome
from gatedeck.domain.model.record_data import RunData
from gatedeck.domain.model.records import RUN
from gatedeck.domain.model.run_options import RunOptions
from gatedeck.domain.recorder import append_result
from gatedeck.domain.system.run_locks import mark_running, take_turn, wait_for_lock
from gatedeck.domain.workspace import Workspace


def _record(evaluation: Evaluation, status: GateStatus, actor: Actor, inspection: Inspection) -> None:
    findings = inspection.findings
    data: RunData = {"passed": not findings, "reading": inspection.reading}
    data["findings"] = [finding.stored for finding in findings]
    if inspection.needs_checks:
        data["checks"] = sorted({one.gate.digest[:16] for one in passed_checks(evaluation.board.gates)})
    details = Details({one.key: one.diff for one in findings}, {one.key: one.failure for one in findings})
    DETAILS.put(evaluation.checkout.storage, status.id, details)
    append_result(evaluation.context(status.gate), RUN, status, actor, data)


def _run_in_turn(
    workspace: Workspace, evaluation: Evaluation, status: GateStatus, actor: Actor, options: RunOptions
) -> Outcome | None:
    """Gives an outcome only if there is no result."""
    gate = status.gate
    with mark_running(workspace.storage, gate.id):
        options.tell(Outcome(gate, STARTED, "comparing the change with the base's checks"))
        inspection = inspect(workspace, evaluation, options)
    if options.cancel and options.cancel.is_set():
        return Outcome(gate, CANCELLED, "cancelled; nothing is recorded")
    after = workspace.evaluate().board.gate(gate.id)
    if after is None or after.bindings != status.bindings:
        return Outcome(gate, VOID, "proves nothing: the files changed during the run; run it again")
    _record(evaluation, status, actor, inspection)
    return None


def run_integrity(
    workspace: Workspace, evaluation: Evaluation, status: GateStatus, actor: Actor, options: RunOptions
) -> Outcome:
    outcome, has_run = None, False
    with ExitStack() as locks:
        turn = partial(take_turn, workspace.storage, status.id)
        tell = partial(options.tell, Outcome(status.gate, WAITING, "another process is running it"))
        if has_waited := wait_for_lock(locks, turn, options.cancel or Event(), tell):
            evaluation = workspace.evaluate()
            status = evaluation.board.gate(status.id) or status
        if not has_waited or status.waiting_on == COMMAND:
            outcome, has_run = _run_in_turn(workspace, evaluation, status, actor, options), True
    if outcome is None:
        after = workspace.evaluate().board.gate(status.id) or status
        outcome = Outcome(status.gate, after.state, after.reason, ran=has_run)
    options.tell(outcome)
    return outcome
