"""The less usual ways in which a turn ends, and the less usual places that a hook is called from."""

import json
import os
import subprocess

import pytest
from repo import GATEDECK, Repo, wait_until
from stand_in import StandIn, edit_call, payload, queue


@pytest.mark.parametrize(
    ("more", "is_held"),
    [
        ({"background_tasks": [{"type": "shell", "command": "npm run dev"}, {"type": "monitor"}]}, True),
        ({"session_crons": [{"id": "hourly"}]}, True),
        ({"background_tasks": [{"type": "subagent"}]}, False),
        ({"permission_mode": "plan"}, False),
    ],
)
def test_only_work_that_will_end_and_plan_mode_lift_the_hold(agent, shop, more, is_held):
    assert bool(agent.stop(**more)) == is_held
    assert queue(shop) == []


def test_a_turn_that_ends_on_an_error_needs_a_human(agent, shop):
    assert not agent.stop(hook_event_name="StopFailure", error="rate_limit")
    assert queue(shop) == ["claude one gave up: its turn ended on rate_limit"]


def test_a_message_is_told_in_the_name_of_the_event_that_carries_it(agent, shop):
    shop.ok("send", "a", "Two\nlines")
    reply = agent.hook("tool-end", hook_event_name="PostToolUseFailure")["hookSpecificOutput"]
    assert reply == {"hookEventName": "PostToolUseFailure", "additionalContext": "gatedeck: Reviewer says: Two\nlines"}


def test_long_messages_all_arrive_whole_and_in_order(agent, shop):
    for letter in "abc":
        shop.ok("send", "a", letter * 4000)
    assert [agent.stop()[-4000:] for _ in "abc"] == [letter * 4000 for letter in "abc"]


def test_an_agent_that_waited_for_an_approval_hears_of_it(shop):
    agent = StandIn(shop.switch("-c", "work"))
    agent("start", "a")
    shop.replace("mission.yaml", "grep good a/f", "grep fine a/f")
    assert not agent.stop()
    shop.approve()
    assert "M/plan, which you waited for, is decided by Reviewer" in str(agent.hook("prompt", prompt="gatedeck: wake"))


def test_a_subagent_in_its_own_worktree_keeps_to_its_sessions_fence_and_answers_for_its_work(agent, shop):
    folder = shop / ".claude/worktrees/agent-1"
    shop.write(".git/info/exclude", ".claude/\n").git("worktree", "add", "-q", "-b", "helper", folder)
    there = {"cwd": str(folder), "agent_id": "1"}
    assert "outside the fence of M/a" in json.dumps(agent.hook("tool", **edit_call("claude", "b/f"), **there))
    assert agent.hook("tool", **edit_call("claude", "a/f"), **there) == {}
    assert agent.hook("stop", agent_id="2") == {}


def test_an_agent_in_an_isolated_worktree_may_not_edit_the_main_one(shop):
    agent = StandIn(Repo(shop.ok("isolate", "b", "--worktree", "--json").json["root"]))
    assert "in another worktree" in agent.edit(shop / "b/f")
    assert agent("next", "--claim", "--json").json["claimed"] == "M/b"


@pytest.mark.parametrize("uses_gatedeck", [False, True])
def test_an_agent_whose_shell_has_left_the_project_is_still_supervised(agent, shop, monkeypatch, uses_gatedeck):
    library = Repo.create(shop.root.parent / "library")
    if uses_gatedeck:
        library.write("gatedeck.yaml", "project: {checks: {t: ls}}").commit()
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(shop.root))
    agent.repo = library
    assert "forbidden" in agent.edit(shop / ".env")
    assert "M/a/unit" in agent.stop()


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("create_file", {"filePath": ".env"}),
        ("multi_replace_string_in_file", {"replacements": [{"filePath": "a/f"}, {"filePath": ".env"}]}),
        ("run_in_terminal", {"command": "echo x > .env"}),
        ("Monitor", {"command": "echo x > .env"}),
        ("apply_patch", {"patchText": "*** Begin Patch\n*** Add File: .env\n"}),
    ],
)
def test_the_tools_of_vs_code_and_opencode_are_judged(shop, tool, arguments):
    fields = {"session_id": "s", "cwd": str(shop.root), "tool_name": tool, "tool_input": arguments}
    reply = shop("hook", "tool", "--agent", "copilot", stdin=json.dumps(fields)).json
    assert reply["hookSpecificOutput"]["permissionDecision"] == reply["permissionDecision"] == "deny"


def test_a_path_is_judged_whatever_the_locale_and_the_byte_order_marks(repo):
    repo.mission("forbidden_paths: [비밀/]\ngates: {t: ls}").commit()
    fields = payload("claude", "s", str(repo.root), "tool") | edit_call("claude", "비밀/a")
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    sent = ("\ufeff" * 2 + json.dumps(fields, ensure_ascii=False)).encode()
    assert b"deny" in subprocess.run([GATEDECK, "hook", "tool"], input=sent, env=env, capture_output=True).stdout


class TestWaitHook:
    @pytest.fixture
    def waiter(self, shop, monkeypatch, ends_processes):
        monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "cli")

        def start(pid, agent="claude"):
            process = shop.spawn("hook", "wait", "--agent", "claude", f"--pid={pid}", stdin=subprocess.PIPE)
            process.stdin.write(json.dumps(payload(agent, "one", str(shop.root), "stop")))
            process.stdin.close()
            process.stdin = None
            return process

        return start

    def test_it_wakes_a_stopped_agent_whose_next_hook_then_confirms(self, shop, waiter):
        agent = StandIn(shop)
        agent("ask", "Which?")
        agent.stop()
        process = waiter(os.getpid())
        shop.ok("answer", "The first")
        words = process.communicate(timeout=30)[1]
        assert process.returncode == 75
        assert (len(agent.shown["undelivered"]), queue(shop)) == (1, [])
        assert "The first" in str(agent.hook("prompt", prompt=f"<task-notification>{words}"))
        assert agent.shown["undelivered"] == []

    def test_it_ends_with_its_agent(self, shop, waiter):
        StandIn(shop).stop()
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as program:
            process = waiter(program.pid)
            wait_until(lambda: (shop / ".mission/local/state/waiting").exists())
        process.communicate(timeout=30)
        assert process.returncode == 0

    @pytest.mark.parametrize(("agent", "entry"), [("cursor", "cli"), ("copilot", "cli"), ("claude", "sdk-cli")])
    def test_it_never_waits_where_that_would_block_the_agent(self, shop, waiter, monkeypatch, agent, entry):
        StandIn(shop).stop()
        monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", entry)
        assert waiter(os.getpid(), agent).communicate(timeout=30) == ("{}\n", "")
