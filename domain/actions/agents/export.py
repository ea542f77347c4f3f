"""Puts the contract where each agent reads its rules. One marked block is ours; the rest of the file is not."""

import re
from collections.abc import Iterator, Sequence

from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.model.board import CLOSED
from gatedeck.domain.reports.brief import Part, bullets, fit, goal_lines
from gatedeck.domain.sources.common.markdown import Markdown
from gatedeck.domain.system.storage import Storage, lock_folder
from gatedeck.domain.vendors.base import Vendor
from gatedeck.domain.vendors.registry import DEFAULT_EXPORT, vendors_with_rules
from gatedeck.domain.workspace import Workspace

_BEGIN = "<!-- gatedeck:begin (written by `gatedeck export`; edits here are lost) -->"
_END = "<!-- gatedeck:end -->"
# Codex reads 32 KiB of AGENTS.md in all, and most of that should be left to its owners.
_BUDGET = 9000
LOOP = (
    "1. `gatedeck context` says what is asked. Take a sub-mission with `gatedeck next --claim` or `start NAME`.",
    "2. Change only what its fence allows. Do not weaken a gate, a fence or a protected file.",
    "3. `gatedeck check [NAME]` lists what is unmet, each with the command that meets it.",
    "4. The work is done only when `gatedeck complete [NAME]` exits 0. Until then, do not say that it is.",
    "5. Approvals and accepted risks are a human's. Ask for them; never write under `.mission/ledger/`.",
)


def _block(evaluation: Evaluation) -> str:
    """Gives the text between the marks. It contains no gate's state, so it changes only with the definitions."""
    if errors := evaluation.board.errors:
        raise GatedeckError(str(errors[0]))
    missions = [status.mission for status in evaluation.board.missions if status.state != CLOSED]
    checks = [f"`{gate.command}`" for gate in evaluation.project.gates if gate.command]
    parts = [
        Part("The loop", LOOP, 1, ""),
        Part("Every change must pass", bullets(checks), 0.2, evaluation.project.file),
    ]
    for mission in missions:
        share = 0.25 / len(missions)
        criteria = [text for text, _ in mission.criteria]
        criterion_gates = dict(mission.criteria).values()
        others = [
            gate.title for gate in mission.gates if gate is not mission.plan_gate and gate.id not in criterion_gates
        ]
        parts += [
            Part(f"{mission.id}: {' '.join(mission.title.split())}", goal_lines(mission.goal), share, mission.file),
            Part(f"{mission.id} is done when", bullets(criteria + others), share, "gatedeck check"),
            Part(f"Constraints of {mission.id}", bullets(mission.constraints), share, mission.file),
        ]
    text = fit("# What done means here", parts, _BUDGET).text
    text = re.sub(r"`{3,}|~{3,}", "", text)
    # Users' text may not end the block, open a fence or a comment, or make an agent include a file.
    return re.sub(
        r"(`[^`\n]*`)|(?<!\S)(@[^\s`]+)", lambda found: found[1] or f"`{found[2]}`", text.replace("<!--", "&lt;!--")
    )


def _marks(content: bytes) -> "Iterator[re.Match[bytes]]":
    """Finds the begin and end marks, except those that are shown as examples in code."""
    fenced = Markdown(content).fenced
    found = re.finditer(rb"(?<!`)<!-- gatedeck:(begin|end)\b[^\n]*?-->", content)
    return (mark for mark in found if content.count(b"\n", 0, mark.start()) not in fenced)


def _with_block(file: str, content: bytes | None, front_matter: str, block: str) -> bytes:
    newline = b"\r\n" if b"\r\n" in (content or b"") else b"\n"
    ours = f"{_BEGIN}\n{block}\n{_END}".encode(errors="replace").replace(b"\n", newline)
    if content is None:
        return front_matter.encode() + ours + newline
    is_binary = b"\0" in content
    marks = [] if is_binary else list(_marks(content))
    if is_binary or [mark[1] for mark in marks] not in ([], [b"begin", b"end"]):
        raise RefusedError(
            f"{file} is left alone: it is not UTF-8, or its gatedeck:begin and gatedeck:end marks do not pair up"
        )
    if marks:
        return content[: marks[0].start()] + ours + content[marks[1].end() :]
    if not content.strip():
        gap = b""
    elif content.endswith(b"\n"):
        gap = newline
    else:
        gap = newline * 2
    return content + gap + ours + newline


def _with_file_listed(settings_file: str, content: bytes | None, key: str, file: str) -> bytes:
    """Returns an agent's YAML settings, with `file` among those that are listed under `key`."""
    from gatedeck.domain.sources.common.yaml_edit import Editor, block

    editor = Editor(settings_file, content or b"")
    if editor.data is None:
        existing = content or b""
        if existing and not existing.endswith(b"\n"):
            existing += b"\n"
        return existing + block({key: [file]}).encode()
    listed = editor.data.get(key) if isinstance(editor.data, dict) else None
    if isinstance(listed, str) and listed != file:
        editor.set((key,), [listed, file])
    elif file not in (listed or ()):
        editor.extend((key,), [file])
    return editor.result()


def _wanted(storage: Storage, vendors: Sequence[Vendor], block: str) -> dict[str, bytes]:
    files = {}
    for vendor in vendors:
        file = vendor.rules_file
        if vendor.legacy_rules_file and storage.content(vendor.legacy_rules_file) is not None:
            file = vendor.legacy_rules_file
        files[file] = _with_block(file, storage.content(file), vendor.rules_front_matter, block)
    for vendor in vendors:
        if vendor.rules_list:
            file, key = vendor.rules_list
            files[file] = _with_file_listed(file, storage.content(file), key, vendor.rules_file)
    return files


def export(workspace: Workspace, tools: Sequence[str] = (), *, check: bool = False) -> dict[str, bool]:
    """Writes the rules files, and tells for each whether it was out of date.

    Without `tools`, it exports for the tools in use, or else to AGENTS.md.
    """
    storage = workspace.storage
    vendors = vendors_with_rules()
    if unknown := [tool for tool in tools if tool not in (*vendors, "all")]:
        raise GatedeckError(f"there is no export for '{unknown[0]}'; choose from {', '.join(vendors)}, or all")
    in_use = [name for name, vendor in vendors.items() if vendor.project_marker in storage.names(".")]
    chosen = tools or in_use or [DEFAULT_EXPORT]
    if "all" in tools:
        chosen = list(vendors)
    with lock_folder(workspace.root):
        files = _wanted(storage, [vendors[name] for name in chosen], _block(workspace.evaluate()))
        differs = {file: storage.content(file) != content for file, content in files.items()}
        if not check:
            storage.write_all({file: content for file, content in files.items() if differs[file]})
    return differs
