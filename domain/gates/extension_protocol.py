"""Speaks musts' protocol for extensions: each call starts one process, and sends one JSON document each way."""

import json
import mimetypes
import os
from collections.abc import Sequence
from tempfile import TemporaryFile
from threading import Event
from typing import Any, Literal, TypeVar

from gatedeck.domain.errors import RefusedError
from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.metrics import read_number
from gatedeck.domain.system.logs import log_path
from gatedeck.domain.system.process import run_process
from gatedeck.domain.text import one_line
from gatedeck.domain.work.context import MissionContext
from pydantic import BaseModel, ValidationError

_LARGEST_REPLY = 4 * 2**20
_DEFAULT_SECONDS = 30


class BreachError(RefusedError):
    """The extension broke the protocol. The message is ours, and contains none of its output."""


class Task(BaseModel):
    id: str
    extension: str
    title: str
    satisfies: list[str]
    instructions: list[str] = []
    evidence_contract: dict[str, Any] = {}

    def wording(self) -> str:
        assets = self.evidence_contract.get("assets")
        lines = [self.title, *self.instructions]
        if isinstance(assets, list):
            lines += [f"asset: {asset.get('kind')}" for asset in assets if isinstance(asset, dict)]
        return "\n".join(lines)


class _Reply(BaseModel):
    protocol_version: Literal[1]


class _Remark(BaseModel):
    reason: str = ""
    message: str = ""


class _Resolution(_Reply):
    tasks: list[Task] | None = None
    ignored_checks: list[_Remark] | None = None


class _Judgment(_Reply):
    accepted: bool
    satisfies: list[str] | None = None
    missing: list[_Remark] | None = None
    message: str | None = None


R = TypeVar("R", bound=_Reply)


class Conversation:
    """Talks to a gate's extension about that gate alone. What the extension says goes to the gate's log."""

    def __init__(self, gate: Gate, context: MissionContext, cancel: Event) -> None:
        self._gate = gate
        self._context = context
        self._cancel = cancel
        self._storage = context.checkout.storage
        self._storage.write(log_path(gate.id), b"", durable=False)
        self.log = self._storage.path(log_path(gate.id))

    def _note(self, text: str) -> None:
        with open(self.log, "a", encoding="utf-8", errors="replace") as log:
            log.write(f"{text}\n")

    def _call(self, program: Sequence[str], request: dict[str, Any], dirty_scopes: list[str], shape: type[R]) -> R:
        snapshot = {"handle": f"v1:{self._gate.spec['uses']}", "dirty_scopes": dirty_scopes}
        request = {"protocol_version": 1, "workspace_root": self._storage.root, **request, "snapshot": snapshot}
        seconds = read_number(os.environ.get("MUSTS_EXTENSION_TIMEOUT_SECS")) or _DEFAULT_SECONDS
        # With files instead of pipes, a program that never reads, or never stops writing, cannot make us wait.
        with TemporaryFile() as stdin, TemporaryFile() as stdout:
            stdin.write(json.dumps(request).encode())
            stdin.seek(0)
            result = run_process(
                program,
                self._storage.root,
                self.log,
                self._cancel,
                seconds,
                stdin=stdin,
                stdout=stdout,
                most_bytes=_LARGEST_REPLY,
            )
            stdout.seek(0)
            reply = stdout.read(_LARGEST_REPLY + 1)
        if len(reply) > _LARGEST_REPLY:
            raise BreachError(f"its extension's reply is over the limit of {_LARGEST_REPLY // 2**20} MiB")
        if result.timed_out:
            raise BreachError(f"its extension timed out after {seconds:g}s")
        if result.code:
            raise BreachError(f"its extension exited {result.code}")
        try:
            return shape.model_validate_json(reply, strict=True)
        except ValidationError as error:
            self._note(str(error))
            raise BreachError("its extension's reply is not one JSON document of the protocol") from None

    def resolve(self) -> Task:
        gate = self._gate
        manifest = gate.file
        place = {"manifest_path": manifest, "scope_path": gate.owner, "depth": manifest.count("/")}
        request = {
            "capability": gate.spec["uses"],
            "changed_files": list(self._context.tree.files(self._context.scope(gate))),
            "checks": [{"id": gate.id, "local_id": gate.name, **place, "with": gate.spec["with"]}],
        }
        reply = self._call(gate.notes.resolve_command, request, [gate.owner], _Resolution)
        if any(other != gate.id for task in reply.tasks or () for other in task.satisfies):
            raise BreachError("its extension claims checks that it was not asked about")
        task = next((task for task in reply.tasks or () if task.satisfies), None)
        if task is None:
            self._note("\n".join(remark.reason for remark in reply.ignored_checks or ()))
            raise BreachError("its extension gave no task, so nothing can satisfy it")
        self._note(task.wording())
        return task

    def submit(self, task: Task, text: str, assets: Sequence[str]) -> None:
        """Returns only if the extension accepts the evidence for this gate."""
        files = [{"path": os.path.abspath(path), "mime": _mime(path), "size": os.path.getsize(path)} for path in assets]
        submission: dict[str, Any] = {"assets": files}
        if text:
            submission["text"] = text
        request = {
            "task": task.model_dump(include={"id", "extension", "satisfies", "evidence_contract"}),
            "submission": submission,
        }
        reply = self._call(self._gate.notes.evidence_command, request, [], _Judgment)
        if any(other != self._gate.id for other in reply.satisfies or ()):
            raise BreachError("its extension claims checks that are not its task's")
        if not (reply.accepted and reply.satisfies):
            said = [reply.message, *(remark.message for remark in reply.missing or ())]
            why = one_line("; ".join(filter(None, said)), 500) or "it named no check as satisfied"
            raise RefusedError(f"the extension did not accept this for {self._gate.id}: {why}")


def _mime(path: str) -> str:
    if path.endswith(".log"):
        return "text/plain"
    return mimetypes.guess_type(path)[0] or "application/octet-stream"
