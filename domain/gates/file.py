"""A file that must exist, and perhaps hold some text. It is read on every look; nothing is recorded."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.gates.kind import GateKind
from gatedeck.domain.git.checkout import PathContent
from gatedeck.domain.model.board import AGENT, ERROR, FAILED, PASSED, SKIPPED, GateStatus
from gatedeck.domain.model.definitions import Gate, Problem
from gatedeck.domain.model.next_step import NextStep
from gatedeck.domain.text import one_line
from gatedeck.domain.work.context import MissionContext, binding

if TYPE_CHECKING:
    from gatedeck.domain.model.views import Section


def _holds(content: bytes, text: str) -> bool:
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
    return "" if _holds(found.content, text) else f'{path} does not contain "{one_line(text, 60)}"'


class FileKind(GateKind):
    name = "file"

    def judge(self, gate: Gate, context: MissionContext) -> GateStatus:
        path, text = gate.spec["file"], gate.spec.get("contains")
        why = NextStep("why", gate.id)
        try:
            found = context.checkout.find(path, read=text is not None)
        except GatedeckError as error:
            return GateStatus(gate, ERROR, str(error), step=why)
        if found is None and context.shared and context.checkout.git.is_ignored(path):
            return GateStatus(gate, SKIPPED, f"{path} is missing and git-ignored, so a clone cannot have it")
        if fault := _fault(path, text, found):
            content = context.tree.fingerprint(context.scope(gate)).digest if found else ""
            return GateStatus(gate, FAILED, fault, AGENT, why, bindings=(binding(gate.digest, fault, content),))
        return GateStatus(gate, PASSED, f"{path} exists" if text is None else f'{path} contains "{one_line(text, 60)}"')

    def explain(self, gate: Gate, context: MissionContext, log_lines: int) -> Iterator[Section]:
        from gatedeck.domain.gates import sections

        return sections.without_scope(gate, context, log_lines)

    def problems(self, status: GateStatus, context: MissionContext) -> Iterator[Problem]:
        # That its path matches no file is a failure of the gate, and no fault of its definition.
        if status.state == ERROR:
            yield from super().problems(status, context)


KIND = FileKind()
