"""Where a piece of work is, if not in this checkout."""

from gatedeck.domain.ledger.worktrees import Worktree
from gatedeck.domain.model.records import ISOLATION, stem
from gatedeck.domain.model.scope import bookkeeping, matches
from gatedeck.domain.system.storage import LEDGER
from gatedeck.domain.work.context import Scene


def isolated_in(scene: Scene, owner_id: str) -> Worktree | None:
    """The other worktree that has out a branch which `isolate` made for this work."""
    for worktree in () if scene.isolation(owner_id) else scene.elsewhere:
        records = worktree.ledger.readable(worktree.ledger.entries(owner_id, ISOLATION))
        if any(record.data["branch"] == worktree.branch for record in records):
            return worktree
    return None


def unmerged_isolation(scene: Scene, owner_id: str) -> str:
    """Such a branch, if it has commits that this one lacks. Its record is on it, or else here and uncommitted."""
    if scene.isolation(owner_id):
        return ""
    git, pattern = scene.facts.git, f"{LEDGER}/{stem(owner_id)}.*.{ISOLATION}.*"
    branches = [record.data["branch"] for record in scene.ledger.records(owner_id, ISOLATION)]
    branches += (git.ask("log", "--format=%S", "--branches", "--not", "HEAD", "--", pattern) or "").split()
    return next((name for name in branches if git.ask("rev-list", "-1", f"HEAD..refs/heads/{name}", "--")), "")


def absence(scene: Scene, owner_id: str) -> str:
    """Why this tree cannot stand for the work; empty if it can. Taking the work over, or up again, brings it here."""
    progress = scene.progress(owner_id)
    if progress.completed_on:
        return f"done on {progress.completed_on}"
    if progress.claim and progress.claim != progress.held_here:
        return f"held by {progress.claim.holder}, in another worktree"
    if progress.claim and progress.claim.data.get("takes_over") == scene.facts.checkout:
        return ""
    for one in dict.fromkeys((owner_id, scene.mission.id)):
        if not scene.ledger.entries(one, ISOLATION) and (worktree := isolated_in(scene, one)):
            return f"on {worktree.branch}, in {worktree.storage.root}"
    for one in () if scene.isolation(owner_id) else dict.fromkeys((owner_id, scene.mission.id)):
        if (branch := unmerged_isolation(scene, one)) and _lacks_work_of(scene, branch, owner_id):
            return f"on {branch}"
    return ""


def _lacks_work_of(scene: Scene, branch: str, owner_id: str) -> bool:
    """By the files, since a squash brings a branch's work without its commits."""
    git, fence = scene.facts.git, scene.owner(owner_id).fence
    tip = git.resolve(f"refs/heads/{branch}")
    changes = scene.tree.between(git.ask("merge-base", tip, "HEAD") or "", tip) or {}
    own = (path for path in changes if not bookkeeping(path) and (fence is None or matches(fence, path)))
    return any(scene.tree.entry(path) == changes[path][0] for path in own)
