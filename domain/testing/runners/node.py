"""Jest, Vitest and `node --test`, which report through a script that Node preloads."""

import json
import os
import re
from collections.abc import Mapping

from gatedeck.domain.testing.results import TestResult
from gatedeck.domain.testing.runner import INJECTED, CommandRun, Runner
from gatedeck.domain.testing.runners.json_reports import read_json_reports

# The folder has this name so that Node leaves its files out of the project's coverage.
_PRELOAD = os.path.join(INJECTED, "node_modules", "preload.cjs")
# `node --test` reports from the process of each test file. Where it finds no file, there is only its summary.
_NO_TEST_FILES = r"(?m)^[#ℹ] tests 0\n[#ℹ] suites 0$"


class Node(Runner):
    def prepare(self, run: CommandRun, environment: Mapping[str, str]) -> dict[str, str]:
        preload = json.dumps(_PRELOAD, ensure_ascii=False)
        return {"NODE_OPTIONS": f"{environment.get('NODE_OPTIONS', '')} --require {preload}".strip()}

    def read(self, run: CommandRun) -> list[TestResult] | None:
        results = read_json_reports(run, ".node.json")
        if results is None and " tests 0\n" in run.output and re.search(_NO_TEST_FILES, run.output):
            return []
        return results
