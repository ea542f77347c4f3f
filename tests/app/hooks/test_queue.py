"""What passes between an agent and its human, and what joins the queue."""

import json
import subprocess
import sys

import pytest
from changes import change
from stand_in import EVENTS, StandIn, payload, queue

TOLD_AT = {
    "claude": "start prompt tool tool-end stop",
    "codex": "start prompt tool tool-end stop",
    "gemini": "start prompt tool-end stop",
    "cursor": "start tool stop",
    "copilot": "start tool tool-end stop",
}


@pytest.mark.parametrize(("name", "event"), [(name, event) for name in EVENTS for event in TOLD_AT[name].split()])
def test_an_answer_reaches_the_agent_once_at_its_next_hook(shop, name, event):
    agent = StandIn(shop, name)
    shop.write("a/f", "bad")
    agent("ask", "May I take b/f?")
    assert agent.stop() == ""
    assert queue(shop) == [f"{name} asks: May I take b/f?"]
    assert "only a human" in agent("answer", "Yes").err
    shop.ok("answer", "No, leave it")
    heard = []
    for agent.turns in (5, 6):
        heard.append("No, leave it" in json.dumps(agent.hook(event)))
    assert heard == [True, False]
    assert queue(shop) == []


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
    assert other.hook("tool") == {}
    assert "name: bad is no name" in json.dumps(agent.hook("tool"))


def test_a_notification_waits_for_the_human_until_the_agent_goes_on(agent, shop):
    agent.hook("notify", notification_type="auth_success", message="Signed in")
    assert queue(shop) == []
    agent.hook("notify", notification_type="permission_prompt", message="Claude needs your permission to use Bash")
    assert agent.shown["state"] == "waiting for you"
    assert "permission to use Bash" in queue(shop)[0]
    assert "◆ 1 needs you" in shop.ok("status", "--line").out
    agent.edit("a/f")
    assert agent.shown["state"] == "working"
    assert queue(shop) == []


@pytest.mark.parametrize("how", ["ended", "killed"])
def test_the_claim_of_an_agent_that_is_gone_is_abandoned_work(agent, shop, how):
    process = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    for event in ("tool", "end" if how == "ended" else "tool"):
        shop("hook", event, "--pid", process.pid, stdin=json.dumps(payload("claude", "one", str(shop.root), event)))
    assert (agent.shown["state"] == "gone") == (how == "ended")
    process.communicate(b"\n")
    assert queue(shop) == ["claude one is gone, and has not released M/a"]
    shop.ok("release", "a")
    assert queue(shop) == []


def test_work_that_an_agent_gives_back_is_in_the_queue(agent):
    agent("release", "a")
    assert agent.stop() == ""
    assert queue(agent.repo) == ["claude gave M/a back unfinished"]


def test_the_status_line_is_text_to_tmux(repo):
    assert repo.ok("status", "--line").out == "\n"
    change(repo, "#(id)#[red]")
    assert repo("status", "--line").out.startswith("##(id)##[red] ")


def test_a_claim_that_a_new_session_leaves_lying_stays_in_the_queue(agent, shop):
    agent.hook("end")
    heir = StandIn(shop, session="two")
    heir("start", "a", "--take-over")
    assert heir.stop() == ""
    assert queue(shop) == ["claude two stopped without completing M/a"]


def test_whoever_carries_on_a_gone_agents_work_answers_for_it(agent, shop):
    agent.hook("end")
    heir = StandIn(shop, session="two")
    assert not heir.edit("a/f", "worse")
    assert "M/a/unit" in heir.stop()


def test_unmet_work_without_a_claim_stays_in_the_queue_once_its_agent_is_gone(shop):
    agent = StandIn(shop)
    assert not agent.edit("a/f", "bad")
    assert agent.stop()
    assert agent.hook("end") == {}
    assert queue(shop) == ["claude one is gone, and left M/a/unit unmet"]


def test_a_question_outlasts_a_prompt_that_is_no_humans(agent, shop):
    agent("ask", "Which?")
    agent.stop()
    agent.hook("prompt", prompt="<task-notification>done</task-notification>")
    assert queue(shop) == ["claude asks: Which?"]
    assert agent.stop() == ""
    agent.hook("prompt", prompt="The first one")
    assert queue(shop) == []
    assert agent.stop()


def test_an_agent_that_does_not_wake_to_its_answer_waits_to_be_prompted(agent, shop, monkeypatch):
    agent("ask", "Which?")
    agent.stop()
    shop.ok("answer", "The first")
    assert queue(shop) == []
    monkeypatch.setattr("gatedeck.domain.agents.needs.WAKING_SECONDS", 0)
    assert "prompt it" in queue(shop)[0]
