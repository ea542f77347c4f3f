"""The installed command, in a real terminal."""

import pytest
from repo import GATEDECK, is_alive, wait_until


def test_the_whole_loop_by_keys_at_80_by_24(repo, tmux, tmp_path, monkeypatch):
    see = tmux.see

    def answer(key, title, text):
        tmux("send-keys", key)
        see(title)
        tmux("send-keys", text, "Enter")

    (tmp_path / "nano").write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/edited\n')
    (tmp_path / "nano").chmod(0o755)
    monkeypatch.setenv("EDITOR", str(tmp_path / "nano"))
    repo.write("a.py", "good\n").mission("""
        approvals: [{gate: plan, approver: human}]
        gates:
          unit: {run: grep good a.py}
          look: {judge: human, ask: "Is it tidy?"}
    """).commit()
    tmux("new-session", "-d", "-x", 80, "-y", 24, "-c", repo.root, f"{GATEDECK}; echo ended with $?; sleep 60")
    see("1 needs you", "▌◆ plan")
    answer("a", "Approve M/plan", "Sound")
    see("✓ plan passed")
    tmux("send-keys", "g", "y", "r")
    see("✓ unit passed", "◆ look")
    assert tmux("show-buffer") == "gatedeck run M/unit"
    tmux("send-keys", "g")
    see("▌◆ look")
    answer("e", "Evidence for M/look", "Very")
    see("✓ look passed", "✓ done")
    tmux("send-keys", "/", "unit", "Enter")

    repo.write("a.py", "bad\n")
    see("▌◌ unit stale", "-good", "+bad")
    tmux("send-keys", "r")
    see("▌✗ unit failed")
    answer("x", "Accept the risk", "Next week")
    see("△ unit accepted-risk")
    tmux("send-keys", "d", "quick record", "Enter")
    see("MDR-001 draft quick record")
    tmux("send-keys", "E")
    wait_until(lambda: (tmp_path / "edited").exists() and (tmp_path / "edited").read_text())
    assert (tmp_path / "edited").read_text() == f"+7 {repo.root.resolve()}/mission.yaml\n"
    see("2 Gates")
    tmux("send-keys", "q")
    see("ended with 0")


def test_keys_from_before_the_first_picture_wait_for_it_and_decide_nothing(repo, tmux):
    repo.mission("gates: {look: {judge: human}, unit: ls}").files("f").commit()
    tmux("new-session", "-d", "-x", 80, "-y", 24, "-c", repo.root, GATEDECK, ";", "send-keys", "aclear, see PR")
    tmux.see("Approve M/look", "clear, see PR")
    tmux("send-keys", "Escape")
    tmux.see("2 Gates · 2 unmet")
    tmux("send-keys", "a", "Enter")
    tmux.see("Read this first;")
    assert repo.records() == []
    tmux("send-keys", "Enter")
    tmux.see("✓ look passed")


def test_text_for_a_dialog_that_was_refused_is_not_taken_for_keys(repo, tmux):
    repo.mission("gates: {unit: ls}").files("f").commit()
    tmux("new-session", "-d", "-x", 80, "-y", 24, "-c", repo.root, f"{GATEDECK}; echo ended; sleep 60")
    tmux.see("1 unmet")
    tmux(
        "send-keys",
        "e",
        *[word for key in "rsc" * 3 for word in (";", "run-shell", "sleep .03", ";", "send-keys", key)],
    )
    tmux.see("takes no evidence")
    tmux("send-keys", "q")
    tmux.see("ended")
    assert repo.records() == []


def test_quitting_ends_the_first_look(repo, tmux, tmp_path):
    repo.mission("gates: {unit: ls}").commit()
    (tmp_path / "git").write_text(f"#!/bin/sh\necho $PPID > {tmp_path}/looker\nsleep 20\n")
    (tmp_path / "git").chmod(0o755)
    tmux("new-session", "-d", "-c", repo.root, f"PATH={tmp_path}:$PATH {GATEDECK}; echo ended with $?; sleep 60")
    tmux.see("reading…")
    tmux("send-keys", "q")
    tmux.see("ended with 0")
    assert not is_alive((tmp_path / "looker").read_text())


@pytest.mark.parametrize("keys", ["", "r"])
def test_closing_its_pane_ends_the_dashboard_and_its_runs(repo, tmux, tmp_path, keys):
    repo.mission(f"gates: {{unit: 'echo $$ > {tmp_path}/run; while :; do seq 99; sleep .01; done'}}").files(
        "f"
    ).commit()
    tmux("new-session", "-d", "-x", 120, "-y", 40, "-c", repo.root, f"exec {GATEDECK}")
    tmux.see("1 unmet")
    pids = [tmux("display-message", "-p", "#{pane_pid}")]
    if keys:
        tmux("send-keys", keys)
        tmux.see("1 running", "99")
        pids.append((tmp_path / "run").read_text())
    tmux("kill-server")
    wait_until(lambda: not any(map(is_alive, pids)), 15)
    assert repo.records() == []
