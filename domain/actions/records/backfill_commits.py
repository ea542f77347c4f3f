"""Finds the commits of history entries that name none."""

from collections import Counter
from datetime import date
from typing import NamedTuple

from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.history.revisions import Commit, hashes_of, list_commits, read_revisions
from gatedeck.domain.sources.common.yaml_edit import Editor
from gatedeck.domain.sources.mission_spec.documents import Revision
from gatedeck.domain.sources.mission_spec.format import HISTORY_FILE
from gatedeck.domain.system.storage import lock_folder
from gatedeck.domain.workspace import Workspace

SURE_MATCH = "auto-apply"


class Proposal(NamedTuple):
    """`status` is `auto-apply`, `ambiguous`, `no-candidates` or `bad-date`."""

    change_id: str
    position: int
    status: str
    candidates: list[Commit]


def _proposals(revisions: list[Revision], commits: list[Commit]) -> list[Proposal]:
    """Proposes the commits within a day of each entry.

    A match is sure only if neither the entry nor the commit has another candidate.
    """
    used = tuple(short for revision in revisions for short in hashes_of(revision))
    by_day: dict[int, list[Commit]] = {}
    for commit in commits:
        if not commit.id.startswith(used):
            by_day.setdefault(date.fromisoformat(commit.day).toordinal(), []).append(commit)

    def near(revision: Revision) -> list[Commit]:
        if not revision["time"]:
            return []
        day = date.fromisoformat(revision["date"][:10]).toordinal()
        return [commit for offset in (-1, 0, 1) for commit in by_day.get(day + offset, ())]

    found = [(revision, near(revision)) for revision in revisions if revision["wants_commits"]]
    entry_counts = Counter(commit.id for _, candidates in found for commit in candidates)

    def status(revision: Revision, candidates: list[Commit]) -> str:
        if not revision["time"]:
            return "bad-date"
        if not candidates:
            return "no-candidates"
        if len(candidates) == 1 and entry_counts[candidates[0].id] == 1:
            return SURE_MATCH
        return "ambiguous"

    return [
        Proposal(revision["change_id"], revision["position"], status(revision, candidates), candidates)
        for revision, candidates in found
    ]


def backfill_commits(workspace: Workspace, *, apply: bool = False) -> list[Proposal]:
    """Proposes commits for each entry whose `related_commits` is empty. With `apply`, it writes the sure ones."""
    with lock_folder(workspace.root):
        head = workspace.checkout().tree.head
        if HISTORY_FILE not in workspace.storage.names("."):
            raise GatedeckError(f"there is no {HISTORY_FILE}; `gatedeck record` begins one")
        editor = Editor(HISTORY_FILE, workspace.storage.read(HISTORY_FILE))
        proposals = _proposals(read_revisions(workspace), list_commits(workspace, head) if head else [])
        sure = [proposal for proposal in proposals if proposal.status == SURE_MATCH]
        if apply and sure:
            for proposal in sure:
                editor.set(("timeline", proposal.position, "related_commits"), [proposal.candidates[0].short])
            workspace.storage.write(HISTORY_FILE, editor.result())
    return proposals
