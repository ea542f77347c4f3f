"""The dashboard's keys. The footer, the help screen and the palette all come from this table."""

import re
from collections.abc import Mapping, Sequence

from gatedeck.app.dashboard.selection import assets_of
from gatedeck.app.settings import bad_settings
from gatedeck.domain.model.agents import Agent, Question
from gatedeck.domain.model.board import ACCEPTED_RISK, HUMAN, RUNNING, GateStatus, MissionStatus, SubStatus
from gatedeck.domain.model.views import Decision
from gatedeck.widgets.detail_pane import DetailPane
from gatedeck.widgets.gates_pane import GatesPane
from gatedeck.widgets.keys import key, key_names, moved
from gatedeck.widgets.plan_pane import PlanPane
from gatedeck.widgets.row_list import RowList
from gatedeck.widgets.view import Item, View
from textual.binding import Binding, BindingType
from textual.keys import Keys, key_to_character

KEYS: list[BindingType] = [
    key("r", "intend('work.run')", "run", "Run the selected gate, or a node's unmet ones"),
    key("R", "intend('work.run_all')", "run all", "Run every unmet command gate"),
    key("K", "cancel_runs", "stop", "Stop the runs that this dashboard began"),
    key("e", "intend('decide.evidence')", "evidence", "Answer a judgment or a question; edit a draft"),
    key("a", "intend('decide.approve')", "approve", "Approve the plan, a judgment or a decision record"),
    key("X", "intend('decide.reject')", "reject", "Reject one of those, or withdraw an accepted risk"),
    key("x", "intend('decide.accept_risk')", "accept risk", "Go on despite the selected gate"),
    key("s", "intend('work.start')", "start", "Start the selected work, or take it over"),
    key("u", "intend('work.release')", "release", "Release the selected work's claim"),
    key("c", "intend('work.complete')", "complete", "Complete the selected work"),
    key("v", "intend('decide.review')", "review", "Read the work's diff, and give a verdict"),
    key("S", "intend('merge.sync')", "sync", "Preview and publish the change's delta specs"),
    key("C", "intend('work.checkpoint')", "checkpoint", "Save where the selected work stands"),
    key("I", "intend('merge.isolate')", "isolate", "Move the work onto a branch, or into a worktree"),
    key("F", "intend('merge.finish')", "finish", "Verify the merged result, then merge and close"),
    key("N", "intend('setup.direct')", "new change", "Start a direct change"),
    key("B", "intend('decide.bind')", "bind", "Let a command decide a criterion in prose"),
    key("H", "intend('setup.record')", "record", "Record a revision of the contract"),
    key("b", "intend('work.baseline')", "baseline", "Take the selected metric's baseline"),
    key("n", "intend('setup.add')", "add", "Add a sub-mission"),
    key("d", "intend('decide.decide')", "decide", "Draft a decision record"),
    key("p", "intend('setup.report')", "report", "Write a report"),
    key("i", "intend('setup.init')", "init", "Draft mission.yaml"),
    key("P", "intend('decide.pause')", "pause", "Stop holding and refusing agents, or begin again"),
    key("w", "next_need", "needs you", "Go to the next thing that waits for you"),
    key("o", "open", "open", "Open the evidence's assets"),
    key("E", "edit", "edit", "Open the selection's file in your editor"),
    key("y", "copy", "copy", "Copy a gate's next command, or a mission's graph"),
    key("1", "focus_pane('plan')", "plan", "Go to the plan"),
    key("2", "focus_pane('gates')", "gates", "Go to the gates"),
    key("3", "focus_pane('history')", "history", "Go to the history"),
    key("4", "focus_pane('decisions')", "decisions", "Go to the decisions"),
    key("5", "focus_pane('agents')", "agents", "Go to the agents"),
    key("0", "focus_pane('needs-you')", "queue", "Go to all that needs you"),
    key("plus", "zoom", "zoom", "Enlarge the pane, or shrink it again"),
    key("slash", "filter", "filter", "Filter the pane's rows, or search the details"),
    key("escape", "back", "back", "Clear the filter or the marks; back to the list"),
    key("question_mark", "help", "help", "Show the keys and the marks"),
    key("q", "quit", "quit", "Quit, stopping any run"),
]
PANE_KEYS: dict[str, Sequence[BindingType]] = {
    "Every list": RowList.BINDINGS,
    "Plan": PlanPane.BINDINGS,
    "Gates": GatesPane.BINDINGS,
    "Details": DetailPane.BINDINGS,
}


def _is_a_key(name: str) -> bool:
    bare = re.sub(r"^((ctrl|shift|alt|meta|super)\+)+", "", name)
    return len(bare) == 1 or bare in {key.value for key in Keys} or key_to_character(bare) is not None


def every_key(keymap: Mapping[str, str]) -> dict[str, Binding]:
    """By name, with the user's own in place. Refuses one that would take another action's key away."""
    groups = {name: moved(group, keymap) for name, group in {"": KEYS, **PANE_KEYS}.items()}
    found = {binding.id or "": binding for group in groups.values() for binding in group}
    if unknown := keymap.keys() - found.keys():
        raise bad_settings(f"there is no action '{min(unknown)}'; they are {', '.join(found)}")
    for name in (name.strip() for keys in keymap.values() for name in keys.split(",")):
        if not _is_a_key(name):
            raise bad_settings(f'\'{name}\' is no key; write one such as "r", "ctrl+r", "f5" or "comma"')
    for pane in ("Plan", "Gates", "Details"):
        together = [*groups[""], *groups[pane], *(groups["Every list"] if pane != "Details" else ())]
        for mine in (binding for binding in together if binding.id in keymap):
            if other := next((b for b in together if b is not mine and {*key_names(b)} & {*key_names(mine)}), None):
                raise bad_settings(f"'{mine.id}' and '{other.id}' would share a key; move one of them")
    return found


def _for_gate(status: GateStatus) -> list[str]:
    is_accepted = status.state == ACCEPTED_RISK
    suits = {
        "run": status.gate.is_runnable,
        "evidence": status.takes_evidence,
        **dict.fromkeys(["approve"] if status.is_escalated else status.traits.actions, True),
        "reject" if is_accepted else "accept-risk": is_accepted or (status.can_be_risked and status.state != RUNNING),
        "bind": status.gate.notes.suggested_command,
        "open": assets_of(status),
        "run-all": status.waiting_on != HUMAN,
        "decide": True,
    }
    return [name for name in suits if suits[name]]


def footer_keys(item: Item | None, view: View, pane: str) -> list[str]:
    """The few keys that are most use here, each by its name, or as `name=another word`. The others work too."""
    if pane == "detail":
        return ["to-the-list=back", "next-file", "filter=search", "next-match", "bottom=end", "zoom"]
    if isinstance(item, Agent):
        answer = ["evidence=answer"] if any(not question.answer for question in item.questions) else []
        return ["enter=go to its pane", *answer, *(["release"] if item.claims else []), "pause", "needs-you=next"]
    if isinstance(item, Question):
        return ["evidence=answer", "enter=go to its pane", "needs-you=next"]
    if isinstance(item, GateStatus):
        return _for_gate(item) + (["needs-you=next"] if pane == "needs-you" else ["mark"])
    if not view.board.missions and not view.board.file_errors:
        return ["init", "new-change"]
    if isinstance(item, MissionStatus):
        work = ["finish"] if item.state in ("done", ACCEPTED_RISK) else ["run", "approve", "start", "complete"]
        return work + (["fold", "next-mission"] if len(view.board.missions) > 1 else ["review"])
    if isinstance(item, SubStatus) and item.worktree and item.state in ("done", ACCEPTED_RISK):
        return ["finish", "review", "run"]
    if isinstance(item, SubStatus):
        return ["release" if item.claim else "start", "run", "complete", "neighbours", "fold-finished"]
    if isinstance(item, Decision):
        return (
            ["evidence=edit here", "approve=accept", "edit", "decide"]
            if item.is_draft
            else ["reject=deprecate", "edit", "decide"]
        )
    return (["edit"] if item is not None else []) + (["open"] if assets_of(item) else []) + ["decide", "filter"]
