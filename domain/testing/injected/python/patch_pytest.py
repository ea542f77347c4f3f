"""Adds a plugin to pytest that reports each test's result."""

import os
import re
from contextlib import suppress
from functools import wraps
from typing import Any

# With these options, pytest is not meant to run tests.
_LISTING_OPTIONS = ("collectonly", "setuponly", "setupplan", "showfixtures", "show_fixtures_per_test", "cacheshow")


def _message(report: Any) -> str:
    if report.passed:
        return ""
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[-1])
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash:
        return f"{crash.message}\n{crash.path}:{crash.lineno}"
    text = str(report.longrepr)
    return "\n".join(re.findall(r"(?m)^E {3}(.*)", text)) or text


class _Plugin:
    """With xdist, the workers' reports are inactive, and the main process is told of every test."""

    def __init__(self, make_report: Any) -> None:
        self._make_report = make_report
        self._report: Any = None
        self._root = ""
        self._runs_tests = False
        self._retried: Any = set()

    def pytest_configure(self, config: Any) -> None:
        self._report = self._make_report()
        self._root = str(getattr(config, "rootpath", None) or config.rootdir)

    def pytest_sessionstart(self, session: Any) -> None:
        self._runs_tests = not any(getattr(session.config.option, name, False) for name in _LISTING_OPTIONS)
        if self._runs_tests:
            # If the process exits early, this empty report remains.
            self._report.write()

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self._add(report, is_test=False)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.outcome == "rerun":
            self._retried.add(report.nodeid)
        elif report.when == "call" or not report.passed:
            self._add(report, is_test=True)

    def _add(self, report: Any, is_test: bool) -> None:
        # An error in a plugin would end the run, and other plugins make reports of their own shapes.
        with suppress(Exception):
            path, _, title = report.nodeid.partition("::")
            name = ""
            if is_test:
                name = re.split(r"[\[@]", title)[0].rpartition("::")[2] or os.path.basename(path)
            outcome = "skipped" if hasattr(report, "wasxfail") and not report.failed else report.outcome
            file = os.path.join(self._root, path)
            self._report.add(file, title, name, outcome, _message(report), report.nodeid in self._retried)

    def pytest_unconfigure(self) -> None:
        if self._runs_tests:
            self._report.write()
        if self._report:
            self._report.close()


def patch(module: Any, make_report: Any) -> None:
    get_config = module.get_config

    @wraps(get_config)
    def get_config_with_plugin(*arguments: Any, **options: Any) -> Any:
        config = get_config(*arguments, **options)
        if "GATEDECK_TEST_REPORTS" in os.environ:
            config.pluginmanager.register(_Plugin(make_report))
        return config

    module.get_config = get_config_with_plugin
