"""Searches and reads the current files, for the code that looks for warning signs."""

from gatedeck.domain.work.changed_texts import as_text
from gatedeck.domain.work.inputs import Inputs


class Repository:
    def __init__(self, inputs: Inputs) -> None:
        self._checkout = inputs.checkout

    def files_with(self, word: str) -> list[str]:
        words = ("grep", "--untracked", "--no-recurse-submodules", "--no-full-name", "--no-color", "-lzIF", "-e", word)
        found = self._checkout.git.start(*words, exit_codes=(0, 1))().split("\0")[:-1]
        return [path for path in found if path not in self._checkout.metadata]

    def text(self, path: str) -> str | None:
        if not self._checkout.tree.entry(path).startswith("100") or path in self._checkout.tree.absent:
            return None
        return as_text(self._checkout.storage.read(path))
