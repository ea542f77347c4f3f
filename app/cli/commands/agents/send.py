"""The `send` command."""

from __future__ import annotations

from argparse import ArgumentParser

from gatedeck.app.cli.command import Command, add_holder
from gatedeck.domain import api
from gatedeck.domain.model.agents import GONE, Agent


def _when_it_arrives(agent: Agent) -> str:
    session = agent.session
    if session.state == GONE:
        return "It has ended, so the message waits for the next session on that work."
    if session.is_at_work:
        return "It gets the message at its next hook, or when its turn ends."
    if session.woken:
        return "It is being woken."
    return "It cannot be woken from here, so it gets the message when you next prompt it."


class Send(Command):
    examples = ('gatedeck send routes "Use Decimal for money"', 'gatedeck send fix-rounding "Add a test" --wait 30')

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("target", help="the agent's work, branch, pane or id")
        parser.add_argument("text")
        parser.add_argument("--wait", type=float, default=0, metavar="SECONDS", help="for the delivery; else exit 1")
        add_holder(parser)

    def run(self) -> int:
        args = self.args
        agent, is_delivered = api.send(self.workspace, args.target, args.text, wait=args.wait, actor=self.actor())
        message = f"Delivered to {agent.name}."
        if not is_delivered:
            message = f"Not delivered to {agent.name} yet. {_when_it_arrives(agent)}"
        self.terminal.result({"agent": agent.id, "delivered": is_delivered}, message)
        return 1 if args.wait and not is_delivered else 0
