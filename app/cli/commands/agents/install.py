"""The `install` command."""

from argparse import ArgumentParser

from gatedeck.app.cli.commands.agents.uninstall import Uninstall


class Install(Uninstall):
    examples = ("gatedeck install claude", "gatedeck install codex --user --dry-run", "gatedeck install git")
    removes = False

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        Uninstall.arguments(parser)
        parser.add_argument("--staged", action="store_true", help="for git: refuse a commit while any gate is unmet")
