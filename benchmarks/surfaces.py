"""Every command, hook and API entry, on the demo. What writes is timed on a fresh copy of the demo's state."""

import json
import os
import shlex
import shutil
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import workspaces
from gatedeck.app.cli.registry import COMMANDS
from gatedeck.domain import api as gatedeck
from timing import BARE, Timed, call, medians, process, row, settle
from workspaces import GATEDECK

LINES = """\
status | status --line | check | why auth/unit | validate | plan | next | history | context | resume | doctor | report
init | add more --mission SHOP --allow x | bind Fine --run ls | completion bash | schema | start fix --scope Mend
release routes | isolate routes | checkpoint --next Go | baseline SHOP | run auth/unit | evidence layering --text Fine
review routes --verdict pass | sync notes | complete auth | finish routes | approve SHOP --confirm
reject SHOP --reason No --confirm | accept-risk tests --reason Later --confirm | decide Title | record Why | snapshot
backfill-commits | prune | architecture | install claude | uninstall claude | agents | ask Why | answer So | pause
export | clean | verify --base main | demo inner"""
_MORE = "  done_when:\n    - Fine\n    - Finer\n    - Finest\n"
_DELTA = "## ADDED Requirements\n### Requirement: Note\nIt SHALL print.\n#### Scenario: One\n- it prints\n"


class Bench:
    """A demo that can be put back as it was."""

    def __init__(self, scratch: Path) -> None:
        self.root, self._kept = workspaces.demo(scratch / "demo"), scratch / "kept"
        mission = self.root / "mission.yaml"
        text = mission.read_text().replace("  done_when:\n", _MORE)
        mission.write_text(text.replace("  gates:\n", "  gates:\n    size: {measure: echo 1, max: 2}\n", 1))
        workspaces.write(self.root / "changes/notes/specs/cart/spec.md", _DELTA)
        for line in ("record First", "approve SHOP --confirm"):
            workspaces.shell(self.root, GATEDECK, *line.split())
        workspaces.commit(self.root)
        settle(self.root)
        for line in ("status", "history", "validate"):
            workspaces.shell(self.root, GATEDECK, line)
        shutil.copytree(self.root, self._kept)

    def restore(self, command: str, *, cold: bool) -> None:
        shutil.rmtree(self.root)
        shutil.copytree(self._kept, self.root)
        workspaces.shell(self.root, "git", "status")
        if command == "init":
            (self.root / "mission.yaml").unlink()
        if command == "uninstall":
            workspaces.shell(self.root, GATEDECK, "install", "claude")
        if cold:
            shutil.rmtree(self.root / ".mission/local/cache")


def commands(scratch: Path) -> None:
    lines = [shlex.split(line) for line in LINES.replace("\n", "|").split("|")]
    assert {words[0] for words in lines} == COMMANDS.keys() - {"hook"}
    bench = Bench(scratch)
    for words in lines:
        warm, cold = (
            process(bench.root, GATEDECK, *words, before=partial(bench.restore, words[0], cold=c))
            for c in (False, True)
        )
        seconds, without, bare = medians(warm, cold, process(scratch, *BARE), turns=3)
        row(
            f"demo: `{' '.join(words[:1] + [w for w in words if w == '--line'])}`",
            seconds,
            bare,
            f"F; {without / bare:.0f} F with no cache",
        )


def _hook(root: Path, event: str, session: str, before: Callable[[], object] = lambda: None, **more: object) -> Timed:
    payload = json.dumps({"session_id": session, "cwd": str(root), **more})
    words = ("hook", event, "--agent", "claude", f"--pid={os.getpid()}")
    return process(root, GATEDECK, *words, stdin=payload, before=before)


def _stops_in(root: Path, name: str, edited: str, holder: str) -> None:
    """Each stop follows a prompt, as a real one does: it is the first of its turn, and is written down."""
    sessions = {"having changed nothing": "reader", "held for an edit": "editor", "held for its claim": holder}
    sessions = {label: session for label, session in sessions.items() if session}
    _hook(root, "prompt", "editor")()
    _hook(root, "tool", "editor", tool_name="Edit", tool_input={"file_path": edited})()
    with (root / edited).open("a") as file:
        file.write("# An edit, so that a stop has gates to be held for.\n")
    _hook(root, "start", "reader")()
    settle(root)

    def turn_begins(session: str) -> None:
        _hook(root, "prompt", session, prompt="Go on")()
        # No turn is so short that the disk is still busy with its first write.
        time.sleep(0.05)

    stops = (_hook(root, "stop", session, partial(turn_begins, session)) for session in sessions.values())
    check, *times = medians(process(root, GATEDECK, "check", before=partial(turn_begins, "reader")), *stops, turns=51)
    agents = json.loads(subprocess.check_output([GATEDECK, "agents", "--json"], cwd=root))["agents"]
    assert {one["id"] for one in agents if one["state"] == "held"} >= set(sessions.values()) - {"reader"}, agents
    for label, seconds in zip(sessions, times, strict=True):
        row(f"{name}: `hook stop`, {label}", seconds, check, "`check`")


def hooks_in(root: Path, name: str, edited: str, holder: str = "") -> None:
    """`holder` is the session that has claimed some work, and changed it."""
    timed = {event: _hook(root, event, "other") for event in ("start", "prompt", "notify", "tool-end", "commit")}
    timed["tool"] = _hook(root, "tool", "other", tool_name="Edit", tool_input={"file_path": "mission.yaml"})
    if holder:
        timed["tool, refused"] = _hook(root, "tool", holder, tool_name="Edit", tool_input={"file_path": "stray"})
    shell_call = {"tool_name": "Bash", "tool_input": {"command": "make test > /tmp/out"}}
    timed |= {"tool, a shell command": _hook(root, "tool", "other", **shell_call), "end": _hook(root, "end", "other")}
    bare, *times = medians(process(root, *BARE), *timed.values())
    for event, seconds in zip(timed, times, strict=True):
        row(f"{name}: `hook {event}`", seconds, bare, "F")
    _stops_in(root, name, edited, holder)


def hooks(scratch: Path) -> None:
    hooks_in(workspaces.demo(scratch / "demo"), "demo", "shop/routes.py", "agent-1")
    root = workspaces.layered(scratch / "large", 500)
    _hook(root, "prompt", "holder")()
    workspaces.shell(root, "env", "CLAUDE_CODE_SESSION_ID=holder", GATEDECK, "start", "s0")
    workspaces.write(root / "pkg0/new.py", "NEW = 1\n")
    hooks_in(root, "500 sub-missions", "pkg1/part0/file1.py", "holder")


def api(scratch: Path) -> None:
    """An entry that has a command is that command less the start of Python, so only the others are timed here."""
    root = workspaces.demo(scratch / "demo")
    settle(root)
    workspace = gatedeck.Workspace.open(root)
    entries = {
        "Workspace.open": lambda: gatedeck.Workspace.open(root),
        "Workspace.board": workspace.board,
        "look_around, needs": lambda: gatedeck.needs(gatedeck.look_around(workspace)),
        "history": lambda: gatedeck.history(workspace),
        "validate": lambda: gatedeck.validate(workspace),
        "run, with nothing to run": lambda: gatedeck.run(workspace, "plan"),
        "give_evidence": lambda: gatedeck.give_evidence(workspace, "layering", text="Fine"),
    }
    bare, *times = medians(process(root, *BARE), *map(call, entries.values()))
    for name, seconds in zip(entries, times, strict=True):
        row(f"demo: API `{name}`", seconds, bare, "F")
