"""Lists the decision records, and points out drafts and numbers that are used twice."""

from collections import Counter
from collections.abc import Iterator

from gatedeck.domain.text import pluralize
from gatedeck.widgets.row_list import Row, RowList, fixed
from gatedeck.widgets.symbols import BAD, DIM, WARN
from gatedeck.widgets.view import Narrowing, View


class DecisionsPane(RowList):
    def __init__(self) -> None:
        super().__init__("Decisions", 4)

    def inputs(self, view: View) -> object:
        return view.decisions

    def summary(self, view: View, narrowing: Narrowing) -> str:
        drafts = sum(decision.is_draft for decision in view.decisions)
        return pluralize(drafts, "draft") if drafts else ""

    def when_empty(self, view: View) -> str:
        return "None yet; d drafts one."

    def rows(self, view: View, narrowing: Narrowing) -> Iterator[Row]:
        uses = Counter(decision.number for decision in view.decisions)
        for decision in view.decisions:
            if decision.is_draft:
                status, style = "draft", WARN
            else:
                status, style = decision.status.lower(), DIM
            if uses[decision.number] > 1:
                status, style = f"{status}, number used twice", BAD
            draw = fixed((f"{decision.id} ", DIM), (status, style), (f" {decision.title}", ""))
            yield Row(decision.file, draw, decision)
