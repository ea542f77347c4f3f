"""Tries a failing check on the base's files, to learn whether the failure is older than the work.

A private checkout can lack something that the check needs. So a failure there counts only if it reads like the one
here.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from threading import Event

from gatedeck.domain.checkouts.own_code import Checkouts
from gatedeck.domain.checkouts.private import private_checkout
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.git.diff import read_blobs
from gatedeck.domain.model.board import FAILED, GateStatus
from gatedeck.domain.model.outcome import STARTED, Outcome
from gatedeck.domain.model.run_options import RunOptions
from gatedeck.domain.system.logs import log_path
from gatedeck.domain.system.process import folder_of
from gatedeck.domain.system.storage import Storage
from gatedeck.domain.testing.failures import failure_digest_of
from gatedeck.domain.testing.run import execute_with_results
from gatedeck.domain.work.base_results import BASE_RUNS, BaseRun, failures_on_base
from gatedeck.domain.workspace import Workspace

_LEAST_SECONDS = 10


def _write_base_files(evaluation: Evaluation, there: Storage) -> bool:
    """Turns a checkout of HEAD into the base. Gives False if some of the base's content is not at hand."""
    checkout = evaluation.checkout
    entries = {path: now for path, (_, now) in checkout.tree.dirty.items()}
    entries |= {path: before for path, (before, _) in (evaluation.inputs.base.changes or {}).items()}
    contents = read_blobs(checkout, entries)
    for path, entry in entries.items():
        if not entry:
            there.remove(path)
        elif path in contents:
            there.write(path, contents[path], durable=False)
            os.chmod(there.path(path), 0o755 if entry.startswith("100755") else 0o644)
        elif path in evaluation.inputs.changed_files:
            return False
    return True


def _fails_alike(status: GateStatus, here: Storage, there: Workspace, cancel: Event) -> bool:
    gate, checkouts = status.gate, Checkouts(there.git)
    if checkouts.reason_not_to_run(gate.command, folder_of(gate.spec, there.root)):
        return False
    here.write(log_path(f"{status.id} on the base"), b"", durable=False)
    log = here.path(log_path(f"{status.id} on the base"))
    timeout = 2 * status.run["seconds"] + _LEAST_SECONDS
    result, tests = execute_with_results(
        {**gate.spec, "timeout": timeout}, there.root, log, cancel, checkouts.variables()
    )
    if result.timed_out or result.code != status.run["exit_code"]:
        return False
    return failure_digest_of(tests, log, there.root) == status.run.get("failure")


def try_on_base(workspace: Workspace, evaluation: Evaluation, outcomes: Sequence[Outcome], options: RunOptions) -> bool:
    """Tries each check that has just failed, and that has no result for the base. Gives True if there was one."""
    just_failed = {outcome.gate.id for outcome in outcomes if outcome.result == FAILED}
    untried = [
        status
        for status in evaluation.project_gates
        if status.id in just_failed
        and status.state == FAILED
        and "exit_code" in status.run
        and not status.gate.spec.get("needs")
        and failures_on_base(status.gate, evaluation.context(status.gate)) is None
    ]
    head, cancel = evaluation.checkout.tree.head, options.cancel or Event()
    if not untried or not head or workspace.is_verifying:
        return False
    with suppress(GatedeckError, OSError), private_checkout(workspace) as private:
        base = private.check_out(head)
        is_complete = _write_base_files(evaluation, base.storage)
        if is_complete:
            private.prepare(evaluation.inputs.base_definitions.setup, options)
        for status in untried:
            options.tell(Outcome(status.gate, STARTED, "on the base, to see whether it failed before"))
            failure, detail = "", "it is not known to fail on the base"
            if is_complete and _fails_alike(status, workspace.storage, base, cancel):
                failure, detail = status.run.get("failure", ""), "it fails on the base too"
            options.tell(Outcome(status.gate, FAILED, detail))
            if not cancel.is_set():
                bound = evaluation.context(status.gate).base_binding(status.gate)
                BASE_RUNS.put(workspace.storage, status.id, BaseRun(bound, failure))
    return True
