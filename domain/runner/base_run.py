"""Tries a failing check on the base's files, to learn whether the failure is older than the work.

The temporary checkout has none of the project's ignored files, such as `node_modules`. So a failure there
counts only if it reads like the one here.
"""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress
from glob import escape, glob
from threading import Event

from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.git.diff import read_blobs
from gatedeck.domain.model.board import FAILED, GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.outcome import STARTED, Outcome
from gatedeck.domain.runner.clean_checkout import clean_checkout
from gatedeck.domain.runner.options import RunOptions
from gatedeck.domain.system.logs import failure_digest, log_path
from gatedeck.domain.system.process import execute, folder_of
from gatedeck.domain.system.storage import Storage
from gatedeck.domain.work.base_results import BASE_RUNS, BaseRun, failures_on_base
from gatedeck.domain.workspace import Workspace

_LEAST_SECONDS = 10


def _import_paths(root: str, there: str) -> list[str]:
    """Gives the base's folders that must come before this checkout's, where Python has that installed as editable."""
    pythons = filter(None, map(shutil.which, ("python", "python3")))
    prefixes = {os.path.dirname(os.path.dirname(python)) for python in pythons}
    prefixes |= {f"{root}/.venv", os.path.expanduser("~/.local")}
    known = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    for prefix in prefixes:
        for path in glob(f"{escape(prefix)}/lib/python*/*-packages/*.pth"):
            with suppress(OSError), open(path, errors="replace") as file:
                # Setuptools can install a finder in place of a path, for packages at the top of the project.
                known += [root if "__editable__" in line else line.strip() for line in file]
    inside = (path for path in known if f"{path}/".startswith(f"{root}/"))
    return list(dict.fromkeys(there + path.removeprefix(root) for path in inside))


def _command_for_base(gate: Gate, root: str, there: str) -> str:
    """The programs of `.venv` are this checkout's, since the base has none. They must import the base's code."""
    venv = shlex.quote(f"{folder_of(gate.spec, root)}/.venv")
    command = gate.command.replace("$PWD/.venv/bin", "$GATEDECK_VENV/bin")
    command = re.sub(r"(?<![\w/.])(\./)?\.venv(?=/bin/)", '"$GATEDECK_VENV"', command)
    command = f"GATEDECK_VENV={venv}; {command}"
    if paths := _import_paths(root, there):
        return f'export PYTHONPATH={shlex.quote(os.pathsep.join(paths))}"${{PYTHONPATH:+:$PYTHONPATH}}"; {command}'
    return command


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


def _fails_alike(status: GateStatus, here: Storage, there: Storage, cancel: Event) -> bool:
    log = here.prepare(log_path(f"{status.id} on the base"))
    here.write(log_path(f"{status.id} on the base"), b"", durable=False)
    timeout = 2 * status.run["seconds"] + _LEAST_SECONDS
    command = _command_for_base(status.gate, here.root, there.root)
    result = execute({**status.gate.spec, "run": command, "timeout": timeout}, there.root, log, cancel)
    if result.timed_out or result.code != status.run["exit_code"]:
        return False
    return failure_digest(log, there.root) == status.run.get("failure")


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
                BASE_RUNS.put(
                    workspace.storage, status.id, BaseRun(bound, status.run.get("failure", "") if failed_alike else "")
                )
    return True
