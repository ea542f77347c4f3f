"""`finish` and `isolate` are killed at each call of git, and each call fails in turn, under awkward settings.

Each time, the user's branches, index and files are as they were or fully updated, and a second try works.
"""

import os
import random
import shutil
import subprocess

import psutil
import pytest
from long import IS_LONG
from repo import GATEDECK, Repo, is_alive, wait_until

SETTINGS = {
    "merge.autoStash": "true",
    "merge.ff": "false",
    "branch.next.mergeOptions": "--no-commit --squash",
    "diff.relative": "true",
    "submodule.recurse": "true",
    "status.showUntrackedFiles": "no",
    "color.ui": "always",
    "rerere.enabled": "true",
    "branch.autoSetupMerge": "always",
    "core.splitIndex": "true",
}
# Stands in for git. A file is made for each call, since calls can overlap.
SABOTEUR = """#!/bin/sh
set -C
number=1
until true 2>/dev/null >"$CALLS/$number"; do number=$((number + 1)); done
[ "$number" = "$FATAL_CALL" ] || exec "$REAL_GIT" "$@"
case $HOW in
    fail) echo "fatal: out of luck" >&2; exit 128 ;;
    fail-quietly) exit 1 ;;
    kill-after) "$REAL_GIT" "$@" <&0 >/dev/null 2>&1 ;;
esac
kill -9 "$(cat "$CALLS/../pid")"
exit 1
"""
SCENES = {
    "finish a worktree": "finish M",
    "finish a branch": "finish M",
    "isolate a worktree": "isolate M --worktree",
    "isolate a branch": "isolate M",
}


def set_the_scene(folder, scene):
    """The work goes into `next`, so that a merge into the default branch shows."""
    repo = (
        Repo.create(folder / "work").files("kept", "a").write(".gitignore", ".env\n").write(".worktreeinclude", ".env")
    )
    repo.mission("gates: {unit: ls}").commit().switch("-c", "next").files("unreleased", ".env").commit()
    repo.mission("gates: {unit: ls a}").approve()
    if scene.startswith("finish"):
        work = Repo(repo.ok("isolate", "M", "--json", *["--worktree"] * ("worktree" in scene)).json["root"])
        work.write("a", "work").git("commit", "-qm", "Work", "a")
        work.mission("gates: {unit: ls a, more: ls}").approve()
    if scene == "finish a worktree":
        repo.files("theirs").git("add", "theirs")
        repo.git("commit", "-qm", "Theirs", "theirs")
        repo.write("kept", "staged").git("add", "kept")
        repo.write("kept", "edited")
    for key, value in SETTINGS.items():
        repo.git("config", key, value)
    return repo


def state_of(repo):
    """Leaves out the records, whose names differ from run to run."""

    def files_of(*words):
        return [line for line in repo.git(*words).splitlines() if ".mission/" not in line]

    working = {path: (repo / path).read_bytes() for path in files_of("ls-files", "-co")}
    branches = {name: files_of("ls-tree", "-r", name) for name in ("main", "next")}
    is_approved = bool(repo.records("approval"))
    return repo.git("branch", "--show-current"), branches, files_of("ls-files", "--stage"), working, is_approved


def sabotaged(repo, line, how, fatal_call):
    """Gives the exit code, the output, and the number of calls."""
    folder = repo.root.parent
    (folder / "calls").mkdir()
    (Repo(folder).write("bin/git", SABOTEUR) / "bin/git").chmod(0o755)
    variables = {"CALLS": str(folder / "calls"), "HOW": how, "FATAL_CALL": str(fatal_call)}
    variables |= {"REAL_GIT": shutil.which("git"), "PATH": f"{folder}/bin{os.pathsep}{os.environ['PATH']}"}
    script = f'echo $$ > "$CALLS/../pid"; exec {GATEDECK} {line}'
    done = subprocess.run(
        ["sh", "-c", script], cwd=repo.root, env=os.environ | variables, capture_output=True, text=True
    )
    wait_for_processes_in(folder)
    return done.returncode, done.stdout + done.stderr, len(os.listdir(folder / "calls"))


def wait_for_processes_in(folder):
    """A git that was started before the kill runs to its end."""
    children = [one for one in psutil.process_iter(["cwd"]) if f"{one.info['cwd']}/".startswith(f"{folder}/")]
    wait_until(lambda: not any(is_alive(child.pid) for child in children))


@pytest.mark.parametrize("how", ["kill-before", "kill-after", "fail", "fail-quietly"])
@pytest.mark.parametrize("scene", SCENES)
def test_a_fault_at_any_call_of_git_leaves_the_old_state_or_the_new(tmp_path, scene, how):
    line, whole = SCENES[scene], set_the_scene(tmp_path / "whole", scene)
    before = state_of(whole)
    code, said, calls = sabotaged(whole, line, how, 0)
    after = state_of(whole)
    assert code == 0, said
    allowed = [before, after]
    if scene == "finish a branch":
        # The merge has landed, and the checkout is still on the work's branch.
        allowed.append((before[0], after[1], *before[2:]))
        # A branch that stays is given the commit with the mission's definition.
        allowed.append((before[0], *after[1:]))
    numbers = range(1, calls + 1)
    for number in numbers if IS_LONG else random.Random(scene + how).sample(numbers, 2):
        victim = set_the_scene(tmp_path / str(number), scene)
        code, said, _ = sabotaged(victim, line, how, number)
        assert code != 70, (number, said)
        assert state_of(victim) in allowed, (number, said)
        assert code or state_of(victim)[1] == after[1], (number, said)
        again = victim(*line.split())
        assert again.code == 0, (number, said, again.text)
        assert state_of(victim) == after, (number, said, again.text)
        if scene.startswith("isolate"):
            work = Repo(victim.ok(*line.split(), "--json").json["root"])
            assert ((work / ".env").exists(), work.state("plan"), len(work.records("isolation"))) == (True, "passed", 1)
            work.write("a", "work").git("commit", "-qm", "Work", "a")
            assert "Merged m into next" in work.ok("finish").out, number
        shutil.rmtree(tmp_path / str(number))
