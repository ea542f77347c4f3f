"""Launching, messages and autopilot; and one dashboard over five repositories with 30 agents."""

import json
import shutil
import statistics
import subprocess
import time
from functools import partial
from itertools import count
from pathlib import Path

import workspaces
from screen import Pane
from timing import BARE, call, medians, process, row, settle
from workspaces import GATEDECK, shell


def _repository(root: Path, files: int, agent: str, parts: int = 0) -> Path:
    workspaces.packages(root, 20, files)
    project = {"checks": {"tests": "true"}, "agents": {"mine": {"run": agent}}}
    workspaces.write(root / "gatedeck.yaml", json.dumps({"project": project}))
    if parts:
        subs = {f"p{n}": {"allowed_paths": [f"m-p{n}"], "gates": {"unit": f"test -f m-p{n}"}} for n in range(parts)}
        mission = {"id": "M", "title": "t", "goal": "g", "sub_missions": subs}
        workspaces.write(root / "mission.yaml", json.dumps({"mission": mission}))
    settle(workspaces.commit(root))
    return root


def _launching(scratch: Path, files: int) -> None:
    root, numbers = _repository(scratch / f"launch{files}", files, "true"), count()

    def launch() -> None:
        shell(root, GATEDECK, "launch", f"Task {next(numbers)}", "--headless")

    def isolate() -> None:
        shell(root, GATEDECK, "isolate", f"work-{next(numbers)}", "--worktree")

    rest = partial(time.sleep, 1)
    times = medians(call(launch, rest), call(isolate, rest), turns=5)
    row(f"`launch`, {files:,} files", *times, "`isolate --worktree`")
    send = process(root, GATEDECK, "send", "task-0", "Hello", "--wait", "30", before=rest)
    row(
        f"`send --wait` to an agent that has ended, {files:,} files", *medians(send, process(root, *BARE), turns=5), "F"
    )


def _autopilot(scratch: Path, parts: int) -> None:
    root = _repository(scratch / f"plan{parts}", 500, 'touch "$(git branch --show-current)"', parts)
    seconds = process(root, GATEDECK, "autopilot", "--merge")()
    [bare] = medians(process(root, *BARE))
    row(f"`autopilot`, for each of {parts} parts whose agents take no time", seconds / parts, bare, "F")


def _all(scratch: Path) -> None:
    roots = [_repository(scratch / f"repo{n}", 2_000, "sleep 600", 6) for n in range(5)]
    for root in roots:
        for _ in range(6):
            shell(root, GATEDECK, "launch", "--headless")
    try:
        line = process(scratch, GATEDECK, "status", "--line", "--all")
        row("`status --line --all`, 5 repositories, 30 agents", *medians(line, process(scratch, *BARE), turns=5), "F")
        with Pane() as pane:
            pane.open(roots[0], f"{GATEDECK} --all", "30 working")
            pane.idle("`--all`, 5 repositories, 30 agents", 120)
            times = []
            # The queue's pane has room for eight.
            for number, root in enumerate((roots * 2)[:8]):
                pane.drain(1)
                ask = partial(
                    shell, root.with_name(f"{root.name}-m-p{number % 6}"), GATEDECK, "ask", f"Question{number}"
                )
                times.append(pane.time(ask, f"Question{number}"))
            row(
                f"a new question shows, its command included; median {statistics.median(times):.2f} s, worst of 8",
                max(times),
                1,
                "the goal",
            )
    finally:
        for root in roots:
            for launch in root.glob(".git/worktrees/*/gatedeck/launch/*.launch"):
                subprocess.run(["kill", str(json.loads(launch.read_text())["pid"])], check=False)
        time.sleep(5)


def agents(scratch: Path) -> None:
    for files in (500, 10_000):
        _launching(scratch, files)
    for parts in (5, 25):
        _autopilot(scratch, parts)


def repositories(scratch: Path) -> None:
    if shutil.which("tmux"):
        _all(scratch)
