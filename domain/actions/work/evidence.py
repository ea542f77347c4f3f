"""Records the answer to a judgment, or a value that nothing measures."""

from collections.abc import Sequence

from gatedeck.domain.actions.decide.common import (
    as_human,
    prepare_decision,
    record_verdict,
    wakes_agents,
)
from gatedeck.domain.activity import evaluate_to_act
from gatedeck.domain.errors import RefusedError
from gatedeck.domain.gates.kind import BrokenRunError
from gatedeck.domain.gates.registry import kind_of
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.board import HUMAN, UNCONFIRMED
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.record_data import EvidenceData, RunData
from gatedeck.domain.model.records import EVIDENCE, RUN, Record
from gatedeck.domain.recorder import append_result
from gatedeck.domain.text import shell_word
from gatedeck.domain.workspace import Workspace


def is_for_a_human(gate: Gate, adopt: bool) -> bool:
    return adopt or gate.spec.get("judge") == HUMAN


@wakes_agents
def give_evidence(
    workspace: Workspace,
    name: str,
    *,
    text: str = "",
    assets: Sequence[str] = (),
    fail: bool = False,
    adopt: bool = False,
    value: float | None = None,
    actor: Actor | None = None,
    seen: str | None = None,
) -> Record:
    """Answers a judgment, reports a value that nothing measures, or adopts another tool's verdict."""
    evaluation = evaluate_to_act(workspace, actor)
    gate = evaluation.gate(name)
    context = prepare_decision(evaluation, gate, seen)
    status = evaluation.status(gate)
    if gate.command:
        raise RefusedError(f"only a run passes {gate.id}: gatedeck run {shell_word(gate.id)}")
    if not status.takes_evidence:
        raise RefusedError(f"{gate.id} is a {gate.kind} gate, which takes no evidence: {status.reason}")
    actor = actor or Actor.here(workspace.git)
    if is_for_a_human(gate, adopt) or kind_of(gate).is_counted(gate):
        option = "--adopt" if adopt else "--text ..."
        actor = as_human(context, actor, f"evidence {shell_word(gate.id)} {option}")

    data: EvidenceData = {"passed": not fail, "text": text.strip()}
    if adopt:
        if status.state != UNCONFIRMED or gate.external is None or fail:
            raise RefusedError(f"{gate.id} has no other tool's pass to adopt")
        data |= {"adopted": gate.external.file, "text": data["text"] or f"adopted from {gate.external.tool}"}
        value = gate.external.value
    if value is not None:
        data["value"] = value
    try:
        data = kind_of(gate).check_evidence(status, context, data, assets)
    except BrokenRunError as broken:
        append_result(context, RUN, status, actor, RunData(passed=False, reading=broken.reading))
        raise
    # An extension takes time to judge the evidence, and the files may have changed meanwhile.
    if gate.notes.resolve_command and workspace.refreshed(context).content_binding(gate) not in status.bindings:
        raise RefusedError(f"the files of {gate.id} changed while its extension judged them; nothing is recorded")
    return record_verdict(context, EVIDENCE, status, actor, data, assets)
