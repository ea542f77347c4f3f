"""What spec-superflow recorded for a change: its state, approval, reviews and checkpoints. Never written."""

import hashlib
import json
import re
from base64 import urlsafe_b64encode
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import product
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
# How its versions take the ticks out of tasks.md; and then any tick at all, which must void nothing either.
_TICKS = (
    rb"(?m)^(- \[)[xX](\] +\S)",
    rb"(?m)^([ \t]*- \[)[xX](\] +\S)",
    rb"(?m)^([ \t]*(?:[-*+]|\d+[.)]) +\[)[xX](\])",
)


def _sha(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def _line_end_variants(content: bytes) -> set[bytes]:
    plain = content.replace(b"\r\n", b"\n")
    return {content, plain, plain.replace(b"\n", b"\r\n")}


class Recorded:
    def __init__(self, reader: Reader, folder: str, problems: list[Problem]) -> None:
        self._reader, self._folder, self._problems = reader, folder, problems
        self._sdd = f"{folder}/.superpowers/sdd"
        self.state = self._read_state()
        self.plan = self._sealed(f"{self._sdd}/execution-plan.json")
        selection = self._sealed(f"{self._sdd}/workflow-selection.json").get("selection")
        self.scope = str(selection.get("scope_confirmation") or "") if isinstance(selection, dict) else ""
        self._plan_folder = self._sdd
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
        """It looks like YAML and is not: a value may hold `: `."""
        file = f"{self._folder}/.spec-superflow.yaml"
        if (content := self._content(file)) is None:
            return {}
        pairs = (line.partition(":") for line in content.decode("utf-8-sig", "replace").splitlines())
        state = {key.strip(): value.strip() for key, _, value in pairs if value.strip() not in ("", "null")}
        if state.get("state") not in _STATES:
            self._damaged(file, "it has no known `state`")
        return state

    def _json(self, file: str) -> dict[str, Any]:
        if (content := self._content(file)) is None:
            return {}
        with suppress(ValueError, RecursionError):
            if isinstance(found := json.loads(content), dict):
                return found
        self._damaged(file, "it is not a JSON object")
        return {}

    def _sealed(self, file: str) -> dict[str, Any]:
        found = self._json(file)
        body = json.dumps(
            {k: v for k, v in found.items() if k != "hash"}, sort_keys=True, separators=(",", ":"), ensure_ascii=False
        )
        if found and found.get("hash") != _sha(body.encode(errors="replace")):
            self._damaged(file, "it does not match its seal")
            return {}
        return found

    @property
    def is_direct(self) -> bool:
        return not self.plan and (
            self.state.get("workflow_variant") == "direct"
            or self.state.get("workflow") in ("quick", "tweak", "lightweight")
        )

    def approval(self, before_tasks: Sequence[bytes], tasks: bytes, contract: bytes | None) -> ExternalResult | None:
        """`passed` tells whether its hashes still hold. Ticks and line ends do not count against them."""
        if not self.plan:
            return None
        start = b"".join(before_tasks)
        texts = {start + re.sub(ticks, rb"\1 \2", tasks) for ticks in _TICKS}
        holds = any(
            (_sha(artifacts), terms and _sha(terms))
            == (self.plan.get("artifacts_hash"), self.plan.get("contract_hash"))
            for artifacts, terms in product(
                {variant for text in texts for variant in _line_end_variants(text)},
                _line_end_variants(contract) if contract else [None],
            )
        )
        return ExternalResult(TOOL, holds, f"{self._sdd}/execution-plan.json", str(self.plan.get("rationale") or ""))

    def review(self, plan_holds: bool) -> tuple[ExternalResult | None, GateNotes]:
        """The verdict that decides, with notes for the gate. Where waves are reviewed, each must have passed."""
        waves = [str(wave.get("id")) for wave in self.plan.get("waves") or () if isinstance(wave, dict)]
        waves = ["final"] if self.plan.get("review_policy") == "final" else waves
        reviews, strikes = [], Counter[str]()
        for wave in waves:
            name = urlsafe_b64encode(wave.encode(errors="replace")).decode().rstrip("=") + ".json"
            if review := self._checked_review(file := f"{self._plan_folder}/reviews/{name}"):
                reviews.append((file, review))
            repair = self._json(f"{self._plan_folder}/repair-state/{name}")
            if repair.get("status") in ("repairing", "adjudication-required"):
                failures = (failure for failure in repair.get("failures") or () if isinstance(failure, dict))
                strikes.update(str(failure.get("issue") or wave).lower() for failure in failures)
        failed = [pair for pair in reviews if pair[1]["status"] != "pass"]
        if not failed and (not reviews or len(reviews) < len(waves)):
            return None, GateNotes(failed_reviews=strikes)
        file, review = (failed or reviews)[-1]
        external = ExternalResult(
            TOOL, not failed, file, str(review.get("issue") or ""), str(review.get("recorded_at") or "")
        )
        details = RecordedReview(review["head"], plan_holds and review.get("plan_hash") == self.plan["hash"])
        return external, GateNotes(failed_reviews=strikes, result_format="openspec", result_details=details)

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
        # A pass over an empty range has read nothing.
        return {} if review["status"] == "pass" and review.get("base") == review["head"] else review

    def checkpoints(self, task_lines: Sequence[bytes]) -> list[Checkpoint]:
        current = {
            _sha(re.sub(_TICKS[2], rb"\1 \2", line))
            for whole in task_lines
            for line in (whole.rstrip(b"\r\n"), whole.strip())
        }
        found = []
        for name in self._reader.names(folder := f"{self._plan_folder}/checkpoints"):
            front = (self._content(f"{folder}/{name}") or b"").decode("utf-8-sig", "replace").partition("\n---")[0]
            fields = {}
            for key, value in re.findall(r'(?m)^(\w+): (".*")', front):
                with suppress(ValueError):
                    fields[key] = json.loads(value).replace("Not recorded", "")
            if fields.get("task_id"):
                texts = {key: fields.get(key, "") for key in ("next", "completed", "evidence", "risk")}
                when, is_stale = fields.get("created_at", ""), fields.get("task_hash") not in current
                found.append(Checkpoint(fields["task_id"], **texts, time=when, by=TOOL, stale=is_stale))
        return found

    def ending(self, approval: ExternalResult | None) -> str:
        """How the change was closed, if it was."""
        if self.state.get("state") not in ("closing", "abandoned"):
            return ""
        outcome = "abandoned" if self.state["state"] == "abandoned" else self.state.get("completion_outcome", "closed")
        why = self.state.get("completion_reason") or self.state.get("test_result")
        stale = "; stale, since its plan was edited afterwards" if approval and not approval.passed else ""
        return f"{outcome} in {TOOL}" + (f": {why}" if why else "") + stale
