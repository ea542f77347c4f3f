"""The `resume` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.app.cli.commands.work.checkpoint import checkpoint_text
from gatedeck.app.cli.render import state_span
from gatedeck.domain import api
from gatedeck.domain.text import join_first, one_line
from gatedeck.widgets.symbols import BAD, BOLD, BUSY, work_note, work_symbol


class Resume(Command):
    examples = ("gatedeck resume", "gatedeck resume gift-notes --json")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", nargs="?", help="default: what is claimed in this checkout")

    def run(self) -> int:
        where = api.resume(self.workspace, self.args.target)
        if self.terminal.as_json:
            self.terminal.json({"schema": 1, **where.as_json()})
        else:
            _, word, tone = work_symbol(where.status)
            self.out.line(
                (where.status.id, BOLD),
                f"  {one_line(where.status.owner.title)}  ",
                (word, tone),
                f"  {work_note(where.status)}",
            )
            if where.checkpoint:
                self.out.line(checkpoint_text(where.checkpoint))
            if where.changed:
                self.out.line(f"Changed so far: {join_first(where.changed, 12)}")
            for blocker in where.blockers:
                self.out.line(("Blocked: ", BAD), blocker)
            self.out.table([(state_span(status.state), status.id, status.reason) for status in where.todo])
            if where.next:
                self.out.line("next: ", (where.next, BUSY))
        return self.report_errors(where.errors)
