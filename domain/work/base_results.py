"""Whether one of the project's checks fails on the base too, so that its failure is not the work's doing."""

from typing import NamedTuple

from gatedeck.domain.model.definitions import Gate
from gatedeck.domain.model.records import RUN, unsuperseded
from gatedeck.domain.system.json_store import JsonStore
from gatedeck.domain.work.mission_state import MissionState


class BaseRun(NamedTuple):
    """A check that was tried on the base's files in a private checkout. It passes no gate."""

    binding: str
    # The digest of its failure; empty if it passed, or did not fail as the work does.
    failure: str


BASE_RUNS = JsonStore("base-run", BaseRun)


def failures_on_base(gate: Gate, context: MissionState) -> list[str] | None:
    """Gives the digests of the check's failures on the base's files, or None if it has not been run on them."""
    bound = context.base_binding(gate)
    if not bound:
        return []
    if runs := unsuperseded(context.ledger.records(gate.id, RUN, bound_to=(bound,))):
        return [run.data_of(RUN).get("failure", "") for run in runs if run.failed]
    tried = BASE_RUNS.get(context.checkout.storage, gate.id)
    if tried is None or tried.binding != bound:
        return None
    return [tried.failure] if tried.failure else []
