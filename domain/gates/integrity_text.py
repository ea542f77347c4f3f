"""Shows what the integrity gate has found: for each test, its old version, its new one, and how it fails."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from gatedeck.domain.git.diff import patch
from gatedeck.domain.model.board import GateStatus
from gatedeck.domain.model.views import DIFF, LOG, Section
from gatedeck.domain.system.json_store import JsonStore
from gatedeck.domain.work.context import MissionContext
from gatedeck.domain.work.findings import Standing

_PURPOSE = (
    "If tests or the checks' settings have changed, it runs the base's versions on the new code. "
    "It runs new tests on the base's code, and looks for warning signs in the change."
)


class Details(NamedTuple):
    """What only this checkout knows of the last run's findings, by their keys. Output can hold secrets."""

    diffs: Mapping[str, str] = {}
    failures: Mapping[str, str] = {}


DETAILS = JsonStore("findings", Details)


def finding_sections(status: GateStatus, found: Sequence[Standing], context: MissionContext) -> Iterator[Section]:
    if not found:
        yield Section("What it does", _PURPOSE)
    storages = (context.checkout.storage, *(worktree.storage for worktree in context.elsewhere))
    known = list(filter(None, (DETAILS.get(storage, status.id) for storage in storages)))
    changes = context.inputs.changed_files
    for one in sorted(found, key=lambda one: one.is_approved):
        key, path = one.finding["key"], one.finding["path"]
        yield Section("Approved" if one.is_approved else one.finding["kind"].capitalize(), one.remark)
        if one.is_approved:
            continue
        diff = next((details.diffs[key] for details in known if key in details.diffs), None)
        if diff is None and one.finding["needs_approval"] and path in changes:
            diff = patch(context.checkout, {path: changes[path]})
        yield Section("The change", diff or "", DIFF)
        failure = next((details.failures[key] for details in known if key in details.failures), "")
        yield Section("The failure", failure, LOG)
