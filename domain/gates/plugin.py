"""A gate of a plugin's kind. Like a file gate, it is judged on every look, and nothing is recorded."""

from pathlib import Path
from typing import Any

from gatedeck.domain import plugins
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.gates.common import empty_scope
from gatedeck.domain.model.board import AGENT, ERROR, FAILED, PASSED, GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.text import one_line, shell_word
from gatedeck.domain.work.context import MissionContext


def _verdict(answer: Any) -> tuple[bool, str]:
    passed, reason = answer
    if not isinstance(passed, bool):
        raise TypeError("it must return (True or False, reason)")
    return passed, one_line(str(reason), 200)


def judge(gate: Gate, context: MissionContext) -> GateStatus:
    if error := empty_scope(gate, context):
        return error
    why, files = f"gatedeck why {shell_word(gate.id)}", list(context.tree.files(context.scope(gate)))
    root = Path(context.checkout.storage.root)
    try:
        passed, reason = plugins.call(gate.notes["plugin"], _verdict, root, files, gate.spec["with"])
    except GatedeckError as failure:
        return GateStatus(gate, ERROR, str(failure), next=why)
    if passed:
        return GateStatus(gate, PASSED, reason)
    return GateStatus(gate, FAILED, reason, AGENT, why, bindings=(context.content_binding(gate),))
