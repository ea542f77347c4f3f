"""Where each agent reads its hooks and skills, and our entries in its settings."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

_OURS = r"gatedeck'? hook [a-z-]+ --agent "


class Wiring(NamedTuple):
    """`events` has, for each of the agent's events, ours and what it matches. `entry` is the rest of a hook's keys."""

    file: str
    user_file: str
    events: Mapping[str, tuple[str, str]]
    entry: Mapping[str, Any]
    is_nested: bool = True
    skills: str = ".agents/skills"
    advice: str = ""
    # The events for which it allows a hook only three seconds, and warns of one that asks for more.
    hurried: Sequence[str] = ()


def _events(names: str, tools: str, after: tuple[str, str] = ("", ""), **more: str) -> dict[str, tuple[str, str]]:
    """`after` has the event that follows a tool, and the other tools for which the agent may ask its human."""
    pairs = [*zip(names.split(), ("start", "prompt", "tool", "stop", "end"), strict=True), *more.items()]
    events = {theirs: (ours, tools if ours == "tool" else "") for theirs, ours in pairs}
    return events | ({after[0]: ("tool-end", f"{tools}|{after[1]}")} if after[0] else {})


_AT_THE_TOP = "runs a project's hooks only when started in its top folder, and once you trust that"

WIRINGS = {
    "claude": Wiring(
        ".claude/settings.json",
        ".claude/settings.json",
        _events(
            "SessionStart UserPromptSubmit PreToolUse Stop SessionEnd",
            "Edit|Write|MultiEdit|NotebookEdit|Bash",
            ("PostToolUse", "WebFetch|WebSearch|AskUserQuestion|ExitPlanMode|mcp__.*"),
            Notification="notify",
        ),
        {"type": "command", "timeout": 30},
        skills=".claude/skills",
        advice=f"Claude Code {_AT_THE_TOP}.",
    ),
    "codex": Wiring(
        ".codex/hooks.json",
        ".codex/hooks.json",
        _events(
            "SessionStart UserPromptSubmit PreToolUse Stop SessionEnd",
            "apply_patch|Bash",
            ("PostToolUse", "mcp__.*"),
            PermissionRequest="notify",
            Interrupt="stop",
        ),
        {"type": "command", "timeout": 30},
        hurried=("SessionEnd", "Interrupt"),
        advice="Codex skips new hooks until you trust the folder, and then the hooks: it asks, or open /hooks in it.",
    ),
    "gemini": Wiring(
        ".gemini/settings.json",
        ".gemini/settings.json",
        _events(
            "SessionStart BeforeAgent BeforeTool AfterAgent SessionEnd",
            "write_file|replace|run_shell_command",
            ("AfterTool", "web_fetch|ask_user|mcp_.*"),
            Notification="notify",
        ),
        {"type": "command", "timeout": 30_000},
        advice=f"Gemini CLI {_AT_THE_TOP}; each worktree has to be trusted too.",
    ),
    "cursor": Wiring(
        ".cursor/hooks.json",
        ".cursor/hooks.json",
        _events("sessionStart beforeSubmitPrompt preToolUse stop sessionEnd", "Write|Delete|Shell"),
        {"timeout": 30},
        is_nested=False,
    ),
    "copilot": Wiring(
        ".github/hooks/gatedeck.json",
        ".copilot/hooks/gatedeck.json",
        _events(
            "sessionStart userPromptSubmitted preToolUse agentStop sessionEnd",
            "create|edit|str_replace_editor|apply_patch|bash",
            ("postToolUse", "web_fetch|ask_user"),
            notification="notify",
        ),
        {"type": "command", "timeoutSec": 30},
        is_nested=False,
        advice="Copilot runs a repository's hooks only in a folder that you have trusted.",
    ),
}


class MalformedError(ValueError):
    pass


def _without_duplicates(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) != len(pairs):
        raise MalformedError("it has a key twice")
    return found


def read_settings(content: bytes | None) -> dict[str, Any]:
    try:
        settings = json.loads(content, object_pairs_hook=_without_duplicates) if content and content.strip() else {}
    except (ValueError, RecursionError) as error:
        raise MalformedError(f"it is not plain JSON ({error})") from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict):
        raise MalformedError("it is not an object with `hooks` as an object")
    return dict(settings)


def write_settings(settings: Mapping[str, Any], like: bytes | None) -> bytes:
    """With the indentation and line ends of the file that it replaces."""
    indent = re.search(rb"\n([ \t]+)\S", like or b"")
    text = json.dumps(settings, indent=indent[1].decode() if indent else 2, ensure_ascii=False) + "\n"
    return text.replace("\n", "\r\n" if b"\r\n" in (like or b"") else "\n").encode(errors="backslashreplace")


def _is_ours(entry: Any) -> bool:
    return isinstance(entry, dict) and bool(re.search(_OURS, str(entry.get("command"))))


def _others(entries: list[Any]) -> list[Any]:
    kept = []
    for entry in (entry for entry in entries if not _is_ours(entry)):
        inner = entry.get("hooks") if isinstance(entry, dict) else None
        if not isinstance(inner, list) or not any(map(_is_ours, inner)):
            kept.append(entry)
        elif rest := _others(inner):
            kept.append(entry | {"hooks": rest})
    return kept


def unwired(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Less our hooks, and less whatever held nothing but them."""
    before = settings.get("hooks", {})
    hooks = {event: _others(entries) if isinstance(entries, list) else entries for event, entries in before.items()}
    hooks = {event: entries for event, entries in hooks.items() if entries != [] or before[event] == []}
    if hooks or not before:
        return {**settings, "hooks": hooks} if before else dict(settings)
    return {key: value for key, value in settings.items() if key != "hooks"}


def wired(settings: Mapping[str, Any], agent: str, program: str = "gatedeck") -> dict[str, Any]:
    wiring, hooks = WIRINGS[agent], dict(settings.get("hooks", {}))
    for event, (ours, tools) in wiring.events.items():
        # Some agents take a failed hook for a refusal, and a colleague may not have gatedeck at all.
        hook = {**wiring.entry, "command": f'{program} hook {ours} --agent {agent} --pid="$PPID" || true'}
        hook |= {"timeout": 3} if event in wiring.hurried else {}
        entry = ({"matcher": tools} if tools else {}) | ({"hooks": [hook]} if wiring.is_nested else hook)
        if not isinstance(entries := hooks.get(event, []), list):
            raise MalformedError(f"hooks.{event} is not a list")
        hooks[event] = entries if entry in entries else [*_others(entries), entry]
    return ({} if wiring.is_nested or "version" in settings else {"version": 1}) | {**settings, "hooks": hooks}
