"""The `next` command."""

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command, add_holder
from gatedeck.app.cli.render import print_problems
from gatedeck.domain.model.board import FINISHED, Board, MissionStatus, SubStatus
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
        if self.args.claim:
            from gatedeck.domain.actions.work.start import claim_next

            if claim := claim_next(self.workspace, self.args.mission, actor=self.actor()):
                shown = {"claimed": claim.subject, "holder": claim.holder}
                self.terminal.result(shown, f"Started {claim.subject} as {claim.holder}.")
                return 0
        evaluation = self.workspace.evaluate()
        board = evaluation.narrowed(evaluation.owner(self.args.mission)) if self.args.mission else evaluation.board
        ready = evaluation.ready(self.args.mission)
        work = [one for status in board.missions for one in status.units]
        ready_ids = {status.id for status in ready}
        waiting = [status for status in work if status.state not in FINISHED and status.id not in ready_ids]
        if self.terminal.as_json:
            lists = {"ready": [status.id for status in ready], "waiting": [status.as_json() for status in waiting]}
            self.terminal.json({"schema": 1, "claimed": None, **lists, "problems": board.as_json()["problems"]})
        else:
            self._print(board, ready, waiting, len(work))
        return 2 if board.errors else int(self.args.claim or (bool(waiting) and not ready))

    def _print(
        self, board: Board, ready: list[SubStatus | MissionStatus], waiting: list[SubStatus | MissionStatus], total: int
    ) -> None:
        rows = []
        for status in (*ready, *waiting):
            shape, word, tone = work_symbol(status)
            rows.append(((f"{shape} {word}", tone), status.id, one_line(status.owner.title, 48), work_note(status)))
        self.out.table(rows, indent="")
        print_problems(self.out, board.errors)
        self.out.line(f"{total - len(rows)}/{total} done.")
        if ready:
            self.out.line("next: ", (f"gatedeck start {shell_word(ready[0].id)}", BUSY))
        for gate in board.unmet:
            if gate.traits.blocks_work:
                self.out.line(f"{gate.id} holds work up: {gate.reason}; next: ", (gate.next or "", BUSY))
        if not rows and board.unmet:
            self.out.line(f"Gates are still unmet ({len(board.unmet)}); next: ", ("gatedeck check", BUSY))
