"""Runs the new tests on the base's code. One that fails there shows that the change does something."""

from collections.abc import Sequence
from typing import NamedTuple

from gatedeck.domain.code.types import TestDefinition
from gatedeck.domain.integrity.base_checks import Check
from gatedeck.domain.integrity.change import Change
from gatedeck.domain.integrity.findings import Finding
from gatedeck.domain.integrity.trial import Trials
from gatedeck.domain.testing.results import TestResult
from gatedeck.domain.text import join_first, pluralize


class Proof(NamedTuple):
    reading: str = ""
    findings: Sequence[Finding] = ()


def _is_about(result: TestResult, test: TestDefinition) -> bool:
    """A file or a package that could not load stands for all its tests."""
    if result.name:
        return result.name == test.name and result.path in ("", test.path)
    return result.path in ("", ".", test.path) or test.path.startswith(f"{result.path}/") or test.path.endswith(".rs")


def _all_pass_without_it(tests: Sequence[TestDefinition]) -> Finding:
    names = sorted({test.name for test in tests})
    text = f"every new test passes without the change ({join_first(names)}); add one that needs it"
    return Finding("no proof", tests[0].path, tests[0].line, text, names)


def prove(change: Change, checks: Sequence[Check], trials: Trials, known_to_work: Sequence[str]) -> Proof:
    """`known_to_work` has the ids of the checks that have passed in the private checkout."""
    failing: set[TestDefinition] = set()
    passing: list[TestDefinition] = []
    has_other_failure = False
    for check in checks:
        tests = change.new_tests
        if check.tests is not None:
            tests = [test for test in tests if any(one.name and _is_about(one, test) for one in check.tests)]
        if not (tests and check.surely_runs_tests) or failing.issuperset(tests):
            continue
        wanted = {test.path for test in (*tests, *(new for _, new in change.edited_tests))}
        others = change.other_modules(wanted, check.status.gate.command)
        run = trials.run(check.status, {**others, **change.base_code}, is_other_code=True)
        failed = {test for test in tests if any(_is_about(result, test) for result in run.failures)}
        if run.has_passed or (run.passes and not run.failures):
            passing += tests
            continue
        has_other_failure = True
        # The failure shows nothing unless the same tests pass here with the change.
        if not (failed and check.status.id in known_to_work):
            control = trials.run(check.status, others)
            failed = {test for test in failed if any(_is_about(result, test) for result in control.passes)}
            if run.tests is None and control.has_passed:
                return Proof("the new tests fail without the change")
        failing |= failed
    if failing:
        verb = "fails" if len(failing) == 1 else "fail"
        return Proof(f"{pluralize(len(failing), 'new test')} {verb} without the change")
    if passing and not has_other_failure:
        return Proof(findings=[_all_pass_without_it(passing)])
    return Proof()
