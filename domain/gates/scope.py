"""The work stayed inside its fence, and off the forbidden paths."""

from typing import NamedTuple

from gatedeck.domain.model.board import ACCEPTED_RISK, AGENT, ERROR, FAILED, PASSED, PENDING, GateStatus
from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.definitions import Gate, Globs
from gatedeck.domain.model.records import Record
from gatedeck.domain.model.scope import is_in_bounds, names
from gatedeck.domain.system.storage import lstat
from gatedeck.domain.text import counted, one_line, shell_word, some
from gatedeck.domain.work.changes import committed_since_definition
from gatedeck.domain.work.context import Scene, binding
from gatedeck.domain.work.ignored_files import forbidden_ignored, touched_since


class Trespass(NamedTuple):
    forbidden: Changes
    outside: Changes
    ignored: list[str] | None


def forbidden_lists(scene: Scene, owner_id: str) -> list[Globs]:
    """Kept apart, so that a sub-mission's `!pattern` cannot lift what its mission forbids."""
    owners = [scene.owner(one) for one in dict.fromkeys((scene.mission.id, owner_id))]
    return [owner.forbidden_paths for owner in owners if owner.forbidden_paths]


def is_forbidden(path: str, lists: list[Globs]) -> bool:
    return any(names(globs, path) for globs in lists)


def is_outside(path: str, scene: Scene, owner_id: str) -> bool:
    return not is_in_bounds(path, scene.mission, [scene.subs[owner_id]] if owner_id in scene.subs else None)


def trespass(gate: Gate, scene: Scene) -> Trespass | None:
    changes = scene.own_changes(gate.owner)
    if changes is None:
        return None
    lists = forbidden_lists(scene, gate.owner)
    found = Trespass({}, {}, [])
    if lists and scene.work(gate.owner).origin is None and scene.facts.trunk.is_checked_out:
        committed = committed_since_definition(scene.facts, scene.mission.file)
        changes = changes | {path: pair for path, pair in committed.items() if is_forbidden(path, lists)}
    for path, pair in changes.items():
        if is_forbidden(path, lists):
            found.forbidden[path] = pair
        elif is_outside(path, scene, gate.owner):
            found.outside[path] = pair
    touched = [touched_since(scene.facts, scene.work(gate.owner).origin, globs) for globs in lists]
    if None in touched:
        return found._replace(ignored=None)
    return found._replace(ignored=sorted({path for paths in touched for path in paths or ()}))


def _sealed(gate: Gate, completion: Record) -> GateStatus:
    if risk := completion.data["risks"].get(gate.id):
        return GateStatus(gate, ACCEPTED_RISK, f"sealed at completion; {one_line(risk, 200)}", record=completion)
    changed = counted(len(completion.data["changes"]), "file")
    return GateStatus(gate, PASSED, f"sealed at completion, {changed} changed", record=completion)


def _strayed_on_its_own_branch(gate: Gate, scene: Scene, completion: Record) -> bool:
    """The seal shields finished work from what others do next. On a branch made for it, there are no others."""
    if not scene.isolation(gate.owner):
        return False
    starts = (scene.progress(owner.id).first_start for owner in scene.mission.owners if owner.id != gate.owner)
    if any(start and start.data["branch"] == scene.tree.branch for start in starts):
        return False
    found = trespass(gate, scene)
    strays = found.forbidden | found.outside if found else {}
    return any(completion.changes.get(path) != pair for path, pair in strays.items())


def judge(gate: Gate, scene: Scene) -> GateStatus:
    progress = scene.progress(gate.owner)
    seal = progress.completion if gate.owner in scene.subs else None
    if seal and not _strayed_on_its_own_branch(gate, scene, seal):
        return _sealed(gate, seal)
    if gate.owner in scene.blocked and not progress.first_start:
        return GateStatus(gate, PENDING, "its sub-mission is blocked", AGENT, "gatedeck next")
    why = f"gatedeck why {shell_word(gate.id)}"
    since, found = scene.work(gate.owner).since, trespass(gate, scene)
    if found is None:
        return GateStatus(gate, ERROR, f"cannot tell what changed: {since}", next=why)

    forbidden = [*found.forbidden, *(found.ignored or ())]
    if forbidden or found.outside:
        faults = [f"forbidden: {some(forbidden)}"] if forbidden else []
        faults += [f"outside the fence: {some(found.outside)}"] if found.outside else []
        # An ignored file is bound by its time, as its content must leave no trace in a record.
        times = [(stat := lstat(scene.facts.storage.path(path))) and stat.st_ctime_ns for path in found.ignored or ()]
        after = {path: new for path, (_, new) in (found.forbidden | found.outside).items()}
        bound = binding(gate.digest, after, found.ignored or [], times)
        reason = f"{'; '.join(faults)}; since {since}"
        return GateStatus(gate, FAILED, reason, AGENT, why, [*forbidden, *found.outside], (bound,))

    reason = f"nothing out of bounds since {since}"
    if found.ignored is None:
        unjudged = [
            path for globs in forbidden_lists(scene, gate.owner) for path in forbidden_ignored(scene.facts, globs)
        ]
        reason += f"; git-ignored {some(unjudged)} is judged only after a start here" if unjudged else ""
    return GateStatus(gate, PASSED, reason)
