"""Compares and describes the tests that failed."""

from collections.abc import Sequence

from gatedeck.domain.digest import digest
from gatedeck.domain.system.logs import failure_digest
from gatedeck.domain.testing.results import FAILED, TestResult, with_outcome
from gatedeck.domain.text import first_lines, literal, one_line

_MOST_TESTS = 10
_MESSAGE_LINES = 12


def failure_digest_of(results: Sequence[TestResult] | None, log: str, root: str) -> str:
    """Digests which tests failed, or else the end of the log. Two runs that fail alike give the same digest."""
    failed = with_outcome(results or (), FAILED)
    if not failed:
        return failure_digest(log, root)
    return digest(sorted(result.id for result in failed))[:16]


def failure_line(result: TestResult) -> str:
    line = literal(one_line(result.id, 140))
    if result.message:
        line += f": {literal(one_line(result.message, 160))}"
    return line


def describe_failures(results: Sequence[TestResult] | None) -> str:
    """Names the first failing tests, each with the start of its message; empty if none is known."""
    blocks = []
    for result in with_outcome(results or (), FAILED):
        lines = [f"    {line[:300]}" for line in result.message.splitlines() if line.strip()]
        blocks.append(f"{one_line(result.id, 300)}\n{first_lines(lines, _MESSAGE_LINES)}".rstrip())
    return literal(first_lines(blocks, _MOST_TESTS))
