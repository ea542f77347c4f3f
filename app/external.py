"""Starts other programs for the user: the editor, and the desktop's viewer for a file."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress

from gatedeck.domain.errors import GatedeckError

_EDITORS_WITH_PLUS_LINE = ("vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak", "hx")


def _editor_command(path: str, line: int | None) -> list[str]:
    words = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi")
    name = os.path.basename(words[0])
    if line and name in ("code", "codium", "cursor"):
        return [*words, "--goto", f"{path}:{line}"]
    if line and name in _EDITORS_WITH_PLUS_LINE:
        return [*words, f"+{line}", path]
    return [*words, path]


def run_editor(path: str, line: int | None) -> None:
    try:
        subprocess.run(_editor_command(path, line), check=False)
    except (OSError, ValueError, IndexError) as error:
        raise GatedeckError(f"cannot start the editor: {error}; set $VISUAL or $EDITOR") from None


def open_files(paths: Iterable[str]) -> None:
    for path in paths:
        _open(path)


def _opener() -> str:
    if sys.platform == "darwin":
        return "open"
    return shutil.which("wslview") or "xdg-open"


def _open(path: str) -> None:
    """Opens a file in the desktop's default program for it."""
    opener = _opener()
    quiet = subprocess.DEVNULL
    try:
        process = subprocess.Popen([opener, path], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
        with suppress(subprocess.TimeoutExpired):
            if process.wait(timeout=1) != 0:
                raise GatedeckError(f"{opener} could not open {path}")
    except OSError:
        raise GatedeckError(f"there is no {opener} here to open {path}") from None
