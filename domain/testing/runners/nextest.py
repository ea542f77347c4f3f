"""`cargo nextest`, whose results are read from its output. That names no skipped test."""

import re

from gatedeck.domain.testing.results import FAILED, PASSED, TestResult
from gatedeck.domain.testing.runner import CommandRun, Runner

_STATUS = r"(?m)^ *(?:TRY (?P<attempt>\d+) )?(?P<status>[A-Z-]+) \[ *[\d.]+s\] (?:\(.*?\) )?(?P<id>\S+ +(?P<test>\S+))$"
_SUMMARY = r"(?m)^ +Summary \[ *[\d.]+s\] (\d+)(?:/\d+)? tests? run:"
_PANIC = r"(?ms)^ *thread '([^'\n]+)'[^\n]* panicked at (.*?)(?=^ *note: run with|^ *stack backtrace:|^$)"


class Nextest(Runner):
    def read(self, run: CommandRun) -> list[TestResult] | None:
        if " Summary [" not in run.output:
            return None
        counts = re.findall(_SUMMARY, run.output)
        messages = dict(re.findall(_PANIC, run.output))
        results = {}
        for line in re.finditer(_STATUS, run.output):
            test_id, name = " ".join(line["id"].split()), line["test"].rpartition("::")[2]
            if line["status"] in ("PASS", "LEAK"):
                results[test_id] = TestResult(test_id, name, "", PASSED, retried=int(line["attempt"] or 1) > 1)
            elif line["status"] not in ("SLOW", "SKIP", "FLAKY"):
                message = str(messages.get(line["test"], line["status"]))
                results[test_id] = TestResult(test_id, name, "", FAILED, message)
        # With a lower `--status-level`, it leaves out the tests that passed.
        if not counts or sum(map(int, counts)) != len(results):
            return None
        return list(results.values())
