"""What a reviewer sees of a piece of work, and the comments that they make on it."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from gatedeck.domain.model.views import Section

if TYPE_CHECKING:
    from gatedeck.domain.model.record_data import StoredComment

# What a changed file is for. A review lists the files in this order.
TESTS, SETTINGS, CODE, GENERATED = ROLES = ("tests", "settings", "code", "generated")
# How a reviewer ends a review.
LAND, PASS_ONLY, SEND_BACK = "land", "pass", "send back"
LONGEST_COMMENT = 4000


class Comment(NamedTuple):
    """A reviewer's words on some lines of a file. With `line` at zero they are on the file, and with no `path` on all.

    The lines are those of the version that `entry` names, which is by default the current one.
    """

    path: str
    line: int
    last_line: int
    text: str
    is_on_removed: bool = False
    entry: str = ""
    # These are empty until the comment is sent.
    id: str = ""
    by: str = ""
    by_human: bool = False
    replies: Sequence[str] = ()
    # Whether the work's author has answered it since it was last sent.
    is_answered: bool = False
    # Whether its lines have been edited since.
    is_outdated: bool = False

    @classmethod
    def from_stored(cls, stored: "StoredComment") -> "Comment":
        lines = stored["line"], stored["last_line"]
        return cls(stored["path"], *lines, stored["text"], stored["is_on_removed"], stored["entry"], stored["id"])

    @property
    def place(self) -> str:
        if not self.line:
            return self.path or "the whole change"
        lines = f"{self.line}-{self.last_line}" if self.last_line > self.line else str(self.line)
        noun = "lines" if self.last_line > self.line else "line"
        return f"{self.path}, removed {noun} {lines}" if self.is_on_removed else f"{self.path}:{lines}"

    @property
    def wording(self) -> str:
        outdated = " (edited since)" if self.is_outdated else ""
        return f"[{self.id}] {self.place}{outdated}: {self.text}"

    def as_json(self) -> dict[str, Any]:
        return {key: value for key, value in self._asdict().items() if key != "entry"}


class ChangedFile(NamedTuple):
    """`diff` has the hunks, and any lines that git puts before them. `before` and `after` are entries."""

    path: str
    role: str
    before: str
    after: str
    diff: str
    added: int
    removed: int


class ReviewDraft(NamedTuple):
    """What a reviewer has not sent yet. `seen` has the entry of each file as it was when they marked it."""

    comments: Sequence[Comment] = ()
    seen: Mapping[str, str] = {}
    # The ids of the open comments that they are content with.
    resolved: Sequence[str] = ()


class ReviewPage(NamedTuple):
    """`binding` digests all that it shows. `landing` says what passing it does next, and `obstacle` why it cannot."""

    work: str
    title: str
    summary: Sequence[Section]
    files: Sequence[ChangedFile]
    # What has changed since the last review, if there was one and anything has.
    files_since: Sequence[ChangedFile]
    comments: Sequence[Comment]
    draft: ReviewDraft
    binding: str
    landing: str
    obstacle: str

    def as_json(self) -> dict[str, Any]:
        def listed(files: Sequence[ChangedFile]) -> list[dict[str, Any]]:
            return [{key: getattr(file, key) for key in ("path", "role", "added", "removed", "diff")} for file in files]

        return {
            "work": self.work,
            "title": self.title,
            "summary": [{"title": section.title, "text": section.body} for section in self.summary],
            "files": listed(self.files),
            "files_since": listed(self.files_since),
            "comments": [comment.as_json() for comment in self.comments],
        }
