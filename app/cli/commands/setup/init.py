"""The `init` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.domain import api
from gatedeck.widgets.symbols import BUSY


class Init(Command):
    examples = ("gatedeck init", 'gatedeck init "Move checkout to the new API"')

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("goal", nargs="?", default="")

    def run(self) -> int:

        draft = api.init(self.workspace, self.args.goal)
        self.terminal.result(draft._asdict(), f"Drafted {self.workspace.storage.path(draft.file)}, mission {draft.id}.")
        if self.terminal.as_json:
            return 0
        if draft.commands:
            self.out.table([*draft.commands.items(), ("protected", ", ".join(draft.protected_paths))])
            self.out.line("next: ", (f"gatedeck start {draft.id}", BUSY), ", and then ", ("gatedeck run", BUSY))
        else:
            self.out.line("No test or lint command was found, so a human judges it; add yours under `gates`.")
        return 0
