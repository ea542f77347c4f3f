"""A gate that passes while the work stays inside its fence and off the forbidden paths."""

from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from gatedeck.domain.gates.kind import GateKind
from gatedeck.domain.model.board import ACCEPTED_RISK, AGENT, ERROR, FAILED, PASSED, PENDING, GateStatus
from gatedeck.domain.model.changes import SUBMODULE, Change, Changes
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.next_step import NextStep
from gatedeck.domain.model.patterns import matches
from gatedeck.domain.model.policy import PathClass
from gatedeck.domain.model.records import Record
from gatedeck.domain.model.traits import Traits
from gatedeck.domain.system.storage import lstat
from gatedeck.domain.text import first_lines, join_first, one_line, pluralize
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.ignored_files import ignored_matching, touched_by_work
from gatedeck.domain.work.mission_state import binding
from gatedeck.domain.work.scope_rules import fence_in_words

if TYPE_CHECKING:
    from gatedeck.domain.model.views import Section


class Violations(NamedTuple):
    forbidden: Changes
    outside: Changes
    ignored: list[str] | None
    # For each of those files that is in a submodule, the submodule's path.
    submodule_of: dict[str, str]

    def in_tree(self, paths: Iterable[str]) -> list[str]:
        """Gives the paths as the change lists them, where a submodule stands for its files."""
        return list(dict.fromkeys(self.submodule_of.get(path, path) for path in paths))


def _is_submodule(change: Change) -> bool:
    return any(entry.startswith(SUBMODULE) for entry in change)


def _touched_ignored(gate: Gate, context: MissionContext) -> list[str] | None:
    notes = context.inputs.last_notes
    touched = set()
    for globs in context.policy(gate.owner).forbidden_lists:
        if notes is None:
            return None
        paths = touched_by_work(context.checkout, notes.work, context.start_of(gate.owner), globs)
        if paths is None:
            return None
        touched.update(paths)
    granted = context.granted(gate.owner)
    return sorted(path for path in touched if not matches(granted, path))


def _completion_of_sub(gate: Gate, context: MissionContext) -> Record | None:
    if gate.owner not in context.subs:
        return None
    return context.work_state(gate.owner).completion


def find_violations(gate: Gate, context: MissionContext) -> Violations | None:
    """Finds the changed files that are forbidden or outside the fence, or gives None if the change is unknown.

    A completed sub-mission answers only for what was changed afterwards.
    """
    policy = context.policy(gate.owner)
    is_completed = _completion_of_sub(gate, context) is not None
    changes = context.changes.after_completion(gate.owner) if is_completed else context.changes.unlanded(gate.owner)
    if changes is None:
        return None
    found = Violations({}, {}, [], {})
    if not is_completed:
        found = found._replace(ignored=_touched_ignored(gate, context))
    for changed, change in changes.items():
        for path, pair in context.tree.changes_inside(changed, change).items():
            is_folder = _is_submodule(pair)
            path_class = policy.classify(path, is_folder=is_folder)
            if path_class is PathClass.OUTSIDE:
                found.outside[path] = pair
            elif path_class is not PathClass.FORBIDDEN:
                continue
            elif is_completed and policy.forbidden_by(path, is_folder=is_folder) is context.mission:
                # The mission's own gate goes on guarding what the mission forbids.
                continue
            else:
                found.forbidden[path] = pair
            if path != changed:
                found.submodule_of[path] = changed
    return found


def _how_to_hand_over(gate: Gate, context: MissionContext, paths: Collection[str]) -> str:
    """Says what to do if these files are the work of another sub-mission, which gatedeck cannot tell."""
    if gate.owner not in context.subs:
        return ""
    for sub_id, bit in context.bits.items():
        if sub_id == gate.owner or not any(context.fences.containing(path) & bit for path in paths):
            continue
        if sub_id in context.late_sub_missions:
            return f"; {sub_id} was added later, so its fence counts once a human approves the plan"
        if context.work_state(sub_id).completion:
            return f"; if that is more work on {sub_id}, complete it again"
    return ""


def _failure(gate: Gate, context: MissionContext, found: Violations) -> GateStatus:
    forbidden = [*found.forbidden, *(found.ignored or ())]
    faults = []
    if forbidden:
        faults.append(f"forbidden: {join_first(forbidden)}")
    if found.outside:
        faults.append(f"outside the fence: {join_first(found.outside)}")
    # An ignored file is bound by its time, as its content must leave no trace in a record.
    stats = [lstat(context.checkout.storage.path(path)) for path in found.ignored or ()]
    times = [stat.st_ctime_ns if stat else None for stat in stats]
    after = {path: new for path, (_, new) in (found.forbidden | found.outside).items()}
    bindings = (binding(gate.digest, after, found.ignored or [], times),)
    reason = f"{'; '.join(faults)}; since {context.inputs.base.name}"
    if unknown := [path for path, pair in (found.forbidden | found.outside).items() if _is_submodule(pair)]:
        reason += f"; this checkout cannot tell which files changed in {join_first(unknown)}, so any may have"
    reason += _how_to_hand_over(gate, context, found.outside)
    changed = found.in_tree([*forbidden, *found.outside])
    return GateStatus(gate, FAILED, reason, AGENT, NextStep("why", gate.id), changed, bindings)


def _at_completion(gate: Gate, completion: Record) -> GateStatus:
    if risk := completion.risks.get(gate.id):
        return GateStatus(gate, ACCEPTED_RISK, f"fixed at completion; {one_line(risk, 200)}", record=completion)
    changed = pluralize(len(completion.changes), "file")
    return GateStatus(gate, PASSED, f"fixed at completion, {changed} changed", record=completion)


class ScopeKind(GateKind):
    name = "scope"
    traits = Traits(guards_paths=True)

    def judge(self, gate: Gate, context: MissionContext) -> GateStatus:
        completion = _completion_of_sub(gate, context)
        base = context.inputs.base
        if gate.owner in context.blocked and not context.work_state(gate.owner).first_start:
            return GateStatus(gate, PENDING, "its sub-mission is blocked", AGENT, NextStep("next"))
        found = find_violations(gate, context)
        if found is None:
            return GateStatus(gate, ERROR, f"cannot tell what changed: {base.name}", step=NextStep("why", gate.id))
        if any(found):
            return _failure(gate, context, found)
        if completion:
            return _at_completion(gate, completion)
        reason = f"nothing out of bounds since {base.name}"
        if granted := context.granted(gate.owner):
            reason += f"; a human granted {join_first([glob.text for glob in granted])}"
        if found.ignored is None:
            lists = context.policy(gate.owner).forbidden_lists
            if unjudged := [path for globs in lists for path in ignored_matching(context.checkout, globs)]:
                reason += f"; git-ignored {join_first(unjudged)} is judged only once work begins here"
        return GateStatus(gate, PASSED, reason)

    def explain(self, gate: Gate, context: MissionContext, log_lines: int) -> Iterator["Section"]:
        from gatedeck.domain.gates.sections import MOST_FILES
        from gatedeck.domain.git.diff import patch
        from gatedeck.domain.model.views import DIFF, Section

        status = context.statuses[gate.id]
        if status.changed and (found := find_violations(gate, context)):
            yield Section("Changed, and git-ignored", first_lines(found.ignored or (), MOST_FILES))
            changes = found.forbidden | found.outside
            own = {path: pair for path, pair in changes.items() if path not in found.submodule_of}
            yield Section("Out of bounds", patch(context.checkout, own), DIFF)
            yield Section("Out of bounds, in a submodule", first_lines(found.submodule_of, MOST_FILES))
        yield Section("Fence", fence_in_words(context, context.owner(gate.owner)))
        if status.met():
            yield Section("Changed by this work", first_lines(context.changes.files(gate.owner) or (), MOST_FILES))


KIND = ScopeKind()
