"""Lists the agents of every worktree, each with its state, the time in that state, and its claims or branch."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from gatedeck.domain.model.agents import WAITING, Agent
from gatedeck.widgets.row_list import Row, RowList, padded
from gatedeck.widgets.symbols import DIM, symbol_of
from gatedeck.widgets.view import Narrowing, Span, View


def _state_word(agent: Agent) -> str:
    return "waiting" if agent.session.state == WAITING else agent.session.state


class AgentsPane(RowList):
    def __init__(self) -> None:
        super().__init__("Agents", 5)

    def inputs(self, view: View) -> object:
        return view.agents, view.is_paused

    def summary(self, view: View, narrowing: Narrowing) -> str:
        if view.is_paused:
            return "paused"
        counts = Counter(map(_state_word, view.agents))
        return ", ".join(f"{count} {word}" for word, count in counts.items())

    def when_empty(self, view: View) -> str:
        return "No agent is seen. Run `gatedeck install AGENT`."

    def rows(self, view: View, narrowing: Narrowing) -> Iterator[Row]:
        name_width = max((len(agent.name) for agent in view.agents), default=0)
        word_width = max((len(_state_word(agent)) for agent in view.agents), default=0)

        def draw(agent: Agent) -> list[Span]:
            shape, _, style = symbol_of(agent.session.state)
            claims = " ".join(claim.rpartition("/")[2] for claim in agent.claims)
            return [
                (f"{shape} ", style),
                (padded(agent.name, name_width), ""),
                (f" {_state_word(agent):{word_width}} ", style),
                (f"{agent.age:>3} ", DIM),
                (claims or agent.branch, "" if claims else DIM),
                (f" {agent.session.note}", DIM),
            ]

        return (Row(agent.id, partial(draw, agent), agent) for agent in view.agents)
