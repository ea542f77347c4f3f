"""Selects events from the timeline, and compares versions of the contract."""

from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

from gatedeck.domain.history.timeline import current_phase, history
from gatedeck.domain.model.amendments import Amendment, differences
from gatedeck.domain.model.definitions import Problem
from gatedeck.domain.model.views import Event
from gatedeck.domain.sources.mission_spec.versions import contract_at
from gatedeck.domain.workspace import Workspace


class HistoryFilter(NamedTuple):
    """`about` names a mission, sub-mission or gate. `actor` is any part of a name."""

    about: str = ""
    kinds: Sequence[str] = ()
    actor: str = ""
    since: date | None = None
    until: date | None = None
    limit: int | None = None

    def keeps(self, event: Event) -> bool:
        if self.kinds and event.kind not in self.kinds:
            return False
        if self.since and event.local_time[:10] < str(self.since):
            return False
        if self.until and not "" < event.local_time[:10] <= str(self.until):
            return False
        return self.actor.casefold() in event.actor.casefold()


class Timeline(NamedTuple):
    """`errors` names the damaged records, which are left out."""

    events: Sequence[Event]
    phase: str
    errors: Sequence[Problem]

    def as_json(self) -> dict[str, Any]:
        return {"events": [event.as_json() for event in self.events], "phase": self.phase or None}


def timeline(workspace: Workspace, wanted: HistoryFilter) -> Timeline:
    ledger = workspace.ledger()
    events = history(workspace, ledger)
    if wanted.about:
        targets = workspace.evaluate().find_all(wanted.about)
        subjects = {subject for target in targets for subject in target.subjects()}
        events = [event for event in events if event.subject in subjects]
    events = list(filter(wanted.keeps, events))[: wanted.limit]
    return Timeline(events, current_phase(workspace), list(ledger.problems.values()))


def compare_contracts(workspace: Workspace, old: str, new: str) -> list[Amendment]:
    """Each of the two is a version, a git revision, or `.` for the working file."""
    checkout = workspace.checkout()
    return list(differences(contract_at(checkout, old).terms, contract_at(checkout, new).terms))
