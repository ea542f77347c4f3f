"""Lists every repository in use, for `--all`. The other panes show the one that is selected."""

from collections.abc import Iterator
from functools import partial

from gatedeck.domain.text import pluralize
from gatedeck.widgets.row_list import Row, RowList, padded
from gatedeck.widgets.symbols import BAD, BOLD, DIM, GOOD, YOU
from gatedeck.widgets.view import Narrowing, Repository, Span, View

_WIDEST_NAME = 24


def _state(repository: Repository) -> Span:
    if repository.need_count:
        return f"◆ {repository.need_count}", YOU
    if repository.board.errors:
        return "! error", BAD
    if repository.is_done:
        return "✓ done", GOOD
    total = len(repository.board.gates)
    return f"{total - len(repository.board.unmet)}/{total}", ""


class RepositoriesPane(RowList):
    def __init__(self) -> None:
        super().__init__("Repositories", 6)

    def inputs(self, view: View) -> object:
        return view.repositories, view.repository

    def summary(self, view: View, narrowing: Narrowing) -> str:
        return str(len(view.repositories))

    def when_empty(self, view: View) -> str:
        return "Open the dashboard with --all to see every repository."

    def rows(self, view: View, narrowing: Narrowing) -> Iterator[Row]:
        width = min(_WIDEST_NAME, max((len(one.id) for one in view.repositories), default=0))

        def draw(repository: Repository) -> list[Span]:
            name = (f"{padded(repository.id, width)} ", BOLD if repository.id == view.repository else "")
            agents = f"  {pluralize(repository.agent_count, 'agent')}" if repository.agent_count else ""
            return [name, _state(repository), (agents, DIM)]

        return (Row(one.id, partial(draw, one), one) for one in view.repositories)
