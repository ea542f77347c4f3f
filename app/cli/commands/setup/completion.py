"""The `completion` command, and the completions that the shell then asks for."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from contextlib import suppress

import argcomplete
from argcomplete.finders import CompletionFinder
from gatedeck.app.cli.arguments import add_common, parser_of
from gatedeck.app.cli.command import Command
from gatedeck.app.cli.registry import COMMANDS
from gatedeck.domain import api
from gatedeck.domain.errors import GatedeckError

_TAKE_AN_ID = ("target", "targets", "gate", "mission", "about", "criterion")


class Completion(Command):
    examples = ("gatedeck completion bash >> ~/.bashrc", "gatedeck completion fish | source")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("shell", choices=("bash", "zsh", "fish"))

    def run(self) -> int:
        self.out.stream.write(argcomplete.shellcode(["gatedeck"], shell=self.args.shell))
        return 0


def _ids(parsed_args: Namespace, **_: object) -> list[str]:
    with suppress(GatedeckError):
        board = api.Workspace.open(parsed_args.directory).board()
        ids = [unit.id for mission in board.missions for unit in mission.with_subs]
        ids += [status.id for status in board.gates]
        if len(board.missions) == 1:
            ids += [name.partition("/")[2] for name in ids if "/" in name]
        return ids
    return []


def complete() -> None:
    """Answers the shell's request for completions, and ends the process."""
    top = ArgumentParser("gatedeck")
    add_common(top)
    commands = top.add_subparsers()
    for name, group in COMMANDS.items():
        parser = parser_of(name)[1]
        for action in parser._actions:
            if action.dest in _TAKE_AN_ID:
                action.completer = _ids  # type: ignore[attr-defined]
        commands.add_parser(name, help=group.summaries[name], parents=[parser], add_help=False)
    CompletionFinder()(top, always_complete_options=False)
