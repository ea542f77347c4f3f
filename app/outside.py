"""The programs that the dashboard hands over to: the editor, and tmux's paste buffer."""

import os
import shlex
import subprocess
from contextlib import suppress

from ..domain.errors import GatedeckError

_TAKE_PLUS_LINE = ("vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak", "hx")


def _editor_command(path: str, line: int | None) -> list[str]:
    words = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi")
    name = os.path.basename(words[0])
    if line and name in ("code", "codium", "cursor"):
        return [*words, "--goto", f"{path}:{line}"]
    return [*words, *([f"+{line}"] if line and name in _TAKE_PLUS_LINE else []), path]


def run_editor(path: str, line: int | None) -> None:
    try:
        subprocess.run(_editor_command(path, line), check=False)
    except (OSError, ValueError, IndexError) as error:
        raise GatedeckError(f"cannot start the editor: {error}; set $VISUAL or $EDITOR") from None


def fill_tmux_buffer(text: str) -> None:
    """By default tmux ignores the terminal's own way of copying."""
    if os.environ.get("TMUX"):
        with suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(
                ["tmux", "load-buffer", "-w", "-"], input=text.encode(errors="replace"), capture_output=True, timeout=1
            )
