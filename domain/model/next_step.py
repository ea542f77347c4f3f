"""The command that would move a gate on."""

from typing import NamedTuple

from gatedeck.domain.text import shell_word

# Stands in an option for text that the user must write.
SOME_TEXT = '"..."'


class NextStep(NamedTuple):
    """A gatedeck command. `options` are gatedeck's own words and are shown as they are; the rest is quoted."""

    verb: str
    target: str = ""
    options: tuple[str, ...] = ()
    # Where to run it, if not in this worktree.
    folder: str = ""

    def __str__(self) -> str:
        words = ["gatedeck"]
        if self.folder:
            words += ["-C", shell_word(self.folder)]
        words.append(self.verb)
        if self.target:
            words.append(shell_word(self.target))
        return " ".join([*words, *self.options])
