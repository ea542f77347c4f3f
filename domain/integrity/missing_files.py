"""Finds the files that the change needs and that no clone would have."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice

from gatedeck.domain.checkouts.ignored import contents, is_made_by_a_tool
from gatedeck.domain.code.signs.mentioned_files import mentioned_files
from gatedeck.domain.integrity.base_checks import Check
from gatedeck.domain.integrity.change import Change
from gatedeck.domain.integrity.findings import Finding
from gatedeck.domain.integrity.trial import Trials

_KIND = "file not in git"
_MOST_IGNORED_FILES = 2000


def never_added(change: Change) -> Iterator[Finding]:
    """Finds the untracked files that the work's commits name, as after `git commit -a`."""
    inputs = change.inputs
    dirty = inputs.checkout.tree.dirty
    committed = [text for text in change.texts if text.path not in dirty]
    new = {path for path, (old, _) in dirty.items() if not old and path in inputs.changed_files}
    if not (committed and new):
        return
    untracked = new.intersection(
        inputs.checkout.git.run("ls-files", "-z", "--others", "--exclude-standard").split("\0")
    )
    for file, path, line in mentioned_files(committed, sorted(untracked)):
        yield Finding(_KIND, path, line, f"this is committed, and needs {file}, which is not; `git add` it", file)


def named_ignored_files(change: Change) -> list[tuple[str, str, int]]:
    """Gives each ignored file that the added code names, with the place where it does."""
    checkout = change.inputs.checkout
    root = checkout.storage.root
    outermost = (path.removesuffix("/") for path in checkout.tree.ignored if path not in checkout.metadata)
    files = (file for path in outermost for file in islice(contents(root, path), _MOST_IGNORED_FILES))
    candidates = [
        file for file in files if os.path.isfile(f"{root}/{file}") and not is_made_by_a_tool(f"{root}/{file}")
    ]
    return list(mentioned_files(change.texts, candidates)) if candidates else []


def needed_ignored_files(
    change: Change, named: Sequence[tuple[str, str, int]], checks: Sequence[Check], trials: Trials
) -> Iterator[Finding]:
    """Such a file is needed if a check fails in a new checkout without it, and passes with it."""
    files = {file: change.inputs.checkout.storage.read(file) for file, _, _ in named}
    for check in checks:
        without = trials.run(check.status, {})
        if not without.has_passed and trials.run(check.status, files).has_passed:
            for file, path, line in named:
                text = f"this needs {file}, which git ignores, so {check.status.id} fails in a clone"
                yield Finding(_KIND, path, line, text, file, failure=without.output)
            return
