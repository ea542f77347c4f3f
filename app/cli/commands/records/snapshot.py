"""The `snapshot` command."""

from gatedeck.app.cli.command import Command


class Snapshot(Command):
    examples = ("gatedeck snapshot",)

    def run(self) -> int:
        from gatedeck.domain.actions.records.snapshot import snapshot

        kept = snapshot(self.workspace)
        self.terminal.result(
            kept._asdict(), f"Kept as {kept.file}" if kept.is_new else f"{kept.file} has this content already."
        )
        return 0
