"""Keeps a copy of each content that the contract has had."""

import time
from typing import NamedTuple

from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.evaluation.result import Evaluation, valid_context
from gatedeck.domain.gates.completion import lacks_gates
from gatedeck.domain.model.definitions import Mission
from gatedeck.domain.model.paths import SNAPSHOTS
from gatedeck.domain.sources.mission_spec.format import MISSION_FILE
from gatedeck.domain.sources.mission_spec.versions import (
    contract_of,
    snapshot_ending,
)
from gatedeck.domain.system.storage import Storage, lock_folder
from gatedeck.domain.workspace import Workspace


class Snapshot(NamedTuple):
    file: str
    is_new: bool


def valid_contract(evaluation: Evaluation) -> Mission:
    contract = contract_of(evaluation.definitions)
    if contract is None:
        errors = [problem for problem in evaluation.board.errors if problem.file == MISSION_FILE]
        if errors:
            raise GatedeckError(str(errors[0]))
        raise GatedeckError(f"there is no {MISSION_FILE}; run `gatedeck init GOAL`")
    if lacks_gates(contract):
        raise GatedeckError(f"{MISSION_FILE} does not say what done means yet; add `done_when` or `gates`")
    return valid_context(evaluation, contract).mission


def snapshot_for(storage: Storage, version: str, content: bytes) -> Snapshot:
    """Finds the snapshot with this content, or names a new one.

    A second content of one version and day gets a number after the date, so that the name keeps Mission Spec's
    ending.
    """
    names = storage.names(SNAPSHOTS)
    ending = snapshot_ending(version)
    for name in names:
        if name.endswith(ending) and storage.read(f"{SNAPSHOTS}/{name}").splitlines() == content.splitlines():
            return Snapshot(f"{SNAPSHOTS}/{name}", is_new=False)
    today = time.strftime("%Y-%m-%d")
    name = f"{today}{ending}"
    number = 1
    while name in names:
        number += 1
        name = f"{today}.{number}{ending}"
    return Snapshot(f"{SNAPSHOTS}/{name}", is_new=True)


def snapshot(workspace: Workspace) -> Snapshot:
    with lock_folder(workspace.root):
        contract = valid_contract(workspace.evaluate())
        content = workspace.storage.read(MISSION_FILE)
        kept = snapshot_for(workspace.storage, contract.version, content)
        if kept.is_new:
            workspace.storage.write(kept.file, content, replace=False)
    return kept
