"""Runs the actions behind the dashboard's keys. Each runs on its own thread, and may first ask in a dialog."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib import import_module
from threading import Event, Thread
from typing import TYPE_CHECKING

from gatedeck.app.dashboard.host import Host
from gatedeck.app.dashboard.selection import target_of, worktree_of
from gatedeck.domain import api
from gatedeck.domain.errors import ChangedError, GatedeckError, RefusedError
from gatedeck.domain.model.board import GateStatus
from gatedeck.domain.model.review import LAND
from gatedeck.domain.model.views import Section
from gatedeck.domain.text import pluralize
from gatedeck.widgets.view import Item

if TYPE_CHECKING:
    from gatedeck.app.dashboard.actions.base import Step
    from gatedeck.widgets.form_dialog import Answer, Form

# The keys that answer all the marked gates at once.
_BULK_ANSWERS = ("decide.evidence", "decide.approve", "decide.reject", "decide.accept_risk")
_CHANGED = "It, or a file that it covers, changed while you were deciding. This is how it stands now."


class ActionRunner:
    def __init__(self, app: Host) -> None:
        self._app = app
        self._cancel_events: dict[Thread, Event] = {}
        # The text typed into each dialog that was cancelled or refused, with its form. It is offered again.
        self._unsent: dict[str, tuple[Mapping[str, str], Form]] = {}

    @property
    def is_busy(self) -> bool:
        return bool(self._cancel_events)

    @property
    def has_unsent_text(self) -> bool:
        return any(typed for typed, _ in list(self._unsent.values()))

    def cancel(self) -> None:
        for cancel in list(self._cancel_events.values()):
            cancel.set()

    def finish(self) -> None:
        self.cancel()
        for thread in list(self._cancel_events):
            thread.join()

    def in_thread(self, work: Callable[[Event], object], cancel: Event | None = None) -> None:
        def guarded() -> None:
            try:
                work(self._cancel_events[thread])
            except (GatedeckError, OSError) as error:
                self._app.later(self._app.tell, str(error), True)
            except Exception as error:  # This is a bug. The app exits, and the command reports it.
                self._app.crash(error)
            finally:
                del self._cancel_events[thread]
                self._app.reload()

        thread = Thread(target=guarded)
        self._cancel_events[thread] = cancel or Event()
        thread.start()

    def perform(self, name: str, item: Item | None, complaint: str = "") -> None:
        """Starts an action on an item. `name` is a module of `actions` and a method, such as "work.run"."""
        self._app.type_ahead.start_buffering()
        self.in_thread(partial(self._begin, name, item, self._app.marked, complaint, self._app.has_shown_selection))

    def _steps(
        self, name: str, items: Sequence[Item | None], cancel: Event, marked: Sequence[GateStatus] = ()
    ) -> list[Step]:
        """Prepares the action for each item, in that item's worktree."""
        module_name, method = name.split(".")
        module = import_module(f"gatedeck.app.dashboard.actions.{module_name}")
        actions_class = getattr(module, f"{module_name.title()}Keys")
        options = api.RunOptions(listener=lambda outcome: self._app.reload(), cancel=cancel)
        workspaces = {root: self._workspace_at(root) for root in map(worktree_of, items)}
        evaluations = {root: workspace.evaluate() for root, workspace in workspaces.items()}
        steps = []
        for item in items:
            root = worktree_of(item)
            marked_there = [status.id for status in marked if status.worktree == root]
            actions = actions_class(
                workspaces[root], evaluations[root], item, options, marked_there, self._app.workspace
            )
            steps.append(getattr(actions, method)())
        return steps

    def _workspace_at(self, root: str) -> api.Workspace:
        return api.Workspace(root) if root else self._app.workspace

    def _bulk_step(self, name: str, marked: Sequence[GateStatus], cancel: Event) -> Step:
        """Prepares one step for all the marked gates. Its dialog shows every gate, and takes one answer for all."""
        from gatedeck.app.dashboard.actions.base import Step

        is_run = name not in _BULK_ANSWERS
        items = marked
        if is_run:
            # One step runs all the marked gates of a worktree.
            items = list({status.worktree: status for status in marked}.values())
        steps = self._steps(name, items, cancel, marked)

        def act(choice: str, values: Mapping[str, str]) -> str:
            messages = []
            for status, step in zip(items, steps, strict=True):
                messages.append(step.act(choice, values))
                self._app.later(self._app.unmark, None if is_run else status)
            return "\n".join(messages)

        if is_run:
            return Step(act)
        forms = [step.form for step in steps if step.form]
        for status, form in zip(marked, forms, strict=True):
            if [covered.id for covered in form.covers] != [status.id] or form.choices[0] != forms[0].choices[0]:
                raise RefusedError(f"{status.id} cannot be answered in this way; unmark it.")
        sections: list[Section] = []
        covers: list[GateStatus] = []
        for form in forms:
            sections += [Section(f"── {form.title}", ""), *form.sections]
            covers += form.covers
        choices = [choice for choice in forms[0].choices if all(choice in form.choices for form in forms)]
        title = f"{forms[0].verb} {pluralize(len(marked), 'gate')}"
        return Step(act, forms[0]._replace(title=title, choices=choices, sections=sections, covers=covers))

    def _end_review(self, name: str, item: Item | None, step: Step, cancel: Event, choice: str | None) -> None:
        def act(cancel: Event) -> None:
            try:
                self._app.later(self._app.tell, step.act(choice or "", {}))
            except ChangedError:
                self._app.later(self.perform, name, item, _CHANGED)

        if choice == LAND:
            self._app.tell("Landing it, once its checks pass on the merged files…")
        if choice:
            self.in_thread(act, cancel)

    def _begin(
        self, name: str, item: Item | None, marked: Sequence[GateStatus], complaint: str, was_shown: bool, cancel: Event
    ) -> None:
        app = self._app
        is_bulk = bool(marked) and name in (*_BULK_ANSWERS, "work.run")
        key = name
        if not is_bulk:
            subject = target_of(item) or item
            key = f"{name} {getattr(subject, 'id', '')}"
        try:
            if is_bulk:
                step = self._bulk_step(name, marked, cancel)
            else:
                [step] = self._steps(name, [item], cancel)
        except (GatedeckError, OSError):
            app.later(app.type_ahead.discard)
            if complaint and key in self._unsent:
                # The item is gone, perhaps renamed. The same key offers the typed text again, on any row.
                self._unsent[name] = self._unsent.pop(key)
            raise
        if step.is_instant_decision and not was_shown:
            app.later(app.type_ahead.discard)
            raise RefusedError("Read it first; that key came before this row was shown.")
        if step.review:
            app.later(app.open_review, *step.review, complaint, partial(self._end_review, name, item, step, cancel))
            return
        if step.form is None:
            app.later(app.type_ahead.replay)
            if complaint:
                # There is no dialog to show again, and a retry without one would act without the user's consent.
                raise RefusedError(complaint)
            app.later(app.tell, step.act("", {}))
            return
        fresh = step.form
        if key not in self._unsent and name in self._unsent:
            self._unsent[key] = self._unsent.pop(name)
            complaint = complaint or f"This text was typed under: {self._unsent[key][1].title}"
        typed, earlier = self._unsent.get(key, ({}, fresh))

        def act(answer: Answer, cancel: Event) -> None:
            try:
                app.later(app.tell, step.act(answer.choice or "", answer.values))
            except ChangedError:
                app.later(self.perform, name, item, _CHANGED)
            except GatedeckError as error:
                app.later(self.perform, name, item, str(error))
            else:
                self._unsent.pop(key, None)

        def on_answer(answer: Answer | None) -> None:
            if not answer:
                return
            edits = fresh.edits(answer.values)
            if edits and typed and not answer.choice:
                # A half-edited text is still based on the older file, until the dialog is answered.
                self._unsent[key] = (edits, earlier)
            else:
                self._unsent[key] = (edits, fresh)
            if answer.choice:
                # The step was built with this event, so only this event can stop it.
                self.in_thread(partial(act, answer), cancel)

        form = fresh.resumed(typed, earlier, has_changed=complaint == _CHANGED)
        app.later(app.ask, form._replace(complaint=form.complaint or complaint), on_answer)
