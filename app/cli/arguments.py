"""Parses the command line, building the parser of the one command that it names."""

from __future__ import annotations

from argparse import REMAINDER, SUPPRESS, Action, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from importlib import import_module
from typing import Any, NoReturn

from gatedeck.app.cli.command import Command, add_all
from gatedeck.app.cli.registry import COMMANDS, DAILY, GROUPS, INTERNAL
from gatedeck.domain import api
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.text import shell_word

_WIDTH = 80
_ABOUT = """\
Is the work really done, and what needs me?

Without a command, gatedeck opens its dashboard; with --no-ui, or in a pipe, it prints `status`.
"""
_CLOSING = """\
Examples:
  gatedeck demo                     try it on a sample project
  gatedeck init                     draft the checks of this repository
  gatedeck launch "Add coupons"     set an agent to work, in a worktree
  gatedeck check --json             for scripts

Exit codes: 0 done; 1 not done, failed or refused; 2 bad usage or a broken file; 70 a bug.
`gatedeck COMMAND --help` tells more."""


class _Formatter(RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        # With a width given, argparse does not import shutil to ask for one.
        super().__init__(prog, max_help_position=26, width=_WIDTH)


class _Parser(ArgumentParser):
    """Puts every argument in a group.

    For an argument outside a group, Python 3.14 imports all that coloured help needs.
    """

    def __init__(self, prog: str, description: str, epilog: str, usage: str | None = None) -> None:
        super().__init__(
            prog, usage, description, epilog, formatter_class=_Formatter, allow_abbrev=False, add_help=False
        )
        self._group = self.add_argument_group("arguments")
        self.add_argument("-h", "--help", action="help", help="show this help")

    def add_argument(self, *names: str, **options: Any) -> Action:
        return self._group.add_argument(*names, **options)

    def add_mutually_exclusive_group(self, **options: Any) -> Any:
        return self._group.add_mutually_exclusive_group(**options)

    def error(self, message: str) -> NoReturn:
        raise GatedeckError(f"{message}; see `{self.prog} --help`")


def add_common(parser: ArgumentParser) -> None:
    common = parser.add_argument_group("options of every command")
    common.add_argument("-C", dest="directory", default=".", metavar="DIR", help="as if started in DIR")
    common.add_argument("--json", action="store_true", help="print the result as JSON")
    common.add_argument("--no-ui", action="store_true", help="no dashboard, and no prompts")
    common.add_argument("-v", "--verbose", action="store_true", help="tell on stderr what is being done")
    common.add_argument("--log-file", metavar="FILE", help="append the same to FILE")


def _overview() -> str:
    lines = [_ABOUT, "Every day:", *(f"  {name:11}{COMMANDS[name].summaries[name]}" for name in DAILY), "", "The rest:"]
    for group in GROUPS:
        line = f"  {group.title:11}"
        for name in (name for name in group.summaries if name not in (*DAILY, *INTERNAL)):
            if len(line) + len(name) >= _WIDTH:
                lines.append(line.rstrip())
                line = " " * 13
            line += f"{name} "
        lines.append(line.rstrip())
    return "\n".join(lines)


def parser_of(name: str) -> tuple[type[Command], ArgumentParser]:
    group = COMMANDS[name]
    summary = group.summaries[name]
    module = import_module(f"gatedeck.app.cli.commands.{group.folder}.{name.replace('-', '_')}")
    command: type[Command] = getattr(module, name.title().replace("-", ""))
    examples = "Examples:\n" + "\n".join(f"  {example}" for example in command.examples)
    parser = _Parser(f"gatedeck {name}", f"{summary[0].upper()}{summary[1:]}.", examples)
    command.arguments(parser)
    add_common(parser)
    return command, parser


def parse(words: list[str]) -> tuple[type[Command], Namespace]:
    """Gives the command and its arguments. If no command is named, `args.command` is None and `status` is given."""
    top = _Parser("gatedeck", _overview(), _CLOSING, "gatedeck [OPTIONS] [COMMAND ...]")
    top.add_argument("--version", action="version", version=f"gatedeck {api.VERSION}")
    top.add_argument("words", nargs=REMAINDER, help=SUPPRESS)
    add_all(top)
    add_common(top)
    args = top.parse_args(words)
    args.command, *rest = args.words or [None]
    name = args.command or "status"
    if name not in COMMANDS:
        from difflib import get_close_matches

        from gatedeck.app.cli.plugin_command import PluggedIn

        if plugin := api.plugins.registered(api.plugins.COMMANDS).get(name):
            args.plugin, args.words = plugin, rest
            return PluggedIn, args
        close = get_close_matches(name, COMMANDS, 1)
        message = f"there is no command '{name}'"
        if close:
            message += f"; did you mean '{close[0]}'"
        top.error(message)

    if args.all and name not in ("status", "agents"):
        top.error(f"--all is for the dashboard, `status` and `agents`, and not for `{name}`")
    command, parser = parser_of(name)
    parser.parse_args(rest, namespace=args)
    subject = getattr(args, "target", None) or getattr(args, "gate", None)
    args.command_line = f"{name} {shell_word(subject)}" if subject else name
    return command, args
