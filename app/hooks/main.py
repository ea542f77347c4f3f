"""This module reads an agent's event on stdin, and answers on stdout. Every tool call runs it, so it imports little."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator, Sequence
from typing import TypeVar

from gatedeck.app.hooks.payload import Payload
from gatedeck.app.notify import notify_in_background
from gatedeck.domain import api
from gatedeck.domain.errors import GatedeckError

AGENT_EVENTS = ("start", "prompt", "tool", "tool-end", "notify", "stop", "wait", "end")
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"

S = TypeVar("S", bound=api.SessionHooks)


def _handlers(handler_class: type[S], caller: api.Caller, folders: Sequence[str]) -> Iterator[S]:
    """Yields a handler for the first workspace in which gatedeck has work, and for any other that knows the session."""
    roots: list[str] = []
    for folder in filter(os.path.isdir, folders):
        workspace = api.Workspace.open(folder)
        if workspace.root in roots:
            continue
        handler = handler_class(workspace, caller)
        is_wanted = handler.knows_the_session if roots else handler.has_work
        if is_wanted:
            roots.append(workspace.root)
            yield handler


def _find_handler(handler_class: type[S], caller: api.Caller, folders: Sequence[str]) -> S | None:
    return next(_handlers(handler_class, caller, folders), None)


def _on_stop(payload: Payload, caller: api.Caller, folders: Sequence[str]) -> api.HookReply:
    judged: list[api.StopHook] = []
    for handler in _handlers(api.StopHook, caller, folders):
        # A stop in one worktree already looks for the session's claim in the others.
        if any(handler.shares_repository(other) for other in judged):
            continue
        judged.append(handler)
        if reason := handler.on_stop(payload.stop_identity, is_busy=payload.is_busy, is_planning=payload.is_planning):
            return payload.vendor.block_stop_reply(reason)
    return {}


def _on_subagent_event(event: str, payload: Payload, caller: api.Caller, folders: Sequence[str]) -> api.HookReply:
    """A subagent's beginning and end are not its session's. In a worktree of its own, it answers for that."""
    if event == "prompt" and (handler := _find_handler(api.SessionHooks, caller, folders)):
        handler.on_delegation()
    if event != "stop" or not payload.is_in_a_subagents_worktree:
        return {}
    reply = _on_stop(payload, caller, folders[:1])
    if not reply and (handler := _find_handler(api.SessionHooks, caller, folders[:1])):
        handler.on_subagent_end()
    return reply


def _wait(payload: Payload, caller: api.Caller, folders: Sequence[str]) -> int:
    handler = _find_handler(api.WaitHook, caller, folders) if payload.vendor.can_wait() else None
    if handler and (words := handler.wait_for_news()):
        print(words, file=sys.stderr)
        return api.WAKE_CODE
    print("{}")
    return 0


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
        return payload.context_reply("tool", text)
    retry = "This call was stopped only to tell you that. Make it again if it still fits."
    return vendor.deny_tool_reply(f"{text}\n{retry}")


def _on_notification(payload: Payload, handler: api.SessionHooks) -> None:
    message = payload.text("message")
    if not message and payload.tool_name:
        message = f"it asks to use {payload.tool_name}"
    handler.on_notice(message, is_idle=payload.text("notification_type") == "idle_prompt")


def _reply(event: str, payload: Payload, caller: api.Caller, folders: Sequence[str]) -> api.HookReply:
    if payload.is_from_a_subagent and event not in ("tool", "tool-end", "notify"):
        return _on_subagent_event(event, payload, caller, folders)
    if event == "tool":
        return _on_tool(payload, caller, folders)
    if event == "stop" and not (payload.is_aborted or payload.error):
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
        handler.on_interrupt(payload.error)
    elif event == "end":
        handler.on_end()
    elif payload.asks_for_a_human:
        _on_notification(payload, handler)
    if not text:
        return {}
    return payload.context_reply(event, text)


def answer(event: str, installed_for: str, pid: str, directory: str, began: float) -> int:
    try:
        fields = json.loads(sys.stdin.buffer.read().lstrip(_BYTE_ORDER_MARK))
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
    caller = api.Caller(location, payload.vendor.name, process, began, payload.subagent_session)
    caller = caller._replace(is_subagent=payload.is_from_a_subagent, launch_id=os.environ.get(api.LAUNCHED_SESSION, ""))
    folders = payload.folders or [os.path.abspath(directory)]
    if event == "wait":
        return _wait(payload, caller, folders)
    reply = _reply(event, payload, caller, folders)
    print(json.dumps(reply))
    if event in ("stop", "notify", "end") and not reply:
        notify_in_background(folders[0])
    return 0
