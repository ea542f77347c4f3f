"""A file that must exist, and perhaps hold some text. It is read on every look; nothing is recorded."""

from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.git.checkout import PathContent
from gatedeck.domain.model.board import AGENT, ERROR, FAILED, PASSED, SKIPPED, GateStatus
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.text import one_line, shell_word
from gatedeck.domain.work.context import MissionContext, binding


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


def judge(gate: Gate, context: MissionContext) -> GateStatus:
    path, text = gate.spec["file"], gate.spec.get("contains")
    why = f"gatedeck why {shell_word(gate.id)}"
    try:
        found = context.checkout.find(path, read=text is not None)
    except GatedeckError as error:
        return GateStatus(gate, ERROR, str(error), next=why)
    if found is None and context.shared and context.checkout.git.is_ignored(path):
        return GateStatus(gate, SKIPPED, f"{path} is missing and git-ignored, so a clone cannot have it")
    if fault := _fault(path, text, found):
        content = context.tree.fingerprint(context.scope(gate)).digest if found else ""
        return GateStatus(gate, FAILED, fault, AGENT, why, bindings=(binding(gate.digest, fault, content),))
    return GateStatus(gate, PASSED, f"{path} exists" if text is None else f'{path} contains "{one_line(text, 60)}"')
