"""The base class and helpers that the dashboard's action keys share."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from gatedeck.app.dashboard.details import gate_headline, image_sections
from gatedeck.app.dashboard.selection import target_of
from gatedeck.domain import api
from gatedeck.domain.errors import RefusedError
from gatedeck.domain.model.agents import Agent
from gatedeck.domain.model.board import GateStatus
from gatedeck.domain.model.definitions import Gate, Mission
from gatedeck.domain.model.records import DASHBOARD
from gatedeck.domain.model.review import ReviewDraft, ReviewPage
from gatedeck.domain.model.views import Decision
from gatedeck.domain.text import one_line
from gatedeck.widgets.form_dialog import Field, Form
from gatedeck.widgets.view import Item, MissionTask


class Step(NamedTuple):
    """A prepared action. `act` takes the form's choice and values, if there is a form, and returns a message."""

    act: Callable[[str, Mapping[str, str]], str]
    form: Form | None = None
    # Whether it is a human's decision that takes one key, with no dialog to read first.
    is_instant_decision: bool = False
    # For a review: the page that is shown in place of a form, and what keeps the reviewer's draft.
    review: tuple[ReviewPage, Callable[[ReviewDraft], None]] | None = None


def not_done(board: api.Board) -> RefusedError:
    causes = [
        *map(str, board.errors),
        *(f"{status.id} is {status.state}: {one_line(status.reason)}" for status in board.unmet),
    ]
    return RefusedError("Not done: " + "; ".join(causes[:3]))


class KeyActions:
    """Each public method of a subclass prepares one key's action, or raises RefusedError to say why it cannot."""

    def __init__(
        self,
        workspace: api.Workspace,
        evaluation: api.Evaluation,
        item: Item | None,
        options: api.RunOptions,
        marked: Sequence[str],
        own_workspace: api.Workspace,
    ) -> None:
        """`workspace` is that of the item, and `own_workspace` is the dashboard's."""
        self._own_workspace = own_workspace
        self._workspace = workspace
        self._evaluation = evaluation
        self._options = options
        self._item = item
        self._marked = marked
        self._target = target_of(item)
        self._task = item.task.id if isinstance(item, MissionTask) else ""
        self._decision: Decision | None = None
        if isinstance(item, Decision):
            self._decision = api.find_decision(workspace.storage, item.file)
        self._actor = api.Actor.here(workspace.git, DASHBOARD)

    def _status(self) -> GateStatus:
        """Returns the current status of the selected gate, or refuses if there is none."""
        board = self._evaluation.board
        cause = "Select a gate first, in pane 2."
        if isinstance(self._target, Gate):
            status = board.gate(self._target.id)
            if status is not None:
                return status
            cause = f"{self._target.id} is no longer defined."
        if board.errors:
            cause = f"Fix this first: {board.errors[0]}"
        raise RefusedError(cause)

    def _owner_id(self) -> str:
        if isinstance(self._item, Agent) and self._item.work:
            return self._item.work
        if self._target is None:
            return self._evaluation.owner(None).id
        if isinstance(self._target, Gate):
            if self._target.notes.is_project_check:
                # It applies to whichever work is open.
                return self._evaluation.owner(None).id
            return self._target.owner
        return self._target.id

    def _mission(self) -> Mission:
        owner = self._evaluation.owner(self._owner_id())
        return self._evaluation.context(owner).mission

    def _form(self, verb: str, gate: Gate, fields: Sequence[Field], choices: Sequence[str]) -> tuple[Form, str]:
        """Returns a form that shows a gate, and the binding of what it shows, to pass as `seen`."""
        status = self._evaluation.board.gate(gate.id)
        worktree = getattr(self._item, "worktree", "")
        sections = list(api.explain_gate(self._evaluation, gate))
        covers = []
        if status:
            sections.insert(0, gate_headline(status._replace(step=None)))
            covers.append(status._replace(worktree=worktree))
            if status.record:
                sections += image_sections(status.record.data, self._workspace.storage)
        title = f"{verb} {gate.id}"
        if worktree:
            title += f" on {self._evaluation.board.branch}"
        form = Form(title, fields, choices, sections, covers=covers, verb=verb)
        return form, api.shown_binding(self._evaluation, gate)
