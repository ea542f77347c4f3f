"""Tries a failing check on the base's files, to learn whether the failure is older than the work.

The temporary checkout has none of the project's ignored files, such as its installed dependencies. So a failure there
counts only if it reads like the one here.
"""

import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from glob import glob
from threading import Event
from urllib.parse import quote

from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.git.diff import read_blobs
from gatedeck.domain.model.board import FAILED, GateStatus
from gatedeck.domain.model.outcome import STARTED, Outcome
from gatedeck.domain.runner.clean_checkout import clean_checkout
from gatedeck.domain.runner.options import RunOptions
from gatedeck.domain.system.logs import log_path, tail
from gatedeck.domain.system.process import execute
from gatedeck.domain.system.storage import Storage
from gatedeck.domain.work.base_results import BASE_RUNS, BaseRun, fails_on_base
from gatedeck.domain.workspace import Workspace

_LEAST_SECONDS = 10
_COMPARED_LINES = 3


def _is_installed_editable(root: str) -> bool:
    """Whether the Python on the PATH imports this checkout's code from any folder."""
    for python in filter(None, map(shutil.which, ("python", "python3"))):
        prefixes = (os.path.dirname(os.path.dirname(python)), os.path.expanduser("~/.local"))
        for path in (
            found
            for prefix in prefixes
            for found in glob(f"{prefix}/lib/python*/*-packages/*.dist-info/direct_url.json")
        ):
            with suppress(OSError), open(path, errors="replace") as file:
                if quote(root) in file.read():
                    return True
    return root in os.environ.get("PYTHONPATH", "")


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


def _last_words(log: str, root: str) -> list[str]:
    """Gives the end of a log without what differs from run to run: times, counts of passed tests, and its folder."""
    text = tail(log, _COMPARED_LINES).replace(root, "")
    return re.findall(r"\d+ (?:fail|error)|[^\W\d_]+", text)


def _fails_alike(status: GateStatus, here: Storage, there: Storage, cancel: Event) -> bool:
    log = here.prepare(log_path(f"{status.id} on the base"))
    here.write(log_path(f"{status.id} on the base"), b"", durable=False)
    timeout = 2 * status.run["seconds"] + _LEAST_SECONDS
    result = execute({**status.gate.spec, "timeout": timeout}, there.root, log, cancel)
    if result.timed_out or result.code != status.run["exit_code"]:
        return False
    return _last_words(log, there.root) == _last_words(here.path(log_path(status.id)), here.root)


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
        and fails_on_base(status.gate, evaluation.context(status.gate)) is None
    ]
    head, cancel = evaluation.checkout.tree.head, options.cancel or Event()
    if not untried or not head or workspace.is_verifying or _is_installed_editable(workspace.root):
        return False
    with suppress(GatedeckError, OSError), clean_checkout(workspace, head) as base:
        is_complete = _write_base_files(evaluation, base.storage)
        for status in untried:
            if options.listener:
                options.listener(Outcome(status.gate, STARTED, "on the base, to see whether it failed before"))
            failed_alike = is_complete and _fails_alike(status, workspace.storage, base.storage, cancel)
            if options.listener:
                options.listener(
                    Outcome(
                        status.gate,
                        FAILED,
                        "it fails on the base too" if failed_alike else "it is not known to fail on the base",
                    )
                )
            if not cancel.is_set():
                bound = evaluation.context(status.gate).base_binding(status.gate)
                BASE_RUNS.put(workspace.storage, status.id, BaseRun(bound, failed_alike))
    return True
