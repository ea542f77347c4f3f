"""The work stayed inside its fence, and off the forbidden paths."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from gatedeck.domain.gates.kind import GateKind
from gatedeck.domain.model.board import ACCEPTED_RISK, AGENT, ERROR, FAILED, PASSED, PENDING, GateStatus
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.definitions import Gate, Globs
from gatedeck.domain.model.metadata import Metadata
from gatedeck.domain.model.next_step import NextStep
from gatedeck.domain.model.records import Record
from gatedeck.domain.model.scope import is_in_bounds, matches_explicitly
from gatedeck.domain.model.traits import Traits
from gatedeck.domain.system.storage import lstat
from gatedeck.domain.text import first_lines, join_first, one_line, pluralize
from gatedeck.domain.work.changes import committed_since_definition
from gatedeck.domain.work.context import MissionContext, binding
from gatedeck.domain.work.ignored_files import forbidden_ignored, touched_since
from gatedeck.domain.work.scope_rules import fence_in_words, forbidden_lists

if TYPE_CHECKING:
    from gatedeck.domain.model.views import Section


class Violations(NamedTuple):
    forbidden: Changes
    outside: Changes
    ignored: list[str] | None


def is_forbidden(path: str, lists: list[Globs], metadata: Metadata) -> bool:
    return any(matches_explicitly(globs, path, metadata) for globs in lists)


def is_outside(path: str, context: MissionContext, owner_id: str) -> bool:
    return not is_in_bounds(
        path, context.mission, [context.subs[owner_id]] if owner_id in context.subs else None, context.checkout.metadata
    )


def find_violations(gate: Gate, context: MissionContext) -> Violations | None:
    changes = context.own_changes(gate.owner)
    if changes is None:
        return None
    lists = forbidden_lists(context, gate.owner)
    found = Violations({}, {}, [])
    if lists and context.work(gate.owner).origin is None and context.checkout.default_branch.is_checked_out:
        committed = committed_since_definition(context.checkout, context.mission.file)
        changes = changes | {
            path: pair for path, pair in committed.items() if is_forbidden(path, lists, context.checkout.metadata)
        }
    for path, pair in changes.items():
        if is_forbidden(path, lists, context.checkout.metadata):
            found.forbidden[path] = pair
        elif is_outside(path, context, gate.owner):
            found.outside[path] = pair
    touched = [touched_since(context.checkout, context.work(gate.owner).origin, globs) for globs in lists]
    if None in touched:
        return found._replace(ignored=None)
    return found._replace(ignored=sorted({path for paths in touched for path in paths or ()}))


def _sealed(gate: Gate, completion: Record) -> GateStatus:
    if risk := completion.risks.get(gate.id):
        return GateStatus(gate, ACCEPTED_RISK, f"sealed at completion; {one_line(risk, 200)}", record=completion)
    changed = pluralize(len(completion.changes), "file")
    return GateStatus(gate, PASSED, f"sealed at completion, {changed} changed", record=completion)


def _violated_on_its_own_branch(gate: Gate, context: MissionContext, completion: Record) -> bool:
    """The seal shields finished work from what others do next. On a branch made for it, there are no others."""
    if not context.isolation(gate.owner):
        return False
    starts = (context.work_state(owner.id).first_start for owner in context.mission.owners if owner.id != gate.owner)
    if any(start and start.branch == context.tree.branch for start in starts):
        return False
    found = find_violations(gate, context)
    violations = found.forbidden | found.outside if found else {}
    return any(completion.changes.get(path) != pair for path, pair in violations.items())


class ScopeKind(GateKind):
    name = "scope"
    traits = Traits(guards_paths=True)

    def judge(self, gate: Gate, context: MissionContext) -> GateStatus:
        work_state = context.work_state(gate.owner)
        seal = work_state.completion if gate.owner in context.subs else None
        if seal and not _violated_on_its_own_branch(gate, context, seal):
            return _sealed(gate, seal)
        if gate.owner in context.blocked and not work_state.first_start:
            return GateStatus(gate, PENDING, "its sub-mission is blocked", AGENT, NextStep("next"))
        why = NextStep("why", gate.id)
        since, found = context.work(gate.owner).since, find_violations(gate, context)
        if found is None:
            return GateStatus(gate, ERROR, f"cannot tell what changed: {since}", step=why)

        forbidden = [*found.forbidden, *(found.ignored or ())]
        if forbidden or found.outside:
            faults = [f"forbidden: {join_first(forbidden)}"] if forbidden else []
            faults += [f"outside the fence: {join_first(found.outside)}"] if found.outside else []
            # An ignored file is bound by its time, as its content must leave no trace in a record.
            times = [
                (stat := lstat(context.checkout.storage.path(path))) and stat.st_ctime_ns
                for path in found.ignored or ()
            ]
            after = {path: new for path, (_, new) in (found.forbidden | found.outside).items()}
            bound = binding(gate.digest, after, found.ignored or [], times)
            reason = f"{'; '.join(faults)}; since {since}"
            return GateStatus(gate, FAILED, reason, AGENT, why, [*forbidden, *found.outside], (bound,))

        reason = f"nothing out of bounds since {since}"
        if found.ignored is None:
            unjudged = [
                path
                for globs in forbidden_lists(context, gate.owner)
                for path in forbidden_ignored(context.checkout, globs)
            ]
            reason += f"; git-ignored {join_first(unjudged)} is judged only after a start here" if unjudged else ""
        return GateStatus(gate, PASSED, reason)

    def explain(self, gate: Gate, context: MissionContext, log_lines: int) -> Iterator[Section]:
        from gatedeck.domain.gates.sections import MOST_FILES
        from gatedeck.domain.git.diff import patch
        from gatedeck.domain.model.views import DIFF, Section

        status = context.statuses[gate.id]
        if status.changed and (found := find_violations(gate, context)):
            yield Section("Changed, and git-ignored", first_lines(found.ignored or (), MOST_FILES))
            yield Section("Out of bounds", patch(context.checkout, found.forbidden | found.outside), DIFF)
        yield Section("Fence", fence_in_words(context, context.owner(gate.owner)))
        if status.met():
            yield Section("Changed by this work", first_lines(context.source_changes(gate.owner) or (), MOST_FILES))


KIND = ScopeKind()
