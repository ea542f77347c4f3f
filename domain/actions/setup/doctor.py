"""Whether this machine and this checkout are set up for gatedeck. It runs nothing of the repository's."""

import os
import re
import shutil
from collections.abc import Iterator
from typing import NamedTuple

from gatedeck.domain.actions.agents.install import installed
from gatedeck.domain.agents.pause import pause_of
from gatedeck.domain.errors import GatedeckError
from gatedeck.domain.evaluation.result import Evaluation
from gatedeck.domain.git.merge import OLDEST_GIT_FOR_MERGES
from gatedeck.domain.ledger.actor import agent_variable
from gatedeck.domain.model.paths import LEDGER
from gatedeck.domain.system import tmux
from gatedeck.domain.system.process import folder_of, missing_program
from gatedeck.domain.text import join_first, pluralize
from gatedeck.domain.workspace import Workspace

OK, NOTE, FAULT = "ok", "warning", "error"
OLDEST_TMUX = (3, 2)


class Finding(NamedTuple):
    """`text` has the remedy too, if one is needed."""

    topic: str
    state: str
    text: str


def _unless(is_well: object, topic: str, good: str, state: str, bad: str) -> Finding:
    return Finding(topic, OK, good) if is_well else Finding(topic, state, bad)


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


def _tmux() -> Finding:
    if not shutil.which("tmux"):
        return Finding("tmux", NOTE, "it is not on the PATH, and is needed only to preview agents and to go to them")
    version = tmux.version()
    # A build from source can have a name in place of a number.
    if _numbers(version) and _numbers(version) < OLDEST_TMUX:
        return Finding("tmux", NOTE, f"{version}; install 3.2 or later for messages, copying and the popup")
    return Finding("tmux", OK, version)


def _programs(workspace: Workspace) -> Iterator[Finding]:
    version = workspace.git.query("--version") or ""
    is_recent = _numbers(version) >= OLDEST_GIT_FOR_MERGES
    yield _unless(is_recent, "git", version, FAULT, f"{version or 'git is missing'}; install 2.38 or later")
    for name, state, use in (
        ("bash", FAULT, "runs the gates' commands"),
        ("gatedeck", NOTE, "is what agents and their hooks call"),
    ):
        yield _unless(path := shutil.which(name), name, str(path), state, f"it is not on the PATH, and {use}")
    yield _tmux()
    variable = agent_variable()
    advice = f"{variable} marks this shell as an agent's, so decide at a prompt or in the dashboard"
    yield _unless(not variable, "shell", "a human's", NOTE, advice)


def _missing_programs(evaluation: Evaluation) -> Iterator[str]:
    for status in evaluation.board.gates:
        folder = folder_of(status.gate.spec, evaluation.checkout.storage.root)
        if name := missing_program(status.gate.command, folder):
            yield f"{name} (of {status.id})"


def _checkout(workspace: Workspace, evaluation: Evaluation) -> Iterator[Finding]:
    checkout, board, git = evaluation.checkout, evaluation.board, workspace.git
    found = f"{pluralize(len(board.missions), 'mission')}, {pluralize(len(board.gates), 'gate')}"
    yield _unless(not board.errors, "definitions", found, FAULT, str(next(iter(board.errors), "")))
    missing = list(_missing_programs(evaluation))
    # A program at a path may be what the work is to write, or what the project's set-up installs.
    state = NOTE if all("/" in name.partition(" ")[0] for name in missing) else FAULT
    yield _unless(
        not missing, "commands", "each gate's first program is there", state, f"not found: {join_first(missing)}"
    )
    remedy = "none is known; run `git remote set-head origin --auto`, or set init.defaultBranch"
    yield _unless(checkout.default_branch.name, "default branch", checkout.default_branch.name, NOTE, remedy)
    yield _unless(not git.is_shallow(), "history", "whole", NOTE, "fences need more of it; run `git fetch --unshallow`")
    name = git.query("config", "user.name")
    yield _unless(name, "name", str(name), NOTE, "records will bear your login; set git's user.name")
    if not os.access(workspace.root, os.W_OK):
        yield Finding("ledger", FAULT, "the checkout is read-only, so nothing can be recorded")
    else:
        is_ignored = checkout.git.is_ignored(f"{LEDGER}/record.json")
        yield _unless(
            not is_ignored, "ledger", LEDGER, FAULT, f"git ignores {LEDGER}, so no clone has it; stop ignoring it"
        )
    if evaluation.inputs.all_reviewers.keys:
        path = shutil.which("ssh-keygen")
        yield _unless(path, "ssh-keygen", str(path), FAULT, "signed decisions need it; install OpenSSH's client")
    hooks = ", ".join(installed(workspace))
    yield _unless(hooks, "hooks", hooks, NOTE, "none, unless by the plugin; run `gatedeck install AGENT`")
    if pause := pause_of(workspace):
        yield Finding("supervisor", NOTE, f"{pause.by} paused it; `gatedeck pause --off` ends that")


def doctor(workspace: Workspace) -> Iterator[Finding]:
    yield from _programs(workspace)
    try:
        yield from _checkout(workspace, workspace.evaluate())
    except GatedeckError as error:
        yield Finding("repository", FAULT, str(error))
