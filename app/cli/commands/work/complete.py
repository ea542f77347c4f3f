"""The `complete` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.render import exit_code
from gatedeck.app.cli.run_progress import RunProgress
from gatedeck.app.cli.running_command import RunningCommand, add_verify
from gatedeck.domain import api
from gatedeck.domain.model.board import CLOSED
from gatedeck.domain.model.records import COMPLETION
from gatedeck.domain.text import pluralize
from gatedeck.widgets.symbols import GOOD, WARN


class Complete(RunningCommand):
    examples = ("gatedeck complete SHOP/models", 'gatedeck complete fix-typo --verify "make test"')

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", nargs="?", help="a mission or sub-mission; with none open, the change")
        add_verify(parser)
        RunningCommand.arguments(parser)

    def run(self) -> int:

        with RunProgress(self.terminal.err) as progress:
            record, board, outcomes = api.complete(
                self.workspace,
                self.args.target,
                verify=self.args.verify,
                actor=self.actor(),
                options=self.options(progress),
            )
        self.show(
            outcomes,
            board,
            completed=record and record.subject,
            outcome=record and record.data_of(COMPLETION)["outcome"],
        )
        if self.terminal.as_json:
            return exit_code(board)
        if board.missions and board.missions[0].state == CLOSED:
            self.out.line(f"{board.missions[0].id} was closed already: {board.missions[0].reason}.")
        elif record:
            work = record.subject if board.missions else "the change"
            outcome = record.data_of(COMPLETION)["outcome"]
            style = GOOD if outcome == "verified" else WARN
            changed = pluralize(len(record.changes), "file")
            self.out.line(f"Completed {work}: ", (outcome, style), f", {changed} changed.")
            for gate in record.data_of(COMPLETION)["gates"]:
                if gate.get("self_reported"):
                    self.out.line((f"  {gate['id']} rests on an agent's own word.", WARN))
                for line in gate.get("remarks") or filter(None, [gate.get("reading")]):
                    self.out.line(f"  {line}")
        return exit_code(board)
