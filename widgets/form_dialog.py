"""A dialog that asks for a decision or some text, and shows what the question is about."""

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gatedeck.domain.model.board import Board, GateStatus
from gatedeck.domain.model.views import DIFF, IMAGE, LOG, TEXT, Section
from gatedeck.domain.text import hunks, literal
from gatedeck.widgets.detail_pane import DetailPane
from gatedeck.widgets.gates_pane import gate_key
from gatedeck.widgets.keys import READING_SECONDS
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Input, Label, TextArea

# A dialog whose text reaches either limit takes the screen's full height.
_BRIEF_CHARACTERS = 200
_BRIEF_LINE_BREAKS = 4


class Field(NamedTuple):
    name: str
    hint: str = ""
    value: str = ""
    is_long: bool = False
    # Whether the form's first choice does without it.
    is_optional: bool = False


class Form(NamedTuple):
    """Describes a dialog. Enter takes the first of `choices`, once the first field is filled."""

    title: str
    fields: Sequence[Field]
    choices: Sequence[str]
    sections: Sequence[Section] = ()
    complaint: str = ""
    # The gates that the form shows, in the state that they had when it was built.
    covers: Sequence[GateStatus] = ()
    # The first words of the title. A dialog about several gates builds its own title from them.
    verb: str = ""

    def edits(self, values: Mapping[str, str]) -> dict[str, str]:
        """Returns the values that differ from those that the form began with."""
        return {
            field.name: values[field.name]
            for field in self.fields
            if values[field.name] != literal(field.value).strip()
        }

    def resumed(self, typed: Mapping[str, str], earlier: "Form", *, has_changed: bool) -> "Form":
        """Returns this form, filled in with what was typed into the `earlier` one.

        It adds a diff if the file being edited has changed since, or, with `has_changed`, if the sections have.
        """
        fields = [field._replace(value=typed.get(field.name, field.value)) for field in self.fields]
        form = self._replace(fields=fields)
        before, after = _edited_texts(earlier, typed), _edited_texts(self, typed)
        if before != after:
            complaint = "The file has changed since you began, as above. Saving puts your text in its place."
            return form._replace(sections=[_difference(before, after)], complaint=complaint)
        before, after = _section_texts(earlier), _section_texts(self)
        if has_changed and before != after:
            return form._replace(sections=[_difference(before, after), *self.sections])
        return form


def _edited_texts(form: Form, typed: Mapping[str, str]) -> list[str]:
    """Returns the original text of each long field that the user has edited."""
    return [field.value for field in form.fields if field.is_long and field.name in typed]


def _section_texts(form: Form) -> list[str]:
    return [_comparable_text(section) for section in form.sections if section.form not in (IMAGE, LOG)]


def _comparable_text(section: Section) -> str:
    """Returns a section's text. A diff becomes the text that it produces, because a diff of diffs is unreadable."""
    if section.form != DIFF:
        return section.body
    lines = []
    for line in section.body.split("\n"):
        if line.startswith("-"):
            lines.append(f"(removed) {line[1:]}")
        elif line.startswith(("+", " ")):
            lines.append(line[1:])
        elif not line.startswith("@@"):
            lines.append(line)
    return "\n".join(lines)


def _needs_full_height(form: Form) -> bool:
    text = "\n".join(f"{section.title}\n{section.body}".strip() for section in form.sections)
    return (
        len(text) >= _BRIEF_CHARACTERS
        or text.count("\n") >= _BRIEF_LINE_BREAKS
        or any(section.form != TEXT for section in form.sections)
        or any(field.is_long for field in form.fields)
    )


def _difference(before: Sequence[str], after: Sequence[str]) -> Section:
    lines = hunks("\n".join(before).splitlines(), "\n".join(after).splitlines(), context=1)
    return Section("Changed meanwhile", "\n".join(lines), DIFF)


class Answer(NamedTuple):
    """The result of a dialog. If it was cancelled, `choice` is None, and `values` are kept to be offered again."""

    choice: str | None
    values: Mapping[str, str]


class LineInput(Input):
    def on_paste(self, event: events.Paste) -> None:
        """Joins the pasted lines, because an Input would keep only the first."""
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
        self._opened = time.monotonic()

    def compose(self) -> ComposeResult:
        form = self.form
        classes = "dialog -tall" if _needs_full_height(form) else "dialog"
        with Vertical(classes=classes) as dialog:
            dialog.border_title = Content(literal(form.title))
            if form.sections:
                details = DetailPane()
                details.can_focus = False
                yield details
            yield Label(Content(literal(form.complaint)), classes="complaint")
            for field in form.fields:
                if field.is_long:
                    yield TextArea(literal(field.value), name=field.name, compact=True)
                    continue
                with Horizontal(classes="field"):
                    yield Label(field.name)
                    yield LineInput(
                        literal(field.value), literal(field.hint), name=field.name, compact=True, select_on_focus=False
                    )
            with Horizontal(classes="choices"):
                for index, choice in enumerate(form.choices):
                    yield Button(choice, "default" if index else "primary", name=choice, compact=True)
                yield Button("Cancel", id="cancel", compact=True)

    def on_mount(self) -> None:
        self.query_one(".complaint").display = bool(self.form.complaint)
        for details in self.query(DetailPane):
            details.show("", self.form.sections)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        """Updates the hint, so that it says what Enter does in the focused widget."""
        focused = event.widget
        dialog = self.query_one(".dialog")
        hints = []
        if isinstance(focused, Button):
            choice = focused.name or "cancel"
            hints.append(f"Enter {choice.lower()}")
        elif not isinstance(focused, TextArea):
            hints.append(f"Enter {self.form.choices[0].lower()}")
        hints += ["Tab next", "Esc cancel"]
        if self.form.sections and dialog.has_class("-tall"):
            hints += ["↑↓ scroll", "^n next part"]
        dialog.border_subtitle = " · ".join(hints)

    def action_read(self, lines: int) -> None:
        for details in self.query(DetailPane):
            details.action_scroll_by(lines)

    def action_part(self, step: int) -> None:
        for details in self.query(DetailPane):
            details.action_part(step)

    def action_answer(self, choice: str | None) -> None:
        values = {field.name or "": field.value.strip() for field in self.query(Input)}
        values |= {field.name or "": field.text.strip() for field in self.query(TextArea)}
        self.dismiss(Answer(choice, values))

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.action_answer(event.button.name)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        first = self.query(Input).first()
        # An accidental Enter must decide nothing.
        if first.value.strip() or (
            self.form.fields[0].is_optional and time.monotonic() - self._opened > READING_SECONDS
        ):
            self.action_answer(self.form.choices[0])
        elif self.form.fields[0].is_optional:
            self.complain("Read this first; that Enter came as it was shown.")
        else:
            first.focus()
            self.complain(f"Fill in the {(first.name or '').lower()} first.")

    def warn_if_changed(self, board: Board) -> None:
        if not self.form.covers:
            return
        ids = {status.id for status in board.gates}
        by_key = {gate_key(status): status for status in board.gates}
        for shown in self.form.covers:
            current = by_key.get(gate_key(shown), shown)
            if shown.id not in ids or current.bindings[:1] != shown.bindings[:1]:
                self.complain(
                    "This has changed since it was shown. Answer, and you are asked again over the new state."
                )
                return

    def complain(self, text: str) -> None:
        for complaint in self.query(".complaint").results(Label):
            complaint.update(Content(text))
            complaint.display = True
