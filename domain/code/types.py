"""The data that goes into the reading of code, and that comes out of it."""

from typing import NamedTuple, Protocol


class FileChange(NamedTuple):
    """A changed text file. None means that there is no such file."""

    path: str
    old: str | None
    new: str | None


class TestDefinition(NamedTuple):
    """One test, as its file defines it."""

    path: str
    # Its own name, as a runner reports it: without its module, its class or suite, and its parameters.
    name: str
    line: int
    source: str
    # A digest of its tokens, which its name, its comments and its formatting do not change.
    meaning: str


class WarningSign(NamedTuple):
    """Something in a change that often marks a shortcut."""

    kind: str
    path: str
    line: int
    # One sentence for the agent: what it is, and what to do about it.
    message: str
    # The code or the name that it is about. An explanation lasts for as long as kind, path and subject stay the same.
    subject: str


class Repository(Protocol):
    """The files as they are now, changed or not."""

    def files_with(self, word: str) -> list[str]:
        """The paths of the files that contain the word."""

    def text(self, path: str) -> str | None:
        """A file's content, or None if there is no such text file."""
