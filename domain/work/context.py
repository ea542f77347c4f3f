"""What a gate is judged against: its mission, the ledger and the facts, with shared workings kept."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

from gatedeck.domain.digest import digest
from gatedeck.domain.git.checkout import Checkout
from gatedeck.domain.git.default_branch import Destination
from gatedeck.domain.ledger.quorum import reviewers_in_force, with_quorum
from gatedeck.domain.ledger.reader import Entry, Ledger
from gatedeck.domain.ledger.work_state import WorkState, read_work_state
from gatedeck.domain.ledger.worktrees import Worktree
from gatedeck.domain.model.board import GateStatus
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.definitions import Gate, Mission, Owner, SubMission
from gatedeck.domain.model.records import APPROVAL, BINDING_LENGTH, ISOLATION, PLAN_SNAPSHOT, Record
from gatedeck.domain.model.reviewers import Reviewers
from gatedeck.domain.model.scope import Fences, Scope, SubMissionScope, matches
from gatedeck.domain.work.changes import WorkChanges, under_judgment, work_since
from gatedeck.domain.work.closing import retire_closed_rounds


def binding(*values: object) -> str:
    return digest(*values)[:BINDING_LENGTH]


class Inputs(NamedTuple):
    """The inputs that every mission of one evaluation shares."""

    checkout: Checkout
    ledger: Ledger
    elsewhere: Sequence[Worktree]
    folder_gates: Sequence[Gate]
    shared: bool
    all_reviewers: Reviewers


class MissionContext:
    def __init__(self, mission: Mission, inputs: Inputs) -> None:
        self.mission = mission
        self.checkout, self.ledger, self.elsewhere, self.folder_gates, self.shared, self.all_reviewers = inputs
        self.tree = self.checkout.tree
        retire_closed_rounds(mission, self.ledger, self.checkout)
        self.subs = {sub.id: sub for sub in mission.sub_missions}
        self.bits = {sub.id: 1 << position for position, sub in enumerate(mission.sub_missions)}
        self.fences = Fences(mission)
        # Filled as the evaluation goes, dependencies first.
        self.statuses: dict[str, GateStatus] = {}
        self.blocked: set[str] = set()
        self._work_states: dict[str, WorkState] = {}
        self._work: dict[str, WorkChanges] = {}
        self._judged: dict[str, Changes | None] = {}
        self._scopes: dict[object, Scope] = {}

    def owner(self, owner_id: str) -> Owner:
        return self.subs.get(owner_id, self.mission)

    def work_state(self, owner_id: str) -> WorkState:
        if owner_id not in self._work_states:
            self._work_states[owner_id] = read_work_state(self.owner(owner_id), self.ledger, self.elsewhere)
        return self._work_states[owner_id]

    def isolation(self, owner_id: str) -> Record | None:
        """The record that put this work on the branch that is checked out."""
        records = list(self.ledger.readable(self.ledger.entries(owner_id, ISOLATION)))
        return next((record for record in reversed(records) if record.branch == self.tree.branch), None)

    @cached_property
    def destination(self) -> Destination | None:
        """The branch that this one is to be merged into, if that is known. Under audit, only the base is."""
        owners = self.mission.owners if self.ledger.has_kind(ISOLATION) and not self.checkout.base_branch else ()
        isolations = filter(None, (self.isolation(owner.id) for owner in owners))
        recorded = (Destination(record.data_of(ISOLATION)["into"], record.commit) for record in isolations)
        return self.checkout.destination or next(recorded, None)

    @cached_property
    def _awaited(self) -> set[str]:
        waiting = (
            sub
            for sub in self.subs.values()
            if not (self.work_state(sub.id).done or self.work_state(sub.id).first_start)
        )
        return {other for sub in waiting for other in sub.depends_on}

    def work_is_absent(self, sub_id: str) -> bool:
        """A dependant needs the work, but only its record came along: each file is as it was before."""
        completion = self.work_state(sub_id).completion
        changes = completion.changes if completion and sub_id in self._awaited else {}
        return bool(changes) and all(self.tree.entry(path) == before for path, (before, _) in changes.items())

    @cached_property
    def reviewers(self) -> Reviewers:
        return reviewers_in_force(self.mission, self.ledger, self.checkout, self.all_reviewers)

    @property
    def trusts_other_tools(self) -> bool:
        """Their approvals name nobody, so they count only where a signature is not asked for."""
        return not self.reviewers.keys

    def valid_decisions(self, subject: str, *kinds: str, bound_to: Collection[str] | None = None) -> list[Entry]:
        """The ledger's entries of these human decisions, less those that lack the signatures they need."""
        entries = self.ledger.entries(subject, *kinds, bound_to=bound_to)
        return with_quorum(entries, self.ledger, self.reviewers, self.checkout) if entries else []

    def scope(self, gate: Gate) -> Scope:
        sub = None if gate.paths else self.subs.get(gate.owner)
        key = (gate.paths, gate.exclude_paths, sub and sub.id)
        if key not in self._scopes:
            self._scopes[key] = (
                SubMissionScope(self.checkout.metadata, self.fences, sub.upstream, gate.exclude_paths)
                if sub
                else self.checkout.scope(gate.paths, gate.exclude_paths)
            )
        return self._scopes[key]

    def content_binding(self, gate: Gate) -> str:
        return binding(gate.digest, self.tree.fingerprint(self.scope(gate)).digest)

    def judged_changes(self, owner_id: str) -> Changes | None:
        """What a judgment of the work, or its review, is about."""
        start = self.start_of(owner_id)
        if start is None:
            return self.work(owner_id).changes
        if start.id not in self._judged:
            self._judged[start.id] = under_judgment(self.checkout, start, self.destination)
        return self._judged[start.id]

    def decision_bindings(self, gate: Gate) -> list[str]:
        """A human decides on the work, so once it has started only its own changes count."""
        start = None if gate.paths else self.start_of(gate.owner)
        if start is None:
            return [self.content_binding(gate)]
        if (changes := self.judged_changes(gate.owner)) is None:
            return [self.content_binding(gate)]
        changed = {path: after for path, (_, after) in changes.items() if path in self.scope(gate)}
        return [binding(gate.digest, start.id, changed), self.content_binding(gate)]

    @cached_property
    def _earliest_start(self) -> Record | None:
        starts = (self._first_start(owner_id) for owner_id in (self.mission.id, *self.subs))
        return min(filter(None, starts), key=lambda record: record.time, default=None)

    def _first_start(self, owner_id: str) -> Record | None:
        work_state = self.work_state(owner_id)
        if work_state.damage:
            raise work_state.damage
        return work_state.first_start

    def start_of(self, owner_id: str) -> Record | None:
        if owner_id in self.subs:
            return self._first_start(owner_id) or self._first_start(self.mission.id)
        return self._earliest_start

    def work(self, owner_id: str) -> WorkChanges:
        origin = self.start_of(owner_id) or self._first_approval
        key = origin.id if origin else ""
        if key not in self._work:
            self._work[key] = work_since(self.checkout, origin, self.destination)
        return self._work[key]

    @cached_property
    def _first_approval(self) -> Record | None:
        approvals = self.ledger.entries(f"{self.mission.id}/plan", APPROVAL)
        return self.ledger.open(approvals[0]) if approvals else None

    @cached_property
    def _siblings_at_work(self) -> tuple[int, int]:
        """Bits of the sub-missions that are held in this tree, and of those that another tool finished."""
        held = finished = 0
        for sub_id, bit in self.bits.items():
            work_state = self.work_state(sub_id)
            claim = None if work_state.completion else work_state.held_here
            if claim and (claim.checkout == self.checkout.id or claim.branch == self.tree.branch != ""):
                held |= bit
            if self.subs[sub_id].external:
                finished |= bit
        return held, finished

    @cached_property
    def late_sub_missions(self) -> list[str]:
        """Sub-missions that were added after work began, and that no human has approved."""
        plan = f"{self.mission.id}/plan"
        known = self.ledger.entries(plan, APPROVAL)[-1:] or self.ledger.entries(plan, PLAN_SNAPSHOT)[:1]
        return [sub_id for entry in known for sub_id in self.subs if sub_id not in self.ledger.open(entry).terms]

    @cached_property
    def _handed_over(self) -> dict[tuple[str, str], int]:
        """For a path with its entry, the sub-missions that left it so."""
        authors: dict[tuple[str, str], int] = defaultdict(int)
        for sub_id, bit in self.bits.items():
            for record in self.work_state(sub_id).handovers:
                for path, (_, after) in record.changes.items():
                    authors[path, after] |= bit
        return authors

    def own_changes(self, owner_id: str) -> Changes | None:
        """The work's changes, less those that a sibling answers for. Bookkeeping is still among them."""
        work, sub = self.work(owner_id), self.subs.get(owner_id)
        if not work.changes or sub is None:
            return work.changes
        bit = self.bits[owner_id]
        held, finished = self._siblings_at_work
        if not work.started:
            held |= finished
        elif not self.work_state(owner_id).first_start:
            held = -1  # Whoever started the whole mission works in all of its fences.
        excusing = held & ~bit
        return {
            path: pair
            for path, pair in work.changes.items()
            if not self._handed_over.get((path, pair[1]), 0) & ~bit and not self._is_a_siblings(sub, path, excusing)
        }

    def _is_a_siblings(self, sub: SubMission, path: str, excusing: int) -> bool:
        holders = self.fences.containing(path)
        for late in self.late_sub_missions:
            # A fence that is drawn round a stray file afterwards does not excuse it.
            if holders & self.bits[late] and path not in (self.work(late).changes or ()):
                excusing &= ~self.bits[late]
        if holders & self.bits[sub.id] or not holders & excusing:
            return False
        return not matches(self.mission.forbidden_paths, path)

    def source_changes(self, owner_id: str) -> Changes | None:
        """The owner's own changes to real files: as sealed, once a sub-mission is complete."""
        completion = self.work_state(owner_id).completion
        if completion and owner_id in self.subs:
            return completion.changes
        changes = self.own_changes(owner_id)
        return changes and {path: pair for path, pair in changes.items() if path not in self.checkout.metadata}
