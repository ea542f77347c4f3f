"""The base of every command."""

from abc import ABC, abstractmethod
from argparse import ArgumentParser, Namespace
from functools import cached_property
from typing import TYPE_CHECKING

from gatedeck.app.cli.terminal import Terminal
from gatedeck.domain.workspace import Workspace
from gatedeck.widgets.symbols import WARN

if TYPE_CHECKING:
    from gatedeck.domain.evaluation.result import Evaluation
    from gatedeck.domain.ledger.actor import Actor
    from gatedeck.domain.model.definitions import Gate


class Command(ABC):
    examples: tuple[str, ...] = ()

    def __init__(self, args: Namespace, terminal: Terminal) -> None:
        self.args, self.terminal, self.out = args, terminal, terminal.out

    @staticmethod  # noqa: B027
    def arguments(parser: ArgumentParser) -> None:
        """Adds the command's own."""

    @abstractmethod
    def run(self) -> int:
        """Gives the exit code."""

    @cached_property
    def workspace(self) -> Workspace:
        return Workspace.open(self.args.directory)

    def actor(self, channel: str = "command") -> "Actor":
        from gatedeck.domain.ledger.actor import Actor

        actor = Actor.here(self.workspace.git, channel, getattr(self.args, "holder", None))
        return actor._replace(key=getattr(self.args, "key", ""))

    def warn_if_elsewhere(self, evaluation: "Evaluation", gate: "Gate") -> None:
        from gatedeck.domain.work.location import other_location

        context = evaluation.context(gate)
        if (
            context.mission.id
            and context.elsewhere
            and not context.work_state(gate.owner).done
            and (where := other_location(context, gate.owner))
        ):
            self.terminal.err.line(
                (f"{gate.owner} is {where}. This is about this checkout; -C DIR chooses another.", WARN)
            )


def add_holder(parser: ArgumentParser) -> None:
    parser.add_argument("--as", dest="holder", metavar="NAME", help="the name to put on the record")


def add_confirmation(parser: ArgumentParser, meaning: str = "do not ask first") -> None:
    parser.add_argument("--confirm", action="store_true", help=meaning)
    parser.add_argument(
        "--key", default="", metavar="FILE", help="the SSH key to sign with, where reviewers are listed"
    )
