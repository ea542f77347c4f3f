"""Runs the base's tests and settings on the new code."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gatedeck.domain.code.roles import is_test_module
from gatedeck.domain.code.types import TestDefinition
from gatedeck.domain.git.diff import patch
from gatedeck.domain.integrity.change import Change, Files
from gatedeck.domain.integrity.findings import Finding
from gatedeck.domain.integrity.trial import TrialRun, Trials
from gatedeck.domain.model.board import PASSED, GateStatus
from gatedeck.domain.model.outcome import UNTRIED
from gatedeck.domain.testing.results import TestResult
from gatedeck.domain.text import hunks, join_first, pluralize

# Past this many failing tests in one file, the file is one finding.
_MOST_TESTS_OF_A_FILE = 20


class Check(NamedTuple):
    """A check that has passed on the current files, with each test's result if that is known."""

    status: GateStatus
    tests: Sequence[TestResult] | None
    # False for a linter, a formatter or a type checker, to which the base's tests are only more code.
    may_run_tests: bool
    surely_runs_tests: bool


class BaseResult(NamedTuple):
    """`run` is the one in which the base's version passed, if it did."""

    findings: Sequence[Finding] = ()
    run: TrialRun | None = None


def _named(definitions: Sequence[TestDefinition], test: TestResult) -> TestDefinition | None:
    return next((one for one in definitions if one.name == test.name and test.path in ("", one.path)), None)


def _changed_test(old: TestDefinition, new: TestDefinition | None, result: str, failure: str) -> Finding:
    text = f"{old.name} was {'changed' if new else 'removed'}, and {result}"
    diff = "\n".join(hunks(old.source.splitlines(), new.source.splitlines() if new else []))
    about = (old.name, old.meaning, new.meaning if new else "")
    return Finding("changed test", (new or old).path, (new or old).line, text, about, True, diff, failure)


class BaseCheck:
    def __init__(self, check: Check, change: Change, trials: Trials) -> None:
        self._check, self._status, self._change, self._trials = check, check.status, change, trials
        self._tests = change.base_tests if check.may_run_tests else {}
        self.files: Files = {**self._tests, **change.base_settings}

    def _without_new_modules(self) -> Files:
        # A gate can name a module that the work was to write.
        unnamed = [path for path in self._change.new_modules if path not in self._status.gate.command]
        return {**dict.fromkeys(unnamed if self._check.may_run_tests else ()), **self.files}

    def _entries(self, paths: Sequence[str]) -> object:
        return [(path, self._change.inputs.changed_files.get(path)) for path in sorted(paths)]

    def _diff_of(self, paths: Sequence[str]) -> str:
        changed = self._change.inputs.changed_files
        return patch(self._change.inputs.checkout, {path: changed[path] for path in paths if path in changed})

    def _whole_check(self, kind: str, text: str, failure: str) -> Finding:
        paths = sorted(self.files)
        about = (self._status.gate.command, self._entries(paths))
        return Finding(kind, paths[0], 0, text, about, True, self._diff_of(paths), failure)

    def untried(self, cause: str) -> Finding:
        remedy = "give the project a `setup`, or list the ignored files that it needs in .worktreeinclude"
        text = f"{self._status.id} cannot be tried as the base has it, since it fails in a new checkout; {remedy}"
        return self._whole_check(UNTRIED, text, cause)

    def _versions(self, test: TestResult) -> tuple[TestDefinition | None, TestDefinition | None]:
        old = _named(self._change.old_definitions, test)
        edited = next((new for before, new in self._change.edited_tests if before == old), None)
        return old, edited or _named(self._change.new_definitions, test)

    def _has_changed(self, test: TestResult) -> bool:
        old, new = self._versions(test)
        return old is not None and (new is None or old.meaning != new.meaning)

    def _failing_test(self, test: TestResult) -> Finding:
        old, new = self._versions(test)
        name = test.name or test.id
        if old and self._has_changed(test):
            return _changed_test(old, new, "its old version fails on the new code", test.message)
        path = old.path if old else test.path
        causes = [other for other in self.files if other == path or not is_test_module(other)] or sorted(self.files)
        text = f"{name} fails on the new code with the base's {join_first(causes)}"
        about = (name, self._entries(causes))
        line = new.line if new else 0
        return Finding("changed test", path, line, text, about, True, self._diff_of(causes), test.message)

    def _failing_tests(self, failures: Sequence[TestResult]) -> Iterator[Finding]:
        by_path: dict[str, dict[str, Finding]] = defaultdict(dict)
        for test in {(test.path, test.name or test.id): test for test in failures}.values():
            finding = self._failing_test(test)
            by_path[finding.path][finding.key] = finding
        for path, found in by_path.items():
            if len(found) <= _MOST_TESTS_OF_A_FILE:
                yield from found.values()
                continue
            text = f"{pluralize(len(found), 'test')} of the base fail on the new code"
            failure = "\n".join(f"{one.text}\n{one.failure}" for one in list(found.values())[:5])
            diff = self._diff_of([path] if path in self.files else sorted(self.files))
            yield Finding("changed test", path, 0, text, sorted(found), True, diff, failure)

    def _after_failed_tests(self, full: TrialRun, first: TrialRun | None) -> BaseResult:
        """Sets aside what is flaky, and what fails for a reason of the private checkout's."""
        second = first or self._trials.run(self._status, self._without_new_modules())
        passed_once = {test.id for test in second.passes}
        failures = [test for test in full.failures if test.id not in passed_once]
        control = self._trials.run(self._status, {}) if failures else full
        if failures and not control.has_passed and not control.passes:
            return BaseResult([self.untried(control.output)])
        failing_anyway = {test.id for test in control.failures}
        failures = [
            test for test in failures if test.id not in failing_anyway or self._has_changed(test) or not test.name
        ]
        if not failures:
            return BaseResult(run=full)
        return BaseResult([*self._failing_tests(failures), *self._not_reached(full)])

    def _not_reached(self, run: TrialRun) -> Iterator[Finding]:
        """A runner can stop at a failure. An approval of that must not cover the changes that it did not get to."""
        reached = {test.name for test in run.tests or ()}
        new_names = {test.name for test in self._change.new_tests}
        if all(test.name in reached or test.name in new_names for test in self._check.tests or ()):
            return
        unloaded = {test.path for test in run.failures if not test.name}
        versions = [*self._change.edited_tests, *((old, None) for old in self._change.lost_tests)]
        for old, new in versions:
            if old.name not in reached and old.path in self.files and old.path not in unloaded:
                yield _changed_test(old, new, "the run stopped before its old version", "")
        if not unloaded and any(not is_test_module(path) for path in self.files):
            text = f"{self._status.id} stopped before it had tried all tests with the base's files"
            yield self._whole_check("changed check", text, run.output)

    def _after_failed_command(self, full: TrialRun) -> BaseResult:
        """No test is known to have failed. A coverage bar may need the new tests, so those now run beside the old."""
        beside = self._change.copies_of_changed_modules if self._check.may_run_tests else {}
        with_new = self._trials.run(self._status, {**self.files, **beside})
        if with_new.has_passed:
            return BaseResult(run=full if full.passes else with_new._replace(tests=None))
        control = self._trials.run(self._status, {})
        if not control.has_passed:
            return BaseResult([self.untried(control.output)])
        # New tests can need new settings. That weakens nothing where the base had no test to run.
        if full.tests == [] and not self._change.has_base_tests:
            return BaseResult()
        text = f"{self._status.id} fails on the new code with the base's {join_first(sorted(self.files))}"
        return BaseResult([self._whole_check("changed check", text, full.output)])

    def run(self) -> BaseResult:
        first = None
        if all(map(is_test_module, self.files)):
            others = self._change.other_modules(self.files.keys(), self._status.gate.command)
            first = self._trials.run(self._status, {**others, **self._without_new_modules()})
            if first.has_passed:
                return BaseResult(run=first)
        full = self._trials.run(self._status, self._without_new_modules())
        if full.has_passed:
            return BaseResult(run=full)
        if full.failures:
            return self._after_failed_tests(full, first)
        return self._after_failed_command(full)

    def no_longer_run(self, run: TrialRun) -> Iterator[Finding]:
        """Finds the tests that passed as the base has them, that still exist, and that the check now leaves out."""
        if self._check.tests is None:
            return
        passing = {test.name for test in self._check.tests if test.outcome == PASSED}
        ids = {test.id: test.outcome for test in self._check.tests}
        has_new_settings = not all(map(is_test_module, self.files))
        for test in {(test.path, test.name): test for test in run.passes if ids.get(test.id) != PASSED}.values():
            old, new = self._versions(test)
            if test.id not in ids and (new or test).name in passing:
                continue
            is_in_an_unchanged_file = old is None and test.path not in self.files and has_new_settings
            if test.id in ids or new or is_in_an_unchanged_file:
                text = f"{test.name} ran on the base, and {self._status.id} no longer runs it"
                yield Finding("test not run", new.path if new else test.path, new.line if new else 0, text, test.name)
