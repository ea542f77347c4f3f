"""What a run's record says of its tests. Records can be committed, so they hold no message."""

from collections.abc import Iterable, Sequence

from gatedeck.domain.model.record_data import RunData
from gatedeck.domain.testing.results import FAILED, PASSED, SKIPPED, TestResult, with_outcome
from gatedeck.domain.text import literal, one_line

_MOST_IDS = 5


def _first_ids(ids: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(map(_recorded_id, ids)))[:_MOST_IDS]


def _recorded_id(test_id: str) -> str:
    return literal(one_line(test_id, 200))


def summarise(results: Sequence[TestResult], previous: Sequence[TestResult], earlier: Sequence[RunData]) -> RunData:
    """`previous` and `earlier` are of runs on the same content: the results of the last, and the records of all."""
    passed, failed = with_outcome(results, PASSED), with_outcome(results, FAILED)
    data: RunData = {
        "tests": {"passed": len(passed), "failed": len(failed), "skipped": len(with_outcome(results, SKIPPED))}
    }
    if failed:
        data["failed_tests"] = _first_ids(result.id for result in failed)
    before = {result.id: result.outcome for result in previous}
    flaky = [result.id for result in results if result.retried]
    flaky += [result.id for result in results if {result.outcome, before.get(result.id)} == {PASSED, FAILED}]
    for run in earlier:
        flaky += run.get("flaky_tests", ())
        if failed_then := run.get("failed_tests"):
            flaky += [result.id for result in passed if _recorded_id(result.id) in failed_then]
    if flaky:
        data["flaky"] = True
        data["flaky_tests"] = _first_ids(flaky)
    return data
