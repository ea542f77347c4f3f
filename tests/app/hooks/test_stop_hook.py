"""When an agent is held and when it is let go, in each agent's dialect."""

import json
import subprocess
from unittest.mock import ANY

import pytest
from changes import change
from gatedeck.domain.agents.stop_hook import StopHook
from repo import Repo, wait_until
from stand_in import EVENTS, StandIn, edit_call, payload, queue

DENIAL = {"permissionDecision": "deny", "permissionDecisionReason": ANY}
HOLD = {"decision": "block", "reason": ANY}
CONTEXT = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": ANY}}
SHAPES = {
    "claude": (CONTEXT, {"hookSpecificOutput": {"hookEventName": "PreToolUse", **DENIAL}}, HOLD),
    "codex": (CONTEXT, {"hookSpecificOutput": {"hookEventName": "PreToolUse", **DENIAL}}, HOLD),
    "gemini": (CONTEXT, {"decision": "deny", "reason": ANY}, HOLD),
    # The CLI reads the keys at the top, and VS Code those inside.
    "copilot": (
        {"additionalContext": ANY, "hookSpecificOutput": {"hookEventName": "sessionStart", "additionalContext": ANY}},
        {**DENIAL, "hookSpecificOutput": {"hookEventName": "PreToolUse", **DENIAL}},
        {**HOLD, "hookSpecificOutput": {"hookEventName": "Stop", **HOLD}},
    ),
    "cursor": (
        {"additional_context": ANY},
        {"permission": "deny", "agent_message": ANY, "user_message": ANY},
        {"followup_message": ANY},
    ),
}


@pytest.mark.parametrize("name", EVENTS)
def test_each_agent_is_answered_in_its_documented_shape(shop, name):
    context, denial, hold = SHAPES[name]
    agent = StandIn(shop, name)
    assert agent.brief == context
    assert "Its goal." in json.dumps(agent.brief)
    assert len(json.dumps(agent.brief)) < 2200
    assert agent.hook("stop") == {}
    agent("start", "a")
    assert agent.hook("tool", **edit_call(name, "b/f")) == denial
    assert agent.hook("tool", **edit_call(name, "a/f")) == {}
    shop.write("a/f", "bad")
    agent.turns = 1
    assert agent.hook("stop") == hold
    assert "gatedeck run M/a/unit" in agent.stop()
    assert (agent.shown["agent"], agent.shown["state"], agent.shown["claims"]) == (name, "held", ["M/a"])
    shop.write("a/f", "good")
    assert agent("run", "a").code == 0
    assert agent.stop() == ""
    assert "without completing M/a" in queue(shop)[0]
    assert agent("complete", "a").code == 0
    assert agent.stop() == ""
    assert queue(shop) == []


@pytest.mark.parametrize("name", ["cursor", "copilot"])
def test_claudes_hook_answers_the_agent_that_really_calls_it(shop, name):
    fields = payload(name, "s", str(shop.root), "tool") | edit_call(name, ".env")
    assert shop("hook", "tool", "--agent", "claude", stdin=json.dumps(fields)).json == SHAPES[name][1]


@pytest.mark.parametrize("name", EVENTS)
def test_twenty_stops_are_released_and_the_gate_stays_failed(shop, name):
    agent = StandIn(shop, name)
    agent("start", "a")
    held = []
    for turn in range(20):
        shop.write("a/f", f"still bad, {turn}")
        agent("run", "a")
        held.append(bool(agent.stop()))
    assert held == [True] * 3 + [False] * 17
    assert (shop.state("a/unit"), agent.shown["state"]) == ("failed", "gave up")
    assert "gave up" in queue(shop)[0]
    agent.hook("prompt")
    assert agent.stop()
    assert queue(shop) == []


def test_meeting_a_gate_is_progress(repo):
    agent = StandIn(repo.files("f").mission("gates: {one: ls, two: 'false'}").commit())
    repo.write("f", "2")
    assert agent.stop()
    assert agent.stop()
    assert agent("run", "one").code == 0
    assert [bool(agent.stop()) for _ in range(4)] == [True, True, True, False]


def test_our_own_words_as_a_prompt_do_not_reset_the_count(agent):
    assert [bool(agent.stop()) or bool(agent.hook("prompt")) for _ in range(3)] == [True] * 3
    agent.hook("prompt")
    assert agent.stop() == ""


def test_a_hook_that_fires_twice_counts_once(agent, tmp_path):
    transcript, held = tmp_path / "transcript", []
    for turn in range(4):
        transcript.write_text("turn\n" * turn)
        held.append([bool(agent.stop(transcript_path=str(transcript))) for _ in range(2)])
    assert held == [[True, True]] * 3 + [[False, False]]


def test_two_hooks_at_once_count_once(agent):
    hooks = [agent.repo.spawn("hook", "stop", stdin=subprocess.PIPE) for _ in range(2)]
    text = json.dumps(payload("claude", "one", str(agent.repo.root), "stop"))
    # More than a pipe holds, so that both have begun before either has its whole input.
    for hook in hooks:
        hook.stdin.write(" " * 200_000)
        hook.stdin.flush()
    assert all("block" in hook.communicate(text)[0] for hook in hooks)
    assert "1 of 3" in agent.shown["note"]


def test_a_long_reply_is_cut_to_size(repo):
    gates = "".join(f"  gate-{n}-{'x' * 60}: echo {n}\n" for n in range(80))
    agent = StandIn(repo.files("f").mission("gates:\n" + gates).commit())
    repo.write("f", "2")
    reason = agent.stop()
    assert len(reason) < 2000
    assert "80 gates unmet" in reason
    assert "more; `gatedeck check`" in reason


@pytest.mark.parametrize("more", [{"background_tasks": [{"type": "subagent"}]}, {"status": "aborted"}])
def test_a_stop_that_is_no_claim_of_done_is_let_go(agent, more):
    assert agent.stop(**more) == ""
    assert agent.stop()


def test_an_agent_that_changed_nothing_is_let_go(shop):
    shop.write("a/f", "dirt from before")
    agent = StandIn(shop)
    agent("start", "a")
    assert agent.stop() == ""
    assert agent.shown["state"] == "idle"
    assert queue(shop) == []


def test_a_compacted_session_keeps_its_outset_and_a_commit_hides_nothing(agent):
    agent.repo.commit()
    agent.hook("start", source="compact")
    assert "M/a/unit" in agent.stop()


def test_what_only_a_human_can_meet_joins_their_queue(repo):
    agent = StandIn(repo.files("f").mission("gates: {look: {judge: human, ask: Tidy?}}").commit())
    repo.write("f", "2")
    assert agent.stop() == ""
    assert agent.shown["state"] == "waiting for you"
    assert len(queue(repo)) == 1
    repo.ok("reject", "look", "--reason", "Too wide", "--confirm")
    assert "Reviewer rejected M/look: Too wide" in agent.stop()
    assert "Change it" in agent.stop()
    repo.approve("look")
    assert agent.stop() == ""
    assert queue(repo) == []


def test_a_weakened_gate_goes_to_the_human(agent):
    agent.repo.replace("mission.yaml", "grep good a/f", "'true'")
    assert agent.stop() == ""
    assert "gate unit changed" in queue(agent.repo)[0]


def test_a_running_check_is_not_waited_for(repo, tmp_path):
    agent = StandIn(repo.files("f").mission("gates: {slow: sleep 60}").commit())
    runner = repo.write("f", "2").spawn("run")
    try:
        runner.stderr.readline()
        assert repo.state("slow") == "running"
        assert agent.stop() == ""
    finally:
        runner.terminate()
        runner.communicate()


def test_nobody_is_held_for_anothers_work(agent, shop):
    other, reader = StandIn(shop, session="two"), StandIn(shop, "codex", "three")
    other("start", "b")
    assert not other.edit("b/f", "good")
    assert not agent.edit("a/f", "worse")
    assert other("complete", "b").code == 0
    assert other.stop() == reader.stop() == ""
    reason = agent.stop()
    assert "M/a/unit" in reason
    assert "M/b" not in reason


def test_without_a_claim_it_answers_for_the_scopes_that_it_changed(repo):
    repo.write(
        "MUSTS.yml",
        "checks: {" + ", ".join(f"{n}: {{uses: command, with: {{run: ls {n}}}, paths: [{n}/**]}}" for n in "ab") + "}",
    )
    agent = StandIn(change(repo.files("a/f", "b/f")).commit())
    repo.write("a/f", "2")
    reason = agent.stop()
    assert "root/a" in reason
    assert "root/b" not in reason
    assert "notes/" not in reason


def test_commits_that_were_pulled_in_are_not_its_changes(shop):
    clone = shop.clone()
    agent = StandIn(clone)
    shop.write("a/f", "theirs").commit()
    clone.git("pull", "-q")
    assert agent.stop() == ""


def test_a_claim_in_another_worktree_follows_its_agent(agent, shop):
    shop.git("restore", "a/f")
    there = Repo(agent("isolate", "a", "--worktree", "--json").json["root"])
    assert "outside the fence" in agent.edit(there / "b/f")
    assert not agent.edit(there / "a/f", "bad")
    assert f"your work in {there.root}" in agent.stop()


@pytest.mark.parametrize(
    "text", ["", "{", "[]", "null", '{"session_id": 3}', '{"session_id": "s", "cwd": "/no/such"}', "[" * 100_000]
)
@pytest.mark.parametrize("event", ["stop", "tool", "nonsense"])
def test_a_bad_payload_traps_nobody(shop, event, text):
    result = shop("hook", event, stdin=text)
    assert (result.code, result.json) == (0, {})


def test_a_bug_traps_nobody(agent, monkeypatch):
    monkeypatch.setattr(StopHook, "_verdict", lambda *_: 1 / 0)
    result = agent.repo("hook", "stop", stdin=json.dumps(payload("claude", "one", str(agent.repo.root), "stop")))
    assert (result.code, result.json) == (0, {})
    assert "a bug in gatedeck" in result.err


def test_a_broken_definition_traps_nobody_and_the_human_is_told(agent):
    agent.repo.write("mission.yaml", "mission: [")
    assert agent.stop() == ""
    assert "mission.yaml" in queue(agent.repo)[0]
    assert not agent.edit("mission.yaml")


def test_hooks_run_nothing_and_leave_no_trace(repo):
    agent = StandIn(repo.files("f").commit())
    assert agent.brief == {}
    assert agent.stop() == ""
    assert not (repo / ".mission").exists()
    agent = StandIn(repo.mission("gates: {t: touch ran}").commit())
    assert not agent.edit("f", "2")
    assert agent.stop()
    assert repo.git("status", "--porcelain") == " M f\n"


def test_the_last_part_brings_the_missions_own_gates_due(shop):
    agent = StandIn(shop.write("mission.yaml", (shop / "mission.yaml").read_text() + "\n  gates: {whole: ls}").commit())
    for name in "ab":
        agent("start", name)
        assert not agent.edit(f"{name}/f", "good")
        assert agent("complete", name).code == 0
        assert ("M/whole" in agent.stop()) == (name == "b")


def test_a_humans_edit_between_turns_is_not_the_agents(shop):
    agent = StandIn(shop)
    agent.stop()
    shop.write("a/f", "the human's")
    agent.hook("prompt")
    assert agent.stop() == ""


def test_anothers_stray_edit_holds_only_them(agent, shop):
    other = StandIn(shop, session="two")
    other("start", "b")
    other.hook("tool", tool_name="Bash", tool_input={"command": "echo x > README.md"})
    shop.write("README.md", "stray")
    assert "M/b/scope" in other.stop()
    assert "scope" not in agent.stop()


def test_sessions_whose_shells_name_none_are_told_apart(shop):
    first, second = StandIn(shop, "gemini"), StandIn(shop, "gemini", "two")
    first.hook("tool", tool_name="run_shell_command", tool_input={"command": "gatedeck start a && gatedeck ask Which"})
    first("start", "a")
    first("ask", "Which")
    shop.ok("answer", "This")
    assert second.hook("prompt") == {}
    assert "This" in json.dumps(first.hook("prompt"))
    assert first.shown["claims"] == ["M/a"]


def test_what_a_merge_of_main_brings_is_nobodys_stray_even_before_its_commit(shop):
    there = shop.worktree("there")
    there.ok("start", "a")
    there.write("a/f", "ours").commit()
    shop.write("a/f", "theirs").write("README.md", "theirs").commit()
    with pytest.raises(AssertionError, match="CONFLICT"):
        there.git("merge", "main")
    there.write("a/f", "both").git("add", "a/f")
    assert there("hook", "commit").code == 0
    assert there.state("a/scope") == "passed"
    assert there.write("README.md", "and ours").state("a/scope") == "failed"


def test_a_hook_is_answered_alike_as_installed_and_with_other_options(shop):
    fields = json.dumps(payload("codex", "s", str(shop.root), "tool") | edit_call("codex", ".env"))
    words = ["hook", "tool", "--agent", "codex", "--pid=12"]
    replies = [shop.spawn(*words, *more, stdin=subprocess.PIPE).communicate(fields)[0] for more in ([], ["--no-ui"])]
    assert replies[0] == replies[1]
    assert json.loads(replies[0]) == SHAPES["codex"][1]


@pytest.mark.parametrize("prompt", ['It said "gatedeck: your work is not done".', "<task>Mend it</task>", "Mend it"])
@pytest.mark.parametrize("is_elsewhere", [False, True])
def test_any_prompt_to_an_agent_that_gave_up_begins_a_new_count(shop, prompt, is_elsewhere):
    there, agent = shop.worktree("there") if is_elsewhere else shop, StandIn(shop)
    agent("-C", there.root, "start", "a")
    there.write("a/f", "bad")
    for _ in range(2):
        assert [bool(agent.stop()) for _ in range(4)] == [True, True, True, False]
        agent.hook("prompt", prompt=prompt)


def test_a_resumed_session_is_not_held_for_what_a_human_did_meanwhile(shop):
    agent = StandIn(shop)
    assert not agent.stop()
    assert agent.hook("end") == {}
    shop.write("a/f", "a human's edit")
    agent.hook("start", source="resume")
    agent.hook("prompt", prompt="What is in a/f?")
    assert agent.stop() == ""


def test_a_check_that_fails_after_the_stop_joins_the_queue_and_is_still_the_agents(repo, tmp_path):
    repo.mission(f"gates: {{unit: 'until test -e {tmp_path}/go; do sleep .05; done; false'}}").files("f").commit()
    agent = StandIn(repo)
    agent.edit("f", "bad")
    run = repo.spawn("run")
    wait_until(lambda: repo.state("unit") == "running")
    assert agent.stop() == ""
    assert queue(repo) == []
    (tmp_path / "go").touch()
    run.communicate()
    assert queue(repo) == ["claude one gave up: it stopped before M/unit had ended"]
    agent.hook("prompt", prompt="Did it pass?")
    assert "M/unit is failed" in agent.stop()
