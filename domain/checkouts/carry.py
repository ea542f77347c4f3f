"""Copies to a new worktree what gatedeck needs there and no commit has: definitions, records and hooks."""

import os
from glob import escape, glob

from gatedeck.domain.checkouts.ignored import contents
from gatedeck.domain.checkouts.prepare import copy_file
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.model.definitions import Owner
from gatedeck.domain.model.paths import ASSETS, LEDGER
from gatedeck.domain.model.patterns import matches
from gatedeck.domain.vendors.registry import installed_paths
from gatedeck.domain.workspace import Workspace


def uncommitted_definitions(workspace: Workspace, evaluation: Evaluation, owner: Owner) -> list[str]:
    """All that the plan is bound to, and the records of it. Other changes' folders stay behind."""
    context = evaluation.context(owner)
    others = tuple(
        f"{s.mission.notes.folder}/"
        for s in evaluation.board.missions
        if s.id != context.mission.id and s.mission.notes.folder
    )
    protected = context.mission.protected_paths
    paths = [
        path
        for path in context.tree.dirty
        if (path in context.checkout.metadata or matches(protected, path)) and not path.startswith(others)
    ]
    paths += [path for path in context.tree.ignored if path == context.mission.file]
    if context.mission.notes.folder:
        paths += contents(workspace.root, context.mission.notes.folder)
    subjects = context.mission.subjects()
    records = list(
        context.ledger.readable(
            entry for subject in subjects for entry in context.ledger.entries(subject) if entry.folder == LEDGER
        )
    )
    assets = [asset["path"] for record in records for asset in record.assets if asset["path"].startswith(ASSETS)]
    return sorted({*paths, *assets, *(f"{LEDGER}/{record.file_name}" for record in records)})


def carry(source: Workspace, target: Workspace, paths: list[str]) -> dict[str, str]:
    """Gives the blob id of each file that was copied."""
    present = [path for path in paths if os.path.isfile(source.storage.path(path))]
    for path in paths:
        if path in present:
            target.storage.write(path, source.storage.read(path))
            os.chmod(target.storage.path(path), os.stat(source.storage.path(path)).st_mode)
        else:
            target.storage.remove(path)
    drafts = [path for path in present if not path.startswith((LEDGER, ASSETS))]
    return dict(zip(drafts, source.git.hash_files(drafts), strict=True))


def _has_gatedeck(workspace: Workspace, path: str) -> bool:
    return os.path.isfile(workspace.storage.path(path)) and b"gatedeck" in workspace.storage.read(path)


def carry_hooks(source: Workspace, target: Workspace) -> list[str]:
    """Copies what `install` wrote and no commit has. Without it, an agent in the worktree would go unsupervised."""
    copied = []
    for beginning in dict.fromkeys(installed_paths()):
        for found in glob(f"{escape(source.storage.path(beginning))}*"):
            for path in contents(source.root, os.path.relpath(found, source.root)):
                if _has_gatedeck(source, path) and not _has_gatedeck(target, path):
                    copy_file(source.storage.path(path), target.storage.path(path))
                    copied.append(path)
    return copied
