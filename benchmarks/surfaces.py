"""Every command, hook and API entry, on the demo. What writes is timed on a fresh copy of the demo's state."""

import json
import os
import shlex
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import workspaces
from gatedeck.app.arguments import COMMANDS
from gatedeck.domain import api as gatedeck
from timing import BARE, call, medians, process, row, settle
from workspaces import GATEDECK

LINES = """\
status | status --line | check | why auth/unit | validate | plan | next | history | context | resume | doctor | report
init | add more --mission SHOP --allow x | bind Fine --run ls | completion bash | schema | start fix --scope Mend
release routes | isolate routes | checkpoint --next Go | baseline SHOP | run auth/unit | evidence layering --text Fine
review routes --verdict pass | sync notes | complete auth | finish routes | approve SHOP --confirm
reject SHOP --reason No --confirm | accept-risk tests --reason Later --confirm | decide Title | record Why | snapshot
backfill-commits | prune | architecture | install claude | uninstall claude | agents | ask Why | answer So | pause
export | verify --base main | demo inner"""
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


def hooks_in(root: Path, name: str, edited: str) -> None:
    def hook(event: str, **more: object) -> Callable[[], float]:
        payload = json.dumps({"session_id": "agent-1", "cwd": str(root), **more})
        return process(root, GATEDECK, "hook", event, "--agent", "claude", f"--pid={os.getpid()}", stdin=payload)

    timed = {event: hook(event) for event in ("start", "prompt", "notify", "end", "commit")}
    timed["tool"] = hook("tool", tool_name="Edit", tool_input={"file_path": edited})
    timed["tool, a shell command"] = hook("tool", tool_name="Bash", tool_input={"command": "make test > /tmp/out"})
    timed["start"]()
    with (root / edited).open("a") as file:
        file.write("# An edit, so that a stop has gates to be held for.\n")
    settle(root)
    timed["stop"] = hook("stop")
    bare, check, *times = medians(process(root, *BARE), process(root, GATEDECK, "check"), *timed.values(), turns=41)
    for event, seconds in zip(timed, times, strict=True):
        row(f"{name}: `hook {event}`", seconds, *((check, "`check`") if event == "stop" else (bare, "F")))


def hooks(scratch: Path) -> None:
    hooks_in(workspaces.demo(scratch / "demo"), "demo", "shop/routes.py")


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
