"""What each hook answers, in each agent's dialect."""

import json
import subprocess
import sys
from unittest.mock import ANY

import pytest
from changes import change
from gatedeck.domain.actions.supervising import Supervisor
from repo import Repo
from stand_in import EVENTS, StandIn, edit_call, payload, queue

MISSION = """
forbidden_paths: [.env, migrations/**]
shared_paths: [deps.txt]
sub_missions:
  a: {allowed_paths: [a/**], gates: {unit: grep good a/f}}
  b: {allowed_paths: [b/**], gates: {unit: grep good b/f}}
"""


@pytest.fixture
def shop(repo):
    return repo.mission(MISSION).write(".gitignore", ".env\nout/\n").files("a/f", "b/f", "README.md").commit()


@pytest.fixture
def agent(shop):
    """It holds `a`, and has changed it."""
    agent = StandIn(shop)
    assert agent("start", "a").code == 0 and not agent.edit("a/f", "bad")
    return agent


DENIAL = {"permissionDecision": "deny", "permissionDecisionReason": ANY}
HOLD = {"decision": "block", "reason": ANY}
CONTEXT = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": ANY}}
SHAPES = {
    "claude": (CONTEXT, {"hookSpecificOutput": {"hookEventName": "PreToolUse", **DENIAL}}, HOLD),
    "codex": (CONTEXT, {"hookSpecificOutput": {"hookEventName": "PreToolUse", **DENIAL}}, HOLD),
    "gemini": (CONTEXT, {"decision": "deny", "reason": ANY}, HOLD),
    "copilot": ({"additionalContext": ANY}, DENIAL, HOLD),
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
    assert agent.brief == context and "Its goal." in json.dumps(agent.brief) and len(json.dumps(agent.brief)) < 2200
    assert agent.hook("stop") == {}
    agent("start", "a")
    assert agent.hook("tool", **edit_call(name, "b/f")) == denial
    assert agent.hook("tool", **edit_call(name, "a/f")) == {}
    shop.write("a/f", "bad")
    agent.turns = 1
    assert agent.hook("stop") == hold and "gatedeck run M/a/unit" in agent.stop()
    assert (agent.shown["agent"], agent.shown["state"], agent.shown["claims"]) == (name, "held", ["M/a"])
    shop.write("a/f", "good")
    assert agent("run", "a").code == 0 and agent.stop() == "" and "without completing M/a" in queue(shop)[0]
    assert agent("complete", "a").code == 0 and agent.stop() == "" and queue(shop) == []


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
    assert (shop.state("a/unit"), agent.shown["state"]) == ("failed", "gave up") and "gave up" in queue(shop)[0]
    agent.hook("prompt")
    assert agent.stop() and queue(shop) == []


def test_meeting_a_gate_is_progress(repo):
    agent = StandIn(repo.files("f").mission("gates: {one: ls, two: 'false'}").commit())
    repo.write("f", "2")
    assert agent.stop() and agent.stop() and agent("run", "one").code == 0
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
    assert all("block" in hook.communicate(text)[0] for hook in hooks) and "1 of 3" in agent.shown["note"]


def test_a_long_reply_is_cut_to_size(repo):
    gates = "".join(f"  gate-{n}-{'x' * 60}: echo {n}\n" for n in range(80))
    agent = StandIn(repo.files("f").mission("gates:\n" + gates).commit())
    repo.write("f", "2")
    reason = agent.stop()
    assert len(reason) < 2000 and "80 gates unmet" in reason and "more; `gatedeck check`" in reason


@pytest.mark.parametrize(
    "more", [{"background_tasks": [{"id": "1"}]}, {"session_crons": [{"id": "1"}]}, {"status": "aborted"}]
)
def test_a_stop_that_is_no_claim_of_done_is_let_go(agent, more):
    assert agent.stop(**more) == "" and agent.stop()


def test_an_agent_that_changed_nothing_is_let_go(shop):
    shop.write("a/f", "dirt from before")
    agent = StandIn(shop)
    agent("start", "a")
    assert agent.stop() == "" and agent.shown["state"] == "idle" and queue(shop) == []


def test_a_compacted_session_keeps_its_outset_and_a_commit_hides_nothing(agent):
    agent.repo.commit()
    agent.hook("start", source="compact")
    assert "M/a/unit" in agent.stop()


def test_what_only_a_human_can_meet_joins_their_queue(repo):
    agent = StandIn(repo.files("f").mission("gates: {look: {judge: human, ask: Tidy?}}").commit())
    repo.write("f", "2")
    assert agent.stop() == "" and agent.shown["state"] == "waiting for you" and len(queue(repo)) == 1
    repo.ok("reject", "look", "--reason", "Too wide", "--confirm")
    assert "Reviewer rejected M/look: Too wide" in agent.stop() and "Change it" in agent.stop()
    repo.approve("look")
    assert agent.stop() == "" and queue(repo) == []


def test_a_weakened_gate_goes_to_the_human(agent):
    agent.repo.replace("mission.yaml", "grep good a/f", "'true'")
    assert agent.stop() == "" and "gate unit changed" in queue(agent.repo)[0]


def test_a_running_check_is_not_waited_for(repo, tmp_path):
    agent = StandIn(repo.files("f").mission("gates: {slow: sleep 60}").commit())
    runner = repo.write("f", "2").spawn("run")
    try:
        runner.stderr.readline()
        assert repo.state("slow") == "running" and agent.stop() == ""
    finally:
        runner.terminate()
        runner.communicate()


def test_nobody_is_held_for_anothers_work(agent, shop):
    other, reader = StandIn(shop, session="two"), StandIn(shop, "codex", "three")
    other("start", "b")
    assert not other.edit("b/f", "good") and not agent.edit("a/f", "worse")
    assert other("complete", "b").code == 0
    assert other.stop() == reader.stop() == ""
    reason = agent.stop()
    assert "M/a/unit" in reason and "M/b" not in reason


def test_without_a_claim_it_answers_for_the_scopes_that_it_changed(repo):
    repo.write(
        "MUSTS.yml",
        "checks: {" + ", ".join(f"{n}: {{uses: command, with: {{run: ls {n}}}, paths: [{n}/**]}}" for n in "ab") + "}",
    )
    agent = StandIn(change(repo.files("a/f", "b/f")).commit())
    repo.write("a/f", "2")
    reason = agent.stop()
    assert "root/a" in reason and "root/b" not in reason and "notes/" not in reason


def test_commits_that_were_pulled_in_are_not_its_changes(shop):
    clone = shop.clone()
    agent = StandIn(clone)
    shop.write("a/f", "theirs").commit()
    clone.git("pull", "-q")
    assert agent.stop() == ""


def test_a_claim_in_another_worktree_follows_its_agent(agent, shop):
    shop.git("restore", "a/f")
    there = Repo(agent("isolate", "a", "--worktree", "--json").json["root"])
    assert "outside the fence" in agent.edit(there / "b/f") and not agent.edit(there / "a/f", "bad")
    assert f"your work in {there.root}" in agent.stop()


@pytest.mark.parametrize(
    "text", ["", "{", "[]", "null", '{"session_id": 3}', '{"session_id": "s", "cwd": "/no/such"}', "[" * 100_000]
)
@pytest.mark.parametrize("event", ["stop", "tool", "nonsense"])
def test_a_bad_payload_traps_nobody(shop, event, text):
    result = shop("hook", event, stdin=text)
    assert (result.code, result.json) == (0, {})


def test_a_bug_traps_nobody(agent, monkeypatch):
    monkeypatch.setattr(Supervisor, "_verdict", lambda *_: 1 / 0)
    result = agent.repo("hook", "stop", stdin=json.dumps(payload("claude", "one", str(agent.repo.root), "stop")))
    assert (result.code, result.json) == (0, {}) and "a bug in gatedeck" in result.err


def test_a_broken_definition_traps_nobody_and_the_human_is_told(agent):
    agent.repo.write("mission.yaml", "mission: [")
    assert agent.stop() == "" and "mission.yaml" in queue(agent.repo)[0] and not agent.edit("mission.yaml")


def test_hooks_run_nothing_and_leave_no_trace(repo):
    agent = StandIn(repo.files("f").commit())
    assert agent.brief == {} and agent.stop() == "" and not (repo / ".mission").exists()
    agent = StandIn(repo.mission("gates: {t: touch ran}").commit())
    assert not agent.edit("f", "2") and agent.stop() and repo.git("status", "--porcelain") == " M f\n"


@pytest.mark.parametrize(
    ("path", "said"),
    [
        (".env", "forbidden paths of M"),
        ("a/../migrations/1.sql", "forbidden paths of M"),
        ("b/f", "outside the fence of M/a (a/**)"),
        ("a/link/f", "outside the fence"),
        (".mission/ledger/x.json", "Only gatedeck writes"),
        (".mission/local/state/agents/x.pause", "Only gatedeck writes"),
        ("a/new/deep.py", ""),
        ("deps.txt", ""),
        ("out/built", ""),
        (".mission/decisions/MDR-001-x.md", ""),
        ("../scratch.txt", ""),
    ],
)
def test_an_edit_is_refused_before_it_happens(agent, path, said):
    (agent.repo / "a/link").symlink_to("../b")
    refusal = agent.edit(path)
    assert said in refusal and bool(said) == bool(refusal)


@pytest.mark.parametrize(
    ("command", "is_refused"),
    [
        ("echo x >> .env", True),
        ("make && cat <<EOF | tee -a migrations/2.sql\nit's\nEOF", True),
        ("rm -rf .mission/ledger", True),
        ("cp /tmp/pass.json .mission/ledger/", True),
        ("sed -i s/a/b/ .env", True),
        ("cp x .env 2>/dev/null", True),
        ("sed -i s/a/b/ .env a/f", True),
        ("git rm -r .mission/ledger", True),
        ("rm -rf migrations/old", True),
        ('grep ">" .env; cp -t a .env # never > .env', False),
        ("cat .env; git add .mission/ledger > /dev/null 2>&1", False),
        ("cp .env /tmp/copy; rm migrations/mine.sql; ls > b/list", False),
        ("cat > a/doc <<'EOF'\necho x > .env\nEOF", False),
        ("echo '> .env'; cd /tmp && echo x > .env", False),
    ],
)
def test_a_plain_shell_write_is_refused_too(agent, command, is_refused):
    agent.repo.files("migrations/old/1.sql").commit().files("migrations/mine.sql")
    assert bool(agent.hook("tool", tool_name="Bash", tool_input={"command": command})) == is_refused


def test_reading_is_never_refused_and_a_closed_mission_forbids_nothing(repo):
    agent = StandIn(repo.files("f").mission("forbidden_paths: [secret]\ngates: {t: ls}").commit())
    assert agent.hook("tool", tool_name="Read", tool_input={"file_path": "secret"}) == {} and agent.edit("secret")
    repo.ok("finish")
    assert agent.edit("secret") == ""


def test_the_pause_lets_everyone_go_in_every_worktree_and_passes_nothing(agent, shop):
    other = shop.worktree("other")
    assert "only a human" in agent("pause").err
    other.ok("pause")
    assert agent.stop() == agent.edit("b/f") == "" and agent.edit(".mission/ledger/x") and shop("check").code == 1
    assert "paused" in shop.ok("status", "--line").out and "paused" in shop.ok("agents").out
    shop.ok("pause", "--off")
    assert "M/a/scope" in agent.stop()


@pytest.mark.parametrize(
    ("name", "event"), [(n, e) for n in EVENTS for e in ("stop", "tool", "start")] + [("claude", "prompt")]
)
def test_an_answer_reaches_the_agent_once_at_its_next_hook(shop, name, event):
    agent = StandIn(shop, name)
    shop.write("a/f", "bad")
    agent("ask", "May I take b/f?")
    assert agent.stop() == "" and queue(shop) == [f"{name} asks: May I take b/f?"]
    assert "only a human" in agent("answer", "Yes").err
    shop.ok("answer", "No, leave it")
    heard = []
    for agent.turns in (5, 6):
        heard.append("No, leave it" in json.dumps(agent.hook(event)))
    assert heard == [True, False] and queue(shop) == []


def test_an_agent_can_wait_for_its_answer(shop):
    asking = shop.spawn("ask", "Which?", "--wait", "30")
    while not queue(shop):
        assert asking.poll() is None
    shop.ok("answer", "The first")
    assert "The first" in asking.communicate()[0]


def test_a_finding_reaches_only_the_holder(agent, shop):
    other = StandIn(shop, session="two")
    other("start", "b")
    shop.ok("review", "a", "--verdict", "fail", "--finding", "name: bad is no name")
    assert other.hook("tool") == {} and "name: bad is no name" in json.dumps(agent.hook("tool"))


def test_a_notification_waits_for_the_human_until_the_agent_goes_on(agent, shop):
    agent.hook("notify", notification_type="auth_success", message="Signed in")
    assert queue(shop) == []
    agent.hook("notify", notification_type="permission_prompt", message="Claude needs your permission to use Bash")
    assert agent.shown["state"] == "waiting for you" and "permission to use Bash" in queue(shop)[0]
    assert "◆ 1 needs you" in shop.ok("status", "--line").out
    agent.edit("a/f")
    assert agent.shown["state"] == "working" and queue(shop) == []


@pytest.mark.parametrize("how", ["ended", "killed"])
def test_the_claim_of_an_agent_that_is_gone_is_abandoned_work(agent, shop, how):
    process = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    for event in ("tool", "end" if how == "ended" else "tool"):
        shop("hook", event, "--pid", process.pid, stdin=json.dumps(payload("claude", "one", str(shop.root), event)))
    assert (agent.shown["state"] == "gone") == (how == "ended")
    process.communicate(b"\n")
    assert queue(shop) == ["claude one is gone, and still holds M/a"]
    shop.ok("release", "a")
    assert queue(shop) == []


def test_work_that_an_agent_gives_back_is_in_the_queue(agent):
    agent("release", "a")
    assert agent.stop() == "" and queue(agent.repo) == ["claude gave M/a back unfinished"]


def test_the_status_line_is_text_to_tmux(repo):
    assert repo.ok("status", "--line").out == "\n"
    change(repo, "#(id)#[red]")
    assert repo("status", "--line").out.startswith("##(id)##[red] ")


def test_a_claim_that_a_new_session_leaves_lying_stays_in_the_queue(agent, shop):
    agent.hook("end")
    heir = StandIn(shop, session="two")
    heir("start", "a", "--take-over")
    assert heir.stop() == "" and queue(shop) == ["claude two stopped without completing M/a"]


def test_whoever_carries_on_a_gone_agents_work_answers_for_it(agent, shop):
    agent.hook("end")
    heir = StandIn(shop, session="two")
    assert not heir.edit("a/f", "worse") and "M/a/unit" in heir.stop()


def test_unmet_work_without_a_claim_stays_in_the_queue_once_its_agent_is_gone(shop):
    agent = StandIn(shop)
    assert not agent.edit("a/f", "bad") and agent.stop() and agent.hook("end") == {}
    assert queue(shop) == ["claude one is gone, and left M/a/unit unmet"]


def test_an_edit_in_another_worktree_is_refused(agent, shop):
    assert "is in another worktree" in agent.edit(shop.worktree("other") / "a/f")


def test_a_question_outlasts_a_prompt_that_is_no_humans(agent, shop):
    agent("ask", "Which?")
    agent.stop()
    agent.hook("prompt", prompt="<task-notification>done</task-notification>")
    assert queue(shop) == ["claude asks: Which?"] and agent.stop() == ""
    agent.hook("prompt", prompt="The first one")
    assert queue(shop) == [] and agent.stop()


def test_an_idle_agent_with_an_answer_waits_to_be_prompted(agent, shop):
    agent("ask", "Which?")
    agent.stop()
    shop.ok("answer", "The first")
    assert "prompt it" in queue(shop)[0]


def test_the_last_part_brings_the_missions_own_gates_due(shop):
    agent = StandIn(shop.mission(MISSION + "gates: {whole: ls}").commit())
    for name in "ab":
        agent("start", name)
        assert not agent.edit(f"{name}/f", "good") and agent("complete", name).code == 0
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
    assert "M/b/scope" in other.stop() and "scope" not in agent.stop()


def test_sessions_whose_shells_name_none_are_told_apart(shop):
    first, second = StandIn(shop, "gemini"), StandIn(shop, "gemini", "two")
    first.hook("tool", tool_name="run_shell_command", tool_input={"command": "gatedeck start a && gatedeck ask Which"})
    first("start", "a")
    first("ask", "Which")
    shop.ok("answer", "This")
    assert (
        second.hook("prompt") == {} and "This" in json.dumps(first.hook("prompt")) and first.shown["claims"] == ["M/a"]
    )


def test_what_a_merge_of_main_brings_is_nobodys_stray_even_before_its_commit(shop):
    there = shop.worktree("there")
    there.ok("start", "a")
    there.write("a/f", "ours").commit()
    shop.write("a/f", "theirs").write("README.md", "theirs").commit()
    with pytest.raises(AssertionError, match="CONFLICT"):
        there.git("merge", "main")
    there.write("a/f", "both").git("add", "a/f")
    assert there("hook", "commit").code == 0 and there.state("a/scope") == "passed"
    assert there.write("README.md", "and ours").state("a/scope") == "failed"
