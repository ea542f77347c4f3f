"""Talks to tmux. It may be absent or hung, so each call has a short timeout, and a failed call does not raise."""

import os
import re
import subprocess
from collections.abc import Iterable

from gatedeck.domain.errors import RefusedError
from gatedeck.domain.model.agents import GONE, Agent, Session
from gatedeck.domain.system.location import current_location
from gatedeck.domain.text import literal, one_line
from gatedeck.domain.vendors.registry import vendor_named

_TIMEOUT_SECONDS = 1
_MESSAGE_MILLISECONDS = "4000"


def _call(socket: str, *words: str, text: str = "") -> "subprocess.CompletedProcess[str] | None":
    try:
        return subprocess.run(
            ["tmux", "-u", "-S", socket, *words],
            input=text,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None


def version() -> str:
    """Gives a line such as `tmux 3.3a`. No server is asked."""
    done = _call("", "-V")
    return done.stdout.strip() if done else ""


def plain(text: str) -> str:
    """Escapes text so that tmux does not read it as a format."""
    return literal(text).replace("#", "##")


def _has_pane(session: Session) -> bool:
    return bool(session.socket and re.fullmatch(r"%\d+", session.pane))


def closed_panes(sessions: Iterable[Session]) -> frozenset[tuple[str, str]]:
    """Finds the panes that their server no longer has, or whose server has ended.

    If a server does not answer, its panes count as open.
    """
    wanted = {(session.socket, session.pane) for session in sessions if _has_pane(session)}
    closed = set()
    for socket in {socket for socket, _ in wanted}:
        listed = _call(socket, "list-panes", "-a", "-F", "#{?pane_dead,,#{pane_id}}")
        if listed and (not listed.returncode or re.search("no server|No such file", listed.stderr)):
            closed |= {pane for pane in wanted if pane[0] == socket and pane[1] not in listed.stdout.split()}
    return frozenset(closed)


def _pane_of(agent: Agent) -> str:
    """Finds an agent's pane.

    If its hooks cannot tell, this is the pane that runs the agent's program in its worktree, provided that there is
    only one.
    """
    session = agent.session
    if _has_pane(session):
        return session.pane
    if not session.socket or session.state == GONE:
        return ""
    listed = _call(session.socket, "list-panes", "-a", "-F", "#{pane_id} #{pane_current_command} #{pane_current_path}")
    if listed is None:
        return ""
    rows = re.findall(r"(?m)^(%\d+) (\S+) (.*)$", listed.stdout)
    programs = vendor_named(session.agent).process_names
    inside = [
        (pane, path)
        for pane, program, path in rows
        if program in programs and f"{path}/".startswith(f"{agent.worktree}/")
    ]
    # Worktrees can lie within another, and a grouped session lists a pane twice.
    panes = {pane for pane, path in inside if path == agent.worktree} or {pane for pane, _ in inside}
    return panes.pop() if len(panes) == 1 else ""


def screen_of(agent: Agent, lines: int = 40) -> str:
    pane = _pane_of(agent)
    if not pane:
        return ""
    shown = _call(agent.session.socket, "capture-pane", "-p", "-t", pane)
    if shown is None:
        return ""
    return "\n".join(shown.stdout.rstrip().split("\n")[-lines:])


def jump_to(agent: Agent) -> None:
    session = agent.session
    pane = _pane_of(agent)
    if not session.socket:
        raise RefusedError(f"this {session.agent} is not in a tmux pane")
    if not pane:
        raise RefusedError(
            f"this {session.agent} does not tell its pane, and no single pane in {agent.worktree} runs one"
        )
    target = ("-t", pane)
    selected = _call(session.socket, "select-window", *target, ";", "select-pane", *target)
    if selected is None:
        raise RefusedError(f"cannot go to {pane}: tmux is silent")
    if selected.returncode:
        raise RefusedError(f"cannot go to {pane}: {one_line(selected.stderr)}")
    if current_location().socket != session.socket:
        raise RefusedError(f"{pane} is selected; to see it: tmux -S {session.socket} attach -t {pane}")
    _call(session.socket, "switch-client", *target)


def is_popup() -> bool:
    return bool(os.environ.get("TMUX")) and not os.environ.get("TMUX_PANE")


def announce(text: str) -> None:
    if socket := current_location().socket:
        # A message is a format for strftime too.
        message = plain(f"gatedeck: {one_line(text, 160)}").replace("%", "%%")
        _call(socket, "display-message", "-d", _MESSAGE_MILLISECONDS, f"{message} ")


def fill_buffer(text: str) -> None:
    """Copies text to tmux's buffer. By default, tmux ignores the terminal's own way of copying."""
    if socket := current_location().socket:
        _call(socket, "load-buffer", "-w", "-", text=text)
