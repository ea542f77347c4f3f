"""An agent asks for a path, and one decision grants it."""

import shutil
import subprocess

import pytest
from stand_in import StandIn, queue

MISSION = """
approvals: [plan]
allowed_paths: [a/, b/]
forbidden_paths: [.env, migrations/]
sub_missions:
  a: {allowed_paths: [a/], gates: {unit: grep good a/f}}
  b: {allowed_paths: [b/], gates: {unit: ls}}
"""


@pytest.fixture
def shop(repo):
    repo.write(".gitignore", ".env\n").files("a/f", "b/f", "deps.txt", "migrations/1.sql").mission(MISSION).commit()
    return repo.approve().commit().switch("-c", "work")


@pytest.fixture
def agent(shop):
    agent = StandIn(shop)
    agent("start", "a")
    agent.edit("a/f", "good")
    return agent


def granted(agent, path):
    assert agent("ask", "--allow", path, "It is needed").code == 0
    return agent.repo.ok("answer", "--grant")


@pytest.mark.parametrize("path", ["deps.txt", "b/f", "migrations/2 new.sql", ".env"])
def test_the_refusal_offers_it_and_one_grant_is_enough(shop, agent, path):
    assert "gatedeck ask --allow" in agent.edit(path)
    agent("ask", "--allow", path, "It is needed")
    assert queue(shop) == [f"claude asks: May I change {path}? It is needed"]
    assert "only a human" in agent("answer", "--grant").err
    assert agent.edit(path)
    shop.ok("answer", "--grant")
    assert "you may change it now" in agent.stop()
    assert not agent.edit(path)
    assert agent("complete", "a").code == 0
    assert queue(shop) == []
    assert f"may change {path}, granted by Reviewer" in shop.ok("history").out
    shop.commit()
    assert shop("verify", "a", "--base", "main").code == 0


def test_it_covers_only_that_path_and_that_part(shop, agent):
    granted(agent, "deps.txt")
    assert agent.edit("deps.txt.bak")
    assert agent.edit("migrations/1.sql")
    agent("release", "a")
    agent("start", "b")
    assert "outside the fence of M/b" in agent.edit("deps.txt")


def test_a_sibling_in_the_same_checkout_is_not_blamed(shop, agent):
    granted(agent, "deps.txt")
    StandIn(shop, session="two")("start", "b")
    shop.write("deps.txt", "more")
    assert [shop.state(gate) for gate in ("scope", "a/scope", "b/scope")] == ["passed"] * 3


def test_a_granted_file_in_a_siblings_fence_can_make_a_pass_stale(shop, agent):
    granted(agent, "b/f")
    agent("run", "a")
    shop.write("b/f", "changed")
    assert shop.state("a/unit") == "stale"


def test_an_answer_in_words_grants_nothing(shop, agent):
    agent("ask", "--allow", "deps.txt")
    assert "No path is granted" in shop.ok("answer", "Yes").out
    assert "No path is granted" in agent.stop()
    assert agent.edit("deps.txt")


@pytest.mark.parametrize("path", [".", "..", "../other", ".git/config", ".mission/ledger/x", "src/*.py"])
def test_some_paths_cannot_be_asked_for(agent, path):
    assert agent("ask", "--allow", path).code == 2


def test_without_a_mission_it_lasts_for_one_change(repo):
    repo.write("gatedeck.yaml", "project: {checks: {t: ls}, forbidden_paths: [keys]}").files("keys").commit()
    agent = StandIn(repo.switch("-c", "one"))
    granted(agent, "keys")
    assert not agent.edit("keys", "new")
    repo.ok("finish", "--commit", "Keys")
    repo.switch("-c", "two")
    assert agent.edit("keys", "newer")
    assert repo.write("keys", "newer").state("project/scope") == "failed"


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is not installed")
def test_where_reviewers_sign_an_unsigned_grant_counts_for_nothing(shop, agent, tmp_path):
    granted(agent, "deps.txt")
    shop.write("deps.txt", "more").commit().switch("main")
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    shop.mission(f"reviewers: ['{(tmp_path / 'key.pub').read_text().strip()}']{MISSION}").commit()
    shop.switch("work").git("merge", "-q", "--no-edit", "main")
    assert "outside the fence: deps.txt" in shop("verify", "a", "--base", "main").text
