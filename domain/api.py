"""The Python API. `docs/api.md` describes it; what is not named here may change in any release."""

from gatedeck.domain.actions.agents.answer import answer
from gatedeck.domain.actions.agents.ask import ask
from gatedeck.domain.actions.agents.export import export
from gatedeck.domain.actions.agents.install import install, plan_installation
from gatedeck.domain.actions.agents.pause import pause
from gatedeck.domain.actions.decide.accept_risk import accept_risk
from gatedeck.domain.actions.decide.approve import approve
from gatedeck.domain.actions.decide.reject import reject
from gatedeck.domain.actions.records.backfill_commits import backfill_commits
from gatedeck.domain.actions.records.decide import decide, edit_draft, rule_on
from gatedeck.domain.actions.records.prune import prune
from gatedeck.domain.actions.records.record import record
from gatedeck.domain.actions.records.snapshot import snapshot
from gatedeck.domain.actions.setup.add import add
from gatedeck.domain.actions.setup.bind import bind
from gatedeck.domain.actions.setup.init import init
from gatedeck.domain.actions.work.baseline import baseline
from gatedeck.domain.actions.work.checkpoint import checkpoint
from gatedeck.domain.actions.work.complete import Completion, complete
from gatedeck.domain.actions.work.evidence import give_evidence
from gatedeck.domain.actions.work.finish import finish
from gatedeck.domain.actions.work.isolate import isolate
from gatedeck.domain.actions.work.release import release
from gatedeck.domain.actions.work.review import review
from gatedeck.domain.actions.work.run import run
from gatedeck.domain.actions.work.start import claim_next, start, start_direct
from gatedeck.domain.actions.work.sync import sync
from gatedeck.domain.actions.work.verify import verify
from gatedeck.domain.agents.needs import needs
from gatedeck.domain.agents.room import Room, look_around
from gatedeck.domain.errors import GatedeckError, RefusedError
from gatedeck.domain.history.timeline import history
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.agents import Agent, Need
from gatedeck.domain.model.board import Board, GateStatus, MissionStatus, SubStatus
from gatedeck.domain.model.definitions import NewSubMission, Problem
from gatedeck.domain.model.outcome import Outcome
from gatedeck.domain.model.records import Record
from gatedeck.domain.model.views import Event
from gatedeck.domain.reports.validate import validate
from gatedeck.domain.runner.scheduler import RunOptions, RunReport
from gatedeck.domain.workspace import Workspace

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
