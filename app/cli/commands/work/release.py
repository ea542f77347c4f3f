"""The `release` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command, add_holder
from gatedeck.domain import api


class Release(Command):
    examples = ("gatedeck release SHOP/models",)

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", help="a mission or sub-mission")
        add_holder(parser)

    def run(self) -> int:
        record = api.release(self.workspace, self.args.target, actor=self.actor())
        shown = {"released": record.subject, "holder": record.holder, "record": record.id}
        self.terminal.result(shown, f"Released {record.subject}, which {record.holder} had claimed.")
        return 0
