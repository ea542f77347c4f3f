"""`plan`."""

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.app.cli.render import print_graph, print_problems
from gatedeck.domain.model.board import CLOSED
from gatedeck.domain.reports.plan import EXPORTS, plan_of
from gatedeck.domain.reports.plan import Plan as MissionPlan
from gatedeck.domain.reports.validate import fence_conflicts
from gatedeck.widgets.symbols import BOLD, WARN


class Plan(Command):
    examples = ("gatedeck plan", "gatedeck plan SHOP --format mermaid", "gatedeck plan --format dot | dot -Tsvg")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("mission", nargs="?")
        parser.add_argument("--format", choices=EXPORTS, help="missionforge is the shape of its plan.yaml")

    def run(self) -> int:
        evaluation = self.workspace.evaluate()
        missions = [status for status in evaluation.board.missions if status.state != CLOSED]
        if self.args.mission or self.args.format:
            missions = [evaluation.mission_status(evaluation.owner(self.args.mission))]
        plans = [plan_of(evaluation, status) for status in missions]
        conflicts = [problem for status in missions for problem in fence_conflicts(evaluation.context(status.mission))]
        errors = evaluation.board.errors + conflicts
        if self.args.format:
            self.out.line(EXPORTS[self.args.format](plans[0]))
        elif self.terminal.as_json:
            problems = [problem._asdict() for problem in errors]
            self.terminal.json({"schema": 1, "missions": [plan.as_json() for plan in plans], "problems": problems})
        else:
            for plan in plans:
                self._print(plan)
        print_problems(self.terminal.err, errors)
        return 2 if errors else 0

    def _print(self, plan: MissionPlan) -> None:
        def short(ids: list[str]) -> list[str]:
            return [sub_id.removeprefix(f"{plan.status.id}/") for sub_id in ids]

        self.out.line((plan.status.id, BOLD), f"  {plan.status.mission.title}")
        if not plan.order:
            self.out.line("  It has no sub-missions; `gatedeck add` makes one.")
            return
        print_graph(self.out, plan.status)
        self.out.line()
        rows = [("Order", ", ".join(short(plan.order)))]
        rows += [(f"Level {level}", ", ".join(short(ids))) for level, ids in enumerate(plan.levels)]
        self.out.table([*rows, ("Critical path", " → ".join(short(plan.critical_path)))])
        for first, second, _, example, concurrent in plan.overlaps:
            note = ("they can run at once", WARN) if concurrent else "one follows the other"
            self.out.line(f"  Overlap: {' and '.join(short([first, second]))} both hold {example}; ", note)
