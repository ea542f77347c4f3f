"""The dashboard's keys. The footer, the help screen and the palette all come from this table."""

import re
from collections.abc import Mapping, Sequence

from gatedeck.app.settings import bad_settings
from gatedeck.widgets.detail_pane import DetailPane
from gatedeck.widgets.gates_pane import GatesPane
from gatedeck.widgets.keys import key, key_names, remapped
from gatedeck.widgets.plan_pane import PlanPane
from gatedeck.widgets.row_list import RowList
from textual.binding import Binding, BindingType
from textual.keys import Keys, key_to_character

KEYS: list[BindingType] = [
    key("r", "perform('work.run')", "run", "Run the selected gate, or a node's unmet ones"),
    key("R", "perform('work.run_all')", "run all", "Run every unmet command gate"),
    key("K", "cancel_runs", "stop", "Stop the runs that this dashboard began"),
    key("e", "perform('decide.evidence')", "evidence", "Answer a judgment or a question; edit a draft"),
    key("a", "perform('decide.approve')", "approve", "Approve the plan, a judgment or a decision record; grant a path"),
    key("X", "perform('decide.reject')", "reject", "Reject one of those, or withdraw an accepted risk"),
    key("x", "perform('decide.accept_risk')", "accept risk", "Go on despite the selected gate"),
    key("L", "perform('agents.launch')", "launch", "Launch an agent on the selected work, or on a task"),
    key("t", "perform('agents.send')", "message", "Send a message to the selected agent, or to the work's"),
    key("A", "perform('agents.autopilot')", "autopilot", "Start the mission's autopilot, or stop it"),
    key("s", "perform('work.start')", "start", "Start the selected work, or take it over"),
    key("u", "perform('work.release')", "release", "Release the selected work's claim"),
    key(
        "c",
        "perform('work.complete')",
        "complete",
        "Mark the selected work as done, if its gates pass; it merges nothing",
    ),
    key("v", "perform('review.review')", "review", "Review the work: comment on its diff, or pass and land it"),
    key("S", "perform('merge.sync')", "sync", "Preview and publish the change's delta specs"),
    key("C", "perform('work.checkpoint')", "checkpoint", "Save where the selected work stands"),
    key("I", "perform('merge.isolate')", "isolate", "Move the work onto a branch, or into a worktree"),
    key("F", "perform('merge.finish')", "finish", "Check the work merged with its target, then merge it"),
    key("W", "perform('merge.clean')", "clean", "Remove the worktrees and branches whose work has landed"),
    key("N", "perform('setup.direct')", "new change", "Start a direct change"),
    key("B", "perform('decide.bind')", "bind", "Let a command decide a criterion in prose"),
    key("H", "perform('setup.record')", "record", "Record a revision of the contract"),
    key("b", "perform('work.baseline')", "baseline", "Take the selected metric's baseline"),
    key("n", "perform('setup.add')", "add", "Add a sub-mission"),
    key("d", "perform('decide.decide')", "decide", "Draft a decision record"),
    key("p", "perform('setup.report')", "report", "Write a report"),
    key("i", "perform('setup.init')", "init", "Draft the checks, or a mission"),
    key("P", "perform('decide.pause')", "pause", "Stop sending agents back and refusing their edits, or begin again"),
    key("w", "next_need", "needs you", "Go to the next thing that waits for you"),
    key("o", "open", "open", "Open the evidence's assets"),
    key("E", "edit", "edit", "Open the selection's file in your editor"),
    key("y", "copy", "copy", "Copy a gate's next command, or a mission's graph"),
    key("1", "focus_pane('plan')", "plan", "Go to the plan"),
    key("2", "focus_pane('gates')", "gates", "Go to the gates"),
    key("3", "focus_pane('history')", "history", "Go to the history"),
    key("4", "focus_pane('decisions')", "decisions", "Go to the decisions"),
    key("5", "focus_pane('agents')", "agents", "Go to the agents"),
    key("6", "focus_pane('repositories')", "repositories", "Go to the repositories, with --all"),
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


def _refuse_shared_keys(bindings: Sequence[Binding], keymap: Mapping[str, str]) -> None:
    for binding in bindings:
        if binding.id not in keymap:
            continue
        for other in bindings:
            if other is not binding and set(key_names(other)) & set(key_names(binding)):
                raise bad_settings(f"'{binding.id}' and '{other.id}' would share a key; move one of them")


def every_key(keymap: Mapping[str, str]) -> dict[str, Binding]:
    """Returns every binding by name, with the user's keys applied. Refuses a key that another action has."""
    global_keys = remapped(KEYS, keymap)
    pane_keys = {pane: remapped(group, keymap) for pane, group in PANE_KEYS.items()}
    by_name = {}
    for group in (global_keys, *pane_keys.values()):
        for binding in group:
            by_name[binding.id or ""] = binding
    if unknown := keymap.keys() - by_name.keys():
        raise bad_settings(f"there is no action '{min(unknown)}'; they are {', '.join(by_name)}")
    for keys in keymap.values():
        for name in map(str.strip, keys.split(",")):
            if not _is_a_key(name):
                raise bad_settings(f'\'{name}\' is no key; write one such as "r", "ctrl+r", "f5" or "comma"')
    for pane in ("Plan", "Gates"):
        _refuse_shared_keys(global_keys + pane_keys[pane] + pane_keys["Every list"], keymap)
    _refuse_shared_keys(global_keys + pane_keys["Details"], keymap)
    return by_name


def help_groups(pane_id: str, keymap: Mapping[str, str]) -> dict[str, list[Binding]]:
    """Returns the keys that work in a pane, under their headings in the help screen."""
    titles = ["Details"] if pane_id == "detail" else [pane_id.title(), "Every list"]
    groups = {title: remapped(PANE_KEYS[title], keymap) for title in titles if title in PANE_KEYS}
    groups["Everywhere"] = remapped(KEYS, keymap)
    return groups
