"""What follows a merge: the target's checkout learns of it, and the branch and its worktree go."""

import os
from collections.abc import Mapping
from contextlib import suppress

from gatedeck.domain.actions.work.clean import Cleanup, remove_landed
from gatedeck.domain.actions.work.finish.candidate import Candidate
from gatedeck.domain.activity import work_merged
from gatedeck.domain.agents.launches import LaunchFiles
from gatedeck.domain.checkouts.update import checkout_of, move_branch, switch_branch
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.ledger.reader import JOURNAL
from gatedeck.domain.model.paths import OWN_FOLDERS
from gatedeck.domain.model.records import Record, stem
from gatedeck.domain.text import one_line
from gatedeck.domain.workspace import Workspace


def _copy_runs_of_checks(candidate: Candidate, source: Workspace, home: Workspace) -> None:
    """The runs of the project's checks are in no commit, so they would be lost with the worktree."""
    prefixes = tuple(f"{stem(gate.id)}." for gate in candidate.evaluation.project.gates if gate.command)
    for name in source.storage.names(JOURNAL):
        if name.startswith(prefixes):
            home.storage.write(f"{JOURNAL}/{name}", source.storage.read(f"{JOURNAL}/{name}"))


def _copy_back_ignored_definitions(candidate: Candidate, home: Workspace) -> None:
    """No merge brings the definitions and records that git ignores. One that was edited in both places stays."""
    folder = candidate.mission.notes.folder
    for path, content in candidate.ignored_files.items():
        is_in_its_folder = bool(folder) and path.startswith(f"{folder}/")
        if not (is_in_its_folder or path == candidate.mission.file or path.startswith(OWN_FOLDERS)):
            continue
        if not os.path.lexists(home.storage.path(path)) or home.git.hash_files([path]) == [candidate.carried.get(path)]:
            home.storage.write(path, content)


def _remove(workspace: Workspace, candidate: Candidate, landed: str, *, is_on_it: bool) -> str:
    if is_on_it:
        assert candidate.source
        switch_branch(candidate.source.git, candidate.into)
    cleanup = remove_landed(workspace.git, Cleanup(candidate.branch, candidate.tip, candidate.into), landed)
    if cleanup.kept_because and cleanup.worktree:
        return f"The worktree {cleanup.worktree} is kept: {cleanup.kept_because}."
    if cleanup.kept_because:
        return f"{candidate.branch} is kept: {cleanup.kept_because}."
    if is_on_it:
        return f"You are on {candidate.into}, and {candidate.branch} is deleted."
    if cleanup.worktree:
        return f"Removed the branch and its worktree; go on in {workspace.root}."
    return f"{candidate.branch} is deleted."


def lasting_workspace(workspace: Workspace, into: str) -> Workspace:
    """Gives a checkout that `finish` does not remove: the target's, or else the main worktree."""
    for root in (checkout_of(workspace.git, into), *(root for root, _ in workspace.git.worktrees())):
        if os.path.isdir(root) and Workspace(root).git.query("rev-parse", "--is-inside-work-tree") == "true":
            return Workspace(root)
    return workspace


def tidy_up(
    home: Workspace,
    candidate: Candidate,
    landed: str,
    keep: bool,
    work: str = "",
    completion: Record | None = None,
    local_files: Mapping[str, bytes] = {},
) -> str:
    """Says what became of the branch. `work` is its tip with the new records. No failure here undoes the merge."""
    source = candidate.source
    try:
        home.storage.write_all(local_files)
        if source and source.root != home.root:
            _copy_runs_of_checks(candidate, source, home)
            _copy_back_ignored_definitions(candidate, home)
        inputs = home.inputs()
        if completion:
            paths = candidate.changed_paths if source else []
            work_merged(inputs, candidate.into, paths, [completion.id], is_all_work=candidate.is_all_work)
        is_on_it = source is not None and source.root == home.root
        said = ""
        if not keep and not inputs.checkout.branches.is_long_lived(candidate.branch):
            said = _remove(home, candidate, landed, is_on_it=is_on_it)
    except (GatedeckError, OSError) as error:
        said = f"{candidate.branch} is kept: {one_line(str(error), 300)}."
    if source and os.path.isdir(source.root):
        with suppress(GatedeckError, OSError):
            if (files := LaunchFiles(source.git)).read():
                files.update(is_merged=True)
    # A branch that stays gets the records, so that its checkout shows the work as finished.
    with suppress(GatedeckError, OSError):
        if work and work != candidate.tip and home.git.resolve(f"refs/heads/{candidate.branch}") == candidate.tip:
            move_branch(home.git, candidate.branch, candidate.tip, work)
    return said
