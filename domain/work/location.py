"""Where a piece of work is, if not in this checkout."""

from gatedeck.domain.ledger.worktrees import Worktree
from gatedeck.domain.model.paths import LEDGER
from gatedeck.domain.model.patterns import matches
from gatedeck.domain.model.records import ISOLATION, START, stem
from gatedeck.domain.work.context import MissionContext


def isolated_in(context: MissionContext, owner_id: str) -> Worktree | None:
    """The other worktree that has out a branch which `isolate` made for this work."""
    for worktree in () if context.isolation(owner_id) else context.elsewhere:
        records = worktree.ledger.readable(worktree.ledger.entries(owner_id, ISOLATION))
        names = (worktree.branch, context.checkout.branches.first_name(worktree.branch))
        if any(record.branch in names for record in records):
            return worktree
    return None


def unmerged_isolation(context: MissionContext, owner_id: str) -> str:
    """Such a branch, if it has commits that this one lacks. Its record is on it, or else here and uncommitted."""
    if context.isolation(owner_id):
        return ""
    git, pattern = context.checkout.git, f"{LEDGER}/{stem(owner_id)}.*.{ISOLATION}.*"
    current_name = context.checkout.branches.current_name
    branches = [current_name(record.branch) for record in context.ledger.records(owner_id, ISOLATION)]
    branches += (git.query("log", "--format=%S", "--branches", "--not", "HEAD", "--", pattern) or "").split()
    return next((name for name in branches if git.query("rev-list", "-1", f"HEAD..refs/heads/{name}", "--")), "")


def other_location(context: MissionContext, owner_id: str) -> str:
    """Why this tree cannot stand for the work; empty if it can. Taking the work over, or up again, brings it here."""
    work_state = context.work_state(owner_id)
    if work_state.completed_on:
        return f"done on {work_state.completed_on}"
    if work_state.claim and work_state.claim != work_state.held_here:
        return f"claimed by {work_state.claim.holder_and_branch}, in another worktree"
    if work_state.claim and work_state.claim.data_of(START).get("takes_over") == context.checkout.id:
        return ""
    if context.isolation(owner_id):
        return ""
    for one in dict.fromkeys((owner_id, context.mission.id)):
        if not context.ledger.entries(one, ISOLATION) and (worktree := isolated_in(context, one)):
            return f"on {worktree.branch}, in {worktree.storage.root}"
    for one in dict.fromkeys((owner_id, context.mission.id)):
        if (branch := unmerged_isolation(context, one)) and _lacks_work_of(context, branch, owner_id):
            return f"on {branch}"
    return ""


def _lacks_work_of(context: MissionContext, branch: str, owner_id: str) -> bool:
    """By the files, since a squash brings a branch's work without its commits."""
    git, fence = context.checkout.git, context.owner(owner_id).fence
    tip = git.resolve(f"refs/heads/{branch}")
    changes = context.tree.between(git.query("merge-base", tip, "HEAD") or "", tip) or {}
    own = (
        path for path in changes if path not in context.checkout.metadata and (fence is None or matches(fence, path))
    )
    return any(context.tree.entry(path) == changes[path][0] for path in own)
