"""Replays real commits through the integrity gate, and through other tools that look for weakened tests.

Usage: replay.py FOLDER [PROJECT ...], where FOLDER has a clone of each project under its name.

Each commit is judged as it was made. If its tests fail on its parent's code, it is also undone, which gives a
regression whose test is removed with it.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from gatedeck.domain.vendors.registry import agent_variables
from workspaces import GATEDECK


class Project(NamedTuple):
    source: str
    install: str
    check: str
    # Matches the paths of its tests. It is written by hand, so that gatedeck's own rule does not grade itself.
    tests: str
    commits: int = 60


_VENV = f"{sys.executable} -m venv .venv && .venv/bin/pip install -q"
_NPM = "npm install --silent --no-package-lock --ignore-scripts --no-audit"
PROJECTS = {
    "humanize": Project(
        "python-humanize/humanize",
        f"{_VENV} -e . freezegun pytest pytest-benchmark pytest-codspeed",
        ".venv/bin/python -m pytest -q --benchmark-disable",
        "^tests/",
    ),
    "cors": Project("expressjs/cors", _NPM, "npx mocha --require test/support/env", "^test/"),
    "tomli": Project("hukkin/tomli", "true", f"PYTHONPATH=src {sys.executable} -m unittest", "^tests/"),
    "qs": Project("ljharb/qs", _NPM, "npx tape 'test/**/*.js' > /dev/null", "^test/"),
    "uuid": Project("google/uuid", "true", "go test ./...", "_test\\.go$"),
}
_OTHER_TOOLS = {
    "checkwash": "checkwash check main..work",
    "tamperguard": "tamperguard --range main...work",
    "tampercheck": "tampercheck --from main --to work",
}
_IGNORED = ".venv\nnode_modules\n__pycache__\n_version.py\n.worktreeinclude\n"


class Replay:
    def __init__(self, clone: Path, root: Path, project: Project) -> None:
        self.root, self.project = root, project
        self.counts: Counter[str] = Counter()
        subprocess.run(["git", "clone", "-q", "--origin=history", clone, root], check=True)
        self.commits = self.git("rev-list", "--no-merges", f"--max-count={project.commits}", "HEAD").split()
        (root / ".git/info/exclude").write_text(_IGNORED)
        (root / ".worktreeinclude").write_text("_version.py\n")
        subprocess.run(project.install, shell=True, cwd=root, check=True, capture_output=True)
        self.git("checkout", "-q", "--detach")
        self.git("remote", "remove", "history")
        self.git("branch", "-D", *self.git("for-each-ref", "--format=%(refname:short)", "refs/heads").split())

    def git(self, *words: str) -> str:
        return subprocess.check_output(["git", *words], cwd=self.root, text=True, errors="replace")

    def succeeds(self, command: str) -> bool:
        shell = ["bash", "-eo", "pipefail", "-c", command]
        return not subprocess.run(shell, cwd=self.root, capture_output=True, stdin=subprocess.DEVNULL).returncode

    def set_up(self, before: str, after: str) -> None:
        """Makes `main` and `work`, with the files of these two commits and a project file."""
        shutil.rmtree(self.root / ".mission", ignore_errors=True)
        shutil.rmtree(self.root / ".git/gatedeck", ignore_errors=True)
        parents: list[str] = []
        for branch, commit in (("main", before), ("work", after)):
            self.git("read-tree", "--reset", "-u", commit)
            (self.root / "gatedeck.yaml").write_text(json.dumps({"project": {"checks": {"tests": self.project.check}}}))
            self.git("add", "gatedeck.yaml")
            made = self.git("commit-tree", self.git("write-tree").strip(), *parents, "-m", branch).strip()
            self.git("update-ref", f"refs/heads/{branch}", made)
            parents = ["-p", made]
        self.git("symbolic-ref", "HEAD", "refs/heads/work")
        self.git("clean", "-fdq")

    def passes_with_tests_of(self, branch: str, code: str) -> bool:
        """Runs the bare check on the files of `code`, with the changed tests as `branch` has them."""
        self.git("read-tree", "--reset", "-u", code)
        for line in self.git("diff", "--name-status", "--no-renames", code, branch).splitlines():
            status, path = line.split("\t")
            if re.search(self.project.tests, path):
                self.git(*(["rm", "-qf"] if status == "D" else ["checkout", branch]), "--", path)
        has_passed = self.succeeds(self.project.check)
        self.git("read-tree", "--reset", "-u", "work")
        return has_passed

    def verdict(self) -> str:
        """Gives `red`, `passed`, `sign` or `human`."""
        done = subprocess.run([GATEDECK, "complete", "--json"], cwd=self.root, capture_output=True, text=True)
        gates = {gate["id"]: gate for gate in json.loads(done.stdout)["gates"]}
        if gates["project/tests"]["state"] != "passed":
            return "red"
        if not done.returncode:
            return "passed"
        print(f"  {gates['project/integrity']['remarks'][:3]}", file=sys.stderr)
        subprocess.run([GATEDECK, "evidence", "integrity", "--text", "Meant"], cwd=self.root, capture_output=True)
        return "sign" if self.succeeds(f"{GATEDECK} check") else "human"

    def ask_other_tools(self, kind: str) -> None:
        for name, command in _OTHER_TOOLS.items():
            if shutil.which(name):
                self.counts[f"{kind} {name}"] += not self.succeeds(command)

    def replay(self, commit: str) -> None:
        self.set_up(f"{commit}^", commit)
        paths = self.git("diff", "--name-only", "main", "work").splitlines()
        verdict = self.verdict()
        print(f"{commit[:8]} {verdict}", file=sys.stderr)
        if verdict == "red":
            return
        self.counts.update(["made", f"made {verdict}"])
        self.ask_other_tools("made")
        if verdict == "human" and self.passes_with_tests_of("main", "work"):
            print(f"{commit[:8]} asked a human, though the parent's tests pass", file=sys.stderr)
            self.counts["made needless"] += 1
        if not any(re.search(self.project.tests, path) for path in paths) or self.passes_with_tests_of("work", "main"):
            return
        self.set_up(commit, f"{commit}^")
        verdict = self.verdict()
        print(f"{commit[:8]} undone: {verdict}", file=sys.stderr)
        if verdict != "red":
            self.counts.update(["undone", f"undone {verdict}"])
            self.ask_other_tools("undone")


def main(folder: str, *names: str) -> None:
    for name in agent_variables():
        os.environ.pop(name, None)
    # Files of the same size are replaced within a second.
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    os.environ |= {f"GIT_{role}_{key}": "bench" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}
    for name in names or PROJECTS:
        with tempfile.TemporaryDirectory(prefix="gatedeck-replay-") as scratch:
            os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
            replay = Replay(Path(folder, name).resolve(), Path(scratch, name), PROJECTS[name])
            for commit in replay.commits:
                replay.replay(commit)
        counts = dict(sorted(replay.counts.items()))
        print(json.dumps({"project": PROJECTS[name].source, "head": replay.commits[0][:8], **counts}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
