"""One immutable fact of the ledger, and its form on disk."""

import hashlib
import json
import re
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from gatedeck.domain.digest import digest
from gatedeck.domain.text import age

FORMAT = 1
BINDING_LENGTH = 32

RUN = "run"
EVIDENCE = "evidence"
APPROVAL = "approval"
REJECTION = "rejection"
RISK = "accepted-risk"
WITHDRAWAL = "withdrawal"
START = "start"
RELEASE = "release"
COMPLETION = "completion"
REOPENING = "reopening"
PLAN_SNAPSHOT = "goalposts"
BASELINE = "baseline"
REVIEW = "review"
CHOICE = "choice"
SYNC = "sync"
CHECKPOINT = "checkpoint"
ISOLATION = "isolation"
CLOSING = "closing"
RULING = "ruling"
# Gives the time of day to what is dated by the day alone: a revision, or a decision record.
STAMP = "stamp"

SHAPE = {
    "kind": str,
    "subject": str,
    "binding": str,
    "sequence": int,
    "time": str,
    "actor": dict,
    "supersedes": list,
    "data": dict,
}


class UnreadableRecordError(ValueError):
    """The bytes are not the record that their file's name promises."""


class Snapshot(NamedTuple):
    """A past tree, small enough for a record: a commit, and the paths that differed from it."""

    head: str
    dirty: Mapping[str, Sequence[str]]


class Record(NamedTuple):
    """`binding` digests what the record is about; `sequence` counts the subject's records, as no clock can."""

    id: str
    kind: str
    subject: str
    binding: str
    sequence: int
    time: str
    actor: Mapping[str, str]
    supersedes: Sequence[str]
    data: Mapping[str, Any]

    @property
    def file_name(self) -> str:
        return f"{stem(self.subject)}.{self.sequence:03}.{self.kind}.{self.binding}.{self.id}.json"

    @property
    def failed(self) -> bool:
        return self.kind == REJECTION or self.data.get("passed") is False

    @property
    def snapshot(self) -> Snapshot | None:
        stored = self.data.get("snapshot")
        return Snapshot(stored["head"], stored["dirty"]) if stored else None

    @property
    def changes(self) -> dict[str, tuple[str, str]]:
        """Of a completion or a release: the entries of the files that the work changed, before and after."""
        return {path: (old, new) for path, (old, new) in self.data["changes"].items()}

    @property
    def age(self) -> str:
        from datetime import UTC, datetime

        return age((datetime.now(UTC) - datetime.fromisoformat(self.time)).total_seconds())

    @property
    def holder(self) -> str:
        """Of a start: who holds the work, and where."""
        branch = self.data["branch"]
        return f"{self.data['holder']} on {branch}" if branch else str(self.data["holder"])

    @property
    def who(self) -> str:
        name = self.actor.get("name", "someone")
        return f"{name} (relayed by {self.actor['agent']})" if self.actor.get("channel") == "relay" else name


@cache
def stem(subject: str) -> str:
    """A file name for a subject: readable, and distinct even where letter case is not."""
    readable = re.sub(r"[^A-Za-z0-9_-]+", "-", subject)[:60].strip("-")
    return f"{readable}_{hashlib.sha256(subject.encode(errors='surrogatepass')).hexdigest()[:8]}"


def encode_record(fields: Mapping[str, Any]) -> tuple[Record, bytes]:
    """Give the fields a format version and a digest of themselves."""
    body = {"format": FORMAT, **fields}
    body["digest"] = digest(body)
    if body["kind"] == RUN:
        # Runs replace each other. Were they alike, git would take that for a rename, and two branches
        # replacing one run would conflict. One line in an order of its own shares no text with another.
        text = json.dumps({key: body[key] for key in sorted(body, key=lambda key: digest(key, body["digest"]))})
    else:
        text = json.dumps(body, indent=1, ensure_ascii=False)
    content = text.encode(errors="backslashreplace") + b"\n"
    return parse(content), content


def parse(content: bytes) -> Record:
    try:
        body = json.loads(content)
    except (ValueError, RecursionError):
        raise UnreadableRecordError(
            "it holds merge conflict markers" if b"<<<<<<<" in content else "it is not complete JSON"
        ) from None
    if not isinstance(body, dict):
        raise UnreadableRecordError("it is not a record")
    if isinstance(body.get("format"), int) and body["format"] > FORMAT:
        raise UnreadableRecordError(f"it has format {body['format']}, which needs a newer gatedeck")
    claimed = body.pop("digest", None)
    if claimed != digest(body):
        raise UnreadableRecordError("it does not match its digest, so it was edited")
    fields: list[Any] = list(map(body.get, SHAPE))
    if not all(map(isinstance, fields, SHAPE.values())):
        raise UnreadableRecordError("it lacks a field")
    return Record(claimed[:16], *fields)


def unsuperseded(records: Collection[Record]) -> list[Record]:
    """Those that none of the others supersedes."""
    superseded = {known for record in records for known in record.supersedes}
    return [record for record in records if record.id not in superseded]
