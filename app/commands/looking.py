"""`status`, `check` and `next`. Hooks call these all the time, so they import nothing that is slow."""

from argparse import ArgumentParser

from ...domain.board import FINISHED, Board, MissionStatus, SubStatus
from ...domain.words import one_line, shell_word
from ...widgets.marks import BUSY, WARN, work_mark, work_note
from ..board_text import exit_code, print_problems, print_status, print_unmet
from . import Command, add_holder
from .ci import add_ci_options, serve_ci


def _add_target(parser: ArgumentParser) -> None:
    parser.add_argument("target", nargs="?", help="a mission, sub-mission or gate")
    parser.add_argument("--shared", action="store_true", help="judge as a fresh clone would")


def _point_elsewhere(command: Command, board: Board) -> None:
    """A command judges this checkout, where work that is going on in another looks as if it were not begun."""
    if not command.args.target:
        return
    claims = [unit.claim for mission in board.missions for unit in mission.with_subs if unit.claim]
    away = [claim for claim in claims if claim.data["branch"] != board.branch]
    roots = {branch: root for root, branch in command.workspace.git.worktrees()} if away else {}
    for claim in away:
        if root := roots.get(claim.data["branch"]):
            there = f"gatedeck -C {shell_word(root)} {command.args.command} {shell_word(claim.subject)}"
            command.terminal.err.line(
                (f"{claim.subject} is held in another worktree; to judge it there: {there}", WARN)
            )


class Status(Command):
    examples = ("gatedeck status", "gatedeck status routes --json")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        _add_target(parser)
        parser.add_argument("--line", action="store_true", help="one line on every worktree, for tmux's status bar")

    def run(self) -> int:
        if self.args.line:
            from ..status_line import status_line

            self.out.line(status_line(self.workspace))
            return 0
        board = self.workspace.board(self.args.target, shared=self.args.shared)
        if self.terminal.as_json:
            self.terminal.json(board.as_json())
        else:
            print_status(self.out, board)
        _point_elsewhere(self, board)
        return 2 if board.errors else 0


class Check(Command):
    examples = ("gatedeck check", "gatedeck check SHOP/models", "gatedeck check --strict --shared  # in CI")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        _add_target(parser)
        parser.add_argument("--strict", action="store_true", help="count accepted risks and flaky gates as unmet")
        parser.add_argument("--staged", action="store_true", help="judge what is about to be committed")
        add_ci_options(parser)

    def run(self) -> int:
        args = self.args
        board = self.workspace.board(args.target, strict=args.strict, shared=args.shared, staged=args.staged)
        if self.terminal.as_json:
            self.terminal.json(board.as_json())
        else:
            print_unmet(self.out, board)
        _point_elsewhere(self, board)
        serve_ci(self, board)
        return exit_code(board)


class Next(Command):
    examples = ("gatedeck next", "gatedeck next --claim --as worker-2 --json")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("mission", nargs="?")
        parser.add_argument("--claim", action="store_true", help="start the first one")
        add_holder(parser)

    def run(self) -> int:
        if self.args.claim:
            from ...domain.actions.claiming import claim_next

            if claim := claim_next(self.workspace, self.args.mission, actor=self.actor()):
                shown = {"claimed": claim.subject, "holder": claim.data["holder"]}
                self.terminal.result(shown, f"Started {claim.subject} as {claim.data['holder']}.")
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
            shape, word, tone = work_mark(status)
            rows.append(((f"{shape} {word}", tone), status.id, one_line(status.owner.title, 48), work_note(status)))
        self.out.table(rows, indent="")
        print_problems(self.out, board.errors)
        self.out.line(f"{total - len(rows)}/{total} done.")
        if ready:
            self.out.line("next: ", (f"gatedeck start {shell_word(ready[0].id)}", BUSY))
        for gate in board.unmet:
            if gate.gate.kind == "plan":
                self.out.line(f"{gate.id} holds work up: {gate.reason}; next: ", (gate.next or "", BUSY))
        if not rows and board.unmet:
            self.out.line(f"Gates are still unmet ({len(board.unmet)}); next: ", ("gatedeck check", BUSY))
