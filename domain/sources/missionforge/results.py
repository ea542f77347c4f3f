"""Reads the verdicts and baselines that MissionForge recorded. gatedeck never writes them."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from gatedeck.domain.model.definitions import ExternalResult, Globs
from gatedeck.domain.model.metadata import Metadata, OwnedPaths
from gatedeck.domain.model.metrics import read_number
from gatedeck.domain.model.patterns import matches_explicitly
from gatedeck.domain.sources.common.reader import Reader, UnreadableFileError
from gatedeck.domain.sources.common.schema import Document
from pydantic import BaseModel, ValidationError

TOOL = "MissionForge"
_METADATA = Metadata([OwnedPaths(folders=(".missionforge/", ".mission/"))])


class _TestResult(BaseModel):
    command: str = ""
    exit_code: int = 0
    passed: bool


class _Evidence(BaseModel):
    files_changed: list[str] = []
    test_results: _TestResult | None = None


class _Metric(BaseModel):
    metric_id: str
    value: Any = None
    final_value: Any = None
    status: str | None = None


class _Baseline(BaseModel):
    sub_mission_id: str | None = None
    mission_id: str | None = None
    timestamp: str | None = None
    metrics: list[_Metric] = []


class _Validation(_Baseline):
    status: str
    deterministic_evidence: _Evidence = _Evidence()
    parent_test: _TestResult | None = None


class _OlderValidation(BaseModel):
    timestamp: str | None = None
    passed: bool
    metrics: dict[str, Any] = {}


class Verdict(NamedTuple):
    overall: ExternalResult | None = None
    test: ExternalResult | None = None
    metrics: Mapping[str, ExternalResult] = {}
    baseline: Mapping[str, float] = {}


M = TypeVar("M", bound=BaseModel)


def _load(document: Document, reader: Reader, owner_id: str, *shapes: type[M]) -> M | None:
    remedy = "restore it with `git restore`, or delete it"
    try:
        content = reader.content(document.file)
        if content is None:
            return None
        data = json.loads(content)
    except (UnreadableFileError, ValueError, RecursionError) as error:
        document.error(getattr(error, "lineno", None), f"damaged {TOOL} file: {getattr(error, 'msg', error)}", remedy)
        return None
    about = None
    if isinstance(data, dict):
        about = data.get("sub_mission_id") or data.get("mission_id")
    if about and about != owner_id:
        document.error(None, f"it is about {about}, not {owner_id}", remedy)
        return None
    for shape in shapes:
        try:
            return shape.model_validate(data)
        except ValidationError:
            continue
    document.error(None, f"damaged {TOOL} file: a field is missing or of the wrong type", remedy)
    return None


def read_baseline(document: Document, reader: Reader, owner_id: str) -> dict[str, float]:
    found = _load(document, reader, owner_id, _Baseline)
    if not found:
        return {}
    values = {metric.metric_id: read_number(metric.value) for metric in found.metrics}
    return {name: value for name, value in values.items() if value is not None}


def read_verdict(document: Document, reader: Reader, owner_id: str, command: str, forbidden: Globs) -> Verdict:
    """Reads a validation file. A verdict that contradicts its own evidence does not count as a pass."""
    shapes: tuple[type[BaseModel], ...] = (_Validation, _OlderValidation)
    found = _load(document, reader, owner_id, *shapes)
    if isinstance(found, _OlderValidation):
        passed = found.passed and found.metrics.get("tests_passed") is not False
        status = "PASSED" if passed else "FAILED"
        return Verdict(ExternalResult(TOOL, passed, document.file, status, found.timestamp or ""))
    if not isinstance(found, _Validation) or found.status == "captured":
        return Verdict()

    def recorded(passed: bool, detail: str = "", value: float | None = None) -> ExternalResult:
        return ExternalResult(TOOL, passed, document.file, detail, found.timestamp or "", value)

    evidence = found.deterministic_evidence
    result = evidence.test_results or found.parent_test
    tests_passed = result is None or (result.passed and result.exit_code == 0)
    status = found.status.upper()
    if status == "PASSED" and not tests_passed:
        status = "PASSED despite a failed test"
    elif status == "PASSED" and any(
        matches_explicitly(forbidden, path.strip('"'), _METADATA) for path in evidence.files_changed
    ):
        status = "PASSED despite a forbidden change"
    test = None
    if result and result.command.strip() == command:
        test = recorded(tests_passed, f"exit {result.exit_code}")
    metrics = {
        metric.metric_id: recorded(metric.status != "FAILED", value=read_number(metric.final_value))
        for metric in found.metrics
    }
    return Verdict(recorded(status == "PASSED", status), test, metrics)
