"""Sorts a checkout's uncommitted files: the work, which must be committed, and the metadata that goes along with it."""

import os
import shutil
from collections.abc import Sequence

from gatedeck.domain.checkouts.ignored import contents
from gatedeck.domain.checkouts.removal import preparation_of, uncommitted_paths
from gatedeck.domain.errors import GitError, RefusedError
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.git.client import Git, path_lines
from gatedeck.domain.model.changes import entry
from gatedeck.domain.model.definitions import Mission
from gatedeck.domain.model.paths import ASSETS, DECISIONS, LEDGER, LOCAL, SNAPSHOTS
from gatedeck.domain.model.records import ISOLATION
from gatedeck.domain.sources.loader import load_missions
from gatedeck.domain.sources.registry import FORMATS
from gatedeck.domain.text import join_first, one_line
from gatedeck.domain.workspace import Workspace

_OWN_FOLDERS = tuple(f"{folder}/" for folder in (LEDGER, ASSETS, DECISIONS, SNAPSHOTS))


def _uncommitted(workspace: Workspace) -> list[str]:
    """Lists those of the whole checkout, by their paths from the workspace."""
    return [os.path.relpath(path, workspace.git.layout.prefix or ".") for path in uncommitted_paths(workspace.git.top)]


def uncommitted_work(workspace: Workspace) -> list[str]:
    """Leaves out metadata, and what `isolate` or `setup` put there. A protected file that `isolate` carried is work."""
    metadata, preparation, ledger = workspace.metadata(), preparation_of(workspace.storage), workspace.ledger()
    isolations = ledger.readable(ledger.everything(ISOLATION))
    carried = {path for record in isolations for path in record.data_of(ISOLATION)["carried"]}
    return [
        path
        for path in _uncommitted(workspace)
        if path not in metadata and (path in carried or not preparation.has_untouched(workspace.storage.path(path)))
    ]


def commit_work(git: Git, paths: Sequence[str], message: str) -> None:
    """Commits these files as `git commit` does, with the user's hooks. If that fails, the index is as it was."""
    index, draft = f"{git.layout.git_dir}/index", f"{git.layout.git_dir}/gatedeck-index"
    # A file that was taken out of the index and is now ignored stays out, as with `git add`.
    unstaged = set(git.run("ls-files", "-z", "--modified", "--others", "--exclude-standard", ":/").split("\0"))
    to_stage = sorted(unstaged.intersection(paths), key=lambda path: os.path.isfile(f"{git.root}/{path}"))
    shutil.copy2(index, draft)
    try:
        on_draft = {"GIT_INDEX_FILE": draft}
        git.run("update-index", "--add", "--remove", "--replace", "--stdin", stdin=path_lines(to_stage), env=on_draft)
        git.run("commit", "--quiet", "--file=-", stdin=os.fsencode(message), env=on_draft)
        os.replace(draft, index)
    except GitError as error:
        raise RefusedError(f"the work is not committed: {one_line(str(error), 400)}") from None
    finally:
        if os.path.exists(draft):
            os.unlink(draft)


def metadata_entries(workspace: Workspace, evaluation: Evaluation, mission: Mission) -> dict[str, str]:
    """Stores the uncommitted metadata that goes into the merge, and gives its entries by their paths from the top.

    The drafts of other missions stay out.
    """
    git, storage, checkout = workspace.git, workspace.storage, evaluation.checkout

    def goes_along(path: str) -> bool:
        if path == mission.file or path.startswith(_OWN_FOLDERS):
            return True
        return path in checkout.metadata and any(known.merges_with(path, mission) for known in FORMATS)

    uncommitted = [path for path in _uncommitted(workspace) if path in checkout.metadata]
    # The gates saw such a file as it is now, and the merge would bring it as it is committed.
    edited_again = [
        path
        for path in uncommitted
        if not goes_along(path) and path in checkout.tree.dirty and _is_changed_by_commits(evaluation, path)
    ]
    if edited_again:
        raise RefusedError(f"commit or restore {join_first(edited_again)} first: the branch has another version")
    paths = list(filter(goes_along, uncommitted))
    present = [path for path in paths if os.path.isfile(storage.path(path))]
    entries = dict.fromkeys(paths, "")
    for path, blob in zip(present, git.hash_files(present, "-w"), strict=True):
        entries[path] = checkout.tree.dirty[path][1] if path in checkout.tree.dirty else entry("100644", blob)
    return {git.layout.prefix + path: found for path, found in entries.items()}


def _is_changed_by_commits(evaluation: Evaluation, path: str) -> bool:
    at_head, now = evaluation.checkout.tree.dirty[path]
    at_base = evaluation.inputs.known_changes.get(path, (now, now))[0]
    excused = evaluation.inputs.notes.work.excused if evaluation.inputs.notes else {}
    return at_head != at_base and excused.get(path) != at_base


def ignored_metadata(workspace: Workspace) -> dict[str, bytes]:
    """Reads the definitions and records that git ignores. No commit brings them to another checkout."""
    checkout, root = workspace.checkout(), workspace.root
    ignored = [path for path in checkout.tree.ignored if not path.startswith(LOCAL)]
    folders = {mission.notes.folder for mission in load_missions(workspace.storage, workspace.cache).missions} - {""}
    wanted = [path.removesuffix("/") for path in ignored if path in checkout.metadata]
    wanted += [folder for folder in folders if f"{folder}/".startswith(tuple(ignored))]
    files = (inner for path in wanted for inner in contents(root, path))
    return {path: workspace.storage.read(path) for path in files if os.path.isfile(f"{root}/{path}")}
