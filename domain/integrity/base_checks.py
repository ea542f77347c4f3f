"""Runs the base's tests and settings on the new code."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from gatedeck.domain.code.roles import is_code, is_test_file, is_test_module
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


def _is_a_helper(path: str) -> bool:
    return is_test_file(path) and is_code(path) and not is_test_module(path)


def _changed_test(old: TestDefinition, new: TestDefinition | None, result: str, failure: str) -> Finding:
    text = f"{old.name} was {'changed' if new else 'removed'}, and {result}"
    diff = "\n".join(hunks(old.source.splitlines(), new.source.splitlines() if new else []))
    about = (old.name, old.meaning, new.meaning if new else "")
    return Finding("changed test", (new or old).path, (new or old).line, text, about, True, diff, failure)


class BaseCheck:
    def __init__(self, check: Check, change: Change, trials: Trials, settled: Collection[str] = ()) -> None:
        """The files in `settled` stay as they are now."""
        self._check, self._status, self._change, self._trials = check, check.status, change, trials
        self._settled = settled
        files = {**(change.base_tests if check.may_run_tests else {}), **change.base_settings}
        self.files: Files = {path: content for path, content in files.items() if path not in settled}

    def _without_new_modules(self) -> Files:
        # A gate can name a module that the work was to write.
        unnamed = [path for path in self._change.new_modules if path not in self._status.gate.command]
        return {**dict.fromkeys(unnamed if self._check.may_run_tests else ()), **self.files}

    def _entries(self, paths: Sequence[str]) -> object:
        return [(path, self._change.inputs.changed_files.get(path)) for path in sorted(paths)]

    def _diff_of(self, paths: Sequence[str]) -> str:
        changed = self._change.inputs.changed_files
        return patch(self._change.inputs.checkout, {path: changed[path] for path in paths if path in changed})

    def _with_these(self, paths: Sequence[str]) -> str:
        restored = [path for path in paths if self.files[path] is not None]
        added = [path for path in paths if path not in restored]
        parts = [f"with the base's {join_first(restored)}"] if restored else []
        return " and ".join([*parts, f"without the new {join_first(added)}"] if added else parts)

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
        return old is not None and old.path in self.files and (new is None or old.meaning != new.meaning)

    def _failing_test(self, test: TestResult) -> Finding:
        old, new = self._versions(test)
        name = test.name or test.id
        if old and self._has_changed(test):
            return _changed_test(old, new, "its old version fails on the new code", test.message)
        path = old.path if old else test.path
        causes = [other for other in self.files if other == path or not is_test_module(other)] or sorted(self.files)
        text = f"{name} fails on the new code {self._with_these(causes)}"
        if not test.name:
            text = f"its tests cannot be loaded on the new code {self._with_these(causes)}"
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
            return self._passed(full)
        findings = list(self._failing_tests(failures))
        failed_files = self._files_of(failures, findings)
        return BaseResult([*findings, *self._not_reached(full, failed_files), *self._in_the_rest(failed_files)])

    def _files_of(self, failures: Sequence[TestResult], findings: Sequence[Finding]) -> set[str]:
        """Gives the replaced files that these tests are in. A Go package that fails to compile goes by its folder."""
        paths = {finding.path for finding in findings} | {test.path for test in failures}
        paths |= {old.path for test in failures if (old := self._versions(test)[0])}
        folders = {posixpath.normpath(test.path) for test in failures if test.path and not test.name}
        return {path for path in self.files if path in paths or (posixpath.dirname(path) or ".") in folders}

    def _in_the_rest(self, failed_files: Collection[str]) -> Sequence[Finding]:
        """A failure can hide others, which its approval must not cover. So the other files are tried without it."""
        rest = BaseCheck(self._check, self._change, self._trials, {*self._settled, *failed_files})
        if not (failed_files and rest.files):
            return ()
        return rest.run().findings

    def _not_reached(self, run: TrialRun, failed_files: Collection[str]) -> Iterator[Finding]:
        """A runner can stop at a file's first failure, and then never tries the file's other changed tests."""
        reached = {test.name for test in run.tests or ()}
        loaded = {test.path for test in run.failures if test.name}
        for old, new in (*self._change.edited_tests, *((old, None) for old in self._change.lost_tests)):
            was_run = new is None or any(test.name == new.name for test in self._check.tests or ())
            if old.name not in reached and old.path in failed_files and old.path in loaded and was_run:
                yield _changed_test(old, new, "the run stopped before its old version", "")

    def _after_failed_command(self, full: TrialRun) -> BaseResult:
        """No test is known to have failed. A coverage bar may need the new tests, so those now run beside the old."""
        files = dict(self.files)
        if self._check.may_run_tests:
            files |= self._change.copies_of_changed_modules
        if full.passes:
            # The old tests have passed with their own helpers, and the new ones need theirs.
            files = {path: content for path, content in files.items() if not _is_a_helper(path)}
        with_new = self._trials.run(self._status, files)
        if with_new.has_passed:
            return self._passed(full if full.passes else with_new._replace(tests=None))
        control = self._trials.run(self._status, {})
        if not control.has_passed:
            return BaseResult([self.untried(control.output)])
        # New tests can need new settings. That weakens nothing where the base had no test to run.
        if full.tests == [] and not self._change.has_base_tests:
            return BaseResult()
        text = f"{self._status.id} fails on the new code {self._with_these(sorted(self.files))}"
        return BaseResult([self._whole_check("changed check", text, full.output)])

    def _passed(self, run: TrialRun) -> BaseResult:
        return BaseResult(list(self._no_longer_run(run)), run)

    def run(self) -> BaseResult:
        first = None
        is_only_modules = all(map(is_test_module, self.files))
        if is_only_modules and (others := self._change.other_modules(self.files.keys(), self._status.gate.command)):
            first = self._trials.run(self._status, {**others, **self._without_new_modules()})
            if first.has_passed:
                return self._passed(first)
        full = self._trials.run(self._status, self._without_new_modules())
        if full.has_passed:
            return self._passed(full)
        if full.failures:
            return self._after_failed_tests(full, first)
        return self._after_failed_command(full)

    def _no_longer_run(self, run: TrialRun) -> Iterator[Finding]:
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
