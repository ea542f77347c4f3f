"""The dashboard's keys. The footer, the help screen and the palette all come from this table."""

from textual.binding import Binding, BindingType

from ..domain.board import ACCEPTED_RISK, HUMAN, RUNNING, GateStatus, MissionStatus, SubStatus
from ..domain.decisions import Decision
from ..widgets.keys import key
from ..widgets.view import Item

KEYS: list[BindingType] = [
    key("r", "intend('working.run')", "run", "Run the selected gate, or a node's unmet ones"),
    key("R", "intend('working.run_all')", "run all", "Run every unmet command gate"),
    key("K", "cancel_runs", "stop", "Stop the runs that this dashboard began"),
    key("e", "intend('deciding.evidence')", "evidence", "Answer a judgment, with text and files; edit a draft"),
    key("a", "intend('deciding.approve')", "approve", "Approve the plan, a judgment or a decision record"),
    key("X", "intend('deciding.reject')", "reject", "Reject one of those, or withdraw an accepted risk"),
    key("x", "intend('deciding.accept_risk')", "accept risk", "Go on despite the selected gate"),
    key("s", "intend('working.start')", "start", "Start the selected work, or take it over"),
    key("u", "intend('working.release')", "release", "Release the selected work's claim"),
    key("c", "intend('working.complete')", "complete", "Complete the selected work"),
    key("v", "intend('deciding.review')", "review", "Read the work's diff, and give a verdict"),
    key("S", "intend('shipping.sync')", "sync", "Preview and publish the change's delta specs"),
    key("C", "intend('working.checkpoint')", "checkpoint", "Save where the selected work stands"),
    key("I", "intend('shipping.isolate')", "isolate", "Move the work onto a branch, or into a worktree"),
    key("F", "intend('shipping.finish')", "finish", "Verify the merged result, then merge and close"),
    key("N", "intend('shipping.direct')", "new change", "Start a direct change"),
    key("B", "intend('deciding.bind')", "bind", "Let a command decide a criterion in prose"),
    key("H", "intend('shipping.record')", "record", "Record a revision of the contract"),
    key("b", "intend('working.baseline')", "baseline", "Take the selected metric's baseline"),
    key("n", "intend('shipping.add')", "add", "Add a sub-mission"),
    key("d", "intend('deciding.decide')", "decide", "Draft a decision record"),
    key("p", "intend('shipping.report')", "report", "Write a report"),
    key("i", "intend('shipping.init')", "init", "Draft mission.yaml"),
    key("E", "edit", "edit", "Open the selection's file in your editor"),
    key("y", "copy", "copy", "Copy a gate's next command, or a mission's graph"),
    key("1", "focus_pane('plan')", "plan", "Go to the plan"),
    key("2", "focus_pane('gates')", "gates", "Go to the gates"),
    key("3", "focus_pane('history')", "history", "Go to the history"),
    key("4", "focus_pane('decisions')", "decisions", "Go to the decisions"),
    key("plus", "zoom", "zoom", "Enlarge the pane, or shrink it again"),
    key("slash", "filter", "filter", "Filter the pane's rows"),
    key("escape", "back", "back", "Clear the filter; back to the list"),
    key("question_mark", "help", "help", "Show the keys and the marks"),
    key("q", "quit", "quit", "Quit, stopping any run"),
]


_KEYS_OF_KIND = {"plan": "aX", "removal": "a", "review": "v", "specs": "S", "tasks": "E", "completion": "c"}


def footer_keys(item: Item | None, *, has_missions: bool, running: bool) -> list[tuple[str, str]]:
    """The few keys that are most use on this selection. The others work too, or say why not."""
    keys = "d"
    if not has_missions and not isinstance(item, GateStatus):
        keys = "iN"
    elif isinstance(item, MissionStatus):
        keys = "F" if item.state in ("done", ACCEPTED_RISK) else "rascv"
    elif isinstance(item, SubStatus):
        keys = ("u" if item.claim else "s") + "rcn"
    elif isinstance(item, GateStatus):
        keys = "r" * item.gate.is_runnable + "e" * item.takes_evidence + _KEYS_OF_KIND.get(item.gate.kind, "")
        keys += "X" if item.state == ACCEPTED_RISK else "x" * (item.can_be_risked and item.state != RUNNING)
        keys += "B" * bool(item.gate.notes.get("suggested"))
        keys += "d" if item.waiting_on == HUMAN else "Rd"
    elif isinstance(item, Decision):
        keys = "eaEd" if item.is_draft else "XEd"
    elif item is not None:
        keys = "Ed"
    words = {binding.key: binding.description for binding in KEYS if isinstance(binding, Binding)}
    words |= {"e": "edit here", "a": "accept", "X": "deprecate"} if isinstance(item, Decision) else {}
    return [(name, words[name]) for name in "K" * running + keys] + [("/", "filter"), ("?", "help"), ("q", "quit")]
