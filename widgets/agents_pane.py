"""The agents of every worktree: where each sits, what it holds, and how long it has been as it is."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from gatedeck.domain.model.agents import WAITING, Agent
from gatedeck.widgets.row_list import Row, RowList, padded
from gatedeck.widgets.symbols import DIM, symbol_of
from gatedeck.widgets.view import Narrowing, Span, View


def _word(agent: Agent) -> str:
    return "waiting" if agent.session.state == WAITING else agent.session.state


class AgentsPane(RowList):
    def __init__(self) -> None:
        super().__init__("Agents", 5)

    def inputs(self, view: View) -> object:
        return view.agents, view.is_paused

    def summary(self, view: View, narrowing: Narrowing) -> str:
        counts = Counter(map(_word, view.agents))
        return "paused" if view.is_paused else ", ".join(f"{count} {word}" for word, count in counts.items())

    def when_empty(self, view: View) -> str:
        return "No agent is seen. Run `gatedeck install AGENT`."

    def rows(self, view: View, narrowing: Narrowing) -> Iterator[Row]:
        name_width = max((len(agent.name) for agent in view.agents), default=0)
        word_width = max((len(_word(agent)) for agent in view.agents), default=0)

        def draw(agent: Agent) -> list[Span]:
            shape, _, tone = symbol_of(agent.session.state)
            held = " ".join(claim.rpartition("/")[2] for claim in agent.claims)
            return [
                (f"{shape} ", tone),
                (padded(agent.name, name_width), ""),
                (f" {_word(agent):{word_width}} ", tone),
                (f"{agent.age:>3} ", DIM),
                (held or agent.branch, "" if held else DIM),
                (f" {agent.session.note}", DIM),
            ]

        return (Row(agent.id, partial(draw, agent), agent) for agent in view.agents)
