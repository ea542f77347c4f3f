"""The result of one test."""

from collections.abc import Iterable
from typing import NamedTuple

PASSED = "passed"
FAILED = "failed"
SKIPPED = "skipped"


class TestResult(NamedTuple):
    """`outcome` is `passed`, `failed` or `skipped`. An expected failure counts as skipped."""

    # Unique within a run, and the same for the same test in another checkout.
    id: str
    # Its own name: without its module, its class or suite, and its parameters. Empty for a file that could not load.
    name: str
    # Its file, from the workspace's root; empty if the runner does not say.
    path: str
    outcome: str
    message: str = ""
    # It failed, and then passed in the same run.
    retried: bool = False


def with_outcome(results: Iterable[TestResult], outcome: str) -> list[TestResult]:
    return [result for result in results if result.outcome == outcome]
