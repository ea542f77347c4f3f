"""The Python API. `docs/api.md` describes it; what is not named here may change in any release."""

from .actions.adding import NewSubMission, add
from .actions.asking import answer, ask, pause
from .actions.backfilling import backfill_commits
from .actions.baselining import baseline
from .actions.binding import bind
from .actions.checkpointing import checkpoint
from .actions.chronicling import record, snapshot
from .actions.claiming import claim_next, release, start, start_direct
from .actions.completing import Completion, complete
from .actions.deciding import accept_risk, approve, give_evidence, reject
from .actions.drafting import decide, edit_draft, rule_on
from .actions.exporting import export
from .actions.finishing import finish
from .actions.initialising import init
from .actions.installing import install, plan_installation
from .actions.isolating import isolate
from .actions.outcome import Outcome
from .actions.pruning import prune
from .actions.reviewing import review
from .actions.running import RunOptions, RunReport, run
from .actions.syncing import sync
from .actions.verifying import verify
from .actor import Actor
from .agents.exhibits import Agent, Need
from .agents.needs import needs
from .agents.room import Room, look_around
from .board import Board, GateStatus, MissionStatus, SubStatus
from .errors import GatedeckError, RefusedError
from .exhibits import Event
from .model import Problem
from .records import Record
from .timeline import history
from .validation import validate
from .workspace import Workspace

__all__ = [
    "Actor",
    "Agent",
    "Board",
    "Completion",
    "Event",
    "GateStatus",
    "GatedeckError",
    "MissionStatus",
    "Need",
    "NewSubMission",
    "Outcome",
    "Problem",
    "Record",
    "RefusedError",
    "Room",
    "RunOptions",
    "RunReport",
    "SubStatus",
    "Workspace",
    "accept_risk",
    "add",
    "answer",
    "approve",
    "ask",
    "backfill_commits",
    "baseline",
    "bind",
    "checkpoint",
    "claim_next",
    "complete",
    "decide",
    "edit_draft",
    "export",
    "finish",
    "give_evidence",
    "history",
    "init",
    "install",
    "isolate",
    "look_around",
    "needs",
    "pause",
    "plan_installation",
    "prune",
    "record",
    "reject",
    "release",
    "review",
    "rule_on",
    "run",
    "snapshot",
    "start",
    "start_direct",
    "sync",
    "validate",
    "verify",
]
