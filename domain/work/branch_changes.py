"""Under audit: what the branch changed outside the span that a piece of work counts, from its start to its seal."""

from gatedeck.domain.model.changes import Changes
from gatedeck.domain.model.records import APPROVAL, COMPLETION, Snapshot
from gatedeck.domain.model.scope import bookkeeping, matches
from gatedeck.domain.work.context import Scene


def _left_by_others(scene: Scene, owner_id: str) -> set[tuple[str, str]]:
    """Files as this branch's completions left them: a sibling's, or those of a mission that a human agreed to."""
    audit = scene.facts.audit
    assert audit is not None

    def excuses(subject: str) -> bool:
        if subject == scene.mission.id or subject in scene.subs:
            return owner_id in scene.subs and subject not in (owner_id, scene.mission.id)
        missions = (subject, subject.rpartition("/")[0])
        is_known = any(subject in terms for terms in audit.terms.values())
        return is_known or any(scene.counted(f"{mission}/plan", APPROVAL) for mission in missions)

    new = (entry for entry in scene.ledger.everything(COMPLETION) if entry.name not in audit.records)
    records = (record for record in scene.ledger.readable(new) if excuses(record.subject))
    return {(path, after) for record in records for path, (_, after) in record.changes.items()}


def _on_the_branch(scene: Scene, owner_id: str, entries: dict[str, str]) -> Changes:
    """Of these files that are the owner's and that nobody else left so, all that the branch did to them."""
    assert scene.facts.audit is not None
    others, fence = _left_by_others(scene, owner_id), scene.owner(owner_id).fence
    changes = scene.tree.changes_since(Snapshot(scene.facts.audit.commit, {})) or {}
    return {
        path: changes[path]
        for path, entry in entries.items()
        if path in changes
        and (path, entry) not in others
        and not bookkeeping(path)
        and (fence is None or matches(fence, path))
    }


def before_the_start(scene: Scene, owner_id: str, *, with_dirt: bool) -> Changes:
    audit = scene.facts.audit
    start = audit and scene.start_of(owner_id)
    if not (audit and start and (then := start.snapshot)) or start.file_name in audit.records:
        return {}
    fork = scene.facts.git.ask("merge-base", "--end-of-options", audit.commit, then.head)
    early = {**((fork and scene.tree.between(fork, then.head)) or {}), **(then.dirty if with_dirt else {})}
    return _on_the_branch(scene, owner_id, {path: entry for path, (_, entry) in early.items()})


def after_the_seal(scene: Scene, owner_id: str) -> Changes:
    audit, seal = scene.facts.audit, scene.progress(owner_id).completion
    if not (audit and seal and owner_id in scene.subs) or seal.file_name in audit.records:
        return {}
    sealed = {path: after for path, (_, after) in seal.changes.items()}
    changes = scene.tree.changes_since(Snapshot(audit.commit, {})) or {}
    # Without a fence, only the files that it changed are known to be its own.
    paths = changes.keys() & sealed.keys() if scene.subs[owner_id].fence is None else changes.keys()
    return _on_the_branch(scene, owner_id, {p: changes[p][1] for p in paths if sealed.get(p) != changes[p][1]})
