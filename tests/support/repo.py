"""A real git repository, and gatedeck run in it."""

import contextlib
import io
import json
import os
import pty
import select
import subprocess
import sys
import textwrap
import time
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from gatedeck.app.cli.main import run_command

GATEDECK = str(Path(sys.executable).with_name("gatedeck"))


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def text(self):
        return self.out + self.err


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(int(pid))], capture_output=True, text=True).stdout
    return bool(state.strip()) and not state.strip().startswith("Z")


class Repo:
    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def create(cls, root):
        root.mkdir(parents=True, exist_ok=True)
        cls(root).git("init", "-q")
        return cls(root)

    def __truediv__(self, path):
        return self.root / path

    def git(self, *words):
        done = subprocess.run(["git", *map(str, words)], cwd=self.root, capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.decode(errors="surrogateescape")

    def write(self, path, content="x\n"):
        (self / path).parent.mkdir(parents=True, exist_ok=True)
        (self / path).write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def files(self, *paths):
        for path in paths:
            self.write(path, f"{path!a}\n")
        return self

    def replace(self, path, old, new):
        text = (self / path).read_bytes().decode()
        assert old in text
        return self.write(path, text.replace(old, new))

    def mission(self, body, id="M"):
        head = f"mission:\n  id: {id}\n  title: A mission\n  goal: Its goal.\n"
        return self.write("mission.yaml", head + textwrap.indent(textwrap.dedent(body).strip("\n"), "  ") + "\n")

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "A commit")
        return self

    def switch(self, *words):
        self.git("switch", "-q", *words)
        return self

    def clone(self, name="clone", *options):
        self.git("clone", "-q", *options, self.root.as_uri(), self.root.parent / name)
        return Repo(self.root.parent / name)

    def worktree(self, branch):
        self.git("worktree", "add", "-q", "-b", branch, self.root.parent / branch)
        return Repo(self.root.parent / branch)

    def __call__(self, *words, stdin=""):
        """Run a command in this process, which is quicker."""
        out, err = io.StringIO(), io.StringIO()
        given = mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err), given:
            try:
                code = run_command(["-C", str(self.root), *map(str, words)])
            except SystemExit as stop:
                code = stop.code
        assert code != 70, Path(err.getvalue().split()[-1]).read_text()
        return Result(code, out.getvalue(), err.getvalue())

    def ok(self, *words):
        result = self(*words)
        assert result.code == 0, result.text
        return result

    def spawn(self, *words, **options):
        """Start the installed command."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([GATEDECK, *words], cwd=self.root, text=True, **(pipes | options))

    def approve(self, target="M"):
        self.ok("approve", target, "--confirm", "--reason", "Read it")
        return self

    def gates(self, *words):
        return {gate["id"]: gate for gate in self("status", "--json", *words).json["gates"]}

    def gate(self, tail):
        found = [gate for gate_id, gate in self.gates().items() if tail in (gate_id, gate_id.partition("/")[2])]
        assert len(found) == 1, self("status").text
        return found[0]

    def state(self, tail):
        return self.gate(tail)["state"]

    def subs(self):
        board = self("status", "--json").json
        return {sub["id"].rpartition("/")[2]: sub for mission in board["missions"] for sub in mission["sub_missions"]}

    def progress(self):
        return {name: sub["state"] + ", recheck" * sub["recheck"] for name, sub in self.subs().items()}

    def problems(self, severity):
        found = self("validate", "--json").json["problems"]
        return [f"{p['file']}:{p['line']}: {p['message']}; {p['remedy']}" for p in found if p["severity"] == severity]

    def records(self, kind="*"):
        return sorted((self / ".mission/ledger").glob(f"*.{kind}.*.json"))


def at_a_terminal(repo, words, *exchanges):
    """Answer each prompt once it shows. An answer may be a function, which gives the text."""
    ours, theirs = pty.openpty()
    process = repo.spawn(*words, stdin=theirs, stdout=theirs, stderr=theirs)
    screen = ""
    for prompt, answer in exchanges:
        while prompt not in screen:
            assert select.select([ours], [], [], 30)[0], screen
            screen += os.read(ours, 4096).decode(errors="replace")
        os.write(ours, f"{answer() if callable(answer) else answer}\n".encode())
    code = process.wait(30)
    os.close(ours)
    os.close(theirs)
    return code, screen
