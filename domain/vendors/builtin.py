"""Each class here describes one coding agent. They share a module because every hook imports them all."""

import os
from typing import Any

from gatedeck.domain.vendors.base import SHARED_RULES_FILE, HookReply, PayloadFields, Vendor

_TOP_FOLDER_ADVICE = "runs a project's hooks only when started in its top folder, and once you trust that"


class Claude(Vendor):
    name = "claude"
    contributor_names = ("claude",)

    variables = ("CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_CHILD_SESSION")
    # An IDE's terminal has this one too.
    weak_variables = ("CLAUDECODE",)
    session_variable = "CLAUDE_CODE_SESSION_ID"

    settings_file = ".claude/settings.json"
    user_settings_file = ".claude/settings.json"
    home_variable = ("CLAUDE_CONFIG_DIR", ".claude/")
    skills_folder = ".claude/skills"
    install_advice = f"Claude Code {_TOP_FOLDER_ADVICE}."
    events = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "tool",
        "Stop": "stop",
        "SessionEnd": "end",
        "Notification": "notify",
        "PostToolUse": "tool-end",
        "PostToolUseFailure": "tool-end",
        "StopFailure": "stop",
        "SubagentStop": "stop",
    }

    edit_tools = ("Edit", "Write", "MultiEdit", "NotebookEdit")
    shell_tools = ("Bash", "Monitor", "PowerShell")
    prompting_tools = ("WebFetch", "WebSearch", "AskUserQuestion", "ExitPlanMode", "mcp__.*")
    prompting_notifications = ("permission_prompt", "elicitation_dialog", "idle_prompt")

    project_variable = "CLAUDE_PROJECT_DIR"
    subagent_worktree = "/.claude/worktrees/agent-"
    wait_event = "Stop"

    rules_file = "CLAUDE.md"
    project_marker = "CLAUDE.md"

    def can_wait(self) -> bool:
        # With `-p` and in the SDK, Claude Code waits for a background hook before it exits.
        return os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "cli"


class Codex(Vendor):
    name = "codex"
    contributor_names = ("codex", "gpt")

    variables = ("CODEX_THREAD_ID", "CODEX_SANDBOX")
    session_variable = "CODEX_THREAD_ID"
    daemon_subcommand = "app-server"

    settings_file = ".codex/hooks.json"
    user_settings_file = ".codex/hooks.json"
    home_variable = ("CODEX_HOME", ".codex/")
    install_advice = (
        "Codex skips new hooks until you trust the folder, and then the hooks: it asks, or open /hooks in it."
    )
    events = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "tool",
        "Stop": "stop",
        "SessionEnd": "end",
        "PermissionRequest": "notify",
        "Interrupt": "stop",
        "PostToolUse": "tool-end",
    }

    edit_tools = ("apply_patch",)
    shell_tools = ("Bash",)
    prompting_tools = ("mcp__.*",)

    recognition_order = 4
    interrupt_events = ("Interrupt",)

    rules_file = SHARED_RULES_FILE
    project_marker = SHARED_RULES_FILE

    def hook_options(self, event: str) -> dict[str, Any]:
        options = super().hook_options(event)
        # Codex allows these hooks only three seconds, and warns of one that asks for more.
        if event in ("SessionEnd", "Interrupt"):
            options["timeout"] = 3
        return options

    def may_have_sent(self, fields: PayloadFields) -> bool:
        return "turn_id" in fields

    def wake_command(self, session_id: str, text: str) -> list[str]:
        return ["codex", "queue", f"--thread={session_id}", f"--message={text}"]


class Gemini(Vendor):
    name = "gemini"
    contributor_names = ("gemini",)

    variables = ("GEMINI_SESSION_ID", "GEMINI_CLI")
    session_variable = "GEMINI_SESSION_ID"
    session_variable_is_for_hooks = True

    settings_file = ".gemini/settings.json"
    user_settings_file = ".gemini/settings.json"
    home_variable = ("GEMINI_CLI_HOME", "")
    install_advice = f"Gemini CLI {_TOP_FOLDER_ADVICE}; each worktree has to be trusted too."
    events = {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "BeforeTool": "tool",
        "AfterAgent": "stop",
        "SessionEnd": "end",
        "Notification": "notify",
        "AfterTool": "tool-end",
    }

    edit_tools = ("write_file", "replace")
    shell_tools = ("run_shell_command",)
    prompting_tools = ("web_fetch", "ask_user", "mcp_.*")
    searching_edit_tools = ("replace",)

    recognition_order = 3
    prompting_notifications = ("ToolPermission",)
    project_variable = "GEMINI_PROJECT_DIR"
    context_events = ("start", "prompt", "tool-end")

    empty_input = "Type your message or @path/to/file"

    rules_file = "GEMINI.md"
    project_marker = "GEMINI.md"

    def hook_options(self, event: str) -> dict[str, Any]:
        # Gemini counts in milliseconds.
        return {"type": "command", "timeout": 30_000}

    def has_sent(self, fields: PayloadFields) -> bool:
        if fields.get("hook_event_name") in ("AfterAgent", "BeforeAgent", "BeforeTool", "AfterTool"):
            return True
        return fields.get("notification_type") in self.prompting_notifications

    def may_have_sent(self, fields: PayloadFields) -> bool:
        return "timestamp" in fields and bool(os.environ.get(self.session_variable))

    def deny_tool_reply(self, reason: str) -> HookReply:
        return {"decision": "deny", "reason": reason}


class Cursor(Vendor):
    name = "cursor"

    variables = ("CURSOR_AGENT",)

    settings_file = ".cursor/hooks.json"
    user_settings_file = ".cursor/hooks.json"
    # Cursor blocks a tool whose hook succeeds and prints no JSON.
    hook_fallback = "echo '{}'"
    has_nested_hooks = False
    events = {
        "sessionStart": "start",
        "beforeSubmitPrompt": "prompt",
        "preToolUse": "tool",
        "stop": "stop",
        "sessionEnd": "end",
    }

    edit_tools = ("Write", "Delete")
    shell_tools = ("Shell",)
    other_edit_tools = ("StrReplace",)

    recognition_order = 1
    context_events = ("start",)
    # No other reply reaches Cursor between its start and its stop.
    gets_messages_by_denial = True

    empty_input = "→ Add a follow-up"

    rules_file = ".cursor/rules/gatedeck.mdc"
    rules_front_matter = "---\ndescription: What done means here\nalwaysApply: true\n---\n"
    project_marker = ".cursor"

    def hook_options(self, event: str) -> dict[str, Any]:
        return {"timeout": 30}

    def has_sent(self, fields: PayloadFields) -> bool:
        return "conversation_id" in fields or "cursor_version" in fields

    def block_stop_reply(self, reason: str) -> HookReply:
        return {"followup_message": reason}

    def deny_tool_reply(self, reason: str) -> HookReply:
        return {"permission": "deny", "agent_message": reason, "user_message": reason}

    def context_reply(self, their_event: str, text: str) -> HookReply:
        return {"additional_context": text}


class Copilot(Vendor):
    """The CLI, and the agent in VS Code. They run the same hooks, and each reads its own keys of a reply."""

    name = "copilot"
    contributor_names = ("copilot",)

    variables = ("COPILOT_AGENT_SESSION_ID", "COPILOT_CLI")
    session_variable = "COPILOT_AGENT_SESSION_ID"
    # The shell of a subagent has an id of its own.
    has_unreported_sessions = True

    settings_file = ".github/hooks/gatedeck.json"
    user_settings_file = ".copilot/hooks/gatedeck.json"
    home_variable = ("COPILOT_HOME", ".copilot/")
    install_advice = "Copilot runs a repository's hooks only in a folder that you have trusted."
    has_nested_hooks = False
    events = {
        "sessionStart": "start",
        "userPromptSubmitted": "prompt",
        "preToolUse": "tool",
        "agentStop": "stop",
        "sessionEnd": "end",
        "notification": "notify",
        "postToolUse": "tool-end",
    }

    edit_tools = ("create", "edit", "str_replace_editor", "apply_patch")
    shell_tools = ("bash",)
    prompting_tools = ("web_fetch", "ask_user")
    # VS Code calls a hook for every tool, whatever its matcher says.
    other_edit_tools = (
        *("create_file", "replace_string_in_file", "multi_replace_string_in_file"),
        *("insert_edit_into_file", "edit_notebook_file", "editFiles"),
    )
    other_shell_tools = ("run_in_terminal",)

    recognition_order = 2
    context_events = ("start", "tool", "tool-end")

    empty_input = r"─\n❯ *\n─"

    def hook_options(self, event: str) -> dict[str, Any]:
        return {"type": "command", "timeoutSec": 30}

    def has_sent(self, fields: PayloadFields) -> bool:
        return "sessionId" in fields

    def may_have_sent(self, fields: PayloadFields) -> bool:
        # Copilot adds a timestamp when it runs Claude's hooks, but Gemini's payloads have one too.
        return "timestamp" in fields and not Gemini().may_have_sent(fields)

    def block_stop_reply(self, reason: str) -> HookReply:
        block = super().block_stop_reply(reason)
        return block | {"hookSpecificOutput": {"hookEventName": "Stop", **block}}

    def deny_tool_reply(self, reason: str) -> HookReply:
        return {"permissionDecision": "deny", "permissionDecisionReason": reason} | super().deny_tool_reply(reason)

    def context_reply(self, their_event: str, text: str) -> HookReply:
        return {"additionalContext": text} | super().context_reply(their_event, text)


class OpenCode(Vendor):
    name = "opencode"
    # The plugin sets the first.
    variables = ("OPENCODE_SESSION_ID", "OPENCODE")
    session_variable = "OPENCODE_SESSION_ID"

    settings_file = ".opencode/plugins/gatedeck.js"
    user_settings_file = ".config/opencode/plugins/gatedeck.js"
    home_variable = ("XDG_CONFIG_HOME", ".config/")
    plugin_source = "opencode.js"
    generated_files = tuple(
        f".opencode/{name}" for name in (".gitignore", "package.json", "package-lock.json", "bun.lock")
    )

    edit_tools = ("edit", "write", "multiedit", "patch", "apply_patch")
    shell_tools = ("bash",)
    context_events = ("start", "prompt", "tool-end")

    rules_file = SHARED_RULES_FILE
    project_marker = ".opencode"

    def can_wait(self) -> bool:
        return True


class Cline(Vendor):
    name = "cline"
    variables = ("CLINE_ACTIVE",)
    rules_file = ".clinerules/gatedeck.md"
    # The rules may still be one file, where the folder would go.
    legacy_rules_file = ".clinerules"
    project_marker = ".clinerules"


class Continue(Vendor):
    name = "continue"
    rules_file = ".continue/rules/gatedeck.md"
    rules_front_matter = "---\nname: gatedeck\nalwaysApply: true\n---\n"
    project_marker = ".continue"


class Aider(Vendor):
    name = "aider"
    rules_file = ".aider-mission.md"
    rules_list = (".aider.conf.yml", "read")
    project_marker = ".aider.conf.yml"
