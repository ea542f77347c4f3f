"""A stand-in for a coding agent. It sends the payloads that each vendor documents."""

import json
import os
from unittest import mock

EVENTS = {
    "claude": "SessionStart UserPromptSubmit PreToolUse Notification Stop SessionEnd PostToolUse",
    "codex": "SessionStart UserPromptSubmit PreToolUse PermissionRequest Stop SessionEnd PostToolUse",
    "gemini": "SessionStart BeforeAgent BeforeTool Notification AfterAgent SessionEnd AfterTool",
    "cursor": "sessionStart beforeSubmitPrompt preToolUse - stop sessionEnd -",
    "copilot": "sessionStart userPromptSubmitted preToolUse notification agentStop sessionEnd postToolUse",
}
VARIABLES = {
    "claude": "CLAUDE_CODE_SESSION_ID",
    "codex": "CODEX_THREAD_ID",
    "gemini": "GEMINI_CLI",
    "cursor": "CURSOR_AGENT",
    "copilot": "COPILOT_AGENT_SESSION_ID",
}


def event_name(agent, event):
    return EVENTS[agent].split()[["start", "prompt", "tool", "notify", "stop", "end", "tool-end"].index(event)]


def payload(agent, session, folder, event, turn=0):
    named = {"hook_event_name": event_name(agent, event)}
    if agent == "cursor":
        fields = {
            "conversation_id": session,
            "generation_id": "g",
            "cursor_version": "2.4",
            "workspace_roots": [folder],
        }
        return fields | named | ({"status": "completed", "loop_count": turn} if event == "stop" else {})
    stopping = {"stop_hook_active": turn > 0} if event == "stop" else {}
    if agent == "copilot":
        return {"sessionId": session, "timestamp": 1_800_000_000_000 + turn, "cwd": folder} | stopping
    own = {
        "claude": {"permission_mode": "default", "background_tasks": [], "session_crons": []},
        "codex": {"turn_id": "t", "model": "m", "transcript_path": None},
        "gemini": {"timestamp": f"2030-01-01T00:00:{turn:02}Z"},
    }
    return {"session_id": session, "cwd": folder, "transcript_path": "/none.jsonl"} | named | stopping | own[agent]


def edit_call(agent, path):
    patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-a\n+b\n*** End Patch\n"
    return {
        "claude": {"tool_name": "Edit", "tool_input": {"file_path": path, "old_string": "a", "new_string": "b"}},
        "codex": {"tool_name": "apply_patch", "tool_input": {"command": patch}},
        "gemini": {"tool_name": "write_file", "tool_input": {"file_path": path, "content": "b"}},
        "cursor": {"tool_name": "Write", "tool_input": {"file_path": path, "content": "b"}},
        "copilot": {"toolName": "edit", "toolArgs": json.dumps({"path": path, "old_str": "a", "new_str": "b"})},
    }[agent]


def shell_call(command):
    return {"tool_name": "Bash", "tool_input": {"command": command}}


class StandIn:
    def __init__(self, repo, agent="claude", session="one", pid=""):
        self.repo, self.agent, self.session, self.turns, self.pid = repo, agent, session, 0, pid
        self.brief = self.hook("start")
        self.hook("prompt", prompt="Go on")

    def hook(self, event, **more):
        fields = payload(self.agent, self.session, str(self.repo.root), event, self.turns) | more
        result = self.repo(
            "-C", "/", "hook", event, "--agent", self.agent, f"--pid={self.pid}", stdin=json.dumps(fields)
        )
        assert (result.code, result.err) == (0, "")
        return result.json

    def __call__(self, *words, **variables):
        """A command in the agent's own shell."""
        with mock.patch.dict(os.environ, {VARIABLES[self.agent]: self.session} | variables):
            return self.repo(*words)

    def stop(self, **more):
        """Why it is held; empty if it is let go."""
        self.turns += 1
        reply = self.hook("stop", **more)
        return reply.get("reason") or reply.get("followup_message") or ""

    def edit(self, path, content="x\n"):
        """Why it is refused; if it is not, the file is written."""
        reply = json.dumps(self.hook("tool", **edit_call(self.agent, str(self.repo / path))))
        if "deny" in reply:
            return reply
        self.repo.write(path, content)
        return ""

    @property
    def shown(self):
        return next(one for one in self.repo.ok("agents", "--json").json["agents"] if one["id"] == self.session)


def queue(repo):
    return [need["text"] for need in repo.ok("agents", "--json").json["needs_you"]]
