"""A gate of a plugin's kind. Like a file gate, it is judged at every evaluation, and nothing is recorded."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gatedeck.domain import plugins
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.gates.kind import GateKind
from gatedeck.domain.gates.recorded import absent_files, empty_scope
from gatedeck.domain.model.board import AGENT, ERROR, FAILED, PASSED, GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.next_step import NextStep
from gatedeck.domain.text import one_line
from gatedeck.domain.work.context import MissionContext


def _verdict(answer: Any) -> tuple[bool, str]:
    passed, reason = answer
    if not isinstance(passed, bool):
        raise TypeError("it must return (True or False, reason)")
    return passed, one_line(str(reason), 200)


class PluginKind(GateKind):
    name = "plugin"

    def judge(self, gate: Gate, context: MissionContext) -> GateStatus:
        if error := empty_scope(gate, context) or absent_files(gate, context):
            return error
        why = NextStep("why", gate.id)
        files = list(context.tree.files(context.scope(gate)))
        root = Path(context.checkout.storage.root)
        try:
            passed, reason = plugins.call(gate.notes.plugin, _verdict, root, files, gate.spec["with"])
        except GatedeckError as failure:
            return GateStatus(gate, ERROR, str(failure), step=why)
        if passed:
            return GateStatus(gate, PASSED, reason)
        return GateStatus(gate, FAILED, reason, AGENT, why, bindings=(context.content_binding(gate),))

    def extra_json(self, gate: Gate) -> Mapping[str, object]:
        return {"kind": gate.spec["uses"]}


KIND = PluginKind()
