"""The `add` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.domain import api
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.model.definitions import NewSubMission
from gatedeck.domain.text import comma_separated


class Add(Command):
    examples = (
        "gatedeck add  # asks",
        'gatedeck add routes --depends-on models --allow "src/routes/**" --test "pytest tests/routes"',
    )

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", help="in a MissionForge mission, its letter or its title")
        parser.add_argument("--mission", help="needed if several are open")
        parser.add_argument("--title", default="")
        parser.add_argument("--goal", default="")
        parser.add_argument("--depends-on", action="append", default=[], metavar="NAME")
        parser.add_argument("--allow", action="append", default=[], metavar="PATTERN", help="a part of its fence")
        parser.add_argument("--test", default="", metavar="COMMAND", help="becomes its gate `test`")

    def _interview(self) -> None:
        args, ask = self.args, self.terminal.ask
        evaluation = self.workspace.evaluate()
        mission = evaluation.context(evaluation.owner(args.mission)).mission
        self.terminal.err.line(f"A new sub-mission of {mission.id}: {mission.title}")
        args.name = ask("Short name:")
        args.title = args.title or ask("Title:")
        if mission.sub_missions and not args.depends_on:
            known = ", ".join(sub.id.removeprefix(f"{mission.id}/") for sub in mission.sub_missions)
            args.depends_on = [ask(f"Depends on which of {known}?")]
        args.allow = args.allow or comma_separated(ask("Paths that it may change, with commas between:"))
        args.test = args.test or ask("Command that tests it:")

    def run(self) -> int:

        args = self.args
        if not args.name and self.terminal.can_ask:
            self._interview()
        if not args.name:
            raise GatedeckError("give the sub-mission a name")
        new = NewSubMission(args.name, args.title, args.goal, comma_separated(*args.depends_on), args.allow, args.test)
        sub = api.add(self.workspace, new, args.mission)
        self.terminal.result({"id": sub.id, "file": sub.file}, f"Added {sub.id} in {sub.file}.")
        return 0
