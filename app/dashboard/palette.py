"""The command palette's jumps: to any mission, sub-mission, gate, decision record or agent."""

from collections.abc import Iterator
from functools import partial
from heapq import nsmallest
from typing import TYPE_CHECKING, cast

from gatedeck.app.dashboard.host import Host
from gatedeck.domain.text import literal, one_line
from gatedeck.widgets.gates_pane import gate_key
from gatedeck.widgets.symbols import gate_symbol, symbol_of, work_symbol
from gatedeck.widgets.view import View
from textual.command import Hit, Hits, Provider
from textual.content import Content

if TYPE_CHECKING:
    pass

_MOST_HITS = 40


def _places(view: View) -> Iterator[tuple[str, str, str]]:
    """Each with its words, its pane and its row."""
    for unit in (unit for mission in view.board.missions for unit in mission.with_subs):
        yield f"{work_symbol(unit).shape} {unit.id}  {one_line(unit.owner.title, 60)}", "plan", unit.id
    for status in view.board.gates:
        yield f"{gate_symbol(status).shape} {status.id}  gate, {gate_symbol(status).word}", "gates", gate_key(status)
    for decision in view.decisions:
        yield f"· {decision.id}  {decision.title}", "decisions", decision.file
    for agent in view.agents:
        yield f"{symbol_of(agent.session.state).shape} {agent.name}  agent on {agent.branch}", "agents", agent.id


class Jumps(Provider):
    async def search(self, query: str) -> Hits:
        app, words = cast(Host, self.app), query.casefold().split()
        found = (place for place in _places(app.view) if all(word in place[0].casefold() for word in words))
        for rank, (text, pane, row) in enumerate(nsmallest(_MOST_HITS, found, key=lambda place: len(place[2]))):
            yield Hit(1 - rank / 100, Content(literal(text)), partial(app.go_to, pane, row), text)
