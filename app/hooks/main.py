"""This module reads an agent's event on stdin, and answers on stdout. Every tool call runs it, so it imports little."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence
from typing import TypeVar

from gatedeck.app.hooks.payload import Payload
from gatedeck.domain import api
from gatedeck.domain.errors import GatedeckError

AGENT_EVENTS = ("start", "prompt", "tool", "tool-end", "notify", "stop", "end")
S = TypeVar("S", bound=api.SessionHooks)


def _find_handler(handler_class: type[S], caller: api.Caller, folders: Sequence[str]) -> S | None:
    """Returns a handler for the first of the folders in which gatedeck has work to do."""
    for folder in folders:
        handler = handler_class(api.Workspace.open(folder), caller)
        if handler.has_work:
            return handler
    return None


def _on_stop(payload: Payload, caller: api.Caller, folders: Sequence[str]) -> api.HookReply:

    handler = _find_handler(api.StopHook, caller, folders)
    if not handler:
        return {}
    reason = handler.on_stop(payload.stop_identity, is_busy=payload.is_busy)
    if not reason:
        return {}
    return payload.vendor.block_stop_reply(reason)


def _on_tool(payload: Payload, caller: api.Caller, folders: Sequence[str]) -> api.HookReply:
    from gatedeck.app.hooks.tool_calls import calls_gatedeck, writes_of

    handler = _find_handler(api.EditHook, caller, folders)
    if not handler:
        return {}
    vendor = payload.vendor
    accepts_context = payload.accepts_context("tool")
    objection, text = handler.on_tool(
        writes_of(payload.tool_name, payload.tool_arguments, folders[0]),
        can_tell=accepts_context or vendor.gets_messages_by_denial,
        calls_us=calls_gatedeck(payload.tool_arguments),
    )
    if not text and not objection:
        return {}
    if not text:
        return vendor.deny_tool_reply(objection)
    if objection:
        return vendor.deny_tool_reply(f"{text}\n{objection}")
    if accepts_context:
        return vendor.context_reply("tool", text)
    retry = "This call was stopped only to tell you that. Make it again if it still fits."
    return vendor.deny_tool_reply(f"{text}\n{retry}")


def _on_notification(payload: Payload, handler: api.SessionHooks) -> None:
    message = payload.text("message")
    if not message and payload.tool_name:
        message = f"it asks to use {payload.tool_name}"
    handler.on_notice(message, is_idle=payload.text("notification_type") == "idle_prompt")


def _reply(event: str, payload: Payload, caller: api.Caller, folders: Sequence[str]) -> api.HookReply:
    # A subagent's beginning and end are not its session's.
    if payload.is_from_a_subagent and event not in ("tool", "tool-end", "notify"):
        if event == "prompt" and (handler := _find_handler(api.SessionHooks, caller, folders)):
            handler.on_delegation()
        return {}
    if event == "tool":
        return _on_tool(payload, caller, folders)
    if event == "stop" and not payload.is_aborted:
        return _on_stop(payload, caller, folders)
    handler = _find_handler(api.SessionHooks, caller, folders)
    if not handler:
        return {}
    text = ""
    if event == "start":
        text = handler.on_start()
    elif event == "prompt":
        text = handler.on_prompt(payload.speaker, can_tell=payload.accepts_context(event))
    elif event == "tool-end":
        text = handler.on_tool_end(can_tell=payload.accepts_context(event))
    elif event == "stop":
        handler.on_interrupt()
    elif event == "end":
        handler.on_end()
    elif payload.asks_for_a_human:
        _on_notification(payload, handler)
    if not text:
        return {}
    return payload.vendor.context_reply(event, text)


def answer(event: str, installed_for: str, pid: str, directory: str, launched: float) -> int:
    try:
        fields = json.loads(sys.stdin.buffer.read())
    except (ValueError, RecursionError):
        raise GatedeckError("the hook's input is not JSON") from None
    if not isinstance(fields, dict):
        fields = {}
    payload = Payload(fields, installed_for)
    if not payload.session:
        raise GatedeckError("the hook's input names no session")
    location = api.current_location()._replace(session=payload.session)
    process = os.getppid()
    if pid.isdecimal():
        process = int(pid)
    caller = api.Caller(location, payload.vendor.name, process, launched, payload.subagent_session)
    print(json.dumps(_reply(event, payload, caller, payload.folders or [os.path.abspath(directory)])))
    return 0
