"""The `demo` command."""

from __future__ import annotations

from argparse import ArgumentParser
from contextlib import suppress

from gatedeck.app.cli.command import Command
from gatedeck.app.cli.render import print_status
from gatedeck.domain import api
from gatedeck.domain.errors import RefusedError
from gatedeck.domain.text import shell_word
from gatedeck.widgets.symbols import BUSY


class Demo(Command):
    examples = ("gatedeck demo --autopilot", "gatedeck demo /tmp/shop --no-ui")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("folder", nargs="?", help="a new or empty one; default: a temporary one")
        parser.add_argument("--autopilot", action="store_true", help="watch scripted agents work through its plan")

    def _say_where(self, workspace: api.Workspace) -> None:
        self.out.line("The demo stays until you delete it: ", (f"gatedeck -C {shell_word(workspace.root)}", BUSY))

    def _run_autopilot(self) -> int:
        from gatedeck.app.cli.commands.agents.autopilot import print_summary

        if self.terminal.can_draw:
            from gatedeck.app.dashboard.startup import open_dashboard

            workspace = api.build_autopilot_demo(self.args.folder)
            api.start_autopilot(workspace, "SHOP", ["--headless"])
            try:
                open_dashboard(workspace.root)
            finally:
                with suppress(RefusedError):
                    api.stop_autopilot(workspace)
            self._say_where(workspace)
            return 0
        workspace = api.build_autopilot_demo(self.args.folder, pause=0)
        summary = api.autopilot(workspace, settings=api.LaunchSettings(headless=True))
        if self.terminal.as_json:
            self.terminal.result(summary.as_json() | {"root": workspace.root})
        else:
            print_summary(self.out, summary)
            self._say_where(workspace)
        return 0

    def run(self) -> int:
        if self.args.autopilot:
            return self._run_autopilot()

        workspace = api.build_demo(self.args.folder)
        if self.terminal.as_json:
            self.terminal.json(workspace.board().as_json() | {"root": workspace.root})
            return 0
        if self.terminal.can_draw:
            from gatedeck.app.dashboard.startup import open_dashboard

            open_dashboard(workspace.root)
        else:
            print_status(self.out, workspace.board())
        self._say_where(workspace)
        return 0
