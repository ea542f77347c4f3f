"""Moves work onto a branch of its own, or into a worktree, with its definition and its approval."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gatedeck.domain.activity import evaluate_to_act, unfinished_work, work_isolated
from gatedeck.domain.agents.claims import CLAIMS
from gatedeck.domain.checkouts.carry import carry, carry_hooks, uncommitted_definitions
from gatedeck.domain.checkouts.prepare import copy_users_files, run_setup
from gatedeck.domain.checkouts.removal import note_preparation
from gatedeck.domain.checkouts.submodules import check_out_submodules, is_checked_out, submodules_of
from gatedeck.domain.checkouts.update import checkout_of
from gatedeck.domain.checkouts.worktree import new_worktree, unlock_prepared_worktree
from gatedeck.domain.errors import RefusedError
from gatedeck.domain.evaluation.current_work import work_in_hand
from gatedeck.domain.evaluation.result import Evaluation, valid_context
from gatedeck.domain.git.branches import FIRST_NAME, ISOLATED_FOR, ISOLATED_FROM, TARGET_ID
from gatedeck.domain.git.client import NO_HOOKS, Git
from gatedeck.domain.git.operations import operation_in_progress
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.definitions import Owner
from gatedeck.domain.model.record_data import IsolationData
from gatedeck.domain.model.records import ISOLATION
from gatedeck.domain.model.run_options import DEFAULTS, RunOptions
from gatedeck.domain.recorder import append
from gatedeck.domain.system.storage import lock_folder
from gatedeck.domain.text import slug
from gatedeck.domain.work.context import contexts_for
from gatedeck.domain.workspace import Workspace


class Isolation(NamedTuple):
    subject: str
    branch: str
    root: str
    # Uncommitted edits that a new worktree does not have.
    left_behind: Sequence[str] = ()
    # The files that were copied to it, and the submodules that could not be checked out there.
    copied: Sequence[str] = ()
    missing_submodules: Sequence[str] = ()


def suggested_branch(owner_id: str) -> str:
    return slug(owner_id.replace("/", " ")) or "work"


class _Isolator:
    def __init__(self, workspace: Workspace, evaluation: Evaluation, owner: Owner, branch: str, actor: Actor) -> None:
        self._workspace, self._evaluation, self._owner, self._actor = workspace, evaluation, owner, actor
        self._git, self._branches = workspace.git, evaluation.checkout.branches
        self._context = valid_context(evaluation, owner)
        self._branch = branch
        self._exists = branch in self._branches.local
        # The base is worked out before the checkout changes.
        self._unfinished = unfinished_work(evaluation.inputs)

    def refuse_a_bad_branch(self) -> None:
        branch, tree = self._branch, self._context.tree
        if not tree.head or not tree.branch:
            raise RefusedError("work is isolated from a branch with a commit; make one first")
        if operation := operation_in_progress(self._git.layout.git_dir):
            raise RefusedError(f"this checkout is in the middle of {operation}; end that first")
        if branch.startswith("-") or self._git.query("check-ref-format", f"refs/heads/{branch}") is None:
            raise RefusedError(f"git takes no branch called '{branch}'; choose one with --branch")
        if self._exists and self._branches.setting(branch, ISOLATED_FOR) != self._owner.id:
            raise RefusedError(f"the branch {branch} exists; switch to it, or choose another with --branch")
        for other in self._branches.local:
            if other.startswith(f"{branch}/") or branch.startswith(f"{other}/"):
                raise RefusedError(f"git cannot have a branch {branch} beside {other}; choose another with --branch")

    @property
    def _target(self) -> str:
        return self._branches.isolated_from(self._branch) if self._exists else self._context.tree.branch

    def _settings(self) -> dict[str, str]:
        """Gives the settings that say where the new branch goes. The target keeps those that it has."""
        target = f"branch.{self._target}"
        defaults = {
            f"{target}.{FIRST_NAME}": self._target,
            f"{target}.{TARGET_ID}": f"{self._target} {os.urandom(4).hex()}",
        }
        settings = {
            key: self._git.run("config", "--local", f"--default={value}", key).strip()
            for key, value in defaults.items()
        }
        return settings | {
            f"branch.{self._branch}.{FIRST_NAME}": self._branch,
            f"branch.{self._branch}.{ISOLATED_FOR}": self._owner.id,
            f"branch.{self._branch}.{ISOLATED_FROM}": settings[f"{target}.{TARGET_ID}"],
        }

    def _switch(self, there: Workspace) -> None:
        """Makes the branch, which is the step that makes the work isolated. Its target is noted before it."""
        git, branch = Git(there.root, NO_HOOKS, "submodule.recurse=false"), self._branch
        if self._exists:
            git.run("switch", "--quiet", "--no-overwrite-ignore", branch)
            return
        try:
            with lock_folder(self._git.layout.common_dir):
                for key, value in self._settings().items():
                    git.run("config", "--local", key, value)
                git.run("switch", "--quiet", "--no-track", "--create", branch)
        except BaseException:
            if not git.resolve(f"refs/heads/{branch}"):
                git.query("config", "--local", "--remove-section", f"branch.{branch}")
            raise

    def _record(self, there: Workspace, carried: dict[str, str], prepared: Mapping[str, str] = {}) -> None:
        inputs = there.going_into(self._target).inputs(definitions=self._evaluation.definitions)
        context = contexts_for(inputs)(self._context.mission)
        if not context.mission.notes.is_permanent and not context.isolation(self._owner.id):
            data: IsolationData = {"into": self._target, "carried": carried}
            append(context, ISOLATION, self._owner.id, self._actor, data)
        if not self._exists:
            is_begun = self._context.start_of(self._owner.id) is not None
            work_isolated(self._evaluation.inputs, self._unfinished, inputs, prepared, is_begun=is_begun)

    def on_a_branch(self) -> Isolation:
        if elsewhere := checkout_of(self._git, self._branch):
            self._record(Workspace(elsewhere), {})
            return Isolation(self._owner.id, self._branch, elsewhere)
        self._switch(self._workspace)
        self._record(self._workspace, {})
        return Isolation(self._owner.id, self._branch, self._workspace.root)

    def _prepare(self, there: Workspace, options: RunOptions) -> tuple[list[str], list[str]]:
        """Gives the files that were copied, and the submodules that could not be checked out."""
        top = there.git.top
        absent = [path for path in submodules_of(top) if not is_checked_out(f"{top}/{path}")]
        missing = check_out_submodules(top, [self._git.top], only=absent) if absent else []
        copied = carry_hooks(self._workspace, there)
        setup = self._evaluation.definitions.setup
        copied += copy_users_files(there, self._workspace, setup, options)
        if setup:
            run_setup(there, setup, self._workspace.storage, options)
        return copied, missing

    def _fill(self, top: str, options: RunOptions) -> Isolation:
        """Prepares a worktree whose HEAD is detached, and then puts it on the branch."""
        there = Workspace(os.path.normpath(f"{top}/{self._git.layout.prefix}"), stands_for=self._branch)
        carried: dict[str, str] = {}
        if not self._exists:
            paths = uncommitted_definitions(self._workspace, self._evaluation, self._owner)
            carried = carry(self._workspace, there, paths)
        os.makedirs(there.root, exist_ok=True)
        copied, missing = self._prepare(there, options)
        note_preparation(there.storage, top)
        dirty = there.checkout().tree.dirty
        self._record(there, carried, {path: now for path, (_, now) in dirty.items() if path not in carried})
        self._switch(there)
        tree, metadata = self._context.tree, self._context.checkout.metadata
        left = [path for path in tree.dirty if path not in (*carried, *copied) and path not in metadata]
        return Isolation(self._owner.id, self._branch, there.root, left, copied, missing)

    def in_a_worktree(self, folder: str, options: RunOptions) -> Isolation:
        root = checkout_of(self._git, self._branch) if self._exists else ""
        if root == self._workspace.root and not self._git.layout.is_linked_worktree:
            raise RefusedError(f"{self._branch} is checked out here; switch to {self._target} first")
        if root:
            made = Isolation(self._owner.id, self._branch, root, (), *self._prepare(Workspace(root), options))
        else:
            top = os.path.realpath(folder or f"{self._git.top}-{self._branch.replace('/', '-')}")
            commit = self._branches.local.get(self._branch, self._context.tree.head)
            with new_worktree(self._git, top, self._branch, commit):
                made = self._fill(top, options)
        there = Workspace(made.root)
        unlock_prepared_worktree(there.git)
        if there.root != self._workspace.root and (note := CLAIMS.get(self._workspace.storage, self._owner.id)):
            CLAIMS.put(there.storage, self._owner.id, note)
            CLAIMS.remove(self._workspace.storage, self._owner.id)
        return made


def _work_and_branch(evaluation: Evaluation, name: str | None, branch: str) -> tuple[Owner, str]:
    """With no mission open, the name is that of the new branch."""
    if not evaluation.open_missions and evaluation.project.notes.format and name != evaluation.project.id:
        if not (name or branch):
            raise RefusedError("no mission is open, so name the work: `gatedeck isolate NAME`")
        return evaluation.project, branch or str(name)
    owner = work_in_hand(evaluation, name)
    if evaluation.context(owner).mission.notes.is_permanent:
        if not branch:
            raise RefusedError("name the branch for this work with --branch")
        return owner, branch
    earlier = evaluation.checkout.branches.with_setting(ISOLATED_FOR, owner.id)
    return owner, branch or next(iter(earlier), suggested_branch(owner.id))


def isolate(
    workspace: Workspace,
    name: str | None = None,
    *,
    branch: str = "",
    worktree: str | None = None,
    actor: Actor | None = None,
    options: RunOptions = DEFAULTS,
) -> Isolation:
    """With `worktree`, in that new folder; if it is empty, in one beside this checkout.

    For work that is isolated already, it brings what its worktree lacks, and runs `setup` again.
    """
    evaluation = evaluate_to_act(workspace, actor)
    owner, branch = _work_and_branch(evaluation, name, branch)
    isolator = _Isolator(workspace, evaluation, owner, branch, actor or Actor.here(workspace.git))
    isolator.refuse_a_bad_branch()
    if worktree is None:
        return isolator.on_a_branch()
    return isolator.in_a_worktree(worktree, options)
