"""What the agents' own programs do that their docs leave out. The payloads are shaped as those programs send them."""

import json
import shutil
import subprocess
import sys
import time

import pytest
from gatedeck.domain import api
from gatedeck.domain.agents import sessions
from gatedeck.domain.system import tmux as panes
from gatedeck.domain.workspace import Workspace
from repo import Repo, wait_until
from stand_in import StandIn, edit_call, queue, shell_call


@pytest.fixture
def process(tmp_path):
    """Starts a process that waits, and that `ps` shows with these words."""
    started = []

    def start(*words):
        for word in words:
            (tmp_path / word).write_text("input()")
        started.append(subprocess.Popen([sys.executable, *(words or ("-c", "input()"))], cwd=tmp_path, stdin=-1))
        return started[-1].pid

    yield start
    for one in started:
        one.communicate(b"\n")


@pytest.fixture
def in_a_pane(monkeypatch, tmp_path):
    monkeypatch.setenv("TMUX", f"{tmp_path}/socket,1,0")
    monkeypatch.setenv("TMUX_PANE", "%0")


def states(repo):
    return {
        agent.id: (agent.session.state, agent.claims) for agent in api.look_around(api.Workspace(str(repo.root))).agents
    }


@pytest.mark.parametrize("is_a_daemon", [True, False], ids=["one daemon", "one starts the other"])
def test_sessions_that_inherit_one_pane_keep_their_own_fences(shop, in_a_pane, process, is_a_daemon):
    pids = [process("app-server")] * 2 if is_a_daemon else [process(), process()]
    first = StandIn(shop, "codex", "one", pids[0])
    first("start", "a")
    second = StandIn(shop, "codex", "two", pids[1])
    second("start", "b")
    assert "outside the fence of M/b" in second.edit("a/f")
    assert not first.edit("a/f")
    assert states(shop) == {"one": ("working", ["M/a"]), "two": ("working", ["M/b"])}


def test_a_session_begun_anew_in_the_same_process_carries_on(shop, in_a_pane, process):
    pid = process()
    StandIn(shop, "codex", "one", pid)("start", "a")
    StandIn(shop, "codex", "two", pid)
    assert states(shop) == {"one": ("gone", []), "two": ("working", ["M/a"])}


def test_the_pane_of_an_agent_under_a_daemon_is_found_by_its_folder(shop, tmux, process, tmp_path, monkeypatch):
    (tmp_path / "codex").symlink_to(shutil.which("cat"))
    tmux("new-session", "-d", "-c", tmp_path, f"exec {tmp_path}/codex")
    tmux("new-window", "-d", "-c", shop.root, f"echo Its screen; exec {tmp_path}/codex")
    monkeypatch.setenv("TMUX", tmux("display-message", "-p", "#{socket_path},1,0").strip())
    monkeypatch.setenv("TMUX_PANE", "%0")
    agent = StandIn(shop, "codex", "one", process("app-server"))
    wait_until(lambda: agent.shown["screen"] == "Its screen")
    panes.jump_to(api.look_around(api.Workspace(str(shop.root))).agents[0])
    assert tmux("display-message", "-p", "-t", "0:", "#{pane_id}") == "%1\n"


def test_a_process_that_cannot_be_seen_from_here_is_not_taken_for_dead(shop, monkeypatch):
    with monkeypatch.context() as sandbox:
        sandbox.setattr("gatedeck.domain.agents.hooks.pid_space", lambda: sessions.pid_space() + 1)
        agent = StandIn(shop, pid=2**22 + 1)
    assert agent.shown["state"] == "working"
    with monkeypatch.context() as later:
        hour_on = time.time() + 3600
        later.setattr(time, "time", lambda: hour_on)
        assert sessions.present(Workspace.open(shop.root).storage) == []
    agent.hook("tool")
    assert agent.shown["state"] == "gone"


def test_copilot_with_claudes_hooks_too_is_held_three_times(shop):
    agent, held = StandIn(shop, "copilot"), []
    shop.write("a/f", "bad")
    for turn in range(5):
        own = agent.hook("stop", timestamp=1798895449702 + turn, transcriptPath=str(shop / "a/f"))
        fields = {"session_id": "one", "cwd": str(shop.root), "timestamp": f"2027-01-02T13:10:49.70{2 + turn}Z"}
        assert shop("hook", "stop", "--agent", "claude", stdin=json.dumps(fields)).json == own
        held.append(bool(own))
        if own:
            agent.hook("prompt", prompt=own["reason"])
    assert held == [True, True, True, False, False]


@pytest.mark.parametrize("parent", ["one", "middle"])
def test_copilots_subagent_is_a_part_of_its_session(shop, parent):
    agent = StandIn(shop, "copilot")
    agent.hook("prompt", prompt="Pass it on", sessionId="middle", agentId="middle", parentAgentId="one")
    sub = {"sessionId": "sub", "agentId": "sub", "parentAgentId": parent}
    assert agent.hook("prompt", prompt="Do it", **sub) == {}
    agent.hook("tool", toolName="bash", toolArgs={"command": "gatedeck start a"}, **sub)
    agent("start", "a", COPILOT_AGENT_SESSION_ID="yet another id")
    assert "outside the fence" in json.dumps(agent.hook("tool", **edit_call("copilot", "b/f"), **sub))
    shop.write("a/f", "bad")
    assert agent.hook("stop", **sub) == {}
    assert states(shop) == {"one": ("working", ["M/a"])}
    assert "M/a/unit" in agent.stop()


def test_a_human_who_interrupts_a_held_agent_begins_a_new_count(agent):
    assert all(agent.stop() for _ in range(3))
    agent.hook("prompt", prompt="<hook_context>gatedeck: a brief</hook_context>\nTry the other way")
    assert agent.shown["state"] == "working"
    assert agent.stop()
    assert "1 of 3" in agent.shown["note"]


def test_codexs_interrupt_is_no_stop(shop):
    agent = StandIn(shop, "codex")
    shop.write("a/f", "bad")
    assert agent.stop()
    assert not agent.stop(hook_event_name="Interrupt")
    assert (agent.shown["state"], agent.shown["note"]) == ("idle", "interrupted")


def test_a_permission_is_awaited_no_longer_once_its_tool_has_run(agent, shop):
    agent.hook("notify", notification_type="permission_prompt", message="May I?")
    assert queue(shop)
    assert agent.hook("tool-end") == {}
    assert queue(shop) == []
    assert agent.shown["state"] == "working"


def test_an_agent_is_idle_until_its_first_prompt_and_answers_for_nothing_before_it(shop):
    agent = StandIn(shop)
    agent.session = "fresh"
    agent.hook("start")
    shop.write("a/f", "a human's edit")
    assert agent.shown["state"] == "idle"
    agent.hook("prompt", prompt="What is this?")
    agent.hook("start", source="compact")
    assert agent.shown["state"] == "working"
    assert agent.stop() == ""


def test_geminis_replace_is_judged_by_the_file_that_it_will_find(shop):
    agent = StandIn(shop.files("migrations/first.sql", "a/deep/only.py").commit(), "gemini")

    def reply(path):
        return json.dumps(agent.hook("tool", tool_name="replace", tool_input={"file_path": path, "old_string": "x"}))

    assert "migrations/first.sql is among the forbidden paths" in reply("first.sql")
    agent("start", "a")
    assert reply("deep/only.py") == "{}"


def test_an_agent_started_from_anothers_shell_claims_for_itself(shop, in_a_pane, process):
    StandIn(shop, "claude", "outer", process())
    inner = StandIn(shop, "codex", "inner", process())
    inner.hook("tool", **shell_call("gatedeck start b"))
    inner("start", "b", CLAUDE_CODE_SESSION_ID="outer")
    assert states(shop) == {"outer": ("working", []), "inner": ("working", ["M/b"])}


def test_a_session_that_carries_on_a_silent_ones_work_answers_for_it(shop, in_a_pane, process):
    daemon = process("app-server")
    StandIn(shop, "codex", "one", daemon)("start", "a")
    heir = StandIn(shop, "codex", "two", daemon)
    assert not heir.edit("a/f", "bad")
    assert "M/a/unit" in heir.stop()


def test_a_command_that_moves_claims_and_edits_at_once_hides_nothing(shop):
    shop.write(".git/info/exclude", "inner/\n").git("worktree", "add", "-q", "inner")
    agent, call = StandIn(shop), shell_call("cd inner && gatedeck start a && echo bad > a/f")
    agent.hook("tool", **call)
    agent.repo = Repo(shop / "inner")
    agent("start", "a")
    agent.repo.write("a/f", "bad")
    agent.hook("tool-end", **call)
    agent.hook("tool", **shell_call("ls"))
    assert "M/a/unit" in agent.stop()


def test_a_killed_session_that_is_resumed_awaits_its_permission_no_longer(shop):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as first:
        agent = StandIn(shop, pid=first.pid)
        agent.hook("notify", notification_type="permission_prompt", message="May I?")
    agent.pid = ""
    agent.hook("start", source="resume")
    assert agent.shown["state"] == "idle"
    assert queue(shop) == []
