"""`hook`. Whatever goes wrong in it, the agent is let go: `cli` sees to that."""

import json
import os
import sys
from types import SimpleNamespace
from typing import TYPE_CHECKING, cast

from ...domain.actions.supervising import Caller, Supervisor
from ...domain.actor import Seat
from ...domain.agents.pause import pause_of
from ...domain.errors import GatedeckError
from ...domain.sources import is_in_use
from ...domain.workspace import Workspace
from ..hooks.dialects import Payload, Reply
from . import Command

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

EVENTS = ("start", "prompt", "tool", "notify", "stop", "end", "commit")


def as_installed(words: list[str]) -> "Namespace | None":
    """The arguments, if they are as `install` writes them. That is on every tool call, so it does without argparse."""
    match words:
        case ["hook", event, "--agent", agent, pid] if event in EVENTS and pid.startswith("--pid="):
            common = {"directory": ".", "json": False, "no_ui": False, "verbose": False, "log_file": None}
            own = {"event": event, "agent": agent, "pid": pid.removeprefix("--pid=")}
            return cast("Namespace", SimpleNamespace(command="hook", **common, **own))
    return None


class Hook(Command):
    examples = ("gatedeck hook stop < event.json", "gatedeck hook commit  # as git's pre-commit hook")

    @staticmethod
    def arguments(parser: "ArgumentParser") -> None:
        parser.add_argument("event", choices=EVENTS, metavar="EVENT", help=", ".join(EVENTS))
        parser.add_argument("--agent", default="", help="whose hook it is, where the payload does not tell")
        parser.add_argument("--pid", default="", help="the agent's process, by which it is known to be gone")

    def run(self) -> int:
        if self.args.event == "commit":
            return self._before_commit()
        try:
            fields = json.loads(sys.stdin.buffer.read())
        except (ValueError, RecursionError):
            raise GatedeckError("the hook's input is not JSON") from None
        payload = Payload(fields if isinstance(fields, dict) else {}, self.args.agent)
        if not payload.session:
            raise GatedeckError("the hook's input names no session")
        pid = int(self.args.pid) if self.args.pid.isdecimal() else os.getppid()
        caller = Caller(Seat.here()._replace(session=payload.session), payload.agent, pid, self.args.launched)
        folders = payload.folders or [os.path.abspath(self.args.directory)]
        supervisors = (Supervisor(Workspace.open(folder), caller) for folder in folders)
        supervisor = next((one for one in supervisors if one.has_work), None)
        self.terminal.json(self._reply(supervisor, payload, folders[0]) if supervisor else {})
        return 0

    def _reply(self, supervisor: Supervisor, payload: Payload, folder: str) -> Reply:
        event, text = self.args.event, ""
        if event == "stop":
            reason = supervisor.on_stop(payload.stop_identity, is_busy=payload.is_busy, is_aborted=payload.is_aborted)
            return payload.holding(reason) if reason else {}
        if event == "tool":
            from ..hooks.tools import calls_gatedeck, writes_of

            writes = writes_of(*payload.tool, folder)
            objection, text = supervisor.on_tool(
                writes, is_main_thread=not payload.text("agent_id"), calls_us=calls_gatedeck(payload.tool[1])
            )
            if objection or (text and not payload.can_be_told(event)):
                again = "This call was stopped only to tell you that. Make it again if it still fits."
                return payload.refusing("\n".join(filter(None, (text, objection or again))))
        elif event == "start":
            text = supervisor.on_start()
        elif event == "prompt":
            # What an agent's own program tells it, such as that a task has ended, comes in tags.
            is_automatic = payload.text("prompt").startswith("<")
            text = supervisor.on_prompt(can_tell=payload.can_be_told(event), is_automatic=is_automatic)
        elif event == "end":
            supervisor.on_end()
        elif payload.asks_for_a_human:
            tool = payload.tool[0] and f"it asks to use {payload.tool[0]}"
            is_idle = payload.text("notification_type") == "idle_prompt"
            supervisor.on_notice(payload.text("message") or tool, is_idle=is_idle)
        return payload.telling(event, text) if text else {}

    def _before_commit(self) -> int:
        from ...domain.agents.guarding import commit_objections

        workspace = self.workspace
        has_work = is_in_use(workspace.storage, workspace.git) and not pause_of(workspace)
        objections = list(commit_objections(workspace.evaluate(staged=True))) if has_work else []
        for objection in objections:
            self.terminal.err.line(f"gatedeck: {objection}")
        return int(bool(objections))
