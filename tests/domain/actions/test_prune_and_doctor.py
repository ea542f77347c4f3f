"""`prune` and `doctor`."""

import os
import time

import pytest
from stand_in import StandIn

MISSION = "gates: {unit: grep good a, look: {judge: agent}}\nsub_missions: {part: {gates: {own: ls}}}"


def everything_shown(repo):
    return repo("status", "--json").out, repo("report").out


def test_prune_removes_superseded_runs_and_nothing_that_is_rested_on(repo):
    repo.write("a", "good").mission(MISSION).commit().approve().ok("complete", "part")
    for step in range(5):
        repo.write("a", f"good {step}")("run")
        repo.ok("evidence", "look", "--text", f"Look {step}")
        repo.commit()
    before, shown = set(repo.records()), everything_shown(repo)
    assert "would remove 8 superseded runs" in repo.ok("prune", "--dry-run").out
    assert set(repo.records()) == before
    repo.ok("prune")
    assert {path.name.split(".")[2] for path in before - set(repo.records())} == {"run"}
    assert everything_shown(repo) == shown
    assert len(repo.records("run")) == 2
    assert "Removed 0" in repo.ok("prune").out
    assert repo.problems("error") == []


def test_a_failure_that_overrules_a_pass_is_never_pruned(repo, monkeypatch):
    repo.write("a", "1").mission("gates: {unit: 'exit ${CODE:-0}'}").ok("run")
    repo.commit().git("branch", "old")
    monkeypatch.setenv("CODE", "1")
    repo("run", "--force")
    repo.commit().write("a", "2")("run")
    repo.commit().ok("prune")
    assert repo.commit().switch("old").state("unit") == "failed"


def test_old_logs_and_notes_go_but_not_the_log_of_a_failure(repo, monkeypatch):
    StandIn(repo.files("a").mission("gates: {good: echo fine, bad: 'echo wrong; false'}")).hook("end")
    repo("run")
    assert repo.ok("prune", "--json").json["others"] == []
    later = time.time() + 15 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    assert len(repo.ok("prune", "--json").json["others"]) == 3
    assert "  wrong" in repo("why", "bad").out


def test_nothing_is_pruned_beside_a_broken_file(repo):
    repo.write("a", "good").mission(MISSION).ok("run", "unit")
    assert repo.write("mission.yaml", "[")("prune").code == 2
    assert repo.records("run")


def findings(repo):
    return {found["topic"]: f"{found['state']}: {found['text']}" for found in repo("doctor", "--json").json["findings"]}


def test_doctor_names_each_fault_with_its_remedy(repo, tmp_path):
    assert "gatedeck init" in findings(repo)["definitions"]
    assert repo("doctor").code == 1
    repo.files("a").mission("gates: {t: CI=1 ls, u: cd . && ls}").commit().ok("install", "codex")
    assert repo("doctor").code == 0
    assert findings(repo)["hooks"] == "ok: codex"
    repo.mission("gates: {t: no-such-tool --all}").write(".gitignore", ".mission/\n")
    repo.write(f"{os.environ['XDG_CONFIG_HOME']}/gatedeck/config.toml", "theme = 3")
    found = findings(repo)
    assert "no-such-tool (of M/t)" in found["commands"]
    assert "stop ignoring" in found["ledger"]
    assert "error" in found["settings"]
    (tmp_path / "plain").mkdir()
    assert "git init" in repo("-C", tmp_path / "plain", "doctor").out


@pytest.mark.parametrize(("version", "state"), [("3.1c", "warning"), ("3.2a", "ok"), ("master", "ok")])
def test_doctor_asks_for_a_recent_tmux(repo, tmp_path, monkeypatch, version, state):
    (tmp_path / "tmux").write_text(f"#!/bin/sh\necho tmux {version}\n")
    (tmp_path / "tmux").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert findings(repo)["tmux"].startswith(f"{state}: tmux {version}")
