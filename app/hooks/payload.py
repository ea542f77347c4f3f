"""This module reads the payload that an agent sends to a hook."""

from __future__ import annotations

import os
import re
import time
from contextlib import suppress
from typing import Any

from gatedeck.domain import api

# Background work that ends by itself, and then wakes the session. A server or a timer can last as long as it does.
_PASSING_TASKS = ("subagent", "workflow")


class Payload:
    """A payload holds the fields of one event, and knows the vendor that sent it.

    It accepts every known spelling of a field or an event from any sender, because agents imitate each other's hooks.
    """

    def __init__(self, fields: api.PayloadFields, installed_for: str = "") -> None:
        self._fields = fields
        self.vendor = api.sender_of(fields, installed_for)

    def text(self, *keys: str) -> str:
        """Returns the first of these fields that holds some text, or an empty string."""
        for key in keys:
            value = self._fields.get(key)
            if isinstance(value, str) and value:
                return value
        return ""

    @property
    def session(self) -> str:
        return self._parent_session or self.text("conversation_id", "session_id", "sessionId")

    @property
    def _parent_session(self) -> str:
        # Copilot gives a subagent a session of its own, and names the parent's here.
        return self.text("parentAgentId", "parent_agent_id")

    @property
    def subagent_session(self) -> str:
        if not self._parent_session:
            return ""
        return self.text("sessionId", "session_id")

    @property
    def is_from_a_subagent(self) -> bool:
        return bool(self._parent_session or self.text("agent_id"))

    @property
    def speaker(self) -> str:
        """Returns who seems to have written the prompt: `human`, `gatedeck`, the agent's `program`, or `unknown`."""
        prompt = re.sub(r"(?s)\A<hook_context>.*?</hook_context>\s*", "", self.text("prompt"))
        # An agent's program wraps its own messages in tags.
        if prompt.startswith("<") or self.text("source") not in ("", "user", "sdk"):
            return "program"
        # Some agents send our reply back as a prompt.
        if "gatedeck: " in prompt:
            return "gatedeck"
        return "human" if prompt else "unknown"

    @property
    def folders(self) -> list[str]:
        named = [self.text("cwd")]
        roots = self._fields.get("workspace_roots")
        if isinstance(roots, list):
            named += roots
        # Its shell may have moved out of the project.
        named.append(os.environ.get(self.vendor.project_variable, ""))
        usable = [folder for folder in named if isinstance(folder, str) and folder and folder.isprintable()]
        return list(dict.fromkeys(usable))

    @property
    def is_in_a_subagents_worktree(self) -> bool:
        marker = self.vendor.subagent_worktree
        return bool(marker) and self.is_from_a_subagent and marker in self.text("cwd")

    @property
    def tool_name(self) -> str:
        return self.text("tool_name", "toolName")

    @property
    def tool_arguments(self) -> Any:
        return self._fields.get("tool_input", self._fields.get("toolArgs"))

    @property
    def is_busy(self) -> bool:
        tasks = self._fields.get("background_tasks")
        if self.is_from_a_subagent or not isinstance(tasks, list):
            return False
        return any(isinstance(task, dict) and task.get("type") in _PASSING_TASKS for task in tasks)

    @property
    def is_planning(self) -> bool:
        return self.text("permission_mode") == "plan"

    @property
    def error(self) -> str:
        """Returns the error that has ended the turn, if one has."""
        if self.text("hook_event_name") == "StopFailure" or self.text("status") == "error":
            return self.text("error") or "an error"
        return ""

    @property
    def is_aborted(self) -> bool:
        if self.text("status") not in ("", "completed"):
            return True
        event = self.text("hook_event_name")
        return any(event in vendor.interrupt_events for vendor in api.all_vendors())

    @property
    def asks_for_a_human(self) -> bool:
        """Returns whether a notification asks for a human. The others report that something has ended."""
        kind = self.text("notification_type")
        if not kind:
            return True
        return any(kind in vendor.prompting_notifications for vendor in api.all_vendors())

    @property
    def stop_identity(self) -> str:
        """Returns text that is equal for two hooks of one stop, and differs between stops. It is empty if unknown."""
        if "loop_count" in self._fields:
            return f"{self.text('generation_id')} {self._fields['loop_count']}"
        # Copilot gives its own hooks the milliseconds, and Claude's the same moment as text.
        moment = self._fields.get("timestamp")
        if isinstance(moment, int) and 0 < moment < 10**14:
            return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(moment // 1000)) + f".{moment % 1000:03}Z"
        if moment:
            return str(moment)
        with suppress(OSError, ValueError):
            size = os.stat(self.text("transcript_path", "transcriptPath")).st_size
            return f"{size} {len(self.text('last_assistant_message'))}"
        return ""

    def context_reply(self, event: str, text: str) -> api.HookReply:
        their_event = next(theirs for theirs, ours in self.vendor.events.items() if ours == event)
        return self.vendor.context_reply(self.text("hook_event_name") or their_event, text)

    def accepts_context(self, event: str) -> bool:
        """Returns whether the reply to this event can give the session text without blocking it."""
        if self.is_from_a_subagent or self._fields.get("can_tell") is False:
            return False
        return event in self.vendor.context_events
