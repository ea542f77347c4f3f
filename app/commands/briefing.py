"""`context`, `export`, `architecture` and `schema`: what gatedeck tells agents and editors."""

import json
from argparse import ArgumentParser

from ...domain.errors import GatedeckError, RefusedError
from ...widgets.marks import diff_tone
from ..board_text import print_problems
from . import Command


class Context(Command):
    examples = ("gatedeck context", "gatedeck context SHOP/routes --budget 2000")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", nargs="?", help="default: what is held in this checkout")
        parser.add_argument("--budget", type=int, metavar="CHARACTERS", help="default: just under 8,000")

    def run(self) -> int:
        from ...domain.checkpoints import work_in_hand_if_any
        from ...domain.context import DEFAULT_BUDGET, SMALLEST_BUDGET, brief

        budget = DEFAULT_BUDGET if self.args.budget is None else self.args.budget
        if budget < SMALLEST_BUDGET:
            raise GatedeckError(f"the smallest budget is {SMALLEST_BUDGET} characters")
        evaluation = self.workspace.evaluate()
        owner = evaluation.owner(self.args.target) if self.args.target else work_in_hand_if_any(evaluation)
        text, left_out = brief(evaluation, owner, budget - 1)
        self.terminal.result({"id": owner and owner.id, "text": text, "left_out": left_out}, text)
        print_problems(self.terminal.err, evaluation.board.errors)
        return 2 if evaluation.board.errors else 0


class Export(Command):
    examples = ("gatedeck export", "gatedeck export claude cursor", "gatedeck export --check  # in CI")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        tools = "codex, opencode, claude, gemini, cursor, cline, continue, aider or all; default: those in use"
        parser.add_argument("tools", nargs="*", metavar="TOOL", help=tools)
        parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file is out of date")

    def run(self) -> int:
        from ...domain.actions.exporting import export

        files = export(self.workspace, [tool.lower() for tool in self.args.tools], check=self.args.check)
        verb = "is out of date" if self.args.check else "is written"
        lines = (f"{file} {verb if differs else 'is up to date'}" for file, differs in files.items())
        self.terminal.result(
            {"files": list(files), "differing": [file for file in files if files[file]]}, "\n".join(lines)
        )
        return int(self.args.check and any(files.values()))


class Architecture(Command):
    examples = ("gatedeck architecture", "gatedeck architecture --write", "gatedeck architecture --diff main")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        choice = parser.add_mutually_exclusive_group()
        choice.add_argument("--write", action="store_true", help="make it the registry, if there is none")
        choice.add_argument("--diff", metavar="REF", help="how modules, imports and exports differ from REF's")

    def run(self) -> int:
        from ...domain import modules
        from ...domain.sources.registries import ARCHITECTURE

        facts = self.workspace.facts()
        now = modules.modules_now(facts)
        if self.args.diff:
            changes = list(modules.compare(modules.modules_at(facts, facts.git.commit(self.args.diff)), now))
            self.terminal.result(
                {"changes": changes},
                *((f"{line}\n", diff_tone(line)) for line in changes),
                f"Differences: {len(changes)}.",
            )
            return 0
        if not now:
            raise RefusedError("there is no Python or TypeScript module here to draft a registry from")
        text = modules.draft_registry(now)
        if self.args.write:
            try:
                facts.storage.write(ARCHITECTURE, text.encode(), replace=False)
            except FileExistsError:
                raise RefusedError(f"{ARCHITECTURE} exists and is left alone; `gatedeck validate` checks it") from None
        self.terminal.result(
            {"modules": {path: module._asdict() for path, module in now.items()}},
            f"Drafted {ARCHITECTURE}" if self.args.write else text.rstrip(),
        )
        return 0


class Schema(Command):
    examples = ("gatedeck schema > .mission/mission.schema.json", "gatedeck schema musts")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("format", nargs="?", default="mission", choices=("mission", "musts", "record"))

    def run(self) -> int:
        from ...domain.sources.schemas import json_schema

        self.out.line(json.dumps(json_schema(self.args.format), indent=2))
        return 0
