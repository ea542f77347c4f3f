"""`hook`. Whatever goes wrong in it, the agent is let go: `cli` sees to that."""

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command
from gatedeck.app.hooks.main import AGENT_EVENTS, answer
from gatedeck.domain.agents.pause import pause_of
from gatedeck.domain.sources.loader import is_in_use

EVENTS = (*AGENT_EVENTS, "commit")


class Hook(Command):
    examples = ("gatedeck hook stop < event.json", "gatedeck hook commit  # as git's pre-commit hook")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("event", choices=EVENTS, metavar="EVENT", help=", ".join(EVENTS))
        parser.add_argument("--agent", default="", help="whose hook it is, where the payload does not tell")
        parser.add_argument("--pid", default="", help="the agent's process, by which it is known to be gone")

    def run(self) -> int:
        args = self.args
        if args.event == "commit":
            return self._before_commit()
        return answer(args.event, args.agent, args.pid, args.directory, args.launched)

    def _before_commit(self) -> int:
        from gatedeck.domain.agents.edit_policy import commit_objections

        workspace = self.workspace
        has_work = is_in_use(workspace.storage, workspace.git) and not pause_of(workspace)
        objections = list(commit_objections(workspace.evaluate(staged=True))) if has_work else []
        for objection in objections:
            self.terminal.err.line(f"gatedeck: {objection}")
        return int(bool(objections))
