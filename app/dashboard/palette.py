"""Lets the command palette jump to any mission, sub-mission, gate, decision record or agent."""

from collections.abc import Iterator
from functools import partial
from heapq import nsmallest
from typing import NamedTuple, cast

from gatedeck.app.dashboard.host import Host
from gatedeck.domain.text import literal, one_line
from gatedeck.widgets.gates_pane import gate_key
from gatedeck.widgets.symbols import gate_symbol, symbol_of, work_symbol
from gatedeck.widgets.view import View
from textual.command import Hit, Hits, Provider
from textual.content import Content

_MAX_HITS = 40


class _Destination(NamedTuple):
    label: str
    pane_id: str
    row_key: str


def _destinations(view: View) -> Iterator[_Destination]:
    for mission in view.board.missions:
        for unit in mission.with_subs:
            label = f"{work_symbol(unit).shape} {unit.id}  {one_line(unit.owner.title, 60)}"
            yield _Destination(label, "plan", unit.id)
    for status in view.board.gates:
        symbol = gate_symbol(status)
        yield _Destination(f"{symbol.shape} {status.id}  gate, {symbol.word}", "gates", gate_key(status))
    for decision in view.decisions:
        yield _Destination(f"· {decision.id}  {decision.title}", "decisions", decision.file)
    for agent in view.agents:
        label = f"{symbol_of(agent.session.state).shape} {agent.name}  agent on {agent.branch}"
        yield _Destination(label, "agents", agent.id)


class Jumps(Provider):
    async def search(self, query: str) -> Hits:
        app = cast(Host, self.app)
        words = query.casefold().split()

        def matches(destination: _Destination) -> bool:
            return all(word in destination.label.casefold() for word in words)

        found = filter(matches, _destinations(app.view))
        shortest = nsmallest(_MAX_HITS, found, key=lambda destination: len(destination.row_key))
        for rank, (label, pane_id, row_key) in enumerate(shortest):
            yield Hit(1 - rank / 100, Content(literal(label)), partial(app.go_to, pane_id, row_key), label)
