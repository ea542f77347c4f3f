"""The `review` command."""

from __future__ import annotations

import os
from argparse import ArgumentParser

from gatedeck.app.cli.command import add_confirmation, add_holder
from gatedeck.app.cli.decision_command import DecisionCommand
from gatedeck.app.cli.render import print_sections
from gatedeck.domain import api
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.model.board import HUMAN
from gatedeck.domain.model.review import GENERATED
from gatedeck.domain.model.views import DIFF, Section
from gatedeck.widgets.symbols import BOLD


class Review(DecisionCommand):
    examples = (
        "gatedeck review gift-notes",
        'gatedeck review gift-notes --verdict pass --text "Read all 4 files" --as reviewer',
        'gatedeck review gift-notes --comment "shop/slip.py:12: a long note overflows here"',
        'gatedeck review gift-notes --reply c1 --text "It wraps now"',
    )

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", nargs="?", help="a mission, a sub-mission or a branch")
        parser.add_argument("--verdict", choices=("pass", "fail"), help="without one, it shows the work")
        parser.add_argument("--text", "--reason", default="", metavar="T", help="what was read, and what was found")
        parser.add_argument(
            "--comment", action="append", default=[], metavar="FILE:LINE: TEXT", help="fail it, with this on a line"
        )
        parser.add_argument(
            "--finding",
            "--issue",
            action="append",
            default=[],
            metavar="ID[: TEXT]",
            help="keep its id from one review to the next",
        )
        answers = parser.add_mutually_exclusive_group()
        answers.add_argument("--reply", default="", metavar="ID", help="answer an open comment, with --text")
        answers.add_argument("--resolve", default="", metavar="ID", help="close an open comment")
        parser.add_argument("--asset", "--report", action="append", default=[], metavar="FILE", help="attach a file")
        parser.add_argument("--base", default="", metavar="REF", help="review everything since this commit as well")
        add_confirmation(parser, "as a human, review again after three failures of one finding")
        add_holder(parser)

    def _show_page(self, name: str | None) -> int:
        page = api.review_page(self.workspace, name)
        if self.terminal.as_json:
            self.terminal.json(page.as_json())
            return 0
        self.out.line((f"Review of {page.work}: {page.title}", BOLD))
        sections = list(page.summary)
        if page.comments:
            lines = [line for one in page.comments for line in (one.wording, *(f"  {r}" for r in one.replies))]
            sections.append(Section("Open comments", "\n".join(lines)))
        for file in page.files:
            title = f"{file.path}  {file.role}, +{file.added} -{file.removed}"
            sections.append(Section(title, "" if file.role == GENERATED else file.diff, DIFF))
        print_sections(self.out, sections)
        return 0

    def _give_verdict(self, name: str | None) -> int:
        args = self.args
        comments = [api.read_comment(text) for text in args.comment]
        actor = self.actor()
        seen = None
        if self.terminal.can_ask and not args.confirm:
            evaluation = self.workspace.evaluate()
            status = api.review_status(evaluation, name)
            if status.is_escalated or (status.gate.spec["by"] == HUMAN and not actor.is_human):
                actor, seen = self.confirmed(
                    evaluation, status.gate, f"Record this as your own review of {status.gate.owner}?"
                )
        record = api.review(
            self.workspace,
            name,
            passed=args.verdict == "pass",
            text=args.text,
            findings=args.finding,
            comments=comments,
            assets=[os.path.join(args.directory, path) for path in args.asset],
            base=args.base,
            adjudicate=args.confirm or seen is not None,
            actor=actor,
            seen=seen,
        )
        return self.show(record)

    def run(self) -> int:
        args, name = self.args, self.args.target
        if name:
            self.workspace, name = api.where_the_work_is(self.workspace, name)
        is_verdict = bool(args.verdict or args.comment or args.finding)
        if comment_id := args.reply or args.resolve:
            if is_verdict:
                raise GatedeckError("answer a comment, or give a verdict, but not both at once")
            resolve = bool(args.resolve)
            return self.show(
                api.reply(self.workspace, name, comment_id, args.text, resolve=resolve, actor=self.actor())
            )
        if is_verdict:
            return self._give_verdict(name)
        if args.text or args.asset or args.base:
            raise GatedeckError("say whether it passes, with --verdict")
        return self._show_page(name)
