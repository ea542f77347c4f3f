"""A Rust file with tests that is still there, but that no `mod` line makes part of the crate any more."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from gatedeck.domain.code.languages.registry import parse
from gatedeck.domain.code.parts import span_of
from gatedeck.domain.code.types import FileChange, Repository, WarningSign


def _declared(path: str, text: str | None) -> set[str]:
    source = parse(path, text)
    found = (re.search(r"\bmod (\w+);$", source.code_in(span_of(node))) for node in source.nodes("mod_item"))
    return {match[1] for match in found if match}


def find(changes: Sequence[FileChange], repository: Repository) -> Iterator[WarningSign]:
    rust = [change for change in changes if change.path.endswith(".rs")]
    declared = {name for change in rust for name in _declared(change.path, change.new)}
    for path, old, _ in rust:
        for name in sorted(_declared(path, old) - declared):
            for folder in (posixpath.dirname(path), path.removesuffix(".rs")):
                for file in (posixpath.join(folder, f"{name}.rs"), posixpath.join(folder, name, "mod.rs")):
                    if parse(file, repository.text(file)).tests:
                        message = f"The tests of this file no longer run, since `mod {name};` is gone: put it back."
                        yield WarningSign("skipped-test", file, 1, message, name)
