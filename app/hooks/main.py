"""Reads an agent's event on stdin, and answers it on stdout. This runs on every tool call, so it imports little."""

import json
import os
import sys
from collections.abc import Sequence
from typing import TypeVar

from gatedeck.app.hooks.payload import Payload, Reply
from gatedeck.domain.agents.hooks import Caller, SessionHooks
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.model.agents import SessionLocation
from gatedeck.domain.workspace import Workspace

AGENT_EVENTS = ("start", "prompt", "tool", "tool-end", "notify", "stop", "end")
S = TypeVar("S", bound=SessionHooks)


def _at_work(kind: type[S], caller: Caller, folders: Sequence[str]) -> S | None:
    supervisors = (kind(Workspace.open(folder), caller) for folder in folders)
    return next((one for one in supervisors if one.has_work), None)


def _on_stop(payload: Payload, caller: Caller, folders: Sequence[str]) -> Reply:
    from gatedeck.domain.agents.stop_hook import StopHook

    holder = _at_work(StopHook, caller, folders)
    reason = holder and holder.on_stop(payload.stop_identity, is_busy=payload.is_busy)
    return payload.holding(reason) if reason else {}


def _on_tool(payload: Payload, caller: Caller, folders: Sequence[str]) -> Reply:
    from gatedeck.app.hooks.tool_calls import calls_gatedeck, writes_of
    from gatedeck.domain.agents.edit_hook import EditHook

    if not (guard := _at_work(EditHook, caller, folders)):
        return {}
    objection, text = guard.on_tool(
        writes_of(*payload.tool, folders[0]),
        can_tell=payload.can_be_told("tool") or payload.is_told_by_refusals,
        calls_us=calls_gatedeck(payload.tool[1]),
    )
    if objection or (text and not payload.can_be_told("tool")):
        again = "This call was stopped only to tell you that. Make it again if it still fits."
        return payload.refusing("\n".join(filter(None, (text, objection or again))))
    return payload.telling("tool", text) if text else {}


def _reply(event: str, payload: Payload, caller: Caller, folders: Sequence[str]) -> Reply:
    # A subagent's beginning and end are not its session's.
    if payload.is_from_a_subagent and event not in ("tool", "tool-end", "notify"):
        if supervisor := event == "prompt" and _at_work(SessionHooks, caller, folders):
            supervisor.on_delegation()
        return {}
    if event == "tool":
        return _on_tool(payload, caller, folders)
    if event == "stop" and not payload.is_aborted:
        return _on_stop(payload, caller, folders)
    if not (supervisor := _at_work(SessionHooks, caller, folders)):
        return {}
    text = ""
    if event == "start":
        text = supervisor.on_start()
    elif event == "prompt":
        text = supervisor.on_prompt(payload.speaker, can_tell=payload.can_be_told(event))
    elif event == "tool-end":
        text = supervisor.on_tool_end(can_tell=payload.can_be_told(event))
    elif event == "stop":
        supervisor.on_interrupt()
    elif event == "end":
        supervisor.on_end()
    elif payload.asks_for_a_human:
        tool = payload.tool[0] and f"it asks to use {payload.tool[0]}"
        is_idle = payload.text("notification_type") == "idle_prompt"
        supervisor.on_notice(payload.text("message") or tool, is_idle=is_idle)
    return payload.telling(event, text) if text else {}


def answer(event: str, installed_for: str, pid: str, directory: str, launched: float) -> int:
    try:
        fields = json.loads(sys.stdin.buffer.read())
    except (ValueError, RecursionError):
        raise GatedeckError("the hook's input is not JSON") from None
    payload = Payload(fields if isinstance(fields, dict) else {}, installed_for)
    if not payload.session:
        raise GatedeckError("the hook's input names no session")
    location = SessionLocation.here()._replace(session=payload.session)
    process = int(pid) if pid.isdecimal() else os.getppid()
    caller = Caller(location, payload.agent, process, launched, payload.subagents_session)
    print(json.dumps(_reply(event, payload, caller, payload.folders or [os.path.abspath(directory)])))
    return 0
