"""Moves work onto a branch of its own, or into a worktree, with its definition and its approval."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from gatedeck.domain.activity import evaluate_to_act, unfinished_work, work_isolated
from gatedeck.domain.agents.claims import CLAIMS
from gatedeck.domain.errors import GitError, RefusedError
from gatedeck.domain.evaluation.current_work import work_in_hand
from gatedeck.domain.evaluation.result import Evaluation, valid_context
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.definitions import Owner
from gatedeck.domain.model.paths import ASSETS, LEDGER
from gatedeck.domain.model.patterns import matches
from gatedeck.domain.model.record_data import IsolationData
from gatedeck.domain.model.records import ISOLATION
from gatedeck.domain.recorder import append
from gatedeck.domain.text import slug
from gatedeck.domain.workspace import Workspace


class Isolation(NamedTuple):
    subject: str
    branch: str
    root: str
    # Uncommitted edits that a new worktree does not have.
    left_behind: Sequence[str] = ()


def suggested_branch(owner_id: str) -> str:
    return slug(owner_id.replace("/", " ")) or "work"


def files_under(workspace: Workspace, folder: str) -> list[str]:
    walk = os.walk(workspace.storage.path(folder))
    return [os.path.relpath(f"{place}/{name}", workspace.root) for place, _, names in walk for name in names]


def _uncommitted_definitions(workspace: Workspace, evaluation: Evaluation, owner: Owner) -> list[str]:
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
        paths += files_under(workspace, context.mission.notes.folder)
    subjects = context.mission.subjects()
    records = list(
        context.ledger.readable(
            entry for subject in subjects for entry in context.ledger.entries(subject) if entry.folder == LEDGER
        )
    )
    assets = [asset["path"] for record in records for asset in record.assets if asset["path"].startswith(ASSETS)]
    return sorted({*paths, *assets, *(f"{LEDGER}/{record.file_name}" for record in records)})


def _carry(source: Workspace, target: Workspace, paths: list[str]) -> dict[str, str]:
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


def isolate(
    workspace: Workspace,
    name: str | None = None,
    *,
    branch: str = "",
    worktree: str | None = None,
    actor: Actor | None = None,
) -> Isolation:
    """With `worktree`, in that new folder; if it is empty, in one beside this checkout."""
    evaluation, git = evaluate_to_act(workspace, actor), workspace.git
    owner = work_in_hand(evaluation, name)
    context = valid_context(evaluation, owner)
    if context.mission.notes.is_permanent:
        raise RefusedError("no mission is open; for work without one, make a branch with git, and `gatedeck finish` it")
    # The base is worked out before the checkout changes.
    unfinished = unfinished_work(evaluation.inputs)
    branch = branch or suggested_branch(owner.id)
    if not context.tree.head or not context.tree.branch:
        raise RefusedError("work is isolated from a branch with a commit; make one first")
    if branch.startswith("-") or git.query("check-ref-format", f"refs/heads/{branch}") is None:
        raise RefusedError(f"git takes no branch called '{branch}'; choose one with --branch")
    if git.resolve(f"refs/heads/{branch}"):
        raise RefusedError(f"the branch {branch} exists; switch to it, or choose another with --branch")

    carried: dict[str, str] = {}
    there = workspace
    if worktree is None:
        git.run("switch", "--quiet", "--create", branch)
    else:
        top = git.run("rev-parse", "--show-toplevel").removesuffix("\n")
        folder = os.path.realpath(worktree or f"{top}-{branch.replace('/', '-')}")
        if os.path.lexists(folder) and (not os.path.isdir(folder) or os.listdir(folder)):
            raise RefusedError(f"{folder} exists; give --worktree another folder")
        try:
            git.run("worktree", "add", "--quiet", "-b", branch, folder)
        except GitError:
            git.query("branch", "--quiet", "--delete", branch)
            raise
        there = Workspace(os.path.normpath(f"{folder}/{git.layout.prefix}"))
        carried = _carry(workspace, there, _uncommitted_definitions(workspace, evaluation, owner))
        if note := CLAIMS.get(workspace.storage, owner.id):
            CLAIMS.put(there.storage, owner.id, note)
            CLAIMS.remove(workspace.storage, owner.id)
    data: IsolationData = {"into": context.tree.branch, "carried": carried}
    append(there.refreshed(context), ISOLATION, owner.id, actor or Actor.here(git), data)
    work_isolated(evaluation.inputs, unfinished, there.inputs(), is_begun=context.start_of(owner.id) is not None)
    left = [
        path
        for path in context.tree.dirty
        if worktree is not None and not (path in carried or path in context.checkout.metadata)
    ]
    return Isolation(owner.id, branch, there.root, left)
