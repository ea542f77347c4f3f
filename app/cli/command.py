"""The base of every command."""

from __future__ import annotations

from abc import ABC, abstractmethod
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from gatedeck.app.cli.render import print_problems
from gatedeck.app.cli.terminal import Terminal
from gatedeck.domain import api
from gatedeck.domain.errors import RefusedError
from gatedeck.domain.model.definitions import Problem
from gatedeck.widgets.symbols import WARN

if TYPE_CHECKING:
    from gatedeck.domain.model.definitions import Gate


class Command(ABC):
    examples: tuple[str, ...] = ()

    def __init__(self, args: Namespace, terminal: Terminal) -> None:
        self.args = args
        self.terminal = terminal
        self.out = terminal.out

    @staticmethod  # noqa: B027
    def arguments(parser: ArgumentParser) -> None:
        """Adds the command's own arguments to its parser."""

    @abstractmethod
    def run(self) -> int:
        """Runs the command, and gives the exit code."""

    @cached_property
    def workspace(self) -> api.Workspace:
        return api.Workspace.open(self.args.directory)

    @cached_property
    def workspaces(self) -> list[api.Workspace]:
        """This workspace or, with `--all`, the main worktree of each repository in use."""
        if not self.args.all:
            return [self.workspace]
        if self.workspace.is_in_use():
            api.register_repository(self.workspace)
        return api.repositories_in_use()

    def first_workspace(self) -> api.Workspace:
        """Gives the one of `workspaces` that the user is in, or else the first."""
        if not self.workspaces:
            raise RefusedError("no repository is known yet; one is added when you use gatedeck in it")
        here = (one for one in self.workspaces if f"{self.workspace.root}/".startswith(f"{one.root}/"))
        return next(here, self.workspaces[0])

    def actor(self, channel: str = "command") -> api.Actor:

        actor = api.Actor.here(self.workspace.git, channel, getattr(self.args, "holder", None))
        return actor._replace(key=getattr(self.args, "key", ""))

    def warn_if_elsewhere(self, gate: Gate, where: str) -> None:
        if where:
            warning = f"{gate.owner} is {where}. This is about this checkout; -C DIR chooses another."
            self.terminal.err.line((warning, WARN))

    def report_errors(self, errors: Sequence[Problem]) -> int:
        """Prints the errors in the workspace's files, and gives the exit code that they call for."""
        print_problems(self.terminal.err, errors)
        return 2 if errors else 0


def add_all(parser: ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="every repository in which you use gatedeck")


def add_holder(parser: ArgumentParser) -> None:
    parser.add_argument("--as", dest="holder", metavar="NAME", help="the name to put on the record")


def add_confirmation(parser: ArgumentParser, meaning: str = "do not ask first") -> None:
    parser.add_argument("--confirm", action="store_true", help=meaning)
    add_key(parser)


def add_key(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--key", default="", metavar="FILE", help="the SSH key to sign with, where reviewers are listed"
    )
