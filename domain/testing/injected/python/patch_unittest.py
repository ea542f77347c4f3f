"""Makes unittest's runner report each test's result."""

import os
import re
import sys
from contextlib import suppress
from functools import wraps
from typing import Any


def _file_of(dotted_name: str) -> str:
    """Gives the file of a module, or of the module that has a class. The module may have failed to import."""
    for name in (dotted_name, dotted_name.rpartition(".")[0]):
        file = getattr(sys.modules.get(name), "__file__", None)
        if file and (name == dotted_name or not file.endswith("__init__.py")):
            return os.path.abspath(str(file))
    stem = dotted_name.replace(".", os.sep)
    files = (os.path.join(folder, stem + ending) for folder in sys.path for ending in (".py", "/__init__.py"))
    return next((os.path.abspath(file) for file in files if os.path.isfile(file)), "")


def _identify(test: Any) -> Any:
    """Gives the test's file, title and name."""
    if type(test).__name__ == "_SubTest":
        test = test.test_case
    module, test_id = type(test).__module__, test.id()
    if module == "unittest.loader":
        # This stands for a module that failed to import, or that skipped itself.
        file = _file_of(test._testMethodName)
        return file, "" if file else test._testMethodName, ""
    if module == "unittest.suite":
        # This stands for a fixture, as in `setUpClass (module.Class)`.
        return _file_of(test_id.partition("(")[2].rstrip(")")), test_id, ""
    if module == "doctest":
        return "", test_id, test_id.rpartition(".")[2]
    name = getattr(test, "_testMethodName", test_id)
    if test_id.startswith(module + "."):
        # The module's name depends on the folder from which the tests were found.
        test_id = test_id[len(module) + 1 :].replace(".", "::", 1)
    return _file_of(module), test_id, name


def _message(traceback: str) -> str:
    """Gives the exception, and then the place at which it was raised."""
    frames = list(re.finditer(r'(?m)^  File "(.*)", line (\d+).*\n(?:    .*\n)*', traceback))
    if not frames:
        return traceback
    last = frames[-1]
    return f"{traceback[last.end() :].strip()}\n{last.group(1)}:{last.group(2)}"


def _add_all_but_passes(report: Any, result: Any) -> None:
    for test, reason in result.skipped:
        if type(test).__name__ != "_SubTest":
            report.add(*_identify(test), "skipped", str(reason))
    for test, _ in result.expectedFailures:
        report.add(*_identify(test), "skipped", "expected failure")
    for test in result.unexpectedSuccesses:
        report.add(*_identify(test), "failed", "unexpected success")
    for test, traceback in result.failures + result.errors:
        report.add(*_identify(test), "failed", _message(traceback))


def patch(module: Any, make_report: Any) -> None:
    run, start_test = module.TextTestRunner.run, module.TextTestResult.startTest

    @wraps(start_test)
    def start_and_note(result: Any, test: Any) -> Any:
        with suppress(Exception):
            vars(result).setdefault("_gatedeck_started", []).append(_identify(test))
        return start_test(result, test)

    @wraps(run)
    def run_and_report(runner: Any, *arguments: Any, **options: Any) -> Any:
        report = make_report()
        try:
            result = run(runner, *arguments, **options)
        finally:
            report.close()
        with suppress(Exception):
            started = vars(result).pop("_gatedeck_started", [])
            # A project's own result class may not pass through `startTest`.
            if started or result.testsRun == len(result.skipped) or not result.testsRun:
                for file, title, name in started:
                    report.add(file, title, name, "passed")
                _add_all_but_passes(report, result)
                report.write()
        return result

    module.TextTestRunner.run, module.TextTestResult.startTest = run_and_report, start_and_note
