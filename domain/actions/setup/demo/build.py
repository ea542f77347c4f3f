"""Builds a small shop in a new git repository, either part of the way through its plan, or ready for autopilot."""

import json
import os
import tempfile
from collections.abc import Mapping
from importlib.resources import files

from gatedeck.domain.actions.agents.ask import ask
from gatedeck.domain.actions.decide.approve import approve
from gatedeck.domain.actions.records.decide import decide
from gatedeck.domain.actions.setup.demo.shop import AUTH_WORK, FIRST_COMMIT, MODELS_WORK, ROUTES_WORK, TURNS
from gatedeck.domain.actions.work.complete import complete
from gatedeck.domain.actions.work.evidence import give_evidence
from gatedeck.domain.actions.work.run import run
from gatedeck.domain.actions.work.start import start
from gatedeck.domain.agents.hooks import Caller, SessionHooks
from gatedeck.domain.agents.repositories import UNLISTED
from gatedeck.domain.agents.stop_hook import StopHook
from gatedeck.domain.errors import RefusedError
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.agents import SessionLocation
from gatedeck.domain.workspace import Workspace

_SETTINGS = {
    "user.name": "demo",
    "user.email": "demo@example.invalid",
    "commit.gpgSign": "false",
    "core.hooksPath": ".git/hooks",
}


_HUMAN = Actor("demo", "demo")


def _write(workspace: Workspace, files: Mapping[str, str]) -> None:
    for path, text in files.items():
        workspace.storage.write(path, text.encode(), durable=False)


def _commit(workspace: Workspace, message: str) -> None:
    workspace.git.run("add", "--all")
    workspace.git.run("commit", "--quiet", "--message", message)


def _empty_folder(folder: str | None) -> str:
    root = os.path.realpath(folder or tempfile.mkdtemp(prefix="gatedeck-demo-"))
    os.makedirs(root, exist_ok=True)
    if os.listdir(root):
        raise RefusedError(f"{root} is not empty")
    return root


def _new_shop(root: str, more_files: Mapping[str, str]) -> Workspace:
    workspace = Workspace(root)
    workspace.git.run("init", "--quiet", "--initial-branch=main")
    for setting in _SETTINGS.items():
        workspace.git.run("config", *setting)
    _write(workspace, {**FIRST_COMMIT, **more_files, f".git/{UNLISTED}": ""})
    _commit(workspace, "Plan the checkout")
    return workspace


def build_autopilot_demo(folder: str | None = None, *, pause: float = 1.5) -> Workspace:
    """Builds the shop with its plan approved, and a scripted agent that pauses this many seconds at each step.

    The shop is in `folder/shop`, and its worktrees will be beside it.
    """
    root = f"{_empty_folder(folder)}/shop"
    os.mkdir(root)
    command = f"python3 agent/play.py agent/turns.json {pause}"
    agent = {
        "gatedeck.yaml": f"project:\n  agents:\n    scripted: {{run: {command}}}\n",
        "agent/play.py": files(__package__).joinpath("scripted_agent.py").read_text(encoding="utf-8"),
        "agent/turns.json": json.dumps(TURNS, indent=2),
    }
    workspace = _new_shop(root, agent)
    approve(workspace, reason="The fences are right.", actor=_HUMAN)
    _commit(workspace, "Approve the plan")
    return workspace


def build_demo(folder: str | None = None) -> Workspace:
    """In `folder`, which must be new or empty, or else in a temporary one."""
    workspace = _new_shop(_empty_folder(folder), {})
    workspace.git.run("checkout", "--quiet", "-b", "checkout")
    approve(workspace, reason="The fences are right.", actor=_HUMAN)
    first, second = (Actor(name, "demo", "demo", location=SessionLocation(name)) for name in ("agent-1", "agent-2"))
    for agent in (first, second):
        SessionHooks(workspace, Caller(agent.location, "demo")).on_start()
    start(workspace, "models", actor=first)
    _write(workspace, MODELS_WORK)
    complete(workspace, "models", actor=first)
    _commit(workspace, "Add models")
    start(workspace, "auth", actor=second)
    _write(workspace, AUTH_WORK)
    run(workspace, "auth/unit", "SHOP/tests", actor=second)
    _commit(workspace, "Accept tokens with spaces around them")
    give_evidence(workspace, "layering", text="shop/models.py has no import at all.", actor=first)
    decide(workspace, "Keep totals in cents", decision="Money is a whole number of cents.", actor=first)
    start(workspace, "routes", actor=first)
    _write(workspace, ROUTES_WORK)
    run(workspace, "routes", actor=first)
    run(workspace, "project/integrity", actor=second)
    StopHook(workspace, Caller(first.location, "demo")).on_stop("")
    ask(workspace, "Should tokens expire? The mission does not say.", actor=second)
    return workspace
