"""The two moments at which an extension is started: a run asks for its task, and evidence answers it."""

from collections.abc import Sequence
from threading import Event

from gatedeck.domain.errors import RefusedError
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.board import FAILED, PENDING, GateStatus
from gatedeck.domain.model.outcome import CANCELLED, Outcome
from gatedeck.domain.model.record_data import RunData
from gatedeck.domain.model.records import RUN
from gatedeck.domain.recorder import append_result
from gatedeck.domain.runner.extension_protocol import BreachError, Conversation
from gatedeck.domain.system.process import tail
from gatedeck.domain.text import one_line
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.workspace import Workspace


def ask_for_task(context: MissionContext, status: GateStatus, actor: Actor, cancel: Event) -> Outcome:
    gate = status.gate
    conversation = Conversation(gate, context, cancel)
    try:
        task = conversation.resolve()
    except BreachError as breach:
        if cancel.is_set():
            return Outcome(gate, CANCELLED, "cancelled; nothing is recorded")
        append_result(context, RUN, status, actor, RunData(passed=False, reading=str(breach)))
        return Outcome(gate, FAILED, str(breach), conversation.log, ran=True)
    if status.met():
        return Outcome(gate, status.state, status.reason, conversation.log)
    append_result(context, RUN, status, actor, RunData(reading="its extension set a task", task=task.id[:200]))
    return Outcome(gate, PENDING, task.wording(), conversation.log, ran=True)


def submit_to_extension(
    workspace: Workspace, context: MissionContext, status: GateStatus, actor: Actor, text: str, assets: Sequence[str]
) -> None:
    """Returns only if the extension accepts the evidence, for content that did not move meanwhile."""
    conversation = Conversation(status.gate, context, Event())
    try:
        conversation.submit(conversation.resolve(), text, assets)
    except BreachError as breach:
        append_result(context, RUN, status, actor, RunData(passed=False, reading=str(breach)))
        said = one_line(tail(conversation.log, 3), 300)
        raise RefusedError(f"{status.id} failed: {breach}" + (f". Its log ends: {said}" if said else "")) from None
    if workspace.refreshed(context).content_binding(status.gate) not in status.bindings:
        raise RefusedError(f"the files of {status.id} changed while its extension judged them; nothing is recorded")
