"""Gives claimed work back."""

from gatedeck.domain.activity import evaluate_to_act
from gatedeck.domain.errors import RefusedError
from gatedeck.domain.evaluation.result import valid_context
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.board import FINISHED
from gatedeck.domain.model.patterns import matches
from gatedeck.domain.model.record_data import ReleaseData
from gatedeck.domain.model.records import RELEASE, Record
from gatedeck.domain.recorder import append
from gatedeck.domain.system.storage import lock_folder
from gatedeck.domain.workspace import Workspace


def release(workspace: Workspace, name: str, *, actor: Actor | None = None) -> Record:
    """Gives claimed work back. The changes that it left inside its fence are not blamed on its siblings."""
    with lock_folder(workspace.git.layout.common_dir):
        evaluation = evaluate_to_act(workspace, actor)
        owner = evaluation.owner(name)
        context = valid_context(evaluation, owner)
        work_state = context.work_state(owner.id)
        if work_state.claim is None or evaluation.owner_status(owner).state in FINISHED:
            raise RefusedError(f"nobody holds {owner.id}")
        left = {}
        if work_state.first_start:
            changes = context.changes.files(owner.id) or {}
            left = {path: pair for path, pair in changes.items() if matches(owner.fence or (), path)}
        data: ReleaseData = {"holder": work_state.claim.holder, "changes": left}
        actor = actor or Actor.here(workspace.git)
        return append(context, RELEASE, owner.id, actor, data, supersedes=[claim.id for claim in work_state.claims])
