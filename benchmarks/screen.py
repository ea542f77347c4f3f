"""The dashboard in a real tmux, timed by the bytes that reach its pane. Linux only: it reads /proc."""

import json
import os
import re
import select
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

import workspaces
from timing import medians, row, settle
from workspaces import GATEDECK

EMPTY_APP = """\
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("painted")
Empty().run()
"""


class Pane:
    """tmux's control mode takes keys and tells of output, with no process to start for either."""

    def __init__(self) -> None:
        self._server = ["tmux", "-u", "-f", os.devnull, "-L", f"gatedeck-bench-{os.getpid()}"]
        self._client = subprocess.Popen([*self._server, "-C", "new-session", "sh"], stdin=-1, stdout=-1, bufsize=0)
        self.send("refresh-client -C 160,45")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        subprocess.run([*self._server, "kill-server"], check=False)
        self._client.communicate()

    def send(self, line: str) -> None:
        assert self._client.stdin
        self._client.stdin.write(line.encode() + b"\n")

    def _read(self, seconds: float) -> bytes:
        assert self._client.stdout
        return (
            os.read(self._client.stdout.fileno(), 2**16)
            if select.select([self._client.stdout], [], [], seconds)[0]
            else b""
        )

    def drain(self, quiet: float = 0.1) -> None:
        deadline = time.monotonic() + 10 * quiet
        while self._read(quiet) and time.monotonic() < deadline:
            pass

    def time(self, act: Callable[[], object], painted: str) -> float:
        began, output = time.perf_counter(), b""
        act()
        while painted.encode() not in output:
            assert time.perf_counter() - began < 30, f"'{painted}' was never painted"
            # tmux may end a line of its own in the middle of a character.
            output = re.sub(rb"\n%output %\d+ ", b"", output[-200:] + self._read(1))
        return time.perf_counter() - began

    def open(self, root: Path, command: str, painted: str) -> float:
        self.send("kill-window -a -t 0")
        self.drain(0.4)
        return self.time(lambda: self.send(f"new-window -c {root} 'exec {command}'"), painted)

    def keys(self, label: str, pane: str) -> None:
        """From a key to the cursor's new place on the screen."""
        self.send(f"send-keys {pane} g")
        self.drain(0.3)
        times = []
        for key in "jjjjkkkk" * 12:
            times.append(self.time(lambda key=key: self.send(f"send-keys {key}"), "▌"))
            self.drain(0.06)
        worst = statistics.quantiles(times, n=20)[-1]
        row(f"{label}, 95th percentile", worst, 0.05, "the goal")

    def usage(self) -> tuple[float, float]:
        """Seconds of CPU so far, its git's included; and megabytes now."""
        pid = subprocess.check_output([*self._server, "display-message", "-p", "#{pane_pid}"], text=True).strip()
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK"), int(fields[21]) * os.sysconf(
            "SC_PAGESIZE"
        ) / 2**20

    def idle(self, label: str, seconds: int = 60) -> None:
        time.sleep(8)
        before, _ = self.usage()
        time.sleep(seconds)
        after, megabytes = self.usage()
        print(f"| {label}, idle | {(after - before) / seconds:.2%} CPU | {megabytes:.0f} MB |", flush=True)


def _while_checks_run(pane: Pane, root: Path, name: str) -> None:
    """Two commands that print without pause, begun from the dashboard."""
    chatter = "while :; do seq 200; sleep 0.02; done"
    gates = {f"busy{n}": {"run": f"{chatter} # {n}", "paths": [".mission/missions"]} for n in (1, 2)}
    workspaces.write(
        root / ".mission/missions/busy.yaml", json.dumps({"mission": {"title": "t", "goal": "g", "gates": gates}})
    )
    time.sleep(2)
    pane.time(lambda: pane.send("send-keys 2 / busy/busy Enter M r"), "2 running")
    pane.send("send-keys Escape")
    pane.drain(0.3)
    pane.keys(f"{name}: key to paint in Gates while checks run", "2")
    pane.send("send-keys K")


def _stale(pane: Pane, root: Path, label: str) -> None:
    file, times = root / "pkg49/part0/file49.py", []
    original = file.read_text()
    for turn in range(9):
        pane.drain(0.5)
        times.append(pane.time(lambda turn=turn: file.write_text(f"VALUE = -{turn}\n"), "stale"))
        pane.time(lambda: file.write_text(original), "all met")
    row(f"{label}: a saved file shows as stale, worst of 9", max(times), 0.3, "the goal")


def _room(pane: Pane, root: Path) -> None:
    """What an agent does in another worktree."""
    workspaces.commit(root)
    there = root.with_name("there")
    workspaces.shell(root, "git", "worktree", "add", "-b", "there", str(there))
    pane.open(root, GATEDECK, "unmet")
    workspaces.shell(there, GATEDECK, "start", "routes", "--take-over", "--as", "other")
    pane.drain(1)
    stray = pane.time(lambda: (there / "stray.py").write_text("x"), "outside the fence")
    row("demo: a stray edit in another worktree shows", stray, 1, "the goal")
    pane.drain(1)
    stop = json.dumps({"session_id": "early", "cwd": str(there)}).encode()
    held = pane.time(lambda: subprocess.run([GATEDECK, "hook", "stop"], input=stop, capture_output=True), "sent back")
    row("demo: an early stop in another worktree shows, its hook's time included", held, 1, "the goal")


def dashboard(scratch: Path) -> None:
    if not shutil.which("tmux"):
        print("| dashboard: skipped; install tmux | | |")
        return
    workspaces.write(scratch / "empty.py", EMPTY_APP)
    roots = {
        "demo": workspaces.demo(scratch / "demo"),
        "qmonster": workspaces.corpus_copy(scratch, "qmonster"),
        "500 nodes, 10,000 records": workspaces.add_records(workspaces.layered(scratch / "large", 500), 10_000),
    }
    with Pane() as pane:
        for name, root in ((name, root) for name, root in roots.items() if root):
            settle(root)
            times = medians(
                lambda root=root: pane.open(root, GATEDECK, "unmet"),
                lambda: pane.open(scratch, f"{sys.executable} empty.py", "painted"),
                turns=31,
            )
            row(f"{name}: first paint of the gates", *times, "an empty Textual app")
            pane.open(root, GATEDECK, "unmet")
            pane.idle(name, 30)
            for title, key in (("Plan", "1"), ("Gates", "2"), ("History", "3"))[name == "qmonster" :]:
                pane.keys(f"{name}: key to paint in {title}", key)
                pane.send("send-keys g")
            _while_checks_run(pane, root, name)
        shutil.rmtree(scratch / "demo/.mission/missions")
        _room(pane, scratch / "demo")

        workspaces.write(scratch / "files/.gitignore", "node_modules/\n")
        root, label = workspaces.flat(scratch / "files", 50, 10_000), "10,000 files beside 50,000 ignored folders"
        for number in range(50_000):
            os.makedirs(root / f"node_modules/p{number // 50}/d{number}")
        settle(root)
        pane.open(root, GATEDECK, "all met")
        pane.idle(label)
        _stale(pane, root, label)


def review(scratch: Path) -> None:
    """The review screen, on a diff of 20,000 lines over 300 files."""
    root, files = scratch / "work", [f"pkg{number % 10}/module{number}.py" for number in range(300)]

    def write_all(word: str) -> None:
        for path in files:
            lines = (f"value_{line} = compute({word}, {line}, '{path}')\n" for line in range(34))
            workspaces.write(root / path, "".join(lines))

    write_all("before")
    workspaces.write(root / "gatedeck.yaml", "project: {checks: {tests: ls}}")
    workspaces.commit(root)
    write_all("after")
    with Pane() as pane:
        pane.open(root, GATEDECK, "unmet")
        pane.drain(1)
        row("review: opening it", pane.time(lambda: pane.send("send-keys v"), "seen"), 1, "a second")
        for label, keys in (("a line", "j"), ("a page", "Space"), ("the next file", "n"), ("marking a file", "m")):
            pane.send("send-keys n")
            pane.drain(0.3)
            times = []
            for _ in range(60):
                times.append(pane.time(lambda keys=keys: pane.send(f"send-keys {keys}"), "▌"))
                pane.drain(0.06)
            row(
                f"review: key to paint, {label}, 95th percentile",
                statistics.quantiles(times, n=20)[-1],
                0.05,
                "the goal",
            )
