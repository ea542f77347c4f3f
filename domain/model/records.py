"""The immutable records of the ledger, and their form on disk."""

import hashlib
import json
import re
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar, cast

from gatedeck.domain.digest import digest
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.text import age

if TYPE_CHECKING:
    from gatedeck.domain.model import record_data as shapes

FORMAT = 1
BINDING_LENGTH = 32

# The channels through which somebody acts, as records name them.
PROMPT = "prompt"
DASHBOARD = "dashboard"
RELAY = "relay"

D = TypeVar("D")


class RecordKind(str, Generic[D]):
    """The name of a kind of record. It tells mypy which keys that kind has under `data`."""


RUN: "RecordKind[shapes.RunData]" = RecordKind("run")
EVIDENCE: "RecordKind[shapes.EvidenceData]" = RecordKind("evidence")
APPROVAL: "RecordKind[shapes.DecisionData]" = RecordKind("approval")
REJECTION: "RecordKind[shapes.DecisionData]" = RecordKind("rejection")
RISK: "RecordKind[shapes.RiskData]" = RecordKind("accepted-risk")
WITHDRAWAL: "RecordKind[shapes.WithdrawalData]" = RecordKind("withdrawal")
START: "RecordKind[shapes.StartData]" = RecordKind("start")
RELEASE: "RecordKind[shapes.ReleaseData]" = RecordKind("release")
COMPLETION: "RecordKind[shapes.CompletionData]" = RecordKind("completion")
REOPENING: "RecordKind[shapes.ReopeningData]" = RecordKind("reopening")
# The plan as it stood when work started, or grew.
PLAN_SNAPSHOT: "RecordKind[shapes.PlanData]" = RecordKind("goalposts")
BASELINE: "RecordKind[shapes.BaselineData]" = RecordKind("baseline")
REVIEW: "RecordKind[shapes.ReviewData]" = RecordKind("review")
# An answer to a comment of a review, which may resolve it.
REPLY: "RecordKind[shapes.ReplyData]" = RecordKind("reply")
# A command that `--verify` added.
CHOICE: "RecordKind[shapes.ChoiceData]" = RecordKind("choice")
SYNC: "RecordKind[shapes.SyncData]" = RecordKind("sync")
CHECKPOINT: "RecordKind[shapes.CheckpointData]" = RecordKind("checkpoint")
ISOLATION: "RecordKind[shapes.IsolationData]" = RecordKind("isolation")
CLOSING: "RecordKind[shapes.ClosingData]" = RecordKind("closing")
# A human let a piece of work change paths that its fence or the forbidden paths keep it from.
GRANT: "RecordKind[shapes.GrantData]" = RecordKind("grant")
# A human changed the status of a decision record.
RULING: "RecordKind[shapes.RulingData]" = RecordKind("ruling")
# Gives the time of day to what is dated by the day alone: a revision, or a decision record.
STAMP: "RecordKind[shapes.StampData]" = RecordKind("stamp")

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

    def stored(self) -> "shapes.StoredSnapshot":
        return {"head": self.head, "dirty": self.dirty}


class Record(NamedTuple):
    """One entry of the ledger. `binding` digests what it is about, and `sequence` orders its subject's records."""

    id: str
    kind: str
    subject: str
    binding: str
    sequence: int
    time: str
    actor: Mapping[str, str]
    supersedes: Sequence[str]
    data: Mapping[str, object]

    def data_of(self, kind: RecordKind[D]) -> D:
        """Gives `data` with the keys of this kind, which must be the record's own."""
        assert self.kind == kind, f"{self.id} is a {self.kind} record, not a {kind} record"
        return cast(D, self.data)

    # The keys that several kinds share.

    def _shared(self, key: str, default: D) -> D:
        return cast(D, self.data.get(key, default))

    @property
    def branch(self) -> str:
        return self._shared("branch", "")

    @property
    def commit(self) -> str:
        return self._shared("commit", "")

    @property
    def result(self) -> "shapes.ResultData":
        """The keys that runs, evidence and reviews share. Other kinds have none of them."""
        return cast("shapes.ResultData", self.data)

    @property
    def failed(self) -> bool:
        return self.kind == REJECTION or self.data.get("passed") is False

    @property
    def task(self) -> str | None:
        """The id of the task that an extension set in this run, if it is such a run."""
        if self.kind != RUN:
            return None
        return self.data_of(RUN).get("task")

    @property
    def comment(self) -> str:
        """What its author wrote: the text of a verdict, or the reason for a decision."""
        return self._shared("text", "") or self._shared("reason", "")

    @property
    def by_human(self) -> bool:
        """Whether it is a verdict that a human gave."""
        return self._shared("by_human", False)

    @property
    def assets(self) -> "Sequence[shapes.StoredAsset]":
        return self._shared("assets", [])

    @property
    def terms(self) -> Mapping[str, Mapping[str, str]]:
        """The plan that a plan snapshot, or a decision on a plan, is about."""
        return self._shared("terms", {})

    @property
    def risks(self) -> Mapping[str, str]:
        """The accepted risks that a completion or a closing rests on, by gate."""
        return self._shared("risks", {})

    @property
    def snapshot(self) -> Snapshot | None:
        stored = cast("shapes.WithSnapshot", self.data).get("snapshot")
        if not stored:
            return None
        return Snapshot(stored["head"], stored["dirty"])

    @property
    def changes(self) -> Changes:
        """The files that the work changed, as a completion, a release or a verdict has them."""
        stored: shapes.StoredChanges = self._shared("changes", {})
        return {path: (old, new) for path, (old, new) in stored.items()}

    @property
    def patches(self) -> Mapping[str, str]:
        """For a decision on some work: a digest of the edit to each file that it covers."""
        return self._shared("patches", {})

    @property
    def holder(self) -> str:
        """Who claimed the work that a start or a release is about."""
        return self._shared("holder", "")

    @property
    def checkout(self) -> str:
        """The id of the checkout in which a start was made."""
        return self._shared("checkout", "")

    @property
    def holder_and_branch(self) -> str:
        return f"{self.holder} on {self.branch}" if self.branch else self.holder

    @property
    def file_name(self) -> str:
        return f"{stem(self.subject)}.{self.sequence:03}.{self.kind}.{self.binding}.{self.id}.json"

    @property
    def age(self) -> str:
        from datetime import UTC, datetime

        return age((datetime.now(UTC) - datetime.fromisoformat(self.time)).total_seconds())

    @property
    def who(self) -> str:
        name = self.actor.get("name", "someone")
        if self.actor.get("channel") == RELAY:
            return f"{name} (relayed by {self.actor['agent']})"
        return name


@cache
def stem(subject: str) -> str:
    """Makes a readable file name for a subject. Names stay distinct on a file system that ignores letter case."""
    readable = re.sub(r"[^A-Za-z0-9_-]+", "-", subject)[:60].strip("-")
    return f"{readable}_{hashlib.sha256(subject.encode(errors='surrogatepass')).hexdigest()[:8]}"


def encode_record(fields: Mapping[str, Any]) -> tuple[Record, bytes]:
    """Adds a format version and a digest to the fields, and gives the record with its file's content."""
    body = {"format": FORMAT, **fields}
    body["digest"] = digest(body)
    if body["kind"] == RUN:
        # Runs replace each other. If their files were alike, git would see a rename, and two branches that
        # replace the same run would conflict. So each is one line, with its keys in an order of its own.
        text = json.dumps({key: body[key] for key in sorted(body, key=lambda key: digest(key, body["digest"]))})
    else:
        text = json.dumps(body, indent=1, ensure_ascii=False)
    content = text.encode(errors="backslashreplace") + b"\n"
    return parse(content), content


def parse(content: bytes) -> Record:
    try:
        body = json.loads(content)
    except (ValueError, RecursionError):
        if b"<<<<<<<" in content:
            raise UnreadableRecordError("it holds merge conflict markers") from None
        raise UnreadableRecordError("it is not complete JSON") from None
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
    """Gives the records that none of the others supersedes."""
    superseded = {known for record in records for known in record.supersedes}
    return [record for record in records if record.id not in superseded]
