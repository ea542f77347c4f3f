"""Which agent sent a payload, what it says, and how that agent is answered."""

import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

Reply = dict[str, Any]

_GEMINI_EVENTS = ("AfterAgent", "BeforeAgent", "BeforeTool", "AfterTool")
# The notifications that ask for a human. The others tell of things that ended.
_ASKING = ("", "permission_prompt", "elicitation_dialog", "ToolPermission", "idle_prompt")
# The hooks whose answer can carry text that does not stand in the agent's way, each with the agent's name for it.
_TELLING = {"start": "SessionStart", "prompt": "UserPromptSubmit", "tool": "PreToolUse", "tool-end": "PostToolUse"}
_TELLING_BY_AGENT = {
    "gemini": {"start": "SessionStart", "prompt": "BeforeAgent", "tool-end": "AfterTool"},
    "copilot": dict.fromkeys(("start", "tool", "tool-end"), ""),
    "cursor": {"start": ""},
}


class Payload:
    def __init__(self, fields: Mapping[str, Any], installed_for: str = "") -> None:
        self._fields = fields
        self.agent = self._sender(installed_for)

    def _sender(self, installed_for: str) -> str:
        """Cursor and Copilot run Claude's hooks too, so the payload counts for more than the hook's own word."""
        fields = self._fields
        if "conversation_id" in fields or "cursor_version" in fields:
            return "cursor"
        if "sessionId" in fields:
            return "copilot"
        if fields.get("hook_event_name") in _GEMINI_EVENTS or fields.get("notification_type") == "ToolPermission":
            return "gemini"
        if installed_for not in ("", "claude"):
            return installed_for
        if "timestamp" in fields:
            return "gemini" if os.environ.get("GEMINI_SESSION_ID") else "copilot"
        return "codex" if "turn_id" in fields else "claude"

    def text(self, *keys: str) -> str:
        return next((value for key in keys if isinstance(value := self._fields.get(key), str) and value), "")

    @property
    def session(self) -> str:
        return self._parent or self.text("conversation_id", "session_id", "sessionId")

    @property
    def _parent(self) -> str:
        """Copilot gives a subagent a session of its own."""
        return self.text("parentAgentId", "parent_agent_id")

    @property
    def subagents_session(self) -> str:
        return self._parent and self.text("sessionId", "session_id")

    @property
    def is_from_a_subagent(self) -> bool:
        return bool(self._parent or self.text("agent_id"))

    @property
    def speaker(self) -> str:
        """Who a prompt seems to be from. Some agents hand ours back, and their own programs speak in tags."""
        prompt = re.sub(r"(?s)\A<hook_context>.*?</hook_context>\s*", "", self.text("prompt"))
        return "program" if prompt.startswith("<") else "gatedeck" if "gatedeck: " in prompt or not prompt else "human"

    @property
    def folders(self) -> list[str]:
        roots = self._fields.get("workspace_roots")
        named = [self.text("cwd"), *(roots if isinstance(roots, list) else ())]
        return [folder for folder in named if isinstance(folder, str) and folder and folder.isprintable()]

    @property
    def tool(self) -> tuple[str, Any]:
        return self.text("tool_name", "toolName"), self._fields.get("tool_input", self._fields.get("toolArgs"))

    @property
    def is_busy(self) -> bool:
        return bool(self._fields.get("background_tasks") or self._fields.get("session_crons"))

    @property
    def is_aborted(self) -> bool:
        return self.text("status") not in ("", "completed") or self.text("hook_event_name") == "Interrupt"

    @property
    def asks_for_a_human(self) -> bool:
        return self.text("notification_type") in _ASKING

    @property
    def stop_identity(self) -> str:
        """Alike for two hooks of one stop, and unlike for two stops; empty if nothing in the payload can tell."""
        if "loop_count" in self._fields:
            return f"{self.text('generation_id')} {self._fields['loop_count']}"
        # Copilot gives its own hooks the milliseconds, and Claude's the same moment as text.
        if isinstance(moment := self._fields.get("timestamp"), int) and 0 < moment < 10**14:
            return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(moment // 1000)) + f".{moment % 1000:03}Z"
        if moment:
            return str(moment)
        with suppress(OSError, ValueError):
            size = os.stat(self.text("transcript_path", "transcriptPath")).st_size
            return f"{size} {len(self.text('last_assistant_message'))}"
        return ""

    @property
    def is_told_by_refusals(self) -> bool:
        """Cursor has no other way to hear anything between its start and its stop."""
        return self.agent == "cursor"

    def can_be_told(self, event: str) -> bool:
        return event in _TELLING_BY_AGENT.get(self.agent, _TELLING) and not self.is_from_a_subagent

    def holding(self, reason: str) -> Reply:
        return {"followup_message": reason} if self.agent == "cursor" else {"decision": "block", "reason": reason}

    def refusing(self, reason: str) -> Reply:
        if self.agent == "cursor":
            return {"permission": "deny", "agent_message": reason, "user_message": reason}
        if self.agent == "gemini":
            return {"decision": "deny", "reason": reason}
        denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return denial if self.agent == "copilot" else {"hookSpecificOutput": {"hookEventName": "PreToolUse", **denial}}

    def telling(self, event: str, text: str) -> Reply:
        if self.agent in ("cursor", "copilot"):
            return {"additional_context" if self.agent == "cursor" else "additionalContext": text}
        name = _TELLING_BY_AGENT.get(self.agent, _TELLING)[event]
        return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}
