"""One whole run of the integrity gate."""

import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import NamedTuple

from gatedeck.domain.code.roles import is_settings_file, is_test_file
from gatedeck.domain.code.signs.registry import find_signs
from gatedeck.domain.code.signs.unused_functions import UNUSED_FUNCTION
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.gates.integrity import is_a_check, passed_checks
from gatedeck.domain.integrity.base_checks import BaseCheck, Check
from gatedeck.domain.integrity.change import Change
from gatedeck.domain.integrity.findings import Finding, finding_of
from gatedeck.domain.integrity.missing_files import named_ignored_files, needed_ignored_files, never_added
from gatedeck.domain.integrity.proof import Proof, prove
from gatedeck.domain.integrity.trial import Trials
from gatedeck.domain.model.board import GateStatus
from gatedeck.domain.model.run_options import RunOptions
from gatedeck.domain.testing.store import stored_results
from gatedeck.domain.text import pluralize
from gatedeck.domain.toolchains.roles import role_of_name, roles_of_command
from gatedeck.domain.workspace import Workspace

_ABOUT_A_TEST = ("changed test", "test not run", "removed test", "skipped test")


class Inspection(NamedTuple):
    findings: Sequence[Finding]
    reading: str
    # Whether the result depends on which checks had passed.
    needs_checks: bool


def _check_of(status: GateStatus, evaluation: Evaluation) -> Check:
    storages = (evaluation.checkout.storage, *(worktree.storage for worktree in evaluation.inputs.elsewhere))
    stored = (stored_results(storage, status.id, status.bindings[0]) for storage in storages)
    tests = next((results for results in stored if results is not None), None)
    roles = roles_of_command(status.gate.command) or {role_of_name(status.gate.name)}
    surely_runs_tests = tests is not None or "tests" in roles
    return Check(status, tests, surely_runs_tests or "" in roles, surely_runs_tests)


def _checks(evaluation: Evaluation) -> list[Check]:
    """Gives the checks that have passed and that the change can bear on, each command once."""
    changed, distinct = evaluation.inputs.changed_files, {}
    for status in passed_checks(evaluation.board.gates):
        scope = evaluation.context(status.gate).scope(status.gate)
        if any(path in scope or is_settings_file(path) or is_test_file(path) for path in changed):
            distinct[status.gate.command, status.gate.spec.get("dir")] = status
    return [_check_of(status, evaluation) for status in distinct.values()]


def _without_repeats(findings: Sequence[Finding], change: Change) -> list[Finding]:
    """One test can be found in several ways, as removed and as failing. The first finding on it stands for all."""

    def subject(finding: Finding) -> object:
        for test in (*change.new_definitions, *change.lost_tests):
            is_inside = test.path == finding.path and 0 <= finding.line - test.line <= test.source.count("\n")
            if is_inside and finding.kind in _ABOUT_A_TEST:
                return test.path, test.name
        return finding.key

    first: dict[object, Finding] = {}
    for finding in findings:
        if finding.needs_approval:
            first[finding.key] = finding
    covered = {subject(finding) for finding in first.values()}
    for finding in findings:
        if not finding.needs_approval and subject(finding) not in covered:
            first.setdefault(subject(finding), finding)
    return list(first.values())


def _signs(change: Change) -> list[Finding]:
    # A gate's own command can be what calls a new function.
    called = set(re.findall(r"\w+", " ".join(change.commands)))
    found = find_signs(change.texts, change.repository)
    signs = [finding_of(sign) for sign in found if not (sign.kind == UNUSED_FUNCTION and sign.subject in called)]
    for test in change.lost_tests:
        diff = "\n".join(f"-{line}" for line in test.source.splitlines())
        signs.append(Finding("removed test", test.path, test.line, f"{test.name} was removed", test.name, diff=diff))
    return [*signs, *never_added(change)]


def _reading(passing: int, has_run: bool, proof: Proof) -> str:
    parts = []
    if passing:
        parts.append(f"{pluralize(passing, 'test')} of the base still {'passes' if passing == 1 else 'pass'}")
    elif has_run:
        parts.append("the base's checks still pass")
    return "; ".join(filter(None, [*parts, proof.reading])) or "no check was weakened, and there is no warning sign"


def inspect(workspace: Workspace, evaluation: Evaluation, options: RunOptions) -> Inspection:
    checks = _checks(evaluation)
    commands = [status.gate.command for status in evaluation.board.gates if is_a_check(status)]
    change = Change(evaluation.inputs, commands, {test.path for check in checks for test in check.tests or ()})
    wants_proof = bool(change.new_tests) and change.changes_code
    ignored = named_ignored_files(change)
    needs_checks = bool(change.base_tests or change.base_settings or wants_proof or ignored)
    findings: list[Finding] = []
    passing: set[str] = set()
    known_to_work, proof = [], Proof()
    with ExitStack() as stack:
        trials = Trials(workspace, evaluation, options, stack)
        for check in checks:
            base_check = BaseCheck(check, change, trials)
            if not base_check.files:
                continue
            try:
                result = base_check.run()
            except (GatedeckError, OSError) as error:
                findings.append(base_check.untried(str(error)))
                continue
            findings += result.findings
            if result.run:
                passing |= {test.id for test in result.run.passes}
                known_to_work.append(check.status.id)
        # These two only add to the verdict, so a checkout that cannot be made leaves them out.
        with suppress(GatedeckError, OSError):
            if ignored:
                findings += needed_ignored_files(change, ignored, [one for one in checks if one.may_run_tests], trials)
            if wants_proof and not findings:
                proof = prove(change, checks, trials, known_to_work)
    findings = _without_repeats([*findings, *_signs(change), *proof.findings], change)
    reading = pluralize(len(findings), "finding") if findings else _reading(len(passing), bool(known_to_work), proof)
    return Inspection(findings, reading, needs_checks)
