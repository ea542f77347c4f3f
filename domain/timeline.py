"""One history, newest first: the ledger's records, the contract's revisions and the decision records."""

import re
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from . import records
from .board import ACCEPTED_RISK, ACTIVE, DONE, FAILED, PASSED
from .bounds import number
from .decisions import read_decisions
from .gates import review
from .gates.command import describe
from .ledger import Ledger
from .records import Record
from .sources import HISTORY_FILE, compiled
from .sources.reader import Reader
from .words import one_line, some
from .workspace import Workspace


class Event(NamedTuple):
    """`state` is the gate or sub-mission state that the event is best drawn as, if any."""

    id: str
    kind: str
    time: str
    summary: str
    subject: str = ""
    actor: str = ""
    state: str = ""
    details: Mapping[str, Any] = {}

    @property
    def local_time(self) -> str:
        """To the minute; only the day for what was written down by the day."""
        if not self.time or self.time.endswith("T00:00:00+00:00"):
            return self.time[:10]
        return datetime.fromisoformat(self.time).astimezone().strftime("%Y-%m-%d %H:%M")

    def as_json(self) -> dict[str, Any]:
        shown = {"kind": self.kind, "time": self.time, "summary": self.summary, "subject": self.subject}
        return shown | {"actor": self.actor, "id": self.id} | {k: v for k, v in self.details.items() if k not in shown}


def _said(record: Record, key: str = "reason") -> str:
    return f" by {record.who}" + (f": {one_line(record.data[key])}" if record.data.get(key) else "")


def _evidence(record: Record) -> str:
    if "value" in record.data:
        return f"{record.data['reading']}, self-reported{_said(record, 'text')}"
    return f"{'failed' if record.failed else 'passed'}{_said(record, 'text')}"


def _run(record: Record) -> str:
    return (
        describe(record)
        if record.kind == records.RUN and "task" in record.data
        else f"{'failed' if record.failed else 'passed'}, {describe(record)}"
    )


def _start(record: Record) -> str:
    taken = record.data.get("taken_from")
    return f"taken over from {taken} by {record.holder}" if taken else f"started by {record.holder}"


def _approval(record: Record) -> str:
    amended = record.data.get("amended")
    return f"approved{_said(record)}" + (f" ({some(amended)})" if amended else "")


_WORDING: dict[str, tuple[str, Callable[[Record], str]]] = {
    records.RUN: (PASSED, _run),
    records.EVIDENCE: (PASSED, _evidence),
    records.APPROVAL: (PASSED, _approval),
    records.REJECTION: (FAILED, lambda record: f"rejected{_said(record)}"),
    records.RISK: (ACCEPTED_RISK, lambda record: f"risk accepted{_said(record)}"),
    records.WITHDRAWAL: (FAILED, lambda record: f"accepted risk withdrawn{_said(record)}"),
    records.START: (ACTIVE, _start),
    records.RELEASE: ("", lambda record: f"released{_said(record)}"),
    records.COMPLETION: (DONE, lambda record: f"completed, {record.data['outcome']}"),
    records.REOPENING: (FAILED, lambda record: f"reopened by {record.data['gate']}"),
    records.GOALPOSTS: ("", lambda record: "gates and fences noted"),
    records.REVIEW: (PASSED, lambda record: f"{'failed' if record.failed else 'passed'} by {review.describe(record)}"),
    records.CHOICE: (
        "",
        lambda record: f"is to be verified by `{one_line(record.data['command'])}`, chosen by {record.who}",
    ),
    records.SYNC: (
        PASSED,
        lambda record: f"published{_said(record)}" + "".join(f"; {text}" for text in record.data["dropped"]),
    ),
    records.CHECKPOINT: ("", lambda record: f"checkpoint{_said(record, 'next')}"),
    records.ISOLATION: ("", lambda record: f"isolated on {record.data['branch']}{_said(record)}"),
    records.CLOSING: (
        DONE,
        lambda record: f"finished{_said(record)}" + ", with its accepted risks" * bool(record.data["risks"]),
    ),
    records.BASELINE: (
        "",
        lambda r: f"baseline {'reset to' if r.data['reset'] else 'taken at'} {number(r.data['value'])}{_said(r)}",
    ),
}
KINDS = (*_WORDING, "revision", "decision")
_BULKY = (
    "snapshot",
    "terms",
    "changes",
    "checkout",
    "seen",
    "signature",
    "carried",
    "task_text",
    "definition",
    "counts",
    "rewrites",
    "manifest",
)


def event_of(record: Record) -> Event:
    state, word = _WORDING.get(record.kind, ("", lambda other: other.kind))
    if record.failed:
        state = FAILED
    elif record.kind == records.RUN and "task" in record.data:
        state = ""
    elif record.data.get("risks"):
        state = ACCEPTED_RISK
    details = {key: value for key, value in record.data.items() if key not in _BULKY}
    details |= {key: record.actor[key] for key in ("role", "channel", "agent") if key in record.actor}
    summary = f"{record.subject} {word(record)}" + " (signed)" * ("signature" in record.data)
    return Event(record.id, record.kind, record.time, summary, record.subject, record.who, state, details)


def _revisions(workspace: Workspace) -> list[Event]:
    if HISTORY_FILE not in workspace.storage.names("."):
        return []
    found = compiled(
        Reader(workspace.storage), workspace.cache, "history_file.compile_revisions", HISTORY_FILE, HISTORY_FILE
    )
    return [
        Event(
            f"{HISTORY_FILE}:{revision['line']}",
            "revision",
            revision["time"],
            f"{revision['version']} {one_line(revision['intent'], 160)}".strip(),
            actor=revision["author"],
            details=revision | {"file": HISTORY_FILE},
        )
        for revision in found
    ]


def _decisions(workspace: Workspace) -> list[Event]:
    return [
        Event(
            decision.file,
            "decision",
            f"{decision.date[:10]}T00:00:00+00:00" if re.match(r"\d{4}-\d\d-\d\d", decision.date) else "",
            f"{decision.id} {decision.title} ({decision.status or 'no status'})",
            actor=decision.author,
            details={"file": decision.file, "status": decision.status},
        )
        for decision in read_decisions(workspace.storage)
    ]


def history(workspace: Workspace, ledger: Ledger | None = None) -> list[Event]:
    """Damaged records are left out, and named in the `problems` of the ledger that is passed."""
    ledger = ledger or workspace.ledger()
    # A run that was shared again under a new name is one event.
    recorded = {(record.subject, record.kind, record.time): record for record in ledger.readable(ledger.everything())}
    events = [*map(event_of, recorded.values()), *_decisions(workspace), *_revisions(workspace)]
    # The sort is stable, so revisions of one date keep the order of their sequence numbers.
    return sorted(events, key=lambda event: event.time, reverse=True)
