"""`demo`, `init`, `add` and `bind`."""

from argparse import ArgumentParser

from ...domain.errors import GatedeckError
from ...domain.words import comma_separated, shell_word
from ...widgets.marks import BUSY
from ..board_text import print_status
from . import Command


class Demo(Command):
    examples = ("gatedeck demo", "gatedeck demo /tmp/shop --no-ui")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("folder", nargs="?", help="a new or empty one; default: a temporary one")

    def run(self) -> int:
        from ...domain.actions.demo import build_demo

        workspace = build_demo(self.args.folder)
        if self.terminal.as_json:
            self.terminal.json(workspace.board().as_json() | {"root": workspace.root})
            return 0
        if self.terminal.can_draw:
            from ..opening import open_dashboard

            open_dashboard(workspace.root)
        else:
            print_status(self.out, workspace.board())
        self.out.line("The demo stays until you delete it: ", (f"gatedeck -C {shell_word(workspace.root)}", BUSY))
        return 0


class Init(Command):
    examples = ("gatedeck init", 'gatedeck init "Move checkout to the new API"')

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("goal", nargs="?", default="")

    def run(self) -> int:
        from ...domain.actions.initialising import init

        draft = init(self.workspace, self.args.goal)
        self.terminal.result(draft._asdict(), f"Drafted {self.workspace.storage.path(draft.file)}, mission {draft.id}.")
        if self.terminal.as_json:
            return 0
        if draft.commands:
            self.out.table([*draft.commands.items(), ("protected", ", ".join(draft.protected_paths))])
            self.out.line("next: ", (f"gatedeck start {draft.id}", BUSY), ", and then ", ("gatedeck run", BUSY))
        else:
            self.out.line("No test or lint command was found, so a human judges it; add yours under `gates`.")
        return 0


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
        mission = evaluation.scene(evaluation.owner(args.mission)).mission
        self.terminal.err.line(f"A new sub-mission of {mission.id}: {mission.title}")
        args.name = ask("Short name:")
        args.title = args.title or ask("Title:")
        if mission.sub_missions and not args.depends_on:
            known = ", ".join(sub.id.removeprefix(f"{mission.id}/") for sub in mission.sub_missions)
            args.depends_on = [ask(f"Depends on which of {known}?")]
        args.allow = args.allow or comma_separated(ask("Paths that it may change, with commas between:"))
        args.test = args.test or ask("Command that tests it:")

    def run(self) -> int:
        from ...domain.actions.adding import NewSubMission, add

        args = self.args
        if not args.name and self.terminal.can_ask:
            self._interview()
        if not args.name:
            raise GatedeckError("give the sub-mission a name")
        new = NewSubMission(args.name, args.title, args.goal, comma_separated(*args.depends_on), args.allow, args.test)
        sub = add(self.workspace, new, args.mission)
        self.terminal.result({"id": sub.id, "file": sub.file}, f"Added {sub.id} in {sub.file}.")
        return 0


class Bind(Command):
    examples = (
        "gatedeck bind npm-test-passes  # takes the suggested command",
        'gatedeck bind 2 --run "make test"',
        "gatedeck bind 0 --gate lint",
    )

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("criterion", help="its gate, its text, or its place in done_when, from 0")
        parser.add_argument("--run", default="", metavar="COMMAND", help="a command that decides it")
        parser.add_argument("--gate", default="", help="a gate that exists")
        parser.add_argument("--file", default="", metavar="PATH", help="a file that must exist")
        parser.add_argument("--contains", default="", metavar="TEXT", help="and what it must hold")
        parser.add_argument("--mission", help="needed for a place, if several are open")

    def run(self) -> int:
        from ...domain.actions.binding import bind

        choices = {key: getattr(self.args, key) for key in ("run", "gate", "file", "contains", "mission")}
        criterion = bind(self.workspace, self.args.criterion, **choices)
        self.terminal.result(criterion._asdict(), f"{criterion.gate} now decides: {criterion.text}")
        return 0
