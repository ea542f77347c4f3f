"""The `review` command."""

from __future__ import annotations

import os
from argparse import ArgumentParser

from gatedeck.app.cli.command import add_confirmation, add_holder
from gatedeck.app.cli.decision_command import DecisionCommand
from gatedeck.domain import api
from gatedeck.domain.model.board import HUMAN


class Review(DecisionCommand):
    examples = (
        'gatedeck review gift-notes --verdict pass --text "Read all 4 files" --as reviewer',
        'gatedeck review gift-notes --verdict fail --finding "overflow: a long note breaks the slip"',
    )

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", nargs="?", help="a mission or sub-mission")
        parser.add_argument("--verdict", required=True, choices=("pass", "fail"))
        parser.add_argument("--text", "--reason", default="", metavar="T", help="what was read, and what was found")
        parser.add_argument(
            "--finding",
            "--issue",
            action="append",
            default=[],
            metavar="ID[: TEXT]",
            help="keep its id from one review to the next",
        )
        parser.add_argument("--asset", "--report", action="append", default=[], metavar="FILE", help="attach a file")
        parser.add_argument("--base", default="", metavar="REF", help="review everything since this commit as well")
        add_confirmation(parser, "as a human, review again after three failures of one finding")
        add_holder(parser)

    def run(self) -> int:

        args = self.args
        actor = self.actor()
        seen = None
        if self.terminal.can_ask and not args.confirm:
            evaluation = self.workspace.evaluate()
            status = api.review_status(evaluation, args.target)
            if status.is_escalated or (status.gate.spec["by"] == HUMAN and not actor.is_human):
                actor, seen = self.confirmed(
                    evaluation, status.gate, f"Record this as your own review of {status.gate.owner}?"
                )
        record = api.review(
            self.workspace,
            args.target,
            passed=args.verdict == "pass",
            text=args.text,
            findings=args.finding,
            assets=[os.path.join(args.directory, path) for path in args.asset],
            base=args.base,
            adjudicate=args.confirm or seen is not None,
            actor=actor,
            seen=seen,
        )
        return self.show(record)
