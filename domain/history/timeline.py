"""One history, newest first: the ledger's records, the contract's revisions and the decision records."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime

from gatedeck.domain.errors import GitError
from gatedeck.domain.gates import review
from gatedeck.domain.gates.command import describe
from gatedeck.domain.history.decisions import read_decisions
from gatedeck.domain.history.revisions import hashes_of, read_revisions, resolve_commits
from gatedeck.domain.ledger.reader import Ledger
from gatedeck.domain.model import records
from gatedeck.domain.model.board import ACCEPTED_RISK, ACTIVE, DONE, FAILED, PASSED
from gatedeck.domain.model.definitions import CONTRACT, Definitions
from gatedeck.domain.model.metrics import number
from gatedeck.domain.model.records import Record
from gatedeck.domain.model.views import Event
from gatedeck.domain.sources.common.reader import Reader
from gatedeck.domain.sources.loader import HISTORY_FILE, compiled
from gatedeck.domain.text import join_first, one_line
from gatedeck.domain.workspace import Workspace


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


def _ruling(record: Record) -> str:
    old = record.data["supersedes"]
    return f"made {record.data['status']}" + (f", superseding {old}," if old else "") + _said(record)


def _start(record: Record) -> str:
    taken = record.data.get("taken_from")
    return f"taken over from {taken} by {record.holder}" if taken else f"started by {record.holder}"


def _approval(record: Record) -> str:
    amended = record.data.get("amended")
    return f"approved{_said(record)}" + (f" ({join_first(amended)})" if amended else "")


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
    records.PLAN_SNAPSHOT: ("", lambda record: "gates and fences noted"),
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
        lambda record: f"finished{_said(record)}" + (", with its accepted risks" if record.data["risks"] else ""),
    ),
    records.RULING: (PASSED, _ruling),
    records.BASELINE: (
        "",
        lambda r: f"baseline {'reset to' if r.data['reset'] else 'taken at'} {number(r.data['value'])}{_said(r)}",
    ),
}
KINDS = (*_WORDING, "revision", "decision", "commit")
# What the evaluation needs of a record, and a reader does not.
_WORKINGS = {"snapshot", "terms", "changes", "checkout", "seen", "signature", "carried", "task_text", "definition"}
_WORKINGS |= {"counts", "rewrites", "manifest", "position", "wants_commits", "sequence", "meaning", "takes_over"}


def event_of(record: Record) -> Event:
    state, word = _WORDING.get(record.kind, ("", lambda other: other.kind))
    if record.failed:
        state = FAILED
    elif record.kind == records.RUN and "task" in record.data:
        state = ""
    elif record.data.get("risks"):
        state = ACCEPTED_RISK
    details = {key: value for key, value in record.data.items() if key not in _WORKINGS}
    details |= {key: record.actor[key] for key in ("role", "channel", "agent") if key in record.actor}
    summary = f"{record.subject} {word(record)}" + (" (signed)" if "signature" in record.data else "")
    return Event(record.id, record.kind, record.time, summary, record.subject, record.who, state, details)


def current_phase(workspace: Workspace) -> str:
    if HISTORY_FILE not in workspace.storage.names("."):
        return ""
    found = compiled(
        Reader(workspace.storage), workspace.cache, "mission_spec.history.compile_source", HISTORY_FILE, HISTORY_FILE
    )
    return str(Definitions.decode(found).history.get("phase", ""))


def _revisions(workspace: Workspace, stamps: Mapping[str, str]) -> Iterator[Event]:
    revisions = read_revisions(workspace)
    for revision in revisions:
        details = {key: value for key, value in revision.items() if key not in _WORKINGS} | {
            "file": HISTORY_FILE,
            "changes": revision["changes"],
        }
        summary = f"{revision['version']} {one_line(revision['intent'], 160)}".strip()
        time = stamps.get(revision["change_id"], revision["time"])
        yield Event(
            f"{HISTORY_FILE}:{revision['line']}",
            "revision",
            time,
            summary,
            CONTRACT,
            revision["author"],
            details=details,
        )
    named = {short: revision for revision in revisions for short in hashes_of(revision)}
    with suppress(GitError):
        for commit, short in {commit: short for short, commit in resolve_commits(workspace, named).items()}.items():
            time, details = datetime.fromtimestamp(commit.time, UTC).isoformat(), {"revision": named[short]["version"]}
            yield Event(
                commit.id, "commit", time, f"{commit.short} {commit.subject}", CONTRACT, commit.author, details=details
            )


def _decisions(workspace: Workspace, stamps: Mapping[str, str]) -> Iterator[Event]:
    for decision in read_decisions(workspace.storage):
        day = f"{decision.date[:10]}T00:00:00+00:00" if re.match(r"\d{4}-\d\d-\d\d", decision.date) else ""
        summary = f"{decision.id} {decision.title} ({decision.status or 'no status'})"
        details = {"file": decision.file, "status": decision.status}
        yield Event(
            decision.file,
            "decision",
            stamps.get(decision.file, day),
            summary,
            CONTRACT,
            decision.author,
            details=details,
        )


def history(workspace: Workspace, *ledgers: Ledger, known: dict[str, Event] | None = None) -> list[Event]:
    """Damaged records are left out, and named in their ledger's `problems`. `known` keeps those read before."""
    known, recorded = {} if known is None else known, {}
    for ledger in ledgers or [workspace.ledger()]:
        for entry in ledger.everything():
            for record in () if entry.name in known else ledger.readable([entry]):
                known[entry.name] = event_of(record)
            # A run that was shared again under a new name is one event, as is a decision made for several worktrees.
            if event := known.get(entry.name):
                recorded[event.subject, event.kind, event.time] = event
    stamps = {event.details["of"]: event.time for event in recorded.values() if event.kind == records.STAMP}
    events = [event for event in recorded.values() if event.kind != records.STAMP]
    events += [*_decisions(workspace, stamps), *_revisions(workspace, stamps)]
    # The sort is stable, so revisions of one date keep the order of their sequence numbers.
    return sorted(events, key=lambda event: event.time, reverse=True)
