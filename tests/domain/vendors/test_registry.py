"""A vendor needs only a class and a line in the registry, and the registry settles conflicts between vendors."""

import json

import pytest
from gatedeck.domain.vendors import registry
from gatedeck.domain.vendors.base import Vendor


class Acme(Vendor):
    name = "acme"
    variables = ("ACME_SESSION",)
    session_variable = "ACME_SESSION"

    settings_file = ".acme/hooks.json"
    user_settings_file = ".acme/hooks.json"
    skills_folder = ".acme/skills"
    install_advice = "Restart Acme."
    events = {"beforeTool": "tool", "turnEnded": "stop"}
    edit_tools = ("scribble",)

    rules_file = "ACME.md"
    project_marker = ".acme"

    def has_sent(self, fields):
        return "acme_version" in fields

    def block_stop_reply(self, reason):
        return {"keep_going": reason}

    def deny_tool_reply(self, reason):
        return {"forbidden": reason}


@pytest.fixture
def shop(repo, monkeypatch):
    monkeypatch.setattr(registry, "VENDORS", (*registry.VENDORS, Acme()))
    return repo.mission("forbidden_paths: [.env]\ngates: {unit: grep good f}").files("f").commit()


def hook(repo, event, installed_for="acme", **fields):
    payload = {"session_id": "one", "cwd": str(repo.root), "acme_version": "1", **fields}
    return repo("hook", event, "--agent", installed_for, "--pid=", stdin=json.dumps(payload)).json


def test_a_new_vendor_is_installed_and_uninstalled(shop):
    assert "Restart Acme." in shop.ok("install", "acme").err
    hooks = json.loads((shop / ".acme/hooks.json").read_text())["hooks"]
    assert list(hooks) == ["beforeTool", "turnEnded"]
    assert hooks["beforeTool"][0]["matcher"] == "scribble"
    assert hooks["turnEnded"][0]["hooks"][0]["command"].startswith("gatedeck hook stop --agent acme ")
    assert (shop / ".acme/skills/gatedeck-work/SKILL.md").exists()

    shop.ok("uninstall", "acme")
    assert not (shop / ".acme").exists()


@pytest.mark.parametrize("installed_for", ["acme", "claude"])
def test_a_new_vendors_stop_is_blocked_in_its_own_reply_shape(shop, installed_for):
    shop.write("f", "bad")
    reply = hook(shop, "stop", installed_for)
    assert list(reply) == ["keep_going"]
    assert "gatedeck run M/unit" in reply["keep_going"]
    assert [agent["agent"] for agent in shop.ok("agents", "--json").json["agents"]] == ["acme"]


def test_a_new_vendors_edit_tool_is_checked(shop):
    assert hook(shop, "tool", tool_name="scribble", tool_input={"path": "f"}) == {}
    assert ".env" in hook(shop, "tool", tool_name="scribble", tool_input={"path": ".env"})["forbidden"]


def test_a_humans_decision_is_refused_in_a_new_vendors_shell(shop, monkeypatch):
    decision = ("accept-risk", "unit", "--reason", "Later", "--confirm")
    monkeypatch.setenv("ACME_SESSION", "one")
    result = shop(*decision)
    assert result.code == 1
    assert "ACME_SESSION is set" in result.err
    assert shop.records() == []

    monkeypatch.delenv("ACME_SESSION")
    shop.ok(*decision)


def test_export_writes_a_new_vendors_rules_file(shop):
    shop.files(".acme/config").ok("export")
    assert "What done means here" in (shop / "ACME.md").read_text()


def test_the_most_reliable_variables_come_first():
    assert list(registry.agent_variables())[-4:] == ["CLAUDECODE", "GATEDECK_AGENT", "AI_AGENT", "AGENT"]
    assert registry.session_variables() == [
        "GATEDECK_SESSION",
        "CLAUDE_CODE_SESSION_ID",
        "CODEX_THREAD_ID",
        "COPILOT_AGENT_SESSION_ID",
        "OPENCODE_SESSION_ID",
        "GEMINI_SESSION_ID",
    ]


@pytest.mark.parametrize(
    ("fields", "installed_for", "sender"),
    [
        ({"conversation_id": "c", "sessionId": "s"}, "codex", "cursor"),
        ({"sessionId": "s", "hook_event_name": "BeforeTool"}, "codex", "copilot"),
        ({"hook_event_name": "BeforeTool"}, "codex", "gemini"),
        ({"timestamp": 1}, "codex", "codex"),
        ({"timestamp": 1}, "unheard-of", "unheard-of"),
        ({"timestamp": 1, "turn_id": "t"}, "claude", "copilot"),
        ({"turn_id": "t"}, "claude", "codex"),
        ({}, "", "claude"),
    ],
)
def test_the_sender_of_an_ambiguous_payload(fields, installed_for, sender):
    assert registry.sender_of(fields, installed_for).name == sender
