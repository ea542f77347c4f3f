"""Lists the agents of every worktree, each with its work or its branch, its state, and the time in that state."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from gatedeck.domain.model.agents import WAITING, Agent
from gatedeck.widgets.row_list import Row, RowList, padded
from gatedeck.widgets.symbols import DIM, WARN, symbol_of
from gatedeck.widgets.view import Narrowing, Span, View

_WIDEST_WORK = 18


def _state_word(agent: Agent) -> str:
    return "waiting" if agent.session.state == WAITING else symbol_of(agent.session.state).word


def _work(agent: Agent) -> str:
    """Names what an agent works on, which tells it from the others best."""
    ids = agent.claims or ([agent.work] if agent.launch and not agent.launch.task else [])
    work = " ".join(one.rpartition("/")[2] for one in ids) or agent.branch
    return f"{agent.repository}/{work}" if agent.repository else work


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
        return "No agent is seen. L launches one."

    def rows(self, view: View, narrowing: Narrowing) -> Iterator[Row]:
        work_width = min(_WIDEST_WORK, max((len(_work(agent)) for agent in view.agents), default=0))
        word_width = max((len(_state_word(agent)) for agent in view.agents), default=0)

        def draw(agent: Agent) -> list[Span]:
            shape, _, style = symbol_of(agent.session.state)
            return [
                (f"{shape} ", style),
                (padded(_work(agent), work_width), ""),
                (f" {_state_word(agent):{word_width}} ", style),
                (f"{agent.age:>3} ", DIM),
                ("✉ " if agent.undelivered else "", WARN),
                (agent.name, ""),
                (f" {agent.note}", DIM),
            ]

        return (Row(agent.id, partial(draw, agent), agent) for agent in view.agents)
