"""`agents`, `ask`, `answer` and `pause`."""

import time
from argparse import ArgumentParser
from typing import TYPE_CHECKING

from ...domain.actions import asking
from ...domain.actor import PROMPT, Actor
from ...domain.words import age, one_line
from ...widgets.marks import BOLD, DIM, WARN, YOU
from ..board_text import state_span
from ..terminal import Span
from . import Command, add_holder

if TYPE_CHECKING:
    from ...domain.agents.exhibits import Agent, Need

PAUSED = "The supervisor is paused: no agent is held or refused. `gatedeck pause --off` ends that."


def _agent_row(agent: "Agent") -> list[Span]:
    state, claims = state_span(agent.session.state), ", ".join(agent.claims)
    return [state, agent.age, agent.name, agent.branch, claims, (agent.session.note, DIM)]


def _need_row(need: "Need") -> list[Span]:
    question = f"[{need.about.id}] " if need.kind == "question" else ""
    return [("◆", YOU), age(time.time() - need.since), question + one_line(need.text, 400)]


class Agents(Command):
    examples = ("gatedeck agents", "gatedeck agents --json")

    def run(self) -> int:
        from ...domain.agents.needs import needs
        from .. import tmux
        from ..status_line import look_around_with_panes

        room = look_around_with_panes(self.workspace)
        queue = needs(room)
        if self.terminal.as_json:
            agents = [agent.as_json() | {"screen": tmux.screen_of(agent)} for agent in room.agents]
            self.terminal.result(
                {"paused": bool(room.pause), "agents": agents, "needs_you": [n.as_json() for n in queue]}
            )
            return 0
        self.out.table([_agent_row(agent) for agent in room.agents], indent="")
        if not room.agents:
            self.out.line("No agent is seen; `gatedeck install` sets hooks up.")
        if queue:
            self.out.line()
            self.out.line(("Needs you", BOLD))
            self.out.table([_need_row(need) for need in queue])
        if room.pause:
            self.out.line((PAUSED, WARN))
        return 0


class Ask(Command):
    examples = (
        'gatedeck ask "May the fence take in src/db.py? The route needs a new query."',
        'gatedeck ask "Which?" --wait 90',
    )

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("question")
        parser.add_argument("--wait", type=float, default=0, metavar="SECONDS", help="for the answer, and print it")
        add_holder(parser)

    def run(self) -> int:
        asked = asking.ask(self.workspace, self.args.question, wait=self.args.wait, actor=self.actor())
        waiting = "Your human has the question. You may stop now; the answer comes at a later hook."
        self.terminal.result({"id": asked.id, "answer": asked.answer or None}, asked.reply if asked.answer else waiting)
        return 0


class _ForHumans(Command):
    def human(self, question: str) -> Actor:
        """A human's tmux may have inherited an agent's variable."""
        if self.actor().is_human or not self.terminal.can_ask:
            return self.actor()
        self.terminal.confirm(question)
        return self.actor(PROMPT)


class Answer(_ForHumans):
    examples = ('gatedeck answer "Yes, and add a test for it"', 'gatedeck answer --to 3fa9c1 "No"')

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("text")
        parser.add_argument("--to", default="", metavar="ID", help="the question, as `agents` lists it")

    def run(self) -> int:
        answered = asking.answer(self.workspace, self.args.text, self.args.to, actor=self.human("Answer, as a human?"))
        self.terminal.result({"id": answered.id}, f"Answered. {answered.by} hears it at its next hook.")
        return 0


class Pause(_ForHumans):
    examples = ("gatedeck pause", "gatedeck pause --off")

    @staticmethod
    def arguments(parser: ArgumentParser) -> None:
        parser.add_argument("--off", action="store_true", help="supervise again")

    def run(self) -> int:
        on = not self.args.off
        asking.pause(self.workspace, on, actor=self.human("Pause, as a human?") if on else None)
        self.terminal.result({"paused": on}, PAUSED if on else "Agents are supervised again.")
        return 0
