"""How each agent's program is started, and what its output says of a turn. No hook imports this."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from gatedeck.domain.model.launching.launch import ALL, EDITS, LaunchSettings

Event = Mapping[str, Any]

_READABLE_KEYS = ("text", "command", "file_path", "filePath")


class TurnReport(NamedTuple):
    """What a headless turn has said of itself. `cost` is in US dollars, and `denied` names tools."""

    cost: float = 0
    error: str = ""
    denied: Sequence[str] = ()


def _field(event: object, *keys: str) -> Any:
    for key in keys:
        event = event.get(key) if isinstance(event, dict) else None
    return event


def _amount(value: object) -> float:
    return float(value) if isinstance(value, int | float) and value > 0 else 0


def readable_texts(value: object) -> Iterator[str]:
    """Gives what an event has for a person to read: the agent's words, its commands and the files that it touches."""
    if isinstance(value, list):
        for item in value:
            yield from readable_texts(item)
    elif isinstance(value, dict):
        for key, inner in value.items():
            if key in _READABLE_KEYS and isinstance(inner, str):
                yield inner
            else:
                yield from readable_texts(inner)


class Program:
    """A subclass describes one vendor's program. This class stands for any other, which may report as Claude does."""

    # The names that it goes by on the PATH.
    names: tuple[str, ...] = ()
    # The flags for each choice of `--permissions`, and those that waive its questions of trust.
    permission_flags: Mapping[str, Sequence[str]] = {}
    trust_flags: Sequence[str] = ()
    # Whether the cost that a resumed session reports includes that of its earlier turns.
    reports_session_cost = False

    def arguments(self, settings: LaunchSettings, prompt: str, session_id: str) -> list[str]:
        """Gives its arguments. With `session_id`, it goes on with that session."""
        raise NotImplementedError

    def can_resume(self, settings: LaunchSettings) -> bool:
        return True

    def flags(self, settings: LaunchSettings) -> list[str]:
        trust = self.trust_flags if settings.trust else ()
        return [*self.permission_flags.get(settings.permissions, ()), *trust, *settings.arguments]

    def with_event(self, report: TurnReport, event: Event) -> TurnReport:
        """Adds one line of its headless output to the report."""
        if "total_cost_usd" in event:
            report = report._replace(cost=_amount(event["total_cost_usd"]))
        if event.get("type") != "result":
            return report
        if event.get("is_error"):
            report = report._replace(error=str(event.get("result") or event.get("subtype")))
        denials = event.get("permission_denials")
        if isinstance(denials, list):
            report = report._replace(denied=sorted({str(_field(one, "tool_name")) for one in denials}))
        return report


class ClaudeProgram(Program):
    names = ("claude",)
    reports_session_cost = True
    permission_flags = {
        EDITS: ("--permission-mode=acceptEdits", "--allowedTools=Bash(gatedeck *)"),
        ALL: ("--permission-mode=bypassPermissions",),
    }

    def arguments(self, settings: LaunchSettings, prompt: str, session_id: str) -> list[str]:
        words = self.flags(settings)
        if settings.headless:
            words += ["-p", "--output-format=stream-json", "--verbose"]
        if settings.headless and settings.budget:
            words.append(f"--max-budget-usd={settings.budget:.4f}")
        if session_id:
            words.append(f"--resume={session_id}")
        return [*words, "--", prompt]


class CodexProgram(Program):
    names = ("codex",)
    permission_flags = {EDITS: ("--sandbox=workspace-write",), ALL: ("--dangerously-bypass-approvals-and-sandbox",)}
    trust_flags = ("--dangerously-bypass-hook-trust",)

    def arguments(self, settings: LaunchSettings, prompt: str, session_id: str) -> list[str]:
        # The daemon would run the hooks with the variables of whichever pane started it.
        mode = ["exec", "--json"] if settings.headless else ["--no-daemon"]
        resume = ["resume", session_id] if session_id else []
        return [*mode, *self.flags(settings), *resume, "--", prompt]

    def with_event(self, report: TurnReport, event: Event) -> TurnReport:
        if event.get("type") == "turn.failed":
            return report._replace(error=str(_field(event, "error", "message")))
        return report


class GeminiProgram(Program):
    names = ("gemini",)
    permission_flags = {EDITS: ("--approval-mode=auto_edit",), ALL: ("--approval-mode=yolo",)}
    trust_flags = ("--skip-trust",)

    def arguments(self, settings: LaunchSettings, prompt: str, session_id: str) -> list[str]:
        words = self.flags(settings)
        # It keeps its sessions by folder, and takes no id here.
        if session_id:
            words.append("--resume=latest")
        if settings.headless:
            return [*words, f"--prompt={prompt}"]
        return [*words, f"--prompt-interactive={prompt}"]


class CopilotProgram(Program):
    names = ("copilot",)
    permission_flags = {EDITS: ("--allow-tool=write", "--allow-tool=shell(gatedeck:*)"), ALL: ("--allow-all",)}
    # It takes this only for a new, headless session.
    trust_flags = ("--trust-folder",)

    def can_resume(self, settings: LaunchSettings) -> bool:
        return not (settings.trust and settings.headless)

    def arguments(self, settings: LaunchSettings, prompt: str, session_id: str) -> list[str]:
        words = self.flags(settings._replace(trust=settings.trust and settings.headless))
        if session_id:
            words.append(f"--resume={session_id}")
        return [f"--prompt={prompt}" if settings.headless else f"--interactive={prompt}", *words]


class CursorProgram(Program):
    names = ("cursor-agent", "agent")
    permission_flags = {ALL: ("--force",)}
    trust_flags = ("--trust",)

    def arguments(self, settings: LaunchSettings, prompt: str, session_id: str) -> list[str]:
        words = self.flags(settings)
        if settings.headless:
            words += ["-p", "--output-format", "stream-json"]
        if session_id:
            words += ["--resume", session_id]
        return [prompt, *words]


class OpenCodeProgram(Program):
    names = ("opencode",)
    permission_flags = {ALL: ("--auto",)}

    def arguments(self, settings: LaunchSettings, prompt: str, session_id: str) -> list[str]:
        words = self.flags(settings)
        if session_id:
            words.append(f"--session={session_id}")
        if settings.headless:
            return ["run", "--format=json", *words, "--", prompt]
        return [*words, f"--prompt={prompt}"]

    def with_event(self, report: TurnReport, event: Event) -> TurnReport:
        if event.get("type") == "error":
            return report._replace(
                error=str(_field(event, "error", "data", "message") or _field(event, "error", "name"))
            )
        if event.get("type") == "step_finish":
            return report._replace(cost=report.cost + _amount(_field(event, "part", "cost")))
        return report


PROGRAMS: Mapping[str, Program] = {
    "claude": ClaudeProgram(),
    "codex": CodexProgram(),
    "gemini": GeminiProgram(),
    "copilot": CopilotProgram(),
    "cursor": CursorProgram(),
    "opencode": OpenCodeProgram(),
}
