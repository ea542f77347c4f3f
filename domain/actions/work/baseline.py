"""Freezes the values that metrics have before the work."""

from collections.abc import Mapping
from threading import Event

from gatedeck.domain.activity import evaluate_to_act
from gatedeck.domain.checkouts.own_code import Checkouts
from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.evaluation.result import valid_context
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.record_data import BaselineData
from gatedeck.domain.model.records import BASELINE, Record
from gatedeck.domain.recorder import append
from gatedeck.domain.system.logs import log_path, tail
from gatedeck.domain.system.process import execute
from gatedeck.domain.text import join_first, one_line
from gatedeck.domain.workspace import Workspace


def _measure(workspace: Workspace, gate: Gate) -> float:
    workspace.storage.write(log_path(f"{gate.id} baseline"), b"", durable=False)
    log = workspace.storage.path(log_path(f"{gate.id} baseline"))
    result = execute(gate.spec, workspace.root, log, Event(), Checkouts(workspace.git).variables(), measure=True)
    if result.code or result.value is None:
        raise RefusedError(f"{gate.id} gave no number (exit {result.code}): {one_line(tail(log, 3), 200)}")
    return result.value


def baseline(
    workspace: Workspace,
    name: str | None = None,
    *,
    values: Mapping[str, float] | None = None,
    reset: bool = False,
    actor: Actor | None = None,
) -> list[Record]:
    """Records the baselines of the target's metrics, all or none. `values` is for those that no command measures."""
    evaluation = evaluate_to_act(workspace, actor)
    target = evaluation.owner(None) if name is None else evaluation.find(name)
    context = valid_context(evaluation, target)
    metrics = [status for status in evaluation.narrowed(target).gates if status.traits.has_value]
    typed = {}
    for gate_name, value in (values or {}).items():
        named = [status for status in metrics if f"/{status.id}".endswith(f"/{gate_name}") and status.reportable]
        if len(named) != 1:
            choice = join_first([status.id for status in metrics if status.reportable], 6) or "none here"
            raise GatedeckError(f"'{gate_name}' is not one metric that takes a typed value ({choice})")
        typed[named[0].id] = value

    wanted = [status.gate for status in metrics if status.gate.command or status.id in typed]
    if not wanted:
        raise RefusedError(f"{target.id} has no metric to measure; give a value with --value NAME=NUMBER")
    earlier = {gate.id: context.ledger.entries(gate.id, BASELINE) for gate in wanted}
    due = [gate for gate in wanted if reset or (not earlier[gate.id] and gate.notes.initial_value is None)]
    if not due or typed.keys() - {gate.id for gate in due}:
        raise RefusedError(f"the baseline of {target.id} is already taken; --reset takes it again, on the record")
    taken = dict(typed)
    for gate in due:
        if gate.id not in typed:
            taken[gate.id] = _measure(workspace, gate)
    actor = actor or Actor.here(workspace.git)
    records = []
    for gate in due:
        data = BaselineData(
            value=taken[gate.id],
            self_reported=gate.id in typed,
            reset=bool(earlier[gate.id]) or gate.notes.initial_value is not None,
        )
        supersedes = [entry.id for entry in earlier[gate.id]]
        records.append(append(context, BASELINE, gate.id, actor, data, supersedes=supersedes))
    return records
