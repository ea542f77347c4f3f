"""The dashboard's keys. The footer, the help screen and the palette all come from this table."""

from textual.binding import Binding, BindingType

from ..domain.board import ACCEPTED_RISK, HUMAN, RUNNING, GateStatus, MissionStatus, SubStatus
from ..widgets.view import Item

KEYS: list[BindingType] = [
    Binding("r", "intend('run')", "run", tooltip="Run the selected gate, or a node's unmet ones"),
    Binding("R", "intend('run_all')", "run all", tooltip="Run every unmet command gate"),
    Binding("K", "cancel_runs", "stop", tooltip="Stop the runs that this dashboard began"),
    Binding("e", "intend('evidence')", "evidence", tooltip="Answer a judgment, with text and files"),
    Binding("a", "intend('approve')", "approve", tooltip="Approve the plan, or the selected judgment"),
    Binding("X", "intend('reject')", "reject", tooltip="Reject the plan or a judgment; withdraw a risk"),
    Binding("x", "intend('accept_risk')", "accept risk", tooltip="Go on despite the selected gate"),
    Binding("s", "intend('start')", "start", tooltip="Start the selected work, or take it over"),
    Binding("u", "intend('release')", "release", tooltip="Release the selected work's claim"),
    Binding("c", "intend('complete')", "complete", tooltip="Complete the selected work"),
    Binding("b", "intend('baseline')", "baseline", tooltip="Take the selected metric's baseline"),
    Binding("n", "intend('add')", "add", tooltip="Add a sub-mission"),
    Binding("d", "intend('decide')", "decide", tooltip="Draft a decision record"),
    Binding("p", "intend('report')", "report", tooltip="Write a report"),
    Binding("i", "intend('init')", "init", tooltip="Draft mission.yaml"),
    Binding("E", "edit", "edit", tooltip="Open the selection's file in your editor"),
    Binding("y", "copy", "copy", tooltip="Copy a gate's next command, or a mission's graph"),
    Binding("1", "focus_pane('plan')", "plan", tooltip="Go to the plan"),
    Binding("2", "focus_pane('gates')", "gates", tooltip="Go to the gates"),
    Binding("3", "focus_pane('history')", "history", tooltip="Go to the history"),
    Binding("4", "focus_pane('decisions')", "decisions", tooltip="Go to the decisions"),
    Binding("plus", "zoom", "zoom", tooltip="Enlarge the pane, or shrink it again"),
    Binding("slash", "filter", "filter", tooltip="Filter the pane's rows"),
    Binding("escape", "back", "back", tooltip="Clear the filter; back to the list"),
    Binding("question_mark", "help", "help", tooltip="Show the keys and the marks"),
    Binding("q", "quit", "quit", tooltip="Quit, stopping any run"),
]


def footer_keys(item: Item | None, *, has_missions: bool, running: bool) -> list[tuple[str, str]]:
    """The few keys that are most use on this selection. The others work too, or say why not."""
    keys = "d"
    if not has_missions and not isinstance(item, GateStatus):
        keys = "i"
    elif isinstance(item, MissionStatus):
        keys = "rascn"
    elif isinstance(item, SubStatus):
        keys = ("u" if item.claim else "s") + "rcn"
    elif isinstance(item, GateStatus):
        keys = "r" if "run" in item.gate.spec else "aX" if item.gate.kind == "plan" else "e" * item.takes_evidence
        keys += "X" if item.state == ACCEPTED_RISK else "x" * (item.can_be_risked and item.state != RUNNING)
        keys += "d" if item.waiting_on == HUMAN else "Rd"
    elif item is not None:
        keys = "Ed"
    words = {binding.key: binding.description for binding in KEYS if isinstance(binding, Binding)}
    return [(key, words[key]) for key in "K" * running + keys] + [("/", "filter"), ("?", "help"), ("q", "quit")]
