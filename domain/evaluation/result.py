"""Definitions, the ledger and the facts go in; one board comes out. Nothing here writes or runs."""

from collections.abc import Callable, Sequence
from functools import cached_property

from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.evaluation.missions import judge_gates, judge_mission
from gatedeck.domain.evaluation.removed import removed_folder_gates, removed_missions
from gatedeck.domain.model.base_branch import BaseBranch
from gatedeck.domain.model.board import CLOSED, READY, Board, GateStatus, MissionStatus, SubStatus
from gatedeck.domain.model.definitions import (
    NO_DEFINITIONS,
    Definitions,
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
from gatedeck.domain.work.context import Inputs, MissionContext


class Evaluation:
    """The board, with the workings behind it for those who explain it or act on it."""

    def __init__(self, definitions: Definitions, inputs: Inputs) -> None:
        self.inputs, self.checkout, self.ledger = inputs, inputs.checkout, inputs.ledger
        self.definitions = definitions
        missions = [*definitions.missions, *removed_missions(definitions, inputs)]
        self._contexts = {mission.id: MissionContext(mission, inputs) for mission in missions}
        self.workspace_context = MissionContext(Mission("", "", "", ""), inputs)

        judged = [judge_mission(context) for context in self._contexts.values()]
        gates = [status for _, statuses in judged for status in statuses]
        if inputs.checkout.base_branch:
            gates = self._held_to_the_fences(gates, inputs.checkout.base_branch)
        folder_gates = [*definitions.folder_gates, *removed_folder_gates(definitions, inputs)]
        gates += judge_gates(folder_gates, self.workspace_context)
        problems = [
            *definitions.problems,
            *inputs.ledger.problems.values(),
            *unrecorded_change(inputs.checkout, definitions),
        ]
        if (
            not missions
            and not gates
            and not _has_archive(inputs)
            and not any(problem.severity == "error" for problem in problems)
        ):
            problems.append(NO_DEFINITIONS)
        self._statuses = {status.id: status for status, _ in judged}
        shown = [status for status, _ in judged if status.mission.terms or status.state != CLOSED]
        self.board = Board(
            shown, gates, problems, self.checkout.tree.branch, phase=definitions.history.get("phase", "")
        )

    def _held_to_the_fences(self, gates: list[GateStatus], base_branch: BaseBranch) -> list[GateStatus]:
        from gatedeck.domain.evaluation.branch_scope import Base, out_of_bounds

        failed, contexts = {}, [context for context in self._contexts.values() if context.statuses]
        for context, status in list(
            out_of_bounds(contexts, Base(base_branch.commit, base_branch.records, base_branch.terms))
        ):
            context.statuses[status.id] = failed[status.id] = status
        return [failed.get(status.id, status) for status in gates]

    @cached_property
    def _context_of_owner(self) -> dict[str, MissionContext]:
        return {
            owner_id: context for context in self._contexts.values() for owner_id in (context.mission.id, *context.subs)
        }

    def context(self, target: Target) -> MissionContext:
        if isinstance(target, Gate):
            return (
                self.workspace_context
                if target.id in self.workspace_context.statuses
                else self._context_of_owner[target.owner]
            )
        return self._context_of_owner[target.id]

    @property
    def only_context(self) -> MissionContext:
        """Whose rules govern a decision that is no gate's: the only mission's, or else the workspace's."""
        return next(iter(self._contexts.values())) if len(self._contexts) == 1 else self.workspace_context

    def status(self, gate: Gate) -> GateStatus:
        return self.context(gate).statuses[gate.id]

    def find_all(self, name: str, *kinds: type[Target]) -> list[Target]:
        """By its id, or by any tail of it that is unambiguous. A sub-mission and a gate may share an id."""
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
            if fits is tests[0] and not found and (group := self._folder_gates_called(name, targets)):
                return group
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
        """Those of a folder, or of one of musts' tasks."""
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
        advice = f"did you mean {ids[close[0]]}?" if close else "`gatedeck status` lists them"
        return GatedeckError(f"no {' or '.join(nouns[kind] for kind in kinds or nouns)} is called '{name}'; {advice}")

    def gate(self, name: str) -> Gate:
        found = self.find(name, Gate)
        assert isinstance(found, Gate)
        return found

    def owner(self, name: str | None) -> Owner:
        """A mission or sub-mission. Without a name: the only open mission."""
        if name is not None:
            found = self.find(name, Mission, SubMission)
            assert not isinstance(found, Gate)
            return found
        missions = [status for status in self.board.missions if status.state != CLOSED] or self.board.missions
        if len(missions) == 1:
            return missions[0].mission
        if missions:
            raise GatedeckError(f"name a mission: {join_first([status.id for status in missions], 6)}")
        raise GatedeckError(
            str(self.board.errors[0]) if self.board.errors else "there is no mission; run `gatedeck init`"
        )

    def mission_status(self, target: Target) -> MissionStatus:
        return self._statuses[self.context(target).mission.id]

    def owner_status(self, owner: Owner) -> MissionStatus | SubStatus:
        mission = self.mission_status(owner)
        return next((sub for sub in mission.sub_missions if sub.id == owner.id), mission)

    def blocking_plan(self, owner: Owner) -> GateStatus | None:
        """The plan gate, if it keeps this work from being started or completed."""
        context = self.context(owner)
        status = context.statuses.get(f"{context.mission.id}/plan")
        return status if status and status.blocks(owner.id) else None

    def ready(self, mission: str | None = None) -> list[SubStatus | MissionStatus]:
        """What can be started now, in order: sub-missions, and missions that have none."""
        missions = [self.mission_status(self.owner(mission))] if mission else self.board.missions
        units = [unit for status in missions if not status.mission.broken for unit in status.units]
        return [unit for unit in units if unit.state == READY and not self.blocking_plan(unit.owner)]

    def covering(self, targets: Sequence[Target]) -> Board:
        """What these targets answer for together; without any, the whole board."""
        parts = [self.narrowed(target) for target in targets] or [self.board]
        missions = {status.id: status for part in parts for status in part.missions}
        gates = {status.id: status for part in parts for status in part.gates}
        return self.board._replace(missions=list(missions.values()), gates=list(gates.values()))

    def narrowed(self, target: Target) -> Board:
        """The target, its sub-missions, a plan that holds it up, and the folder gates that its work touched."""
        if isinstance(target, Gate):
            return self.board._replace(missions=(), gates=[self.status(target)])
        context, mission = self.context(target), self.mission_status(target)
        gates = [status for status in self.board.gates if status.id in context.statuses]
        if isinstance(target, SubMission):
            borrowed = bounding_gate(context.mission, target)
            gates = [s for s in gates if s.gate.owner == target.id or s.blocks(target.id) or s.id == borrowed]
            mission = mission._replace(sub_missions=[sub for sub in mission.sub_missions if sub.id == target.id])
        if self.workspace_context.statuses and mission.state != CLOSED:
            changes = None if context.work_state(target.id).damage else context.source_changes(target.id)
            for status in self.workspace_context.statuses.values():
                scope = self.workspace_context.scope(status.gate)
                if changes is None or any(path in scope for path in changes):
                    gates.append(status)
        return self.board._replace(missions=[mission], gates=gates)


def bounding_gate(mission: Mission, owner: Owner) -> str:
    """Without a fence of its own, it is the mission's `scope` that keeps a sub-mission off the forbidden paths."""
    return f"{owner.id if gate_named(owner, 'scope') else mission.id}/scope"


def _has_archive(inputs: Inputs) -> bool:
    reader = Reader(inputs.checkout.storage)
    return any(known.has_archived_work(reader) for known in FORMATS)


def valid_context(evaluation: Evaluation, target: Target) -> MissionContext:
    """The target's scene, unless an error in its definition makes any record for it meaningless."""
    context = evaluation.context(target)
    if context.mission.broken:
        files = {context.mission.file, *(sub.file for sub in context.mission.sub_missions)}
        errors = evaluation.board.errors
        raise GatedeckError(str(next((problem for problem in errors if problem.file in files), errors[0])))
    return context
