"""Talks to tmux. It may be absent or hung, so each call has a short timeout, and a failed call does not raise."""

import os
import re
import subprocess
import time
from collections.abc import Iterable, Sequence

from gatedeck.domain.errors import RefusedError
from gatedeck.domain.model.agents import GONE, Agent, Session
from gatedeck.domain.system.environment import clean_environment, without_agent_variables
from gatedeck.domain.system.location import current_location
from gatedeck.domain.text import literal, one_line
from gatedeck.domain.vendors.registry import vendor_named

_TIMEOUT_SECONDS = 1
_START_SECONDS = 10
# A program takes an Enter that comes at once for a part of pasted text.
_TYPING_PAUSE_SECONDS = 0.3
_INPUT_BOX_LINES = 8
_MESSAGE_MILLISECONDS = "4000"


def _call(
    socket: str, *words: str, text: str = "", seconds: float = _TIMEOUT_SECONDS
) -> "subprocess.CompletedProcess[str] | None":
    """Without a socket, it calls the user's default server."""
    server = ("-S", socket) if socket else ()
    try:
        return subprocess.run(
            ["tmux", "-u", *server, *words],
            # A server that this call starts gives its variables to every later pane.
            env=without_agent_variables(clean_environment()),
            input=text,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=seconds,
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


def capture(socket: str, pane: str, lines: int = 40) -> str:
    shown = _call(socket, "capture-pane", "-p", "-t", pane)
    if shown is None:
        return ""
    return "\n".join(shown.stdout.rstrip().split("\n")[-lines:])


def screen_of(agent: Agent) -> str:
    pane = _pane_of(agent)
    return capture(agent.session.socket, pane) if pane else ""


def type_into_empty_input(session: Session, empty_input: str, text: str) -> bool:
    """Types a line, only if the pane shows its program's empty input box and no client has that pane in front."""
    if not (empty_input and _has_pane(session)):
        return False
    target = ("-t", session.pane)
    state = _call(session.socket, "display-message", "-p", *target, "#{pane_in_mode}#{synchronize-panes}#{pane_dead}")
    clients = _call(session.socket, "list-clients", "-F", "#{pane_id}")
    if not (state and clients) or state.stdout.strip() != "000" or session.pane in clients.stdout.split():
        return False
    if not re.search(empty_input, capture(session.socket, session.pane, _INPUT_BOX_LINES)):
        return False
    _call(session.socket, "send-keys", *target, "-l", text)
    time.sleep(_TYPING_PAUSE_SECONDS)
    _call(session.socket, "send-keys", *target, "Enter")
    return True


def open_window(socket: str, session_name: str, title: str, command: Sequence[str]) -> tuple[str, str]:
    """Runs a command of several words, without a shell, in a new window. Gives its server's socket and its session.

    The window goes in this process's own session if it has one on that server, or else in the one of this name.
    """
    here = current_location()
    session_name = re.sub(r"[^\w-]", "-", session_name)
    session = f"={session_name}:"
    if here.socket and socket in ("", here.socket):
        socket = here.socket
        shown = _call(socket, "display-message", "-p", *(("-t", here.pane) if here.pane else ()), "#{session_id}")
        session = f"{shown.stdout.strip()}:" if shown and shown.stdout.strip() else session
    # A word that ends in a semicolon would end tmux's command.
    words = [re.sub(r";$", r"\\;", word) for word in (plain(title), *command)]
    window = ("-d", "-P", "-F", "#{socket_path}\t#{session_name}", "-n", words[0], "--", *words[1:])
    # Another launch may make the session in between, so the first way is tried again.
    for way in (("new-window", "-t", session), ("new-session", "-s", session_name), ("new-window", "-t", session)):
        opened = _call(socket, *way, *window, seconds=_START_SECONDS)
        if opened is None:
            raise RefusedError("tmux does not answer; with --headless, an agent needs no tmux")
        if not opened.returncode:
            socket, _, session_name = opened.stdout.removesuffix("\n").rpartition("\t")
            return socket, session_name
    raise RefusedError(f"tmux cannot open a window: {one_line(opened.stderr if opened else '')}")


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
