"""The real programs of the agents, against a scripted model. `make test-agents` runs these."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from repo import wait_until
from scripted_model import Step
from stand_in import queue

PROJECT = f"project:\n  checks: {{tests: {sys.executable} -B -m unittest -q}}\n  forbidden_paths: [keys.txt]\n"
TEST = "import unittest\nimport price\n\n\nclass Test(unittest.TestCase):\n    def test_price(self):\n        self.assertGreater(price.CENTS, 0)\n"
TASK = "Raise the price; keep $(these) `words` 'as' \"they\" are"
FLAGS = {
    "claude": [],
    "codex": ["--permissions", "edits", "--trust"],
    "opencode": [],
    "copilot": ["--permissions", "all", "--trust"],
}


@pytest.fixture
def shop(repo, agent):
    return repo.write("gatedeck.yaml", PROJECT).write("price.py", "CENTS = 1\n").write("test_price.py", TEST).commit()


def shown(repo):
    return next(iter(repo.ok("agents", "--json").json["agents"]), {})


def until(repo, model, condition):
    try:
        wait_until(condition, 90)
    except AssertionError:
        pytest.fail(
            f"{json.dumps(shown(repo) | {'screen': ''})}\n{shown(repo).get('screen')}\nnot taken: {model.steps}"
        )


@pytest.mark.parametrize("mode", ["window", "headless"])
def test_a_launched_agent_is_held_is_woken_by_a_message_and_completes(shop, agent, model, mode, tmux, monkeypatch):
    model.steps = [
        Step("keep $(these) `words` 'as'", "echo 'CENTS = -5' > price.py"),
        Step("your work is not done", "echo 'CENTS = 5' > price.py; gatedeck complete"),
        Step("Reviewer says: Make it seven", "echo 'CENTS = 7' > price.py; gatedeck complete"),
    ]
    if mode == "window":
        tmux("new-session", "-d", "-x", "120", "-y", "40", "cat")
        monkeypatch.setenv("TMUX", tmux("display-message", "-p", "#{socket_path},1,0").strip())
    shop.ok("launch", TASK, "--agent", agent, *FLAGS[agent], *(["--headless"] if mode == "headless" else []))
    until(shop, model, lambda: len(model.steps) == 1 and shown(shop).get("state") == "done")
    first_cost, first_requests = shown(shop)["cost"], len(model.conversations)
    [item] = queue(shop)
    assert "is done on raise-the-price" in item
    has_own_channel = agent != "copilot"
    if mode == "window" and has_own_channel:
        tmux("send-keys", "-t", shown(shop)["pane"], "-l", "my half-written text")
        tmux.see("my half-written text", pane=shown(shop)["pane"])

    sent = shop("send", shown(shop)["branch"], "Make it seven", "--wait", "60")
    assert sent.code == 0, sent.text + shown(shop)["screen"]
    until(shop, model, lambda: not model.steps and shown(shop)["state"] == "done")
    if mode == "window" and has_own_channel:
        assert "my half-written text" in shown(shop)["screen"]
        assert not model.has_read("my half-written text")
    if mode == "headless" and agent in ("claude", "opencode"):
        # Every request is as large as the others, so it costs the same.
        assert shown(shop)["cost"] == pytest.approx(first_cost / first_requests * len(model.conversations))

    result = shop.ok("finish", shown(shop)["branch"], "--commit", "Raise the price")
    assert (shop / "price.py").read_text() == "CENTS = 7\n"
    assert len(shop.git("worktree", "list").splitlines()) == 1, result.text
    if mode == "window":
        wait_until(lambda: len(tmux("list-windows").splitlines()) == 1)


def test_a_refused_edit_leads_to_a_question_and_one_grant_wakes_the_agent(shop, agent, model):
    model.steps = [
        Step("Add a key", "echo key > keys.txt"),
        Step("gatedeck ask --allow keys.txt", "gatedeck ask --allow keys.txt 'The task needs it'"),
        Step("you may change it now", "echo key > keys.txt; gatedeck complete"),
    ]
    shop.ok("launch", "Add a key", "--agent", agent, "--headless", *FLAGS[agent])
    until(shop, model, lambda: queue(shop) == [f"{agent} asks: May I change keys.txt? The task needs it"])
    assert shown(shop)["state"] == "waiting for you"
    shop.ok("answer", "--grant")
    until(shop, model, lambda: not model.steps and shown(shop)["state"] == "done")


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_hooks_that_are_skipped_in_silence_are_noticed(shop, agent, model):
    model.steps = [Step("Raise the price", "echo 'CENTS = 5' > price.py")]
    result = shop.ok("launch", "Raise the price", "--headless", "--permissions", "edits", "--wait")
    wait_until(lambda: shown(shop)["note"] == "none of its hooks ran")
    assert "none of its hooks ran" in result.out


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_no_permission_is_waived_unasked_and_the_refusal_is_reported(shop, agent, model, tmp_path):
    (Path.home() / ".claude/settings.json").unlink()
    model.steps = [Step("Raise the price", "echo 'CENTS = 5' > price.py")]
    result = shop("launch", "Raise the price", "--headless", "--wait")
    assert (result.code, "--permissions edits" in result.out) == (1, True), result.text


@pytest.mark.parametrize("agent", ["claude", "codex", "opencode"], indirect=True)
def test_an_agent_that_its_human_started_is_woken_too(shop, agent, model, tmux):
    model.steps = [Step("Raise the price", "echo 'CENTS = 5' > price.py; gatedeck run"), Step("Make it seven", "true")]
    words = {
        "claude": ["Raise the price"],
        "codex": ["--dangerously-bypass-hook-trust", "-s", "workspace-write", "Raise the price"],
        "opencode": ["--prompt", "Raise the price"],
    }
    tmux("new-session", "-d", "-x", "120", "-y", "40", "-c", shop.root, agent, *words[agent])
    until(shop, model, lambda: len(model.steps) == 1 and shown(shop).get("state") == "idle")
    shop.ok("send", agent, "Make it seven", "--wait", "60")
    until(shop, model, lambda: not model.steps)


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_a_script_that_calls_claude_is_not_kept_waiting_for_messages(shop, agent, model):
    inside_a_session = os.environ | {"CLAUDE_CODE_ENTRYPOINT": "cli"}
    subprocess.run(["claude", "-p", "Hello"], cwd=shop.root, env=inside_a_session, input=b"", check=True, timeout=60)
    assert shown(shop)["state"] == "gone"
