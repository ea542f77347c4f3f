"""Runs a gate's command, and learns each test's result."""

import os
import shutil
from collections.abc import Iterable, Mapping
from threading import Event
from typing import Any

from gatedeck.domain.model.paths import STATE
from gatedeck.domain.system.environment import gate_environment
from gatedeck.domain.system.logs import without_colours
from gatedeck.domain.system.process import Exit, execute, folder_of
from gatedeck.domain.system.storage import Storage
from gatedeck.domain.testing.registry import FALLBACK, RUNNERS
from gatedeck.domain.testing.results import FAILED, PASSED, SKIPPED, TestResult
from gatedeck.domain.testing.runner import REPORTS_VARIABLE, CommandRun

_REPORTS = f"{STATE}/test-reports"
_LONGEST_MESSAGE = 4000


def execute_with_results(
    spec: Mapping[str, Any], root: str, log: str, cancel: Event, variables: Mapping[str, str]
) -> tuple[Exit, list[TestResult] | None]:
    """Runs a gate as `execute` does. The results are None if they are unknown, and empty if a runner found no test."""
    reports = Storage(os.path.realpath(root)).prepare(f"{_REPORTS}/{os.urandom(8).hex()}")
    os.mkdir(reports)
    try:
        run = CommandRun(spec["run"], root, folder_of(spec, root), log, reports)
        environment, _ = gate_environment(variables)
        added = {REPORTS_VARIABLE: reports}
        for runner in RUNNERS:
            added |= runner.prepare(run, environment | added)
        ended = execute(spec, root, log, cancel, variables, own_variables=added)
        results = None if ended.cancelled else _read(run)
    finally:
        shutil.rmtree(reports, ignore_errors=True)
    if results is None:
        return ended, None
    return ended, _one_for_each_id((_tidy(result, run.root) for result in results), has_passed=ended.code == 0)


def _read(run: CommandRun) -> list[TestResult] | None:
    known = [results for runner in RUNNERS if (results := runner.read(run)) is not None]
    if not known:
        return FALLBACK.read(run)
    return [result for results in known for result in results]


def _tidy(result: TestResult, root: str) -> TestResult:
    """Removes colours and the checkout's own folder, and shortens the message."""
    message = ""
    if result.outcome != PASSED:
        message = without_colours(result.message).replace(f"file://{root}/", "").replace(f"{root}/", "").strip()
    test_id = without_colours(result.id).replace(f"{root}/", "").replace(root, ".")
    return result._replace(id=test_id, message=message[:_LONGEST_MESSAGE])


def _one_for_each_id(results: Iterable[TestResult], *, has_passed: bool) -> list[TestResult]:
    """A command can run a test several times: to retry it, or in several environments."""
    merged: dict[str, TestResult] = {}
    for result in results:
        earlier = merged.get(result.id)
        if earlier is None or earlier.outcome == SKIPPED:
            merged[result.id] = result
        elif has_passed and {earlier.outcome, result.outcome} == {PASSED, FAILED}:
            merged[result.id] = result._replace(outcome=PASSED, message="", retried=True)
        elif earlier.outcome == PASSED and result.outcome == FAILED:
            merged[result.id] = result
    return list(merged.values())
