"""Times whole processes in turns, and prints each figure as a ratio to another of the same turns."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import workspaces

BARE = (sys.executable, "-c", "import argparse, json, subprocess, hashlib")
Timed = Callable[[], float]


def process(root: Path, *command: str, before: Callable[[], object] = lambda: None, stdin: str = "") -> Timed:
    def once() -> float:
        before()
        began = time.perf_counter()
        done = subprocess.run(command, cwd=root, input=stdin.encode(), capture_output=True, check=False)
        assert done.returncode in (0, 1), done.stdout + done.stderr
        return time.perf_counter() - began

    return once


def medians(*timed: Timed, turns: int = 21) -> list[float]:
    """Takes turns, so that a busy moment of the machine falls on all alike. The first turn warms up."""
    rows = [[once() for once in timed] for _ in range(turns + 1)][1:]
    return [statistics.median(column) for column in zip(*rows, strict=True)]


def row(work: str, seconds: float, base: float, unit: str) -> None:
    print(f"| {work} | {seconds * 1000:.0f} ms | {seconds / base:.2f} × {unit} ({base * 1000:.0f} ms) |", flush=True)


def settle(root: Path) -> None:
    """Git reads again whatever was written in the second of its index, which no tree in use goes on doing."""
    time.sleep(2.1)
    workspaces.shell(root, "git", "status")


def editor(root: Path) -> Callable[[], object]:
    return lambda: (root / "pkg0/part0/file0.py").write_text(f"VALUE = {time.time_ns()}\n")


def call(function: Callable[[], object], before: Callable[[], object] = lambda: None) -> Timed:
    def once() -> float:
        before()
        began = time.perf_counter()
        function()
        return time.perf_counter() - began

    return once


def peak_megabytes(root: Path, *command: str) -> float:
    """Of the process or its largest child. A small process starts it, since a child begins at its parent's peak."""
    script = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL); "
    script += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    return int(subprocess.check_output([sys.executable, "-c", script, *command], cwd=root)) / 1024
