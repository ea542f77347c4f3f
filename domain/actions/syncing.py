"""Publishes a change's delta specs: all of its baselines, or none."""

from collections.abc import Sequence
from typing import NamedTuple

from ..actor import Actor
from ..errors import ChangedError, RefusedError
from ..evaluation import Evaluation
from ..model import Gate
from ..records import SYNC
from ..sources.change_folder import try_delta
from ..sources.reader import Reader
from ..specs import DROPS, DeltaState, Fault, delta_states, outstanding
from ..storage import exclusive
from ..words import hunks
from ..workspace import Workspace
from .recording import append, sound_scene


class Publication(NamedTuple):
    delta: DeltaState
    before: bytes | None
    after: bytes


class SyncPlan(NamedTuple):
    gate: Gate
    publications: Sequence[Publication]
    faults: Sequence[Fault]

    @property
    def diff(self) -> str:
        def lines(content: bytes | None) -> list[str]:
            return (content or b"").decode("utf-8-sig", "replace").splitlines()

        return "\n".join(
            line
            for delta, before, after in self.publications
            for line in (f"diff {delta.baseline}", *hunks(lines(before), lines(after)))
        )

    def refusal(self, drop_scenarios: bool = False) -> str:
        faults = [fault for fault in self.faults if not (drop_scenarios and fault.kind == DROPS)]
        return "\n".join(f"{fault.file}:{fault.line or 1}: {fault.message}" for fault in faults)


def plan_sync(evaluation: Evaluation, name: str | None) -> SyncPlan:
    scene = sound_scene(evaluation, evaluation.owner(name))
    gate = next((gate for gate in scene.mission.gates if gate.kind == "specs"), None)
    if gate is None or gate.id not in scene.statuses:
        raise RefusedError(f"{scene.mission.id} {'is closed' if gate else 'has no delta specs'}")
    reader, publications, faults = Reader(scene.facts.storage), [], []
    for compiled in delta_states(gate):
        delta, after = try_delta(reader, compiled.file, scene.mission.notes["folder"])
        is_published, found = outstanding(gate, scene, delta)
        faults += found
        if not is_published and after and not delta.is_published:
            publications.append(Publication(delta, reader.content(delta.baseline), after))
    return SyncPlan(gate, publications, faults)


def sync(
    workspace: Workspace,
    name: str | None = None,
    *,
    drop_scenarios: bool = False,
    actor: Actor | None = None,
    seen: str | None = None,
) -> SyncPlan:
    """`seen` is the diff that was previewed; any other is refused."""
    with exclusive(workspace.root):
        evaluation = workspace.evaluate()
        plan = plan_sync(evaluation, name)
        if refusal := plan.refusal(drop_scenarios):
            raise RefusedError(f"nothing is published:\n{refusal}")
        if seen not in (None, plan.diff):
            raise ChangedError("the specs changed while you were reading; look at them again")
        if plan.publications:
            workspace.storage.write_all({delta.baseline: after for delta, _, after in plan.publications})
            deltas = {d.file: {"digest": d.digest, "replaced": d.replaces} for d, _, _ in plan.publications}
            data = {"deltas": deltas, "dropped": [fault.message.partition(";")[0] for fault in plan.faults]}
            append(evaluation.scene(plan.gate), SYNC, plan.gate.id, actor or Actor.here(workspace.git), data)
    return plan
