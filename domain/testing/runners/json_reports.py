"""Reads the reports that the code injected into Python and Node writes."""

import json

from gatedeck.domain.testing.results import TestResult
from gatedeck.domain.testing.runner import CommandRun, read_text


def read_json_reports(run: CommandRun, ending: str) -> list[TestResult] | None:
    """Each report is a list of tests. A test has its absolute `file`, and a `title` that is unique in that file."""
    files = run.report_files(ending)
    if not files:
        return None
    try:
        tests = [test for file in files for test in json.loads(read_text(file))]
        paths = {file: run.relative(file) for file in {test["file"] for test in tests}}
        results = []
        for test in tests:
            path = paths[test["file"]]
            test_id = "::".join(filter(None, [path, test["title"]]))
            results.append(TestResult(test_id, test["name"], path, test["outcome"], test["message"], test["retried"]))
    except (ValueError, KeyError, TypeError):
        return None
    return results
