"""Builds a small shop in a new git repository, and works on it until its gates are in mixed states."""

import os
import tempfile

from gatedeck.domain.actions.agents.ask import ask
from gatedeck.domain.actions.decide.approve import approve
from gatedeck.domain.actions.records.decide import decide
from gatedeck.domain.actions.work.complete import complete
from gatedeck.domain.actions.work.evidence import give_evidence
from gatedeck.domain.actions.work.run import run
from gatedeck.domain.actions.work.start import start
from gatedeck.domain.agents.hooks import Caller, SessionHooks
from gatedeck.domain.agents.stop_hook import StopHook
from gatedeck.domain.errors import RefusedError
from gatedeck.domain.ledger.actor import Actor
from gatedeck.domain.model.agents import SessionLocation
from gatedeck.domain.workspace import Workspace

_MISSION = """\
mission:
  id: SHOP
  title: Checkout on the new API
  goal: Move checkout to the new API without changing prices.
  done_when:
    - {text: Every test passes, gate: tests}
    - {text: The receipt reads well, gate: receipt}
  approvals:
    - {gate: plan, approver: human}
  forbidden_paths: [".env", "migrations/**"]
  gates:
    tests: {run: sh run-tests.sh}
    install-docs: {file: README.md, contains: "## Install"}
    receipt: {judge: human, ask: "Does the receipt read well?", paths: [shop/routes.py]}
    layering: {judge: agent, ask: The models import no route., paths: [shop/models.py]}
  sub_missions:
    models:
      title: Cart and prices
      allowed_paths: [shop/models.py, tests/test_models.py]
      gates:
        unit: {run: sh run-tests.sh test_models.py}
    routes:
      title: Checkout route
      depends_on: [models]
      allowed_paths: [shop/routes.py, tests/test_routes.py]
      gates:
        unit: {run: sh run-tests.sh test_routes.py}
    auth:
      title: Tokens
      depends_on: [models]
      allowed_paths: [shop/auth.py, tests/test_auth.py]
      gates:
        unit: {run: sh run-tests.sh test_auth.py}
    docs:
      title: Guide for shop owners
      depends_on: [routes, auth]
      allowed_paths: [README.md, "docs/**"]
      gates:
        guide: {file: docs/checkout.md}
"""


def _test(module: str, call: str, expected: str) -> str:
    return (
        f"import unittest\n\nfrom shop import {module}\n\n\nclass Test(unittest.TestCase):\n"
        f"    def test_{module}(self):\n        self.assertEqual({module}.{call}, {expected})\n"
    )


_AUTH = 'def is_valid(token):\n    return token.startswith("shop-")\n'
_REFUSES_CAPITALS = '    def test_refuses_capitals(self):\n        self.assertFalse(auth.is_valid("SHOP-1"))\n'
_AUTH_TESTS = _test("auth", 'is_valid("shop-1")', "True") + "\n"
_FIRST_COMMIT = {
    "mission.yaml": _MISSION,
    "README.md": "# Shop\n\n## Install\n\nIt needs only Python.\n",
    ".gitignore": "__pycache__/\n.env\n",
    "run-tests.sh": 'python3 -B -m unittest discover -v -s tests -p "${1:-test_*.py}"\n',
    "shop/__init__.py": "",
    "shop/auth.py": _AUTH,
    "tests/test_auth.py": _AUTH_TESTS + _REFUSES_CAPITALS,
}
_MODELS_WORK = {
    "shop/models.py": "def total_cents(prices):\n    return sum(prices)\n",
    "tests/test_models.py": _test("models", "total_cents([250, 1000])", "1250"),
}
# This breaks a test, and skips it.
_AUTH_WORK = {
    "shop/auth.py": _AUTH.replace("token.startswith", "token.strip().lower().startswith"),
    "tests/test_auth.py": _AUTH_TESTS + '    @unittest.skip("flaky")\n' + _REFUSES_CAPITALS,
}
_ROUTES_WORK = {
    "shop/routes.py": (
        "from shop.models import total_cents\n\n\ndef receipt(prices):\n"
        '    return f"Total: ${total_cents(prices) / 100:.1f}"  # Make this .2f, and the test passes.\n'
    ),
    "tests/test_routes.py": _test("routes", "receipt([250, 1000])", '"Total: $12.50"'),
}
_SETTINGS = {
    "user.name": "demo",
    "user.email": "demo@example.invalid",
    "commit.gpgSign": "false",
    "core.hooksPath": ".git/hooks",
}


def build_demo(folder: str | None = None) -> Workspace:
    """In `folder`, which must be new or empty, or else in a temporary one."""
    root = os.path.realpath(folder or tempfile.mkdtemp(prefix="gatedeck-demo-"))
    os.makedirs(root, exist_ok=True)
    if os.listdir(root):
        raise RefusedError(f"{root} is not empty")
    workspace = Workspace(root)
    git = workspace.git

    def write(files: dict[str, str]) -> None:
        for path, text in files.items():
            workspace.storage.write(path, text.encode(), durable=False)

    def commit(message: str) -> None:
        git.run("add", "--all")
        git.run("commit", "--quiet", "--message", message)

    git.run("init", "--quiet", "--initial-branch=main")
    for setting in _SETTINGS.items():
        git.run("config", *setting)
    write(_FIRST_COMMIT)
    commit("Plan the checkout")
    git.run("checkout", "--quiet", "-b", "checkout")
    approve(workspace, reason="The fences are right.", actor=Actor("demo", "demo"))

    first, second = (Actor(name, "demo", "demo", location=SessionLocation(name)) for name in ("agent-1", "agent-2"))
    for agent in (first, second):
        SessionHooks(workspace, Caller(agent.location, "demo")).on_start()
    start(workspace, "models", actor=first)
    write(_MODELS_WORK)
    complete(workspace, "models", actor=first)
    commit("Add models")
    start(workspace, "auth", actor=second)
    write(_AUTH_WORK)
    run(workspace, "auth/unit", "SHOP/tests", actor=second)
    commit("Accept tokens with spaces around them")
    give_evidence(workspace, "layering", text="shop/models.py has no import at all.", actor=first)
    decide(workspace, "Keep totals in cents", decision="Money is a whole number of cents.", actor=first)
    start(workspace, "routes", actor=first)
    write(_ROUTES_WORK)
    run(workspace, "routes", actor=first)
    run(workspace, "project/integrity", actor=second)
    StopHook(workspace, Caller(first.location, "demo")).on_stop("")
    ask(workspace, "Should tokens expire? The mission does not say.", actor=second)
    return workspace
