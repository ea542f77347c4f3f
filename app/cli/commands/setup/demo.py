"""The `demo` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.app.cli.render import print_status
from gatedeck.domain import api
from gatedeck.domain.text import shell_word
from gatedeck.widgets.symbols import BUSY


class Demo(Command):
    examples = ("gatedeck demo", "gatedeck demo /tmp/shop --no-ui")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("folder", nargs="?", help="a new or empty one; default: a temporary one")

    def run(self) -> int:

        workspace = api.build_demo(self.args.folder)
        if self.terminal.as_json:
            self.terminal.json(workspace.board().as_json() | {"root": workspace.root})
            return 0
        if self.terminal.can_draw:
            from gatedeck.app.dashboard.startup import open_dashboard

            open_dashboard(workspace.root)
        else:
            print_status(self.out, workspace.board())
        self.out.line("The demo stays until you delete it: ", (f"gatedeck -C {shell_word(workspace.root)}", BUSY))
        return 0
