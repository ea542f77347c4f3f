"""The Python API. `docs/api.md` describes it; what is not named here may change in any release."""

from .actions.adding import NewSubMission, add
from .actions.baselining import baseline
from .actions.claiming import claim_next, release, start
from .actions.completing import Completion, complete
from .actions.deciding import accept_risk, approve, give_evidence, reject
from .actions.drafting import decide
from .actions.initialising import init
from .actions.outcome import Outcome
from .actions.running import RunOptions, RunReport, run
from .actor import Actor
from .board import Board, GateStatus, MissionStatus, SubStatus
from .errors import GatedeckError, RefusedError
from .model import Problem
from .records import Record
from .timeline import Event, history
from .validation import validate
from .workspace import Workspace

__all__ = [
    "Actor",
    "Board",
    "Completion",
    "Event",
    "GateStatus",
    "GatedeckError",
    "MissionStatus",
    "NewSubMission",
    "Outcome",
    "Problem",
    "Record",
    "RefusedError",
    "RunOptions",
    "RunReport",
    "SubStatus",
    "Workspace",
    "accept_risk",
    "add",
    "approve",
    "baseline",
    "claim_next",
    "complete",
    "decide",
    "give_evidence",
    "history",
    "init",
    "reject",
    "release",
    "run",
    "start",
    "validate",
]
