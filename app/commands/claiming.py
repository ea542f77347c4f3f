"""`start`, `release` and `baseline`."""

from argparse import ArgumentParser, ArgumentTypeError

from ...domain.actions.claiming import release, start, start_direct
from ...domain.bounds import number, read_number
from ...domain.words import shell_word
from ...widgets.marks import BUSY
from . import Command, add_holder


class Start(Command):
    examples = ("gatedeck start SHOP/models --as worker-1", 'gatedeck start fix-typo --scope "Mend the receipt"')

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", nargs="?", help="a mission or sub-mission")
        add_holder(parser)
        parser.add_argument("--scope", metavar="TEXT", help="begin a direct change of this name, which needs no file")
        parser.add_argument("--take-over", action="store_true", help="take it from whoever holds it")

    def run(self) -> int:
        args = self.args
        if args.scope is None:
            claim = start(self.workspace, args.target, actor=self.actor(), take_over=args.take_over)
        else:
            claim = start_direct(self.workspace, args.target or "", args.scope, actor=self.actor())
        self.terminal.result(
            {"claimed": claim.subject, "holder": claim.data["holder"], "record": claim.id},
            f"Started {claim.subject} as {claim.data['holder']}. When it is done: ",
            (f"gatedeck complete {shell_word(claim.subject)}" + (" --verify COMMAND" if args.scope else ""), BUSY),
        )
        return 0


class Release(Command):
    examples = ("gatedeck release SHOP/models",)

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", help="a mission or sub-mission")
        add_holder(parser)

    def run(self) -> int:
        record = release(self.workspace, self.args.target, actor=self.actor())
        shown = {"released": record.subject, "holder": record.data["holder"], "record": record.id}
        self.terminal.result(shown, f"Released {record.subject}, which {record.data['holder']} held.")
        return 0


def _named_value(text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")
    if not name or (parsed := read_number(value)) is None:
        raise ArgumentTypeError("write it as NAME=NUMBER")
    return name, parsed


class Baseline(Command):
    examples = ("gatedeck baseline SHOP", "gatedeck baseline MF-014-D --value test_coverage=62")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", nargs="?", help="a mission, sub-mission or metric")
        parser.add_argument(
            "--value",
            action="append",
            default=[],
            type=_named_value,
            metavar="NAME=NUMBER",
            help="for a metric that nothing measures",
        )
        parser.add_argument("--reset", action="store_true", help="take it again; the history shows that")
        add_holder(parser)

    def run(self) -> int:
        from ...domain.actions.baselining import baseline

        args = self.args
        taken = baseline(self.workspace, args.target, values=dict(args.value), reset=args.reset, actor=self.actor())
        lines = (
            f"{r.subject}: {number(r.data['value'])}" + (" (self-reported)" if r.data["self_reported"] else "")
            for r in taken
        )
        self.terminal.result({"baseline": {record.subject: record.data["value"] for record in taken}}, "\n".join(lines))
        return 0
