"""Runs the command gates that are unmet: side by side, in the order that `needs` asks for."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from threading import Event, Thread

from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.ledger.compaction import Compactor
from gatedeck.domain.model.board import COMMAND, ERROR, FAILED, PASSED, RUNNING, Board, GateStatus
from gatedeck.domain.model.definitions import Gate, Target
from gatedeck.domain.model.outcome import CANCELLED, NOT_RUN, UNTRIED, VOID, Outcome
from gatedeck.domain.model.run_options import RunOptions
from gatedeck.domain.runner.last_run import LAST_RUNS, ran_with_other_programs
from gatedeck.domain.workspace import Workspace


def _dedup_key(gate: Gate) -> str:
    """Gives a key that is equal for gates that can share one run."""
    if not gate.command:
        return gate.id
    keys = ("run", "dir", "shell", "timeout", "needs", "alone")
    return repr((gate.kind, *map(gate.spec.get, keys)))


def covered(evaluation: Evaluation, targets: Sequence[Target], options: RunOptions) -> Board:
    board = evaluation.covering(targets)
    if options.shard:
        index, count = options.shard
        # Each shard judges the integrity of its own checks.
        last = [status for status in board.gates if status.gate.notes.runs_after_checks]
        runnable = [status for status in board.gates if status.gate.is_runnable and status not in last]
        ours = set(sorted({_dedup_key(status.gate) for status in runnable})[index - 1 :: count])
        board = board._replace(gates=[*(status for status in runnable if _dedup_key(status.gate) in ours), *last])
    return board


def _is_built_here(status: GateStatus, evaluation: Evaluation) -> bool:
    """Tells whether this checkout has what the gate builds.

    That is missing or wrong after a pass in another checkout, or after a later run on other content.
    """
    if status.state != PASSED or not status.gate.command:
        return status.met()
    last = LAST_RUNS.get(evaluation.checkout.storage, status.id)
    return last is not None and last.binding in status.bindings


def _must_run_again(needed: GateStatus, statuses: Mapping[str, GateStatus], evaluation: Evaluation) -> bool:
    upstream = [needed]
    for status in upstream:
        others = (statuses[other] for other in status.gate.spec.get("needs", ()) if other in statuses)
        upstream += [other for other in others if other not in upstream]
    return needed.state == PASSED and not all(_is_built_here(status, evaluation) for status in upstream)


def _due(evaluation: Evaluation, board: Board, options: RunOptions) -> dict[str, tuple[Gate, bool]]:
    """Gives the gates to run, including those that they need, each with whether it is forced."""
    statuses = {status.id: status for status in evaluation.board.gates}
    due: dict[str, tuple[Gate, bool]] = {}
    is_forced = options.force or bool(options.shard)
    wanted = [(status, is_forced) for status in board.gates if not status.gate.notes.runs_after_checks]
    for status, forced in wanted:
        gate = status.gate
        forced = forced or ran_with_other_programs(status, evaluation.checkout.storage)
        runnable = gate.is_runnable and status.state != ERROR and not evaluation.context(gate).mission.broken
        if runnable and (forced or not status.met()) and gate.id not in due and not options.skip(status):
            due[gate.id] = (gate, forced)
            needed = (statuses[other] for other in gate.spec.get("needs", ()) if other in statuses)
            wanted += [(other, _must_run_again(other, statuses, evaluation)) for other in needed]
    return due


def _still_defined(targets: Sequence[Target], evaluation: Evaluation) -> list[Target]:
    """The definitions can change during a run."""
    ids = {status.id for status in evaluation.board.gates} | {evaluation.project.id}
    ids |= {unit.id for mission in evaluation.board.missions for unit in mission.with_subs}
    return [target for target in targets if target.id in ids]


def _integrity_due(board: Board, outcomes: Sequence[Outcome], options: RunOptions) -> GateStatus | None:
    """The integrity gate waits while a check fails that the agent has yet to fix."""
    status = next((one for one in board.gates if one.gate.notes.runs_after_checks), None)
    if status is None or status.state == ERROR or options.skip(status) or (options.cancel and options.cancel.is_set()):
        return None
    if any(one.gate.command and one.state == FAILED and not one.fails_on_base for one in board.gates):
        return None
    if any(outcome.result == VOID for outcome in outcomes):
        return None
    # A check that could not be tried may have lacked only the network.
    has_untried = not status.met() and any(one["kind"] == UNTRIED for one in status.run.get("findings", ()))
    if options.force or options.shard or status.waiting_on == COMMAND or status.state == RUNNING or has_untried:
        return status
    return None


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _Scheduler:
    def __init__(self, workspace: Workspace, evaluation: Evaluation, actor: Actor, options: RunOptions) -> None:
        from queue import SimpleQueue

        self._workspace = workspace
        self._evaluation = evaluation
        self._actor = actor
        self._slots = options.jobs or _cores()
        self._cancel = options.cancel or Event()
        self._tell = options.tell
        self._ended: SimpleQueue[list[Outcome] | Exception] = SimpleQueue()
        self._met = {status.id for status in evaluation.board.gates if status.met()}
        self._threads: list[Thread] = []
        self.outcomes: list[Outcome] = []

    def run(self, due: dict[str, tuple[Gate, bool]]) -> None:
        try:
            self._drive(due)
        except BaseException:
            self._cancel.set()
            raise
        finally:
            for thread in self._threads:
                thread.join()

    def _drive(self, due: dict[str, tuple[Gate, bool]]) -> None:
        alike = defaultdict(list)
        for gate, forced in due.values():
            alike[_dedup_key(gate)].append((gate, forced))
        waiting = list(alike.values())
        unsettled = set(due)
        running = 0
        alone = False
        while waiting or running:
            group = next((group for group in waiting if unsettled.isdisjoint(group[0][0].spec.get("needs", ()))), None)
            wants_all = bool(group and group[0][0].spec.get("alone"))
            if group and not (running and (alone or wants_all or running >= self._slots)):
                waiting.remove(group)
                running += 1
                alone = wants_all
                self._launch(group)
                continue
            ended = self._ended.get()
            if isinstance(ended, Exception):
                raise ended
            running -= 1
            for outcome in ended:
                unsettled.discard(outcome.gate.id)
                if outcome.result == PASSED:
                    self._met.add(outcome.gate.id)
                else:
                    self._met.discard(outcome.gate.id)
                self.outcomes.append(outcome)
                self._tell(outcome)

    def _launch(self, group: list[tuple[Gate, bool]]) -> None:
        from gatedeck.domain.runner.job import Job, Task

        if self._cancel.is_set():
            self._ended.put([Outcome(gate, CANCELLED, "cancelled") for gate, _ in group])
        elif lacking := [other for other in group[0][0].spec.get("needs", ()) if other not in self._met]:
            self._ended.put([Outcome(gate, NOT_RUN, f"it needs {lacking[0]}, which is unmet") for gate, _ in group])
        else:
            tasks = [Task(gate, self._evaluation.context(gate), forced) for gate, forced in group]
            job = Job(self._workspace, tasks, self._actor, self._cancel, self._tell)
            self._threads.append(Thread(target=self._work, args=(job.run,)))
            self._threads[-1].start()

    def _work(self, job: Callable[[], list[Outcome]]) -> None:
        try:
            self._ended.put(job())
        except Exception as error:  # Raised again by the scheduler's own thread.
            self._ended.put(error)


def run_targets(
    workspace: Workspace, evaluation: Evaluation, targets: Sequence[Target], actor: Actor | None, options: RunOptions
) -> tuple[list[Outcome], Evaluation]:
    """Runs the targets' gates. It gives the outcomes, and a new evaluation that includes them."""
    if evaluation.inputs.pending_merge:
        return [], evaluation
    due = _due(evaluation, covered(evaluation, targets, options), options)
    outcomes: list[Outcome] = []
    if due:
        from gatedeck.domain.recorder import record_plan_snapshot

        actor = actor or Actor.here(workspace.git)
        for context in {evaluation.context(gate) for gate, _ in due.values()}:
            record_plan_snapshot(context, actor)
        scheduler = _Scheduler(workspace, evaluation, actor, options)
        scheduler.run(due)
        outcomes = scheduler.outcomes
        evaluation = workspace.evaluate()
        has_failed_check = any(one.result == FAILED and one.gate.notes.is_project_check for one in outcomes)
        if has_failed_check and options.tries_the_base:
            from gatedeck.domain.runner.base_run import try_on_base

            if try_on_base(workspace, evaluation, outcomes, options):
                evaluation = workspace.evaluate()
    if status := _integrity_due(covered(evaluation, _still_defined(targets, evaluation), options), outcomes, options):
        from gatedeck.domain.runner.integrity_run import run_integrity

        outcomes = [
            *outcomes,
            run_integrity(workspace, evaluation, status, actor or Actor.here(workspace.git), options),
        ]
        evaluation = workspace.evaluate()
    compactor = Compactor(evaluation.checkout, evaluation.ledger)
    if compactor.settle(evaluation.board, {outcome.gate.id for outcome in outcomes if outcome.ran}):
        evaluation = workspace.evaluate()
    return outcomes, evaluation
