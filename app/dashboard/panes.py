"""Arranges the dashboard's panes, passes each view on to them, and tracks which list is the current one."""

from gatedeck.widgets.agents_pane import AgentsPane
from gatedeck.widgets.decisions_pane import DecisionsPane
from gatedeck.widgets.detail_pane import DetailPane
from gatedeck.widgets.gates_pane import GatesPane
from gatedeck.widgets.history_pane import HistoryPane
from gatedeck.widgets.plan_pane import PlanPane
from gatedeck.widgets.queue_pane import QueuePane
from gatedeck.widgets.repositories_pane import RepositoriesPane
from gatedeck.widgets.row_list import RowList
from gatedeck.widgets.view import Narrowing, View
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

# A terminal with fewer lines shows either the queue and the agents, or the mission's panes.
_ALL_PANES_HEIGHT = 34
_OTHER_PANES = "1 plan · 2 gates · 3 history · 4 decisions"


class Panes:
    def __init__(self) -> None:
        self.plan = PlanPane()
        self.gates = GatesPane()
        self.agents = AgentsPane()
        self.queue = QueuePane()
        self.history = HistoryPane()
        self.decisions = DecisionsPane()
        self.repositories = RepositoriesPane()
        self.lists = (self.plan, self.gates, self.history, self.decisions, self.agents, self.queue, self.repositories)
        self._top_lists = (self.queue, self.agents, self.repositories)
        self.detail = DetailPane("detail")
        # The list that last had the focus. The details and the action keys follow its selection.
        self.current: RowList = self.gates.add_class("-current", update=False)
        self._is_short = False
        self._container = Vertical(id="panes", classes="-on-the-right")

    def compose(self) -> ComposeResult:
        with self._container:
            yield from self._top_lists
            with Horizontal(id="columns"):
                yield Vertical(self.plan, self.history, self.decisions, id="left")
                yield Vertical(self.gates, self.detail, id="right")

    def named(self, name: str) -> RowList | DetailPane:
        """Returns the list with this id. Any other name gives the detail pane."""
        for pane in self.lists:
            if pane.id == name:
                return pane
        return self.detail

    def show(self, view: View) -> None:
        has_agents = bool(view.agents) or any(need.kind != "gate" for need in view.needs)
        self._container.set_class(has_agents or bool(view.repositories), "-with-agents")
        self._container.set_class(bool(view.repositories), "-of-all")
        for pane in (self.plan, self.agents, self.queue, self.decisions, self.repositories):
            pane.show(view, Narrowing())
        self.narrow(view)
        self._collapse()

    def narrow(self, view: View) -> None:
        """Limits the gates and the history to the node that is selected in the plan."""
        narrowing = self.plan.narrowing(view)
        for pane in (self.gates, self.history):
            pane.show(view, narrowing)

    def make_current(self, pane: RowList) -> None:
        if pane is not self.current:
            self.current.remove_class("-current").refresh()
            self.current = pane.add_class("-current")
            self._container.set_class(pane is self.gates, "-on-the-right")
            self._container.set_class(pane in self._top_lists, "-on-top")
            self.detail.border_subtitle = _OTHER_PANES if pane in self._top_lists else None
            self._collapse()

    def fit(self, height: int) -> None:
        self._is_short = height < _ALL_PANES_HEIGHT
        self._container.set_class(self._is_short, "-short")
        self._collapse()

    def _collapse(self) -> None:
        """A list shrinks to its title if it is empty, or if the mission's panes need its room."""
        for pane in (*self._top_lists, self.decisions):
            gives_way = self._is_short and pane in self._top_lists and self.current not in self._top_lists
            pane.set_class(pane is not self.current and (pane.is_empty or gives_way), "-collapsed")
