"""Records the answer to a judgment, or a value that nothing measures."""

from collections.abc import Sequence
from math import isfinite

from gatedeck.domain.actions.decide.common import (
    as_human,
    prepare_decision,
    record_verdict,
    required_text,
)
from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.gates import metric
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.ledger.assets import read_assets
from gatedeck.domain.model.board import HUMAN, UNCONFIRMED
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.record_data import EvidenceData
from gatedeck.domain.model.records import EVIDENCE, Record
from gatedeck.domain.text import shell_word
from gatedeck.domain.workspace import Workspace


def is_for_a_human(gate: Gate, adopt: bool) -> bool:
    return adopt or gate.spec.get("judge") == HUMAN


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
    """Answer a judgment, report a value that nothing measures, or adopt another tool's verdict."""
    evaluation = workspace.evaluate()
    gate = evaluation.gate(name)
    context, status = prepare_decision(evaluation, gate, seen), evaluation.status(gate)
    if "run" in gate.spec:
        raise RefusedError(f"only a run passes {gate.id}: gatedeck run {shell_word(gate.id)}")
    if not status.takes_evidence:
        raise RefusedError(f"{gate.id} is a {gate.kind} gate, which takes no evidence: {status.reason}")
    actor = actor or Actor.here(workspace.git)
    if is_for_a_human(gate, adopt) or "builtin" in gate.spec:
        actor = as_human(context, actor, f"evidence {shell_word(gate.id)} {'--adopt' if adopt else '--text ...'}")

    data: EvidenceData = {"passed": not fail, "text": text.strip()}
    if adopt:
        if status.state != UNCONFIRMED or gate.external is None or fail:
            raise RefusedError(f"{gate.id} has no other tool's pass to adopt")
        data |= {"adopted": gate.external.file, "text": data["text"] or f"adopted from {gate.external.tool}"}
        value = gate.external.value
    if gate.kind == "metric":
        if value is None or not isfinite(value):
            raise GatedeckError(f"{gate.id} is a metric; report its number with --value")
        ok, reading = metric.reading(gate, context, value)
        data |= {"passed": ok is not False and not fail, "value": value, "reading": reading}
    elif value is not None:
        raise GatedeckError(f"{gate.id} is a judgment, which takes --text and no --value")
    elif gate.kind == "extension" and not fail:
        from gatedeck.domain.runner.extension import submit_to_extension

        read_assets(assets, ())
        submit_to_extension(workspace, context, status, actor, data["text"], assets)
    else:
        required_text(data["text"], "the evidence's text")
    return record_verdict(context, EVIDENCE, status, actor, data, assets)
