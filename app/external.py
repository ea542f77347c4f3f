"""The programs that the dashboard hands over to."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress

from gatedeck.domain.errors import GatedeckError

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


def open_files(paths: Iterable[str]) -> None:
    for path in paths:
        _open(path)


def _open(path: str) -> None:
    """In the desktop's own program for it."""
    opener = "open" if sys.platform == "darwin" else shutil.which("wslview") or "xdg-open"
    quiet = subprocess.DEVNULL
    try:
        opening = subprocess.Popen([opener, path], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
        with suppress(subprocess.TimeoutExpired):
            if opening.wait(1):
                raise GatedeckError(f"{opener} could not open {path}")
    except OSError:
        raise GatedeckError(f"there is no {opener} here to open {path}") from None
