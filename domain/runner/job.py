"""Runs one command for all the gates that share it, and records the result only if it proves something."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from threading import Event
from typing import NamedTuple

from gatedeck.domain.checkouts.own_code import Checkouts
from gatedeck.domain.gates import command
from gatedeck.domain.gates.recorded import absent_files, changes_since_snapshot
from gatedeck.domain.gates.registry import kind_of, own_status
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.board import ERROR, FAILED, PASSED, GateStatus
from gatedeck.domain.model.changes import SUBMODULE
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.outcome import CANCELLED, NOT_RUN, STARTED, VOID, WAITING, Outcome
from gatedeck.domain.model.record_data import RunData
from gatedeck.domain.model.records import RUN
from gatedeck.domain.recorder import append_result
from gatedeck.domain.runner.last_run import LAST_RUNS, LastRun, programs_stamp
from gatedeck.domain.system.logs import log_path, opening_note
from gatedeck.domain.system.process import Exit, execute, folder_of, missing_program
from gatedeck.domain.system.run_locks import mark_running, take_turn
from gatedeck.domain.system.storage import lstat
from gatedeck.domain.testing.failures import describe_failures, failure_digest_of
from gatedeck.domain.testing.results import TestResult
from gatedeck.domain.testing.run import execute_with_results
from gatedeck.domain.testing.store import store_results, stored_results
from gatedeck.domain.testing.summary import summarise
from gatedeck.domain.text import join_first
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.workspace import Workspace

_POLL_SECONDS = 0.05
# What a shell exits with for a program that it cannot find or start.
_CANNOT_START = (126, 127)


class Task(NamedTuple):
    gate: Gate
    context: MissionContext
    force: bool


class Job:
    def __init__(
        self, workspace: Workspace, tasks: Sequence[Task], actor: Actor, cancel: Event, tell: Callable[[Outcome], None]
    ) -> None:
        self._workspace = workspace
        self._tasks = tasks
        self._actor = actor
        self._cancel = cancel
        self._tell = tell
        self._checkouts = Checkouts(workspace.git)

    def run(self) -> list[Outcome]:
        """Runs the gates. If another process is running one, it waits, and uses that result if it is still current."""
        waited = False
        while not self._cancel.is_set():
            with ExitStack() as locks:
                try:
                    for task in self._tasks:
                        locks.enter_context(take_turn(self._workspace.storage, task.gate.id))
                except BlockingIOError:
                    pass
                else:
                    return self._run_in_turn(locks, waited)
            if not waited:
                waited = True
                for task in self._tasks:
                    self._tell(Outcome(task.gate, WAITING, "another process is running it"))
            self._cancel.wait(_POLL_SECONDS)
        return [Outcome(task.gate, CANCELLED, "cancelled") for task in self._tasks]

    def _contexts(self, tasks: Sequence[Task]) -> dict[str, MissionContext]:
        """Gives each gate's context for the current files and records."""
        fresh = {context: self._workspace.refreshed(context) for context in {task.context for task in tasks}}
        return {task.gate.id: fresh[task.context] for task in tasks}

    def _run_in_turn(self, locks: ExitStack, waited: bool) -> list[Outcome]:
        before = self._contexts(self._tasks)
        outcomes, due = [], []
        for task in self._tasks:
            status = absent_files(task.gate, before[task.gate.id]) or own_status(task.gate, before[task.gate.id])
            earlier = task.context.statuses[task.gate.id].record
            answered = status.state in (PASSED, FAILED) and status.record not in (None, earlier)
            if status.state == ERROR or (answered and (waited or not task.force)):
                outcomes.append(Outcome(task.gate, status.state, status.reason, self._log(task.gate)))
                continue
            locks.enter_context(mark_running(self._workspace.storage, task.gate.id))
            self._tell(
                Outcome(task.gate, STARTED, task.gate.command or task.gate.notes.capability, self._log(task.gate))
            )
            if task.gate.command:
                due.append(task)
            else:
                outcomes.append(self._run_by_kind(status, before[task.gate.id]))
        if not due:
            return outcomes
        first = due[0].gate
        if reason := self._checkouts.reason_not_to_run(first.command, folder_of(first.spec, self._workspace.root)):
            outcomes += [Outcome(task.gate, NOT_RUN, reason) for task in due]
        else:
            outcomes += self._attempt(due, before)
        return outcomes

    def _run_by_kind(self, status: GateStatus, context: MissionContext) -> Outcome:
        outcome, data = kind_of(status.gate).run(status, context, self._cancel)
        if data:
            append_result(context, RUN, status, self._actor, data)
        return outcome

    def _log(self, gate: Gate) -> str:
        return self._workspace.storage.path(log_path(gate.id))

    def _execute(self, tasks: Sequence[Task]) -> tuple[Exit, list[TestResult] | None, int]:
        """Runs the command. It gives the result, each test's, and the time it began by the file system's clock."""
        storage = self._workspace.storage
        first = tasks[0].gate
        log = storage.prepare(log_path(first.id))
        for task in tasks:
            storage.write(log_path(task.gate.id), b"", durable=False)
            LAST_RUNS.remove(storage, task.gate.id)
        began = os.stat(log).st_ctime_ns
        for task in tasks[1:]:
            os.unlink(self._log(task.gate))
            try:
                os.link(log, self._log(task.gate))
            except OSError:
                # The disk has no hard links.
                storage.write(log_path(task.gate.id), os.fsencode(f"Its output is in {log}\n"), durable=False)
        variables = self._checkouts.variables()
        if kind_of(first).traits.has_value:
            return execute(first.spec, storage.root, log, self._cancel, variables, measure=True), None, began
        result, tests = execute_with_results(first.spec, storage.root, log, self._cancel, variables)
        return result, tests, began

    def _attempt(
        self, tasks: Sequence[Task], before: dict[str, MissionContext], excused: frozenset[str] | None = None
    ) -> list[Outcome]:
        result, tests, began = self._execute(tasks)
        if result.cancelled:
            return [Outcome(task.gate, CANCELLED, "cancelled; nothing is recorded") for task in tasks]
        after = self._contexts(tasks)
        outcomes, doubtful = [], []
        rewritten: set[str] = set()
        for task in tasks:
            gate = task.gate
            then, now = before[gate.id], after[gate.id]
            if then.content_binding(gate) != now.content_binding(gate):
                moved = changes_since_snapshot(then.tree.snapshot(), gate, now) or ()
                outcomes.append(self._void(gate, list(moved)))
                continue
            # The content is the same, but it may have differed during the run. Some commands rewrite files unchanged.
            # A second run tells those from an edit that somebody made and took back.
            touched = _touched(gate, now, began)
            expected = _known_rewrites(gate, then) if excused is None else excused
            unexpected = touched - expected
            if not unexpected:
                outcomes.append(self._record(gate, then, result, tests, touched))
            elif excused is None:
                doubtful.append(task)
                rewritten |= touched
            else:
                outcomes.append(self._void(gate, sorted(unexpected)))
        if doubtful:
            outcomes += self._attempt(doubtful, after, frozenset(rewritten))
        return outcomes

    def _void(self, gate: Gate, moved: Sequence[str]) -> Outcome:
        remedy = "run it again; if the command writes them, git-ignore them or list them in `exclude_paths`"
        return Outcome(
            gate,
            VOID,
            f"proves nothing: {join_first(moved, 5) or 'its files'} changed during the run; {remedy}",
            self._log(gate),
            moved,
        )

    def _record(
        self, gate: Gate, context: MissionContext, result: Exit, tests: list[TestResult] | None, touched: frozenset[str]
    ) -> Outcome:
        status = own_status(gate, context)
        data: RunData = {
            "passed": result.code in (0, gate.spec.get("also_passes")) and not result.timed_out,
            "command": gate.command,
            "exit_code": result.code,
            "seconds": round(result.seconds, 2),
        }
        storage = self._workspace.storage
        earlier = context.ledger.records(gate.id, RUN, bound_to=status.bindings)
        if tests is not None:
            previous = stored_results(storage, gate.id, context.content_binding(gate)) or ()
            data |= summarise(tests, previous, [run.data_of(RUN) for run in earlier])
        if command.ran_no_test(data):
            data["passed"] = False
        if data["passed"]:
            data |= kind_of(gate).read_run(gate, context, result.value)
        if not data["passed"] and gate.notes.is_project_check:
            data["failure"] = failure_digest_of(tests, self._log(gate), self._workspace.root)
        if result.timed_out:
            data["timed_out"] = True
        if any(run.failed == data["passed"] or run.data_of(RUN).get("flaky") for run in earlier):
            data["flaky"] = True
        if touched:
            data["rewrites"] = sorted(touched)
        if result.code in _CANNOT_START and missing_program(gate.command, folder_of(gate.spec, self._workspace.root)):
            data["never_began"] = True
        if data["passed"] and (failed_as := _failed_as(gate, context)):
            data["failed_as"] = failed_as
        record = append_result(context, RUN, status, self._actor, data)
        store_results(storage, gate.id, record.binding, tests)
        LAST_RUNS.put(storage, gate.id, LastRun(record.binding, programs_stamp(gate, self._workspace.root)))
        log = self._log(gate)
        outcome = Outcome(gate, FAILED if record.failed else PASSED, command.describe(record), log, ran=True)
        if record.failed and not result.timed_out and (failures := describe_failures(tests)):
            return outcome._replace(failed_tests=opening_note(log) + failures)
        return outcome


def _touched(gate: Gate, context: MissionContext, began: int) -> frozenset[str]:
    path_of = context.checkout.storage.path
    files = context.tree.files(context.scope(gate))
    touched = set()
    for path, entry in files.items():
        found = lstat(path_of(path))
        if found and found.st_ctime_ns > began and not entry.startswith(SUBMODULE):
            touched.add(path)
    return frozenset(touched)


def _known_rewrites(gate: Gate, context: MissionContext) -> frozenset[str]:
    """Gives the files that the gate's last run was seen to rewrite."""
    runs = context.ledger.readable(context.ledger.last(gate.id, RUN))
    return frozenset(path for run in runs for path in run.data_of(RUN).get("rewrites", ()))


def _failed_as(gate: Gate, context: MissionContext) -> str:
    """Gives the command that failed before the gate was redefined.

    Later runs record it again until the new definition has landed.
    """
    for run in context.ledger.readable(context.ledger.last(gate.id, RUN)):
        if run.failed and run.result["definition"] != gate.digest[:16]:
            return str(run.data_of(RUN).get("command", ""))
        if "failed_as" in run.data_of(RUN):
            if gate.file not in context.inputs.known_changes:
                return ""
            return str(run.data_of(RUN)["failed_as"])
    return ""
