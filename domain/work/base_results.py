"""Whether one of the project's checks fails on the base too, so that its failure is not the work's doing."""

from typing import NamedTuple

from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.records import RUN, unsuperseded
from gatedeck.domain.system.json_store import JsonStore
from gatedeck.domain.work.mission_state import MissionState


class BaseRun(NamedTuple):
    """A check that was tried on the base's files in a temporary checkout. It passes no gate."""

    binding: str
    failed_alike: bool


BASE_RUNS = JsonStore("base-run", BaseRun)


def fails_on_base(gate: Gate, context: MissionState) -> bool | None:
    """Gives None if the check has not been run on the base's files."""
    bound = context.base_binding(gate)
    if not bound:
        return False
    if runs := unsuperseded(context.ledger.records(gate.id, RUN, bound_to=(bound,))):
        return any(run.failed for run in runs)
    tried = BASE_RUNS.get(context.checkout.storage, gate.id)
    return tried.failed_alike if tried and tried.binding == bound else None
