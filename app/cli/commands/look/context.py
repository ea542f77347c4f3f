"""The `context` command."""

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.app.cli.render import print_problems
from gatedeck.domain.errors import GatedeckError


class Context(Command):
    examples = ("gatedeck context", "gatedeck context SHOP/routes --budget 2000")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", nargs="?", help="default: what is held in this checkout")
        parser.add_argument("--budget", type=int, metavar="CHARACTERS", help="default: just under 8,000")

    def run(self) -> int:
        from gatedeck.domain.evaluation.current_work import work_in_hand_if_any
        from gatedeck.domain.reports.brief import DEFAULT_BUDGET, SMALLEST_BUDGET, brief

        budget = DEFAULT_BUDGET if self.args.budget is None else self.args.budget
        if budget < SMALLEST_BUDGET:
            raise GatedeckError(f"the smallest budget is {SMALLEST_BUDGET} characters")
        evaluation = self.workspace.evaluate()
        owner = evaluation.owner(self.args.target) if self.args.target else work_in_hand_if_any(evaluation)
        text, left_out = brief(evaluation, owner, budget - 1)
        self.terminal.result({"id": owner and owner.id, "text": text, "left_out": left_out}, text)
        print_problems(self.terminal.err, evaluation.board.errors)
        return 2 if evaluation.board.errors else 0
