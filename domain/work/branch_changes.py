"""Under audit: what the branch changed outside the span that a piece of work counts, from its start to its seal."""

from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.records import APPROVAL, COMPLETION, Snapshot
from gatedeck.domain.model.scope import matches
from gatedeck.domain.work.context import MissionContext


def _left_by_others(context: MissionContext, owner_id: str) -> set[tuple[str, str]]:
    """Files as this branch's completions left them: a sibling's, or those of a mission that a human agreed to."""
    base_branch = context.checkout.base_branch
    assert base_branch is not None

    def excuses(subject: str) -> bool:
        if subject == context.mission.id or subject in context.subs:
            return owner_id in context.subs and subject not in (owner_id, context.mission.id)
        missions = (subject, subject.rpartition("/")[0])
        is_known = any(subject in terms for terms in base_branch.terms.values())
        return is_known or any(context.valid_decisions(f"{mission}/plan", APPROVAL) for mission in missions)

    new = (entry for entry in context.ledger.everything(COMPLETION) if entry.name not in base_branch.records)
    records = (record for record in context.ledger.readable(new) if excuses(record.subject))
    return {(path, after) for record in records for path, (_, after) in record.changes.items()}


def _on_the_branch(context: MissionContext, owner_id: str, entries: dict[str, str]) -> Changes:
    """Of these files that are the owner's and that nobody else left so, all that the branch did to them."""
    assert context.checkout.base_branch is not None
    others, fence = _left_by_others(context, owner_id), context.owner(owner_id).fence
    changes = context.tree.changes_since(Snapshot(context.checkout.base_branch.commit, {})) or {}
    return {
        path: changes[path]
        for path, entry in entries.items()
        if path in changes
        and (path, entry) not in others
        and path not in context.checkout.metadata
        and (fence is None or matches(fence, path))
    }


def before_the_start(context: MissionContext, owner_id: str, *, with_dirt: bool) -> Changes:
    base_branch = context.checkout.base_branch
    start = base_branch and context.start_of(owner_id)
    if not (base_branch and start and (then := start.snapshot)) or start.file_name in base_branch.records:
        return {}
    fork = context.checkout.git.query("merge-base", "--end-of-options", base_branch.commit, then.head)
    early = {**((fork and context.tree.between(fork, then.head)) or {}), **(then.dirty if with_dirt else {})}
    return _on_the_branch(context, owner_id, {path: entry for path, (_, entry) in early.items()})


def after_the_seal(context: MissionContext, owner_id: str) -> Changes:
    base_branch, seal = context.checkout.base_branch, context.work_state(owner_id).completion
    if not (base_branch and seal and owner_id in context.subs) or seal.file_name in base_branch.records:
        return {}
    sealed = {path: after for path, (_, after) in seal.changes.items()}
    changes = context.tree.changes_since(Snapshot(base_branch.commit, {})) or {}
    # Without a fence, only the files that it changed are known to be its own.
    paths = changes.keys() & sealed.keys() if context.subs[owner_id].fence is None else changes.keys()
    return _on_the_branch(context, owner_id, {p: changes[p][1] for p in paths if sealed.get(p) != changes[p][1]})
