"""Reads what spec-superflow recorded for a change: its state, approval, reviews and checkpoints.

gatedeck never writes these files.
"""

import hashlib
import json
import re
from base64 import urlsafe_b64encode
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from gatedeck.domain.model.definitions import ExternalResult, GateNotes, Problem
from gatedeck.domain.model.views import Checkpoint
from gatedeck.domain.sources.common.reader import Reader, UnreadableFileError
from gatedeck.domain.sources.common.schema import Document
from gatedeck.domain.sources.openspec.recorded_review import RecordedReview

TOOL = "spec-superflow"
_STATES = (
    "exploring",
    "specifying",
    "bridging",
    "approved-for-build",
    "executing",
    "debugging",
    "closing",
    "abandoned",
)
_ANY_TICK = rb"(?m)^([ \t]*(?:[-*+]|\d+[.)]) +\[)[xX](\])"
# The first two are how its versions remove the ticks from tasks.md. No other tick may void an approval either.
_TICKS = (
    rb"(?m)^(- \[)[xX](\] +\S)",
    rb"(?m)^([ \t]*- \[)[xX](\] +\S)",
    _ANY_TICK,
)


def _sha(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def _line_end_variants(content: bytes) -> set[bytes]:
    plain = content.replace(b"\r\n", b"\n")
    return {content, plain, plain.replace(b"\n", b"\r\n")}


class RecordedChange:
    def __init__(self, reader: Reader, folder: str, problems: list[Problem]) -> None:
        self._reader = reader
        self._folder = folder
        self._problems = problems
        self._records_folder = f"{folder}/.superpowers/sdd"
        self.state = self._read_state()
        self.plan = self._verified_json(f"{self._records_folder}/execution-plan.json")
        selection = self._verified_json(f"{self._records_folder}/workflow-selection.json").get("selection")
        self.scope = ""
        if isinstance(selection, dict):
            self.scope = str(selection.get("scope_confirmation") or "")
        self._plan_folder = self._records_folder
        if self.plan:
            self._plan_folder += f"/plans/r{self.plan.get('revision')}-{self.plan['hash'].removeprefix('sha256:')}"

    def _damaged(self, file: str, cause: str) -> None:
        Document(file, self._problems).error(
            None, f"damaged {TOOL} file: {cause}", "restore it with `git restore`, or delete it"
        )

    def _content(self, file: str) -> bytes | None:
        try:
            return self._reader.content(file)
        except UnreadableFileError as error:
            self._damaged(file, str(error))
            return None

    def _read_state(self) -> dict[str, str]:
        """Reads the state file line by line. It looks like YAML, but is not: a value may contain `: `."""
        file = f"{self._folder}/.spec-superflow.yaml"
        content = self._content(file)
        if content is None:
            return {}
        pairs = (line.partition(":") for line in content.decode("utf-8-sig", "replace").splitlines())
        state = {key.strip(): value.strip() for key, _, value in pairs if value.strip() not in ("", "null")}
        if state.get("state") not in _STATES:
            self._damaged(file, "it has no known `state`")
        return state

    def _json(self, file: str) -> dict[str, Any]:
        content = self._content(file)
        if content is None:
            return {}
        with suppress(ValueError, RecursionError):
            found = json.loads(content)
            if isinstance(found, dict):
                return found
        self._damaged(file, "it is not a JSON object")
        return {}

    def _objects(self, file: str, fields: Mapping[str, Any], key: str) -> list[dict[str, Any]]:
        """Gives the objects in the list under `key`, if there is one. It reports a value that is not a list."""
        items = fields.get(key)
        if items is None:
            return []
        if not isinstance(items, list):
            self._damaged(file, f"`{key}` is not a list")
            return []
        return [item for item in items if isinstance(item, dict)]

    def _verified_json(self, file: str) -> dict[str, Any]:
        """Reads a JSON object that carries its own hash. If that does not match, it reports so and gives {}."""
        found = self._json(file)
        fields = {key: value for key, value in found.items() if key != "hash"}
        body = json.dumps(fields, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        if found and found.get("hash") != _sha(body.encode(errors="replace")):
            self._damaged(file, "it was edited after it was written: its checksum does not match")
            return {}
        return found

    @property
    def is_direct(self) -> bool:
        return not self.plan and (
            self.state.get("workflow_variant") == "direct"
            or self.state.get("workflow") in ("quick", "tweak", "lightweight")
        )

    def approval(self, before_tasks: Sequence[bytes], tasks: bytes, contract: bytes | None) -> ExternalResult | None:
        """Gives the recorded approval, which has passed if its hashes still match. Ticks and line ends do not count."""
        if not self.plan:
            return None
        start = b"".join(before_tasks)
        artifacts = set()
        for ticks in _TICKS:
            artifacts |= _line_end_variants(start + re.sub(ticks, rb"\1 \2", tasks))
        contract_hashes: list[str | None] = [None]
        if contract:
            contract_hashes = [_sha(variant) for variant in _line_end_variants(contract)]
        artifacts_match = self.plan.get("artifacts_hash") in [_sha(variant) for variant in artifacts]
        contract_matches = self.plan.get("contract_hash") in contract_hashes
        file = f"{self._records_folder}/execution-plan.json"
        return ExternalResult(TOOL, artifacts_match and contract_matches, file, str(self.plan.get("rationale") or ""))

    def review(self, is_plan_current: bool) -> tuple[ExternalResult | None, GateNotes]:
        """Gives the deciding verdict, with notes for the gate. If waves are reviewed, each must have passed."""
        planned = self._objects(f"{self._records_folder}/execution-plan.json", self.plan, "waves")
        waves = [str(wave.get("id")) for wave in planned]
        if self.plan.get("review_policy") == "final":
            waves = ["final"]
        reviews = []
        failure_counts: Counter[str] = Counter()
        for wave in waves:
            name = urlsafe_b64encode(wave.encode(errors="replace")).decode().rstrip("=") + ".json"
            file = f"{self._plan_folder}/reviews/{name}"
            if review := self._checked_review(file):
                reviews.append((file, review))
            repair_file = f"{self._plan_folder}/repair-state/{name}"
            repair = self._json(repair_file)
            if repair.get("status") in ("repairing", "adjudication-required"):
                failures = self._objects(repair_file, repair, "failures")
                failure_counts.update(str(failure.get("issue") or wave).lower() for failure in failures)
        failed = [(file, review) for file, review in reviews if review["status"] != "pass"]
        if not failed and (not reviews or len(reviews) < len(waves)):
            return None, GateNotes(failed_reviews=failure_counts)
        file, review = (failed or reviews)[-1]
        external = ExternalResult(
            TOOL, not failed, file, str(review.get("issue") or ""), str(review.get("recorded_at") or "")
        )
        details = RecordedReview(review["head"], is_plan_current and review.get("plan_hash") == self.plan["hash"])
        return external, GateNotes(failed_reviews=failure_counts, result_format="openspec", result_details=details)

    def _checked_review(self, file: str) -> Mapping[str, Any]:
        review = self._json(file)
        if not review:
            return {}
        if review.get("status") not in ("pass", "fail") or not re.fullmatch(r"[0-9a-f]{7,64}", str(review.get("head"))):
            self._damaged(file, "it lacks its verdict or its commit")
            return {}
        report = self._content(f"{self._folder}/{review.get('report')}".replace("\0", "")) or b""
        if review.get("report_sha256") not in [_sha(variant) for variant in _line_end_variants(report)]:
            self._damaged(file, "its report is missing or was edited")
            return {}
        if review["status"] == "pass" and review.get("base") == review["head"]:
            # A pass over an empty range has read nothing.
            return {}
        return review

    def checkpoints(self, task_lines: Sequence[bytes]) -> list[Checkpoint]:
        current_hashes = set()
        for line in task_lines:
            for variant in (line.rstrip(b"\r\n"), line.strip()):
                current_hashes.add(_sha(re.sub(_ANY_TICK, rb"\1 \2", variant)))
        found = []
        folder = f"{self._plan_folder}/checkpoints"
        for name in self._reader.names(folder):
            front_matter = (
                (self._content(f"{folder}/{name}") or b"").decode("utf-8-sig", "replace").partition("\n---")[0]
            )
            fields = {}
            for key, value in re.findall(r'(?m)^(\w+): (".*")', front_matter):
                with suppress(ValueError):
                    fields[key] = json.loads(value).replace("Not recorded", "")
            if fields.get("task_id"):
                texts = {key: fields.get(key, "") for key in ("next", "completed", "evidence", "risk")}
                when = fields.get("created_at", "")
                is_stale = fields.get("task_hash") not in current_hashes
                found.append(Checkpoint(fields["task_id"], **texts, time=when, by=TOOL, stale=is_stale))
        return found

    def outcome(self, approval: ExternalResult | None) -> str:
        """Describes how the change was closed, or gives "" if it is still open."""
        state = self.state.get("state")
        if state == "abandoned":
            outcome = "abandoned"
        elif state == "closing":
            outcome = self.state.get("completion_outcome", "closed")
        else:
            return ""
        text = f"{outcome} in {TOOL}"
        if why := self.state.get("completion_reason") or self.state.get("test_result"):
            text += f": {why}"
        if approval and not approval.passed:
            text += "; stale, since its plan was edited afterwards"
        return text
