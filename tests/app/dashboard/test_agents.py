"""Several agents in several worktrees, seen from one dashboard."""

import json
import os
import shlex
import sys
from pathlib import Path

import pytest
from driver import dashboard
from gatedeck.domain.workspace import Workspace
from repo import GATEDECK, Repo, wait_until
from stand_in import VARIABLES, StandIn, edit_call, payload, queue

DIAMOND = """
approvals: [plan]
sub_missions:
  top: {allowed_paths: [top/**], gates: {unit: grep good top/f}}
  left: {depends_on: top, allowed_paths: [left/**], gates: {unit: grep good left/f}}
  right: {depends_on: top, allowed_paths: [right/**], gates: {unit: grep good right/f}}
  end: {depends_on: [left, right], allowed_paths: [end/**], gates: {unit: cat left/f right/f end/f}}
"""
PAIR = """
gates: {whole: ls}
sub_missions:
  a: {allowed_paths: [a/**], gates: {unit: grep good a/f, look: {judge: human, ask: Tidy?}}}
  b: {allowed_paths: [b/**], gates: {unit: grep good b/f}}
"""


@pytest.fixture
def pair(repo):
    there = repo.files("a/f", "b/f").mission(PAIR).commit().worktree("there")
    agent = StandIn(there)
    agent("start", "a")
    agent.edit("a/f", "good")
    return repo, there, agent


async def test_work_shows_as_it_stands_where_it_is_held_and_a_decision_lands_there(pair):
    home, there, agent = pair
    async with dashboard(home, (140, 40)) as ui:
        await ui.see("● a active claude", "on there", "a working")
        await ui.select("a/unit")
        await ui.press("r")
        await ui.see("✓ a/unit passed @there")
        await ui.select("a/look")
        await ui.see("+good")
        await ui.fill("e", "Evidence for M/a/look on there", "Very")
        await ui.see("✓ a/look passed")
        assert agent("complete", "a").code == 0
        await ui.see("✓ a done on there; not merged")
    assert (there.state("a/look"), home.state("a/look"), home.state("a/unit")) == ("passed", "pending", "pending")
    assert home.records() == []


def test_a_pass_elsewhere_never_makes_this_tree_done(repo):
    there = repo.write("f", "bad").mission("gates: {t: grep good f}").commit().worktree("there")
    there.ok("start")
    there.write("f", "good").ok("complete")
    assert queue(repo) == ["M is done on there, and not merged"]
    assert "done" not in repo.ok("status", "--line").out
    assert repo("check").code == 1


def test_an_approval_lands_in_each_worktree_with_the_same_plan(repo):
    repo.files("f").mission("approvals: [plan]\ngates: {t: ls}").commit()
    same, other = repo.worktree("same"), repo.worktree("other").replace("mission.yaml", "t: ls", "t: pwd")
    repo.approve()
    assert [one.state("plan") for one in (repo, same, other)] == ["passed", "passed", "pending"]
    same.commit()
    repo.git("merge", "-q", "same")
    StandIn(other)
    assert queue(repo) == ["Approve the plan of M: not approved yet"]


async def test_the_queue_is_walked_answered_and_rings(pair, monkeypatch):
    home, there, agent = pair
    there.write("a/f", "good\n")
    agent("run", "a")
    agent.stop()
    async with dashboard(home, (100, 36)) as ui:
        rings = []
        monkeypatch.setattr(ui.app, "bell", lambda: rings.append(1))
        await ui.see("0 Needs you · 1", "Judge M/a/look: Tidy?")
        agent("ask", "May I [/x] touch b?")
        await ui.see("claude asks: May I [/x] touch b?", "a waiting")
        await ui.press("w")
        await ui.see("e answer")
        await ui.fill("e", "Answer claude", "No")
        await ui.miss("asks:")
        await ui.press("5", "enter")
        await ui.see("is not in a tmux pane")
        await ui.press("P")
        await ui.see("‖ paused")
        await ui.press("P")
        await ui.miss("‖ paused")
        await ui.press("5", "u")
        await ui.see("Take M/a from claude", "Enter cancel")
        await ui.press("tab", "enter")
        await ui.see("○ a ready")
    assert rings
    assert "answered your question" in agent.stop()


async def test_a_hung_tmux_slows_no_key(pair, tmp_path, monkeypatch):
    home, _, agent = pair
    (tmp_path / "tmux").write_text(f"#!/bin/sh\ntouch {tmp_path}/asked\nexec sleep 5\n")
    (tmp_path / "tmux").chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setenv("TMUX", f"{tmp_path}/socket,1,0")
        patch.setenv("TMUX_PANE", "%7")
        agent.hook("tool")
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    async with dashboard(home) as ui:
        await ui.press("5")
        await ui.see("has claimed M/a")
        await ui.until((tmp_path / "asked").exists)
        await ui.press("enter", "1")
        await ui.see("Its goal.")
        await ui.see("tmux is silent")


class Paned:
    """A stand-in agent in a pane of its own: a shell, into which its hooks and commands are typed."""

    def __init__(self, tmux, repo, agent):
        self.tmux, self.repo, self.agent, self.steps = tmux, repo, agent, 0
        self.pane = tmux("new-window", "-d", "-P", "-F", "#{pane_id}", "-c", repo.root, "sh").strip()
        self.run(f"export {VARIABLES[agent]}={agent}-session")
        self.hook("start")
        self.hook("prompt", prompt="Go on")

    def run(self, line):
        self.steps += 1
        result = self.repo.root.parent / f"{self.agent}-{self.steps}"
        result.with_suffix(".sh").write_text(line)
        self.tmux("send-keys", "-t", self.pane, f". {result}.sh > {result}.out 2>&1; mv {result}.out {result}", "Enter")
        wait_until(result.exists)
        return result.read_text()

    def hook(self, event, **more):
        fields = payload(self.agent, f"{self.agent}-session", str(self.repo.root), event, self.steps) | more
        return self.run(
            f"printf %s {shlex.quote(json.dumps(fields))} | gatedeck hook {event} --agent {self.agent} --pid=$$"
        )

    def deliver(self, name):
        assert "verified" in self.run(
            f"echo good > {name}/f; gatedeck complete {name}; git add -A; git commit -qm {name}"
        )
        assert self.hook("stop") == "{}\n"


def test_three_agents_in_three_worktrees_carry_a_diamond_to_its_end(repo, tmux, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    repo.files("top/f", "left/f", "right/f", "end/f").mission(DIAMOND).commit()
    tmux("new-session", "-d", "-x", 150, "-y", 40, "-c", repo.root, GATEDECK)
    first, second, third = (Paned(tmux, repo.worktree(name), name) for name in ("claude", "codex", "gemini"))
    tmux.see("5 Agents · 3 working", "1 needs you")
    tmux("send-keys", "-t", "%0", "w", "a", "Sound")
    tmux.see("Approve M/plan")
    tmux("send-keys", "-t", "%0", "Enter")
    wait_until(lambda: third.repo.records("approval"))

    assert "Started M/top" in first.run("gatedeck next --claim")
    first.deliver("top")
    tmux.see("✓ top done on claude; not merged")
    for agent, name in ((second, "left"), (third, "right")):
        assert f"Started M/{name}" in agent.run("git merge -q claude; gatedeck next --claim")

    assert "outside the fence" in second.hook("tool", **edit_call("codex", "top/f"))
    second.run("echo good, and more > top/f")
    tmux.see("✗ left/scope failed @codex outside the fence: top/f")
    third.run("echo nearly > right/f")
    assert "gatedeck run M/right/unit" in third.hook("stop")
    tmux.see("■ right sent back", f"gemini {third.pane}")

    third.hook("notify", notification_type="ToolPermission", message="Run the tests?")
    third.run("echo on-its-screen > /dev/tty")
    tmux.see("waits: Run the tests?")
    assert "◆ 1 needs you" in repo.ok("status", "--line").out
    tmux("send-keys", "-t", "%0", "5", "G")
    tmux.see("on-its-screen")
    tmux("send-keys", "-t", "%0", "Enter")
    wait_until(lambda: tmux("display-message", "-p", "#{pane_id}").strip() == third.pane)

    second.run("git restore top/f")
    second.deliver("left")
    third.deliver("right")
    assert "Started M/end" in first.run("git merge -q --no-edit codex gemini; gatedeck next --claim")
    first.deliver("end")
    tmux("kill-pane", "-t", third.pane)
    tmux.see("– gemini gone")
    repo.git("merge", "-q", "claude")
    repo.ok("complete")
    tmux.see("✓ done")


def test_a_judgment_joins_the_queue_once_there_is_work_to_judge(repo):
    def queue():
        return [need["id"] for need in repo("agents", "--json").json["needs_you"]]

    repo.files("a/f", "b/f").mission(PAIR).commit()
    assert queue() == []
    repo.ok("start", "a")
    assert queue() == []
    repo.write("a/f", "good\n").ok("run", "M/a/unit")
    assert queue() == ["M/a/look"]


def test_an_agent_in_an_isolated_worktree_is_briefed_on_that_part(repo):
    repo.files("a/f", "b/f").mission(PAIR).commit()
    brief = Repo(repo.ok("isolate", "b", "--worktree", "--json").json["root"]).ok("context").out
    assert "M/b/unit" in brief
    assert "b/**" in brief
    assert "M/a/unit" not in brief


async def test_finishing_shows_what_is_merged_and_can_remove_the_worktree(repo):
    repo.files("a/f", "b/f").mission(PAIR).commit()
    there = Repo(repo.ok("isolate", "b", "--worktree", "--json").json["root"])
    there.ok("start", "b")
    there.write("b/f", "good\n").ok("complete", "b")
    there.commit()
    async with dashboard(repo, (140, 40)) as ui:
        await ui.see("and not merged")
        await ui.press("w", "F")
        await ui.see("into main, if its gates hold", "+good")
        there.write("b/f", "good, and more\n").commit()
        await ui.press("tab", "tab", "enter")
        await ui.see("Changed meanwhile", "+good, and more")
        await ui.press("tab", "tab", "enter")
        await ui.see("Merged m-b into main")
    assert (repo / "b/f").read_text() == "good, and more\n"
    assert not there.root.exists()


def test_an_agent_whose_pane_is_closed_is_gone_though_its_process_lives(repo, tmux, monkeypatch):
    repo.mission("gates: {t: ls}").commit()
    tmux("new-session", "-d", "-x", 120, "-y", 30, "-c", repo.root, "sleep 60")
    pane = tmux("new-window", "-d", "-P", "-F", "#{pane_id}", "sleep 60").strip()
    monkeypatch.setenv("TMUX", tmux("display-message", "-p", "#{socket_path}").strip() + ",1,0")
    monkeypatch.setenv("TMUX_PANE", pane)
    for event in ("start", "prompt"):
        repo("hook", event, f"--pid={os.getpid()}", stdin=json.dumps({"session_id": "s", "cwd": str(repo.root)}))
    assert "1 working" in repo("status", "--line").out
    tmux("kill-pane", "-t", pane)
    assert "working" not in repo("status", "--line").out
    tmux("new-window", "-c", repo.root, GATEDECK)
    tmux.see("1 gone", pane="%2")


def test_a_look_does_not_bring_back_a_worktree_that_is_removed_meanwhile(pair, monkeypatch):
    home, there, _ = pair
    evaluate = Workspace.evaluate

    def as_it_is_removed(workspace):
        evaluation = evaluate(workspace)
        if workspace.root == str(there.root):
            home.git("worktree", "remove", "--force", there.root)
            workspace.cache.put("late", "", 1)
        return evaluation

    monkeypatch.setattr(Workspace, "evaluate", as_it_is_removed)
    home.ok("agents")
    assert not there.root.exists()


def test_a_check_of_work_that_is_held_elsewhere_says_where(pair):
    home, there, _ = pair
    assert f"to judge it there: gatedeck -C {there.root} check M/a" in home("check", "a").err
    assert home("check", "b").err == home("check").err == there("check", "a").err == ""
