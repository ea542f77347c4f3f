"""Runs checks in a private checkout of the current files, with some of them replaced."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from threading import Event
from typing import NamedTuple

from gatedeck.domain.checkouts.own_code import Checkouts
from gatedeck.domain.checkouts.prepare import copy_file
from gatedeck.domain.checkouts.private import PrivateCheckout, private_checkout
from gatedeck.domain.checkouts.removal import uncommitted_paths
from gatedeck.domain.errors import RefusedError
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.integrity.change import Files
from gatedeck.domain.model.board import FAILED, PASSED, GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.run_options import RunOptions
from gatedeck.domain.system.logs import log_path, tail
from gatedeck.domain.system.process import folder_of
from gatedeck.domain.system.storage import Storage
from gatedeck.domain.testing.results import TestResult
from gatedeck.domain.testing.run import execute_with_results
from gatedeck.domain.workspace import Workspace

_SHOWN_LINES = 40


class TrialRun(NamedTuple):
    """`tests` is None if the runner does not tell each test's result."""

    has_passed: bool
    tests: Sequence[TestResult] | None
    output: str

    @property
    def failures(self) -> list[TestResult]:
        return [test for test in self.tests or () if test.outcome == FAILED]

    @property
    def passes(self) -> list[TestResult]:
        return [test for test in self.tests or () if test.outcome == PASSED]


def _put(storage: Storage, path: str, content: bytes | None) -> None:
    if content is None:
        storage.remove(path)
    else:
        storage.write(path, content, durable=False)
    # Python takes a file of the same size, written within the same second, for unchanged.
    if path.endswith(".py"):
        shutil.rmtree(f"{os.path.dirname(storage.path(path))}/__pycache__", ignore_errors=True)


class Trials:
    """The private checkout is made for the first trial, and given up when `stack` closes."""

    def __init__(self, workspace: Workspace, evaluation: Evaluation, options: RunOptions, stack: ExitStack) -> None:
        self._workspace, self._evaluation, self._options, self._stack = workspace, evaluation, options, stack
        self._cancel = options.cancel or Event()

    @cached_property
    def _private(self) -> PrivateCheckout:
        private = self._stack.enter_context(private_checkout(self._workspace))
        top = private.check_out(self._evaluation.checkout.tree.head).git.top
        _copy_uncommitted(self._workspace.git.top, top)
        private.prepare(self._evaluation.definitions.setup, self._options)
        return private

    @contextmanager
    def _with_files(self, files: Files) -> Iterator[Workspace]:
        workspace = Workspace(self._private.root)
        storage = workspace.storage
        # A link stays, since writing to it would change the file that it leads to.
        files = {path: content for path, content in files.items() if not os.path.islink(storage.path(path))}
        current = {path: storage.content(path) for path in files}
        modes = {path: os.stat(storage.path(path)).st_mode for path in files if current[path] is not None}
        try:
            for path, content in files.items():
                _put(storage, path, content)
                if content and content.startswith(b"#!"):
                    os.chmod(storage.path(path), 0o755)
            yield workspace
        finally:
            for path, content in current.items():
                _put(storage, path, content)
                if path in modes:
                    os.chmod(storage.path(path), modes[path])

    def _with_needed(self, gate: Gate) -> list[Gate]:
        """Gives the commands that the gate `needs`, in order, and then the gate."""
        needed = filter(None, map(self._evaluation.board.gate, gate.spec.get("needs", ())))
        return [*(one for status in needed if status.gate.command for one in self._with_needed(status.gate)), gate]

    def run(self, check: GateStatus, files: Files, *, is_other_code: bool = False) -> TrialRun:
        """`is_other_code` says that `files` has more than tests and settings, so that `setup` may have to build it."""
        logs = self._workspace.storage
        log = logs.path(log_path(f"{check.id} in a trial"))
        with self._with_files(files) as there:
            if is_other_code:
                self._private.prepare(self._evaluation.definitions.setup, self._options)
            checkouts = Checkouts(there.git)
            for gate in self._with_needed(check.gate):
                if reason := checkouts.reason_not_to_run(gate.command, folder_of(gate.spec, there.root)):
                    raise RefusedError(reason)
                logs.write(log_path(f"{check.id} in a trial"), b"", durable=False)
                result, tests = execute_with_results(gate.spec, there.root, log, self._cancel, checkouts.variables())
                has_passed = result.code in (0, gate.spec.get("also_passes")) and not result.timed_out
                if result.cancelled:
                    raise RefusedError("cancelled")
                if not has_passed:
                    break
        if is_other_code:
            self._private.prepare(self._evaluation.definitions.setup, self._options)
        return TrialRun(has_passed, tests, tail(log, _SHOWN_LINES))


def _copy_uncommitted(original_top: str, top: str) -> None:
    for path in uncommitted_paths(original_top):
        original, copy = f"{original_top}/{path}", f"{top}/{path}"
        if os.path.exists(f"{original}/.git") and os.path.isdir(copy):
            shutil.copytree(original, copy, symlinks=True, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".git"))
            continue
        if os.path.isdir(copy) and not os.path.islink(copy):
            shutil.rmtree(copy)
        elif os.path.lexists(copy):
            os.unlink(copy)
        if os.path.lexists(original):
            copy_file(original, copy)
            # Build tools go by a file's time, and the last build here was of another version.
            os.utime(copy, follow_symlinks=False)
        elif not os.path.isdir(os.path.dirname(original)):
            # An empty folder can still pass for a package.
            with suppress(OSError):
                os.removedirs(os.path.dirname(copy))
