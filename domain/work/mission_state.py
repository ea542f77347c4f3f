"""What the ledger and the checkout say of one mission."""

from collections.abc import Collection
from functools import cached_property

from gatedeck.domain.digest import digest
from gatedeck.domain.git.absence import Absence
from gatedeck.domain.ledger.quorum import reviewers_in_force, with_quorum
from gatedeck.domain.ledger.reader import Entry
from gatedeck.domain.ledger.work_state import WorkState, read_work_state
from gatedeck.domain.model.board import GateStatus
from gatedeck.domain.model.definitions import PROJECT, Gate, Globs, Mission, Owner, SubMission
from gatedeck.domain.model.patterns import literal_glob, matches, may_match_inside
from gatedeck.domain.model.policy import PathPolicy
from gatedeck.domain.model.records import APPROVAL, BINDING_LENGTH, GRANT, ISOLATION, PLAN_SNAPSHOT, Record
from gatedeck.domain.model.reviewers import Reviewers
from gatedeck.domain.model.scope import Fences, Scope, SubMissionScope
from gatedeck.domain.work.inputs import Inputs


def binding(*values: object) -> str:
    return digest(*values)[:BINDING_LENGTH]


def _reads_above(gate: Gate) -> bool:
    """A command can read any file of the repository, also from a workspace in a subfolder."""
    return bool(gate.command) and not gate.paths


class MissionState:
    """A mission with what the ledger says of it, its scopes and its reviewers."""

    def __init__(self, mission: Mission, inputs: Inputs) -> None:
        self.mission, self.inputs = mission, inputs
        self.checkout, self.ledger, self.tree = inputs.checkout, inputs.ledger, inputs.checkout.tree
        self.elsewhere, self.shared = inputs.elsewhere, inputs.shared
        self.subs = {sub.id: sub for sub in mission.sub_missions}
        self.bits = {sub.id: 1 << position for position, sub in enumerate(mission.sub_missions)}
        self.fences = Fences(mission, inputs.definitions.project.shared_paths, self.tree.submodules)
        # These are filled as the evaluation goes, dependencies first.
        self.statuses: dict[str, GateStatus] = {}
        self.blocked: set[str] = set()
        # For the project: the digests of the commands that have passed, of any mission.
        self.passed_checks: Collection[str] = ()
        self._work_states: dict[str, WorkState] = {}
        self._scopes: dict[object, Scope] = {}

    def owner(self, owner_id: str) -> Owner:
        return self.subs.get(owner_id, self.mission)

    def policy(self, owner_id: str) -> PathPolicy:
        return PathPolicy(
            self.checkout.metadata,
            self.checkout.ignores_case,
            self.inputs.definitions.project,
            self.mission,
            self.subs.get(owner_id),
            self.granted(owner_id),
        )

    # Paths that a human has granted

    @cached_property
    def _grants(self) -> list[Record]:
        """A grant to a mission lasts as long as that does. As to the project's rules, it lasts for one change."""
        if not self.ledger.has_kind(GRANT):
            return []
        subjects = {record.subject for record in self.ledger.readable(self.ledger.everything(GRANT))}
        if not self.mission.notes.is_permanent:
            subjects &= {PROJECT, self.mission.id, *self.subs}
        records = (self.ledger.open(entry) for one in sorted(subjects) for entry in self.valid_decisions(one, GRANT))
        return [
            record
            for record in records
            if not (
                (self.mission.notes.is_permanent or record.subject == PROJECT) and self.inputs.is_in_base(record.id)
            )
        ]

    def granted(self, owner_id: str) -> Globs:
        """A sub-mission gets nothing from a grant to its sibling."""
        records = (
            one
            for one in self._grants
            if owner_id not in self.subs or one.subject == owner_id or one.subject not in self.subs
        )
        return tuple(literal_glob(path) for record in records for path in record.data_of(GRANT)["paths"])

    def claims_to(self, path: str) -> int:
        """Gives the bits of the sub-missions whose fence contains the path, or that were granted it."""
        granted = {
            one.subject for one in self._grants if one.subject in self.subs and matches(self.granted(one.subject), path)
        }
        return self.fences.containing(path) | sum(self.bits[sub_id] for sub_id in granted)

    def _seen_fences(self, sub: SubMission) -> str:
        """Gives the bits of the fences that a sub-mission's gates see: also those that it was granted a path in."""
        bits = int(sub.upstream, 16)
        for glob in self.granted(sub.id):
            for other in self.subs.values():
                if matches(other.fence or (), glob.text) or may_match_inside(other.fence or (), glob.text):
                    bits |= self.bits[other.id]
        return f"{bits:x}"

    # The state of the work

    def work_state(self, owner_id: str) -> WorkState:
        if self.mission.notes.is_permanent:
            return WorkState()
        if owner_id not in self._work_states:
            self._work_states[owner_id] = read_work_state(self.owner(owner_id), self.ledger, self.elsewhere)
        return self._work_states[owner_id]

    def isolation(self, owner_id: str) -> Record | None:
        """Gives the record that put this work on the branch that is checked out."""
        records = list(self.ledger.readable(self.ledger.entries(owner_id, ISOLATION)))
        names = (self.tree.branch, self.checkout.branches.first_name(self.tree.branch)) if records else ()
        return next((record for record in reversed(records) if record.branch in names), None)

    @cached_property
    def _awaited(self) -> set[str]:
        """The sub-missions on which one that is not yet started depends."""
        awaited: set[str] = set()
        for sub in self.subs.values():
            state = self.work_state(sub.id)
            if not (state.done or state.first_start):
                awaited.update(sub.depends_on)
        return awaited

    def work_is_absent(self, sub_id: str) -> bool:
        """Whether a dependant needs this completed work, and only its record is here: each file is as it was before."""
        completion = self.work_state(sub_id).completion
        if completion is None or sub_id not in self._awaited or not completion.changes:
            return False
        return all(self.tree.entry(path) == before for path, (before, _) in completion.changes.items())

    def _first_start(self, owner_id: str) -> Record | None:
        state = self.work_state(owner_id)
        if state.damage:
            raise state.damage
        return state.first_start

    @cached_property
    def _earliest_start(self) -> Record | None:
        starts = (self._first_start(owner.id) for owner in self.mission.owners)
        return min(filter(None, starts), key=lambda record: record.time, default=None)

    def start_of(self, owner_id: str) -> Record | None:
        """Gives the start that began this work: its own, its mission's, or for a mission that of any part."""
        if owner_id in self.subs:
            return self._first_start(owner_id) or self._first_start(self.mission.id)
        return self._earliest_start

    @property
    def is_begun_here(self) -> bool:
        """Whether this checkout's ledger has a claim on the mission or one of its parts, or a completed part."""
        states = (self.work_state(owner.id) for owner in self.mission.owners)
        return any(state.held_here or state.completion for state in states)

    @cached_property
    def late_sub_missions(self) -> list[str]:
        """The sub-missions that were added after the work began, and that no human has approved."""
        plan = f"{self.mission.id}/plan"
        known = self.ledger.entries(plan, APPROVAL)[-1:] or self.ledger.entries(plan, PLAN_SNAPSHOT)[:1]
        plans = [self.ledger.open(entry).terms for entry in known]
        at_base = self.inputs.base_missions.get(self.mission.id)
        in_base: Collection[str] = ()
        if at_base and not self.inputs.was_closed_at_base(at_base):
            in_base = at_base.terms
            if not self.ledger.entries(plan, APPROVAL):
                plans.append(at_base.terms)
        return [sub for sub in self.subs if sub not in in_base and any(sub not in terms for terms in plans)]

    # Human decisions

    @cached_property
    def reviewers(self) -> Reviewers:
        at_base = self.inputs.base_missions.get(self.mission.id)
        return reviewers_in_force(self.mission, at_base, self.ledger, self.checkout, self.inputs.all_reviewers)

    @property
    def trusts_other_tools(self) -> bool:
        """Other tools' approvals name nobody, so they count only where no signature is asked for."""
        return not self.reviewers.keys

    def valid_decisions(self, subject: str, *kinds: str, bound_to: Collection[str] | None = None) -> list[Entry]:
        """Gives the entries of these human decisions, less those that lack the signatures they need."""
        entries = self.ledger.entries(subject, *kinds, bound_to=bound_to)
        return with_quorum(entries, self.ledger, self.reviewers, self.checkout) if entries else []

    # Scopes and bindings

    def scope(self, gate: Gate) -> Scope:
        sub = None if gate.paths else self.subs.get(gate.owner)
        key = (gate.paths, gate.exclude_paths, sub and sub.id)
        if key not in self._scopes:
            scope = self.checkout.gate_scope(gate.paths, gate.exclude_paths)
            if sub:
                scope = SubMissionScope(
                    self.checkout.metadata, self.fences, self._seen_fences(sub), scope.exclude_paths
                )
            self._scopes[key] = scope
        return self._scopes[key]

    def absent(self, gate: Gate) -> dict[str, Absence]:
        """Gives the files to which the gate's result is bound, and that this checkout lacks."""
        absent = self.tree.absent_in(self.scope(gate))
        if _reads_above(gate):
            return absent | self.checkout.absent_above
        return absent

    def _bind(self, gate: Gate, fingerprint: str) -> str:
        if _reads_above(gate) and self.checkout.content_above:
            return binding(gate.digest, fingerprint, self.checkout.content_above)
        return binding(gate.digest, fingerprint)

    def content_binding(self, gate: Gate) -> str:
        return self._bind(gate, self.tree.fingerprint(self.scope(gate)).digest)

    def base_binding(self, gate: Gate) -> str:
        """Gives the binding that the gate has on the base's files; empty if the base is unknown."""
        changes = self.inputs.base.changes
        return "" if changes is None else self._bind(gate, self.tree.fingerprint_before(self.scope(gate), changes))
