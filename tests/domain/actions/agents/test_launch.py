"""Launching, and the messages that reach a launched agent."""

import os
import re
import signal
import subprocess
import tempfile

import psutil
import pytest
from repo import Repo, is_alive, wait_until
from stand_in import StandIn, queue

PARTS = """
sub_missions:
  a: {allowed_paths: [a/], gates: {unit: grep good a/f}}
  b: {depends_on: a, allowed_paths: [b/], gates: {unit: grep good b/f}}
"""
TASK = "Fix it; `touch x` $(touch y) #{pane_id} 'and' \"more\" é;"
BRANCH = "fix-it-touch-x-touch-y-paneid-and-more-é"


@pytest.fixture
def shop(repo, scripted):
    project = scripted.project("  checks: {tests: '! grep -r bad a'}\n  setup: touch built\n")
    return repo.write("gatedeck.yaml", project).write(".gitignore", "built\n").files("a/f", "b/f").commit()


@pytest.fixture
def parts(shop):
    return shop.mission(PARTS).commit()


@pytest.fixture
def vendor(tmp_path, monkeypatch, ends_processes):
    """Puts a program of this name on the PATH. It notes its arguments, and runs no hook."""
    monkeypatch.setenv("PATH", f"{tmp_path}/bin{os.pathsep}{os.environ['PATH']}")

    def make(name, script=""):
        (tmp_path / "bin").mkdir(exist_ok=True)
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\nprintf '%s\\0' \"$@\" > {tmp_path}/arguments\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
        return lambda: (tmp_path / "arguments").read_text().split("\0")[:-1]

    return make


@pytest.fixture
def in_tmux(tmux, monkeypatch):
    tmux("new-session", "-d", "-s", "mine", "-x", "100", "-y", "30", "cat")
    monkeypatch.setenv("TMUX", tmux("display-message", "-p", "#{socket_path},1,0").strip())
    monkeypatch.setenv("TMUX_PANE", "%0")
    return tmux


def shown(repo):
    [agent] = repo.ok("agents", "--json").json["agents"]
    return agent


def test_a_task_gets_a_prepared_worktree_and_is_done_only_by_its_checks(shop, scripted):
    scripted.script(BRANCH, "test -f built && echo bad > a/f; echo 'It is done.'", "echo good > a/f")
    result = shop("launch", TASK, "--headless", "--wait", "--json")
    assert (result.code, result.json["state"], result.json["gates"]) == (1, "gave up", ["project/tests"])
    assert TASK in scripted.prompt(BRANCH, 1)
    assert "It is done." in shown(shop)["screen"]
    assert not [path for name in "xy" for path in shop.root.parent.rglob(name)]
    assert shop.git("status", "--porcelain") == ""

    assert "Delivered" in shop.ok("send", BRANCH, "Say good", "--wait", "30").out
    wait_until(lambda: shown(shop)["state"] == "done")
    assert "Reviewer says: Say good" in scripted.prompt(BRANCH, 2)
    assert queue(shop) == [f'"{TASK[:49]}…" is done on {BRANCH}, and not merged']
    shop.ok("finish", BRANCH, "--commit", "Fix it")
    assert ((shop / "a/f").read_text(), len(shop.git("worktree", "list").splitlines())) == ("good\n", 1)


def test_an_agent_that_changes_nothing_is_not_done(shop):
    result = shop("launch", "Do some work", "--headless", "--wait")
    assert (result.code, "it has changed nothing" in result.out) == (1, True)


def test_a_part_is_claimed_for_its_agent_which_cannot_decide(parts, scripted):
    scripted.script("m-a", "echo good > a/f; gatedeck approve --confirm; gatedeck complete a")
    parts.ok("launch", "--headless", "--wait")
    assert "only a human can decide" in shown(parts)["screen"]
    assert "M/a/unit is pending" in scripted.prompt("m-a", 1)
    assert "`gatedeck complete M/a`" in scripted.prompt("m-a", 1)
    assert "started by scripted" in Repo(shown(parts)["worktree"]).ok("history").out
    assert queue(parts) == ["M/a is done on m-a, and not merged"]


def test_a_task_beside_an_open_mission_answers_only_for_the_projects_checks(parts, scripted):
    scripted.script("tidy-the-readme", "echo tidy > README; gatedeck complete")
    parts.ok("launch", "Tidy the README", "--headless", "--wait")
    parts.ok("finish", "tidy-the-readme", "--commit", "Tidy")
    assert parts.progress() == {"a": "ready", "b": "blocked"}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["b"], "M/b is blocked"),
        (["typo"], "a task has more than one word"),
        (["a", "--agent", "nobody"], "there is no agent 'nobody'"),
        (["x " * 60_000], "at most 100,000 bytes"),
    ],
)
def test_a_refusal_leaves_nothing_behind(parts, words, cause):
    assert cause in parts("launch", *words, "--headless").err
    assert (parts.git("branch"), parts.git("status", "--porcelain")) == ("* main\n", "")


def test_a_failing_setup_starts_no_agent(shop, scripted):
    shop.replace("gatedeck.yaml", "touch built", "exit 3").commit()
    assert shop("launch", "Do some work", "--headless").code == 1
    assert (shop.git("branch"), scripted.turns("do-some-work")) == ("* main\n", 0)


def test_work_gets_one_agent_at_a_time(parts, scripted):
    scripted.script("m-a", scripted.pause("a"))
    parts.ok("start", "a", "--as", "Kim")
    assert "claimed by Kim" in parts("launch", "a", "--headless").err
    parts.ok("launch", "a", "--headless", "--take-over")
    assert "running there already" in parts("launch", "a", "--headless").err
    scripted.release("a")


def test_a_message_to_a_busy_agent_is_undelivered_until_its_next_turn(parts, scripted):
    scripted.script("m-a", scripted.pause("a"), "echo good > a/f")
    parts.ok("launch", "a", "--headless")
    wait_until(lambda: scripted.is_paused("a"))
    assert parts("send", "a", "One more thing", "--wait", "0.2").code == 1
    assert (shown(parts)["undelivered"], queue(parts)) == (["Reviewer says: One more thing"], [])
    scripted.release("a")
    wait_until(lambda: shown(parts)["state"] == "done")
    assert "One more thing" in scripted.prompt("m-a", 2)
    assert shown(parts)["undelivered"] == []


def test_a_failed_review_and_a_conflict_each_wake_the_agent(shop, scripted):
    shop.mission(f"review: {{per: sub-mission, by: human}}{PARTS}").commit()
    scripted.script("m-a", "echo good > a/f", "echo 'very good' > a/f", "echo 'good for both' > a/f")
    assert shop("launch", "a", "--headless", "--wait").code == 1
    assert shown(shop)["state"] == "waiting for you"
    there = Repo(shown(shop)["worktree"])
    there("review", "a", "--verdict", "fail", "--finding", "tone: Be warmer")
    wait_until(lambda: scripted.turns("m-a") == 2 and shown(shop)["state"] == "waiting for you")
    assert "Be warmer" in scripted.prompt("m-a", 2)
    there.ok("review", "a", "--verdict", "pass", "--text", "Fine")
    assert (shown(shop)["state"], scripted.turns("m-a")) == ("done", 2)

    shop.write("a/f", "a teammate's\n").commit()
    assert "is told to resolve that" in shop("finish", "a", "--commit", "Work").err
    wait_until(lambda: scripted.turns("m-a") == 3 and shown(shop)["state"] == "waiting for you")
    assert "conflicts with main in a/f" in scripted.prompt("m-a", 3)
    there.ok("review", "a", "--verdict", "pass", "--text", "Fine")
    shop.ok("finish", "a")
    assert (shop / "a/f").read_text() == "good for both\n"


def test_an_agent_whose_runner_was_killed_is_shown_so_and_is_never_run_twice_at_once(parts, scripted):
    scripted.script("m-a", f'echo $$ > "$SCRIPTS/pid"; {scripted.pause("a")}', "echo good > a/f")
    parts.ok("launch", "a", "--headless")
    wait_until(lambda: scripted.is_paused("a"))
    pid = int((scripted.folder / "pid").read_text())
    [runner] = [one for one in psutil.Process(pid).parents() if "run-agent" in one.cmdline()]
    runner.send_signal(signal.SIGKILL)
    wait_until(lambda: shown(parts)["note"] == "its process was killed")
    parts.ok("launch", "a", "--headless", "--wait")
    assert not is_alive(pid)


def test_in_tmux_it_gets_a_window_and_the_launchers_variables(shop, scripted, in_tmux, monkeypatch):
    monkeypatch.setenv("SOME_KEY", "from this shell")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "the launcher's own")
    scripted.script(BRANCH, 'echo "$SOME_KEY/$CLAUDE_CODE_SESSION_ID/$GATEDECK_AGENT"; read word; echo "$word" > a/f')
    shop.ok("launch", TASK)
    # tmux names the user's own window after its program, in its own time.
    own, new = in_tmux("list-windows", "-t", "mine", "-F", "#{window_active} #{window_name}").splitlines()
    assert (own[0], new) == ("1", f"0 {BRANCH}")
    in_tmux.see("from this shell//scripted", pane="%1")
    assert (shown(shop)["state"], shown(shop)["pane"]) == ("working", "%1")
    in_tmux("send-keys", "-t", "%1", "good", "Enter")
    wait_until(lambda: shown(shop)["state"] == "done")


def test_a_crash_in_a_window_keeps_its_last_words(shop, scripted, in_tmux):
    scripted.script("do-some-work", "echo 'Error: not logged in'; exit 4")
    assert "exit code 4: Error: not logged in" in shop("launch", "Do some work", "--wait").out


def test_outside_tmux_it_makes_a_session_and_says_how_to_attach(shop, scripted, tmux, monkeypatch, tmp_path_factory):
    scripted.script("do-some-work", "echo here; read word")
    with tempfile.TemporaryDirectory() as sockets:
        monkeypatch.setenv("TMUX_TMPDIR", sockets)
        assert "tmux attach -t gatedeck-work" in shop.ok("launch", "Do some work").out
        shop.ok("launch", "Do some work")
        listed = subprocess.check_output(["tmux", "list-windows", "-t", "=gatedeck-work", "-F", "#W"], text=True)
        subprocess.run(["tmux", "kill-server"], check=True)
    assert listed == "do-some-work\ndo-some-work-2\n"


WAIVERS = "permission|allow|trust|sandbox|approv|bypass|force|auto|yolo"


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "copilot", "cursor", "opencode"])
def test_a_vendors_prompts_are_waived_only_on_request_and_the_task_is_one_argument(shop, vendor, agent):
    arguments = vendor({"cursor": "cursor-agent"}.get(agent, agent), "echo good > a/f")
    result = shop.ok("launch", TASK, "--agent", agent, "--headless", "--wait")
    [prompt] = [word for word in arguments() if TASK in word]
    assert [word for word in arguments() if word != prompt and re.search(WAIVERS, word)] == []
    assert "none of its hooks ran" in result.out
    assert f"gatedeck install {agent}" in result.err
    shop.ok("launch", BRANCH, "--agent", agent, "--headless", "--wait", "--permissions", "all", "--agent-arg=--model=x")
    assert [word for word in arguments() if TASK not in word and re.search(WAIVERS, word)]
    assert "--model=x" in arguments()


def test_an_agent_in_a_window_whose_hooks_stay_silent_joins_the_queue(shop, vendor, in_tmux):
    vendor("gemini", "echo 'Do you trust this folder?'; read word")
    shop.ok("launch", "Do some work", "--agent", "gemini")
    wait_until(lambda: queue(shop), 60)
    assert "none of its hooks has run" in queue(shop)[0]
    assert "Do you trust this folder?" in shown(shop)["screen"]


def test_a_change_to_an_agents_command_needs_approval(shop):
    shop.switch("-c", "work").replace("gatedeck.yaml", "run: bash", "run: sh")
    assert shop.gate("project/plan")["waiting_on"] == "human"


class TestTyping:
    """An agent that has no channel of its own is woken by one fixed line."""

    @pytest.fixture
    def gemini(self, shop, in_tmux, monkeypatch, tmp_path):
        def start(screen):
            in_tmux("new-window", "-d", f"echo '{screen}'; cat > {tmp_path}/typed")
            in_tmux.see(screen, pane="%1")
            monkeypatch.setenv("TMUX_PANE", "%1")
            agent = StandIn(shop, "gemini", pid=os.getpid())
            agent.stop()
            return agent

        return start

    def test_at_an_empty_input(self, shop, gemini, tmp_path):
        agent = gemini("> Type your message or @path/to/file")
        shop.ok("send", "gemini", "$(secret) words")
        wait_until(lambda: (tmp_path / "typed").read_text().endswith("\n"))
        typed = (tmp_path / "typed").read_text()
        assert "secret" not in typed
        assert (agent.shown["undelivered"], queue(shop)) == (["Reviewer says: $(secret) words"], [])
        assert "$(secret) words" in str(agent.hook("prompt", prompt=typed))
        assert agent.shown["undelivered"] == []

    @pytest.mark.parametrize("screen", ["> my half-written text", "Allow this command? 1. Yes"])
    def test_never_into_a_draft_or_a_dialog(self, shop, gemini, in_tmux, screen):
        gemini(screen)
        assert "cannot be woken" in shop.ok("send", "gemini", "Hello").out
        assert in_tmux("capture-pane", "-p", "-t", "%1").strip() == screen
        assert queue(shop) == ["gemini %1 has stopped, and has not heard your message; prompt it in its pane"]
