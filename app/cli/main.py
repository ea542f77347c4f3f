"""The `gatedeck` command, and the one boundary at which errors become messages and exit codes."""

from __future__ import annotations

import gc
import io
import os
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from gatedeck.domain import api

if TYPE_CHECKING:
    from argparse import Namespace

INTERRUPTED = 130
BROKEN_PIPE = 141
_ALWAYS_EVALUATE = ("status", "check", "hook stop", "hook start")
_FREQUENT_COMMANDS = ("status", "check", "next", "hook")


def _start_logging(args: Namespace) -> None:
    import logging

    from gatedeck.domain.text import literal

    handlers: list[logging.Handler] = []
    if args.verbose:
        handlers.append(logging.StreamHandler())
    if args.log_file:
        handlers.append(logging.FileHandler(args.log_file, encoding="utf-8"))
    logging.basicConfig(format="%(asctime)s %(message)s", handlers=handlers)
    log = logging.getLogger("gatedeck")
    log.setLevel(logging.DEBUG)
    log.debug("%s in %s", args.command or "gatedeck", literal(os.path.abspath(args.directory)))
    api.trace_git(lambda line: log.debug("%s", literal(line)))


def _open_dashboard(directory: str, *, of_all: bool = False) -> int:
    from gatedeck.app.dashboard.startup import open_dashboard

    return open_dashboard(directory, of_all=of_all)


def _run(words: list[str], began: float) -> int:
    match words:
        # This is the form that `install` writes. It runs on every tool call, so it skips argparse.
        case ["hook", event, "--agent", agent, pid] if pid.startswith("--pid="):
            from gatedeck.app.hooks.main import AGENT_EVENTS, answer

            if event in AGENT_EVENTS:
                return answer(event, agent, pid.removeprefix("--pid="), ".", began)
    from gatedeck.app.cli.terminal import Terminal

    if not words and Terminal(as_json=False, no_ui=False).can_draw:
        return _open_dashboard(".")
    from gatedeck.app.cli.arguments import parse

    command_class, args = parse(words)
    args.began = began
    if args.verbose or args.log_file:
        _start_logging(args)
    command = command_class(args, Terminal(as_json=args.json, no_ui=args.no_ui))
    if args.command is None and command.terminal.can_draw:
        return _open_dashboard(command.first_workspace().root, of_all=args.all)
    return command.run()


def _is_hook(words: list[str]) -> bool:
    previous = ""
    for word in words:
        is_option_value = previous in ("-C", "--log-file")
        if not is_option_value and not word.startswith("-"):
            return word == "hook"
        previous = word
    return False


def _fail(message: str, code: int, words: list[str]) -> int:
    from gatedeck.app.cli.terminal import Terminal
    from gatedeck.domain.model.board import Board
    from gatedeck.domain.model.definitions import Problem

    terminal = Terminal(as_json="--json" in words, no_ui=True)
    terminal.err.line(f"gatedeck: {message}")
    if _is_hook(words):
        # An agent takes any other exit code for a refusal, and a fault of ours must not trap it.
        terminal.json({})
        return 0
    if terminal.as_json:
        # The error has the shape of a board, so that a script which reads `done` finds it false.
        with suppress(OSError):
            terminal.json(Board(problems=[Problem("error", ".", None, message)]).as_json() | {"error": message})
    return code


def _crash_log() -> str:
    import tempfile
    import traceback

    with tempfile.NamedTemporaryFile(
        "w", prefix="gatedeck-crash-", suffix=".log", delete=False, errors="backslashreplace"
    ) as log:
        traceback.print_exc(file=log)
    return log.name


def run_command(words: list[str]) -> int:
    began = time.time()
    from gatedeck.domain.errors import BUG, GatedeckError

    try:
        code = _run(words, began)
        sys.stdout.flush()
    except GatedeckError as error:
        return _fail(str(error), error.exit_code, words)
    except KeyboardInterrupt:
        return _fail("interrupted", INTERRUPTED, words)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    except OSError as error:
        return _fail(f"{error.filename or 'cannot go on'}: {error.strerror or error}", GatedeckError.exit_code, words)
    except Exception as error:
        # Python 3.11 wraps a Ctrl-C that comes while a class is being made.
        if isinstance(error.__cause__, KeyboardInterrupt):
            return _fail("interrupted", INTERRUPTED, words)
        return _fail(f"a bug in gatedeck: {error!r}; the traceback is in {_crash_log()}", BUG, words)
    return code


def _restart_in_utf8() -> None:
    """Definitions and agents' payloads are UTF-8, so a path matches them only if it is decoded in the same way."""
    if sys.getfilesystemencoding() != "utf-8":
        options = ("-X", "utf8", "-X", f"terminal_encoding={sys.stdout.encoding}")
        os.execv(sys.executable, [sys.executable, *options, *sys.orig_argv[1:]])


def main() -> int:
    _restart_in_utf8()
    # Imports make thousands of objects and no garbage; collecting costs a tenth of a quick command.
    gc.set_threshold(100_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=sys._xoptions.get("terminal_encoding"), errors="backslashreplace")
    if "_ARGCOMPLETE" in os.environ:
        from gatedeck.app.cli.commands.setup.completion import complete

        complete()
    words = sys.argv[1:]
    if " ".join(words).startswith(_ALWAYS_EVALUATE) and not {"-v", "--verbose"} & set(words):
        api.start_git_status(".")
    code = run_command(words)
    if words and words[0] in _FREQUENT_COMMANDS:
        # Freeing each object at the end would cost a twentieth of the time. These leave no thread or file open.
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(code)
    gc.freeze()
    return code
