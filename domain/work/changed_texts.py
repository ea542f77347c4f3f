"""Reads both versions of the changed files that are code, settings or tests."""

from gatedeck.domain.code.roles import is_code, is_settings_file, is_test_file, is_workflow
from gatedeck.domain.code.types import FileChange
from gatedeck.domain.git.diff import read_blobs
from gatedeck.domain.work.inputs import Inputs


def as_text(content: bytes) -> str:
    """`as_bytes` gives the same bytes back, whatever they are."""
    return content.decode(errors="surrogateescape")


def as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def changed_texts(inputs: Inputs) -> list[FileChange]:
    """Leaves out a file whose earlier content this checkout lacks."""
    changed = {
        path: pair
        for path, pair in inputs.changed_files.items()
        if is_code(path) or is_settings_file(path) or is_test_file(path) or is_workflow(path)
    }
    before = read_blobs(inputs.checkout, {path: old for path, (old, _) in changed.items()})
    texts = []
    for path, (old, new) in changed.items():
        if path in before or not old.startswith("100"):
            old_text = as_text(before[path]) if path in before else None
            new_text = as_text(inputs.checkout.storage.read(path)) if new.startswith("100") else None
            texts.append(FileChange(path, old_text, new_text))
    return texts
