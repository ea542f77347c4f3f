"""A gate on a file that must exist, and perhaps contain some text.

The file is read at every evaluation, and nothing is recorded.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.gates.kind import GateKind
from gatedeck.domain.git.absence import absent_at, describe_absent
from gatedeck.domain.git.checkout import PathContent
from gatedeck.domain.model.board import AGENT, ERROR, FAILED, PASSED, SKIPPED, GateStatus
from gatedeck.domain.model.definitions import Gate, Problem
from gatedeck.domain.model.next_step import NextStep
from gatedeck.domain.text import one_line
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.mission_state import binding

if TYPE_CHECKING:
    from gatedeck.domain.model.views import Section


def _contains(content: bytes, text: str) -> bool:
    return text.encode() in content.replace(b"\r\n", b"\n")


def _fault(path: str, text: str | None, found: PathContent | None) -> str:
    if found is None:
        return f"{path} is missing"
    if found.empty_folder:
        return f"{path} is an empty folder"
    if text is None:
        return ""
    if found.content is None:
        return f"{path} is a folder, not a file"
    if not _contains(found.content, text):
        return f'{path} does not contain "{one_line(text, 60)}"'
    return ""


class FileKind(GateKind):
    name = "file"

    def judge(self, gate: Gate, context: MissionContext) -> GateStatus:
        path = gate.spec["file"]
        text = gate.spec.get("contains")
        why = NextStep("why", gate.id)
        try:
            found = context.checkout.find(path, read=text is not None)
        except GatedeckError as error:
            return GateStatus(gate, ERROR, str(error), step=why)
        if absent := absent_at(path, context.tree.absent, is_missing=found is None):
            return GateStatus(gate, ERROR, describe_absent(absent), step=why)
        if found is None and context.shared and context.checkout.git.is_ignored(path):
            return GateStatus(gate, SKIPPED, f"{path} is missing and git-ignored, so a clone cannot have it")
        if fault := _fault(path, text, found):
            content = ""
            if found:
                content = context.tree.fingerprint(context.scope(gate)).digest
            return GateStatus(gate, FAILED, fault, AGENT, why, bindings=(binding(gate.digest, fault, content),))
        if text is None:
            return GateStatus(gate, PASSED, f"{path} exists")
        return GateStatus(gate, PASSED, f'{path} contains "{one_line(text, 60)}"')

    def explain(self, gate: Gate, context: MissionContext, log_lines: int) -> Iterator[Section]:
        from gatedeck.domain.gates import sections

        return sections.without_scope(gate, context, log_lines)

    def problems(self, status: GateStatus, context: MissionContext) -> Iterator[Problem]:
        # A path that matches no file fails the gate. It is not a fault in the definition.
        if status.state == ERROR:
            yield from super().problems(status, context)


KIND = FileKind()
