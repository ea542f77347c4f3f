"""`why` and `validate`."""

import os
from argparse import ArgumentParser

from ...domain.model import Gate
from ...domain.scene import Scene
from ...domain.words import counted
from ...widgets.marks import BOLD, BUSY
from ..board_text import print_problems, print_sections, state_span
from . import Command


class Why(Command):
    examples = (
        "gatedeck why models/unit",
        "gatedeck why plan  # what changed since its approval",
        "gatedeck why root/test src/a.rs",
    )

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("gate", help="its id, or any tail of it that is unambiguous")
        parser.add_argument(
            "files", nargs="*", metavar="FILE", help="say only which rule puts these in or out of scope"
        )

    def run(self) -> int:
        from ...domain.explanation import explain_gate, past_results

        evaluation = self.workspace.evaluate()
        gate = evaluation.gate(self.args.gate)
        status, scene = evaluation.status(gate), evaluation.scene(gate)
        self.warn_if_elsewhere(evaluation, gate)
        if self.args.files:
            return self._explain_files(gate, scene)
        sections = explain_gate(evaluation, gate)
        if self.terminal.as_json:
            patterns = {key: [glob.text for glob in getattr(gate, key)] for key in ("paths", "exclude_paths")}
            self.terminal.json(
                {
                    "schema": 1,
                    **status.as_json(),
                    "definition": {"file": gate.file, "line": gate.line, **gate.spec},
                    "scope": patterns | {"files": list(scene.tree.files(scene.scope(gate)))},
                    "results": [event.as_json() for event in past_results(gate, scene)],
                    "sections": [section._asdict() for section in sections],
                }
            )
        else:
            self.out.line(state_span(status.state), "  ", (gate.id, BOLD), f": {status.reason}")
            if status.has_a_remedy:
                self.out.line("next: ", (status.next or "", BUSY))
            print_sections(self.out, sections)
        print_problems(self.terminal.err, evaluation.board.errors)
        return 2 if evaluation.board.errors else 0

    def _explain_files(self, gate: Gate, scene: Scene) -> int:
        from ...domain.rules import rule_for

        here = os.path.realpath(self.args.directory)
        paths = [os.path.relpath(os.path.join(here, file), self.workspace.root) for file in self.args.files]
        rules = [(path, *rule_for(gate, scene, path)) for path in paths]
        self.terminal.result(
            {
                "id": gate.id,
                "files": [{"path": path, "in_scope": inside, "rule": rule} for path, inside, rule in rules],
            },
            "\n".join(
                f"{path} is {'in' if inside else 'out of'} the scope of {gate.id}: {rule}"
                for path, inside, rule in rules
            ),
        )
        return 0


class Validate(Command):
    examples = ("gatedeck validate", "gatedeck validate --strict")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("mission", nargs="?", help="leave out the other missions' files")
        parser.add_argument("--strict", action="store_true", help="fail on warnings too")

    def run(self) -> int:
        from ...domain.validation import validate

        problems = validate(self.workspace, self.args.mission)
        errors = sum(problem.severity == "error" for problem in problems)
        code = 2 if errors else int(self.args.strict and bool(problems))
        if not self.terminal.as_json:
            print_problems(self.out, problems)
        summary = (
            f"{counted(errors, 'error')}, {counted(len(problems) - errors, 'warning')}." if problems else "No problems."
        )
        self.terminal.result({"valid": not code, "problems": [problem._asdict() for problem in problems]}, summary)
        return code
