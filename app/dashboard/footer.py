"""Chooses the few keys that the footer shows for the focused pane and its selection. The others work too.

A key is written as its name, or as `name=label` to show it under another label.
"""

from collections.abc import Mapping
from dataclasses import replace

from gatedeck.app.dashboard.selection import assets_of, awaits_review, question_of
from gatedeck.domain.model.agents import DONE, Agent, Question
from gatedeck.domain.model.board import ACCEPTED_RISK, HUMAN, RUNNING, GateStatus, MissionStatus, SubStatus
from gatedeck.domain.model.views import Decision
from gatedeck.widgets.view import Item, Repository, View
from textual.binding import Binding

_READY_TO_FINISH = ("done", ACCEPTED_RISK)
_PANES_WITH_NEEDS_KEY = ("plan", "gates", "history", "decisions")


def _gate_keys(status: GateStatus) -> list[str]:
    applies = {"run": status.gate.is_runnable, "evidence": status.takes_evidence}
    if status.is_escalated:
        applies["approve"] = True
    else:
        applies.update(dict.fromkeys(status.traits.actions, True))
    if status.state == ACCEPTED_RISK:
        applies["reject"] = True
    else:
        applies["accept-risk"] = status.can_be_risked and status.state != RUNNING
    applies["bind"] = bool(status.gate.notes.suggested_command)
    applies["open"] = bool(assets_of(status))
    applies["run-all"] = status.waiting_on != HUMAN
    applies["decide"] = True
    return [name for name in applies if applies[name]]


def _question_keys(question: Question) -> list[str]:
    return ["approve=grant", "reject=refuse"] if question.paths else ["evidence=answer"]


def _agent_keys(agent: Agent) -> list[str]:
    names = ["message"]
    if question := question_of(agent):
        names = _question_keys(question)
    elif agent.session.state == DONE:
        names = ["review", "finish", "message"]
    if not agent.launch or (agent.is_running and not agent.launch.settings.headless):
        names.insert(0, "enter=go to its pane")
    if agent.claims:
        names.append("release")
    return [*names, "pause", "needs-you=next"]


def _mission_keys(status: MissionStatus, view: View) -> list[str]:
    names = ["run", "approve", "start", "complete"]
    if status.state in _READY_TO_FINISH:
        names = ["finish"]
    elif status.sub_missions:
        names = ["run", "approve", "autopilot", "complete"]
    if len(view.board.missions) > 1:
        return [*names, "fold", "next-mission"]
    return [*names, "review"]


def _sub_mission_keys(status: SubStatus) -> list[str]:
    if status.worktree and status.state in _READY_TO_FINISH:
        return ["review", "finish", "run"]
    claim_keys = ["message", "release"] if status.claim else ["launch", "start"]
    return [*claim_keys, "run", "complete", "neighbours", "fold-finished"]


def _selection_keys(item: Item | None, view: View, pane_id: str) -> list[str]:
    if pane_id == "detail":
        return ["to-the-list=back", "next-file", "filter=search", "next-match", "bottom=end", "zoom"]
    if pane_id == "needs-you" and awaits_review(item):
        return ["enter=review", *([] if isinstance(item, GateStatus) else ["finish"]), "message", "needs-you=next"]
    if isinstance(item, Agent):
        return _agent_keys(item)
    if isinstance(item, Question):
        return [*_question_keys(item), "enter=go to its pane", "needs-you=next"]
    if isinstance(item, GateStatus):
        last = "needs-you=next" if pane_id == "needs-you" else "mark"
        if item.gate.notes.is_project_check and pane_id != "needs-you":
            last = "launch"
        return [*_gate_keys(item), last]
    if isinstance(item, Repository) or pane_id == "agents":
        return ["launch", "needs-you"]
    if not view.board.missions and not view.board.file_errors:
        return ["init", "new-change"]
    if isinstance(item, MissionStatus):
        return _mission_keys(item, view)
    if isinstance(item, SubStatus):
        return _sub_mission_keys(item)
    if isinstance(item, Decision):
        if item.is_draft:
            return ["evidence=edit here", "approve=accept", "edit", "decide"]
        return ["reject=deprecate", "edit", "decide"]
    names = []
    if item is not None:
        names.append("edit")
    if assets_of(item):
        names.append("open")
    return [*names, "decide", "filter"]


def footer_bindings(
    keys: Mapping[str, Binding], item: Item | None, view: View, pane_id: str, *, can_stop: bool
) -> list[Binding]:
    """Returns the footer's bindings in order. The last two are always help and quit."""
    entries = _selection_keys(item, view, pane_id)
    if can_stop:
        entries.insert(0, "stop")
    if view.needs and pane_id in _PANES_WITH_NEEDS_KEY:
        entries.append("needs-you")
    bindings = []
    for entry in (*entries, "help", "quit"):
        name, _, label = entry.partition("=")
        bindings.append(replace(keys[name], description=label or keys[name].description))
    return bindings
