"""Answers git's hook before a commit. The agents' own hooks are in `domain/agents/`."""

from gatedeck.domain.agents.edit_policy import commit_objections
from gatedeck.domain.agents.pause import pause_of
from gatedeck.domain.workspace import Workspace


def check_commit(workspace: Workspace) -> list[str]:
    """Gives the objections to committing what is staged."""
    if not workspace.is_in_use() or pause_of(workspace):
        return []
    return list(commit_objections(workspace.evaluate(staged=True)))
