"""Removes what nothing rests on any more: superseded runs, old logs, and the notes of agents that are long gone."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gatedeck.domain.agents.sessions import SESSIONS, STARTING_TREES, with_departures
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.ledger.reader import JOURNAL
from gatedeck.domain.model.agents import GONE
from gatedeck.domain.model.board import FAILED, RUNNING
from gatedeck.domain.model.paths import DRAFTS, LEDGER
from gatedeck.domain.model.records import COMPLETION, RUN, Record, unsuperseded
from gatedeck.domain.system.logs import LOGS, log_path
from gatedeck.domain.system.storage import lock_folder, lstat
from gatedeck.domain.workspace import Workspace

DEFAULT_LOG_DAYS = 14
_SECONDS_PER_DAY = 86400
_LONGEST_WRITE_SECONDS = 60


class Pruning(NamedTuple):
    """The paths of what is removed."""

    runs: Sequence[str]
    others: Sequence[str]


def _overrules_a_pass(runs: Sequence[Record]) -> bool:
    """Tells whether a failure overrules a pass. If it were removed, a merge or a checkout could bring the pass back."""
    has_pass = any(not run.failed for run in runs)
    return any(run.failed and (has_pass or run.supersedes) for run in unsuperseded(runs))


def _unneeded_runs(evaluation: Evaluation) -> Iterator[Record]:
    """Finds the runs that nothing needs. The runs of one gate on one content are kept or removed together."""
    ledger = evaluation.ledger
    gates = evaluation.board.gates
    completions = ledger.readable(ledger.everything(COMPLETION))
    cited = {gate["record"] for record in completions for gate in record.data_of(COMPLETION)["gates"]}
    cited |= {status.record.id for status in gates if status.record}
    current = {(status.id, binding) for status in gates for binding in status.bindings}
    groups = defaultdict(list)
    last_of_branch = {}
    for run in ledger.readable(ledger.everything(RUN)):
        groups[run.subject, run.binding].append(run)
        last_of_branch[run.subject, run.branch] = run.id
    cited |= set(last_of_branch.values())
    for key, runs in groups.items():
        if key not in current and cited.isdisjoint(run.id for run in runs) and not _overrules_a_pass(runs):
            yield from runs


def _old_files(evaluation: Evaluation, days: float) -> Iterator[str]:
    storage = evaluation.checkout.storage
    limit = time.time() - days * _SECONDS_PER_DAY
    in_use = {log_path(status.id) for status in evaluation.board.gates if status.state in (FAILED, RUNNING)}
    # A draft is left by a write that was cut short, unless it is so new that the write may still be going on.
    for folder, before in ((LOGS, limit), (DRAFTS, time.time() - _LONGEST_WRITE_SECONDS)):
        for name in storage.names(folder):
            path = f"{folder}/{name}"
            if path in in_use:
                continue
            found = lstat(storage.path(path))
            if found and found.st_mtime < before:
                yield path
    for session in with_departures(SESSIONS.all(storage)):
        if session.seen < limit and (session.state == GONE or not session.is_pid_sure):
            yield from (SESSIONS.path(session.id), STARTING_TREES.path(session.id))


def prune(workspace: Workspace, *, days: float = DEFAULT_LOG_DAYS, dry_run: bool = False) -> Pruning:
    """Removes superseded runs and old files. `days` is the age from which a log is old."""
    storage = workspace.storage
    with lock_folder(workspace.root):
        evaluation = workspace.evaluate()
        # Passes are removed before failures, so that an interruption cannot make a failed gate pass.
        unneeded = sorted(_unneeded_runs(evaluation), key=lambda run: (run.failed, run.sequence))
        if errors := [*evaluation.board.errors, *evaluation.ledger.problems.values()]:
            raise GatedeckError(f"nothing is pruned while a file is broken: {errors[0]}")
        runs = [f"{folder}/{run.file_name}" for run in unneeded for folder in (LEDGER, JOURNAL)]
        found = Pruning(
            runs=[path for path in runs if lstat(storage.path(path))],
            others=[path for path in _old_files(evaluation, days) if lstat(storage.path(path))],
        )
        if not dry_run:
            for path in (*found.runs, *found.others):
                storage.remove(path)
    return found
