"""`Vendor` declares all that gatedeck needs to know about one coding agent."""

from collections.abc import Mapping
from typing import Any

PayloadFields = Mapping[str, Any]
HookReply = dict[str, Any]

# `gatedeck hook wait` exits with this code to wake its session. An older gatedeck exits with 2 on that unknown event.
WAKE_CODE = 75

# Several agents read their rules from this file.
SHARED_RULES_FILE = "AGENTS.md"


class Vendor:
    """A subclass describes one coding agent, and overrides only what differs from these defaults.

    The defaults follow the hook protocol that Claude Code introduced and that other agents copy.
    """

    # The name on the command line and in records.
    name = ""
    # Words that stand for it in a list of a project's contributors.
    contributor_names: tuple[str, ...] = ()

    # --- Its shells and processes

    # Variables that it sets in the shells that it starts.
    variables: tuple[str, ...] = ()
    # Variables that a human's shell may have too. They count only after every vendor's `variables`.
    weak_variables: tuple[str, ...] = ()
    # The variable that holds the id of its session.
    session_variable = ""
    # Whether that variable is meant for its hooks. If so, it counts after those that are meant for shells.
    session_variable_is_for_hooks = False
    # Whether one of its shells can have a session id that none of its hooks report.
    has_unreported_sessions = False
    # The subcommand of a daemon that runs the hooks of all its sessions.
    daemon_subcommand = ""

    @property
    def process_names(self) -> tuple[str, ...]:
        """Returns the names that tmux may show for a pane that runs this agent."""
        return self.name, "node"

    # --- What `install` writes

    # The files for its hooks, in a project and in the home folder. Without them, `install` does not offer it.
    settings_file = ""
    user_settings_file = ""
    # The variable that moves its folder out of the home folder, and the part of a path there that it replaces.
    home_variable: tuple[str, str] | None = None
    # If it has plugins in place of hooks: the file in this package that is installed as its `settings_file`.
    plugin_source = ""
    # The git-ignored files that it writes in a project by itself, and writes again if they are gone.
    generated_files: tuple[str, ...] = ()
    skills_folder = ".agents/skills"
    # What the user must know after `install`.
    install_advice = ""
    # Its events, each with the event of `gatedeck hook` that answers it. They are written in this order.
    events: Mapping[str, str] = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "tool",
        "Stop": "stop",
        "SessionEnd": "end",
        "PostToolUse": "tool-end",
    }
    # Whether an event lists groups of hooks. If not, it lists the hooks themselves, and the file has a version.
    has_nested_hooks = True
    # What its hooks run if gatedeck fails or is missing. Some agents take a failed hook for a refusal.
    hook_fallback = "true"

    def hook_options(self, event: str) -> dict[str, Any]:
        """Returns the keys, other than the command, of the hook for one of its events."""
        return {"type": "command", "timeout": 30}

    # --- Its tools

    # The hook before a tool is installed for these.
    edit_tools: tuple[str, ...] = ()
    shell_tools: tuple[str, ...] = ()
    # Patterns for the other tools at which it may wait for its user. The hook after a tool shows that the wait is over.
    prompting_tools: tuple[str, ...] = ()
    # Tools that count when a hook reports them, though `install` does not ask for them.
    other_edit_tools: tuple[str, ...] = ()
    other_shell_tools: tuple[str, ...] = ()
    # Edit tools that search for a file which is not at the given path.
    searching_edit_tools: tuple[str, ...] = ()

    # --- Its payloads

    # If several vendors recognise a payload, the one with the lowest number gets it.
    recognition_order = 0
    # Its events that report an interruption by the user.
    interrupt_events: tuple[str, ...] = ()
    # Its types of notification that ask for a human.
    prompting_notifications: tuple[str, ...] = ()
    # The variable in which its hooks get the folder that the session began in.
    project_variable = ""
    # What the path of a worktree has in it, if the agent made that for one subagent.
    subagent_worktree = ""

    def has_sent(self, fields: PayloadFields) -> bool:
        """Returns whether a payload is surely this agent's, whichever agent the hook was installed for."""
        return False

    def may_have_sent(self, fields: PayloadFields) -> bool:
        """Returns whether a payload looks like this agent's. This counts only if nothing else names the sender."""
        return False

    # --- Our replies

    # The events of `gatedeck hook` whose reply can give it text without blocking it.
    context_events: tuple[str, ...] = ("start", "prompt", "tool", "tool-end")
    # Whether a tool call must be denied to get a message to it.
    gets_messages_by_denial = False

    def block_stop_reply(self, reason: str) -> HookReply:
        """Returns the reply that makes the agent go on working."""
        return {"decision": "block", "reason": reason}

    def deny_tool_reply(self, reason: str) -> HookReply:
        """Returns the reply that refuses a tool call."""
        denial = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": denial}

    def context_reply(self, their_event: str, text: str) -> HookReply:
        """Returns the reply that adds text to the agent's context, for one of `context_events`."""
        return {"hookSpecificOutput": {"hookEventName": their_event, "additionalContext": text}}

    # --- Waking a session that has stopped

    # The event at which its hooks start `gatedeck hook wait`. A plugin starts that by itself.
    wait_event = ""
    # A pattern that its screen matches only while its input box is empty and no dialog is open.
    empty_input = ""

    def can_wait(self) -> bool:
        """Returns whether `gatedeck hook wait` runs in the background here, so that its exit wakes the session."""
        return False

    def wake_command(self, session_id: str, text: str) -> list[str]:
        """Returns its own command that prompts a running session, if it has one."""
        return []

    # --- What `export` writes

    # The file from which it reads a project's rules. Without one, `export` does not offer it.
    rules_file = ""
    # The text with which a new rules file begins.
    rules_front_matter = ""
    # An older file that takes the place of `rules_file` in a project that has it.
    legacy_rules_file = ""
    # A YAML file and its key, if it reads only the rules files that are listed there.
    rules_list: tuple[str, str] | None = None
    # A file or folder at the top of a project which shows that the project uses this agent.
    project_marker = ""


class UnknownVendor(Vendor):
    """This class stands for an agent of which gatedeck knows only the name."""

    def __init__(self, name: str) -> None:
        self.name = name
