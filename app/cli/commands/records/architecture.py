"""The `architecture` command."""

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.domain.errors import RefusedError
from gatedeck.widgets.symbols import diff_tone


class Architecture(Command):
    examples = ("gatedeck architecture", "gatedeck architecture --write", "gatedeck architecture --diff main")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        choice = parser.add_mutually_exclusive_group()
        choice.add_argument("--write", action="store_true", help="make it the registry, if there is none")
        choice.add_argument("--diff", metavar="REF", help="how modules, imports and exports differ from REF's")

    def run(self) -> int:
        from gatedeck.domain.reports import architecture
        from gatedeck.domain.sources.mission_spec.format import ARCHITECTURE

        checkout = self.workspace.checkout()
        now = architecture.modules_now(checkout)
        if self.args.diff:
            changes = list(
                architecture.compare(architecture.modules_at(checkout, checkout.git.commit(self.args.diff)), now)
            )
            self.terminal.result(
                {"changes": changes},
                *((f"{line}\n", diff_tone(line)) for line in changes),
                f"Differences: {len(changes)}.",
            )
            return 0
        if not now:
            raise RefusedError("there is no Python or TypeScript module here to draft a registry from")
        text = architecture.draft_registry(now)
        if self.args.write:
            try:
                checkout.storage.write(ARCHITECTURE, text.encode(), replace=False)
            except FileExistsError:
                raise RefusedError(f"{ARCHITECTURE} exists and is left alone; `gatedeck validate` checks it") from None
        self.terminal.result(
            {"modules": {path: module._asdict() for path, module in now.items()}},
            f"Drafted {ARCHITECTURE}" if self.args.write else text.rstrip(),
        )
        return 0
