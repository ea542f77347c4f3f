"""Shows a review page with a line cursor, and keeps the reviewer's draft."""

from collections.abc import Callable, Sequence

from gatedeck.domain.model.review import (
    GENERATED,
    LAND,
    PASS_ONLY,
    SEND_BACK,
    ChangedFile,
    Comment,
    ReviewDraft,
    ReviewPage,
)
from gatedeck.domain.model.views import Section
from gatedeck.domain.text import pluralize
from gatedeck.widgets.keys import key
from gatedeck.widgets.lines import Lines
from gatedeck.widgets.review.rows import Row, comment_rows, diff_rows, heading_rows, summary_rows, with_comments
from textual import events
from textual.geometry import Region, Size
from textual.strip import Strip

_MARGIN = 2


class ReviewPane(Lines):
    BINDINGS = [
        key("c", "screen.comment", "comment", "Comment on the line, the range or the file; edit your comment"),
        key("a", f"screen.decide('{LAND}')", "land", "Pass the work, then commit, complete, merge and clean up"),
        key("X", f"screen.decide('{SEND_BACK}')", "send back", "Send the comments to the agent"),
        key("m", "mark_seen", "seen", "Mark the file as seen, and go to the next"),
        key("n", "to_file(1)", "next file"),
        key("V", "select", "range", "Begin or end a range of lines"),
        key("d", "dismiss_comment", "resolve", "Resolve the comment, or delete it if it is not sent"),
        key("s", "switch_diff", "since", "Show all the changes, or those since your last review"),
        key("A", f"screen.decide('{PASS_ONLY}')", "pass only", "Pass the work, and merge nothing"),
        key("p", "to_file(-1)", "previous file"),
        key("enter", "fold", "fold", "Fold or unfold the file"),
        key("down,j", "move(1)", "next line"),
        key("up,k", "move(-1)", "previous line"),
        key("pagedown,space", "page(1)", "next page"),
        key("pageup", "page(-1)", "previous page"),
        key("home,g", "jump(0)", "top"),
        key("end,G", "jump(-1)", "bottom"),
        key("question_mark", "screen.help", "help", "Show these keys"),
        key("escape,q", "screen.close", "close", "Close the review; your comments are kept"),
    ]

    def __init__(self, page: ReviewPage, on_draft: Callable[[ReviewDraft], None]) -> None:
        super().__init__()
        self._page, self.draft, self._on_draft = page, page.draft, on_draft
        self._is_since = bool(page.files_since)
        self._folds: dict[str, bool] = {}
        self._rows: list[Row] = []
        self._diffs: dict[tuple[str, bool], list[Row]] = {}
        self._summaries: dict[bool, list[Row]] = {}
        self._headings: dict[str, int] = {}
        self._cursor = self._width = 0
        self._range_start: int | None = None

    @property
    def _files(self) -> Sequence[ChangedFile]:
        return self._page.files_since if self._is_since else self._page.files

    @property
    def _file(self) -> ChangedFile | None:
        return next((file for file in self._files if file.path == self._rows[self._cursor].path), None)

    @property
    def open_comments(self) -> list[Comment]:
        return [*(one for one in self._page.comments if one.id not in self.draft.resolved), *self.draft.comments]

    @property
    def progress(self) -> str:
        text = f"{sum(map(self._is_seen, self._files))}/{len(self._files)} seen"
        return f"{pluralize(len(self.open_comments), 'comment')}  {text}" if self.open_comments else text

    def _is_seen(self, file: ChangedFile) -> bool:
        return self.draft.seen.get(file.path) == file.after

    def _is_folded(self, file: ChangedFile) -> bool:
        return self._folds.get(file.path, self._is_seen(file) or file.role == GENERATED)

    # Laying out

    def _summary(self) -> list[Row]:
        if self._is_since not in self._summaries:
            count = pluralize(len(self._page.files), "file")
            title = f"{count} changed"
            if self._is_since:
                title = f"Changed since your review: {len(self._files)} of {count}; s shows all"
            self._summaries[self._is_since] = summary_rows([*self._page.summary, Section(title, "")], self._width)
        return self._summaries[self._is_since]

    def _diff(self, file: ChangedFile) -> list[Row]:
        if (file.path, self._is_since) not in self._diffs:
            self._diffs[file.path, self._is_since] = list(diff_rows(file, self._width))
        return self._diffs[file.path, self._is_since]

    def _lay_out(self) -> None:
        comments: dict[str, list[tuple[Comment, list[Row]]]] = {file.path: [] for file in self._files}
        rows = list(self._summary())
        for comment in (*self._page.comments, *self.draft.comments):
            shown = comment_rows(comment, self._width, is_resolved=comment.id in self.draft.resolved)
            if comment.path in comments:
                comments[comment.path].append((comment, shown))
            else:
                rows += shown
        self._headings = {}
        for file in self._files:
            self._headings[file.path], is_folded = len(rows), self._is_folded(file)
            rows += heading_rows(file, self._width, is_folded=is_folded, is_seen=self._is_seen(file))
            rows += with_comments([] if is_folded else self._diff(file), comments[file.path])
        self._rows, self._range_start = rows, None
        self.virtual_size = Size(0, len(rows))
        self._go_to(self._cursor)

    def on_resize(self) -> None:
        # The scrollbar comes and goes with the folds, so its cell is always left free.
        if (width := max(20, self.size.width - 1)) != self._width:
            self._width, self._diffs, self._summaries = width, {}, {}
            self._lay_out()

    def render_line(self, y: int) -> Strip:
        index = y + self.scroll_offset.y
        if index >= len(self._rows):
            return self.strip(())
        line = self._rows[index].drawn()
        if index in self._selection:
            return self.strip([("▌", ""), *line.coloured()], "focused-cursor")
        return self.strip([(" ", ""), *line.coloured()], line.background)

    # Moving

    @property
    def _selection(self) -> range:
        start = self._cursor if self._range_start is None else self._range_start
        return range(min(start, self._cursor), max(start, self._cursor) + 1)

    def _go_to(self, index: int) -> None:
        self._cursor = max(0, min(index, len(self._rows) - 1))
        around = Region(0, max(0, self._cursor - _MARGIN), 1, 1 + 2 * _MARGIN)
        self.scroll_to_region(around, animate=False, immediate=True, force=True)
        self.refresh()

    def action_move(self, steps: int) -> None:
        self._go_to(self._cursor + steps)

    def action_page(self, pages: int) -> None:
        self.scroll_relative(y=pages * self.size.height, animate=False, immediate=True)
        self._go_to(self._cursor + pages * self.size.height)

    def action_jump(self, index: int) -> None:
        self._go_to(index % len(self._rows))

    def action_to_file(self, step: int) -> None:
        ahead = [at for at in self._headings.values() if (at - self._cursor) * step > 0]
        if ahead:
            index = ahead[0] if step > 0 else ahead[-1]
            self.scroll_to(y=index, animate=False, immediate=True)
            self._go_to(index)

    def on_click(self, event: events.Click) -> None:
        self._go_to(event.y + self.scroll_offset.y)

    def action_fold(self) -> None:
        if file := self._file:
            self._folds[file.path], self._cursor = not self._is_folded(file), self._headings[file.path]
            self._lay_out()

    def action_switch_diff(self) -> None:
        if self._page.files_since:
            self._is_since, self._cursor = not self._is_since, 0
            self._lay_out()

    def action_select(self) -> None:
        self._range_start = self._cursor if self._range_start is None else None
        self.refresh()

    # The draft

    def _change_draft(self, draft: ReviewDraft) -> None:
        self.draft = draft
        self._lay_out()
        self._on_draft(draft)

    def action_mark_seen(self) -> None:
        if file := self._file:
            seen = {path: entry for path, entry in self.draft.seen.items() if path != file.path}
            if not self._is_seen(file):
                seen[file.path] = file.after
            self._folds.pop(file.path, None)
            self._cursor = self._headings[file.path]
            self._change_draft(self.draft._replace(seen=seen))
            if file.path in seen:
                self.action_to_file(1)

    def action_dismiss_comment(self) -> None:
        comment = self._rows[self._cursor].comment
        if comment and comment.id:
            self._change_draft(self.draft._replace(resolved=sorted({*self.draft.resolved} ^ {comment.id})))
        elif comment:
            self.put_comment(comment, "")

    def comment_here(self) -> Comment:
        """Gives the unsent comment under the cursor, or else an empty one for what is selected."""
        row, file = self._rows[self._cursor], self._file
        if row.comment:
            earlier = row.comment
            if not earlier.id:
                return earlier
            return Comment(earlier.path, earlier.line, earlier.last_line, "", earlier.is_on_removed, earlier.entry)
        if file is None:
            return Comment("", 0, 0, "")
        lines = [one for one in map(self._rows.__getitem__, self._selection) if one.sign and one.path == file.path]
        kept = [one for one in lines if one.sign != "-"]
        numbers = [one.number for one in kept or lines] or [0]
        is_on_removed = bool(lines) and not kept
        entry = file.before if is_on_removed else file.after
        return Comment(file.path, numbers[0], numbers[-1], "", is_on_removed, entry)

    def put_comment(self, comment: Comment, text: str) -> None:
        """An empty text deletes it."""
        comments = [one for one in self.draft.comments if one != comment]
        if text.strip():
            comments.append(comment._replace(text=text.strip()))
        self._change_draft(self.draft._replace(comments=comments))
