"""Merges the ledger's records, the contract's revisions and the decision records into one history, newest first."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime

from gatedeck.domain.errors import GitError
from gatedeck.domain.history.decisions import read_decisions
from gatedeck.domain.history.events import (
    INTERNAL_KEYS,
    WORDING,
    event_of,
)
from gatedeck.domain.history.revisions import hashes_of, read_revisions, resolve_commits
from gatedeck.domain.ledger.reader import Ledger
from gatedeck.domain.model import records
from gatedeck.domain.model.views import Event
from gatedeck.domain.sources.common.reader import Reader
from gatedeck.domain.sources.loader import load_source
from gatedeck.domain.sources.mission_spec.format import HISTORY, HISTORY_FILE, MISSION_FILE, MissionSpec
from gatedeck.domain.text import one_line
from gatedeck.domain.workspace import Workspace

EVENT_KINDS = (*WORDING, "revision", "decision", "commit")
_MAX_INTENT_LENGTH = 160


def current_phase(workspace: Workspace) -> str:
    if HISTORY_FILE not in workspace.storage.names("."):
        return ""
    definitions = load_source(MissionSpec(), HISTORY, Reader(workspace.storage), workspace.cache)
    return str(definitions.history.get("phase", ""))


def _revision_events(workspace: Workspace, stamps: Mapping[str, str]) -> Iterator[Event]:
    revisions = read_revisions(workspace)
    for revision in revisions:
        details = {key: value for key, value in revision.items() if key not in INTERNAL_KEYS}
        details["file"] = HISTORY_FILE
        details["changes"] = revision["changes"]
        summary = f"{revision['version']} {one_line(revision['intent'], _MAX_INTENT_LENGTH)}".strip()
        time = stamps.get(revision["change_id"], revision["time"])
        yield Event(
            f"{HISTORY_FILE}:{revision['line']}",
            "revision",
            time,
            summary,
            MISSION_FILE,
            revision["author"],
            details=details,
        )
    revisions_by_hash = {}
    for revision in revisions:
        for short in hashes_of(revision):
            revisions_by_hash[short] = revision
    with suppress(GitError):
        # Several abbreviations may name one commit, which is still one event.
        hashes_by_commit = {commit: short for short, commit in resolve_commits(workspace, revisions_by_hash).items()}
        for commit, short in hashes_by_commit.items():
            time = datetime.fromtimestamp(commit.time, UTC).isoformat()
            details = {"revision": revisions_by_hash[short]["version"]}
            yield Event(
                commit.id,
                "commit",
                time,
                f"{commit.short} {commit.subject}",
                MISSION_FILE,
                commit.author,
                details=details,
            )


def _decision_events(workspace: Workspace, stamps: Mapping[str, str]) -> Iterator[Event]:
    for decision in read_decisions(workspace.storage):
        day = ""
        if date := re.match(r"\d{4}-\d\d-\d\d", decision.date):
            day = f"{date[0]}T00:00:00+00:00"
        summary = f"{decision.id} {decision.title} ({decision.status or 'no status'})"
        details = {"file": decision.file, "status": decision.status}
        yield Event(
            decision.file,
            "decision",
            stamps.get(decision.file, day),
            summary,
            MISSION_FILE,
            decision.author,
            details=details,
        )


def history(workspace: Workspace, *ledgers: Ledger, known: dict[str, Event] | None = None) -> list[Event]:
    """Gives every event, newest first.

    It leaves out damaged records, which their ledger's `problems` name. `known` caches the events of the records that
    were read before.
    """
    if known is None:
        known = {}
    recorded = {}
    for ledger in ledgers or [workspace.ledger()]:
        for entry in ledger.everything():
            if entry.name not in known:
                for record in ledger.readable([entry]):
                    known[entry.name] = event_of(record)
            # A run that was shared again under a new name is one event, as is a decision made for several worktrees.
            if event := known.get(entry.name):
                recorded[event.subject, event.kind, event.time] = event
    stamps = {event.details["of"]: event.time for event in recorded.values() if event.kind == records.STAMP}
    events = [event for event in recorded.values() if event.kind != records.STAMP]
    events += [*_decision_events(workspace, stamps), *_revision_events(workspace, stamps)]
    # The sort is stable, so revisions of one date keep the order of their sequence numbers.
    return sorted(events, key=lambda event: event.time, reverse=True)
