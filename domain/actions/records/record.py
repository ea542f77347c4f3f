"""Adds a revision to the contract's history."""

import re
import time
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import count
from typing import Any

from gatedeck.domain.actions.records.snapshot import snapshot_for, valid_contract
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.history.decisions import read_decisions
from gatedeck.domain.history.revisions import hashes_of, list_commits, read_revisions, resolve_commits
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.amendments import Amendment, differences
from gatedeck.domain.model.definitions import Mission
from gatedeck.domain.model.record_data import StampData
from gatedeck.domain.model.records import STAMP
from gatedeck.domain.recorder import append
from gatedeck.domain.sources.common.yaml_edit import Editor, block
from gatedeck.domain.sources.mission_spec.documents import Revision
from gatedeck.domain.sources.mission_spec.format import HISTORY_FILE, MISSION_FILE
from gatedeck.domain.sources.mission_spec.headers import outdated_headers
from gatedeck.domain.sources.mission_spec.history import is_oldest_first
from gatedeck.domain.sources.mission_spec.versions import (
    as_last_recorded,
    last_history_commit,
)
from gatedeck.domain.system.storage import Storage, lock_folder
from gatedeck.domain.workspace import Workspace

_MOST_COMMITS = 100
# A removed and an added criterion that are this similar count as one that was reworded.
_REWORDING_SIMILARITY = 0.7


def _criteria_delta(earlier: Mission | None, now: Mission, is_first: bool) -> dict[str, list[str]]:
    after = [criterion.text for criterion in now.criteria]
    if earlier:
        before = [criterion.text for criterion in earlier.criteria]
    elif is_first:
        before = []
    else:
        before = after
    added = [text for text in after if text not in before]
    removed = [text for text in before if text not in after]
    modified = []
    for old in list(removed):
        for new in get_close_matches(old, added, n=1, cutoff=_REWORDING_SIMILARITY):
            modified.append(f"{old} → {new}")
            removed.remove(old)
            added.remove(new)
    return {"added": added, "modified": modified, "removed": removed}


def _next_version(last: str, written: str, changes: Sequence[Amendment], is_breaking: bool) -> str:
    """Works out the next version. If the author has written a new one, that is used."""
    if not last or written not in ("", last):
        return written or "1.0.0"
    major, minor, patch = [*map(int, re.findall(r"\d{1,9}", last)), 0, 0, 0][:3]
    if is_breaking:
        return f"{major + 1}.0.0"
    if changes:
        return f"{major}.{minor + 1}.0"
    return f"{major}.{minor}.{patch + 1}"


def _default_change_type(revisions: Sequence[Revision], changes: Sequence[Amendment]) -> str:
    if not revisions:
        return "initial"
    if changes:
        return "enhancement"
    return "maintenance"


def _new_change_id(revisions: Sequence[Revision], today: str) -> str:
    taken = {revision["change_id"] for revision in revisions}
    candidates = (f"MSC-{today}-{number:03}" for number in count(1))
    return next(change_id for change_id in candidates if change_id not in taken)


def _decisions_since(storage: Storage, revisions: Sequence[Revision]) -> list[str]:
    """Lists the decisions that no entry cites and that are no older than the last entry."""
    cited = {name for revision in revisions for name in revision["related_decisions"]}
    last_day = revisions[0]["time"][:10] if revisions else ""
    return sorted({found.id for found in read_decisions(storage) if found.id not in cited and found.date >= last_day})


def _commits_since(workspace: Workspace, evaluation: Evaluation, revisions: Sequence[Revision]) -> list[str]:
    """Lists, oldest first, the commits that are newer than the last entry and than every commit that an entry names."""
    if not evaluation.checkout.tree.head or not revisions:
        return []
    named = resolve_commits(workspace, (short for revision in revisions for short in hashes_of(revision)))
    known = {commit.id for commit in named.values()} | {last_history_commit(evaluation.checkout)} - {""}
    options = ["--no-merges", f"-{_MOST_COMMITS}"]
    if revisions[0]["time"]:
        options.append(f"--since={revisions[0]['time']}")
    excluded = "".join(f"^{commit}\n" for commit in known)
    found = list_commits(workspace, *options, "HEAD", "--stdin", stdin=excluded)
    return [commit.short for commit in reversed(found)]


def _history_with(storage: Storage, contract: Mission, entry: dict[str, Any], total: int) -> bytes:
    meta = {"mission_title": contract.title, "total_revisions": total, "latest_version": entry["semantic_version"]}
    if HISTORY_FILE not in storage.names("."):
        return block(
            {"meta": {"mission_id": contract.id, "tracking_since": entry["date"], **meta}, "timeline": [entry]}
        ).encode()
    editor = Editor(HISTORY_FILE, storage.read(HISTORY_FILE))
    editor.extend(("timeline",), [entry], first=not is_oldest_first(editor.data))
    if not isinstance(editor.data.get("meta"), dict) or not editor.data["meta"]:
        editor.extend(("meta",), {"mission_id": contract.id, **meta})
    for key, value in meta.items():
        is_kept = key != "mission_title" or key in editor.data["meta"]
        if is_kept and str(editor.data["meta"].get(key)).strip() != str(value):
            editor.set(("meta", key), value)
    return editor.result()


def _contract_with(storage: Storage, version: str, total: int) -> bytes:
    editor = Editor(MISSION_FILE, storage.read(MISSION_FILE))
    editor.set(("mission", "version"), version)
    if isinstance(lineage := editor.data["mission"].get("lineage"), dict) and "total_revisions" in lineage:
        editor.set(("mission", "lineage", "total_revisions"), total)
    return editor.result()


def record(
    workspace: Workspace,
    intent: str,
    *,
    decision: str = "",
    change_type: str = "",
    breaking: bool = False,
    version: str = "",
    actor: Actor | None = None,
) -> dict[str, Any]:
    """Adds an entry to the history, and updates the versions and titles that repeat it. It writes all or nothing."""
    if not intent.strip():
        raise GatedeckError("say what the revision is for")
    if version and not re.fullmatch(r"\d+\.\d+\.\d+([-+][\w.+-]+)?", version):
        raise GatedeckError(f"'{version}' is no version; write it as 1.2.3")
    storage = workspace.storage
    actor = actor or Actor.here(workspace.git)
    with lock_folder(workspace.root):
        evaluation = workspace.evaluate()
        revisions = read_revisions(workspace)
        contract = valid_contract(evaluation)
        earlier = None
        last_version = ""
        changes = []
        if revisions:
            earlier = as_last_recorded(evaluation.checkout, evaluation.definitions.history, contract)
            last_version = revisions[0]["version"]
        if earlier:
            changes = list(differences(earlier.terms, contract.terms))
        delta = _criteria_delta(earlier, contract, is_first=not revisions)
        breaking = breaking or bool(delta["removed"])
        version = version or _next_version(last_version, contract.version, changes, breaking)
        content = _contract_with(storage, version, len(revisions) + 1)
        kept = snapshot_for(storage, version, content)
        today = time.strftime("%Y-%m-%d")
        entry: dict[str, Any] = {
            "change_id": _new_change_id(revisions, today),
            "semantic_version": version,
            "change_sequence": max(len(revisions), *(revision["sequence"] for revision in revisions), 0) + 1,
            "date": today,
            "author": actor.name,
            "change_type": change_type or _default_change_type(revisions, changes),
            "persistence": "permanent",
            "intent": intent.strip(),
        }
        if decision.strip():
            entry["decision"] = decision.strip()
        entry |= {
            "changes": {
                key: [change.subject(contract.id) for change in changes if change.verb == verb]
                for key, verb in (("added", "added"), ("modified", "changed"), ("removed", "removed"))
            },
            "done_when_delta": delta,
            "impact_scope": {"contract": bool(changes) or not revisions},
            "breaking": breaking,
            "related_decisions": _decisions_since(storage, revisions),
            "related_commits": _commits_since(workspace, evaluation, revisions),
            "snapshot_after": kept.file,
        }
        files = {}
        if kept.is_new:
            files[kept.file] = content
        files |= {file: corrected for file, _, corrected in outdated_headers(storage, contract, version)}
        storage.write_all(
            files | {MISSION_FILE: content, HISTORY_FILE: _history_with(storage, contract, entry, len(revisions) + 1)}
        )
        append(evaluation.context(contract), STAMP, HISTORY_FILE, actor, StampData(of=str(entry["change_id"])))
    return entry
