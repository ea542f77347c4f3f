"""The `decide` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.command import add_holder
from gatedeck.app.cli.decision_command import NOBODY_TO_ASK, DecisionCommand
from gatedeck.domain import api
from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.model.records import PROMPT


class Decide(DecisionCommand):
    examples = (
        'gatedeck decide "Keep totals in cents" --edit',
        'gatedeck decide "Ship without the sandbox" --gate tests',
        "gatedeck decide --accept MDR-004 --supersedes MDR-001",
    )

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        what = parser.add_mutually_exclusive_group(required=True)
        what.add_argument("title", nargs="?", help="of a new draft")
        what.add_argument("--accept", metavar="MDR", help="as a human, make it Active")
        what.add_argument("--deprecate", metavar="MDR", help="as a human, withdraw it")
        parser.add_argument("--supersedes", default="", metavar="MDR", help="with --accept: the one that it replaces")
        for section in ("context", "decision", "rationale"):
            parser.add_argument(f"--{section}", default="", metavar="TEXT")
        parser.add_argument("--gate", help="begin the context with this gate's state, risk or plan change")
        parser.add_argument("--edit", action="store_true", help="open the draft in your editor")
        DecisionCommand.arguments(parser)
        add_holder(parser)

    def run(self) -> int:
        args = self.args
        if args.supersedes and not args.accept:
            raise GatedeckError("--supersedes goes with --accept")
        if args.title is None:
            return self._change_status()
        texts = {key: getattr(args, key) for key in ("context", "decision", "rationale", "gate")}
        draft = api.decide(self.workspace, args.title, actor=self.actor(), **texts)
        self.terminal.result({"id": draft.id, "file": draft.file, "status": draft.status}, f"Drafted {draft.file}")
        if args.edit and self.terminal.can_ask:
            from gatedeck.app.external import run_editor

            run_editor(self.workspace.storage.path(draft.file), None)
        return 0

    def _change_status(self) -> int:
        args = self.args
        actor = self.actor()
        found = api.find_decision(self.workspace.storage, args.accept or args.deprecate)
        status = api.DECISION_ACTIVE if args.accept else api.DECISION_DEPRECATED
        if self.terminal.can_ask and not args.confirm:
            self.terminal.err.line(found.text)
            self.terminal.confirm(f"Make {found.id} {status}?")
            actor = self.actor(PROMPT)
        elif actor.is_human and not args.confirm:
            raise RefusedError(NOBODY_TO_ASK)
        record = api.rule_on(
            self.workspace,
            found.file,
            status,
            supersedes=args.supersedes,
            reason=args.reason,
            actor=actor,
            seen=found.text,
        )
        return self.show(record)
