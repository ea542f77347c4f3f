"""Asks for a decision or some text, under what it is about."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gatedeck.domain.model.board import Board, GateStatus
from gatedeck.domain.model.views import DIFF, IMAGE, LOG, TEXT, Section
from gatedeck.domain.text import hunks, literal
from gatedeck.widgets.detail_pane import DetailPane
from gatedeck.widgets.gates_pane import gate_key
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Input, Label, TextArea


class Field(NamedTuple):
    name: str
    hint: str = ""
    value: str = ""
    is_long: bool = False


class Form(NamedTuple):
    """The first of `choices` is what Enter does, once the first field is filled."""

    title: str
    fields: Sequence[Field]
    choices: Sequence[str]
    sections: Sequence[Section] = ()
    complaint: str = ""
    # The gates that it shows, as they stood.
    covers: Sequence[GateStatus] = ()
    # The words that begin its title, for the title of a dialog about several gates.
    verb: str = ""

    def edits(self, values: Mapping[str, str]) -> dict[str, str]:
        return {one.name: values[one.name] for one in self.fields if values[one.name] != literal(one.value).strip()}

    def resumed(self, typed: Mapping[str, str], earlier: "Form", *, has_changed: bool) -> "Form":
        """With what was typed under the `earlier` form, and with what has changed since, where that matters."""
        form = self._replace(fields=[field._replace(value=typed.get(field.name, field.value)) for field in self.fields])
        texts = [[one.value for one in each.fields if one.is_long and one.name in typed] for each in (earlier, self)]
        if texts[0] != texts[1]:
            complaint = "The file has changed since you began, as above. Saving puts your text in its place."
            return form._replace(sections=[_difference(*texts)], complaint=complaint)
        shown = [[_outcome(one) for one in each.sections if one.form not in (IMAGE, LOG)] for each in (earlier, self)]
        is_telling = has_changed and shown[0] != shown[1]
        return form._replace(sections=[_difference(*shown), *self.sections]) if is_telling else form


def _outcome(section: Section) -> str:
    """A diff as the text that it leaves, since a diff of two diffs cannot be read."""
    if section.form != DIFF:
        return section.body
    lines = (line for line in section.body.split("\n") if not line.startswith("@@"))
    return "\n".join(f"(removed) {line[1:]}" if line[:1] == "-" else line[line[:1] in "+ " :] for line in lines)


def _difference(before: Sequence[str], after: Sequence[str]) -> Section:
    lines = hunks("\n".join(before).splitlines(), "\n".join(after).splitlines(), context=1)
    return Section("Changed meanwhile", "\n".join(lines), DIFF)


class Answer(NamedTuple):
    """`choice` is None if it was cancelled. The values come back all the same, to be offered again."""

    choice: str | None
    values: Mapping[str, str]


class _Line(Input):
    def on_paste(self, event: events.Paste) -> None:
        """Left to itself, an Input keeps only the first line."""
        event.text = " ".join(filter(None, map(str.strip, event.text.splitlines())))


class FormDialog(ModalScreen[Answer]):
    BINDINGS = [
        Binding("escape", "answer(None)", "Cancel"),
        Binding("down", "read(1)", show=False),
        Binding("up", "read(-1)", show=False),
        Binding("pagedown", "read(10)", show=False, priority=True),
        Binding("pageup", "read(-10)", show=False, priority=True),
        Binding("ctrl+n", "part(1)", show=False, priority=True),
        Binding("ctrl+p", "part(-1)", show=False, priority=True),
    ]
    # Without a field, Enter is on Cancel until the reader moves it.
    AUTO_FOCUS = "Input, TextArea, #cancel"

    def __init__(self, form: Form) -> None:
        super().__init__()
        self.form = form

    def compose(self) -> ComposeResult:
        form = self.form
        text = "\n".join(f"{part.title}\n{part.body}".strip() for part in form.sections)
        is_brief = len(text) < 200 and text.count("\n") < 4 and all(part.form == TEXT for part in form.sections)
        is_tall = not is_brief or any(field.is_long for field in form.fields)
        with Vertical(classes="dialog" + (" -tall" if is_tall else "")) as dialog:
            dialog.border_title = Content(literal(form.title))
            if form.sections:
                reading = DetailPane()
                reading.can_focus = False
                yield reading
            yield Label(Content(literal(form.complaint)), classes="complaint")
            for field in form.fields:
                if field.is_long:
                    yield TextArea(literal(field.value), name=field.name, compact=True)
                    continue
                with Horizontal(classes="field"):
                    yield Label(field.name)
                    yield _Line(
                        literal(field.value), literal(field.hint), name=field.name, compact=True, select_on_focus=False
                    )
            with Horizontal(classes="choices"):
                for index, choice in enumerate(form.choices):
                    yield Button(choice, "default" if index else "primary", name=choice, compact=True)
                yield Button("Cancel", id="cancel", compact=True)

    def on_mount(self) -> None:
        self.query_one(".complaint").display = bool(self.form.complaint)
        for reading in self.query(DetailPane):
            reading.show("", self.form.sections)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        """The hint says what Enter would do here and now."""
        focused, dialog = event.widget, self.query_one(".dialog")
        choice = focused.name or "cancel" if isinstance(focused, Button) else self.form.choices[0]
        enter = "" if isinstance(focused, TextArea) else f"Enter {choice.lower()} · "
        scrolls = " · ↑↓ scroll · ^n next part" if self.form.sections and dialog.has_class("-tall") else ""
        dialog.border_subtitle = f"{enter}Tab next · Esc cancel{scrolls}"

    def action_read(self, lines: int) -> None:
        for reading in self.query(DetailPane):
            reading.action_scroll_by(lines)

    def action_part(self, step: int) -> None:
        for reading in self.query(DetailPane):
            reading.action_part(step)

    def action_answer(self, choice: str | None) -> None:
        values = {field.name or "": field.value.strip() for field in self.query(Input)}
        self.dismiss(Answer(choice, values | {field.name or "": field.text.strip() for field in self.query(TextArea)}))

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.action_answer(event.button.name)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        first = self.query(Input).first()
        # So a stray Enter decides nothing.
        if first.value.strip():
            self.action_answer(self.form.choices[0])
        else:
            first.focus()
            self.complain(f"Fill in the {(first.name or '').lower()} first.")

    def warn_if_changed(self, board: Board) -> None:
        gates = board.gates if self.form.covers else ()
        ids, now = {status.id for status in gates}, {gate_key(status): status for status in gates}
        for shown in self.form.covers:
            if shown.id not in ids or now.get(gate_key(shown), shown).bindings[:1] != shown.bindings[:1]:
                self.complain(
                    "This has changed since it was shown. Answer, and you are asked again over the new state."
                )
                return

    def complain(self, text: str) -> None:
        for complaint in self.query(".complaint").results(Label):
            complaint.update(Content(text))
            complaint.display = True
