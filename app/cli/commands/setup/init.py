"""The `init` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.render import exit_code
from gatedeck.app.cli.run_progress import RunProgress
from gatedeck.app.cli.running_command import RunningCommand
from gatedeck.domain import api
from gatedeck.domain.model.board import FAILED
from gatedeck.domain.model.definitions import PROJECT
from gatedeck.domain.text import join_first
from gatedeck.widgets.symbols import BUSY, WARN


class Init(RunningCommand):
    examples = ("gatedeck init", "gatedeck init --run", 'gatedeck init "Move checkout to the new API"')

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("goal", nargs="?", default="", help="also draft a mission with this goal")
        parser.add_argument("--run", action="store_true", help="run the drafted checks once, without asking")
        RunningCommand.arguments(parser)

    def _wants_a_run(self) -> bool:
        if self.args.run or not self.terminal.can_ask:
            return bool(self.args.run)
        return self.terminal.ask("Run these checks once, to see whether they pass? [y/N]").lower() in ("y", "yes")

    def _run_checks(self) -> api.RunReport:
        with RunProgress(self.terminal.err) as progress:
            return api.run(self.workspace, PROJECT, actor=self.actor(), options=self.options(progress))

    def _try_checks(self, draft: api.Draft) -> int:
        outcomes, board = self._run_checks()
        self.show(outcomes, board)
        if failing := [status.gate.name for status in board.unmet if status.state == FAILED]:
            advice = f"No work is done while {join_first(failing)} fails. Fix the cause, or edit gatedeck.yaml."
            if draft.setup:
                advice += f" If a tool is missing, run `{draft.setup}`."
            self.out.line((advice, WARN))
        return exit_code(board)

    def run(self) -> int:
        draft = api.init(self.workspace, self.args.goal, actor=self.actor())
        if self.terminal.as_json:
            if not self.args.run:
                self.terminal.result(draft._asdict())
                return 0
            outcomes, board = self._run_checks()
            self.show(outcomes, board, **draft._asdict())
            return exit_code(board)
        for file in draft.files:
            mission = ""
            if file == draft.file and draft.id != PROJECT:
                mission = f", mission {draft.id}"
            self.out.line(f"Drafted {self.workspace.storage.path(file)}{mission}.")
        code = 0
        is_first = "gatedeck.yaml" in draft.files
        if is_first and not draft.commands:
            self.out.line("No test or lint command was found; add yours under `checks` in gatedeck.yaml.")
        elif is_first:
            rows = [*draft.commands.items(), ("setup", draft.setup)]
            self.out.table([row for row in rows if row[1]])
        if draft.commands and (is_first or self.args.run) and self._wants_a_run():
            code = self._try_checks(draft)
        if is_first:
            self.out.line("next: ", ("gatedeck install claude", BUSY), ", or another agent's name; then commit.")
        else:
            self.out.line("next: commit it, and give your agent the task.")
        return code
