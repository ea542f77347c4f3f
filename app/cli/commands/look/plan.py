"""The `plan` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.app.cli.render import print_graph
from gatedeck.domain import api
from gatedeck.widgets.symbols import BOLD, WARN


class Plan(Command):
    examples = ("gatedeck plan", "gatedeck plan SHOP --format mermaid", "gatedeck plan --format dot | dot -Tsvg")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("mission", nargs="?")
        parser.add_argument("--format", choices=api.PLAN_EXPORTS, help="missionforge is the shape of its plan.yaml")

    def run(self) -> int:
        found = api.plans(self.workspace, self.args.mission, only_one=bool(self.args.format))
        if self.args.format:
            self.out.line(api.PLAN_EXPORTS[self.args.format](found.missions[0]))
        elif self.terminal.as_json:
            self.terminal.result(found.as_json())
        else:
            for plan in found.missions:
                self._print(plan)
            if not found.missions:
                self.out.line("No mission is open; `gatedeck init GOAL` drafts one.")
        return self.report_errors(found.errors)

    def _print(self, plan: api.MissionPlan) -> None:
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
