"""Collects the results of one run of a test runner, and writes them for gatedeck."""

import json
import os
import time
from contextlib import suppress
from typing import Any

_VARIABLE = "GATEDECK_TEST_REPORTS"


class Report:
    """While a report is open the variable is unset, so a runner that a test starts has an inactive one."""

    def __init__(self) -> None:
        self._folder = os.environ.pop(_VARIABLE, "")
        self.is_active = bool(self._folder)
        self._file = os.path.join(self._folder, f"{time.time():.6f}-{os.getpid()}.python.json")
        self._pid = os.getpid()
        self._tests: Any = {}

    def add(self, file: str, title: str, name: str, outcome: str, message: str = "", retried: bool = False) -> None:
        """A test is added once for each phase or subtest. Its first failure stands."""
        earlier = self._tests.get((file, title), {})
        if earlier.get("outcome") != "failed":
            test = {"file": file, "title": title, "name": name, "outcome": outcome, "message": message}
            self._tests[file, title] = dict(test, retried=retried and outcome == "passed")

    def write(self) -> None:
        # A test can fork this process.
        if self.is_active and os.getpid() == self._pid:
            with suppress(Exception), open(self._file, "w", encoding="utf-8") as file:
                file.write(json.dumps(list(self._tests.values())))

    def close(self) -> None:
        if self.is_active:
            os.environ[_VARIABLE] = self._folder
