"""Evaluates the definitions, the ledger and the checkout into one board. It writes nothing and runs nothing."""

from collections.abc import Callable, Sequence
from functools import cached_property

from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.evaluation.checkout_problems import checkout_problems
from gatedeck.domain.evaluation.missions import judge_gates, judge_integrity, judge_mission
from gatedeck.domain.evaluation.removed import folder_plan, removed_missions
from gatedeck.domain.model.board import (
    ACTIVE,
    CLOSED,
    FINISHED,
    READY,
    Board,
    Conflict,
    GateStatus,
    MissionStatus,
    SubStatus,
)
from gatedeck.domain.model.definitions import (
    NO_CHECKS,
    NO_DEFINITIONS,
    PROJECT,
    Gate,
    Mission,
    Owner,
    SubMission,
    Target,
    gate_named,
)
from gatedeck.domain.sources.common.reader import Reader
from gatedeck.domain.sources.mission_spec.versions import unrecorded_change
from gatedeck.domain.sources.registry import FORMATS
from gatedeck.domain.text import join_first
from gatedeck.domain.work.context import MissionContext, contexts_for
from gatedeck.domain.work.inputs import Inputs


class Evaluation:
    """The board, with the contexts behind it, for the code that explains it or acts on it."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.checkout = inputs.checkout
        self.ledger = inputs.ledger
        self.definitions = definitions = inputs.definitions
        self.context_for = contexts_for(inputs)
        permanent = [definitions.project, *filter(None, [folder_plan(inputs)])]
        missions = [*definitions.work, *removed_missions(inputs)]
        self._contexts = {mission.id: self.context_for(mission) for mission in (*permanent, *missions)}
        self.workspace_context = self.context_for(Mission("", "", "", ""))

        # These apply to every piece of work.
        self.project_gates = [
            status for mission in permanent for status in judge_gates(mission.gates, self._contexts[mission.id])
        ]
        self._statuses = {mission.id: MissionStatus(mission, ACTIVE) for mission in permanent}
        gates = list(self.project_gates)
        shown = []
        for mission in missions:
            status, own_gates = judge_mission(self._contexts[mission.id])
            self._statuses[mission.id] = status
            gates += own_gates
            if status.state == CLOSED:
                self.project_gates += own_gates
            if mission.terms or status.state != CLOSED:
                shown.append(status)
        gates += judge_gates(definitions.folder_gates, self.workspace_context)
        has_open_mission = any(status.state != CLOSED for status in shown)
        integrity = judge_integrity(self._contexts[definitions.project.id], gates, has_open_mission=has_open_mission)
        self.project_gates += integrity
        gates += integrity

        problems = [
            *definitions.problems,
            *checkout_problems(inputs),
            *inputs.ledger.problems.values(),
            *unrecorded_change(inputs.checkout, definitions),
        ]
        checks_something = (
            missions
            or any(not status.traits.names_offending_files for status in gates)
            or any(not status.met() for status in gates)
        )
        has_errors = any(problem.severity == "error" for problem in problems)
        if not (checks_something or has_errors or _has_archive(inputs)):
            problems.append(NO_CHECKS if definitions.project.notes.format else NO_DEFINITIONS)
        self.board = Board(
            shown, gates, problems, self.checkout.tree.branch, phase=definitions.history.get("phase", "")
        )

    @property
    def project(self) -> Mission:
        return self.definitions.project

    @property
    def is_on_a_task_branch(self) -> bool:
        """Whether this branch was made for a task without a mission, and no mission has been begun on it since."""
        if self.checkout.isolated_work != PROJECT:
            return False
        units = (unit for mission in self.open_missions for unit in mission.with_subs)
        is_claimed_here = any(unit.claim and unit.claim.checkout == self.checkout.id for unit in units)
        return not is_claimed_here and all(one.id in self.inputs.base_missions for one in self.open_missions)

    @cached_property
    def conflicts(self) -> list[Conflict]:
        if self.checkout.target.is_checked_out and len(self.checkout.branches.local) < 2:
            return []
        from gatedeck.domain.git.conflicts import find_conflicts

        return find_conflicts(self.checkout, (worktree.branch for worktree in self.inputs.elsewhere))

    @property
    def open_missions(self) -> list[MissionStatus]:
        return [status for status in self.board.missions if status.state != CLOSED]

    @cached_property
    def _context_of_owner(self) -> dict[str, MissionContext]:
        return {
            owner_id: context for context in self._contexts.values() for owner_id in (context.mission.id, *context.subs)
        }

    def context(self, target: Target) -> MissionContext:
        if isinstance(target, Gate):
            if target.id in self.workspace_context.statuses:
                return self.workspace_context
            return self._context_of_owner[target.owner]
        return self._context_of_owner[target.id]

    @property
    def only_context(self) -> MissionContext:
        """The context for a decision that concerns no gate: that of the only mission, or else the project's."""
        missions = self.board.missions
        if len(missions) == 1:
            return self.context(missions[0].mission)
        return self.context(self.project)

    def status(self, gate: Gate) -> GateStatus:
        return self.context(gate).statuses[gate.id]

    def find_all(self, name: str, *kinds: type[Target]) -> list[Target]:
        """Finds targets by their id, or by any unambiguous tail of it. A sub-mission and a gate may share an id."""
        owners = [context.owner(owner_id) for owner_id, context in self._context_of_owner.items()]
        everything: list[Target] = [*owners, *(status.gate for status in self.board.gates)]
        targets = [target for target in everything if not kinds or isinstance(target, kinds)]
        folded = name.casefold()
        tests: list[Callable[[Target], bool]] = [
            lambda target: target.id == name,
            lambda target: target.id.endswith(f"/{name}"),
            lambda target: f"/{target.id}".casefold().endswith(f"/{folded}"),
            lambda target: target.id.casefold().endswith(f"-{folded}"),
        ]
        for fits in tests:
            found = list(filter(fits, targets))
            if fits is tests[0] and not found:
                group = self._folder_gates_called(name, targets)
                if group:
                    return group
            # A short name means the mission's gate, if the project has one of that name too.
            found = [target for target in found if not target.id.startswith(f"{PROJECT}/")] or found
            ids = {target.id: None for target in found}
            if len(ids) > 1:
                raise GatedeckError(f"'{name}' is ambiguous: {join_first(ids, 6)}")
            if found:
                return found
        raise self._not_found(name, kinds, targets)

    def find(self, name: str, *kinds: type[Target]) -> Target:
        found = self.find_all(name, *kinds)
        if found[0].id != found[-1].id:
            raise GatedeckError(
                f"'{name}' stands for several gates; name one: {join_first([one.id for one in found], 6)}"
            )
        return found[0]

    def _folder_gates_called(self, name: str, targets: Sequence[Target]) -> list[Target]:
        """Finds the gates that belong to the folder, or to the musts task, of this name."""
        return [
            status.gate
            for status in self.workspace_context.statuses.values()
            if name.rstrip("/")
            in (
                status.gate.owner,
                *status.gate.notes.aliases,
                status.record and status.record.task,
            )
            and status.gate in targets
        ]

    def _not_found(self, name: str, kinds: Sequence[type[Target]], targets: Sequence[Target]) -> GatedeckError:
        from difflib import get_close_matches

        if self.board.errors:
            return GatedeckError(f"'{name}' is unknown, perhaps because of this: {self.board.errors[0]}")
        nouns = {Mission: "mission", SubMission: "sub-mission", Gate: "gate"}
        ids = {tail: target.id for target in targets for tail in (target.id, target.id.rpartition("/")[2])}
        close = get_close_matches(name, ids, 1)
        advice = "`gatedeck status` lists them"
        if close:
            advice = f"did you mean {ids[close[0]]}?"
        return GatedeckError(f"no {' or '.join(nouns[kind] for kind in kinds or nouns)} is called '{name}'; {advice}")

    def gate(self, name: str) -> Gate:
        found = self.find(name, Gate)
        assert isinstance(found, Gate)
        return found

    def owner(self, name: str | None) -> Owner:
        """Finds a mission or sub-mission. Without a name: the only open mission, or the project if none is open."""
        if name is not None:
            found = self.find(name, Mission, SubMission)
            assert not isinstance(found, Gate)
            return found
        missions = [] if self.is_on_a_task_branch else self.open_missions
        if not missions and not self.board.errors and (self.board.gates or self.project.notes.format):
            return self.project
        missions = missions or list(self.board.missions)
        if len(missions) == 1:
            return missions[0].mission
        if missions:
            raise GatedeckError(f"name a mission: {join_first([status.id for status in missions], 6)}")
        if self.board.errors:
            raise GatedeckError(str(self.board.errors[0]))
        raise GatedeckError("there is no mission; run `gatedeck init`")

    def mission_status(self, target: Target) -> MissionStatus:
        return self._statuses[self.context(target).mission.id]

    def owner_status(self, owner: Owner) -> MissionStatus | SubStatus:
        mission = self.mission_status(owner)
        return next((sub for sub in mission.sub_missions if sub.id == owner.id), mission)

    def blocking_plan(self, owner: Owner) -> GateStatus | None:
        """Gives the plan gate's status, if it keeps this work from being started or completed."""
        context = self.context(owner)
        status = context.statuses.get(f"{context.mission.id}/plan")
        if status and status.blocks(owner.id):
            return status
        return None

    def ready(self, mission: str | None = None) -> list[SubStatus | MissionStatus]:
        """Lists, in order, what can be started now: sub-missions, and missions that have none."""
        missions = self.board.missions
        if mission:
            missions = [self.mission_status(self.owner(mission))]
        units = [unit for status in missions if not status.mission.broken for unit in status.units]
        # In a branch that was made for one part, its siblings are for other branches.
        units = [
            unit for unit in units if self.context(unit.owner).isolation(unit.id) and unit.state not in FINISHED
        ] or units
        return [unit for unit in units if unit.state == READY and not self.blocking_plan(unit.owner)]

    def covering(self, targets: Sequence[Target]) -> Board:
        """Gives the part of the board that these targets answer for together. Without targets, it gives all of it."""
        parts = [self.narrowed(target) for target in targets] or [self.board]
        missions = {status.id: status for part in parts for status in part.missions}
        gates = {status.id: status for part in parts for status in part.gates}
        return self.board._replace(missions=list(missions.values()), gates=list(gates.values()))

    def narrowed(self, target: Target) -> Board:
        """Gives what a target answers for: its own gates, the project's, and the folder gates that its work touched."""
        if isinstance(target, Gate):
            return self.board._replace(missions=(), gates=[self.status(target)])
        context = self.context(target)
        mission = self.mission_status(target)
        gates = [status for status in self.board.gates if status.id in context.statuses]
        if isinstance(target, SubMission):
            borrowed = bounding_gate(context.mission, target)
            gates = [one for one in gates if one.gate.owner == target.id or one.blocks(target.id) or one.id == borrowed]
            mission = mission._replace(sub_missions=[sub for sub in mission.sub_missions if sub.id == target.id])
        gates += [status for status in self.project_gates if status.id not in context.statuses]
        if target is self.project:
            # The change is not done while it breaks the bounds or the plan of a mission that is open.
            offences = (one for one in self.board.unmet if one.traits.names_offending_files and one.changed)
            # A task on a branch of its own is not the work of any sub-mission.
            if self.is_on_a_task_branch:
                offences = (one for one in offences if one.gate.owner not in self.context(one.gate).subs)
            gates += [status for status in offences if status not in gates]
        if self.workspace_context.statuses and mission.state != CLOSED:
            changes = None
            if not context.work_state(target.id).damage:
                changes = context.changes.files(target.id)
            for status in self.workspace_context.statuses.values():
                scope = self.workspace_context.scope(status.gate)
                if changes is None or target is self.project or any(path in scope for path in changes):
                    gates.append(status)
        if context.mission.notes.is_permanent:
            return self.board._replace(missions=[], gates=gates)
        return self.board._replace(missions=[mission], gates=gates)


def bounding_gate(mission: Mission, owner: Owner) -> str:
    """Gives the id of the gate that keeps the owner off the forbidden paths.

    That is its own `scope` gate, or the mission's if it has no fence of its own.
    """
    if gate_named(owner, "scope"):
        return f"{owner.id}/scope"
    return f"{mission.id}/scope"


def _has_archive(inputs: Inputs) -> bool:
    reader = Reader(inputs.checkout.storage, sparse=inputs.checkout.tree.sparse)
    return any(known.has_archived_work(reader) for known in FORMATS)


def valid_context(evaluation: Evaluation, target: Target) -> MissionContext:
    """Gives the target's context. It raises if the definition has an error, which would make any record meaningless."""
    context = evaluation.context(target)
    if context.mission.broken:
        files = {context.mission.file, *(sub.file for sub in context.mission.sub_missions)}
        errors = evaluation.board.errors
        raise GatedeckError(str(next((problem for problem in errors if problem.file in files), errors[0])))
    return context
