"""The `next` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command, add_holder
from gatedeck.app.cli.render import print_problems
from gatedeck.domain import api
from gatedeck.domain.text import one_line, shell_word
from gatedeck.widgets.symbols import BUSY, work_note, work_symbol


class Next(Command):
    examples = ("gatedeck next", "gatedeck next --claim --as worker-2 --json")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("mission", nargs="?")
        parser.add_argument("--claim", action="store_true", help="start the first one")
        add_holder(parser)

    def run(self) -> int:
        claim = None
        if self.args.claim:
            claim = api.claim_next(self.workspace, self.args.mission, actor=self.actor())
        if claim:
            shown = {"claimed": claim.subject, "holder": claim.holder}
            self.terminal.result(shown, f"Started {claim.subject} as {claim.holder}.")
            return 0
        found = api.next_work(self.workspace, self.args.mission)
        if self.terminal.as_json:
            self.terminal.result({"claimed": None, **found.as_json()})
        else:
            self._print(found)
        if found.board.errors:
            return 2
        is_stuck = found.waiting and not found.ready
        if self.args.claim or is_stuck:
            return 1
        return 0

    def _print(self, found: api.NextWork) -> None:
        ready, waiting, total, board = found
        rows = []
        for status in (*ready, *waiting):
            shape, word, tone = work_symbol(status)
            rows.append(((f"{shape} {word}", tone), status.id, one_line(status.owner.title, 48), work_note(status)))
        self.out.table(rows, indent="")
        print_problems(self.out, board.errors)
        if total:
            self.out.line(f"{total - len(rows)}/{total} done.")
        else:
            self.out.line("No mission is open, so there is nothing to claim.")
        if ready:
            self.out.line("next: ", (f"gatedeck start {shell_word(ready[0].id)}", BUSY))
        for gate in board.unmet:
            if gate.traits.blocks_work:
                self.out.line(f"{gate.id} holds work up: {gate.reason}; next: ", (gate.next or "", BUSY))
        if not rows and board.unmet:
            self.out.line(f"Gates are still unmet ({len(board.unmet)}); next: ", ("gatedeck check", BUSY))
